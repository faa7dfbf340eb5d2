"""The routes for operators and their machines."""

from collections import Counter
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel, Field

from specimen.api.context import Operator, Running
from specimen.api.jobs import Limit
from specimen.api.problems import DISK_FULL
from specimen.core.library import NAME
from specimen.store.jobs import queue_of

router = APIRouter(tags=["service"])


class LogEntry(BaseModel):
    number: int
    at: datetime
    who: str
    key: str | None = Field(description="The id of the key that was used")
    action: str = Field(examples=["submit"])
    subject: str = Field(examples=["batches/9f3a2c11d04b7e65"])
    details: dict[str, Any] | None = Field(description="A job's request, without its rows")


@router.get("/healthz", summary="Liveness: whether this process answers")
async def health() -> dict[str, str]:
    return {"status": "ok"}


@router.get("/readyz", summary="Readiness: whether the database and the store answer, and the disk has room")
def readiness(request: Request) -> dict[str, Any]:
    running: Running = request.app.state.running
    if running.draining.is_set():
        raise HTTPException(503, "the service is stopping")
    running.store.files.check()
    if running.store.disk.full:
        raise HTTPException(503, DISK_FULL)
    return {"status": "ok", "workers": Counter(map(queue_of, running.store.workers.live().values()))}


@router.get("/metrics", summary="Prometheus metrics", response_class=Response)
def metrics(request: Request) -> Response:
    return Response(generate_latest(request.app.state.metrics), media_type=CONTENT_TYPE_LATEST)


@router.get("/v1/log", summary="Who did what, the oldest first (operators)")
def log(
    service: Operator,
    after: Annotated[int, Query(ge=0, lt=2**62, description="The last number that you have")] = 0,
    limit: Limit = 100,
    who: Annotated[str | None, Query(pattern=f"^{NAME.pattern}$")] = None,
) -> dict[str, list[LogEntry]]:
    events = service.store.history.events(after, limit, who)
    return {"items": [LogEntry(**asdict(e) | {"at": datetime.fromtimestamp(e.at, UTC)}) for e in events]}
