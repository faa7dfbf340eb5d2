"""Reads a table from CSV, TSV, XLSX, JSON or JSON Lines, as people save them. Every cell is text."""

import csv
import io
import re
import unicodedata
import zipfile
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

import orjson

from specimen.core.errors import InputError, Problem, TooLargeError, hint
from specimen.core.files import decode_text, parse_json, read_limited

MAX_BYTES = 256 * 2**20
MAX_ROWS = 2_000_000
MAX_COLUMNS = 500
TABLE_SUFFIXES = frozenset({".csv", ".tsv", ".txt", ".xlsx", ".json", ".jsonl", ".ndjson"})
_HEADER_WITHIN = 40
_UNIT = re.compile(
    r"[(\[].{0,30}[)\]]|[-–]|cm|mm|kg|years?|(dd|mm|yyyy)([-./ ]?(dd|mm|yyyy)){2}", re.IGNORECASE
)
_TOTAL = re.compile(r"(grand |sub)?totals?:?", re.IGNORECASE)
SPREADSHEET_ERROR = re.compile(r"#(N/A|DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!|SPILL!|CALC!)")
_OPEN_QUOTE = "\0a quotation mark opens here and swallows the next rows; close it or remove it"

LOST_DIGITS = "has lost its digits in a spreadsheet; format the column as text, and enter the numbers again"
lost_digits = re.compile(r"\d([.,]\d+)?E\+\d\d").fullmatch

_Line = tuple[int, Sequence[str]]


class SheetsError(InputError):
    """A workbook holds several tables."""


@dataclass(frozen=True, slots=True)
class Row:
    number: int
    """The line or row in the user's editor; in a JSON list, the place from 1."""
    cells: dict[str, str]
    """Without the empty ones."""
    blank: tuple[str, ...] = ()
    """The columns that this row has, but leaves empty."""


@dataclass(frozen=True)
class Table:
    columns: tuple[str, ...]
    rows: list[Row]
    problems: tuple[Problem, ...] = ()
    """Malformed rows, kept so that a caller can report them together with its own findings."""
    name: str = "the table"


@dataclass(frozen=True)
class Stream:
    """A table that is read as it is used, for files too long to hold as rows."""

    names: list[str]
    """One for each cell of a line; empty where the header is."""
    lines: Iterator[_Line]
    """Each row's number and its cells, as they stand in the file."""
    problems: list[Problem]
    """Complete once the lines are used up."""


def read_table(path: Path, known: Collection[str]) -> Table:
    """The table in a file. Its header is the row that holds most of the `known` column names."""
    return parse_table(read_limited(path, MAX_BYTES), path.name, known)


def parse_table(data: bytes, name: str, known: Collection[str]) -> Table:
    return _sound(parse_content(data, name, known), name)


def parse_content(
    data: bytes, name: str, known: Collection[str], encoding: str | None = None, sheet: str | None = None
) -> Table | dict[str, Any]:
    """A table; or, for a JSON file that holds one object and no rows, that object."""
    content = _open(data, name, known, encoding, sheet)
    if not isinstance(content, Stream):
        return content
    rows = [
        _row(number, {n: c for n, c in zip(content.names, cells, strict=True) if n}, content.problems)
        for number, cells in content.lines
    ]
    return _finished(tuple(filter(None, content.names)), rows, content.problems, name)


def stream_table(data: bytes, name: str, known: Collection[str]) -> Stream:
    content = _open(data, name, known)
    if isinstance(content, Stream):
        return content
    table = _sound(content, name)
    lines = ((row.number, [row.cells.get(column, "") for column in table.columns]) for row in table.rows)
    return Stream(list(table.columns), lines, [])


def _sound(content: Table | dict[str, Any], name: str) -> Table:
    if not isinstance(content, Table):
        raise InputError(f"{name} should hold a list of objects, one for each row")
    if content.problems:
        raise InputError(f"{name} has bad rows", content.problems)
    return content


def _open(
    data: bytes, name: str, known: Collection[str], encoding: str | None = None, sheet: str | None = None
) -> Stream | Table | dict[str, Any]:
    if data.startswith(b"PK\x03\x04"):
        if encoding:
            raise InputError(f"{name} is a workbook, which needs no encoding; leave that out")
        return _best_grid(_one_table(_sheets(data, name), name, known, sheet), name, known)
    if sheet:
        raise InputError(f"{name} is not an XLSX workbook, so it has no sheets; leave the sheet out")
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{name} is an old or password-protected Excel file; save it as XLSX or CSV")
    text = decode_text(data, name, encoding)
    if "`" in text or "sep=" in text:
        # Keep the line numbers while dropping a code fence, or the line that tells Excel the separator.
        text = re.sub(r"(?m)^(```\w*|sep=.)[ \t]*(?=\r|$)", "", text)
    if not text.strip():
        raise InputError(f"{name} is empty")
    if Path(name).suffix.lower() in (".json", ".jsonl", ".ndjson") or re.match(r"\s*(\{|\[\s*\{)", text):
        return _from_json(text, name, known)
    shared = text.encode()  # StringIO would copy the text for each separator, at four bytes a character
    # Spaces also stand within names and titles, so they separate only where nothing else does.
    separators = ",;\t|" if re.search(r"[,;\t|]", text) else ", "
    return _best_grid([_lines(shared, separator, name) for separator in separators], name, known)


