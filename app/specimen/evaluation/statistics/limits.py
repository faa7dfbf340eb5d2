"""Checks the user's limits on the rates as deployed: overall, for one attack kind, or for one slice."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from specimen.core.errors import InputError, hint
from specimen.core.geometry import Array
from specimen.core.pages import percent
from specimen.core.tables import column_name
from specimen.evaluation.results import NAMES, Interval, Limit, Rates
from specimen.evaluation.scores.truth import Truth
from specimen.evaluation.statistics.bootstrap import Resampler
from specimen.evaluation.statistics.metrics import measure
from specimen.evaluation.statistics.performance import Judged
from specimen.evaluation.statistics.slices import Slicing

_OF_ATTACKS = {"apcer": True, "apnrr": True, "bpcer": False, "bpnrr": False}


@dataclass(frozen=True)
class Rule:
    name: str
    metric: str
    limit: float
    scope: str
    """In words; empty for the whole set."""
    members: Array | None


def limited_columns(names: Iterable[str]) -> list[str]:
    """The columns that limits such as `bpcer:sex:F` name."""
    return [column for name in names if (column := _parts(name)[1])]


def rules_of(limits: dict[str, float], truth: Truth, slicing: Slicing) -> list[Rule]:
    """Raises for a limit that names no images, since a mistyped one must not pass for ever."""
    rules = []
    for name, limit in limits.items():
        metric, column, value = _parts(name)
        if not value:
            rules.append(Rule(name, metric, limit, "", None))
            continue
        if metric == "acer":
            raise InputError(f"the limit {name[:80]} cannot name a part; limit its APCER and its BPCER")
        scopes = dict(_scopes(truth, slicing, metric, column, value))
        if len(scopes) != 1:
            columns = [slicing.columns[column]] if column else [truth.kinds, *slicing.columns.values()]
            known = hint(value, [text for one in columns for text in one.values if text and text != "none"])
            fault = f"write {metric}:COLUMN:{value[:80]} to say which" if scopes else known
            number = "several slices" if scopes else "no attack kind or slice of these images"
            raise InputError(f"the limit {name[:80]} names {number}; {fault}")
        rules.append(Rule(name, metric, limit, *scopes.popitem()))
    return rules


def check(rule: Rule, judged: Judged, truth: Truth, resampler: Resampler) -> Limit:
    one = judged.performance
    rate, interval = (None, None) if one.silent else _rate(rule, judged, truth, resampler)
    met = rate is not None and rate <= rule.limit + 1e-12
    what = f"{NAMES[rule.metric]}{rule.scope}"
    if rate is None:
        text = f"{what} has a limit, but these scores do not give it."
    else:
        how = " as deployed" if one.non_response and rule.metric in Rates.model_fields else ""
        side = "within" if met else "over"
        text = f"{what} is {percent(rate)}{how}, {side} the limit of {percent(rule.limit)}."
    return Limit(
        detector=one.name, name=rule.name, limit=rule.limit, rate=rate, interval=interval, met=met, text=text
    )


def _rate(
    rule: Rule, judged: Judged, truth: Truth, resampler: Resampler
) -> tuple[float | None, Interval | None]:
    metric, scores = rule.metric, judged.answers.scores
    if rule.members is None:
        rates = judged.performance.deployed if metric in Rates.model_fields else judged.performance
        return getattr(rates, metric), rates.intervals.get(metric)
    rows = np.flatnonzero(rule.members)
    if metric in _OF_ATTACKS:
        rows = rows[truth.attack[rows] == _OF_ATTACKS[metric]]
    if not judged.answers.rows[rows].any():  # rows that the file lacks are no rejections
        return None, None
    if metric in (*_OF_ATTACKS, "non_response"):
        share = resampler.share(rows, judged.wrong if metric in ("apcer", "bpcer") else np.isnan(scores))
        return share.rate, share.interval
    if len(np.unique(truth.attack[rows])) < 2:
        return None, None
    return getattr(measure(scores[rows], truth.attack[rows], truth.kinds.codes[rows]), metric), None


def _parts(name: str) -> tuple[str, str, str]:
    """The metric, the column if one is named, and the value or kind."""
    metric, _, scope = name.partition(":")
    column, sign, value = scope.replace("=", ":", ":" not in scope).partition(":")
    return (metric, column_name(column), value.strip()) if sign else (metric, "", scope)


def _scopes(
    truth: Truth, slicing: Slicing, metric: str, column: str, value: str
) -> Iterator[tuple[str, Array]]:
    def meant(text: str) -> bool:
        return _plain(text) == _plain(value)

    if not column and (members := truth.kinds.where(meant) & truth.attack).any():
        alone = metric in (*_OF_ATTACKS, "non_response")
        yield f" for {next(filter(meant, truth.kinds.values))}", members if alone else members | ~truth.attack
        return
    for name, levels in slicing.columns.items():
        if column in ("", name) and (text := next(filter(meant, levels.values), None)):
            yield f" where {name} is {text}", levels.where(meant)


def _plain(text: str) -> str | float:
    try:
        return float(text)
    except ValueError:
        return text.casefold().replace("–", "-").replace("_", "-")
