"""What a kind of job must do. Each step may run twice, and on any worker."""

import shutil
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import IO, Any, ClassVar

from specimen.core.errors import InputError
from specimen.core.library import Library
from specimen.core.settings import Lane
from specimen.store.jobs import Job, Output
from specimen.store.packs import CHUNK, open_pack
from specimen.store.store import Store, job_path

RESULTS, PRIVATE = "results.zip", "private.zip"
RESULT, ERRORS = "result.json", "errors.json"
_CHECK_SECONDS = 0.25
_SAVE_SECONDS, _SAVING_SHARE = 1.0, 0.03


class StoppedError(Exception):
    """The job was cancelled or deleted."""


class PausedError(Exception):
    """The worker is leaving, and another must go on."""


@dataclass(frozen=True)
class JobSpec:
    """A request that was checked. With no shards, `Task.finish` does all the work."""

    lane: Lane
    request: dict[str, Any]
    inputs: Sequence[str] = ()
    shards: int = 0
    serial: bool = False
    total: int = 0
    files: Mapping[str, IO[bytes]] = field(default_factory=dict)
    """For the store, where workers find them."""


class Task:
    spent: ClassVar[tuple[str, ...]] = ()
    """Files and folders in the store that a job no longer needs once it is done."""

    def __init__(self, job: Job, store: Store, scratch: Path, leaving: threading.Event) -> None:
        self.job, self.store, self.scratch, self._leaving = job, store, scratch, leaving
        self._checked, self._save_at = 0.0, time.monotonic() + _SAVE_SECONDS
        self._stamps: dict[Path, tuple[int, int]] | None = None

    @classmethod
    def private(cls, job: Job) -> Sequence[str]:  # noqa: ARG003
        """Results that show samples, and so are in no archive."""
        return ()

    def prepare(self) -> JobSpec | None:
        """What the job becomes, if its request was too long to check when it came. Raises InputError."""
        return None

    def run(self, shard: int) -> Output:
        raise NotImplementedError

    def finish(self) -> dict[str, Any]:
        """Writes the files of `results`, and gives the job's result."""
        raise NotImplementedError

    @property
    def library(self) -> Library:
        return self.store.library(self.job.owner)

    @cached_property
    def results(self) -> Path:
        (folder := self.scratch / "results").mkdir()
        return folder

    @cached_property
    def work(self) -> Path:
        """A folder that `report` saves now and then, and that the next worker gets back."""
        (folder := self.scratch / "work").mkdir()
        for path in self.store.files.below(self.path("work")):
            self.fetch(path.removeprefix(f"{self.path()}/"))
        self._stamps = _stamps(folder)
        return folder

    def path(self, name: str = "") -> str:
        return job_path(self.job.id, name)

    def fetch(self, name: str) -> Path:
        """A copy of one of the job's files."""
        (copy := self.scratch / name).parent.mkdir(parents=True, exist_ok=True)
        with self.store.files.open(self.path(name), CHUNK) as source, copy.open("wb") as target:
            shutil.copyfileobj(source, target, CHUNK)
        return copy

    def check(self, **changes: int) -> None:
        """Raises if the job was cancelled. It is cheap to call often."""
        if (now := time.monotonic()) - self._checked > _CHECK_SECONDS:
            self._checked = now
            if not self.store.jobs.update(self.job, state="running", **changes):
                raise StoppedError

    def confirm(self) -> None:
        """Raises if the job was cancelled, or it or its uploaded data was deleted. It asks every time."""
        job, now = self.job, self.store.jobs.get(self.job.id)
        uploads = (name.removeprefix("datasets/") for name in job.inputs if name.startswith("datasets/"))
        if not (now and now.live and now.attempt == job.attempt):
            raise StoppedError
        if not all(self.store.datasets.find(job.owner, name) for name in uploads):
            raise InputError("the data that the job reads was deleted")

    def report(self, done: int, total: int) -> None:
        """Records the progress of a job without shards. It raises where the work should stop."""
        self.check(done=done, total=total)
        if self._stamps is not None and self._leaving.is_set():
            raise PausedError
        if time.monotonic() > self._save_at:
            self.save()

    def save(self) -> None:
        """Copies what has changed in `work` to the store."""
        if (before := self._stamps) is None:
            return
        stamps, began = _stamps(self.work), time.monotonic()
        for path in sorted(stamps, key=stamps.__getitem__):  # the oldest first, as they were written
            if before.get(path) != stamps[path]:
                name = self.path(path.relative_to(self.scratch).as_posix())
                with path.open("rb") as source, self.store.files.writing(name) as target:
                    shutil.copyfileobj(source, target)
        took = (
            time.monotonic() - began
        )  # small files are saved often, since users watch them; large ones less so
        self._stamps, self._save_at = stamps, time.monotonic() + max(_SAVE_SECONDS, took / _SAVING_SHARE)


def latest(store: Store, job: Job, name: str, pack: str) -> bytes | None:
    """A file of the job's work, as last saved; or from this pack, once the job is done."""
    try:
        if name not in job.files:
            return store.files.read(job_path(job.id, f"work/{name}"))
        with open_pack(store.files, job_path(job.id, pack)) as results:
            return results.read(name)
    except FileNotFoundError:
        return None


def _stamps(folder: Path) -> dict[Path, tuple[int, int]]:
    return {p: (p.stat().st_mtime_ns, p.stat().st_size) for p in folder.rglob("*") if p.is_file()}
