"""What a job reads: a finished batch, or uploaded data."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from specimen.batch.folder import MANIFEST
from specimen.core.errors import InputError, hint
from specimen.core.library import check_name
from specimen.datasets import read_dataset
from specimen.datasets.labels import class_named
from specimen.jobs.batches import StoredBatch
from specimen.jobs.task import Task
from specimen.store.datasets import Uploaded
from specimen.store.jobs import Job
from specimen.store.store import Store
from specimen.store.uploads import content_of, unpack_upload


@dataclass(frozen=True)
class JobData:
    reference: str
    """`batches/ID` or `datasets/NAME@VERSION`."""
    images: int
    batch: Job | None = None

    @property
    def input(self) -> str:
        return self.reference.partition("@")[0]


def add_dataset(store: Store, owner: str, name: str, archive: Path) -> Uploaded:
    check_name(name)
    library = store.library(owner)
    with store.scratch.folder() as scratch, archive.open("rb") as file:
        unpack_upload(file, folder := scratch / "upload", store.settings)
        inner = content_of(folder)
        if not class_named(inner.name) or (inner / MANIFEST).is_file():  # a folder named `real` is a label
            folder = inner
        dataset = read_dataset(folder)
        summary = {
            "layout": dataset.layout,
            "images": len(dataset.items),
            "labels": Counter(item.label or "unlabelled" for item in dataset.items),
            "remarks": [store.without_paths(remark) for remark in dataset.remarks],
        }
        return store.datasets.add(owner, library.add("datasets", name, folder), summary)


def find_data(store: Store, owner: str, text: str) -> JobData:
    job = store.jobs.get(text.removeprefix("batches/"))
    if job and (job.kind, job.owner) == ("batches", owner):
        if not job.result:
            raise InputError(f"the batch {job.id} is {job.state}; it must be done first")
        return JobData(job.reference, job.result["images"], job)
    if uploaded := store.datasets.find(owner, text.removeprefix("datasets/")):
        return JobData(f"datasets/{uploaded.name}@{uploaded.version}", uploaded.summary["images"])
    names = [one.name for one in store.datasets.current(owner)]
    raise InputError(f"'{text}' is neither a batch's id nor among the uploaded data; {hint(text, names)}")


def data_folder(task: Task, reference: str, shards: Iterable[int] | None = None) -> Path:
    """Of a batch, `shards` may name a part."""
    source = find_data(task.store, task.job.owner, reference)
    if source.batch is None:
        return task.library.find("datasets", source.reference.removeprefix("datasets/")).folder
    if not (folder := task.scratch / source.batch.id).exists():
        StoredBatch(task.store, source.batch).unpack(folder, shards)
    return folder
