"""The request's distributions, balance and matching: what is asked of each unit."""

import math
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from itertools import accumulate, pairwise
from typing import Any

from specimen.attacks.registry import NONE
from specimen.core.distributions import Distribution, Scalar
from specimen.core.errors import Problem, hint
from specimen.core.scopes import check_choice
from specimen.core.tables import column_name
from specimen.people.attributes import RANGES
from specimen.plan.assets import Assets
from specimen.plan.columns import Columns
from specimen.plan.request import Level, Request
from specimen.plan.splits import Unit

_OWN_KEYS = {"template": "templates", "attack": "attacks", "split": "splits"}
_DECIDES = {"birth_date": ("age",), "age": ("birth_date",), "portrait": ("sex", "age", "group", "eye_colour")}
"""A row that gives one of these takes no draw for what follows from it."""


class Design:
    def __init__(self, request: Request, assets: Assets, columns: Columns, problems: list[Problem]) -> None:
        self._columns, self._order, self._problems = columns, request.date_order, problems
        self.people: dict[str, Scalar | Distribution] = {}
        self.parameters: dict[str, Scalar | Distribution] = {}
        self.balance: dict[str, list[Any]] = {}
        self.matched: dict[str, list[Any]] = {}
        self.attacks: dict[str, float] = {}
        self.scene_tags: dict[str, Scalar | Distribution] = {}
        for name, choice in request.people.items():
            with self._reporting(f"people.{name}"):
                self._add(columns.key(column_name(name)), choice)
        for name, choice in request.parameters.items():
            with self._reporting(f"parameters.{name}"):
                self._add_parameter(name, choice)
        for part, levels in (("balance", self.balance), ("matched", self.matched)):
            for name, values in getattr(request, part).items():
                with self._reporting(f"{part}.{name}"):
                    key = self._new(columns.key(column_name(name)))
                    levels[key] = self._levels(key, values)
        for chain, share in request.attacks.items():
            with self._reporting(f"attacks.{chain}"):
                chain = columns.read("attack", chain)
                self.attacks[chain] = self.attacks.get(chain, 0) + share
        for tag, choice in request.scene_tags.items():
            with self._reporting(f"scene_tags.{tag}"):
                if tag.lower() not in assets.scenes.tags:
                    raise ValueError(f"is not a tag of these scenes; {hint(tag, assets.scenes.tags)}")
                self.scene_tags[tag.lower()] = choice
        weights = (
            request.templates
            if isinstance(request.templates, dict)
            else dict.fromkeys(request.templates, 1.0)
        )
        self._templates = _quota({assets.templates[name].asset.reference: w for name, w in weights.items()})
        self._attacks = _quota(
            self.attacks | {NONE: max(0, 1 - sum(self.attacks.values())) + self.attacks.get(NONE, 0)}
        )
        self.cells = math.prod(map(len, self.balance.values()))
        self.members = math.prod(map(len, self.matched.values()))

    def given(self, unit: Unit, row: Mapping[str, Any], person: Unit) -> dict[str, Any]:
        """A row, with draws for what it leaves open. `person` is the first unit of the same person."""
        given = dict(row)
        cell = unit.rank("balance") if self.balance else 0
        for key, levels in self.balance.items():
            cell, level = divmod(cell, len(levels))
            given[key] = levels[level]
        decided = {key for cause in row for key in _DECIDES.get(cause, ())}
        for key, choice in self.people.items():
            if key not in given and key not in decided:
                drawn = draw(person if key in self._columns.attributes else unit, key, choice)
                given[key] = self._columns.read(key, drawn, self._order)
        if "template" not in given:
            given["template"] = draw(unit, "template", self._templates)
        if "attack" not in given:
            given["attack"] = draw(unit, "attack", self._attacks)
        return given

    def empty_shares(self, units: int, decided: Collection[str]) -> Iterator[Problem]:
        """Shares that round to no document. Rows or levels have a say in the keys that are `decided`."""
        quotas = {"template": self._templates, "attack": self._attacks, **self.people, **self.parameters}
        for key, choice in quotas.items():
            if key in decided or not (isinstance(choice, Distribution) and choice.quota and choice.choice):
                continue
            weights = choice.choice.values() if isinstance(choice.choice, dict) else choice.weights
            weights = list(weights or [1.0] * len(choice.choice))
            ends = [0, *(math.ceil(units * end / sum(weights) - 0.5) for end in accumulate(weights))]
            for value, weight, (start, stop) in zip(choice.choice, weights, pairwise(ends), strict=True):
                # Bona fide documents that nobody asked for are only what the attacks leave over.
                if weight and start == stop and (key, value, NONE in self.attacks) != ("attack", NONE, False):
                    share = weight / sum(weights)
                    yield Problem(
                        f"{str(value).partition('@')[0]} would get no document at a share of {share:.3g}; "
                        f"raise its share, or the count to {math.ceil(1 / share - 1e-9) * self.members:,}",
                        column=_OWN_KEYS.get(key, key),
                    )

    def _add(self, key: str, choice: Scalar | Distribution) -> None:
        if key in self._columns.parameters:
            self._add_parameter(key, choice)
            return
        if key in _OWN_KEYS:
            raise ValueError(f"is set by the request's own key, {_OWN_KEYS[key]}")
        if isinstance(choice, Distribution) and key in RANGES:
            choice = choice.truncated(*RANGES[key])
        for value in _extremes(choice):
            self._columns.read(key, value, self._order)
        self.people[self._new(key)] = choice

    def _add_parameter(self, key: str, choice: Scalar | Distribution) -> None:
        self.parameters[self._new(key)] = check_choice(key, choice, self._columns.parameters)
        if key.endswith(".font"):
            for value in _extremes(choice):
                self._columns.read(key, value)

    def _new(self, key: str) -> str:
        if key in (*self.people, *self.parameters, *self.balance):
            raise ValueError("is set in two places")
        return key

    def _levels(self, key: str, values: list[Level]) -> list[Any]:
        if key in ("split", "subject"):
            raise ValueError("cannot be balanced or matched")
        levels = []
        for value in values:
            if not isinstance(value, tuple):
                levels.append(self._columns.read(key, value, self._order))
            elif key == "age" and value[0] <= value[1]:
                levels.append(tuple(self._columns.read(key, end) for end in value))
            else:
                raise ValueError("only age has bands, each written [lowest, highest]")
        if len(set(levels)) < len(levels):
            raise ValueError("names a value twice")
        return levels

    @contextmanager
    def _reporting(self, key: str) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            self._problems.append(Problem(str(error), column=key))


def draw(unit: Unit, key: str, choice: Scalar | Distribution) -> Scalar:
    if not isinstance(choice, Distribution):
        return choice
    spare = unit.chance(f"{key} pattern") if choice.quota and choice.mixture else None
    return choice.draw(unit.quantile(key, choice), whole=key in RANGES or None, spare=spare)


def _extremes(choice: Scalar | Distribution) -> list[Scalar]:
    return list(choice.extremes()) if isinstance(choice, Distribution) else [choice]


def _quota(weights: Mapping[str, float]) -> str | Distribution:
    used = {name: weight for name, weight in weights.items() if weight > 1e-12}
    return Distribution(choice=used, quota=True) if len(used) > 1 else next(iter(used))
