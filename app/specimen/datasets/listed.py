"""A folder of images with a table of labels, or with one table for each split."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from specimen.core.errors import InputError, Problem
from specimen.core.files import read_limited
from specimen.core.tables import MAX_BYTES, TABLE_SUFFIXES, Row, Table, parse_content
from specimen.datasets.folders import NotesBeside, told_by_path
from specimen.datasets.labels import (
    FLAG_COLUMNS,
    class_named,
    known_kind,
    read_kind,
    read_label,
    split_named,
    truth_of,
)
from specimen.datasets.model import NONE, UNKNOWN, Columns, Dataset, Item, Label
from specimen.datasets.paths import Folder, is_image, stem, suffix

_FILE = (
    *("file_name", "filename", "file", "image_path", "file_path", "filepath", "path", "image"),
    *("image_name", "image_file", "img_path", "img", "image_id"),
)
_LABEL = ("label_name", "label", "labels", "ground_truth", "truth", "class", "target")
_KIND = ("attack", "attack_type", "attack_kind", "ctype", "pai")
_SPLIT = ("split", "subset", "partition")
_SUBJECT = ("subject", "subject_id", "person_id", "identity")
_KNOWN = dict.fromkeys(
    ("file_name", "label", *_KIND, *_FILE, *_LABEL, *_SPLIT, *_SUBJECT, *sorted(FLAG_COLUMNS))
)
_NOTHING = frozenset({"n/a", "na", "nan", "null", "-", "–"})
_NO_FILE_COLUMN = "has no column that names the images; call it file_name"


def find_tables(folder: Folder, files: Sequence[str]) -> tuple[dict[str, Table], list[str]]:
    """The tables that list images, and why other tables were passed over."""
    tables, remarks = {}, []
    for name in files:
        directory = name.rpartition("/")[0]
        if (
            suffix(name) not in TABLE_SUFFIXES
            or "/" in directory
            or (directory and not split_named(directory))
        ):
            continue
        try:
            table = open_table(folder, name)
        except InputError as error:
            if suffix(name) in (".json", ".txt") and "label" not in name.lower():
                continue  # most likely boxes, or a licence
            if "has no header row" not in error.message and _NO_FILE_COLUMN not in error.message:
                raise
            remarks.append(error.message)
            continue
        if "score" not in table.columns:  # a detector's results, saved beside the images
            tables[name] = table
    splits = {_split_of(name) for name in tables}
    if len(tables) > 1 and (None in splits or len(splits) < len(tables)):
        raise InputError(f"{folder.root} has several tables ({', '.join(tables)}); give the path of one")
    return tables, remarks


def open_table(folder: Folder, name: str) -> Table:
    table = parse_content(read_limited(folder.find(name) or folder.root / name, MAX_BYTES), name, _KNOWN)
    if not isinstance(table, Table) or not _first(_FILE, table):
        raise InputError(f"{name} {_NO_FILE_COLUMN}")
    return table


def read_listed(folder: Folder, tables: Mapping[str, Table], images: list[str], files: list[str]) -> Dataset:
    finder, notes = _Finder(folder, images), NotesBeside(folder, images, files)
    items: list[Item] = []
    for table_name, table in tables.items():
        header, problems, seen = _Header.of(table), list(table.problems), dict[str, int]()
        directory = table_name[: table_name.rfind("/") + 1]
        for row in table.rows:
            name = finder.locate(row, header.file, directory, problems)
            if name and seen.setdefault(name, row.number) != row.number:
                problems.append(
                    Problem(f"names the image of row {seen[name]} again", row.number, header.file)
                )
            label, attack, split = told_by_path(name or "")
            if header.labels or header.kind:
                label, attack = header.classes(row, label, attack, problems)
            split = _folded(row.cells.get(header.split, "")).rstrip(".") or _split_of(table_name) or split
            if name:
                items.append(
                    Item(folder.root / name, name, label, attack, split, header.rest(row), notes.of(name))
                )
        if problems:
            raise InputError(f"{table_name} has bad rows", sorted(problems, key=lambda p: p.row or 0))
    others = len(set(images) - {item.file_name for item in items})
    remarks = (f"images left out, since no row names them: {others:,}",) if others else ()
    return Dataset(folder.root, "csv", items, remarks=remarks)


@dataclass(frozen=True)
class _Header:
    """Which column says what; "" where there is none."""

    file: str
    labels: tuple[str, ...]
    kind: str
    split: str
    subject: str
    used: frozenset[str]

    @classmethod
    def of(cls, table: Table) -> "_Header":
        def cells(column: str) -> set[str]:
            return {row.cells[column] for row in table.rows if column in row.cells}

        def flags(column: str) -> bool:
            return bool(found := cells(column)) and all(truth_of(cell) is not None for cell in found)

        kind = next((c for c in _KIND if c in table.columns and not flags(c)), "")
        labels = [c for c in table.columns if c in FLAG_COLUMNS and (c.startswith("is_") or flags(c))]
        # SIDTD's `class` is the template, and its `label` a number beside the `label_name`.
        named = [c for c in _LABEL if c in table.columns]
        worded = next((c for c in named if any(map(class_named, cells(c)))), None)
        if worded:
            labels.insert(0, worded)
        elif named and not labels and not any(read_kind(cell) == NONE for cell in cells(kind)):
            labels.append(named[0])
            if flags(named[0]):
                try:
                    read_label("1", named[0])
                except ValueError as error:  # said once, not for every row
                    raise InputError(f"the column {named[0]} of {table.name} {error}") from None
        file, split, subject = (_first(names, table) for names in (_FILE, _SPLIT, _SUBJECT))
        used = {file, *labels, kind, split, subject, "file_name", "label", "attack", "annotation"}
        return cls(file, tuple(labels), kind, split, subject, frozenset(used))

    def classes(
        self, row: Row, label: Label | None, attack: str, problems: list[Problem]
    ) -> tuple[Label | None, str]:
        """The row's label and kind of attack. What its folder says only fills gaps."""
        said: set[Label] = set()
        kind = read_kind(row.cells[self.kind]) if self.kind in row.cells else None
        if row.cells.get(self.kind, "").lower() in _NOTHING:
            kind = None if self.labels else NONE
        for column in self.labels:
            if cell := row.cells.get(column):
                try:
                    said.add(read_label(cell, column))
                except ValueError as error:
                    problems.append(Problem(str(error), row.number, column))
                kind = kind or known_kind(cell)
        if kind not in (None, UNKNOWN):
            said.add("bona_fide" if kind == NONE else "attack")
        if len(said) > 1:
            columns = " and ".join(filter(None, (*self.labels, self.kind)))
            problems.append(Problem(f"is both bona fide and an attack, by {columns}", row.number))
        label = min(said) if said else label
        return label, NONE if label == "bona_fide" else kind or (UNKNOWN if attack == NONE else attack)

    def rest(self, row: Row) -> Columns:
        columns: Columns = {column: cell for column, cell in row.cells.items() if column not in self.used}
        if self.subject in row.cells:
            columns["subject"] = row.cells[self.subject]
        if age := re.fullmatch(r"(\d{1,3})([.,]0*)?", row.cells.get("age", "")):
            columns["age"] = int(age[1])
        elif row.cells.get("age", "").lower() in _NOTHING:
            del columns["age"]
        return columns