def table_of(objects: Iterable[tuple[int, Any]], name: str) -> Table:
    """Numbered JSON objects as a table."""
    columns: dict[str, None] = {}
    rows, problems = [], []
    for number, item in objects:
        if not isinstance(item, Mapping):
            problems.append(Problem("should be an object of column names and values", number))
            continue
        cells: dict[str, str] = {}
        for key, value in item.items():
            column = column_name(str(key))
            if isinstance(value, Mapping | list):
                problems.append(Problem("holds a list or an object; give one value", number, column))
            elif column in cells:
                problems.append(Problem("stands twice", number, column))
            else:
                cells[column] = _text(value)
        columns.update(dict.fromkeys(cells))
        rows.append(_row(number, cells, problems))
        _check_size(len(rows), len(columns), name)
    return _finished(tuple(columns), rows, problems, name)


@lru_cache(4096)
def column_name(header: str) -> str:
    """`Birth Date`, `birthDate` and `birth-date` are all `birth_date`."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", "_", unicodedata.normalize("NFKC", header))
    return re.sub(r"[^\w.]+", "_", words.replace("(s)", "s").lower()).strip("_.")


def _from_json(text: str, name: str, known: Collection[str]) -> Table | dict[str, Any]:
    lines = [(n, line) for n, line in enumerate(re.split(r"\r\n?|\n", text), 1) if line.strip()]
    one_each = all(re.fullmatch(r"\s*\{.*\}\s*", line) for _, line in lines[:2]) and len(lines) > 1
    if one_each or (Path(name).suffix.lower() in (".jsonl", ".ndjson") and lines[0][1].lstrip()[0] == "{"):
        return table_of(((n, _json_line(line, n, name)) for n, line in lines), name)
    content = parse_json(text, name)
    if isinstance(content, dict):
        lists = [
            value
            for value in content.values()
            if isinstance(value, list) and value and all(isinstance(item, dict) for item in value)
        ]
        if len(lists) != 1 or any(column_name(key) in known for key in content):
            return content
        content = lists[0]  # rows in a wrapper, as APIs return them
    if not isinstance(content, list):
        raise InputError(f"{name} should hold a list of objects, one for each row")
    return table_of(enumerate(content, 1), name)


def _json_line(line: str, number: int, name: str) -> Any:
    try:
        return orjson.loads(line)
    except orjson.JSONDecodeError as error:
        raise InputError(f"{name} is not valid JSON Lines", [Problem(error.msg, number)]) from error


def _lines(data: bytes, separator: str, name: str) -> Iterator[_Line]:
    text = io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True)
    start = 1
    try:
        for cells in reader:
            if reader.line_num > start and any(
                cell.count(separator) > 1 and re.search("[\r\n]", cell) for cell in cells
            ):
                cells.append(_OPEN_QUOTE)
            yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{name} cannot be read as CSV", [Problem(str(error), start)]) from error


def _sheets(data: bytes, name: str) -> dict[str, Iterator[_Line]]:
    import openpyxl  # slow to import; unlike faster readers, it tells which numbers show leading zeros

    def lines(sheet: Any) -> Iterator[_Line]:
        try:
            sheet.reset_dimensions()
            for number, row in enumerate(sheet.iter_rows(), 1):
                yield number, [_cell_text(cell) for cell in row]
        except Exception as error:
            raise InputError(f"{name} is a damaged XLSX workbook") from error

    try:
        if sum(item.file_size for item in zipfile.ZipFile(io.BytesIO(data)).infolist()) > 4 * MAX_BYTES:
            raise TooLargeError(f"{name} unpacks to more than {4 * MAX_BYTES // 2**20} MB")
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    except InputError:
        raise
    except Exception as error:  # openpyxl lets its parsers' many errors through
        raise InputError(f"{name} is not an XLSX workbook; save it as XLSX or CSV") from error
    return {sheet.title: lines(sheet) for sheet in book.worksheets if sheet.sheet_state == "visible"}


def _one_table(
    sheets: Mapping[str, Iterator[_Line]], name: str, known: Collection[str], wanted: str | None
) -> list[Iterator[_Line]]:
    """The sheet that is asked for, or the only one with rows under a header. A cover is passed over."""
    if wanted:
        if found := [lines for title, lines in sheets.items() if title.casefold() == wanted.casefold()]:
            return found
        raise InputError(f"{name} has no sheet '{wanted[:80]}'; {hint(wanted, sheets)}")
    tops = {title: _top(lines) for title, lines in sheets.items()}
    scores = {t: max((_score(c, known) for _, c in top[:-1]), default=(0, 0)) for t, top in tops.items()}
    # A sheet that explains the columns has one known name in a row, beside other text.
    least = min(2, max(scores.values(), default=(0, 0))[0])
    tables = [title for title, (hits, width) in scores.items() if hits and hits >= min(least, width)]
    if len(tables) > 1:
        raise SheetsError(f"{name} has tables on several sheets ({', '.join(tables)}); join them in one")
    return [chain(tops[title], sheets[title]) for title in tables or sheets]


def _cell_text(cell: Any) -> str:
    text = _text(cell.value)
    if isinstance(cell.value, int | float) and abs(cell.value) >= 1e15:  # Excel keeps 15 digits
        return f"{cell.value:.14E}"
    if isinstance(cell.value, int | float) and re.fullmatch("0+", cell.number_format):
        return text.zfill(len(cell.number_format))
    return text


def _text(value: Any) -> str:
    if isinstance(value, date):
        return (value.date() if isinstance(value, datetime) else value).isoformat()
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None or value != value else str(value)


def _best_grid(grids: Sequence[Iterator[_Line]], name: str, known: Collection[str]) -> Stream:
    """Of several readings of a file (separators, or sheets), the one with the most convincing header."""
    best: tuple[tuple[int, int], Iterator[_Line]] | None = None
    for grid in grids:
        top = _top(grid)
        for place, (_, cells) in enumerate(top):
            score = _score(cells, known)
            if score[0] and (best is None or score > best[0]):
                best = score, chain(top[place:], grid)
    if best is None:
        examples = ", ".join(list(known)[:6])
        raise InputError(f"{name} has no header row: no row names a known column, such as {examples}")
    return _from_grid(best[1], name)


def _top(lines: Iterator[_Line]) -> list[_Line]:
    return list(islice((line for line in lines if any(map(str.strip, line[1]))), _HEADER_WITHIN))


def _score(cells: Sequence[str], known: Collection[str]) -> tuple[int, int]:
    """How many of a row's cells are known column names, and how many are filled."""
    names = {column_name(cell[:200]) for cell in cells[: MAX_COLUMNS + 1]} - {""}
    return sum(column in known for column in names), len(names)


