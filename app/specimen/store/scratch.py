"""A process's own folder for work in progress. What a killed process leaves, another removes."""

import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout


class Scratch:
    def __init__(self, parent: Path) -> None:
        parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        self.path = parent / secrets.token_hex(6)
        self._lock = _lock(self.path)
        self._lock.acquire()
        self.path.mkdir()

    @contextmanager
    def folder(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(dir=self.path) as folder:
            yield Path(folder)

    def sweep(self) -> None:
        for folder in self.path.parent.glob("*/"):
            if folder != self.path:
                with suppress(Timeout), _lock(folder):
                    _remove(folder)

    def close(self) -> None:
        _remove(self.path)
        self._lock.release()


def _lock(folder: Path) -> FileLock:
    return FileLock(folder.with_suffix(".lock"), timeout=0, thread_local=False)


def _remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    with suppress(OSError):  # Windows keeps a file that is open
        folder.with_suffix(".lock").unlink()
