"""Joins a metadata file to a request."""

from typing import Any

from specimen.core.errors import InputError
from specimen.core.files import EncodingError
from specimen.core.tables import SheetsError, Table, column_name, parse_content, table_of
from specimen.plan.columns import HEADERS
from specimen.plan.request import Request, read_request

_DESIGN_KEYS = ("people", "balance", "matched", "parameters", "count", "rows")


def with_metadata(request: Request, data: bytes, name: str) -> tuple[Request, Table | None]:
    """The file holds rows of people, or one JSON object of distributions."""
    try:
        content = parse_content(data, name, HEADERS, request.encoding, request.sheet)
    except EncodingError as error:
        raise InputError(f"{error.message}, or name its encoding with --encoding") from error
    except SheetsError as error:
        raise InputError(f"{error.message}, or choose one with --sheet") from error
    if request.encoding or request.sheet:  # the same people make the same batch, however they were saved
        request = read_request(request.model_dump(exclude_unset=True, exclude={"encoding", "sheet"}))
    if isinstance(content, dict) and (rows := _rows_by_column(content)):
        content = table_of(enumerate(rows, 1), name)
    if isinstance(content, Table):
        if request.rows:
            raise InputError("the request has rows already; give either those or a metadata file")
        return request, content
    given = request.model_dump(exclude_unset=True)
    stated = {key: content.pop(key) for key in _DESIGN_KEYS if key in content}
    if not content and not stated:
        raise InputError(f"{name} holds neither rows nor distributions")
    if misplaced := sorted(content.keys() & Request.model_fields.keys()):
        raise InputError(f"{name} sets '{misplaced[0]}', which belongs in the request (--request)")
    if (
        not stated
        and not any(isinstance(value, dict | list) for value in content.values())
        and not request.count
    ):
        return request, table_of([(1, content)], name)  # one person
    for key, value in (*stated.items(), ("people", content)):
        merge = isinstance(value, dict) and isinstance(given.get(key, {}), dict)
        given[key] = value | given.get(key, {}) if merge else given.get(key) or value
    return read_request(given), None


def _rows_by_column(content: dict[str, Any]) -> list[dict[str, Any]]:
    """Rows from an object of columns, each keyed by row number, as pandas saves a table."""
    columns = list(content.values())
    if not any(column_name(key) in HEADERS for key in content) or not all(
        isinstance(column, dict) and column and all(map(str.isdigit, column)) for column in columns
    ):
        return []
    return [{name: column.get(row) for name, column in content.items()} for row in columns[0]]
