"""What each image really is: from a key, or from a scores file's own labels."""

import glob
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath

import numpy as np

from specimen.core.errors import InputError
from specimen.core.geometry import Array
from specimen.core.tables import LOST_DIGITS, lost_digits
from specimen.datasets import Dataset, label_columns, read_dataset
from specimen.datasets.label_columns import CellError, LabelColumns
from specimen.datasets.labels import Labels, told_by_folder
from specimen.datasets.model import NONE
from specimen.datasets.paths import is_image
from specimen.evaluation.scores.columns import Column, Sheet

FILE_COLUMNS = (*label_columns.FILE_COLUMNS, "name", "id")
HEADERS = (*label_columns.HEADERS, *FILE_COLUMNS)
MAX_KINDS = 100


@dataclass(frozen=True)
class Truth:
    source: str
    """What a message calls it."""
    names: Column | None
    attack: Array
    kinds: Column
    columns: dict[str, Column]

    def take(self, rows: Array) -> "Truth":
        return replace(
            self,
            names=self.names and self.names.take(rows),
            attack=self.attack[rows],
            kinds=self.kinds.take(rows),
            columns={name: column.take(rows) for name, column in self.columns.items()},
        )

    def of_each_kind(self) -> dict[str, Array]:
        """The rows of each attack kind."""
        kinds = sorted((kind, code) for code, kind in enumerate(self.kinds.values) if kind != NONE)
        if len(kinds) > MAX_KINDS:
            raise InputError(f"{self.source} names more than {MAX_KINDS} attack kinds; check that column")
        return {kind: np.flatnonzero(self.kinds.codes == code) for kind, code in kinds}

    def require_both(self, rows: Array, where: str) -> None:
        if self.attack[rows].all() or not self.attack[rows].any():
            lacking = "attacks" if not self.attack[rows].any() else "bona fides"
            raise InputError(f"{where} has no {lacking}; error rates need both bona fides and attacks")


def truth_of_dataset(dataset: Dataset) -> Truth:
    items = dataset.labelled().items
    names = dict.fromkeys(name for item in items for name in item.columns)
    columns = {name: Column.of(str(item.columns.get(name, "")) for item in items) for name in names}
    return Truth(
        "the key",
        Column.of(item.file_name for item in items),
        np.array([item.label == "attack" for item in items]),
        Column.of(item.attack for item in items),
        columns | {"split": Column.of(item.split or "" for item in items)},
    )


def truth_of_sheet(sheet: Sheet) -> Truth | None:
    """None if the table has no labels."""
    if not (header := _header(sheet)).has_labels:
        return None
    names = read_names(sheet)
    labels, codes = _read_rows(sheet, header, names)
    others = {ours: sheet.columns[name] for name, ours in header.others(sheet.columns).items()}
    others.pop(sheet.first(FILE_COLUMNS) or "", None)
    if header.subject and "E+" in "".join(others["subject"].values):
        sheet.refuse(others["subject"].where(lost_digits), header.subject, LOST_DIGITS)
    if any(one.split for one in labels):
        others["split"] = Column.of(one.split or "" for one in labels).take(codes)
    attack = np.array([one.label == "attack" for one in labels])[codes]
    return Truth(sheet.name, names, attack, Column.of(one.attack for one in labels).take(codes), others)


def with_folder(truth: Truth, table: Path) -> Truth:
    """A table that lies above its images reads as that folder does: their paths may name kinds or splits."""
    name = PureWindowsPath(truth.names.text(0)).name[:200] if truth.names else ""
    patterns = ("*/" * depth + glob.escape(name) + ("" if is_image(name) else ".*") for depth in range(4))
    with suppress(InputError, OSError, ValueError):  # it lists other images than those
        if name and any(any(table.parent.glob(pattern)) for pattern in patterns):
            return replace(truth_of_dataset(read_dataset(table)), source=truth.source)
    return truth


def read_names(sheet: Sheet) -> Column | None:
    if (name := sheet.first(FILE_COLUMNS)) is None:
        return None
    column = sheet.columns[name]
    if "" in column.values:
        sheet.refuse(column.where("".__eq__), name, "is empty; every row needs its image's name")
    if len(column.values) < len(column.codes):
        sheet.refuse(repeats(column.codes), name, "stands in an earlier row too; keep one row for each image")
    return column


def read_classes(sheet: Sheet) -> Array | None:
    """Whether each row is an attack; None if no column says."""
    if not (header := _header(sheet)).has_labels:
        return None
    labels, codes = _read_rows(sheet, header, sheet.columns.get(sheet.first(FILE_COLUMNS) or ""))
    return np.array([one.label == "attack" for one in labels])[codes]


def repeats(codes: Array) -> Array:
    """Whether an earlier row has the same code."""
    later = np.ones(len(codes), bool)
    later[np.unique(codes, return_index=True)[1]] = False
    return later


def _header(sheet: Sheet) -> LabelColumns:
    return LabelColumns.of(sheet.name, {name: column.values for name, column in sheet.columns.items()})


def _read_rows(sheet: Sheet, header: LabelColumns, names: Column | None) -> tuple[list[Labels], Array]:
    """The distinct readings, and each row's place among them. Rows that say the same are read once."""
    columns, paths = {name: sheet.columns[name] for name in header.deciding}, names or Column.of([""])
    folders = paths.mapped(lambda path: path.replace("\\", "/").rpartition("/")[0])
    told: dict[Labels, int] = {}
    places = np.array([told.setdefault(told_by_folder(folder), len(told)) for folder in folders.values])
    codes = by_folder = np.broadcast_to(places[folders.codes], len(sheet.numbers))
    for column in columns.values():
        _, firsts, codes = np.unique(codes * len(column.values) + column.codes, True, True)
    labels, faults, by_place = [], dict[tuple[str, str], list[int]](), list(told)
    for code, row in enumerate(firsts.tolist()):
        cells = {name: column.text(row) for name, column in columns.items()}
        try:
            labels.append(header.read(cells, by_place[by_folder[row]]))
            if labels[-1].label is None:
                raise CellError(header.deciding[0], "is not a label; write bona_fide or attack")
        except CellError as error:
            faults.setdefault((error.column, str(error)), []).append(code)
    for (name, fault), bad in faults.items():
        sheet.refuse(np.isin(codes, bad), name, fault)
    return labels, codes
