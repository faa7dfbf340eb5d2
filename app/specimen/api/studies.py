"""The routes of the jobs that read data: trainings, scorings, evaluations, tunings and the like."""

import re
from collections.abc import Mapping
from typing import Any

import orjson
from fastapi import APIRouter, HTTPException, Response

from specimen.api.context import Service
from specimen.api.forms import Upload, documented
from specimen.api.jobs import job_router
from specimen.api.status import JobStatus, Submission, Submitted
from specimen.jobs import evaluations, learnings, scorings, tunings
from specimen.jobs.data import add_dataset
from specimen.jobs.imports import TemplateImport
from specimen.jobs.retention import delete_dataset
from specimen.jobs.task import PRIVATE, RESULTS, JobSpec, latest
from specimen.jobs.trainings import TrainingRequest
from specimen.plan.profile import PROFILE_FILE
from specimen.tuning.settings import TRIALS_FILE

_BATCH, _OTHER = "9f3a2c11d04b7e65", "5be0417c9a3d2f80"
_ZIP = "A zip, in place of a name. It is kept among your uploaded data"


def _router(
    kind: str,
    summary: str,
    model: Any,
    data: tuple[str, ...],
    examples: Mapping[str, Any],
    shortcuts: Mapping[str, tuple[str, str]] | None = None,
) -> APIRouter:
    """`data` are the keys that name a batch or uploaded data."""
    router = job_router(kind, **shortcuts or {})

    @router.post(
        "",
        status_code=202,
        summary=summary,
        openapi_extra=documented(model, examples, dict.fromkeys(data, _ZIP)),
    )
    def submit(submission: Submitted) -> JobStatus:
        return submission.accept(kind, lambda: _draft(submission, model, data))

    return router


def _draft(submission: Submission, model: Any, data: tuple[str, ...], *more: Any) -> JobSpec:
    """Data that comes with a request that is refused is not kept."""
    service, form = submission.service, submission.form
    store, owner = service.store, service.owner
    sent = {key: upload for key in data if (upload := form.take(key))}
    names = {key: f"upload-{upload.digest()[:12]}" for key, upload in sent.items()}
    request, added = form.read(model, **names), []
    try:
        for key, name in names.items():
            if not store.datasets.find(owner, name):
                added.append(name)
            uploaded = add_dataset(store, owner, name, sent[key].file)
            service.record("upload", f"datasets/{name}@{uploaded.version}")
        return request.job_spec(store, owner, *more)
    except Exception:
        for name in added:
            delete_dataset(store, service.queues, owner, name, service.caller)
        raise


def _evaluations() -> APIRouter:
    router = job_router("evaluations", report=(evaluations.REPORT, "The report, as one HTML page"))
    examples = {
        "One scoring": {"scorings": [_OTHER]},
        "Two detectors, at a threshold fixed on validation": {
            "scorings": [_OTHER, _BATCH],
            "threshold": "validation",
        },
    }
    files = {
        "scores": "A vendor's scores file, joined to `data` by file name; may be repeated",
        "key": "A table of labels, in place of `data`",
        "samples": _ZIP,
    }
    body = documented(evaluations.EvaluationRequest, examples, files, {"data": "The batch that was scored"})

    @router.post("", status_code=202, summary="Evaluate scores by ISO/IEC 30107-3", openapi_extra=body)
    def submit(submission: Submitted) -> JobStatus:
        def job_spec() -> JobSpec:
            scores = submission.form.files.pop("scores", [])
            uploads = {f"scores/{place}/{_plain_name(one)}": one.file for place, one in enumerate(scores)}
            if key := submission.form.take("key"):
                uploads[f"key/{_plain_name(key)}"] = key.file
            return _draft(submission, evaluations.EvaluationRequest, ("data", "samples"), uploads)

        return submission.accept("evaluations", job_spec)

    return router


def _tunings() -> APIRouter:
    router = _router(
        "tunings",
        "Tune a profile on samples",
        tunings.TuningRequest,
        ("samples",),
        {"With a guide": {"template": "our-card", "samples": "samples", "guides": ["probe"], "name": "ours"}},
        {
            "report": (tunings.REPORT, "The private report"),
            "profile": (PROFILE_FILE, "The profile, as a file"),
        },
    )

    @router.get("/{id}/trials", summary="The search's trials so far; the first is the direct fits alone")
    def trials(service: Service, id: str) -> dict[str, list[dict[str, Any]]]:
        lines = latest(service.store, service.job("tunings", id), TRIALS_FILE, RESULTS) or b""
        return {"trials": [orjson.loads(line) for line in lines.splitlines()]}

    return router


def _learnings() -> APIRouter:
    example = {
        "kind": "cyclegan",
        "data": "captures",
        "attack": "print",
        "preset": "small",
        "name": "our-print",
    }
    router = _router(
        "learnings", "Learn an attack kind", learnings.LearningRequest, ("data",), {"On a CPU": example}
    )

    @router.get(
        "/{id}/sheet", summary="The latest sample sheet, also while it trains", response_class=Response
    )
    def sheet(service: Service, id: str) -> Response:
        if (data := latest(service.store, service.job("learnings", id), learnings.SHEET, PRIVATE)) is None:
            raise HTTPException(404, "there is no sheet yet")
        return Response(data, media_type="image/jpeg", headers={"Cache-Control": "private, no-cache"})

    return router


def _plain_name(upload: Upload) -> str:
    """A file's name is its detector's, if it has no column for that."""
    return re.sub(r"[^A-Za-z0-9_.-]+", "-", upload.name).strip(".-") or "scores.csv"


routers = [
    _router(
        "trainings",
        "Train a detector",
        TrainingRequest,
        ("data",),
        {"A frozen ResNet-18": {"data": _BATCH, "arch": "resnet18", "name": "probe"}},
    ),
    _router(
        "scorings",
        "Score every image of a batch, or of uploaded data",
        scorings.ScoringRequest,
        ("data",),
        {"A batch": {"data": _BATCH, "detector": "probe"}},
        {"scores.csv": (scorings.SCORES, "The scores")},
    ),
    _evaluations(),
    _router(
        "audits",
        "Look for shortcuts that tell the classes apart",
        evaluations.AuditRequest,
        ("data",),
        {"Uploaded data": {"data": "samples"}},
    ),
    _router(
        "comparisons",
        "Compare two sets by FID and KID",
        evaluations.ComparisonRequest,
        ("first", "second"),
        {"A batch with samples": {"first": _BATCH, "second": "samples"}},
        {"plot": (evaluations.PLOT, "The t-SNE plot")},
    ),
    _router(
        "imports",
        "Make a template from annotated samples",
        TemplateImport,
        ("data",),
        {"From uploaded samples": {"data": "samples", "name": "our-card"}},
    ),
    _tunings(),
    _learnings(),
    _router(
        "consistencies",
        "Measure a profile on other samples",
        tunings.ConsistencyRequest,
        ("samples",),
        {"With one detector": {"profile": "ours", "samples": "others", "detectors": ["probe"]}},
    ),
]
