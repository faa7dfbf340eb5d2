"""The routes that list and add detectors, and score one image."""

import io
import shutil
from typing import Any, Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

from specimen import detectors
from specimen.api.assets import NAME_FIELD, Nothing, or_not_found
from specimen.api.context import Context, Service
from specimen.api.forms import Body, Upload, documented
from specimen.core.distributions import Strict
from specimen.core.errors import InputError
from specimen.detectors.interface import UNREADABLE
from specimen.detectors.record import Direction
from specimen.jobs.data import Name
from specimen.store.uploads import check_pixels

router = APIRouter(prefix="/v1/detectors", tags=["detectors"])


class NewDetector(Strict):
    """A vendor's URL, or the settings of an uploaded model."""

    name: Name
    higher_means: Direction | None = Field(None, description="Needed, unless the vendor gives verdicts")
    threshold: float | None = Field(
        None, description="On the detector's own scale; by default 0.5 for logits, else none"
    )

    arch: str | None = Field(None, description="Model: the timm model of safetensors weights; none for ONNX")
    preprocessing: dict[str, Any] | None = Field(None, description="Model: such as size, mean and std")
    output: dict[str, Any] | None = Field(None, description="Model: `kind` (logits or score) and `column`")

    url: str | None = Field(None, max_length=2000, description="Vendor: its query and password stay secret")
    headers: dict[str, str] | None = Field(
        None, max_length=50, description="Vendor: their values stay secret"
    )
    attack_verdict: str | None = Field(
        None, description="Vendor: its answer for an attack, if it has no score"
    )
    bona_fide_verdict: str | None = None
    field: str | None = Field(None, description="Vendor: the image's multipart field")
    score_path: str | None = Field(None, description="Vendor: keys and list positions, joined by dots")
    concurrency: int | None = None
    rate: float | None = Field(None, description="Vendor: the most requests a second")
    timeout: float | None = None
    retries: int | None = None


class DetectorSummary(BaseModel):
    name: str
    version: str
    record: detectors.Record


class Score(BaseModel):
    detector: str = Field(examples=["probe@3c9d1a7e55b20f48"])
    score: float | None = Field(description="Higher means attack; null for a non-response")
    status: str = Field(examples=["ok"])
    threshold: float | None = Field(description="Null, as the verdict is, if nobody chose one")
    verdict: Literal["bona_fide", "attack"] | None


_COMMON, _MODEL = {"name", "higher_means", "threshold"}, {"arch", "preprocessing", "output"}
_VENDOR = {"name": "acme", "url": "http://localhost:9000/detect", "higher_means": "bona-fide"}


@router.get("", summary="List the detectors")
def listing(service: Service) -> dict[str, list[DetectorSummary]]:
    return {"detectors": [DetectorSummary(**vars(one)) for one in detectors.list_detectors(service.library)]}


@router.get("/{name}", summary="A detector's record, which holds no secret")
def detector(service: Service, name: str) -> DetectorSummary:
    with or_not_found():
        return DetectorSummary(**vars(detectors.describe_detector(name, service.library)))


@router.post(
    "",
    status_code=201,
    summary="Upload a model, or add a vendor's URL (operators)",
    openapi_extra=documented(
        NewDetector,
        {"A vendor with the DeepID contract": _VENDOR},
        {"file": "An ONNX model, or safetensors weights"},
        NAME_FIELD | {"higher_means": "attack or bona-fide"},
    ),
)
def add(service: Service, form: Body) -> DetectorSummary:
    upload, asked = form.only_file(), form.read(NewDetector).model_dump(exclude_none=True)
    if upload is None:
        service.require_operator("add a URL; upload a model as the field `file`")
    if bool(upload) == ("url" in asked):
        raise InputError("give either a `url`, or a model as the field `file`")
    if misplaced := asked.keys() - _COMMON - _MODEL if upload else asked.keys() & _MODEL:
        raise InputError(f"{', '.join(sorted(misplaced))}: not for {'a model' if upload else 'a URL'}")
    added = (
        _add_model(service, upload, asked) if upload else detectors.add_url(library=service.library, **asked)
    )
    service.record("upload", f"detectors/{added.name}@{added.version}")
    return DetectorSummary(**vars(added))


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
    verdict: Any = None
    if outcome.score is not None and opened.threshold is not None:
        verdict = "attack" if outcome.score >= opened.threshold else "bona_fide"
    return Score(detector=reference, threshold=opened.threshold, verdict=verdict, **vars(outcome))


def _add_model(service: Context, upload: Upload, asked: dict[str, Any]) -> detectors.Listing:
    if upload.name.lower().endswith(".safetensors") and "arch" not in asked:
        raise InputError("safetensors weights need `arch`, the timm model that they belong to")
    adder: Any = detectors.add_weights if "arch" in asked else detectors.add_onnx
    with service.store.scratch.folder() as scratch:
        path = scratch / ("upload.safetensors" if "arch" in asked else "upload.onnx")
        with path.open("wb") as file:
            shutil.copyfileobj(upload.file, file)
        return adder(path, library=service.library, **{"higher_means": None} | asked)
