"""Declares parameters.

A group of parameters is a frozen dataclass whose fields are made by `number`, `integer`, `option`, `colour`,
`pale` or `custom`. Checks, draws, the annotation and the reference page all derive from that declaration.
"""

import dataclasses
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, TypeVar

from PIL import ImageColor

from specimen.core.distributions import Distribution, Scalar
from specimen.core.errors import hint
from specimen.core.randomness import unit

Group = TypeVar("Group")
_DARKEST_PALE = "#999999"
IdleWhile: TypeAlias = Mapping[str, Mapping[str, Scalar | Callable[[Any], bool]]]
"""A group's `IDLE_WHILE`: parameter → another → the value, or a test of it, at which the first is idle."""


@dataclass(frozen=True)
class Parameter:
    type: Literal["number", "integer", "option", "colour", "text"]
    default: Scalar | Distribution
    about: str
    unit: str = ""
    low: float = 0
    high: float = 0
    options: tuple[str, ...] = ()
    """All the values of an option; for a colour or text, examples far apart."""
    normalise: Callable[[str], str] | None = None

    @property
    def numeric(self) -> bool:
        return self.type in ("number", "integer")

    @property
    def extremes(self) -> tuple[Scalar, ...]:
        return (self.low, self.high) if self.numeric else self.options

    def read(self, value: Any) -> Scalar:
        """A value as a user gave it, in its one right form. Raises ValueError."""
        if self.numeric:
            number = read_number(value)
            if not self.low <= number <= self.high:
                raise ValueError(f"{number:g} is outside {self.low:g} to {self.high:g} {self.unit}".rstrip())
            if self.type == "integer" and number != int(number):
                raise ValueError(f"{number:g} is not a whole number")
            return int(number) if self.type == "integer" else number
        text = str(value).strip()
        if self.normalise:
            return self.normalise(text)
        if text.lower() not in self.options:
            raise ValueError(f"'{text[:80]}' is not an option; {hint(text, self.options)}")
        return text.lower()

    def check(self, choice: Any) -> Scalar | Distribution:
        """Like `read`, but also for a distribution, which must stay inside the range."""
        if not isinstance(choice, Distribution):
            return self.read(choice)
        if self.numeric:
            choice = choice.truncated(self.low, self.high)
        for value in choice.extremes():
            self.read(round(value) if self.type == "integer" and isinstance(value, float) else value)
        return choice

    def draw(self, choice: Scalar | Distribution, u: float) -> Scalar:
        if not isinstance(choice, Distribution):
            return choice
        value = choice.draw(u, whole=self.type == "integer")
        if self.numeric and not isinstance(value, str):
            value = min(max(value, self.low), self.high)  # rounding can cross an end of the range
        return self.read(value)


def read_number(value: Any) -> float:
    """A number, with a decimal point or comma."""
    try:
        number = float(value.replace(",", ".") if isinstance(value, str) else value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if isinstance(value, bool) or not math.isfinite(number):
        raise ValueError(f"'{str(value)[:80]}' is not a number")
    return number


def rgb(colour: str) -> tuple[int, int, int]:
    red, green, blue = ImageColor.getrgb(colour)[:3]
    return red, green, blue


def hex_colour(text: str) -> str:
    try:
        return "#{:02x}{:02x}{:02x}".format(*(min(level, 255) for level in rgb(text)))
    except ValueError:
        raise ValueError(f"'{text[:80]}' is not a colour; write it like #1a2b3c") from None


def _pale_colour(text: str) -> str:
    if min(rgb(written := hex_colour(text))) < min(rgb(_DARKEST_PALE)):
        raise ValueError(f"'{text[:80]}' is too dark for the legend; no channel may be below {_DARKEST_PALE}")
    return written


def _declare(parameter: Parameter) -> Any:
    return dataclasses.field(metadata={"parameter": parameter})


def number(default: float | Distribution, low: float, high: float, unit: str, about: str) -> Any:
    return _declare(Parameter("number", default, about, unit, low, high))


def integer(default: int | Distribution, low: int, high: int, unit: str, about: str) -> Any:
    return _declare(Parameter("integer", default, about, unit, low, high))


def option(default: str | Distribution, options: tuple[str, ...], about: str) -> Any:
    return _declare(Parameter("option", default, about, options=options))


def colour(default: str | Distribution, about: str) -> Any:
    return _declare(Parameter("colour", default, about, options=("#000000", "#ffffff"), normalise=hex_colour))


def pale(default: str | Distribution, about: str) -> Any:
    """A colour that stands in for white, and so must be light enough for a legend to show on it."""
    return _declare(
        Parameter("colour", default, about, options=(_DARKEST_PALE, "#ffffff"), normalise=_pale_colour)
    )


def custom(
    default: str | Distribution, examples: tuple[str, ...], normalise: Callable[[str], str], about: str
) -> Any:
    """Text that `normalise` checks."""
    return _declare(Parameter("text", default, about, options=examples, normalise=normalise))


def declared(group: type) -> dict[str, Parameter]:
    return {field.name: field.metadata["parameter"] for field in dataclasses.fields(group)}


def sample(group: type[Group], seed: int = 0, choices: Mapping[str, Any] | None = None) -> Group:
    """A group's values: `choices` where given, and the declared defaults for the rest."""
    parameters = declared(group)
    chosen = {name: parameters[name].check(choice) for name, choice in (choices or {}).items()}
    return group(**{
        name: parameter.draw(chosen.get(name, parameter.default), unit(seed, name))
        for name, parameter in parameters.items()
    })  # fmt: skip
