"""What each image really is: from a key, or from a scores file's own labels."""

import re
from dataclasses import dataclass, replace

import numpy as np

from specimen.core.errors import InputError
from specimen.core.geometry import Array
from specimen.datasets import Dataset, read_label
from specimen.datasets.labels import FLAG_COLUMNS, class_named, read_kind, truth_of
from specimen.datasets.model import NONE, UNKNOWN
from specimen.evaluation.scores.columns import Column, Sheet

FILE_COLUMNS = (
    *("file_name", "filename", "file", "image", "image_name", "image_path", "file_path", "filepath", "path"),
    *("image_id", "name", "id"),
)
_LABELS = ("label_name", "label", "ground_truth", "truth", "class")
_KINDS = ("attack", "attack_type", "attack_kind", "pai")
_FLAGS = sorted(name for name in FLAG_COLUMNS if name.startswith("is_"))
HEADERS = ("file_name", "label", *_KINDS, *FILE_COLUMNS, *_LABELS, *_FLAGS)
NOTHING = re.compile(r"|n/?a|nan|null|[-–—?]", re.IGNORECASE)
MAX_KINDS = 100
_OTHER_NAMES = {"subject_id": "subject", "person_id": "subject"}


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
    attack = read_classes(sheet)
    if attack is None:
        return None
    kinds = Column([NONE, UNKNOWN], attack.astype(np.int32))
    if kind := _kind_column(sheet):
        named = _read_kinds(sheet.columns[kind])
        said, harmless = named.where(bool), named.where(NONE.__eq__)
        sheet.refuse(said & (harmless == attack), kind, "does not fit the row's label")
        both = Column([*named.values, *kinds.values], np.where(said, named.codes, attack + len(named.values)))
        kinds = both.without_case()
    used = {*HEADERS, kind}
    others = {_OTHER_NAMES.get(name, name): c for name, c in sheet.columns.items() if name not in used}
    return Truth(sheet.name, read_names(sheet), attack, kinds.take(np.arange(len(attack))), others)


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
    named = [name for name in _LABELS if name in sheet.columns and any(sheet.columns[name].values)]
    label = next((name for name in named if any(map(class_named, sheet.columns[name].values))), None)
    label = label or sheet.first(_FLAGS) or ("attack" if _is_flag(sheet, "attack") else None)
    if label is None and (kind := _kind_column(sheet)):
        kinds = _read_kinds(sheet.columns[kind])
        if NONE in kinds.values and "" not in kinds.values:
            return ~kinds.where(NONE.__eq__)
    if (label := label or next(iter(named), None)) is None:
        return None
    column = sheet.columns[label]
    for text in column.values:
        try:
            read_label(text, label)
        except ValueError as error:
            if truth_of(text) is not None:
                raise InputError(f"the column {label} of {sheet.name} {error}") from None
            sheet.refuse(column.where(lambda cell: not _is_label(cell)), label, str(error))
    return column.where(lambda text: read_label(text, label) == "attack")


def repeats(codes: Array) -> Array:
    """Whether an earlier row has the same code."""
    later = np.ones(len(codes), bool)
    later[np.unique(codes, return_index=True)[1]] = False
    return later


def _is_label(text: str) -> bool:
    return class_named(text) is not None or truth_of(text) is not None


def _is_flag(sheet: Sheet, name: str) -> bool:
    return name in sheet.columns and all(truth_of(text) is not None for text in sheet.columns[name].values)


def _kind_column(sheet: Sheet) -> str | None:
    return sheet.first(name for name in _KINDS if not _is_flag(sheet, name))


def _read_kinds(column: Column) -> Column:
    return column.mapped(lambda text: "" if NOTHING.fullmatch(text) else read_kind(text))
