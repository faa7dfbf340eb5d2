"""Reads dates as people write them, and prints them as templates ask."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date, timedelta
from typing import Literal

DateOrder = Literal["day-first", "month-first"]
MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")

_TIME = re.compile(r"[T ]\d{1,2}:\d\d(:\d\d(\.\d+)?)? ?([AP]M)? ?(Z|UTC|[+-]\d\d:?\d\d)?$")
_ISO = re.compile(r"(19|20)\d\d-\d\d-\d\d")
_YEAR_FIRST = re.compile(r"(\d{4})[-/. ] ?(\d\d?)[-/. ] ?(\d\d?)\.?|((?:19|20)\d\d)(\d\d)(\d\d)")
_YEAR_LAST = re.compile(r"(\d\d?)[-/. ] ?(\d\d?)[-/. ] ?(\d{4}|\d\d)")
_DAY_MONTH_NAME = re.compile(r"(\d\d?)(?:ST|ND|RD|TH)?[-/. ]*([A-Z]{3})[A-Z]*[-/., ]*(\d{4}|\d\d)")
_MONTH_NAME_DAY = re.compile(r"([A-Z]{3})[A-Z]*[-/. ]*(\d\d?)(?:ST|ND|RD|TH)?[-/., ]+(\d{4}|\d\d)")
_SPREADSHEET_DAY = re.compile(r"\d{1,5}(\.\d+)?")
_FORMAT_TOKEN = re.compile("YYYY|YY|MMM|MM|DD")


class AmbiguousDateError(ValueError):
    """Day and month could be either way round."""


def orders_shown(texts: Iterable[str]) -> dict[DateOrder, str]:
    """The orders that some date proves, each with the first date that proves it."""
    shown: dict[DateOrder, str] = {}
    for text in texts:
        if not _ISO.fullmatch(text) and (parts := _YEAR_LAST.fullmatch(_bare(text))):
            first, second = int(parts[1]), int(parts[2])
            if second <= 12 < first <= 31:
                shown.setdefault("day-first", text)
            elif first <= 12 < second <= 31:
                shown.setdefault("month-first", text)
    return shown


def read_date(text: str, order: DateOrder | None, latest: date) -> date:
    """Raises ValueError. A year of two digits is the last such year that is not after `latest`."""
    if _ISO.fullmatch(text):
        with suppress(ValueError):  # the long way words the error
            return date.fromisoformat(text)
    bare = _bare(text)
    if _SPREADSHEET_DAY.fullmatch(bare):
        if float(bare) < 61 or 1900 <= float(bare) <= 2100:
            raise ValueError(f"'{text}' is not a whole date; write it like 1984-03-17")
        return date(1899, 12, 30) + timedelta(int(float(bare)))
    if parts := _YEAR_FIRST.fullmatch(bare):
        year, month, day = filter(None, parts.groups())
    elif (parts := _DAY_MONTH_NAME.fullmatch(bare)) and parts[2] in MONTHS:
        day, month, year = parts[1], str(MONTHS.index(parts[2]) + 1), parts[3]
    elif (parts := _MONTH_NAME_DAY.fullmatch(bare)) and parts[1] in MONTHS:
        day, month, year = parts[2], str(MONTHS.index(parts[1]) + 1), parts[3]
    elif parts := _YEAR_LAST.fullmatch(bare):
        day, month, year = parts.groups()
        if order is None and int(day) != int(month) and max(int(day), int(month)) <= 12:
            raise AmbiguousDateError(
                f"day and month are ambiguous in '{text}'; set date_order (--date-order) to day-first or "
                "month-first, or write dates like 1984-03-17"
            )
        if order == "month-first":
            day, month = month, day
    else:
        raise ValueError(f"'{text[:80]}' is not a date; write it like 1984-03-17")
    full_year = int(year)
    if len(year) == 2:
        full_year = latest.year - (latest.year - full_year) % 100
        if (full_year, int(month), int(day)) > (latest.year, latest.month, latest.day):
            full_year -= 100
    try:
        if 1880 <= full_year <= 2200:
            return date(full_year, int(month), int(day))
    except ValueError:
        pass
    how = f", read {order}" if order and _YEAR_LAST.fullmatch(bare) else ""
    raise ValueError(f"'{text}' is not a date of the calendar between 1880 and 2200{how}")


def format_date(day: date, pattern: str, months: Sequence[str] | None = None, padded: bool = True) -> str:
    parts = {
        "YYYY": f"{day.year:04}",
        "YY": f"{day.year % 100:02}",
        "MMM": (months or MONTHS)[day.month - 1],
        "MM": f"{day.month:02}" if padded else str(day.month),
        "DD": f"{day.day:02}" if padded else str(day.day),
    }
    return _FORMAT_TOKEN.sub(lambda token: parts[token[0]], pattern)


def printed_date(text: str, pattern: str, months: Sequence[str] | None, latest_year: int) -> date | None:
    """Undoes `format_date`. None if the text is no date in that pattern."""
    names = list(months or MONTHS)
    parts = {"YYYY": r"(\d{4})", "YY": r"(\d\d)", "MMM": f"({'|'.join(map(re.escape, names))})"}
    wanted = _FORMAT_TOKEN.sub(lambda token: parts.get(token[0], r"(\d\d?)"), re.escape(pattern))
    if not (found := re.fullmatch(wanted, text)):
        return None
    read = dict(zip(_FORMAT_TOKEN.findall(pattern), found.groups(), strict=True))
    year = int(read.get("YYYY") or latest_year - (latest_year - int(read.get("YY", latest_year))) % 100)
    month = names.index(read["MMM"]) + 1 if "MMM" in read else int(read.get("MM", 1))
    try:
        return date(year, month, int(read.get("DD", 1)))
    except ValueError:
        return None


def add_years(day: date, years: int) -> date:
    """29 February becomes the 28th where it must."""
    try:
        return day.replace(year=day.year + years)
    except ValueError:
        return day.replace(year=day.year + years, day=28)


def age_on(day: date, birth: date) -> int:
    return day.year - birth.year - ((day.month, day.day) < (birth.month, birth.day))


def _bare(text: str) -> str:
    return _TIME.sub("", unicodedata.normalize("NFKC", text[:80]).upper().strip())
