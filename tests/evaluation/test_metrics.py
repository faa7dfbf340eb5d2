"""Every figure against a count made one image at a time, in exact fractions."""

import math
from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from specimen import evaluate
from specimen.evaluation.statistics.metrics import choose_threshold, measure

TIED = st.integers(0, 4).map(lambda step: step / 4)
SCORES = st.one_of(TIED, TIED, st.floats(0, 1e6))


def images(score):
    def some(kinds):
        return st.lists(st.tuples(score, st.sampled_from(kinds)), min_size=1, max_size=25)

    return st.builds(list.__add__, some(["none"]), some(["print", "screen", "copy-move"]))


def rates(rows, threshold):
    """APCER of each kind, and BPCER, where a non-response is a rejection."""
    shares = {}
    for kind in {kind for _, kind in rows}:
        own = [score for score, other in rows if other == kind]
        right = sum((s is None or s >= threshold) == (kind != "none") for s in own)
        shares[kind] = 1 - Fraction(right, len(own))
    bpcer = shares.pop("none")
    return shares, bpcer


def counted(rows):
    thresholds = [*sorted({score for score, _ in rows if score is not None}), math.inf]
    points = [(max(apcer.values()), bpcer) for apcer, bpcer in (rates(rows, t) for t in thresholds)]
    figures = {
        f"bpcer{n}": min((b for a, b in points if a <= Fraction(1, n)), default=1) for n in (10, 20, 100)
    }
    figures["av_rank"] = (2 * figures["bpcer10"] + 3 * figures["bpcer20"] + 5 * figures["bpcer100"]) / 10
    figures["apcer_at_bpcer1"] = min((a for a, b in points if b <= Fraction(1, 100)), default=1)
    crossings = []
    for kind in {kind for _, kind in rows} - {"none"}:
        line = [(0, 1), *((a[kind], b) for a, b in (rates(rows, t) for t in thresholds)), (1, 0)]
        (a0, b0), (a1, b1) = next(pair for pair in pairwise(line) if pair[1][0] >= pair[1][1])
        crossings.append(a0 + (a1 - a0) * (b0 - a0) / (b0 - a0 + a1 - b1))
    figures["eer"] = max(crossings)
    pairs = [(a, b) for a, kind in rows if kind != "none" for b, other in rows if other == "none"]
    if None not in dict(rows):
        figures["auc"] = sum((a > b) + (a == b) / 2 for a, b in pairs) / len(pairs)
        figures["audet"] = 1 - figures["auc"]
    return {name: float(value) for name, value in figures.items()}


@settings(max_examples=200)
@given(images(st.one_of(SCORES, SCORES, st.none())) | images(SCORES))
def test_measures_equal_a_count(rows):
    scores, kinds = zip(*rows, strict=True)
    found = measure(np.array(scores, float), [kind != "none" for kind in kinds], kinds)
    expected = counted(rows)
    assert {name: getattr(found, name) for name in expected} == pytest.approx(expected)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(images(st.one_of(SCORES, st.none())) | images(SCORES), TIED)
def test_a_file_gives_the_counted_figures_inside_their_intervals(sheet, rows, threshold):
    scores, kinds = zip(*rows, strict=True)
    found = evaluate(sheet(attack=kinds, score=scores), threshold=threshold, resamples=200)
    assert found.non_response == pytest.approx(scores.count(None) / len(rows))
    answered = [row for row in rows if row[0] is not None]
    standard = {name: kind.apcer for name, kind in found.detectors[0].kinds.items()}
    for part, figures, each in ((rows, found.deployed, found.deployed.kinds), (answered, found, standard)):
        if len({kind == "none" for _, kind in part}) < 2:
            assert figures.eer is None
            continue
        apcer, bpcer = rates(part, threshold)
        right = [kind for s, kind in part if (s is None or s >= threshold) == (kind != "none")]
        caught = len(right) - right.count("none")
        expected = counted(part) | {
            "apcer": max(apcer.values()),
            "bpcer": bpcer,
            "accuracy": len(right) / len(part),
            "f1": 2 * caught / (2 * caught + len(part) - len(right)),
        }
        assert {name: getattr(figures, name) for name in expected} == pytest.approx(expected)
        assert {name: rate.rate for name, rate in each.items()} == pytest.approx(apcer)
        assert all(0 <= a <= getattr(figures, name) <= b <= 1 for name, (a, b) in figures.intervals.items())


@given(images(SCORES), st.sampled_from([0, 0.05, 0.3]))
def test_the_chosen_threshold_is_the_best_that_keeps_the_apcer(rows, limit):
    scores, kinds = zip(*rows, strict=True)
    apcer, bpcer = rates(rows, choose_threshold(scores, [kind != "none" for kind in kinds], kinds, limit))
    allowed = [b for a, b in (rates(rows, t) for t in scores) if float(max(a.values())) <= limit]
    assert float(max(apcer.values())) <= limit
    assert bpcer == min(allowed)


@pytest.mark.parametrize(
    ("scores", "eer", "auc"), [([0, 0, 0, 0, 1, 1, 1, 0], 0.2, 0.875), ([0.3] * 8, 0.5, 0.5)]
)
def test_ties(scores, eer, auc):
    found = measure(scores, [False] * 4 + [True] * 4)
    assert (found.eer, found.auc, found.bpcer10) == pytest.approx((eer, auc, 1))
