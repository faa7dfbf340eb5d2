"""Evaluating, as a job: a scoring brings along the images that it scored."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from specimen.core.errors import InputError
from specimen.core.options import listed
from specimen.jobs.inputs import Uploads, finished_job
from specimen.jobs.operation import OperationTask
from specimen.jobs.task import JobSpec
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
        if not (scoring and images):
            return super().job_spec(entry, asked, uploads, store, owner)
        if not asked.get("key") and not any(name.startswith("key/") for name in uploads):
            asked["key"] = finished_job(store, owner, "scorings", scoring).request["data"]
        return replace(super().job_spec(entry, asked, uploads, store, owner), lane="gpu")
