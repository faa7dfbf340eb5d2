"""A worker process: runs the work of one lane, and takes over from workers that died."""

import os
import signal
import threading
import time
from dataclasses import asdict
from importlib.util import find_spec
from logging import INFO, WARNING
from multiprocessing.connection import Connection

from dbos import DBOS, DBOSPortableJSONSerializer

from specimen.batch.interface import images_of
from specimen.compute.gpus import release_memory, use_gpu
from specimen.core.errors import SpecimenError
from specimen.core.library import LOCAL_OWNER
from specimen.core.process import end_with_parent, prepare_process
from specimen.core.settings import Lane, ServiceSettings
from specimen.jobs.logs import about, log, set_up_logs
from specimen.jobs.queues import APPLICATION, WORKFLOW, WORKFLOWS_VERSION, Queues
from specimen.jobs.retention import repeat
from specimen.jobs.runner import Runner
from specimen.plan.request import Request
from specimen.plan.resolve import make_plan
from specimen.store.database import OUTAGES
from specimen.store.jobs import queue_of
from specimen.store.store import Store

_BEAT = 1.0
_NUDGES = (0.002, 0.004, 0.008, 0.016, 0.032, 0.064, 0.128)


def warm_up(store: Store) -> None:
    """So that the first image that someone waits for is as quick as the rest."""
    next(images_of(make_plan(Request(count=1, fonts=[], textures=[]), store.library(LOCAL_OWNER))))


def run_worker(settings: ServiceSettings, lane: Lane, gpu: str | None, id: str, pipe: Connection) -> None:
    """The body of a supervised process."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the supervisor passes it on, through the pipe
    prepare_process()
    if hasattr(os, "nice"):  # where it shares a machine with the API, requests go first
        os.nice(5)
    end_with_parent()
    set_up_logs(settings.log_level, worker=id)
    use_gpu(gpu)
    try:
        if queue_of(lane) == "gpu" and (gpu or settings.device == "cuda"):
            _check_gpu(required=settings.device == "cuda")
        _Worker(Store(settings), lane, id).run(pipe)
    except Exception:
        log.exception("the worker cannot go on")
        os._exit(1)
    os._exit(0)  # DBOS's threads would hold up a normal exit


def _check_gpu(*, required: bool) -> None:
    """A card or a driver that torch cannot use is named now, not in the middle of someone's job."""
    if find_spec("torch"):
        from specimen.compute.device import check_device

        check = check_device()
        release_memory()
        log.log(WARNING if check.problem else INFO, "checked the device", extra=about(**asdict(check)))
        if check.problem and required:
            raise SpecimenError(check.problem)


class _Worker:
    def __init__(self, store: Store, lane: Lane, id: str) -> None:
        self._store, self._lane, self._id = store, lane, id
        self._queues = Queues(store)
        self._leaving, self._began, self._free = threading.Event(), threading.Event(), threading.Event()
        self._in_hand: set[int] = set()
        self._runner = Runner(store, self._queues, self._leaving)
        self._trusting_from = 0.0

    def run(self, pipe: Connection) -> None:
        """Until SIGTERM or a word from the supervisor, and then to the end of the work in hand."""
        store, gone = self._store, threading.Event()
        signal.signal(signal.SIGTERM, lambda *_: self._leaving.set())
        if self._lane == "cpu":
            warm_up(store)
        self._beat()
        heart = repeat(self._beat, _BEAT, gone)
        self._launch()
        repeat(self._take_over, _BEAT, self._leaving)
        pipe.send(True)
        while not self._leaving.is_set() and not pipe.poll():
            if self._free.wait(0.1):
                self._free.clear()
                self._ask_for_more()
        self._leaving.set()
        DBOS.destroy(workflow_completion_timeout_sec=bool(self._in_hand) * 10**6)
        gone.set()
        heart.join()
        store.workers.forget(self._id)
        store.scratch.close()

    def _launch(self) -> None:
        DBOS(
            config={
                "name": APPLICATION,
                "system_database_engine": self._store.database.engine,
                "application_version": WORKFLOWS_VERSION,
                "executor_id": self._id,
                "serializer": DBOSPortableJSONSerializer(),
                "run_migrations": False,
                "use_listen_notify": False,  # it would hold a connection, for messages that we never send
                "log_level": "ERROR",
            }
        )

        @DBOS.step()
        def step(id: str, attempt: int, shard: int) -> None:
            self._runner.advance(id, attempt, shard)

        # The first run is not a recovery.
        @DBOS.workflow(name=WORKFLOW, max_recovery_attempts=self._store.settings.shard_attempts - 1)
        def _(id: str, attempt: int, shard: int) -> None:
            self._in_hand.add(threading.get_ident())
            self._began.set()
            try:
                step(id, attempt, shard)
            finally:
                release_memory()
                self._in_hand.remove(threading.get_ident())
                self._began.clear()
                self._free.set()

        DBOS.listen_queues([self._lane])
        DBOS.launch()

    def _ask_for_more(self) -> None:
        """DBOS frees the worker's place just after a workflow returns, and would then wait for its poll."""
        for pause in _NUDGES:
            if self._began.wait(pause) or self._leaving.is_set():
                return
            DBOS.wake_queue(self._lane)

    def _beat(self) -> None:
        try:
            self._store.workers.beat(self._id, self._lane)
        except OUTAGES:
            # The others could not beat either, and need time to show that they are alive.
            self._trusting_from = time.monotonic() + self._store.settings.worker_timeout
            raise

    def _take_over(self) -> None:
        """One worker does it for all."""
        workers = self._store.workers
        if time.monotonic() < self._trusting_from or min(workers.live(), default=None) != self._id:
            return
        if dead := self._queues.busy_workers().difference(workers.live()):
            log.warning("taking over from dead workers", extra=about(dead=sorted(dead)))
            DBOS.recover_workflows(sorted(dead))
            self._store.database.run(self._store.history.count("lost", "workers", len(dead)))
        given_up = self._queues.given_up()
        for id, attempt, shard in given_up.values():
            if (job := self._store.jobs.get(id)) and job.attempt == attempt:
                what, times = (
                    f"shard {shard}" if job.shards else "the job",
                    self._store.settings.shard_attempts,
                )
                reason = f"{what} stopped its worker {times} times, perhaps for lack of memory"
                self._runner.fail(job, SpecimenError(reason))
        self._queues.forget(list(given_up))
