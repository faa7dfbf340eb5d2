"""Error rates for each value of a column, and the gaps between them that chance does not explain."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np

from specimen.core.errors import InputError, hint
from specimen.core.geometry import Array
from specimen.core.pages import percent
from specimen.core.tables import column_name
from specimen.evaluation.results import Fairness, Gap, Level, Rate, Slices
from specimen.evaluation.scores.columns import Column
from specimen.evaluation.scores.provenance import Provenance
from specimen.evaluation.scores.truth import Truth
from specimen.evaluation.statistics.bootstrap import Resampler
from specimen.evaluation.statistics.significance import LEVEL, holm, p_each_higher, people_in_each

USUAL = (
    *("sex", "age", "age_band", "group", "skin_tone"),
    *("template", "view", "side", "device", "strength", "giveaway"),
)
_TECHNICAL = frozenset(
    {"subject", "pair", "document_id", "portrait", "scene", "source", "split", "profile_guides"}
)
_DRAWN_ONLY = ("group", "skin_tone")
_DRAWN_AND_PRINTED = ("sex", "age", "age_band", "eye_colour")
_AGES = {"under 18": 0, "18–29": 18, "30–44": 30, "45–59": 45, "60 and over": 60}
_FEW, _MOST = 12, 200
_LEVEL_BESIDE_FAIRNESS = 0.01  # the rest of the chance of a false gap is spent there
_FEWEST_PEOPLE = 5
_BANDS, _BANDS_OF_A_PARAMETER = 4, 6
_Metric = Literal["bpcer", "apcer"]


@dataclass(frozen=True)
class Slicing:
    columns: dict[str, Column]
    """With their values in order, and numbers in bands."""
    numbers: dict[str, Array]
    """For the columns that measure something, each image's own value."""
    illustrated: bool
    """Drawn portraits support no claim about faces, so what only the face shows is not tested."""


def slicing_of(
    truth: Truth, asked: list[str] | None, limited: Sequence[str], people: Array, origin: Provenance
) -> Slicing:
    """The columns that were asked for, or else the usual ones; and those that a limit names."""
    known = truth.columns | {"attack": truth.kinds}
    named = [name if name in known else column_name(name) for name in (*(asked or ()), *limited)]
    unasked = [*_usual(truth, people), *origin.varied] if asked is None else []
    known |= origin.parameters([name for name in (*unasked, *named) if name not in known])
    if unknown := next((name for name in named if name not in known), None):
        if "." in unknown and not origin.manifest:
            raise InputError(f"'{unknown[:80]}' is read from a batch's annotations; give the batch as --key")
        others = hint(unknown, [*known, *origin.parameter_names()])
        raise InputError(f"there is no column or parameter '{unknown[:80]}' to slice by; {others}")
    found = {n: levels_of(n, known[n], origin.grids.get(n)) for n in (*unasked, *named) if n in known}
    columns = {name: c for name, c in found.items() if name in named or len(set(c.values) - {""}) > 1}
    numbers = {name: _numbers(known[name]) for name in columns if name != "age"}
    return Slicing(columns, {name: n for name, n in numbers.items() if n is not None}, origin.illustrated)


def _usual(truth: Truth, people: Array) -> list[str]:
    """A column of the user's own is taken only if each value is shared by several people.

    A report is handed on, and must not list names or birth dates.
    """
    names = [name for name in USUAL if name in truth.columns]
    for name, column in truth.columns.items():
        if name not in (*USUAL, *_TECHNICAL) and 1 < len(column.values) <= _FEW:
            holders = people_in_each(column.codes, people)
            if holders.min() >= _FEWEST_PEOPLE and not any(map(_is_path, column.values)):
                names.append(name)
    return names


