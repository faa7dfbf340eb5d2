"""Takes a job one step further: a shard, and after the last shard the result."""

import json
import threading
import time
from dataclasses import asdict, dataclass, replace
from typing import Any

import orjson
import tenacity

from specimen.core.cancellation import cancellable
from specimen.core.errors import InputError, Problem, SpecimenError
from specimen.jobs.kinds import task_class
from specimen.jobs.logs import about, context, log
from specimen.jobs.queues import Queues
from specimen.jobs.task import ERRORS, PRIVATE, RESULTS, PausedError, StoppedError, Task
from specimen.store.database import OUTAGES
from specimen.store.files import FULL, StoreError
from specimen.store.jobs import Job
from specimen.store.packs import pack_folder
from specimen.store.store import Store, job_path

_FIRST_QUEUED, _MOST_QUEUED = 4, 256
_LONGEST_WAIT = 5.0


@dataclass(frozen=True)
class Runner:
    store: Store
    queues: Queues
    leaving: threading.Event

    def advance(self, id: str, attempt: int, shard: int) -> None:
        """Waits for the store a while, and for the database without end: a failure needs it too."""
        context.set({"job": id, "shard": shard})
        give_up = float("inf")

        def waiting(state: tenacity.RetryCallState) -> None:
            nonlocal give_up
            error = state.outcome.exception() if state.outcome else None
            if isinstance(error, StoreError):
                give_up = min(give_up, time.monotonic() + self.store.settings.store_patience)
                log.warning("waiting for the store", extra=about(cause=str(error.__cause__)))
            else:
                log.warning("waiting for the database", extra=about(cause=str(getattr(error, "orig", ""))))

        tenacity.Retrying(
            retry=tenacity.retry_if_exception_type((StoreError, *OUTAGES)),
            wait=tenacity.wait_exponential(0.5, _LONGEST_WAIT),
            before_sleep=waiting,
        )(lambda: self._try(id, attempt, shard, patient=time.monotonic() < give_up))

    def fail(self, job: Job, error: Exception) -> None:
        if isinstance(error, SpecimenError):
            reason = self.store.without_paths(str(error))
        elif isinstance(error, OSError) and error.errno in FULL:
            reason = "the disk is full; make room, and retry the job"
        elif isinstance(error, FileNotFoundError):
            reason = "a file that the job needs is gone; was its input deleted?"
        elif isinstance(error, MemoryError):
            reason = "the worker ran out of memory"
        else:
            reason = f"an internal error ({type(error).__name__}); the worker's log has the details"
        if self.store.jobs.end(job, "failed", error=_storable(reason)):
            log.error("failed", exc_info=error, extra=about(job=job.id, kind=job.kind, private=job.private))
            self.queues.drop(job)

    def _try(self, id: str, attempt: int, shard: int, patient: bool) -> None:
        job = self.store.jobs.get(id)
        if job and job.live and job.attempt == attempt:
            try:
                with self.store.scratch.folder() as scratch:
                    task = task_class(job.kind)(job, self.store, scratch, self.leaving)
                    try:
                        with cancellable(task.confirm):
                            self._work(task, shard)
                    except Exception:
                        task.save()
                        raise
            except StoppedError:
                pass
            except PausedError:
                self.queues.enqueue(job, [shard], again=True)
                log.info("handed on")
            except OUTAGES:
                raise
            except Exception as error:
                if patient and isinstance(error, StoreError):
                    raise
                self.fail(job, error)
        if self.store.jobs.get(id) is None:  # deleted, perhaps while this or a dead worker wrote to it
            self.store.database.run(self.store.pending_deletes.add(job_path(id)))
            self.store.pending_deletes.attempt(job_path(id))

    def _work(self, task: Task, shard: int) -> None:
        job, jobs = task.job, self.store.jobs
        if job.state == "queued" and jobs.update(job, state="running"):
            log.info("running", extra=about(kind=job.kind))
        try:
            if spec := task.prepare():
                self.queues.respecify(job, spec)
                return
        except InputError as error:
            self._refuse(task, error)
            return
        if shard == 0 and not job.serial:
            self._share_out(job)
        if shard < job.shards and not jobs.has_finished(job, shard):
            jobs.finish_shard(job, shard, task.run(shard))
            log.debug("finished a shard")
        now = jobs.get(job.id)
        if not now or not now.live or now.attempt != job.attempt:
            return
        if now.finished == job.shards:
            self._finish(task)
        elif job.serial:
            self.queues.enqueue(job, jobs.unfinished(job)[:1])

    def _refuse(self, task: Task, error: InputError) -> None:
        clean = self.store.without_paths
        problems = [replace(p, message=clean(p.message)) for p in error.problems or [Problem(error.message)]]
        (task.results / ERRORS).write_text(
            _storable(json.dumps([*map(asdict, problems)], ensure_ascii=False)), "utf-8"
        )
        files = pack_folder(self.store.files, task.path(RESULTS), task.results)
        if self.store.jobs.end(task.job, "failed", error=_storable(clean(error.message)), files=files):
            log.info("refused", extra=about(kind=task.job.kind, problems=len(problems)))

    def _share_out(self, job: Job) -> None:
        """A few first, so that the other workers can begin."""
        waiting, size = [shard for shard in self.store.jobs.unfinished(job) if shard], _FIRST_QUEUED
        while waiting and self.store.jobs.update(job, state="running"):
            self.queues.enqueue(job, waiting[:size])
            waiting, size = waiting[size:], min(2 * size, _MOST_QUEUED)

    def _finish(self, task: Task) -> None:
        store, job = self.store, task.job
        result: Any = orjson.loads(store.without_paths(orjson.dumps(task.finish()).decode()))
        (private := task.scratch / "private").mkdir()
        for name in (hidden := task.private(job)):
            if (task.results / name).exists():
                (task.results / name).rename(private / name)
        files = pack_folder(store.files, task.path(RESULTS), task.results)
        files += pack_folder(store.files, task.path(PRIVATE), private) if hidden else []
        if store.jobs.end(job, "done", result=result, files=files):
            log.info("done", extra=about(kind=job.kind, seconds=round(time.time() - job.created_at, 3)))
            store.files.remove_partials(task.path())
            for name in task.spent:
                store.database.run(store.pending_deletes.add(task.path(name)))
                store.pending_deletes.attempt(task.path(name))


def _storable(text: str) -> str:
    return text.replace("\0", "").encode(errors="replace").decode()
