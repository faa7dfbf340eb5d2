"""Processes beside the API, for requests that are answered at once but may be heavy.

An upload is unpacked there, and a model is loaded and run there. So neither holds up other requests. A
crash in a library costs only the requests that wait here, and the memory is given back after a pause.
"""

import shutil
import signal
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import IO, Any, Concatenate, ParamSpec, TypeVar

from fastapi import HTTPException

from specimen.core.errors import SpecimenError
from specimen.core.process import end_with_parent, prepare_process
from specimen.core.settings import ServiceSettings
from specimen.jobs.logs import log, set_up_logs
from specimen.jobs.supervisor import process_context
from specimen.store.database import SIDECARS
from specimen.store.store import Store

P = ParamSpec("P")
T = TypeVar("T")
_MOST_WAITING = 16
"""Each waits in one of the 40 threads that all routes share."""
_IDLE_SECONDS = 120


class Sidecars:
    def __init__(self, store: Store) -> None:
        self._store, self._lock = store, threading.Lock()
        self._pool: ProcessPoolExecutor | None = None
        self._waiting, self._used = 0, 0.0

    def run(self, work: Callable[Concatenate[Store, P], T], *args: P.args, **keys: P.kwargs) -> T:
        """`work` is a module's own function, and gets that process's store first."""
        with self._turn() as pool:
            try:
                return pool.submit(_with_store, work, args, keys).result()
            except BrokenProcessPool:
                log.warning("a sidecar died")
                with self._lock:
                    self._pool = None if self._pool is pool else self._pool
                raise SpecimenError(
                    "the process that worked on this request died; it may have run out of memory"
                ) from None

    @contextmanager
    def handed_over(self, uploads: Mapping[str, IO[bytes]]) -> Iterator[dict[str, Path]]:
        """An upload lies in a file without a name, which no other process can open."""
        with self._store.scratch.folder() as folder:
            paths = {key: folder / str(place) for place, key in enumerate(uploads)}
            for key, source in uploads.items():
                source.seek(0)
                with paths[key].open("wb") as target:
                    shutil.copyfileobj(source, target)
            yield paths

    def end_if_idle(self, seconds: float = _IDLE_SECONDS) -> None:
        with self._lock:
            if self._pool and not self._waiting and time.monotonic() - self._used >= seconds:
                self._pool.shutdown(wait=False)
                self._pool = None

    @contextmanager
    def _turn(self) -> Iterator[ProcessPoolExecutor]:
        with self._lock:
            if self._waiting >= _MOST_WAITING:
                raise HTTPException(429, "too many uploads and images are waiting", {"Retry-After": "5"})
            self._waiting += 1
            self._pool = pool = self._pool or ProcessPoolExecutor(
                SIDECARS, process_context(), _start, (self._store.settings,)
            )
        try:
            yield pool
        finally:
            with self._lock:
                self._waiting, self._used = self._waiting - 1, time.monotonic()


_own_store: ContextVar[Store] = ContextVar("store")
"""In a sidecar, whose work all runs in the thread that started it."""


def _start(settings: ServiceSettings) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the API lets its requests finish first
    prepare_process()
    end_with_parent()
    set_up_logs(settings.log_level)
    _own_store.set(Store(settings, connections=1))


def _with_store(work: Callable[..., T], args: tuple[Any, ...], keys: dict[str, Any]) -> T:
    return work(_own_store.get(), *args, **keys)
