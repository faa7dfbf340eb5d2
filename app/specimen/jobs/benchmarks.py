"""A benchmark, as a job. Its answers are saved as they come, so a retry asks for none of them again."""

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from specimen.core.errors import TooLargeError
from specimen.detectors.scores_file import joined_meta
from specimen.jobs.data import find_data
from specimen.jobs.inputs import Uploads, job_file, local_request, saved
from specimen.jobs.operation import OperationTask
from specimen.jobs.task import RESULTS, JobSpec
from specimen.operations.benchmark import RunBenchmark
from specimen.operations.fields import META_SUFFIX, Input, Role
from specimen.operations.operation import Operation
from specimen.operations.registry import Registration
from specimen.store.packs import unpack
from specimen.store.store import Store, job_path


class BenchmarkTask(OperationTask):
    derived = (*OperationTask.derived, "calls")

    @classmethod
    def job_spec(
        cls, entry: Registration, content: Mapping[str, Any], uploads: Uploads, store: Store, owner: str
    ) -> JobSpec:
        """A bad suite or baseline is refused now, and the stored request says how many calls are to come."""
        spec = super().job_spec(entry, content, uploads, store, owner)
        with store.scratch.folder() as scratch:

            def named(role: Role, name: str) -> Path:
                """Of all that the request names, only the baseline is read before the job runs."""
                if isinstance(role, Input) and role.folder:
                    id = job_file(store, owner, role, name)[0].id
                    unpack(store.files, job_path(id, RESULTS), scratch / "earlier")
                    return scratch / "earlier"
                return scratch / "unread"

            paths = saved(RunBenchmark, uploads, scratch, store)
            request = local_request(RunBenchmark, content, paths, named, scratch / "out")
            assert isinstance(request, RunBenchmark)
            samples = find_data(store, owner, spec.request["samples"]).images if request.samples else 0
            estimate = request.runner(store.library(owner), tries=0).estimate(samples)
        if estimate.images > store.settings.max_images:
            raise TooLargeError(f"a suite has at most {store.settings.max_images:,} images on this service")
        return replace(spec, request=spec.request | {"calls": estimate.calls})

    def request(self) -> Operation[Any]:
        return super().request().model_copy(update={"out": self.work / "benchmark", "workers": 1})

    def told(self, result: dict[str, Any]) -> dict[str, Any]:
        for meta in self.results.glob(f"*{META_SUFFIX}"):  # without the folder that it names
            meta.write_text(json.dumps(joined_meta([json.loads(meta.read_bytes())])), "utf-8")
        return super().told(result | {"folder": None} if "folder" in result else result)
