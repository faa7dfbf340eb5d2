"""The routes that every kind of job has: list, follow, cancel and delete."""

import asyncio
import time
from collections.abc import AsyncIterator
from datetime import UTC, datetime
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from specimen.api.context import Context, Service
from specimen.store.catalogue import Job, State

Offset = Annotated[int, Query(ge=0, le=2**31)]
Limit = Annotated[int, Query(ge=1, le=1000)]
_POLL = 0.04


class Progress(BaseModel):
    done: int
    total: int
    fraction: float


class JobStatus(BaseModel):
    id: str = Field(examples=["9f3a2c11d04b7e65"])
    state: State
    progress: Progress
    request: dict[str, Any] = Field(description="As resolved, with each asset at its version; without rows")
    result: dict[str, Any] | None = Field(description="Once the job is done")
    error: str | None = Field(description="Why it failed")
    created_at: datetime
    ended_at: datetime | None


class JobPage(BaseModel):
    items: list[JobStatus]
    total: int


def status_of(job: Job) -> JobStatus:
    return JobStatus(
        **{key: getattr(job, key) for key in ("id", "state", "request", "result", "error")},
        progress=Progress(done=job.done, total=job.total, fraction=job.done / job.total if job.total else 0),
        created_at=datetime.fromtimestamp(job.created_at, UTC),
        ended_at=datetime.fromtimestamp(job.ended_at, UTC) if job.ended_at else None,
    )


def accepted(job: Job, response: Response) -> JobStatus:
    response.headers["Location"] = f"/v1/{job.kind}/{job.id}"
    return status_of(job)


def job_router(kind: str) -> APIRouter:
    router = APIRouter(prefix=f"/v1/{kind}", tags=[kind])

    @router.get("", summary=f"List {kind}, the newest first")
    def page(service: Service, state: State | None = None, offset: Offset = 0, limit: Limit = 100) -> JobPage:
        jobs, total = service.store.catalogue.page(kind, service.owner, state, offset, limit)
        return JobPage(items=[status_of(job) for job in jobs], total=total)

    @router.get("/{id}", summary="State and progress")
    async def status(
        service: Service,
        id: str,
        wait: Annotated[float, Query(ge=0, le=300, description="Seconds to wait for the job to end")] = 0,
    ) -> JobStatus:
        deadline = time.monotonic() + wait
        while (job := await run_in_threadpool(service.job, kind, id)).live and time.monotonic() < deadline:
            await asyncio.sleep(_POLL)
        return status_of(job)

    @router.get(
        "/{id}/events",
        summary="Follow by server-sent events",
        response_class=StreamingResponse,
        responses={200: {"content": {"text/event-stream": {}}, "description": "The status at each change"}},
    )
    def events(service: Service, id: str) -> StreamingResponse:
        return StreamingResponse(_changes(service, service.job(kind, id)), media_type="text/event-stream")

    @router.post("/{id}/cancel", summary="Stop it; its files stay until it is deleted")
    def cancel(service: Service, id: str) -> JobStatus:
        service.queues.cancel(service.job(kind, id))
        if (job := service.job(kind, id)).state != "cancelled":
            raise HTTPException(409, f"the job has already ended: it is {job.state}")
        return status_of(job)

    @router.delete("/{id}", status_code=204, summary="Stop it, and remove it with its files")
    def delete(service: Service, id: str) -> None:
        service.queues.delete(service.job(kind, id))

    return router


async def _changes(service: Context, first: Job) -> AsyncIterator[str]:
    job: Job | None = first
    told = None
    while job:
        if job != told:
            told = job
            yield f"data: {status_of(job).model_dump_json()}\n\n"
        if not job.live:
            return
        await asyncio.sleep(5 * _POLL)
        job = await run_in_threadpool(service.store.catalogue.get, job.id)
