"""A worker process: runs the workflows of one queue, and takes over from workers that died."""

import logging
import os
import secrets
import signal
import threading
from collections.abc import Callable
from pathlib import Path

from dbos import DBOS, DBOSPortableJSONSerializer

from specimen.core.errors import SpecimenError
from specimen.core.process import end_with_parent, prepare_process
from specimen.jobs.kinds import KINDS
from specimen.jobs.queueing import APPLICATION, FINISH, SHARD, START, WORKFLOWS_VERSION, Queues
from specimen.jobs.task import Queue, StoppedError, Task
from specimen.store.store import Store

SILENCE = 8.0
"""Seconds without a heartbeat, after which a worker counts as dead."""
_BEAT = 1.0
_POLL = {"cpu": 0.05, "gpu": 0.2}
_ATTEMPTS = 6
# A second workflow waits in each CPU worker, so that it never idles while the queue is polled.
_CONCURRENCY = {"cpu": 2, "gpu": 1}

log = logging.getLogger("specimen")


def new_worker_id(queue: Queue) -> str:
    return f"{queue}-{secrets.token_hex(6)}"


def run_child(home: Path, queue: Queue, id: str) -> None:
    """The body of a worker that `serve` starts."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    prepare_process()
    end_with_parent()
    Worker(Store.open(home), queue, id).run()


class Worker:
    def __init__(self, store: Store, queue: Queue, id: str) -> None:
        self._store, self._queue, self._id = store, queue, id
        self._queues = Queues(store)
        self._turn = threading.Lock()

    def run(self) -> None:
        """Until SIGTERM. What it leaves unfinished goes to another worker."""
        stop = threading.Event()
        signal.signal(signal.SIGTERM, lambda *_: stop.set())
        catalogue = self._store.catalogue
        catalogue.beat(self._id, self._queue)
        self._launch()
        while not stop.is_set():
            catalogue.beat(self._id, self._queue)
            self._take_over()
            stop.wait(_BEAT)
        catalogue.mark_dead(self._id)
        os._exit(0)  # a step in another thread would hold up a normal exit, and is safe to cut short

    def _launch(self) -> None:
        DBOS(
            config={
                "name": APPLICATION,
                "system_database_engine": self._store.catalogue.engine,
                "application_version": WORKFLOWS_VERSION,
                "executor_id": self._id,
                "serializer": DBOSPortableJSONSerializer(),
                "run_migrations": False,
                "log_level": "ERROR",
            }
        )
        for name, work in ((START, self._start), (SHARD, self._shard), (FINISH, self._finish)):
            DBOS.workflow(name=name, max_recovery_attempts=_ATTEMPTS)(self._guarded(work))
        DBOS.listen_queues([self._queue])
        DBOS.launch()
        DBOS.register_queue(
            self._queue, worker_concurrency=_CONCURRENCY[self._queue], polling_interval_sec=_POLL[self._queue]
        )

    def _guarded(self, work: Callable[[Task, int], None]) -> Callable[[str, int], None]:
        """A workflow that is one repeatable step, so it has nothing to checkpoint but its end."""

        def workflow(id: str, shard: int) -> None:
            with self._turn:
                job = self._store.catalogue.get(id)
                try:
                    if job and job.live:
                        work(KINDS[job.kind](job, self._store), shard)
                except StoppedError:
                    pass
                except Exception as error:
                    self._fail(id, error)
                if self._store.catalogue.get(id) is None:  # deleted meanwhile: this may have left files
                    self._store.remove(id)

        return workflow

    def _start(self, task: Task, _: int) -> None:
        self._store.catalogue.update(task.job.id, state="running")
        for shard in range(task.job.shards):
            self._queues.enqueue(task.job, SHARD, shard)

    def _shard(self, task: Task, shard: int) -> None:
        if self._store.catalogue.finish_shard(task.job, shard, task.run(shard)):
            self._queues.enqueue(task.job, FINISH)

    def _finish(self, task: Task, _: int) -> None:
        self._store.catalogue.update(task.job.id, result=task.finish(), state="done", done=task.job.total)

    def _fail(self, id: str, error: Exception) -> None:
        if isinstance(error, SpecimenError):
            reason = str(error).replace(str(self._store.home), "")
        elif isinstance(error, OSError) and error.strerror:
            reason = f"a file could not be read or written: {error.strerror}"
        else:
            reason = f"an internal error ({type(error).__name__}); the worker's log has the details"
        if self._store.catalogue.update(id, state="failed", error=reason):
            log.error("job %s failed: %s", id, reason, exc_info=not isinstance(error, SpecimenError))
            self._queues.drop(id)

    def _take_over(self) -> None:
        if dead := self._store.catalogue.silent_workers(SILENCE):
            DBOS.recover_workflows(dead)
            self._store.catalogue.forget_workers(dead)
        for id in self._queues.given_up():
            self._fail(
                id, SpecimenError("a shard stopped its worker again and again, perhaps for lack of memory")
            )
