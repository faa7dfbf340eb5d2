"""Distributions, as requests and templates write them."""

import random
import re
import string
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from functools import cached_property, lru_cache
from itertools import accumulate
from statistics import NormalDist
from typing import Annotated, Any, Self, TypeAlias

from pydantic import Discriminator, Field, Tag, model_validator

from specimen.core.options import Strict

Scalar: TypeAlias = bool | int | float | str
Weight = Annotated[float, Field(ge=0, le=1e12)]
_KINDS = ("constant", "choice", "uniform", "normal", "mixture", "pattern")
_PATTERN_TOKEN = re.compile(r"\\(.)|\[([^\]]+)\]|(.)", re.DOTALL)
_WILDCARDS = {"#": string.digits, "?": string.ascii_uppercase}
_STANDARD = NormalDist()


class Normal(Strict):
    mean: float
    sd: float = Field(gt=0)
    min: float | None = Field(None, description="Truncates below")
    max: float | None = Field(None, description="Truncates above")

    @model_validator(mode="after")
    def _holds_values(self) -> Self:
        low, high = self._mass()
        if high - low < 1e-9:
            raise ValueError("min and max leave no values near the mean")
        return self

    def _mass(self) -> tuple[float, float]:
        return (
            0 if self.min is None else _STANDARD.cdf((self.min - self.mean) / self.sd),
            1 if self.max is None else _STANDARD.cdf((self.max - self.mean) / self.sd),
        )

    def quantile(self, u: float) -> float:
        low, high = self._mass()
        return self.mean + self.sd * _STANDARD.inv_cdf(min(max(low + u * (high - low), 1e-15), 1 - 1e-15))


class Distribution(Strict):
    """Exactly one of `constant`, `choice`, `uniform`, `normal`, `mixture` and `pattern`."""

    constant: Scalar | None = None
    choice: list[Scalar] | dict[str, Weight] | None = Field(
        None, min_length=1, description="A list of values, or value → weight"
    )
    weights: list[Weight] | None = Field(None, description="One for each value of a `choice` list")
    uniform: tuple[int, int] | tuple[float, float] | tuple[date, date] | None = Field(
        None, description="Lowest and highest: numbers or ISO dates"
    )
    normal: Normal | None = None
    mixture: list["Distribution"] | None = Field(None, min_length=1, max_length=100)
    weight: Weight | None = Field(None, description="This part's weight in a `mixture`")
    pattern: str | None = Field(
        None, min_length=1, max_length=200, description="`#` a digit, `?` a capital, `[ABC]` one of those"
    )
    quota: bool = Field(False, description="Give each value its exact share, instead of sampling")

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if sum(getattr(self, kind) is not None for kind in _KINDS) != 1:
            raise ValueError(f"a distribution has exactly one of: {', '.join(_KINDS)}")
        if self.weights is not None and (
            not isinstance(self.choice, list) or len(self.weights) != len(self.choice)
        ):
            raise ValueError("weights need a choice list of the same length")
        if (self.choice or self.mixture) and self._cumulative[-1] <= 0:
            raise ValueError("the weights add up to zero")
        if self.uniform and self.uniform[0] > self.uniform[1]:  # type: ignore[operator]
            raise ValueError("uniform takes the lowest value first")
        if self.pattern and self.quota:
            raise ValueError("a pattern has no quota")
        if any(part.quota for part in self.mixture or ()):
            raise ValueError("put quota on the mixture, not on its parts")
        return self

    @cached_property
    def _cumulative(self) -> list[float]:
        if self.mixture:
            return list(accumulate(1 if part.weight is None else part.weight for part in self.mixture))
        if isinstance(self.choice, dict):
            return list(accumulate(self.choice.values()))
        return list(accumulate(self.weights or [1.0] * len(self.choice or ())))

    @cached_property
    def _choices(self) -> list[Scalar]:
        return list(self.choice or ())

    def draw(self, u: float, *, whole: bool | None = None, spare: float | None = None) -> Scalar:
        """The value at quantile `u`, so that evenly spaced `u` give exact shares.

        `whole` asks for integers; left out, a uniform between integers gives them. A pattern is filled
        from `spare` where `u` is not random.
        """
        if self.choice:
            return self._choices[pick(self._cumulative, u)[0]]
        if self.mixture:
            index, rest = pick(self._cumulative, u)
            return self.mixture[index].draw(rest, whole=whole, spare=spare)
        if self.uniform:
            return _uniform(self.uniform, u, whole)
        if self.normal:
            value = self.normal.quantile(u)
            return round(value) if whole else round(value, 4)
        if self.pattern:
            chance = random.Random(u if spare is None else spare).random
            return "".join(slot[int(chance() * len(slot))] for slot in _slots(self.pattern))
        assert self.constant is not None
        return self.constant

    def extremes(self) -> Iterator[Scalar]:
        """Values to check in advance: every listed one, and the ends of every range."""
        if self.choice:
            yield from self._choices
        elif self.mixture:
            for part in self.mixture:
                yield from part.extremes()
        elif self.uniform:
            yield from (end.isoformat() if isinstance(end, date) else end for end in self.uniform)
        elif self.normal:
            ends = (self.normal.min, self.normal.max)
            yield from [end for end in ends if end is not None] or [self.normal.mean]
        else:
            yield self.draw(0.5)

    def truncated(self, low: float, high: float) -> "Distribution":
        """The same, with the open ends of its normal distributions closed."""
        if self.mixture:
            return self.model_copy(update={"mixture": [part.truncated(low, high) for part in self.mixture]})
        if not self.normal:
            return self
        ends = {"min": low, "max": high} | self.normal.model_dump(exclude_none=True)
        if not low <= self.normal.mean <= high:
            raise ValueError(f"the mean {self.normal.mean:g} is outside {low:g} to {high:g}")
        return self.model_copy(update={"normal": Normal(**ends)})


