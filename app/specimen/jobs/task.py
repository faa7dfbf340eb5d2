"""What a kind of job must do. Each step may run twice, and on any worker."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Literal

from specimen.core.library import Library
from specimen.store.catalogue import Job
from specimen.store.store import Store

Queue = Literal["cpu", "gpu"]


class StoppedError(Exception):
    """The job was cancelled or deleted."""


@dataclass(frozen=True)
class Task:
    queue: ClassVar[Queue] = "cpu"

    job: Job
    store: Store

    @property
    def folder(self) -> Path:
        return self.store.folder(self.job.id)

    @property
    def library(self) -> Library:
        return self.store.library(self.job.owner)

    def run(self, shard: int) -> int:
        """Does one shard, and tells how much that adds to the job's progress."""
        raise NotImplementedError

    def finish(self) -> dict[str, Any]:
        """Joins the shards, and gives the job's result."""
        raise NotImplementedError

    def report(self, done: int, total: int) -> None:
        """For a job of one long shard: records its progress, and stops it if it has been cancelled."""
        if not self.store.catalogue.update(self.job.id, done=done, total=total):
            raise StoppedError
