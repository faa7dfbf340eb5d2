"""A library for several machines: the catalogue lists it, the store holds it, and each machine caches it."""

import secrets
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from filelock import FileLock

from specimen.core.library import Asset, Kind, Library, move_in
from specimen.core.permissions import make_private
from specimen.store.database import Database
from specimen.store.packs import pack_folder, unpack
from specimen.store.pending_deletes import PendingDeletes
from specimen.store.schema import assets


@dataclass(frozen=True, kw_only=True)
class StoredLibrary(Library):
    database: Database = field(compare=False)
    pending_deletes: PendingDeletes = field(compare=False)

    def secret(self, asset: Asset) -> bytes | None:
        return next((row.secret for row in self._rows(*asset.folder.parts[-4:])), None)

    def history(self, kind: Kind) -> list[str]:
        return sorted(f"{row.name}@{row.version}" for row in self._rows(self.owner, kind))

    def remove(self, kind: Kind, name: str) -> None:
        self._remove(kind, name)

    def prune(self) -> None:
        """Drops from this machine's cache what was removed, whoever owned it."""
        for folder in list(self.home.glob("library/*/*/*/*")):
            if not self._rows(*folder.parts[-4:]):
                with self.staging() as doomed:
                    shutil.move(folder, doomed)  # at once, so that nobody finds a part of it

    def _drop(self, kind: Kind, asset: Asset, successor: str | None) -> None:
        if successor:
            versions = assets.update().where(*_matching(self.owner, kind, asset.name))
            self.database.run(versions.values(is_current=assets.c.version == successor))
        self._remove(kind, asset.name, asset.version)

    def _remove(self, kind: Kind, name: str, *version: str) -> None:
        """Raises StoreError while the store still holds any removed version of this name."""
        with self.database.engine.begin() as connection:
            removal = assets.delete().where(*_matching(self.owner, kind, name, *version))
            for path in connection.execute(removal.returning(assets.c.path)).scalars().all():
                connection.execute(self.pending_deletes.add(path))
        self.prune()
        self.pending_deletes.run(f"assets/{self.owner}/{kind}/{name}@")

    def _current(self, owner: str, kind: Kind) -> dict[str, str]:
        return {row.name: row.version for row in self._rows(owner, kind) if row.is_current}

    def _holds(self, owner: str, kind: Kind, asset: Asset) -> bool:
        rows = self._rows(owner, kind, asset.name, asset.version)
        if rows and not asset.folder.is_dir():
            with FileLock(self.home / "locks" / asset.version), self.staging() as staged:
                if not asset.folder.is_dir():
                    unpack(self.pending_deletes.files, rows[0].path, staged)
                    make_private(staged)
                    move_in(staged, asset.folder)
        return bool(rows)

    def _keep(self, kind: Kind, asset: Asset, staged: Path, current: bool, secret: bytes | None) -> None:
        key = {"owner": self.owner, "kind": kind, "name": asset.name, "version": asset.version}
        # A path of its own, so that removing an earlier copy can never take this one.
        path = f"assets/{self.owner}/{kind}/{asset.reference}.{secrets.token_hex(4)}.zip"
        with self.pending_deletes.provisional(path):
            if new := not self._rows(*key.values()):
                pack_folder(self.pending_deletes.files, path, staged)
            with self.database.alone(f"assets/{self.owner}") as connection:
                this = _matching(*key.values())
                if new and not connection.execute(assets.select().where(*this)).first():
                    connection.execute(assets.insert().values(**key, is_current=False, path=path))
                    connection.execute(self.pending_deletes.cancel(path))
                if secret is not None:
                    connection.execute(assets.update().where(*this).values(secret=secret))
                if current:
                    versions = assets.update().where(*_matching(self.owner, kind, asset.name))
                    connection.execute(versions.values(is_current=assets.c.version == asset.version))
        move_in(staged, asset.folder)

    def _rows(self, *key: str) -> Sequence[Any]:
        return self.database.read(assets.select().where(*_matching(*key)))


def _matching(*key: str) -> list[Any]:
    """Owner, kind, name and version, or the first few of them."""
    return [column == value for column, value in zip(assets.primary_key, key, strict=False)]