class _Finder:
    """A row's image: by its path, or by a name, with or without its suffix, that only one image has."""

    def __init__(self, folder: Folder, images: Sequence[str]) -> None:
        self._folder = folder
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for name in images:
            for key in {_folded(name.rpartition("/")[2]), _folded(stem(name)), _folded(name)}:
                self._by_name[key].append(name)

    def locate(self, row: Row, column: str, directory: str, problems: list[Problem]) -> str | None:
        cell = row.cells.get(column, "")
        try:
            if is_image(name := self._locate(cell, directory)):
                return name
            fault = "is not a JPEG, PNG, WebP, TIFF or BMP file"
        except FileNotFoundError:
            # A cell that is no image's name may be a person's, from a shifted column.
            fault = f"{cell[:200]} is missing" if is_image(cell) else "names no image in the folder"
        except ValueError as error:
            fault = str(error)
        problems.append(Problem(fault, row.number, column))
        return None

    def _locate(self, cell: str, directory: str) -> str:
        for name in dict.fromkeys((cell if cell.startswith("/") else directory + cell, cell)):
            try:
                return self._folder.locate(name)
            except FileNotFoundError:
                continue
        found = [
            n for n in self._by_name.get(_folded(cell.replace("\\", "/")), ()) if n.startswith(directory)
        ]
        if len(found) > 1:
            raise ValueError(f"could be any of {len(found)} images; give the path from the folder")
        if not found:
            raise FileNotFoundError(cell)
        return self._folder.locate(found[0])


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


def _first(names: Sequence[str], table: Table) -> str:
    return next((name for name in names if name in table.columns), "")


def _split_of(table_name: str) -> str | None:
    return split_named(table_name.rpartition("/")[0]) or split_named(stem(table_name))