def _form(value: Any) -> str | None:
    if value is None or isinstance(value, list):
        return None
    return "<distribution>" if isinstance(value, dict | Distribution) else "<value>"


Choice: TypeAlias = Annotated[
    Annotated[Scalar, Tag("<value>")] | Annotated[Distribution, Tag("<distribution>")],
    Discriminator(
        _form,
        custom_error_type="choice",
        custom_error_message='should be one value, or a distribution such as {"choice": ["a", "b"]}',
    ),
]
"""One value, or a distribution of them."""


def uniform(low: float, high: float) -> Distribution:
    return Distribution(uniform=(low, high))


def weighted(weights: dict[Any, float]) -> Distribution:
    return Distribution(choice=list(weights), weights=list(weights.values()))


def sometimes(share: float, low: float, high: float, otherwise: float = 0) -> Distribution:
    """Uniform for a share of the draws, and `otherwise` for the rest."""
    return mixed((1 - share, otherwise, otherwise), (share, low, high))


def mixed(*parts: tuple[float, float, float]) -> Distribution:
    """Each part is a share of the draws, and the ends of its range."""
    return Distribution(
        mixture=[
            Distribution(uniform=(low, high), weight=share)
            if low < high
            else Distribution(constant=low, weight=share)
            for share, low, high in parts
        ]
    )


def pick(cumulative: Sequence[float], u: float) -> tuple[int, float]:
    """The index that quantile `u` falls on, and the quantile within that index's share."""
    target = u * cumulative[-1]
    index = min(bisect_right(cumulative, target), len(cumulative) - 1)
    start = cumulative[index - 1] if index else 0
    return index, (target - start) / (cumulative[index] - start)


def _uniform(ends: tuple[Any, Any], u: float, whole: bool | None) -> Scalar:
    low, high = ends
    if isinstance(low, date):
        return (low + timedelta(int(u * ((high - low).days + 1)))).isoformat()
    if whole or (whole is None and isinstance(low, int)):
        return round(low) + int(u * (round(high) - round(low) + 1))
    return round(low + u * (high - low), 4)


@lru_cache(256)
def _slots(pattern: str) -> list[str]:
    """For each character of a value, what it may be."""
    return [
        escaped
        or re.sub(r"(.)-(.)", lambda m: "".join(map(chr, range(ord(m[1]), ord(m[2]) + 1))) or m[0], listed)
        or _WILDCARDS.get(plain, plain)
        for escaped, listed, plain in _PATTERN_TOKEN.findall(pattern)
    ]
