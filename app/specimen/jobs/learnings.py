"""Learning a generator, as a job."""

import shutil
from typing import Any

from specimen.attacks.registry import check_new_name
from specimen.generators.settings import LearningSettings
from specimen.generators.stored import WEIGHTS_FILE
from specimen.jobs.data import Data, Name, find_data, open_data
from specimen.jobs.task import JobSpec, Task
from specimen.learning import learn
from specimen.store.store import Store

SHEET = "sheet.jpg"


class LearningRequest(LearningSettings):
    data: Data
    name: Name

    def job_spec(self, store: Store, owner: str) -> JobSpec:
        check_new_name(self.name, "generators", store.library(owner))
        source = find_data(store, owner, self.data)
        request = self.model_dump(mode="json", exclude_none=True) | {"data": source.reference}
        return JobSpec("gpu-long", request, [source.input])


class LearningTask(Task):
    private = (SHEET,)
    spent = ("work",)

    def finish(self) -> dict[str, Any]:
        asked = dict(self.job.request)
        generator = learn(
            data=open_data(self, asked.pop("data")),
            library=self.library,
            sheet=self.work / SHEET,
            work=self.work,
            source=self.job.inputs[0],
            progress=self.report,
            **asked,
        )
        if (self.work / SHEET).exists():
            shutil.copyfile(self.work / SHEET, self.results / SHEET)
        if not generator.index.private:
            shutil.copyfile(generator.asset.folder / WEIGHTS_FILE, self.results / WEIGHTS_FILE)
        return generator.summary()
