"""The one reading of a table of labels, whether it lies beside images, is a key, or holds scores too."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from specimen.core.errors import InputError
from specimen.core.splits import read_split
from specimen.datasets.labels import (
    FLAG_COLUMNS,
    NOTHING,
    Labels,
    class_named,
    known_kind,
    read_kind,
    read_label,
    truth_of,
)
from specimen.datasets.model import NONE, UNKNOWN, Label

FILE_COLUMNS = (
    *("file_name", "filename", "file", "image_path", "file_path", "filepath", "path", "image"),
    *("image_name", "image_file", "img_path", "img", "image_id"),
)
_LABEL = ("label_name", "label", "labels", "ground_truth", "truth", "class", "target")
_KIND = ("attack", "attack_type", "attack_kind", "ctype", "type_transformation", "pai")
_SPLIT = ("split", "subset", "partition")
_SUBJECT = ("subject", "subject_id", "person_id", "person", "identity", "identity_id")
_NO_KIND = NOTHING - {NONE, UNKNOWN}
HEADERS = ("file_name", "label", *_KIND, *FILE_COLUMNS, *_LABEL, *_SPLIT, *_SUBJECT, *sorted(FLAG_COLUMNS))
"""Column names by which the header row is recognised."""


class CellError(ValueError):
    """Its message follows the cell's text, which only a caller that may show it adds."""

    def __init__(self, column: str, fault: str) -> None:
        super().__init__(fault)
        self.column = column


@dataclass(frozen=True)
class LabelColumns:
    """Which column says what; "" where there is none."""

    labels: tuple[str, ...]
    kind: str
    split: str
    subject: str
    kinds: Mapping[str, str]
    """Each cell of the kind column that says something, as read."""

    @classmethod
    def of(cls, table: str, columns: Mapping[str, Collection[str]]) -> "LabelColumns":
        """`columns` holds each column's distinct cells."""

        def flags(column: str) -> bool:
            return any(columns[column]) and all(truth_of(c) is not None for c in columns[column] if c)

        kind = first_of((name for name in _KIND if name in columns and not flags(name)), columns)
        spellings: dict[str, str] = {}
        read = {cell: read_kind(cell) for cell in columns.get(kind, ()) if cell.casefold() not in _NO_KIND}
        kinds = {cell: spellings.setdefault(name.casefold(), name) for cell, name in read.items()}
        # SIDTD's `class` is the template, and its `label` a number beside the `label_name`.
        named = [name for name in _LABEL if any(columns.get(name, ()))]
        labels = [name for name in named if any(map(class_named, columns[name]))][:1]
        stated = [c for c in columns if c in FLAG_COLUMNS and c.startswith("is_") and any(columns[c])]
        bare = [name for name in columns if name in FLAG_COLUMNS and flags(name)]
        scored = any("score" in name for name in columns)
        if scored:  # a column such as `fraud` or `attack_type` may then be what the detector found
            labels = labels or stated[:1] or [name for name in bare if name == "attack"]
        else:
            labels = labels + stated or bare
        if not labels and NONE not in kinds.values():
            labels = named[:1]
            if labels and flags(labels[0]):
                try:
                    read_label("1", labels[0])
                except ValueError as error:  # said once, not for every row
                    raise InputError(f"the column {labels[0]} of {table} {error}") from None
        if scored and not labels and (NONE not in kinds.values() or "" in columns[kind]):
            kind, kinds = "", {}
        return cls(tuple(labels), kind, first_of(_SPLIT, columns), first_of(_SUBJECT, columns), kinds)

    @property
    def deciding(self) -> tuple[str, ...]:
        """The columns that `read` looks at."""
        return tuple(filter(None, (*self.labels, self.kind, self.split)))

    @property
    def has_labels(self) -> bool:
        return bool(self.labels or set(self.kinds.values()) - {UNKNOWN})

    def others(self, columns: Iterable[str]) -> dict[str, str]:
        """The remaining columns, each with the name that we know it by."""
        used = {*self.deciding, *FILE_COLUMNS, "label", "attack", "annotation"}
        return {name: "subject" if name == self.subject else name for name in columns if name not in used}

    def read(self, cells: Mapping[str, str], folder: Labels) -> Labels:
        """A row's labels. What the image's folder says only fills gaps."""
        said: set[Label] = set()
        kind = self.kinds.get(cells.get(self.kind, ""))
        if kind is None and cells.get(self.kind) and not self.labels:  # "n/a" in the only column
            kind = NONE
        for column in self.labels:
            if cell := cells.get(column):
                try:
                    said.add(read_label(cell, column))
                except ValueError as error:
                    raise CellError(column, str(error)) from None
                kind = kind or known_kind(cell)
        if kind not in (None, UNKNOWN):
            said.add("bona_fide" if kind == NONE else "attack")
        if len(said) > 1:
            *others, last = (name for name in (*self.labels, self.kind) if cells.get(name))
            fault = f"does not fit {' and '.join(others)}: the row is both bona fide and an attack"
            raise CellError(last, fault)
        label = said.pop() if said else folder.label
        kind = kind or (UNKNOWN if folder.attack == NONE else folder.attack)
        split = read_split(cells.get(self.split, ""))
        return Labels(
            label, NONE if label == "bona_fide" else kind, folder.split if split in NOTHING else split
        )


def first_of(names: Iterable[str], columns: Collection[str]) -> str:
    return next((name for name in names if name in columns), "")
