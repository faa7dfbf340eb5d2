"""Starts worker processes, replaces those that die, and lets them finish their work at the end."""

import multiprocessing
import secrets
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import cycle
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, Self

from specimen.compute.gpus import visible_gpus
from specimen.core.errors import SpecimenError
from specimen.core.process import cores
from specimen.core.settings import Lane
from specimen.jobs.logs import about, log
from specimen.jobs.retention import repeat
from specimen.jobs.worker import run_worker
from specimen.store.jobs import queue_of
from specimen.store.store import Store

_WATCH_SECONDS = 0.5
_RESTART_SECONDS = 5
"""Between tries at a worker that cannot even start."""


def lanes_for(queue: str, workers: int | None) -> list[Lane]:
    """The lane of each process. `workers` counts the cores, or the GPUs."""
    if queue == "cpu":
        each: list[Lane] = ["cpu"]
        return [*each * (workers or cores()), "cpu-long", "cpu-vendor"]
    both: list[Lane] = ["gpu", "gpu-long"]
    return both * (workers or len(visible_gpus()) or 1)


def gpus_for(lanes: Sequence[Lane]) -> list[str | None]:
    """The GPU of each process: the processes of a lane take them in turn."""
    turns = {lane: cycle(visible_gpus()) for lane in lanes if queue_of(lane) == "gpu"}
    return [next(turns[lane], None) if lane in turns else None for lane in lanes]


def process_context() -> Any:
    """A fork server imports once for all processes, and starts another in an instant."""
    if sys.platform != "linux":
        return multiprocessing.get_context("spawn")
    multiprocessing.set_forkserver_preload([run_worker.__module__])
    return multiprocessing.get_context("forkserver")


@dataclass
class _Child:
    lane: Lane
    gpu: str | None
    process: BaseProcess
    pipe: Connection
    started: float = field(default_factory=time.monotonic)

    @cached_property
    def got_ready(self) -> bool:
        """Waits until it is ready, or dead."""
        try:
            return self.pipe.recv()
        except (EOFError, OSError):
            return False


class Supervisor:
    """Its workers start when the block begins, and are gone when it ends."""

    def __init__(self, store: Store, lanes: Sequence[Lane]) -> None:
        self._store, self._lanes = store, lanes
        self._context = process_context()
        self._children: list[_Child] = []
        self._stop = threading.Event()
        self._changing = threading.RLock()
        self._deadline = 0.0

    def __enter__(self) -> Self:
        self._children = list(map(self._start, self._lanes, gpus_for(self._lanes)))
        return self

    def __exit__(self, *_: object) -> None:
        self.drain()
        for child in self._children:
            child.process.join(max(0, self._deadline - time.monotonic()))
            child.process.kill()  # every step can be cut short
            child.process.join()

    def wait_until_ready(self) -> None:
        if not all(child.got_ready for child in self._children):
            raise SpecimenError("a worker could not start; its error is above")
        repeat(self._replace_dead, _WATCH_SECONDS, self._stop)
        repeat(self._store.tidy_machine, self._store.settings.sweep_seconds, self._stop)

    def drain(self) -> None:
        """Tells the workers to take nothing new."""
        with self._changing:
            if not self._stop.is_set():
                self._stop.set()
                self._deadline = time.monotonic() + self._store.settings.drain_seconds
                for child in self._children:
                    with suppress(OSError):  # it is dead already
                        child.pipe.send(True)  # not by SIGTERM, which on Windows ends a process at once

    def _replace_dead(self) -> None:
        for place, child in enumerate(self._children):
            with self._changing:
                if self._stop.is_set() or child.process.is_alive():
                    continue
                if not child.got_ready and time.monotonic() < child.started + _RESTART_SECONDS:
                    continue
                dead = child.process
                log.warning("replacing a worker", extra=about(worker=dead.name, status=dead.exitcode))
                self._children[place] = self._start(child.lane, child.gpu)
            self._store.workers.forget(dead.name)

    def _start(self, lane: Lane, gpu: str | None) -> _Child:
        id = f"{lane}-{secrets.token_hex(6)}"
        ours, theirs = self._context.Pipe()
        arguments = self._store.settings, lane, gpu, id, theirs
        process = self._context.Process(target=run_worker, args=arguments, name=id)
        with theirs:
            process.start()
        log.info("started a worker", extra=about(worker=id, pid=process.pid))
        return _Child(lane, gpu, process, ours)
