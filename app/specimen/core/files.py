"""Small file operations."""

import os
import threading
from pathlib import Path

from specimen.core.errors import InputError, TooLargeError

PARTIAL_SUFFIX = ".partial"


def write_whole(path: Path, data: bytes) -> None:
    """Writes a file that is never seen half written, even by a process that writes it at the same time."""
    partial = path.with_name(f"{path.name}.{os.getpid()}-{threading.get_ident()}{PARTIAL_SUFFIX}")
    partial.write_bytes(data)
    partial.replace(path)


def read_limited(path: Path, limit: int) -> bytes:
    """A user's file, unless it is longer than `limit` bytes."""
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    if len(data) > limit:
        raise TooLargeError(f"{path.name} is larger than {limit // 2**20} MB")
    return data
