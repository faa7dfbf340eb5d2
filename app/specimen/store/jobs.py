"""The catalogue of jobs, and of their finished shards."""

import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import sqlalchemy as sa

from specimen.core.settings import Lane
from specimen.store.database import Database
from specimen.store.history import History
from specimen.store.schema import jobs, shards

State = Literal["queued", "running", "done", "failed", "cancelled"]
LIVE: tuple[State, ...] = ("queued", "running")
_ID = re.compile(r"[0-9a-f]{16}")
_BY_ID = jobs.select().where(jobs.c.id == sa.bindparam("id"))
_IS_LIVE = jobs.c.state.in_(LIVE)


def queue_of(lane: str) -> str:
    return lane.partition("-")[0]


@dataclass(frozen=True)
class Job:
    id: str
    kind: str
    owner: str
    lane: Lane
    request: dict[str, Any]
    inputs: list[str] = field(default_factory=list)
    """What it reads, such as `datasets/NAME` and `batches/ID`, and what those were made from."""
    shards: int = 0
    serial: bool = False
    """One shard at a time."""
    total: int = 0
    """Of whatever the kind counts: documents, images or steps."""
    created_at: float = field(default_factory=time.time)
    state: State = "queued"
    finished: int = 0
    done: int = 0
    attempt: int = 0
    result: dict[str, Any] | None = None
    files: list[str] = field(default_factory=list)
    error: str | None = None
    ended_at: float | None = None
    idempotency_key: str | None = None
    fingerprint: str | None = None

    @property
    def live(self) -> bool:
        return self.state in LIVE

    @property
    def reference(self) -> str:
        return f"{self.kind}/{self.id}"

    @property
    def private(self) -> bool:
        return any(name.startswith("datasets/") for name in self.inputs)


@dataclass(frozen=True)
class Output:
    """What a shard made."""

    done: int
    images: int
    position: int = 0
    """Of its first file, in an order that the kind defines."""


@dataclass(frozen=True)
class Jobs:
    database: Database
    history: History

    def get(self, id: str) -> Job | None:
        return next(iter(self._jobs(_BY_ID, {"id": id})), None) if _ID.fullmatch(id) else None

    def submitted_with(self, owner: str, idempotency_key: str) -> Job | None:
        query = jobs.select().where(jobs.c.owner == owner, jobs.c.idempotency_key == idempotency_key)
        return next(iter(self._jobs(query)), None)

    def page(
        self, kind: str | None, owner: str, state: State | None, offset: int, limit: int
    ) -> tuple[list[Job], int]:
        """The newest first, and how many there are."""
        given = {"owner": owner, "kind": kind, "state": state}
        wanted = [jobs.c[column] == value for column, value in given.items() if value]
        query = jobs.select().where(*wanted).order_by(jobs.c.created_at.desc()).offset(offset).limit(limit)
        return self._jobs(query), self.database.read(sa.select(sa.func.count()).where(*wanted))[0][0]

    def finished_requests(self, kind: str, owner: str) -> Sequence[tuple[str, dict[str, Any]]]:
        """Each job's id and request, the newest first. Results are large, and are left unread."""
        wanted = jobs.c.kind == kind, jobs.c.owner == owner, jobs.c.state == "done"
        query = sa.select(jobs.c.id, jobs.c.request).where(*wanted).order_by(jobs.c.created_at.desc())
        return self.database.read(query)

    def live(self) -> list[Job]:
        return self._jobs(jobs.select().where(_IS_LIVE))

    def count_live(self, owner: str, connection: sa.Connection | None = None) -> int:
        query = sa.select(sa.func.count()).where(jobs.c.owner == owner, _IS_LIVE)
        return (connection.execute(query).all() if connection else self.database.read(query))[0][0]

    def using(self, owner: str, input: str) -> list[Job]:
        found = self._jobs(jobs.select().where(jobs.c.owner == owner, jobs.c.kind != "batches"))
        return [job for job in found if input in job.inputs]

    def ended_before(self, moment: float) -> list[Job]:
        return self._jobs(jobs.select().where(~_IS_LIVE, jobs.c.ended_at < moment).limit(1000))

    def counts(self) -> Sequence[tuple[str, State, int]]:
        groups = jobs.c.kind, jobs.c.state
        return self.database.read(sa.select(*groups, sa.func.count()).group_by(*groups))

    def update(self, job: Job, **values: Any) -> bool:
        """Changes a job, unless this attempt at it has ended."""
        return bool(self.database.run(while_live(job).values(values)))

    def end(self, job: Job, state: State, **values: Any) -> bool:
        with self.database.engine.begin() as connection:
            ending = while_live(job).values(state=state, ended_at=time.time(), **values)
            if changed := connection.execute(ending).rowcount:
                connection.execute(self.history.count(f"jobs_{state}", job.kind))
        return bool(changed)

    def finish_shard(self, job: Job, number: int, output: Output) -> None:
        """Counts a shard once, however often it ran."""
        row = {"job": job.id, "number": number, "images": output.images, "position": output.position}
        progress = {"finished": jobs.c.finished + 1, "done": jobs.c.done + output.done}
        try:
            with self.database.engine.begin() as connection:
                connection.execute(jobs.update().where(jobs.c.id == job.id).values(progress))
                connection.execute(shards.insert().values(row))
                connection.execute(self.history.count("images", job.kind, output.images))
        except sa.exc.IntegrityError:
            pass  # counted before, or the job was deleted

    def has_finished(self, job: Job, number: int) -> bool:
        return bool(
            self.database.read(shards.select().where(shards.c.job == job.id, shards.c.number == number))
        )

    def images_by_shard(self, job: Job) -> dict[int, int]:
        """Of the finished shards, in order."""
        query = sa.select(shards.c.number, shards.c.images).where(shards.c.job == job.id)
        return dict(self.database.read(query.order_by(shards.c.number)))

    def unfinished(self, job: Job) -> list[int]:
        return sorted(set(range(job.shards)).difference(self.images_by_shard(job)))

    def shard_at(self, job: Job, position: int) -> int | None:
        """The finished shard that begins at this position, or last before it."""
        query = sa.select(shards.c.number).where(shards.c.job == job.id, shards.c.position <= position)
        rows = self.database.read(query.order_by(shards.c.position.desc()).limit(1))
        return rows[0].number if rows else None

    def _jobs(self, query: Any, values: dict[str, Any] | None = None) -> list[Job]:
        return [Job(**row._mapping) for row in self.database.read(query, values)]


def while_live(job: Job) -> Any:
    return jobs.update().where(jobs.c.id == job.id, jobs.c.attempt == job.attempt, _IS_LIVE)
