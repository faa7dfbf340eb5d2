"""Every kind of job, by the name that it has in the catalogue and in URLs."""

from specimen.jobs.batches import BatchTask
from specimen.jobs.task import Task

KINDS: dict[str, type[Task]] = {"batches": BatchTask}