def _from_grid(lines: Iterator[_Line], name: str) -> Stream:
    header_number, header = next(lines)
    names = [column_name(cell) for cell in header]
    columns = tuple(filter(None, names))
    _check_size(0, len(columns), name)
    problems = [Problem("stands twice", header_number, c) for c, n in Counter(columns).items() if n > 1]

    def rows() -> Iterator[_Line]:
        # An unnamed first column is let through: it is the row index that pandas and R write.
        count, width, gaps = 0, len(names), not all(names[1:])
        for number, cells in lines:
            first = next(filter(None, map(str.strip, cells)), "")
            if not first or cells == header or (not count and _are_units(cells)):
                continue
            if cells[-1] == _OPEN_QUOTE:
                problems.append(Problem(_OPEN_QUOTE[1:], number))
            elif _TOTAL.fullmatch(first) and sum(bool(cell.strip()) for cell in cells) < len(columns):
                problems.append(Problem("looks like a totals row; remove it", number))
            elif len(cells) == 1 and len(columns) > 2:
                problems.append(Problem(f"has 1 cell, but the header has {len(columns)}", number))
            elif (gaps or len(cells) > width) and any(
                cell.strip() and (i >= width or (i and not names[i])) for i, cell in enumerate(cells)
            ):
                problems.append(
                    Problem("has a cell under no column name; quote text with a separator", number)
                )
            else:
                if (count := count + 1) > MAX_ROWS:
                    _check_size(count, 0, name)
                yield number, cells if len(cells) == width else [*cells, *[""] * width][:width]

    return Stream(names, rows(), problems)


def _are_units(cells: Sequence[str]) -> bool:
    """A line such as `(cm), (kg), dd/mm/yyyy` under the header is no person."""
    return all(_UNIT.fullmatch(cell) for cell in filter(None, map(str.strip, cells)))


def _row(number: int, cells: dict[str, str], problems: list[Problem]) -> Row:
    filled = {column: text for column, cell in cells.items() if (text := cell.strip())}
    for column, text in filled.items():
        if text[0] == "#" and SPREADSHEET_ERROR.fullmatch(text):
            problems.append(Problem(f"holds the spreadsheet error {text}", number, column))
    return Row(number, filled, tuple(column for column in cells if column not in filled))


def _check_size(rows: int, columns: int, name: str) -> None:
    if rows > MAX_ROWS or columns > MAX_COLUMNS:
        raise TooLargeError(f"{name} has more than {MAX_ROWS:,} rows or {MAX_COLUMNS} columns")


def _finished(columns: tuple[str, ...], rows: list[Row], problems: list[Problem], name: str) -> Table:
    if not rows and not problems:
        raise InputError(f"{name} has no rows below its header")
    return Table(columns, rows, tuple(problems), name)
