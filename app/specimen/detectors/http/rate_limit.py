"""Keeps to a service's limits. The state is in files, so that the workers of a machine share them."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC
from email.utils import parsedate_to_datetime
from pathlib import Path
from threading import Event

from filelock import FileLock, Timeout

from specimen.core.cancellation import Check
from specimen.core.files import write_whole

LONGEST_PAUSE = 300.0
_POLL, _CHECK_SECONDS = 0.02, 1.0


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


class Stop:
    """Ends the requests of one stream, when its reader leaves or its job is cancelled."""

    def __init__(self, check: Check) -> None:
        self._check, self._left = check, Event()

    def set(self) -> None:
        self._left.set()

    def check(self) -> None:
        self._check()
        if self._left.is_set():
            raise StoppedError

    def wait(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while not self._left.wait(min(end - time.monotonic(), _CHECK_SECONDS)):
            if time.monotonic() >= end:
                return
            self._check()
        raise StoppedError


class Pace:
    def __init__(self, folder: Path, concurrency: int, rate: float | None) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self._concurrency = concurrency
        self._gap = 1 / rate if rate else 0.0

    @contextmanager
    def turn(self, stop: Stop) -> Iterator[None]:
        """Waits until one more request may be sent."""
        slot = self._slot(stop)
        try:
            while (early := self._try_to_start()) > 0:
                stop.wait(early)
            stop.check()  # last of all, and before every try: an image that was sent cannot be called back
            yield
        finally:
            slot.release()

    def pause(self, seconds: float) -> None:
        """Holds back every request, not only the one that was turned away."""
        with self._clock():
            self._set_next(max(self._next(), time.time() + seconds))

    def _slot(self, stop: Stop) -> FileLock:
        while True:
            for number in range(self._concurrency):
                lock = FileLock(self._folder / f"slot-{number}.lock")
                with suppress(Timeout):
                    lock.acquire(blocking=False)
                    return lock
            stop.wait(_POLL)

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
