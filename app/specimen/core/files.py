"""Writes files whole, and reads users' files as text or JSON."""

import json
import os
import threading
from collections import Counter
from pathlib import Path
from typing import Any, TypeAlias

import chardet

from specimen.core.errors import InputError, TooLargeError

PathLike: TypeAlias = str | os.PathLike[str]
PARTIAL_SUFFIX = ".partial"
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1256"),
)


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


def decode_text(data: bytes, name: str) -> str:
    """Text in Unicode or a Windows code page."""
    encoding = chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=len(data) + 1)["encoding"]
    try:
        return data.decode(encoding or "utf-8")
    except UnicodeDecodeError as error:
        raise InputError(f"{name} is not text in a known encoding; save it as UTF-8") from error


def parse_json(text: str, name: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_without_repeats, strict=False)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, character {error.colno}"
        raise InputError(f"{name} is not valid JSON at {place}: {error.msg}") from error
    except RecursionError as error:
        raise TooLargeError(f"{name} is nested too deeply") from error
    except ValueError as error:
        raise InputError(f"{name}: {error}") from error


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    merged = dict(pairs)
    if len(merged) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise ValueError(f"the key '{key[:80]}' stands twice in one object")
    return merged
