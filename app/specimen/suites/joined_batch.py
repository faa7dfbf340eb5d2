"""Joins the batches of a suite's parts into one, so that every reader of a batch can open it."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import orjson

from specimen.batch.annotation import applied_value
from specimen.batch.folder import CHECKSUMS, MANIFEST, ROWS, SHEET, Batch

_FILES = ("file_name", "annotation", "mask_file_name", "tamper_mask_file_name")


def join_batches(parts: Mapping[str, Batch], folder: Path) -> Counter[str]:
    """Moves their files. Gives, for each swept parameter, the images that did not get their level.

    A row gains `part`, and a column for each swept parameter. That cell is empty outside the parameter's own
    sweep, and where the level was held back, so a curve shows matched sets alone.
    """
    manifests = {name: batch.manifest for name, batch in parts.items()}
    rows: dict[str, list[dict[str, Any]]] = {}
    held_back: Counter[str] = Counter()
    for name, batch in parts.items():
        swept = [key for key in manifests[name]["request"]["matched"] if "." in key]
        for split, row in batch.rows():
            row["part"] = name
            for key in swept:
                notes = orjson.loads((batch.folder / split / row["annotation"]).read_bytes())
                held = any(_is_the_same(key, other) for other in notes["held_back"])
                held_back[key] += held
                row[key] = "" if held else applied_value(notes["parameters"], key)
            rows.setdefault(split, []).append(row | dict(_moved(row, batch.folder / split, folder / split)))
    columns = dict.fromkeys((key for own in rows.values() for row in own for key in row), "")
    for split, own in rows.items():
        (folder / split / ROWS).write_bytes(b"".join(orjson.dumps(columns | row) + b"\n" for row in own))
    (next(iter(parts.values())).folder / SHEET).rename(folder / SHEET)
    _write_manifest(manifests, folder)
    return +held_back


def _is_the_same(key: str, other: str) -> bool:
    """As in a request, `file.quality` stands for `file.mobile.quality` too."""
    words = other.split(".")
    return key in (other, f"{words[0]}.{words[-1]}")


def _moved(row: Mapping[str, Any], source: Path, target: Path) -> Iterator[tuple[str, str]]:
    for column in _FILES:
        if column in row:
            shelf, _, file = row[column].partition("/")
            name = f"{row['part']}-{shelf}/{row['part']}-{file}"
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            (source / row[column]).rename(target / name)
            yield column, name


def _write_manifest(manifests: Mapping[str, dict[str, Any]], folder: Path) -> None:
    files = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    sums = {name: hashlib.sha256((folder / name).read_bytes()).hexdigest() for name in files}
    listing = "".join(f"{digest}  {name}\n" for name, digest in sums.items()).encode()
    (folder / CHECKSUMS).write_bytes(listing)
    first, *_ = every = list(manifests.values())
    counts = {
        key: sum((Counter(one["counts"][key]) for one in every), Counter())
        if isinstance(count, dict)
        else sum(one["counts"][key] for one in every)
        for key, count in first["counts"].items()
    }
    shared = {
        key: list(dict.fromkeys(value for one in every for value in one["request"][key]))
        for key in ("templates", "views", "sides")
    }
    manifest = first | {
        "counts": counts,
        "realistic_portraits": all(one["realistic_portraits"] for one in every),
        "profile": next((one["profile"] for one in every if one["profile"]), None),
        "checksums": {name: sums[name] for name in files if name.endswith((ROWS, SHEET))}
        | {CHECKSUMS: hashlib.sha256(listing).hexdigest()},
        "request": first["request"] | shared | {"matched": {}, "balance": {}, "parameters": {}},
        "parts": {name: one["request"] for name, one in manifests.items()},
    }
    (folder / MANIFEST).write_bytes(orjson.dumps(manifest, option=orjson.OPT_INDENT_2))
