"""What every exporter reads and gives. Files are made piece by piece, so no export is ever held whole."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import orjson

from specimen.batch.folder import ROWS
from specimen.plan.request import SPLITS

File: TypeAlias = tuple[str, Iterable[bytes]]
"""A path within the export, and its content, which is read to its end before the next file is asked for."""
FILE_COLUMNS = ("file_name", "annotation", "mask_file_name", "tamper_mask_file_name")


@dataclass(frozen=True, slots=True)
class ExportFile:
    split: str
    row: dict[str, Any]

    @property
    def name(self) -> str:
        """No two images of a batch share one."""
        return self.row["file_name"].rpartition("/")[2]

    @property
    def stem(self) -> str:
        return self.name.rpartition(".")[0]

    @property
    def suffix(self) -> str:
        return self.name.removeprefix(self.stem)

    @property
    def attacked(self) -> bool:
        return self.row["label"] == "attack"

    @property
    def labels(self) -> dict[str, Any]:
        return {key: value for key, value in self.row.items() if key not in FILE_COLUMNS}

    def path(self, column: str = "file_name") -> str:
        return f"{self.split}/{self.row[column]}"


@dataclass(frozen=True)
class BatchReader:
    """A finished batch. `read` and `lines` take a path within it."""

    manifest: dict[str, Any]
    read: Callable[[str], bytes]
    lines: Callable[[str], Iterable[bytes]]

    @property
    def splits(self) -> list[str]:
        return [split for split in SPLITS if split in self.manifest["counts"]["splits"]]

    def entries(self, *splits: str) -> Iterator[ExportFile]:
        for split in splits or self.splits:
            lines = self.lines(f"{split}/{ROWS}")
            yield from (ExportFile(split, orjson.loads(line)) for line in lines if line.strip())

    def annotation(self, entry: ExportFile) -> dict[str, Any]:
        return orjson.loads(self.read(entry.path("annotation")))

    def copy(self, path: str, to: str) -> File:
        return to, map(self.read, [path])


def joined(opening: bytes, items: Iterable[bytes], closing: bytes) -> Iterator[bytes]:
    """A JSON list or object, from its members."""
    yield opening
    for place, item in enumerate(items):
        yield b",\n" * bool(place) + item
    yield closing
