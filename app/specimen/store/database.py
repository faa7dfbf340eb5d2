"""The database that holds the catalogue and the queues: SQLite in the home folder, or PostgreSQL."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa
import tenacity
from filelock import FileLock
from sqlalchemy.dialects import postgresql, sqlite

from specimen.core.errors import InputError, SpecimenError
from specimen.core.permissions import FILE
from specimen.core.settings import ServiceSettings
from specimen.store.schema import REVISION

OUTAGES = (sa.exc.OperationalError, sa.exc.InterfaceError, sa.exc.TimeoutError)
"""What a database that is away, full or overloaded raises."""
NOW = sa.cast(sa.extract("epoch", sa.func.current_timestamp()), sa.Double)
"""By the database's clock, since machines' clocks differ."""
CLUSTER_EXTRA = "install Specimen with the extra `cluster`"
SIDECARS = 2
"""Processes beside an API process, with one connection each."""
API_CONNECTIONS, WORKER_CONNECTIONS = 6 + SIDECARS, 2
"""The most that an API process and its sidecars hold to PostgreSQL, and that a worker does.

One would not do: whichever worker runs DBOS's timers keeps a lock on one, and works on the other.
"""
_SQLITE_CONNECTIONS = 18
# Without these, a connection to a machine that vanished would hang for a quarter of an hour.
_POSTGRESQL = {"connect_timeout": "10", "keepalives_idle": "10", "tcp_user_timeout": "30000"}


def _is_stale(error: BaseException) -> bool:
    """The connection was from before a restart of the database."""
    return isinstance(error, sa.exc.DBAPIError) and error.connection_invalidated


def reason_of(outage: BaseException) -> str:
    return str(getattr(outage, "orig", outage)).splitlines()[0]


class Database:
    def __init__(self, settings: ServiceSettings, connections: int) -> None:
        self._home = settings.home
        self.url = _url(settings)
        self.embedded = self.url.get_backend_name() == "sqlite"
        if self.embedded and not (file := Path(str(self.url.database))).exists():
            file.touch(FILE)  # it holds secrets, and results on samples; SQLite gives its logs the same mode
        if self.embedded or connections > WORKER_CONNECTIONS:
            connections = _SQLITE_CONNECTIONS if self.embedded else connections
            writers = connections // 3
            self.engine = self._connect(writers, pool_pre_ping=not self.embedded)
            # Reads are most traffic, and take one round trip here, where the other engine takes four.
            self._reader = self._connect(connections - writers, isolation_level="AUTOCOMMIT")
        else:
            self.engine = self._connect(1, spare=connections - 1, pool_pre_ping=True)
            self._reader = self.engine.execution_options(isolation_level="AUTOCOMMIT")

    @tenacity.retry(
        retry=tenacity.retry_if_exception(_is_stale), stop=tenacity.stop_after_attempt(2), reraise=True
    )
    def read(self, query: Any, values: Mapping[str, Any] | None = None) -> Sequence[Any]:
        with self._reader.connect() as connection:
            return connection.execute(query, values).all()

    def run(self, statement: Any) -> int:
        """In a transaction of its own. Tells how many rows it changed."""
        with self.engine.begin() as connection:
            return connection.execute(statement).rowcount

    def insert(self, table: sa.Table) -> Any:
        """An insert that has `on_conflict_do_nothing` and `on_conflict_do_update`."""
        return (sqlite if self.embedded else postgresql).insert(table)

    def upsert(self, table: sa.Table, changes: Mapping[str, Any] | None = None, /, **values: Any) -> Any:
        return (
            self.insert(table)
            .values(values)
            .on_conflict_do_update(index_elements=list(table.primary_key), set_=changes or values)
        )

    @contextmanager
    def alone(self, name: str) -> Iterator[sa.Connection]:
        """A transaction that waits for every other of this name."""
        with self.engine.begin() as connection:
            if self.embedded:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(sa.func.hashtext(name))))
            yield connection

    def migrate(self) -> None:
        """Brings the catalogue to this version's format. Any number of processes may try."""
        try:
            with FileLock(self._home / "migrate.lock"), self.alone("migrate") as connection:
                if _revision(connection) != REVISION:
                    _upgrade(connection)
        except OUTAGES as error:
            raise SpecimenError(f"the database cannot be used: {reason_of(error)}") from None

    def revision(self) -> str | None:
        """The catalogue's format, if there is a catalogue."""
        with self._reader.connect() as connection:
            return _revision(connection)

    def _connect(self, kept: int, spare: int = 0, **options: Any) -> sa.Engine:
        """A `spare` connection is closed again after its use."""
        arguments = {"timeout": 60} if self.embedded else {}
        try:
            engine = sa.create_engine(
                self.url,
                connect_args=arguments,
                pool_size=kept,
                max_overflow=spare,
                hide_parameters=True,
                **options,
            )
        except ImportError as error:
            raise SpecimenError(f"PostgreSQL needs a driver; {CLUSTER_EXTRA}") from error
        if self.embedded:
            sa.event.listen(engine, "connect", _configure_sqlite)
        return engine


def _url(settings: ServiceSettings) -> sa.URL:
    if not settings.database_url:
        return sa.URL.create("sqlite", database=str(settings.home / "catalogue.sqlite"))
    wrong = InputError("SPECIMEN_DATABASE_URL should be like postgresql://user:password@host/database")
    try:
        url = sa.make_url(settings.database_url)
    except (sa.exc.ArgumentError, ValueError):
        raise wrong from None
    if url.get_backend_name() not in ("postgresql", "postgres"):
        raise wrong
    return url.set(drivername="postgresql+psycopg", query={**_POSTGRESQL, **url.query})


def _configure_sqlite(connection: Any, _: Any) -> None:
    if connection.isolation_level is not None:
        connection.isolation_level = "IMMEDIATE"
    # With a write-ahead log, readers never wait for a writer, and a killed process loses nothing.
    for pragma in ("journal_mode=WAL", "synchronous=NORMAL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")


def _revision(connection: sa.Connection) -> str | None:
    if not sa.inspect(connection).has_table("alembic_version"):
        return None
    return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()


def _upgrade(connection: sa.Connection) -> None:
    from alembic import command
    from alembic.config import Config
    from alembic.util import CommandError

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent / "migrations").replace("%", "%%"))
    try:
        command.upgrade(config, "head")
    except CommandError as error:
        raise SpecimenError("the catalogue was written by a newer Specimen; upgrade it") from error
