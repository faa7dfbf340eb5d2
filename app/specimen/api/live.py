"""The routes that show a search or a training while it runs."""

from typing import Any

import orjson
from fastapi import APIRouter, HTTPException, Response

from specimen.api.context import Service
from specimen.api.downloads import packed_file
from specimen.jobs.task import PRIVATE, RESULTS, latest
from specimen.operations.learn import SHEET
from specimen.plan.profile import PROFILE_FILE
from specimen.store.store import job_path
from specimen.tuning.settings import TRIALS_FILE

router = APIRouter(prefix="/v1")


@router.get(
    "/tunings/{id}/trials", tags=["tunings"], summary="The trials so far; the first is the direct fits"
)
def trials(service: Service, id: str) -> dict[str, list[dict[str, Any]]]:
    lines = latest(service.store, service.job("tunings", id), TRIALS_FILE, RESULTS) or b""
    return {"trials": [orjson.loads(line) for line in lines.splitlines()]}


@router.get(
    "/tunings/{id}/profile", tags=["tunings"], summary="The profile, as a file", response_class=Response
)
def profile(service: Service, id: str) -> Response:
    return packed_file(service, job_path(service.finished("tunings", id).id, RESULTS), PROFILE_FILE)


@router.get("/learnings/{id}/sheet", tags=["learnings"], summary="The latest sheet", response_class=Response)
def sheet(service: Service, id: str) -> Response:
    if (data := latest(service.store, service.job("learnings", id), SHEET.name, PRIVATE)) is None:
        raise HTTPException(404, "there is no sheet yet")
    return Response(data, media_type="image/jpeg", headers={"Cache-Control": "private, no-cache"})
