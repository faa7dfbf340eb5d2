"""Orders detectors that scored the same images, and says which differences are more than chance."""

from collections.abc import Collection, Sequence
from itertools import combinations

from specimen.evaluation.results import Difference, RankedBy, Ranking
from specimen.evaluation.statistics.bootstrap import TAIL
from specimen.evaluation.statistics.performance import Judged


def rank(judged: Sequence[Judged], unfit: Collection[str]) -> Ranking | None:
    """On the rates as deployed, so that refusing hard images wins nothing.

    By AVRank; by EER if the set is too small for that; by ACER if a detector gives only verdicts; by the one
    rate that there is, if the set has one class. The `unfit` detectors are left out.
    """
    silent = [one.performance.name for one in judged if one.performance.silent]
    unranked = [one.performance.name for one in judged if one.performance.name in {*unfit} - {*silent}]
    fit = [one for one in judged if one.performance.name not in (*silent, *unranked)]
    if not fit or len(fit) + len(silent) < 2:
        return None
    by, compared = _metrics(fit)
    order = sorted(fit, key=lambda one: (_figure(one, by), one.performance.deployed.eer or 0))
    pairs = list(combinations(order, 2))
    return Ranking(
        by=by,
        order=[*(one.performance.name for one in order), *silent],
        unranked=unranked,
        differences=[_difference(*pair, metric, TAIL / len(pairs)) for pair in pairs for metric in compared],
    )


def _metrics(judged: Sequence[Judged]) -> tuple[RankedBy, tuple[str, ...]]:
    """The one to rank by, and those to compare."""
    first = judged[0].performance
    if first.apcer is None or first.bpcer is None:
        only: RankedBy = "bpcer" if first.apcer is None else "apcer"
        return only, (only,)
    if any(one.performance.verdict_only for one in judged):
        return "acer", ("acer", "apcer", "bpcer")
    small = all(one.performance.too_small for one in judged)
    return "eer" if small else "av_rank", ("av_rank", "eer", "auc", "acer")


def _figure(one: Judged, metric: str) -> float:
    return float(getattr(one.performance.deployed, metric))


def _difference(first: Judged, second: Judged, metric: str, tail: float) -> Difference:
    difference = _figure(first, metric) - _figure(second, metric)
    ours, theirs = first.draws[metric], second.draws[metric]
    low = max(-1, min(difference, ours.least_lead(theirs, tail)))
    high = min(1, max(difference, -theirs.least_lead(ours, tail)))
    return Difference(
        first=first.performance.name,
        second=second.performance.name,
        metric=metric,
        difference=difference,
        interval=(low, high),
        clear=low > 0 or high < 0,
    )
