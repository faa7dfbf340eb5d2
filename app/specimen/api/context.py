"""What a route needs of the running service."""

import threading
import time
from dataclasses import dataclass, field
from typing import Annotated, Any

from fastapi import Depends, HTTPException, Request

from specimen.api.budget import Previews
from specimen.api.sidecar import Sidecars
from specimen.core.library import Library
from specimen.jobs.queues import Queues
from specimen.store.jobs import Job
from specimen.store.keys import Caller
from specimen.store.store import Store


@dataclass
class Running:
    """One for each process."""

    store: Store
    queues: Queues
    draining: threading.Event = field(default_factory=threading.Event)
    previews: Previews = field(default_factory=Previews)
    sidecars: Sidecars = field(init=False)
    _lanes: tuple[float, frozenset[str]] = (0, frozenset())

    def __post_init__(self) -> None:
        self.sidecars = Sidecars(self.store)

    def is_served(self, lane: str) -> bool:
        """Good news is kept for a second, since every status asks."""
        if time.monotonic() > self._lanes[0] or lane not in self._lanes[1]:
            self._lanes = time.monotonic() + 1, frozenset(self.store.workers.live().values())
        return lane in self._lanes[1]


@dataclass(frozen=True)
class Context:
    """One for each request."""

    running: Running
    caller: Caller

    @property
    def store(self) -> Store:
        return self.running.store

    @property
    def queues(self) -> Queues:
        return self.running.queues

    @property
    def owner(self) -> str:
        return self.caller.owner

    @property
    def library(self) -> Library:
        return self.store.library(self.owner)

    def job(self, kind: str, id: str) -> Job:
        job = self.store.jobs.get(id)
        if job is None or (job.kind, job.owner) != (kind, self.owner):
            raise HTTPException(404, f"none of the {kind} has this id")
        return job

    def finished(self, kind: str, id: str) -> Job:
        job = self.job(kind, id)
        if job.state != "done":
            raise HTTPException(409, f"the job is {job.state}; this needs it to be done")
        return job

    def record(self, action: str, subject: str, details: dict[str, Any] | None = None) -> None:
        self.store.history.record(self.caller, action, subject, details)

    def require_operator(self, deed: str = "do this") -> None:
        require_operator(self.caller, deed)


def require_operator(caller: Caller, deed: str) -> None:
    if caller.role != "operator":
        raise HTTPException(403, f"only an operator may {deed}")


async def _context(request: Request) -> Context:
    return Context(request.app.state.running, request.state.caller)


async def operators_only(request: Request) -> Context:
    (context := await _context(request)).require_operator()
    return context


Service = Annotated[Context, Depends(_context)]
Operator = Annotated[Context, Depends(operators_only)]
"""Before the body, among a route's parameters, so that a refused upload is not read."""
