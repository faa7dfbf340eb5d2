"""The catalogue of uploaded data, so that listing it and planning a job on it need none of its files."""

import time
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from specimen.core.library import NAME, Asset
from specimen.store.database import Database
from specimen.store.schema import datasets


@dataclass(frozen=True)
class Uploaded:
    owner: str
    name: str
    version: str
    summary: dict[str, Any]
    created_at: float


@dataclass(frozen=True)
class Datasets:
    database: Database

    def add(self, owner: str, asset: Asset, summary: dict[str, Any]) -> Uploaded:
        uploaded = Uploaded(owner, asset.name, asset.version, summary, time.time())
        self.database.run(self.database.upsert(datasets, **vars(uploaded)))
        return uploaded

    def find(self, owner: str, reference: str) -> Uploaded | None:
        name, _, version = reference.partition("@")
        found = (
            self._select(datasets.c.owner == owner, datasets.c.name == name) if NAME.fullmatch(name) else []
        )
        return next((one for one in reversed(found) if version in ("", one.version)), None)

    def current(self, owner: str) -> list[Uploaded]:
        return list({one.name: one for one in self._select(datasets.c.owner == owner)}.values())

    def older_than(self, moment: float) -> list[tuple[str, str]]:
        """The owner and name of each whose last upload is."""
        key = datasets.c.owner, datasets.c.name
        query = sa.select(*key).group_by(*key).having(sa.func.max(datasets.c.created_at) < moment)
        return list(self.database.read(query))

    def remove(self, owner: str, name: str) -> None:
        self.database.run(datasets.delete().where(datasets.c.owner == owner, datasets.c.name == name))

    def _select(self, *conditions: Any) -> list[Uploaded]:
        query = datasets.select().where(*conditions).order_by(datasets.c.created_at)
        return [Uploaded(**row._mapping) for row in self.database.read(query)]
