"""What a route needs of the running service."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, HTTPException, Request

from specimen.core.library import LOCAL_OWNER, Library
from specimen.jobs.queueing import Queues
from specimen.store.catalogue import Job
from specimen.store.store import Store


@dataclass(frozen=True)
class Context:
    store: Store
    queues: Queues
    owner: str

    @property
    def library(self) -> Library:
        return self.store.library(self.owner)

    def job(self, kind: str, id: str) -> Job:
        job = self.store.catalogue.get(id)
        if job is None or (job.kind, job.owner) != (kind, self.owner):
            raise HTTPException(404, f"none of the {kind} has this id")
        return job

    def finished(self, kind: str, id: str) -> Job:
        job = self.job(kind, id)
        if job.state != "done":
            raise HTTPException(409, f"the job is {job.state}; this needs it to be done")
        return job


async def _context(request: Request) -> Context:
    return Context(request.app.state.store, request.app.state.queues, LOCAL_OWNER)


Service = Annotated[Context, Depends(_context)]
