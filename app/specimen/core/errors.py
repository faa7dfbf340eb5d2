"""Errors that a user can act on."""

import difflib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

SHOWN_PROBLEMS = 50
_NAME_RULE = re.compile(re.escape("^[a-z0-9][a-z0-9_-]{0,") + r"(\d+)\}\$")
_UNION_TAG = re.compile(r"[\[<]|^(bool|int|float|str|constrained-str)$")


@dataclass(frozen=True)
class Problem:
    """One thing wrong with an input. `row` counts as the user's editor does; `column` may be a field."""

    message: str
    row: int | None = None
    column: str | None = None

    def __str__(self) -> str:
        place = [f"row {self.row}"] if self.row is not None else []
        if self.column is not None:
            place.append(f"column {self.column}" if place else self.column)
        return f"{', '.join(place)}: {self.message}" if place else self.message


class SpecimenError(Exception):
    """A failure with a message for the user: exit status 1."""


class InputError(SpecimenError):
    """The input is at fault: exit status 2, HTTP 422."""

    def __init__(self, message: str, problems: Sequence[Problem] = ()) -> None:
        super().__init__(message)
        self.message = message
        self.problems = tuple(problems)

    def __str__(self) -> str:
        lines = [self.message, *(f"  {problem}" for problem in self.problems[:SHOWN_PROBLEMS])]
        if len(self.problems) > SHOWN_PROBLEMS:
            lines.append(f"  and {len(self.problems) - SHOWN_PROBLEMS} more (--json lists all)")
        return "\n".join(lines)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.message, self.problems)


class TooLargeError(InputError):
    """The input is past a stated limit: HTTP 413."""


def problems_of(error: Any) -> list[Problem]:
    """The findings of a Pydantic validation error, each under the dotted name of its key."""
    return [
        Problem(
            _in_words(e),
            column=".".join(str(part) for part in e["loc"] if not _UNION_TAG.search(str(part))) or None,
        )
        for e in error.errors()
    ]


def _in_words(fault: dict[str, Any]) -> str:
    if fault["type"] == "extra_forbidden":
        return "is not a known key"
    if fault["type"] == "string_pattern_mismatch" and (name := _NAME_RULE.fullmatch(fault["ctx"]["pattern"])):
        return f"is not a name: use up to {int(name[1]) + 1} small letters, digits, '-' and '_'"
    return fault["msg"].removeprefix("Value error, ")


def hint(name: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest known one, or the choices."""
    choices = sorted(known)
    if near := difflib.get_close_matches(name[:100], choices, n=1, cutoff=0.7):
        return f"did you mean '{near[0]}'?"
    if not choices:
        return "there are none yet"
    return "choose from " + ", ".join(choices[:30]) + (", …" if len(choices) > 30 else "")
