"""Evaluating, as a job: a scoring brings along the images that it scored."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from specimen.core.errors import InputError
from specimen.core.library import Library
from specimen.core.options import listed
from specimen.detectors import describe_detector
from specimen.jobs.inputs import Uploads, finished_job
from specimen.jobs.operation import OperationTask
from specimen.jobs.task import JobSpec
from specimen.operations.lanes import lane_for
from specimen.operations.registry import Registration
from specimen.store.store import Store


class EvaluationTask(OperationTask):
    @classmethod
    def job_spec(
        cls, entry: Registration, content: Mapping[str, Any], uploads: Uploads, store: Store, owner: str
    ) -> JobSpec:
        """`"images": false` leaves them in the store, and so leaves out the pictures and the checks."""
        asked = {entry.request.field_named(key): value for key, value in content.items() if value != []}
        images = str(asked.pop("images", True)).lower() != "false"
        if asked.get("key") and not images:
            raise InputError("a key that names data does not go with `images` set to false")
        scoring = next((id for id in listed(asked.get("scores", [])) if isinstance(id, str)), None)
        if not (scoring and images) or "/" in scoring:  # a benchmark's scores hold their labels
            spec = super().job_spec(entry, asked, uploads, store, owner)
            _require_the_same_images(spec, store)
            return spec
        if not asked.get("key") and not any(name.startswith("key/") for name in uploads):
            asked["key"] = finished_job(store, owner, "scorings", scoring).request["data"]
        spec, library = super().job_spec(entry, asked, uploads, store, owner), store.library(owner)
        # The checks run the scorings' own detectors again, but a vendor only if the request names it.
        ids = (name.removeprefix("scorings/") for name in spec.inputs if name.startswith("scorings/"))
        used = [job.request["detector"] for id in ids if (job := store.jobs.get(id))]
        local = [name for name in used if _is_local(name, library)]
        named = (name for key in ("detectors", "score_with") for name in spec.request.get(key, ()))
        return replace(spec, lane=lane_for([*local, *named], library))


def _require_the_same_images(spec: JobSpec, store: Store) -> None:
    """Two suites may give the same names to different images."""
    jobs = (store.jobs.get(name.partition("/")[2]) for name in spec.inputs if name.startswith("benchmarks/"))
    if len({job.result["suite"]["fingerprint"] for job in jobs if job and job.result}) > 1:
        raise InputError("the benchmarks were run on different images, so their scores cannot be compared")


def _is_local(detector: str, library: Library) -> bool:
    try:
        return describe_detector(detector, library).record.kind != "http"
    except InputError:  # it was removed since, and the checks will say so
        return False
