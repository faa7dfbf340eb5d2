"""Reads the rows of a metadata table."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from typing import Any

from specimen.core.errors import Problem, TooLargeError
from specimen.core.tables import LOST_DIGITS, Table, lost_digits
from specimen.people.dates import AmbiguousDateError, DateOrder, orders_shown
from specimen.plan.columns import Columns
from specimen.plan.request import MAX_ROWS

Tick = Callable[[int], None]
"""Is told how many rows or documents are about to be checked. It ends the check by raising."""
_NAMES = ("surname", "given_names")


@dataclass(frozen=True, slots=True)
class MetadataRow:
    """One row, read."""

    number: int
    given: dict[str, Any]

    def as_json(self) -> dict[str, Any]:
        return {key: v.isoformat() if isinstance(v, date) else v for key, v in sorted(self.given.items())}


@dataclass(frozen=True)
class Rows:
    entries: list[MetadataRow]
    headers: dict[str, str]
    """Key → the column that the user wrote for it."""
    problems: list[Problem]


def read_rows(table: Table, columns: Columns, order: DateOrder | None, tick: Tick) -> Rows:
    if len(table.rows) > MAX_ROWS:
        raise TooLargeError(f"{table.name} has more than {MAX_ROWS:,} rows; split it")
    problems = list(table.problems)
    keys: dict[str, str] = {}
    for column in table.columns:
        try:
            key = columns.key(column)
            if same := next((other for other, taken in keys.items() if taken == key), None):
                raise ValueError(f"means the same as the column {same}; remove one")
            keys[column] = key
        except ValueError as error:
            problems.append(Problem(str(error), column=f"column {column}"))
    orders = _date_orders(table, [c for c, key in keys.items() if key in columns.dates], order, problems)
    ambiguous: set[str] = set()
    entries = []
    for row in table.rows:
        tick(1)
        given = {}
        for column, text in row.cells.items():
            if column not in keys or columns.is_nothing(keys[column], text):
                continue
            try:
                if lost_digits(text):
                    raise ValueError(f"'{text[:40]}' {LOST_DIGITS}")
                given[keys[column]] = columns.read(keys[column], text, orders.get(column))
            except ValueError as error:
                if isinstance(error, AmbiguousDateError):  # once for a column is enough
                    if column in ambiguous:
                        continue
                    ambiguous.add(column)
                problems.append(Problem(str(error), row.number, column))
                tick(1)
        if any(given.get(name) for name in _NAMES):  # a name left empty beside the other: one name only
            given |= {keys[column]: "" for column in row.blank if keys.get(column) in _NAMES}
        entries.append(MetadataRow(row.number, given))
    return Rows(entries, {key: column for column, key in keys.items()}, problems)


def _date_orders(
    table: Table, columns: list[str], stated: DateOrder | None, problems: list[Problem]
) -> dict[str, DateOrder | None]:
    """A column is read one way throughout: as stated, as its own dates prove, or as the other columns' do."""
    if stated:
        return dict.fromkeys(columns, stated)
    shown = {column: orders_shown(row.cells.get(column, "") for row in table.rows) for column in columns}
    in_file = {order for orders in shown.values() for order in orders}
    orders: dict[str, DateOrder | None] = {}
    for column, own in shown.items():
        if len(own) > 1:
            mixed = f"mixes day-first ('{own['day-first']}') and month-first ('{own['month-first']}') dates"
            problems.append(Problem(mixed, column=f"column {column}"))
        orders[column] = next(iter(own)) if own else next(iter(in_file)) if len(in_file) == 1 else None
    return orders
