"""The routes that show a detector, try it, and score one image."""

import io
from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel, Field

from specimen import detectors
from specimen.api.assets import or_not_found
from specimen.api.context import Operator, Service
from specimen.api.forms import Body, documented
from specimen.core.errors import InputError
from specimen.core.library import Library
from specimen.core.options import Strict
from specimen.detectors.interface import UNREADABLE
from specimen.detectors.trial import Trial, Verdict, try_detector, verdict_of
from specimen.operations.detectors import AddDetector
from specimen.operations.operation import Context
from specimen.store.uploads import check_pixels

router = APIRouter(prefix="/v1/detectors", tags=["detectors"])


class Nothing(Strict):
    pass


class Score(BaseModel):
    detector: str = Field(examples=["probe@3c9d1a7e55b20f48"])
    score: float | None = Field(description="Higher means attack; null for a non-response")
    status: str = Field(examples=["ok"])
    threshold: float | None = Field(description="Null, as the verdict is, if nobody chose one")
    verdict: Verdict | None


@router.get("/{name}", summary="A detector's record, which holds no secret")
def detector(service: Service, name: str) -> dict[str, Any]:
    with or_not_found():
        return detectors.describe_detector(name, service.library).summary()


@router.post(
    "/trial",
    summary="Send one generated image to a vendor that is not added yet (operators)",
    openapi_extra=documented(AddDetector, AddDetector.examples),
)
def trial_before_adding(service: Operator, form: Body) -> Trial:
    """It takes the request that would add the vendor, and keeps nothing."""
    if "file" in (content := form.content(AddDetector)) or not content.get("url"):
        raise InputError("give the vendor's URL; a model is tried when it is added")
    asked = form.read(AddDetector)
    with service.store.scratch.folder() as scratch:
        added = asked.run(Context(library := Library(scratch)))
        service.record("try", f"detectors/{asked.name}", {"url": added["what"]})
        return try_detector(asked.name, library)


@router.post("/{name}/trial", summary="Score one generated image")
def trial(service: Service, name: str) -> Trial:
    with or_not_found():
        reference = detectors.describe_detector(name, service.library).reference
    service.record("try", f"detectors/{reference}")
    return try_detector(reference, service.library)


@router.post(
    "/{name}/score",
    summary="Score one image",
    openapi_extra=documented(Nothing, None, {"image": "It is not kept"}),
)
def score(service: Service, name: str, form: Body) -> Score:
    """A vendor's detector is sent the image."""
    upload = form.needed_file("the image")
    form.read(Nothing)
    data = upload.read(service.store.settings.max_request_mb * 2**20)
    check_pixels(io.BytesIO(data), upload.name)
    with or_not_found():
        reference = service.library.find("detectors", name).reference
    opened = detectors.open_detector(reference, service.library)
    (outcome,) = opened.score([detectors.Probe(data)])
    if outcome == UNREADABLE:
        raise InputError(f"{upload.name} cannot be read as an image")
    service.record("score", f"detectors/{reference}")
    verdict = verdict_of(outcome, opened)
    return Score(detector=reference, threshold=opened.threshold, verdict=verdict, **vars(outcome))
