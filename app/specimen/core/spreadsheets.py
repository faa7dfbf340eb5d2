"""Writes CSV in which users' text stays text."""

import csv
import io
from collections.abc import Iterable

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def defused(cell: object) -> object:
    """Text that a spreadsheet would run gets a leading apostrophe; a negative number is left alone."""
    if not isinstance(cell, str) or not (cell.startswith(_FORMULA_STARTS) or cell.lstrip().startswith("=")):
        return cell
    return cell if cell[0] == "-" and cell[1:].replace(".", "", 1).isdecimal() else f"'{cell}"


def csv_line(cells: Iterable[object]) -> bytes:
    csv.writer(line := io.StringIO()).writerow(map(defused, cells))
    return line.getvalue().encode()
