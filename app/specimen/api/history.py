"""The route that lists a detector's benchmarks, over all its versions."""

from datetime import UTC, datetime

from fastapi import APIRouter
from pydantic import BaseModel, Field

from specimen.api.context import Service
from specimen.api.jobs import Limit, Offset
from specimen.store.jobs import Job

router = APIRouter(prefix="/v1/detectors", tags=["benchmarks"])


class Entry(BaseModel):
    """The rates are as deployed, and null where the detector did not finish."""

    id: str = Field(description="The benchmark's; it can be the baseline of another")
    detector: str = Field(examples=["ours@3c9d1a7e55b20f48"])
    suite: str
    fingerprint: str = Field(description="Of the images; entries compare only where it is equal")
    passed: bool | None = Field(description="Null where there was no limit or baseline to pass")
    apcer: float | None
    bpcer: float | None
    eer: float | None
    kinds: dict[str, float] = Field(description="The APCER of each attack kind")
    ended_at: datetime


class History(BaseModel):
    items: list[Entry]
    total: int


@router.get("/{name}/benchmarks", summary="A detector's benchmarks over its versions, the newest first")
def history(service: Service, name: str, offset: Offset = 0, limit: Limit = 20) -> History:
    """The name may have a version. A detector that was removed keeps its history."""
    jobs = service.store.jobs
    runs = [
        (id, place)
        for id, request in jobs.finished_requests("benchmarks", service.owner)
        for place, reference in enumerate(request["detectors"])
        if name in (reference, reference.partition("@")[0]) and not request.get("dry_run")
    ]
    shown = (_entry(job, place) for id, place in runs[offset : offset + limit] if (job := jobs.get(id)))
    return History(items=list(shown), total=len(runs))


def _entry(job: Job, place: int) -> Entry:
    result = job.result or {}
    run = result["runs"][place]
    rates = {} if run["stopped"] else result["detectors"][place]["deployed"]
    failed = any(failure.startswith(f"{run['name']}: ") for failure in result["failures"])
    return Entry(
        id=job.id,
        detector=run["reference"],
        suite=result["suite"]["name"],
        fingerprint=result["suite"]["fingerprint"],
        passed=not failed if result["limits"] or result["gates"] else None,
        **{metric: rates.get(metric) for metric in ("apcer", "bpcer", "eer")},
        kinds={kind: rate["rate"] for kind, rate in rates.get("kinds", {}).items()},
        ended_at=datetime.fromtimestamp(job.ended_at or 0, UTC),
    )
