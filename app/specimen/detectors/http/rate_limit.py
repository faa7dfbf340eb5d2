"""Keeps to a service's limits. The state is in files, so that the workers of a machine share them."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC
from email.utils import parsedate_to_datetime
from pathlib import Path
from threading import Event

from filelock import FileLock, Timeout

from specimen.core.files import write_whole

LONGEST_PAUSE = 300.0
_POLL = 0.02


class StoppedError(Exception):
    """Nobody waits for the answer any more."""


def retry_after(header: str | None) -> float | None:
    """The seconds that a Retry-After header asks for, as a number or a date."""
    if not header:
        return None
    try:
        seconds = float(header)
    except ValueError:
        try:
            date = parsedate_to_datetime(header)
            seconds = date.replace(tzinfo=date.tzinfo or UTC).timestamp() - time.time()
        except (ValueError, OverflowError):
            return None
    return min(seconds, LONGEST_PAUSE) if seconds > 0 else None


def wait(seconds: float, stop: Event) -> None:
    if stop.wait(seconds):
        raise StoppedError


class Pace:
    def __init__(self, folder: Path, concurrency: int, rate: float | None) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self._concurrency = concurrency
        self._gap = 1 / rate if rate else 0.0

    @contextmanager
    def turn(self, stop: Event) -> Iterator[None]:
        """Waits until one more request may be sent."""
        slot = self._slot(stop)
        try:
            while (early := self._try_to_start()) > 0:
                wait(early, stop)
            wait(0, stop)
            yield
        finally:
            slot.release()

    def pause(self, seconds: float) -> None:
        """Holds back every request, not only the one that was turned away."""
        with self._clock():
            self._set_next(max(self._next(), time.time() + seconds))

    def _slot(self, stop: Event) -> FileLock:
        while True:
            for number in range(self._concurrency):
                lock = FileLock(self._folder / f"slot-{number}.lock")
                with suppress(Timeout):
                    lock.acquire(blocking=False)
                    return lock
            wait(_POLL, stop)

    def _try_to_start(self) -> float:
        with self._clock():
            early = self._next() - time.time()
            if early <= 0 and self._gap:
                self._set_next(time.time() + self._gap)
            return early

    def _clock(self) -> FileLock:
        return FileLock(self._folder / "next.lock", poll_interval=0.002)

    def _next(self) -> float:
        path = self._folder / "next"
        return float(path.read_text() or 0) if path.exists() else 0.0

    def _set_next(self, moment: float) -> None:
        write_whole(self._folder / "next", repr(moment).encode())
