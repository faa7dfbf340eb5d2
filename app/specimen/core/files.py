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
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874"),
    *("mac-roman", "cp850", "cp932", "gb18030", "cp949", "big5"),
)
_CLOSE = 0.95
_AS_UTF8 = "save it as UTF-8"


class EncodingError(InputError):
    """The bytes do not tell which text they are."""


def write_whole(path: Path, data: bytes) -> None:
    """Writes a file that is never seen half written, even by a process that writes it at the same time."""
    partial = f"{path}.{os.getpid()}-{threading.get_ident()}{PARTIAL_SUFFIX}"
    with open(partial, "wb") as file:  # noqa: PTH123  (a Path costs as much to make as a small file to write)
        file.write(data)
    os.replace(partial, path)  # noqa: PTH105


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


def decode_text(data: bytes, name: str, encoding: str | None = None) -> str:
    """Text in the given encoding, or else in chardet's, unless a close rival gives as many letters."""
    try:
        if encoding:
            return data.decode(encoding).removeprefix("\ufeff")
        best, *others = chardet.detect_all(data, include_encodings=_ENCODINGS, max_bytes=len(data) + 1)
        text = data.decode(best["encoding"] or "utf-8")
    except UnicodeError as error:
        raise EncodingError(f"{name} is not text in {encoding or 'a known encoding'}; {_AS_UTF8}") from error
    except LookupError as error:
        raise InputError(f"'{encoding}' is not an encoding; try utf-8, cp1252 or mac-roman") from error
    for other in others:
        if other["confidence"] <= _CLOSE * best["confidence"]:
            continue
        rival = data.decode(other["encoding"] or "utf-8", "replace")
        if rival != text and sum(map(str.isalpha, rival)) >= sum(map(str.isalpha, text)):
            raise EncodingError(f"{name} could be {best['encoding']} or {other['encoding']}; {_AS_UTF8}")
    return text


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
