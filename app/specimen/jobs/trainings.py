"""Training a detector, as a job."""

import shutil
from typing import Any

from specimen.detectors import TrainingSettings, train
from specimen.detectors.record import RECORD_FILE, WEIGHTS_FILE
from specimen.jobs.data import Data, Name, find_data, open_data
from specimen.jobs.task import JobSpec, Task
from specimen.store.store import Store


class TrainingRequest(TrainingSettings):
    """What is left out takes the architecture's default."""

    data: Data
    name: Name

    def job_spec(self, store: Store, owner: str) -> JobSpec:
        source = find_data(store, owner, self.data)
        request = self.model_dump(mode="json", exclude_none=True) | {"data": source.reference}
        return JobSpec("gpu-long", request, [source.input])


class TrainingTask(Task):
    spent = ("work",)

    def finish(self) -> dict[str, Any]:
        asked = dict(self.job.request)
        dataset, name = open_data(self, asked.pop("data")), asked.pop("name")
        detector = train(dataset, TrainingSettings(**asked), name, self.library, self.work, self.report)
        folder = self.library.find("detectors", detector.reference).folder
        for file in (RECORD_FILE, WEIGHTS_FILE):
            shutil.copyfile(folder / file, self.results / file)
        return {"detector": detector.reference, "record": detector.record.model_dump(mode="json")}
