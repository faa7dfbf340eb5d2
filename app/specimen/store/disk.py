"""The room on this machine's disk, and a reserve, since even to delete something the catalogue must write."""

import os
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_RESERVE, _FULL_BELOW = 2 * 2**20, 4 * 2**20


@dataclass(frozen=True)
class Disk:
    home: Path
    store: Path | None
    """The store's folder, if it is one."""

    @property
    def free(self) -> int:
        """In bytes."""
        return min(shutil.disk_usage(folder).free for folder in (self.home, self.store) if folder)

    @property
    def full(self) -> bool:
        return self.free < _FULL_BELOW

    def keep_reserve(self) -> None:
        if not self._reserve.exists() and self.free > _FULL_BELOW + _RESERVE:
            with suppress(OSError):
                self._reserve.write_bytes(os.urandom(_RESERVE))  # a file system could compress zeros away

    def use_reserve(self) -> None:
        """Only if the disk is full."""
        if self.full:
            self._reserve.unlink(missing_ok=True)

    @property
    def _reserve(self) -> Path:
        return self.home / "reserve"
