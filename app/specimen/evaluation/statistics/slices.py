"""Error rates for each value of a column, and the gaps between them that chance does not explain."""

import math
from bisect import bisect_right
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np

from specimen.core.errors import InputError, hint
from specimen.core.geometry import Array
from specimen.core.pages import percent
from specimen.core.tables import column_name
from specimen.evaluation.results import Gap, Level, Rate, Slices
from specimen.evaluation.scores.columns import Column
from specimen.evaluation.scores.truth import Truth
from specimen.evaluation.statistics.bootstrap import Resampler
from specimen.evaluation.statistics.significance import LEVEL, holm, p_each_higher

USUAL = ("sex", "age", "age_band", "group", "template", "view", "side", "device", "strength")
_TECHNICAL = frozenset({"subject", "pair", "portrait", "scene", "source", "split", "profile_guides"})
_DRAWN_ONLY = ("group",)
_DRAWN_AND_PRINTED = ("sex", "age", "age_band", "eye_colour")
_AGES = {"under 18": 0, "18–29": 18, "30–44": 30, "45–59": 45, "60 and over": 60}
_FEW, _MOST = 12, 200
_FEWEST_PEOPLE = 5
_BANDS = 4
_Metric = Literal["bpcer", "apcer"]


@dataclass(frozen=True)
class Slicing:
    columns: dict[str, Column]
    illustrated: bool
    """Drawn portraits support no claim about faces, so what only the face shows is not tested."""


def slice_columns(truth: Truth, asked: list[str] | None, people: Array) -> dict[str, Column]:
    """Each column with its values in order, and numbers in bands.

    Unasked, a column of the user's own is taken only if each value is shared by several people: a report is
    handed on, and must not list names or birth dates.
    """
    known = truth.columns | {"attack": truth.kinds}
    if asked is not None:
        names = [name if name in known else column_name(name) for name in asked]
        if unknown := next((name for name in names if name not in known), None):
            raise InputError(f"there is no column '{unknown[:80]}' to slice by; {hint(unknown, known)}")
        return {name: _levels(name, known[name]) for name in names}
    names = [name for name in USUAL if name in known]
    for name, column in truth.columns.items():
        if name not in (*USUAL, *_TECHNICAL) and 1 < len(column.values) <= _FEW:
            holders = np.bincount(np.unique(people * _FEW + column.codes) % _FEW)
            if holders.min() >= _FEWEST_PEOPLE and not any(map(_is_path, column.values)):
                names.append(name)
    found = {name: _levels(name, known[name]) for name in names}
    return {name: column for name, column in found.items() if len(set(column.values) - {""}) > 1}


def slices_of(slicing: Slicing, wrong: Array, attack: Array, resampler: Resampler) -> Slices:
    tables: dict[str, list[Level]] = {}
    tested: list[Gap] = []
    classes: dict[_Metric, Array] = {"bpcer": ~attack, "apcer": attack}
    for name, column in slicing.columns.items():
        filled, rates = column.where(bool), dict[tuple[str, str], Rate]()
        for metric, members in classes.items():
            if not len(rows := np.flatnonzero(members & filled)):
                continue
            part, marked = column.take(rows), wrong[rows]
            draws = resampler.rates(rows, wrong, part.codes)
            images, counts = np.bincount(part.codes), np.bincount(part.codes[marked], None, len(part.values))
            for place, value in enumerate(part.values):
                rates[metric, value] = draws.row(place).rate(int(counts[place]), int(images[place]))
            if len(part.values) > 1 and not (slicing.illustrated and name in _DRAWN_ONLY):
                chances = p_each_higher(marked, part.codes, resampler.people[rows])
                others = (counts.sum() - counts) / (images.sum() - images)
                tested += (
                    _gap(name, value, metric, rates[metric, value], other, p)
                    for value, other, p in zip(part.values, others, chances, strict=True)
                )
        tables[name] = [
            Level(value=value, bpcer=rates.get(("bpcer", value)), apcer=rates.get(("apcer", value)))
            for value in filter(None, column.values)
        ]
    for gap, corrected in zip(tested, holm(np.array([gap.p for gap in tested])).tolist(), strict=True):
        gap.p = corrected
        if slicing.illustrated and gap.column in _DRAWN_AND_PRINTED:
            gap.text += " The portraits are illustrations, so this is no finding about faces."
    gaps = sorted((gap for gap in tested if gap.p < LEVEL), key=lambda gap: gap.others - gap.rate)
    return Slices(columns=tables, comparisons=len(tested), gaps=gaps)


def _gap(column: str, value: str, metric: _Metric, own: Rate, others: float, p: float) -> Gap:
    which, fate = ("Bona fide", "rejected") if metric == "bpcer" else ("Attack", "accepted")
    text = (
        f"{which} images whose {column} is {value} are {fate} more often than the others: "
        f"{percent(own.rate)} ({own.count:,} of {own.images:,}) against {percent(others)}."
    )
    return Gap(column=column, value=value, metric=metric, rate=own.rate, others=others, p=p, text=text)


def _levels(name: str, column: Column) -> Column:
    numbers = {text: _number(text) for text in column.values if text}
    if not numbers or any(map(math.isnan, numbers.values())):
        column = column.without_case()
        common = np.argsort(-np.bincount(column.codes), kind="stable")[:_MOST]
        kept = {"", *(column.values[code] for code in common)}
        return _ordered(column.mapped(lambda text: text if text in kept else "(others)"), sorted(kept))
    if name == "age":
        labels, cuts = list(_AGES), [float(age) for age in _AGES.values()][1:]
    elif len(distinct := sorted(set(numbers.values()))) <= _FEW:
        labels, cuts = [f"{number:.12g}" for number in distinct], distinct[1:]
    else:
        each = np.array([numbers.get(text, np.nan) for text in column.values])[column.codes]
        quantiles = np.nanquantile(each, np.arange(1, _BANDS) / _BANDS)
        cuts = sorted({float(f"{cut:.4g}") for cut in quantiles})
        between = (f"{low:g} to under {high:g}" for low, high in pairwise(cuts))
        labels = [f"under {cuts[0]:g}", *between, f"{cuts[-1]:g} and over"]
    return _ordered(column.mapped(lambda text: text and labels[bisect_right(cuts, numbers[text])]), labels)


def _ordered(column: Column, order: list[str]) -> Column:
    values = sorted(column.values, key=lambda text: order.index(text) if text in order else len(order))
    return Column(values, np.array([*map(values.index, column.values)])[column.codes])


def _number(text: str) -> float:
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        return math.nan
    return number if math.isfinite(number) else math.nan


def _is_path(text: str) -> bool:
    return text.startswith(("/", "~", "\\")) or text[1:3] in (":\\", ":/")
