"""Tuning a profile, and measuring one on other samples, as jobs."""

import shutil
from typing import Any

from specimen.core.library import Library
from specimen.jobs.data import Data, Name, find_data, open_data
from specimen.jobs.task import JobSpec, Task
from specimen.people.portraits import open_portraits
from specimen.plan.profile import PROFILE_FILE, open_profile
from specimen.store.store import Store
from specimen.template.catalogue import open_template
from specimen.tuning.settings import TRIALS_FILE, ConsistencySettings, TuningSettings

REPORT = "report.html"


class TuningRequest(TuningSettings):
    samples: Data
    name: Name

    def job_spec(self, store: Store, owner: str) -> JobSpec:
        source, library = find_data(store, owner, self.samples), store.library(owner)
        request = self.model_dump(mode="json", exclude_unset=True) | {
            "samples": source.reference,
            "template": open_template(self.template, library).asset.reference,
            "guides": _pinned(self.guides, library),
            "portraits": open_portraits(self.portraits, library).reference,
        }
        return JobSpec("gpu-long", request, [source.input])


class TuningTask(Task):
    private = (REPORT,)
    spent = ("work",)
    save_seconds = 1  # its files are small, and users watch its trials

    def finish(self) -> dict[str, Any]:
        from specimen.tuning.tuner import REPORT_FILE, run_tuning

        asked = dict(self.job.request)
        samples, name = open_data(self, asked.pop("samples")), asked.pop("name")
        tuning = run_tuning(samples, TuningSettings(**asked), name, self.library, self.work, self.report)
        profile = self.library.find("profiles", tuning.profile).folder / PROFILE_FILE
        (self.work / REPORT_FILE).rename(self.results / REPORT)
        for path in (profile, *self.work.glob(TRIALS_FILE)):
            shutil.copyfile(path, self.results / path.name)
        return tuning.model_dump(mode="json")


class ConsistencyRequest(ConsistencySettings):
    samples: Data

    def job_spec(self, store: Store, owner: str) -> JobSpec:
        source, library = find_data(store, owner, self.samples), store.library(owner)
        request = self.model_dump(mode="json", exclude_unset=True) | {
            "samples": source.reference,
            "profile": open_profile(self.profile, library).asset.reference,
            "detectors": _pinned(self.detectors, library),
        }
        return JobSpec("gpu-long", request, [source.input])


class ConsistencyTask(Task):
    def finish(self) -> dict[str, Any]:
        from specimen.tuning.consistency import run_consistency

        asked = dict(self.job.request)
        samples = open_data(self, asked.pop("samples"))
        return self.told(run_consistency(samples, ConsistencySettings(**asked), self.library, self.report))


def _pinned(detectors: list[str], library: Library) -> list[str]:
    return [library.find("detectors", name).reference for name in detectors]
