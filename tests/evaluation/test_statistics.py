"""Intervals, slices and rankings."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from specimen import InputError, evaluate
from specimen.evaluation.statistics.bootstrap import Resampler
from specimen.evaluation.statistics.significance import holm, p_each_higher, p_higher


def drawn(number, seed=0, apart=2.0):
    attack = np.arange(number) % 2
    scores = np.random.default_rng(seed).normal(apart * (attack - 0.5))
    return {"label": np.where(attack, "attack", "bona_fide"), "score": scores}


def width(interval):
    return interval[1] - interval[0]


def codes(evaluation):
    return [finding.code for finding in evaluation.findings]


@pytest.mark.parametrize("errors", [0, 7])
def test_independent_images_get_the_clopper_pearson_interval(sheet, errors):
    path = sheet(label=["bona_fide"] * 60 + ["attack"], score=[0.9] * errors + [0.1] * (60 - errors) + [0.9])
    found = evaluate(path, threshold=0.5, resamples=10_000)
    assert found.intervals["bpcer"] == pytest.approx(stats.binomtest(errors, 60).proportion_ci(), abs=0.005)


@pytest.mark.parametrize("column", ["subject", "portrait"])
def test_copies_of_one_person_do_not_narrow_an_interval(sheet, column):
    once = drawn(200)
    copies = {name: np.repeat(values, 9) for name, values in once.items()}
    ties = {"subject": range(1800), column: np.repeat(np.arange(200), 9)}
    single, tied, untied = (evaluate(sheet(**c), threshold=0) for c in (once, copies | ties, copies))
    assert (tied.data.people, tied.data.resampled_by) == (200, column.replace("subject", "person"))
    for metric in ("eer", "bpcer", "auc"):
        assert width(tied.intervals[metric]) == pytest.approx(width(single.intervals[metric]), rel=0.2)
        assert width(untied.intervals[metric]) < width(single.intervals[metric]) / 2


def test_a_large_set_has_the_interval_of_a_plain_bootstrap(sheet):
    found = evaluate(sheet(**drawn(20_000)))
    eer = stats.norm.cdf(-1)
    assert found.intervals["eer"][0] < eer < found.intervals["eer"][1]
    assert width(found.intervals["eer"]) == pytest.approx(3.92 * (eer * (1 - eer) / 20_000) ** 0.5, rel=0.2)
    assert len(found.detectors[0].det.apcer) < 400


def test_the_interval_of_a_mean_rests_on_people():
    values = np.random.default_rng(0).normal(size=400)
    found = Resampler(np.repeat(np.arange(400), 5), 4000, 0).mean(np.repeat(values, 5))
    assert found == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval(), abs=0.01)


@given(st.lists(st.integers(0, 40), min_size=4, max_size=4))
def test_fishers_test_equals_scipys(cells):
    assert p_higher(*cells) == pytest.approx(stats.fisher_exact([cells[:2], cells[2:]], "greater").pvalue)


def test_holm():
    assert holm(np.array([0.04, 0.01, 0.03])) == pytest.approx([0.06, 0.03, 0.06])


def test_false_gaps_are_rare_though_a_persons_images_err_together():
    rng, people = np.random.default_rng(0), np.repeat(np.arange(120), 8)
    false = 0
    for _ in range(200):
        marked = rng.random(960) < rng.beta(0.4, 1.6, 120)[people]
        false += holm(p_each_higher(marked, people % 4, people)).min() < 0.05
    assert false <= 12


@pytest.fixture
def uneven():
    """Bona fides of the group b score higher. No other column matters."""
    columns, rng = drawn(1200), np.random.default_rng(1)
    columns |= {
        "group": rng.choice(["a", "b", "c"], 1200),
        "age": rng.integers(18, 80, 1200),
        "strength": rng.random(1200),
        "region": rng.choice(["north", "south"], 1200),
        "surname": [f"Name{i}" for i in range(1200)],
    }
    columns["score"] += (columns["group"] == "b") & (columns["label"] == "bona_fide")
    return columns


def test_a_real_gap_is_named_in_words_and_no_other(sheet, uneven):
    found = evaluate(sheet(**uneven), threshold=0)
    slices = found.detectors[0].slices
    assert list(slices.columns) == ["age", "group", "strength", "region"]
    assert [level.value for level in slices.columns["age"]] == ["18–29", "30–44", "45–59", "60 and over"]
    assert len(slices.columns["strength"]) == 4
    (gap,) = slices.gaps
    own = uneven["score"][(uneven["group"] == "b") & (uneven["label"] == "bona_fide")]
    assert (gap.column, gap.value, gap.metric, gap.rate) == ("group", "b", "bpcer", (own >= 0).mean())
    assert any("whose group is b are rejected more often" in finding.text for finding in found.findings)


def test_any_column_can_be_asked_for(sheet, uneven):
    path = sheet(**uneven)
    levels = evaluate(path, slices=["Surname"]).detectors[0].slices.columns["surname"]
    assert (len(levels), levels[-1].value) == (201, "(others)")
    with pytest.raises(InputError, match="did you mean 'region'"):
        evaluate(path, slices=["regoin"])


def test_illustrated_portraits_support_no_claim_about_faces(sheet, uneven):
    portraits = [f"f-30-tan-brown-{i:010x}" for i in range(1200)]
    sex = np.where(uneven["group"] == "b", "F", "M")
    found = evaluate(sheet(**uneven, portrait=portraits, sex=sex), threshold=0)
    (gap,) = found.detectors[0].slices.gaps
    assert gap.column == "sex"
    assert gap.text.endswith("no finding about faces.")
    assert "illustrated" in codes(found)


@pytest.mark.parametrize(
    ("attacks", "points"), [(9, ["bpcer10", "bpcer20", "bpcer100"]), (20, ["bpcer100"]), (100, [])]
)
def test_a_set_too_small_for_an_operating_point(sheet, attacks, points):
    found = evaluate(sheet(**drawn(2 * attacks)))
    assert found.detectors[0].too_small == points
    assert ("too-small" in codes(found)) == bool(points)


def test_inverted_scores_are_said_to_be_and_never_turned(sheet):
    path = sheet(**drawn(100, apart=-3))
    found = evaluate(path)
    assert (found.findings[0].code, found.auc < 0.1) == ("inverted", True)
    turned = evaluate(path, higher_means="bona-fide")
    assert turned.auc == pytest.approx(1 - found.auc)
    assert "inverted" not in codes(turned)


def test_pairing_shows_a_difference_that_separate_intervals_hide(sheet):
    columns = drawn(1000)
    better = columns | {"score": columns["score"] + 0.2 * (columns["label"] == "attack")}
    found = evaluate([sheet("a.csv", **columns), sheet("b.csv", **better), sheet("c.csv", **columns)])
    first, second, _ = found.detectors
    assert (found.ranking.by, found.ranking.order) == ("av_rank", ["b", "a", "c"])
    assert second.intervals["auc"][0] < first.intervals["auc"][1]
    clear = {(one.first, one.second, one.metric) for one in found.ranking.differences if one.clear}
    assert ("b", "a", "auc") in clear
    assert all(pair[0] == "b" for pair in clear)


def test_nobody_wins_by_abstaining(sheet):
    columns = drawn(400)
    right = (columns["score"] >= 0) == (columns["label"] == "attack")
    sure = np.abs(columns["score"]) > 1
    shy = columns | {"score": np.where(sure, columns["score"], np.nan)}
    found = evaluate([sheet("shy.csv", **shy), sheet("honest.csv", **columns)], threshold=0)
    assert found.eer < found.detectors[1].eer
    assert found.ranking.order == ["honest", "shy"]
    assert found.bpcer == pytest.approx(1 - right[::2][sure[::2]].mean())
    assert found.deployed.bpcer == pytest.approx(1 - (right & sure)[::2].mean())
    assert (found.bpnrr, found.apnrr) == pytest.approx((1 - sure[::2].mean(), 1 - sure[1::2].mean()))


@pytest.mark.parametrize(("guides", "ranked"), [("a@1", False), ("a@1 b@2", True), ("other@3", True)])
def test_no_ranking_where_only_some_guided_the_profile(sheet, guides, ranked):
    columns = drawn(60)
    key = sheet("key.csv", label=columns["label"], profile_guides=[guides] * 60)
    found = evaluate([sheet(name, score=columns["score"]) for name in ("a.csv", "b.csv")], key=key)
    assert (found.ranking is not None) == ranked
    assert (found.findings[0].code == "guided") != ranked


def test_a_threshold_is_fixed_on_validation_and_reported_on_test(sheet):
    path = sheet(
        split=["train"] * 2 + ["validation"] * 4 + ["test"] * 4,
        label=["bona_fide", "attack"] * 5,
        score=[9, 0, 1, 6, 2, 4, 3.5, 5, 0, 2.5],
    )
    found = evaluate(path, threshold="validation", target_apcer=0)
    assert (found.threshold, found.apcer, found.bpcer, found.data.images) == (3, 0.5, 0.5, 4)
    assert evaluate(path).data.split == "test"
    assert evaluate(path, split="all").data.images == 10
    with pytest.raises(InputError, match="cannot be reported on it"):
        evaluate(path, threshold="validation", split="all")
