"""Evaluating scores, auditing a set and comparing two, as jobs."""

from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

from pydantic import Field

from specimen.core.distributions import Strict
from specimen.core.errors import InputError
from specimen.evaluation.options import MAX_DETECTORS, CompareOptions, Options
from specimen.jobs.data import Data, find_data, open_data
from specimen.jobs.scorings import SCORES
from specimen.jobs.task import RESULTS, JobSpec, Task
from specimen.store.jobs import Job
from specimen.store.packs import unpack
from specimen.store.store import Store, job_path

REPORT, PLOT = "report.html", "plot.png"


class EvaluationRequest(Options):
    """Scorings, uploaded scores files, or both."""

    scorings: list[str] = Field([], max_length=MAX_DETECTORS, description="Ids of finished scorings")
    data: Data | None = Field(None, description="What was scored, for its labels. A scoring knows its own")
    samples: Data | None = Field(None, description="Genuine samples, to check that the batch is fit")
    images: bool = Field(True, description="Fetch a scoring's images, for the pictures and the checks")

    def job_spec(self, store: Store, owner: str, uploads: Mapping[str, IO[bytes]]) -> JobSpec:
        """`uploads` are `scores/PLACE/NAME` and `key/NAME`."""
        scorings = [_scoring(store, owner, id) for id in self.scorings]
        keyed = any(name.startswith("key/") for name in uploads)
        if not 1 <= len(scorings) + len(uploads) - keyed <= MAX_DETECTORS:
            raise InputError(f"name scorings, or upload files as `scores`: from 1 to {MAX_DETECTORS} in all")
        if self.data and (keyed or not self.images):
            raise InputError("`data` goes neither with a `key` file nor with `images` set to false")
        request = self.model_dump(mode="json", exclude_unset=True) | {"uploads": list(uploads)}
        inputs = [name for job in scorings for name in (job.reference, *job.inputs)]
        scored = scorings[0].request["data"] if scorings and self.images and not keyed else None
        for key, text in (("data", self.data or scored), ("samples", self.samples)):
            if text:
                source = find_data(store, owner, text)
                request[key] = source.reference
                inputs.append(source.input)
        for name in self.detectors:
            store.library(owner).find("detectors", name)
        lane: Any = "gpu" if (scorings and self.images) or self.detectors else "cpu"
        return JobSpec(
            lane, request, list(dict.fromkeys(inputs)), files={f"uploads/{n}": f for n, f in uploads.items()}
        )


class EvaluationTask(Task):
    spent = ("uploads",)

    def finish(self) -> dict[str, Any]:
        from specimen.evaluation import evaluate

        asked = dict(self.job.request)
        uploads = {name: self.fetch(f"uploads/{name}") for name in asked.pop("uploads")}
        key: Any = next((uploads.pop(name) for name in list(uploads) if name.startswith("key/")), None)
        request = EvaluationRequest(**asked)
        evaluation = evaluate(
            [*map(self._scores, request.scorings), *uploads.values()],
            {name: value for name, value in asked.items() if name in Options.model_fields},
            key=open_data(self, request.data) if request.data else key,
            samples=open_data(self, request.samples) if request.samples else None,
            report=self.results / REPORT,
            library=self.library,
            progress=self.report,
        )
        return self.told(evaluation)

    def _scores(self, id: str) -> Path:
        unpack(self.store.files, job_path(id, RESULTS), self.scratch / id)
        return self.scratch / id / SCORES


class AuditRequest(Strict):
    data: Data

    def job_spec(self, store: Store, owner: str) -> JobSpec:
        source = find_data(store, owner, self.data)
        return JobSpec("cpu", {"data": source.reference}, [source.input])


class AuditTask(Task):
    def finish(self) -> dict[str, Any]:
        from specimen.evaluation.audit import audit

        return self.told(audit(open_data(self, self.job.request["data"]), progress=self.report))


class ComparisonRequest(CompareOptions):
    first: Data
    second: Data

    def job_spec(self, store: Store, owner: str) -> JobSpec:
        first, second = (find_data(store, owner, text) for text in (self.first, self.second))
        request = self.model_dump(mode="json") | {"first": first.reference, "second": second.reference}
        return JobSpec("gpu-long", request, [first.input, second.input])


class ComparisonTask(Task):
    def finish(self) -> dict[str, Any]:
        from specimen.evaluation import compare

        asked = dict(self.job.request)
        first, second = (open_data(self, asked.pop(key)) for key in ("first", "second"))
        return self.told(compare(first, second, asked, plot=self.results / PLOT, progress=self.report))


def _scoring(store: Store, owner: str, id: str) -> Job:
    job = store.jobs.get(id)
    if job is None or (job.kind, job.owner) != ("scorings", owner):
        raise InputError(f"no scoring has the id '{id[:80]}'")
    if job.state != "done":
        raise InputError(f"the scoring {id} is {job.state}; it must be done first")
    return job