def slices_of(
    slicing: Slicing, wrong: Array, attack: Array, resampler: Resampler, fairness: Fairness | None
) -> Slices:
    """Where `fairness` has judged a column's rejections, its verdict stands."""
    tables: dict[str, list[Level]] = {}
    tested: list[Gap] = []
    judged = (
        {one.columns[0]: one for one in fairness.attributes} if fairness and not slicing.illustrated else {}
    )
    classes: dict[_Metric, Array] = {"bpcer": ~attack, "apcer": attack}
    for name, column in slicing.columns.items():
        filled, rates = column.where(bool), dict[tuple[str, str], Rate]()
        for metric, members in classes.items():
            if not len(rows := np.flatnonzero(members & filled)):
                continue
            part, marked = column.take(rows), wrong[rows]
            each = resampler.each(rows, wrong, part.codes)
            rates |= {(metric, value): rate for value, rate in zip(part.values, each, strict=True)}
            settled = (metric == "bpcer" and name in judged) or (slicing.illustrated and name in _DRAWN_ONLY)
            if len(each) > 1 and not settled:
                chances, errors = p_each_higher(marked, part.codes, resampler.people[rows]), int(marked.sum())
                tested += (
                    _gap(name, value, metric, own, (errors - own.count) / (len(rows) - own.images), p)
                    for value, own, p in zip(part.values, each, chances, strict=True)
                )
        tables[name] = [
            Level(value=value, bpcer=rates.get(("bpcer", value)), apcer=rates.get(("apcer", value)))
            for value in filter(None, column.values)
        ]
    for gap, corrected in zip(tested, holm(np.array([gap.p for gap in tested])).tolist(), strict=True):
        gap.p = corrected
        if slicing.illustrated and gap.column in _DRAWN_AND_PRINTED:
            gap.text += " The portraits are illustrations, so this is no finding about faces."
    gaps = [gap for gap in tested if gap.p < (_LEVEL_BESIDE_FAIRNESS if judged else LEVEL)]
    for name in judged.keys() & tables.keys():
        unfair = (group for group in judged[name].groups if group.verdict == "gap")
        gaps += (_gap(name, one.value, "bpcer", one.rejected, one.others.rate, one.p) for one in unfair)
    gaps.sort(key=lambda gap: (gap.others - gap.rate, gap.column))
    return Slices(columns=tables, comparisons=len(tested), gaps=gaps)


def _gap(column: str, value: str, metric: _Metric, own: Rate, others: float, p: float) -> Gap:
    which, fate = ("Bona fide", "rejected") if metric == "bpcer" else ("Attack", "accepted")
    text = (
        f"{which} images whose {column} is {value} are {fate} more often than the others: "
        f"{percent(own.rate)} ({own.count:,} of {own.images:,}) against {percent(others)}."
    )
    return Gap(column=column, value=value, metric=metric, rate=own.rate, others=others, p=p, text=text)


def levels_of(name: str, column: Column, grid: Sequence[float] | None = None) -> Column:
    """With its values in order, and numbers in bands. `grid` holds the values that a batch was asked for."""
    if (each := _numbers(column)) is None:
        column = column.without_case()
        common = np.argsort(-np.bincount(column.codes), kind="stable")[:_MOST]
        kept = {"", *(column.values[code] for code in common)}
        return _ordered(column.mapped(lambda text: text if text in kept else "(others)"), sorted(kept))
    distinct = np.unique_counts(each[~np.isnan(each)]).values
    if name == "age":
        labels, cuts = list(_AGES), [float(age) for age in _AGES.values()][1:]
    elif len(distinct) <= _FEW or len(distinct) <= min(2 * _FEW, len(each) // 10):
        labels, cuts = [f"{number:.12g}" for number in distinct], distinct[1:].tolist()
    elif grid:  # a value that was held back for the legend's sake goes to the level nearest to it
        labels, cuts = [f"{number:.12g}" for number in grid], [(a + b) / 2 for a, b in pairwise(grid)]
    else:
        bands = _BANDS_OF_A_PARAMETER if "." in name else _BANDS
        quantiles = np.nanquantile(each[each > distinct[0]], np.arange(1, bands) / bands)
        cuts = sorted({float(f"{cut:.4g}") for cut in quantiles})
        between = (f"{low:g} to under {high:g}" for low, high in pairwise(cuts))
        labels = [f"under {cuts[0]:g}", *between, f"{cuts[-1]:g} and over"]
    codes = np.where(np.isnan(each), len(labels), np.searchsorted(cuts, each, "right"))
    return Column([*labels, ""], codes).take(np.arange(len(codes)))


def _ordered(column: Column, order: list[str]) -> Column:
    values = sorted(column.values, key=lambda text: order.index(text) if text in order else len(order))
    return Column(values, np.array([*map(values.index, column.values)])[column.codes])


def _numbers(column: Column) -> Array | None:
    """NaN for an empty cell; None unless all the others are numbers."""
    numbers = []
    for text in column.values:
        numbers.append(_number(text))
        if text and math.isnan(numbers[-1]):
            return None
    return np.array(numbers)[column.codes] if any(column.values) else None


def _number(text: str) -> float:
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        return math.nan
    return number if math.isfinite(number) else math.nan


def _is_path(text: str) -> bool:
    return text.startswith(("/", "~", "\\")) or text[1:3] in (":\\", ":/")
