"""A request for a batch as it was sent: checked at once if that is quick, and otherwise by a worker."""

import io
import re
import zipfile
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import IO, Any

import orjson

from specimen.core.errors import TooLargeError
from specimen.core.library import Library
from specimen.core.tables import Table
from specimen.jobs.inputs import parse_request
from specimen.plan.metadata import with_metadata
from specimen.plan.records import Plan
from specimen.plan.request import MAX_ROWS, Request, read_request
from specimen.plan.resolve import TRIED, make_plan
from specimen.plan.rows import Tick

FOLDER = "submitted"
QUICK_BYTES, QUICK_CELLS = 4 * 2**20, 100_000
"""What can be parsed in about a third of a second."""
_QUICK_WORKBOOK_BYTES = 2**20
_LINE = re.compile(rb'\n[ \t,;|"]*[^\s,;|"]')
_OBJECT = re.compile(rb"\}\s*,?\s*\{")
_JSON = re.compile(rb"\s*(\xef\xbb\xbf|\xff\xfe)?\s*[\[{]")


@dataclass(frozen=True)
class BatchSubmission:
    body: bytes
    fields: dict[str, Any]
    """Keys of the request that came beside the body, and outrank it."""
    metadata: bytes | None = None
    name: str = ""
    """The metadata file's."""

    @property
    def quick_to_read(self) -> bool:
        return is_quick_to_read(self.body) and is_quick_to_read(self.metadata or b"")

    def refuse_too_many_rows(self) -> None:
        """By counting, without parsing. What slips through is refused when it is read."""
        for data in (self.body, self.metadata or b""):
            starts = (_OBJECT if _JSON.match(data) else _LINE).finditer(data)
            # A first object has no other before it, as a header has no line.
            most = MAX_ROWS - bool(_JSON.match(data))
            if not data.startswith(b"PK\3\4") and next(islice(starts, most, None), None):
                raise TooLargeError(f"a batch has at most {MAX_ROWS:,} rows; divide the file")

    def read(self) -> tuple[Request, Table | None]:
        request = read_request(parse_request(self.body) | self.fields)
        return (request, None) if self.metadata is None else with_metadata(request, self.metadata, self.name)

    def plan(self, library: Library, max_images: int, tick: Tick, tries: int = TRIED) -> Plan:
        request, table = self.read()
        count = request.count or len(table.rows if table else request.rows or ())
        if request.paired and not (table or request.rows):  # each share may round down by one
            count += max(0, int(count * _attacked(request)) - len(request.attacks))
        check_size(request, count, max_images)
        return make_plan(request, library, table, tries=tries, tick=tick)

    def files(self) -> dict[str, IO[bytes]]:
        """For the store."""
        rest = orjson.dumps({"fields": self.fields, "name": None if self.metadata is None else self.name})
        parts = {"body": self.body, "metadata": self.metadata or b"", "rest": rest}
        return {f"{FOLDER}/{name}": io.BytesIO(data) for name, data in parts.items()}

    @classmethod
    def of_files(cls, body: bytes, metadata: bytes, rest: bytes) -> "BatchSubmission":
        known = orjson.loads(rest)
        return cls(body, known["fields"], None if known["name"] is None else metadata, known["name"] or "")


def is_quick_to_read(data: bytes) -> bool:
    if data.startswith(b"PK\3\4") and len(data) <= _QUICK_WORKBOOK_BYTES:
        with suppress(zipfile.BadZipFile, ValueError, NotImplementedError):  # its reader says what is wrong
            return (
                sum(one.file_size for one in zipfile.ZipFile(io.BytesIO(data)).infolist())
                <= _QUICK_WORKBOOK_BYTES
            )
        return True
    if data.startswith(b"PK\3\4") or len(data) > QUICK_BYTES:
        return False
    line_ends = max(data.count(b"\n"), data.count(b"\r"))
    return line_ends + sum(map(data.count, b",;\t|")) <= QUICK_CELLS


def check_size(request: Request, documents: int, max_images: int) -> None:
    if documents * len(request.views) * len(request.sides) > max_images:
        raise TooLargeError(f"a batch has at most {max_images:,} images; ask for several, with other seeds")


def _attacked(request: Request) -> float:
    return sum(share for kind, share in request.attacks.items() if kind.lower() != "none")
