"""Reads what a folder says about its faces: an index table, or the prompts of Faker's publisher."""

import json
import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from unicodedata import normalize

from specimen.core.errors import InputError, Problem
from specimen.core.files import read_limited
from specimen.core.tables import TABLE_SUFFIXES, Row, read_table
from specimen.people.attributes import READERS
from specimen.people.portraits.model import OLDEST, Portrait
from specimen.people.portraits.regions import region_of

FAKER_SEXES = {"female": "F", "male": "M"}
MAX_METADATA_BYTES = 64_000

_REQUIRED = ("file", "sex", "age", "group")
_OPTIONAL = ("id", "eye_colour")
_OTHER_HEADERS = {"file_name": "file", "filename": "file", "gender": "sex", "eye_color": "eye_colour"}
_PROMPT = re.compile(r"\b([0-9]{1,3})-year-old (woman|man|girl|boy) from (.+)")


@dataclass(frozen=True)
class IndexRow:
    file: str  # from the folder, with forward slashes
    portrait: Portrait


def read_index(folder: Path) -> list[IndexRow]:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    tables = sorted(
        path
        for path in folder.iterdir()
        # A licence is often a .txt, and Excel keeps a ~$ file beside an open workbook.
        if path.suffix.lower() in TABLE_SUFFIXES - {".txt"} and path.is_file() and path.name[0] not in ".~"
    )
    named = [path for path in tables if path.stem.lower() == "index"]
    if not named and any((folder / sex / "metadata").is_dir() for sex in FAKER_SEXES):
        entries = _from_prompts(folder)  # the publisher's repository also has a package.json
    elif len(found := named or tables) == 1:
        entries = _from_table(folder, found[0])
    elif found:
        names = ", ".join(path.name for path in found)
        raise InputError(f"{folder} has several tables ({names}); call only one of them index")
    else:
        raise InputError(f"{folder} has no index; add an index.csv with the columns {', '.join(_REQUIRED)}")
    if not entries:
        raise InputError(f"the index of {folder} lists no portraits")
    return entries


def _from_table(folder: Path, path: Path) -> list[IndexRow]:
    table = read_table(path, (*_REQUIRED, *_OPTIONAL, *_OTHER_HEADERS))
    headers = {_OTHER_HEADERS[name]: name for name in table.columns if name in _OTHER_HEADERS}
    headers.update((name, name) for name in table.columns)
    if missing := [name for name in _REQUIRED if name not in headers]:
        found = ", ".join(table.columns)
        raise InputError(f"{path.name} needs the columns {', '.join(missing)}; it has {found}")

    entries, problems = [], list[Problem]()
    first_rows: dict[tuple[str, str], int] = {}
    spellings: dict[str, str] = {}  # groups match in any letter case, so each keeps its first spelling
    for row in table.rows:
        cells = _read_row(folder, row, headers, problems)
        if "file" in cells:
            cells.setdefault("id", normalize("NFC", str(PurePosixPath(cells["file"]).with_suffix(""))))
        for name in ("file", "id"):
            if (
                name in cells
                and (first := first_rows.setdefault((name, cells[name]), row.number)) != row.number
            ):
                problems.append(Problem(f"'{cells[name]}' is already in row {first}", row.number, name))
                break
        if not problems:
            group = spellings.setdefault(cells["group"].casefold(), cells["group"])
            portrait = Portrait(cells["id"], cells["sex"], int(cells["age"]), group, cells.get("eye_colour"))
            entries.append(IndexRow(cells["file"], portrait))
    if problems:
        raise InputError(f"{path.name} has bad rows", problems)
    return entries


def _read_row(folder: Path, row: Row, headers: dict[str, str], problems: list[Problem]) -> dict[str, str]:
    cells = {}
    for name in (*_REQUIRED, *_OPTIONAL):
        text = row.cells.get(headers.get(name, name))
        try:
            if text is None:
                if name in _REQUIRED:
                    raise ValueError("is empty")
            elif name == "file":
                cells[name] = _file_within(folder, text)
            else:
                cells[name] = str(READERS["portrait" if name == "id" else name](text))
        except ValueError as error:
            problems.append(Problem(str(error), row.number, headers[name]))
    return cells


def _file_within(folder: Path, text: str) -> str:
    root = folder.resolve()
    try:
        # macOS writes an accent in a file's name as a character of its own.
        for name in (text, normalize("NFC", text), normalize("NFD", text)):
            path = (root / name.replace("\\", "/")).resolve()
            if not path.is_relative_to(root):
                raise ValueError(f"'{text[:200]}' lies outside the folder; copy the file into it")
            if path.is_file():
                return path.relative_to(root).as_posix()
    except (OSError, RuntimeError):  # a name that is too long, or a loop of links
        pass
    raise ValueError(f"'{text[:200]}' is not a file in the folder")


def _from_prompts(folder: Path) -> list[IndexRow]:
    entries, problems = [], []
    for sex in FAKER_SEXES:
        for path in sorted((folder / sex / "metadata").glob("[!.]*.json")):
            name = f"{sex}/metadata/{path.name}"
            try:
                data = read_limited(folder / _file_within(folder, name), MAX_METADATA_BYTES)
                portrait = from_prompt(f"{sex}-{path.stem}", data)
                entries.append(IndexRow(_file_within(folder, f"{sex}/512/{path.stem}.jpg"), portrait))
            except (ValueError, InputError) as error:
                problems.append(Problem(str(error), column=name))
    if problems:
        raise InputError(f"{folder} has bad metadata", problems)
    return entries


def from_prompt(id: str, metadata: bytes) -> Portrait:
    """The portrait that one of Faker's metadata files describes. Raises ValueError."""
    try:
        found = _PROMPT.search(json.loads(metadata)["prompt"])
    except (ValueError, KeyError, TypeError, RecursionError):
        found = None
    if not found or int(found[1]) > OLDEST:
        raise ValueError("has no prompt such as 'a 22-year-old woman from Peru'")
    if (region := region_of(found[3])) is None:
        raise ValueError(f"'{found[3][:80]}' is not a known country")
    return Portrait(id, "F" if found[2] in ("woman", "girl") else "M", int(found[1]), region, None)
