"""What outlives the jobs: the log of who did what, and the counters behind the metrics."""

import time
from dataclasses import dataclass
from typing import Any

from specimen.store.database import Database
from specimen.store.keys import LOCAL, Caller, Key
from specimen.store.schema import counters, events


@dataclass(frozen=True)
class Event:
    number: int
    at: float
    who: str
    key: str | None
    action: str
    subject: str
    details: dict[str, Any] | None


@dataclass(frozen=True)
class History:
    database: Database

    def entry(self, caller: Caller, action: str, subject: str, details: dict[str, Any] | None = None) -> Any:
        """A statement, to run in the same transaction as the deed."""
        return events.insert().values(
            at=time.time(), who=caller.name, key=caller.key, action=action, subject=subject, details=details
        )

    def record(
        self, caller: Caller, action: str, subject: str, details: dict[str, Any] | None = None
    ) -> None:
        self.database.run(self.entry(caller, action, subject, details))

    def record_key(self, action: str, key: Key) -> None:
        self.record(LOCAL, action, f"keys/{key.id}", {"name": key.name, "role": key.role})

    def events(self, after: int, limit: int, who: str | None = None) -> list[Event]:
        query = events.select().where(events.c.number > after, *([events.c.who == who] if who else []))
        return [Event(**row._mapping) for row in self.database.read(query.order_by("number").limit(limit))]

    def count(self, name: str, label: str, amount: int = 1) -> Any:
        """A statement, like `entry`."""
        more = {"value": counters.c.value + amount}
        return self.database.upsert(counters, more, name=name, label=label, value=amount)

    def counts(self) -> dict[tuple[str, str], int]:
        return {(row.name, row.label): row.value for row in self.database.read(counters.select())}
