"""What the service knows of jobs and workers."""

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

import sqlalchemy as sa

from specimen.store.schema import finished_shards, jobs, workers

State = Literal["queued", "running", "done", "failed", "cancelled"]
LIVE: tuple[State, ...] = ("queued", "running")


@dataclass(frozen=True)
class Job:
    id: str
    kind: str
    owner: str
    request: dict[str, Any]
    shards: int
    total: int
    """Of whatever the kind counts: documents, images or steps."""
    created_at: float
    state: State = "queued"
    done: int = 0
    result: dict[str, Any] | None = None
    error: str | None = None
    ended_at: float | None = None

    @property
    def live(self) -> bool:
        return self.state in LIVE


@dataclass(frozen=True)
class Catalogue:
    engine: sa.Engine

    def add(self, job: Job) -> None:
        self._run(jobs.insert().values(asdict(job)))

    def get(self, id: str) -> Job | None:
        return next(iter(self._jobs(jobs.select().where(jobs.c.id == id))), None)

    def page(
        self, kind: str, owner: str, state: State | None, offset: int, limit: int
    ) -> tuple[list[Job], int]:
        """The newest first, and how many there are."""
        wanted = [jobs.c.kind == kind, jobs.c.owner == owner, *([jobs.c.state == state] if state else [])]
        (total,) = self._read(sa.select(sa.func.count()).select_from(jobs).where(*wanted))[0]
        query = jobs.select().where(*wanted).order_by(jobs.c.created_at.desc()).offset(offset).limit(limit)
        return self._jobs(query), total

    def live(self) -> list[Job]:
        return self._jobs(jobs.select().where(jobs.c.state.in_(LIVE)))

    def update(self, id: str, **values: Any) -> bool:
        """Changes a job, unless it has ended."""
        if values.get("state") not in (None, *LIVE):
            values["ended_at"] = time.time()
        return bool(self._run(jobs.update().where(jobs.c.id == id, jobs.c.state.in_(LIVE)).values(values)))

    def finish_shard(self, job: Job, number: int, amount: int) -> bool:
        """Counts a shard once, however often it ran, and tells whether all have finished."""
        try:
            with self.engine.begin() as connection:
                connection.execute(finished_shards.insert().values(job=job.id, number=number))
                connection.execute(jobs.update().where(jobs.c.id == job.id).values(done=jobs.c.done + amount))
        except sa.exc.IntegrityError:
            pass  # counted before, or the job was deleted
        count = sa.select(sa.func.count()).select_from(finished_shards).where(finished_shards.c.job == job.id)
        return self._read(count)[0][0] == job.shards

    def remove(self, id: str) -> None:
        self._run(jobs.delete().where(jobs.c.id == id))

    def beat(self, worker: str, queue: str) -> None:
        if not self._run(workers.update().where(workers.c.id == worker).values(seen_at=time.time())):
            self._run(workers.insert().values(id=worker, queue=queue, seen_at=time.time()))

    def mark_dead(self, worker: str) -> None:
        self._run(workers.update().where(workers.c.id == worker).values(seen_at=0))

    def silent_workers(self, seconds: float) -> list[str]:
        return [
            id
            for (id,) in self._read(sa.select(workers.c.id).where(workers.c.seen_at < time.time() - seconds))
        ]

    def forget_workers(self, ids: Sequence[str]) -> None:
        self._run(workers.delete().where(workers.c.id.in_(ids)))

    def live_workers(self, seconds: float) -> dict[str, str]:
        """The queue of each worker that was heard from lately."""
        rows = self._read(workers.select().where(workers.c.seen_at >= time.time() - seconds))
        return {row.id: row.queue for row in rows}

    def _jobs(self, query: Any) -> list[Job]:
        return [Job(**row._mapping) for row in self._read(query)]

    def _read(self, query: Any) -> Sequence[Any]:
        with self.engine.connect() as connection:
            return connection.execute(query).all()

    def _run(self, statement: Any) -> int:
        with self.engine.begin() as connection:
            return connection.execute(statement).rowcount
