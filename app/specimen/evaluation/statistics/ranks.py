"""Orders detectors that scored the same images, and says which differences are more than chance."""

from collections.abc import Sequence
from itertools import combinations
from typing import Literal

from specimen.evaluation.results import Difference, Ranking
from specimen.evaluation.statistics.bootstrap import TAIL
from specimen.evaluation.statistics.performance import Judged


def rank(judged: Sequence[Judged]) -> Ranking:
    """By AVRank; by EER if the set is too small for that; by ACER if a detector gives only verdicts."""
    verdicts = any(one.performance.verdict_only for one in judged)
    small = judged[0].performance.too_small
    by: Literal["av_rank", "eer", "acer"] = "acer" if verdicts else "eer" if small else "av_rank"
    compared = ("acer", "apcer", "bpcer") if verdicts else ("av_rank", "eer", "auc", "acer")
    order = sorted(judged, key=lambda one: (getattr(one.performance, by), one.performance.eer))
    pairs = list(combinations(order, 2))
    differences = [_difference(*pair, metric, TAIL / len(pairs)) for pair in pairs for metric in compared]
    return Ranking(by=by, order=[one.performance.name for one in order], differences=differences)


def _difference(first: Judged, second: Judged, metric: str, tail: float) -> Difference:
    difference = getattr(first.performance, metric) - getattr(second.performance, metric)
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
