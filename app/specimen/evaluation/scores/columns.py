"""Holds a long table column by column, each distinct text once."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path

import numpy as np

from specimen.core.errors import InputError, Problem
from specimen.core.files import read_limited
from specimen.core.geometry import Array
from specimen.core.tables import MAX_BYTES, SPREADSHEET_ERROR, stream_table

_ROWS_AT_ONCE = 256  # few enough to stay in the processor's cache, and out of the garbage collector's way
_MANY = 4096
_PROBLEMS_KEPT = 1000


@dataclass(frozen=True)
class Column:
    values: list[str]
    codes: Array
    """For each row, the place of its text in `values`."""

    @classmethod
    def of(cls, texts: Iterable[str]) -> "Column":
        places: dict[str, int] = defaultdict(count().__next__)
        codes = np.fromiter(map(places.__getitem__, texts), np.int32)
        return cls(list(places), codes)

    def text(self, row: int) -> str:
        return self.values[self.codes[row]]

    def texts(self) -> list[str]:
        return list(map(self.values.__getitem__, self.codes.tolist()))

    def mapped(self, change: Callable[[str], str]) -> "Column":
        merged = Column.of(map(change, self.values))
        return Column(merged.values, merged.codes[self.codes])

    def without_case(self) -> "Column":
        """Texts that differ only in letter case become the first of them."""
        first: dict[str, str] = {}
        return self.mapped(lambda text: first.setdefault(text.casefold(), text))

    def where(self, test: Callable[[str], object]) -> Array:
        return np.fromiter(map(bool, map(test, self.values)), bool)[self.codes]

    def take(self, rows: Array) -> "Column":
        """These rows, without the values that only others have."""
        codes = self.codes[rows]
        used = np.bincount(codes, minlength=len(self.values)) > 0
        return Column([self.values[i] for i in np.flatnonzero(used).tolist()], (used.cumsum() - 1)[codes])


@dataclass(frozen=True)
class Sheet:
    name: str
    numbers: Array
    """Each row's number in the user's editor."""
    columns: dict[str, Column]

    def first(self, names: Iterable[str]) -> str | None:
        """The first of these names that is a column."""
        return next((name for name in names if name in self.columns), None)

    def take(self, rows: Array) -> "Sheet":
        return Sheet(self.name, self.numbers[rows], {n: c.take(rows) for n, c in self.columns.items()})

    def refuse(self, bad: Array, column: str, fault: str) -> None:
        """Raises if any row is bad. `fault` follows the cell's text in the message."""
        if len(rows := np.flatnonzero(bad)):
            problems = [
                Problem(f"'{self.columns[column].text(row)[:80]}' {fault}", int(self.numbers[row]), column)
                for row in rows[:_PROBLEMS_KEPT]
            ]
            raise InputError(f"{self.name} has {counted(len(rows), 'bad row')}", problems)


class _Gatherer:
    """Builds a column. Most long ones never repeat a text, which sorted hashes show faster than a dict."""

    def __init__(self) -> None:
        self._places: dict[str, int] = defaultdict(count().__next__)
        self._codes: list[Array] = []
        self._later: list[str] = []
        self._hashes: list[Array] = []
        self._untidy = False

    def add(self, cells: tuple[str, ...]) -> None:
        if len(self._places) == 1 and cells.count(cells[0]) == len(cells):
            self._codes.append(np.full(len(cells), self._places[cells[0]], np.int32))
        elif len(self._places) < _MANY:
            self._codes.append(np.fromiter(map(self._places.__getitem__, cells), np.int32, len(cells)))
        else:
            self._later += cells
            self._hashes.append(np.fromiter(map(hash, cells), np.int64, len(cells)))
            self._untidy = self._untidy or _untidy(cells)  # now, while they are in the processor's cache

    def column(self) -> tuple[Column, bool]:
        """Also whether any cell may need tidying."""
        early, codes = tuple(self._places), np.concatenate(self._codes)
        untidy, texts = self._untidy or _untidy(early), self._later
        texts[:0] = early
        hashes = np.sort(np.concatenate([[*map(hash, early)], *self._hashes]))
        distinct = (hashes[1:] != hashes[:-1]).all()
        whole = Column(texts, np.arange(len(texts), dtype=np.int32)) if distinct else Column.of(texts)
        return Column(whole.values, np.concatenate([codes, whole.codes[len(early) :]])), untidy


def _untidy(cells: tuple[str, ...]) -> bool:
    joined = "".join(cells)
    return "#" in joined or "'" in joined or tuple(map(str.strip, cells)) != cells


def read_sheet(path: Path, known: Collection[str]) -> Sheet:
    stream = stream_table(read_limited(path, MAX_BYTES), path.name, dict.fromkeys(known))
    gatherers = [_Gatherer() for _ in stream.names]
    numbers: list[int] = []
    while lines := list(islice(stream.lines, _ROWS_AT_ONCE)):
        some, rows = zip(*lines, strict=True)
        numbers += some
        for gatherer, cells in zip(gatherers, zip(*rows, strict=True), strict=True):
            gatherer.add(cells)
    if stream.problems:
        raise InputError(f"{path.name} has bad rows", stream.problems)
    if not numbers:
        raise InputError(f"{path.name} has no rows below its header")
    sheet = Sheet(path.name, np.array(numbers), {})
    for name, gatherer in zip(stream.names, gatherers, strict=True):
        if name:
            column, untidy = gatherer.column()
            sheet.columns[name] = column.mapped(lambda text: _unguarded(text.strip())) if untidy else column
            if untidy:
                sheet.refuse(
                    sheet.columns[name].where(SPREADSHEET_ERROR.fullmatch), name, "is a spreadsheet error"
                )
    return sheet


def counted(number: int, thing: str, things: str | None = None) -> str:
    return f"{number:,} {thing if number == 1 else things or thing + 's'}"


def _unguarded(text: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from reading text as a formula."""
    return text[1:] if text.startswith(("'=", "'+", "'-", "'@")) else text
