"""The routes that show a detector, try it, and score one image."""

import io
from collections.abc import Callable
from typing import Any, TypeVar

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
from specimen.store.store import Store
from specimen.store.uploads import check_pixels

router = APIRouter(prefix="/v1/detectors", tags=["detectors"])
T = TypeVar("T")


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
        found = detectors.describe_detector(name, service.library)
    service.record("try", f"detectors/{found.reference}")
    return _with_detector(service, found, _tried)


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
        found = detectors.describe_detector(name, service.library)
    scored = _with_detector(service, found, _scored, data)
    if scored.status == UNREADABLE.status:
        raise InputError(f"{upload.name} cannot be read as an image")
    service.record("score", f"detectors/{found.reference}")
    return scored


def _with_detector(service: Service, found: detectors.Listing, work: Callable[..., T], *more: Any) -> T:
    """A vendor is only waited for, and a slow one must not take up a sidecar."""
    asked = service.owner, found.reference, *more
    return work(service.store, *asked) if found.record.vendor else service.running.sidecars.run(work, *asked)


def _tried(store: Store, owner: str, reference: str) -> Trial:
    return try_detector(reference, store.library(owner))


def _scored(store: Store, owner: str, reference: str, data: bytes) -> Score:
    opened = detectors.open_detector(reference, store.library(owner))
    (outcome,) = opened.score([detectors.Probe(data)])
    verdict = verdict_of(outcome, opened)
    return Score(detector=reference, threshold=opened.threshold, verdict=verdict, **vars(outcome))
