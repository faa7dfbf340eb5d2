"""The database that holds the catalogue and the queues."""

from pathlib import Path
from typing import Any

import sqlalchemy as sa

from specimen.core.errors import SpecimenError


def database_url(home: Path) -> str:
    return sa.URL.create("sqlite", database=str(home.absolute() / "catalogue.sqlite")).render_as_string()


def connect(home: Path) -> sa.Engine:
    engine = sa.create_engine(database_url(home), connect_args={"timeout": 60}, pool_size=10, max_overflow=40)

    @sa.event.listens_for(engine, "connect")
    def configure(connection: Any, _: Any) -> None:
        connection.isolation_level = "IMMEDIATE"
        # With a write-ahead log, readers never wait for a writer, and a killed process loses nothing.
        for pragma in ("journal_mode=WAL", "synchronous=NORMAL", "foreign_keys=ON"):
            connection.execute(f"PRAGMA {pragma}")

    return engine


def migrate(engine: sa.Engine) -> None:
    """Brings the catalogue to this version's format."""
    from alembic import command
    from alembic.config import Config
    from alembic.util import CommandError

    config = Config()
    config.set_main_option("script_location", str(Path(__file__).parent / "migrations").replace("%", "%%"))
    with engine.begin() as connection:
        connection.exec_driver_sql("BEGIN IMMEDIATE")  # the driver opens no transaction for changes of schema
        config.attributes["connection"] = connection
        try:
            command.upgrade(config, "head")
        except CommandError as error:
            raise SpecimenError("the catalogue was written by a newer Specimen; upgrade it") from error
