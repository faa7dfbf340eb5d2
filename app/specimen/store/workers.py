"""Which workers are alive."""

from dataclasses import dataclass

import sqlalchemy as sa

from specimen.core.settings import Lane
from specimen.store.database import NOW, Database
from specimen.store.schema import workers

_LIVE = workers.select().where(workers.c.seen_at >= NOW - sa.bindparam("timeout"))


@dataclass(frozen=True)
class Workers:
    database: Database
    timeout: float
    """Seconds without a heartbeat, after which a worker counts as dead."""

    def beat(self, id: str, lane: Lane) -> None:
        self.database.run(self.database.upsert(workers, id=id, lane=lane, seen_at=NOW))

    def live(self) -> dict[str, Lane]:
        return {row.id: row.lane for row in self.database.read(_LIVE, {"timeout": self.timeout})}

    def forget(self, id: str) -> None:
        self.database.run(workers.delete().where(workers.c.id == id))

    def forget_silent(self) -> None:
        self.database.run(workers.delete().where(workers.c.seen_at < NOW - self.timeout))
