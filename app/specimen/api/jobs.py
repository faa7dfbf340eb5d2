"""The routes that every kind of job has: list, follow, cancel, retry, delete and download."""

import asyncio
import time
from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Header, HTTPException, Query, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from specimen.api import downloads
from specimen.api.context import Context, Service
from specimen.api.forms import BINARY
from specimen.api.status import JobStatus, status_of
from specimen.jobs.batches import StoredBatch
from specimen.jobs.kinds import task_class
from specimen.jobs.task import PRIVATE, RESULTS
from specimen.store.database import OUTAGES
from specimen.store.jobs import LIVE, State
from specimen.store.store import job_path

Offset = Annotated[int, Query(ge=0, lt=2**31)]
Limit = Annotated[int, Query(ge=1, le=1000)]
Wait = Annotated[float, Query(ge=0, le=300, description="Seconds to wait for the job to end")]
_QUICKEST, _SLOWEST = 0.04, 0.5
_KEEP_ALIVE = 15
_HEADLINE = ("images", "labels", "templates", "scored", "decision", "profile", "detector")

every_kind = APIRouter(prefix="/v1/jobs", tags=["service"])


class JobPage(BaseModel):
    items: list[JobStatus]
    total: int


class ListedJob(JobStatus):
    kind: str = Field(examples=["batches"])


class MixedPage(BaseModel):
    items: list[ListedJob]
    total: int


@every_kind.get("", summary="List the jobs of every kind, the newest first")
def all_jobs(
    service: Service,
    kind: Annotated[str | None, Query(pattern="^[a-z]{1,32}$")] = None,
    state: State | None = None,
    offset: Offset = 0,
    limit: Limit = 100,
) -> MixedPage:
    """Of each result, only the headline is given."""
    jobs, total = service.store.jobs.page(kind, service.owner, state, offset, limit)
    items = []
    for job in jobs:
        headline = job.result and {key: job.result[key] for key in _HEADLINE if key in job.result}
        items.append(ListedJob(kind=job.kind, **dict(status_of(service, job)) | {"result": headline}))
    return MixedPage(items=items, total=total)


def job_router(kind: str, **shortcuts: str) -> APIRouter:
    """Each shortcut is a route to the file of the result that has this name."""
    router = APIRouter(prefix=f"/v1/{kind}", tags=[kind])

    def look(service: Context, id: str) -> JobStatus:
        return status_of(service, service.job(kind, id), errors=True)

    @router.get("", summary=f"List {kind}, the newest first")
    def page(service: Service, state: State | None = None, offset: Offset = 0, limit: Limit = 100) -> JobPage:
        jobs, total = service.store.jobs.page(kind, service.owner, state, offset, limit)
        return JobPage(items=[status_of(service, job) for job in jobs], total=total)

    @router.get("/{id}", summary="State and progress")
    async def status(service: Service, id: str, wait: Wait = 0) -> JobStatus:
        began = time.monotonic()
        while (found := await run_in_threadpool(look, service, id)).state in LIVE:
            if (waited := time.monotonic() - began) >= wait or service.running.draining.is_set():
                break
            await asyncio.sleep(min(max(waited / 100, _QUICKEST), _SLOWEST))
        return found

    @router.get(
        "/{id}/events",
        summary="Follow by server-sent events",
        response_class=StreamingResponse,
        responses={200: {"content": {"text/event-stream": {}}, "description": "The status at each change"}},
    )
    def events(service: Service, id: str) -> StreamingResponse:
        async def changes(now: JobStatus) -> AsyncIterator[str]:
            told, repeat_at = None, 0.0
            while True:
                if now != told or time.monotonic() > repeat_at:
                    told, repeat_at = now, time.monotonic() + _KEEP_ALIVE
                    yield f"data: {now.model_dump_json()}\n\n"
                if now.state not in LIVE or service.running.draining.is_set():
                    return
                await asyncio.sleep(_SLOWEST / 2)
                try:
                    now = await run_in_threadpool(look, service, id)
                except (HTTPException, *OUTAGES):  # the client connects again, and is told why
                    return

        return StreamingResponse(changes(look(service, id)), media_type="text/event-stream")

    @router.post("/{id}/cancel", summary="Stop it; its files stay until it is deleted")
    def cancel(service: Service, id: str) -> JobStatus:
        service.queues.cancel(service.job(kind, id), service.caller)
        if (found := look(service, id)).state != "cancelled":
            raise HTTPException(409, f"the job cannot be cancelled: it is {found.state}")
        return found

    @router.post("/{id}/retry", status_code=202, summary="Go on from where it failed or was cancelled")
    def retry(service: Service, id: str) -> JobStatus:
        if (job := service.job(kind, id)).state == "done":
            raise HTTPException(409, "the job is done")
        if not job.live:
            service.queues.retry(job, service.caller)
        return look(service, id)

    @router.delete("/{id}", status_code=204, summary="Stop it, and remove it with its files")
    def delete(service: Service, id: str) -> None:
        service.queues.delete(service.job(kind, id), service.caller)

    @router.get("/{id}/files/{path:path}", summary="One file", response_class=Response)
    def file(service: Service, id: str, path: str) -> Response:
        """One that the status lists, or a batch's image or annotation, by its path in the batch folder."""
        job, pack = service.job(kind, id), None
        if path in job.files:
            pack = job_path(id, PRIVATE if path in task_class(kind).private(job) else RESULTS)
        elif kind == "batches":
            pack = StoredBatch(service.store, job).pack_with(path)
        if pack is None:
            raise HTTPException(404, downloads.NO_FILE)
        return downloads.packed_file(service, pack, path)

    @router.get(
        "/{id}/archive",
        summary="The batch folder as a zip"
        if kind == "batches"
        else "The files as a zip, but for private ones",
        response_class=StreamingResponse,
        responses={200: {"content": {"application/zip": {"schema": BINARY}}}},
    )
    def archive(
        service: Service, id: str, range: Annotated[str | None, Header()] = None
    ) -> StreamingResponse:
        """`Range: bytes=N-` goes on with a download that broke off."""
        job = service.finished(kind, id)
        shards = StoredBatch(service.store, job).packs() if kind == "batches" else ()
        return downloads.archive(service, job, [job_path(id, RESULTS), *shards], range)

    def add_shortcut(route: str, name: str) -> None:
        @router.get(f"/{{id}}/{route}", summary=f"The file {name}", response_class=Response)
        def shortcut(service: Service, id: str) -> Response:
            return file(service, service.finished(kind, id).id, name)

    for route, name in shortcuts.items():
        add_shortcut(route, name)
    return router
