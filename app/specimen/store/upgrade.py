"""Brings the files that release 0.1.0 stored up to today's safeguards. Any number of processes may try."""

import secrets
import stat
from contextlib import suppress
from typing import Any

from specimen.core.permissions import make_private
from specimen.store.packs import open_pack, pack_folder, unpack
from specimen.store.schema import assets
from specimen.store.store import Store
from specimen.template.catalogue import SPEC_FILE, upgrade_template, upgrade_templates
from specimen.template.upgrade import is_outdated

_PRIVATE = ("catalogue.sqlite*", "jobs", "assets", "training", "library/*/datasets", "library/*/generators")


def upgrade_store(store: Store) -> None:
    home = store.settings.home
    _close_to_others(store)
    for library in (home, home / "cache"):
        upgrade_templates(library)
    for row in store.database.read(assets.select().where(assets.c.kind == "templates")):
        with suppress(FileNotFoundError):  # another process has replaced or removed it
            _upgrade_pack(store, row)


def _close_to_others(store: Store) -> None:
    for root in filter(None, (store.settings.home, store.settings.home / "cache", store.files.folder)):
        for path in (path for pattern in _PRIVATE for path in root.glob(pattern)):
            # A job may remove a file meanwhile, and only a file's owner may change its mode.
            with suppress(FileNotFoundError, PermissionError):
                if path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO):
                    make_private(path)


def _upgrade_pack(store: Store, row: Any) -> None:
    """It keeps its version, by which profiles and batches name it."""
    with open_pack(store.files, row.path) as pack:
        if not is_outdated(pack.read(SPEC_FILE)):
            return
    path, deletes = f"{row.path.rsplit('.', 2)[0]}.{secrets.token_hex(4)}.zip", store.pending_deletes
    with store.scratch.folder() as folder, deletes.provisional(path):
        unpack(store.files, row.path, folder)
        upgrade_template(folder)
        pack_folder(store.files, path, folder)
        with store.database.engine.begin() as connection:
            if connection.execute(
                assets.update().where(assets.c.path == row.path).values(path=path)
            ).rowcount:
                connection.execute(deletes.cancel(path))
                connection.execute(deletes.add(row.path))
    deletes.attempt(row.path)
