"""Works out how a field's dates are written."""

import importlib
import pkgutil
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cache

import faker.providers.date_time
from anyascii import anyascii

from specimen.people.dates import MONTHS

ORDERS = ("DMY", "MDY", "YMD")
_ENGLISH = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
_PARTS = re.compile(r"(\d+)(\W*)(\d+|[^\W\d]+\.?(?: ?/ ?[^\W\d]+\.?)?)(\W*)(\d+)(\W{0,2})")
_NAME_FIRST = re.compile(r"([^\W\d]+)(\W*)(\d+)(\W+)(\d+)(\W{0,2})")
_AGREEING = 0.7
"""The share of values that must be dates: some cards say "permanent", and annotators mistype."""
_CENTURY_TURNS = 2050


@dataclass(frozen=True)
class DateStyle:
    order: str
    format: str
    months: list[str] | None
    padded: bool
    days: list[date] = field(repr=False)


def date_styles(values: Sequence[str], *, compact: bool) -> list[DateStyle]:
    """Every order of day, month and year that the values allow. `compact` allows dates of digits alone."""
    readings = {order: [one for value in values if (one := _read(value, order, compact))] for order in ORDERS}
    most = max(map(len, readings.values()))
    styles = []
    for order, found in readings.items():
        if len(found) == most and most >= max(1, _AGREEING * len(values)):
            pattern = Counter(one.format for one in found).most_common(1)[0][0]
            months = _month_names([(one.day.month, one.month) for one in found if one.month])
            styles.append(
                DateStyle(
                    order, pattern, months, all(one.padded for one in found), [one.day for one in found]
                )
            )
    return styles


@dataclass(frozen=True)
class _Reading:
    day: date
    format: str
    month: str
    """As it was written, if in letters."""
    padded: bool


def _read(value: str, order: str, compact: bool) -> _Reading | None:
    if value.isdecimal():
        if not compact or len(value) not in (6, 8):
            return None
        first = len(value) - 4 if order == "YMD" else 2
        parts, gaps = (value[:first], value[first : first + 2], value[first + 2 :]), ("", "", "")
    elif match := _PARTS.fullmatch(value) or _NAME_FIRST.fullmatch(value):
        parts, gaps = (match[1], match[3], match[5]), (match[2], match[4], match[6])
    else:
        return None
    day, month, year = (parts[order.index(letter)] for letter in "DMY")
    named = not month.isdecimal()
    if not (day + year).isdecimal() or len(day) > 2 or len(year) not in (2, 4):
        return None
    if not named and (len(month) > 2 or bool(gaps[0]) != bool(gaps[1])):
        return None
    full_year = int(year) if len(year) == 4 else _CENTURY_TURNS - (_CENTURY_TURNS - int(year)) % 100
    try:
        found = date(full_year, _month_number(month) if named else int(month), int(day))
    except ValueError:
        return None
    tokens = {"D": "DD", "M": "MMM" if named else "MM", "Y": "Y" * len(year)}
    pattern = "".join(tokens[letter] + gap for letter, gap in zip(order, gaps, strict=True))
    padded = len(day) == 2 and (named or len(month) == 2)
    return _Reading(found, pattern, month if named else "", padded) if 1880 <= full_year <= 2200 else None


def _month_number(written: str) -> int:
    """0 if no language has it."""
    for word in re.findall(r"[^\W\d]+", written):
        for names in _calendars():
            if _key(word) in (keys := [_key(name) for name in names]):
                return keys.index(_key(word)) + 1
    return 0


def _month_names(written: Sequence[tuple[int, str]]) -> list[str] | None:
    """All twelve, in the languages and the case of those seen; English for a language that is not known."""
    if not written:
        return None
    first = written[0][1]
    columns = []
    for place, example in enumerate(re.findall(r"[^\W\d]+", first)):
        seen = [
            (n, _key(word))
            for n, text in written
            for word in re.findall(r"[^\W\d]+", text)[place : place + 1]
        ]
        names = next(
            (names for names in _calendars() if all(_key(names[n - 1]) == w for n, w in seen)), MONTHS
        )
        case = str.upper if example.isupper() else str.lower if example.islower() else str.capitalize
        columns.append([case(name) for name in names])
    frame = re.sub(r"[^\W\d]+", "{}", first)
    return [frame.format(*names) for names in zip(*columns, strict=True)]


def _key(name: str) -> str:
    return anyascii(name).upper()


def _calendars() -> Iterator[Sequence[str]]:
    yield MONTHS
    yield _ENGLISH
    yield from _other_calendars()


@cache
def _other_calendars() -> list[Sequence[str]]:
    calendars: list[Sequence[str]] = []
    for module in pkgutil.iter_modules(faker.providers.date_time.__path__):
        provider = importlib.import_module(f"faker.providers.date_time.{module.name}").Provider
        if len(names := list(getattr(provider, "MONTH_NAMES", {}).values())) == 12:
            calendars += [[name[:length] for name in names] for length in (3, 4, None)]
    return calendars
