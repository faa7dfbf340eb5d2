"""How a job is shown, and how one is accepted."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Any

from fastapi import Depends, Header, HTTPException, Request, Response
from pydantic import BaseModel, Field

from specimen.api.context import Context, Service
from specimen.api.forms import Body, Form
from specimen.core.errors import Problem
from specimen.jobs.task import ERRORS, RESULTS, JobSpec, latest
from specimen.store.jobs import Job, State, queue_of


class Progress(BaseModel):
    done: int = Field(examples=[40])
    total: int = Field(examples=[100], description="Documents, images or steps; 0 until it is known")
    fraction: float = Field(examples=[0.4])


class JobStatus(BaseModel):
    id: str = Field(examples=["9f3a2c11d04b7e65"])
    state: State
    progress: Progress
    queue: str = Field(examples=["cpu"])
    waiting: str | None = Field(examples=[None], description="Why it cannot go on just now")
    request: dict[str, Any] = Field(description="As resolved, with each asset at its version; without rows")
    result: dict[str, Any] | None = Field(description="Once the job is done")
    files: dict[str, str] = Field(description="Name → URL of each file of the result")
    error: str | None = Field(examples=[None], description="Why it failed")
    errors: list[Problem] = Field(
        [], description="Each bad row, if a worker refused the request. A list of jobs leaves them out"
    )
    created_at: datetime
    ended_at: datetime | None


def status_of(service: Context, job: Job, *, errors: bool = False) -> JobStatus:
    done, queue = job.total if job.state == "done" else job.done, queue_of(job.lane)
    idle = job.live and not service.running.is_served(job.lane)
    listed = latest(service.store, job, ERRORS, RESULTS) if errors and ERRORS in job.files else None
    return JobStatus(
        **{key: getattr(job, key) for key in ("id", "state", "request", "result", "error")},
        progress=Progress(
            done=done, total=job.total, fraction=done / job.total if job.total else job.state == "done"
        ),
        queue=queue,
        errors=json.loads(listed or "[]"),
        waiting=f"no live worker takes the {queue} queue; start `specimen worker --queue {queue}`"
        if idle
        else None,
        files={name: f"/v1/{job.reference}/files/{name}" for name in job.files},
        created_at=datetime.fromtimestamp(job.created_at, UTC),
        ended_at=datetime.fromtimestamp(job.ended_at, UTC) if job.ended_at else None,
    )


@dataclass(frozen=True)
class Submission:
    service: Context
    form: Form
    _path: str
    _key: str | None
    _response: Response

    def accept(self, kind: str, make: Callable[[], JobSpec]) -> JobStatus:
        """`make` checks the request. It is not called for a repeat."""
        service, key = self.service, self._key
        fingerprint = self.form.fingerprint(self._path) if key else None
        if not (job := service.store.jobs.submitted_with(service.owner, key) if key else None):
            service.queues.check_room(service.owner)
            job = service.queues.submit(kind, make(), service.caller, key, fingerprint)
        if job.fingerprint != fingerprint:
            raise HTTPException(422, "this Idempotency-Key was used for another request")
        self._response.headers["Location"] = f"/v1/{job.reference}"
        return status_of(service, job)


async def _submission(
    service: Service,
    form: Body,
    request: Request,
    response: Response,
    idempotency_key: Annotated[
        str | None, Header(pattern="^[ -~]{1,255}$", description="A repeat with this key gives the same job")
    ] = None,
) -> Submission:
    return Submission(service, form, request.url.path, idempotency_key, response)


Submitted = Annotated[Submission, Depends(_submission)]
