"""A folder of images with a table of labels, or with one table for each split."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from specimen.core.errors import InputError, Problem
from specimen.core.files import read_limited
from specimen.core.images import FORMATS_READ
from specimen.core.splits import split_named
from specimen.core.tables import (
    LOST_DIGITS,
    MAX_BYTES,
    TABLE_SUFFIXES,
    Row,
    Table,
    lost_digits,
    parse_content,
)
from specimen.core.via import SHAPE_COLUMN
from specimen.datasets.folders import NotesBeside, told_by_name
from specimen.datasets.label_columns import FILE_COLUMNS, HEADERS, CellError, LabelColumns, first_of
from specimen.datasets.labels import NOTHING, told_by_folder
from specimen.datasets.model import Columns, Dataset, Item
from specimen.datasets.paths import Folder, folded, is_image, stem, suffix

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
        if not {"score", SHAPE_COLUMN} & set(table.columns):  # a detector's results, or VIA's boxes
            tables[name] = table
    splits = {split_of_table(name) for name in tables}
    if len(tables) > 1 and (None in splits or len(splits) < len(tables)):
        raise InputError(f"{folder.root} has several tables ({', '.join(tables)}); give the path of one")
    return tables, remarks


def open_table(folder: Folder, name: str) -> Table:
    table = parse_content(
        read_limited(folder.find(name) or folder.root / name, MAX_BYTES), name, dict.fromkeys(HEADERS)
    )
    if not isinstance(table, Table) or not first_of(FILE_COLUMNS, table.columns):
        raise InputError(f"{name} {_NO_FILE_COLUMN}")
    return table


def read_listed(folder: Folder, tables: Mapping[str, Table], images: list[str], files: list[str]) -> Dataset:
    finder, notes = _Finder(folder, images), NotesBeside(folder, images, files)
    items: list[Item] = []
    seen: dict[str, tuple[str, int]] = {}
    for table_name, table in tables.items():
        cells = {c: dict.fromkeys(row.cells.get(c, "") for row in table.rows) for c in table.columns}
        header, problems = LabelColumns.of(table.name, cells), list(table.problems)
        file, others = first_of(FILE_COLUMNS, table.columns), header.others(table.columns)
        directory, own_split = table_name[: table_name.rfind("/") + 1], split_of_table(table_name)
        for row in table.rows:
            name = finder.locate(row, file, directory, problems)
            if name and seen.setdefault(name, (table_name, row.number)) != (table_name, row.number):
                where = "" if seen[name][0] == table_name else f" of {seen[name][0]}"
                fault = f"names the image of row {seen[name][1]}{where} again"
                problems.append(Problem(fault, row.number, file))
            if lost_digits(row.cells.get(header.subject, "")):
                problems.append(Problem(LOST_DIGITS, row.number, header.subject))
            told = told_by_folder((name or "").rpartition("/")[0])
            try:
                labels = header.read(row.cells, told._replace(split=own_split or told.split))
            except CellError as error:
                problems.append(Problem(str(error), row.number, error.column))
                continue
            if name:
                columns = told_by_name(name) | _columns(row, others)
                items.append(Item(folder.root / name, name, *labels, columns, notes.of(name)))
        if problems:
            raise InputError(f"{table_name} has bad rows", sorted(problems, key=lambda p: p.row or 0))
    return Dataset(folder.root, "csv", items)


def _columns(row: Row, names: Mapping[str, str]) -> Columns:
    columns: Columns = {names[column]: cell for column, cell in row.cells.items() if column in names}
    if age := re.fullmatch(r"(\d{1,3})([.,]0*)?", row.cells.get("age", "")):
        columns["age"] = int(age[1])
    for name in ("age", "subject"):
        if str(columns.get(name, "")).casefold() in NOTHING:
            columns.pop(name, None)
    return columns


class _Finder:
    """A row's image: by its path, or by a name, with or without its suffix, that only one image has."""

    def __init__(self, folder: Folder, images: Sequence[str]) -> None:
        self._folder = folder
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for name in images:
            for key in {folded(name.rpartition("/")[2]), folded(stem(name)), folded(name)}:
                self._by_name[key].append(name)

    def locate(self, row: Row, column: str, directory: str, problems: list[Problem]) -> str | None:
        cell = row.cells.get(column, "")
        try:
            if is_image(name := self._locate(cell, directory)):
                return name
            fault = f"is not a {FORMATS_READ} file"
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
        found = [n for n in self._by_name.get(folded(cell.replace("\\", "/")), ()) if n.startswith(directory)]
        if len(found) > 1:
            raise ValueError(f"could be any of {len(found)} images; give the path from the folder")
        if not found:
            raise FileNotFoundError(cell)
        return self._folder.locate(found[0])


def split_of_table(table_name: str) -> str | None:
    return split_named(table_name.rpartition("/")[0]) or split_named(stem(table_name))
