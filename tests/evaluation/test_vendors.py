"""Non-responses, dead vendors, and what else real detectors' files hold."""

import json

import numpy as np
import pytest

from specimen import evaluate
from specimen.evaluation.report.terminal import summary

LABELS = ["bona_fide", "attack"] * 4
SCORES = [0.1, 0.9] * 4


def codes(evaluation):
    return [finding.code for finding in evaluation.findings]


def with_meta(path, **meta):
    path.with_suffix(".meta.json").write_text(json.dumps({"format_version": 1, "detector": "acme@1", **meta}))
    return path


def test_a_perfect_detector_that_skips_a_few_attacks_stays_perfect(sheet):
    path = sheet(label=["real"] * 1000 + ["fake"] * 1000, score=[0.1] * 1000 + [0.9] * 989 + [""] * 11)
    found = evaluate(path, threshold=0.5, fail_above={"bpcer100": 0})
    assert (found.bpcer100, found.deployed.bpcer100, found.apcer, found.failures) == (0, 0, 0, [])
    assert (found.apnrr, found.bpnrr) == (0.011, 0)


def test_a_limit_counts_an_unanswered_bona_fide_as_rejected(sheet):
    found = evaluate(sheet(label=LABELS, score=["", *SCORES[1:]]), threshold=0.5, fail_above={"bpcer": 0.1})
    assert (found.bpcer, found.deployed.bpcer) == (0, 0.25)
    assert "25.0% as deployed" in found.failures[0]


@pytest.mark.parametrize("threshold", [None, 0.5])
@pytest.mark.parametrize("nothing", [{"score": [""] * 8, "status": ["http-401"] * 8}, {"score": [-1] * 8}])
def test_a_dead_vendor_comes_last_and_the_legend_is_not_blamed(sheet, tmp_path, nothing, threshold):
    files = [sheet("dead.csv", label=LABELS, **nothing), sheet("good.csv", label=LABELS, score=SCORES)]
    files.append(sheet("poor.csv", label=LABELS, score=[0.95, *SCORES[1:]]))
    found = evaluate(files, threshold=threshold, report=tmp_path / "r.html")
    assert (found.ranking.order, found.failures) == (["good", "poor", "dead"], [])
    assert [one.code for one in found.findings if one.detector == "dead"] == ["no-scores"]
    assert "legend" not in summary(found)
    assert "dead gave no score for any image" in (tmp_path / "r.html").read_text()
    assert evaluate(files[0], threshold=threshold).failures
    assert [text[:4] for text in evaluate(files, threshold=0.5, fail_above={"apcer": 0}).failures] == ["dead"]


def test_an_inverted_detector_does_not_cost_the_others_their_ranking(sheet):
    scores = {"a": SCORES, "b": SCORES[::-1], "c": SCORES}
    ranking = evaluate([sheet(f"{name}.csv", label=LABELS, score=s) for name, s in scores.items()]).ranking
    assert (ranking.order, ranking.unranked) == (["a", "c"], ["b"])


@pytest.mark.parametrize(
    ("first", "scale", "more", "cause"),
    [
        (-1, 1, {}, "code -1"),
        (-1, 100, {}, "code -1"),
        (999, 100, {}, "code 999"),
        (-1, 1, {"error": ["no document"] + [""] * 7}, "no document"),
        (0, 1, {"error": ["true"] + ["false"] * 7}, "error"),
        (0, 1, {"success": ["false"] + ["true"] * 7}, "error"),
        (0, 1, {"status": ["NO_DOCUMENT"] + ["no error"] * 7}, "no_document"),
    ],
)
def test_an_error_or_a_sentinel_is_no_score(sheet, first, scale, more, cause):
    path = sheet(label=LABELS, score=[first, *np.multiply(SCORES[1:], scale)], **more)
    (one,) = evaluate(path, threshold=scale / 2).detectors
    assert (one.bpnrr, one.accuracy, one.non_responses.causes) == (0.25, 1, {cause: 1})


@pytest.mark.parametrize("scores", [[-1, 1] * 4, [-1, 2.5, -0.3, 4] * 2, [20, 999, 300, 870] * 2])
def test_a_score_that_only_looks_like_a_sentinel_counts(sheet, scores):
    assert evaluate(sheet(label=LABELS, score=scores)).non_response == 0


@pytest.mark.parametrize(
    "columns",
    [
        {"result": ["Passed", "Failed"] * 4},
        {"score": SCORES, "status": ["answered"] * 8},
        {"score": SCORES, "status": ["passed", "failed"] * 4},
    ],
)
def test_words_that_sound_like_failures(sheet, columns):
    found = evaluate(sheet(label=LABELS, **columns))
    assert (found.apcer, found.bpcer, found.non_response) == (0, 0, 0)


def test_a_file_separated_by_spaces(sheet, tmp_path):
    (tmp_path / "s.txt").write_text("file_name score\n0 2.5\n1   -4.7 \n2 1.1\n3 -3.2\n")
    key = sheet("key.csv", label=["bonafide", "spoof"] * 2)
    assert evaluate(tmp_path / "s.txt", key=key, higher_means="bona-fide").eer == 0


def test_the_half_that_nobody_chose_is_no_threshold_for_a_scale_to_100(sheet):
    path = sheet(label=LABELS, score=[10, 90] * 4, detector=["acme"] * 8, threshold=[0.5] * 8)
    found = evaluate(with_meta(path))
    assert (found.threshold, found.threshold_source, found.bpcer) == (50, "equal-error", 0)
    assert evaluate(with_meta(path, higher_means="attack")).threshold == 0.5


@pytest.mark.parametrize("said", [[], ["bona-fide"]])
def test_the_report_gives_the_detectors_own_direction(sheet, tmp_path, said):
    path = with_meta(sheet(label=LABELS, score=SCORES, detector=["acme"] * 8), higher_means="bona-fide")
    (one,) = evaluate(path, higher_means=said, threshold=0.3, report=tmp_path / "r.html").detectors
    assert (one.higher_means, one.accuracy) == ("bona-fide", 1)
    page = (tmp_path / "r.html").read_text()
    assert "a higher score means bona fide" in page
    assert "A score of less than 0.7 is a rejection" in page


def test_a_turned_scale_to_100_keeps_its_top_score_and_its_own_threshold(sheet):
    own = np.array([100, 0, 100, 3, 100, 5, 100, -1])
    path = with_meta(sheet(label=LABELS, score=1 - own, detector=["acme"] * 8), higher_means="bona-fide")
    found = evaluate(path, threshold=60)
    assert (found.accuracy, found.bpnrr, found.apnrr) == (1, 0, 0.25)
    assert "less than 60 is a rejection" in summary(found)


def test_training_images_raise_a_caution_only_where_they_are_reported_on(sheet):
    path = sheet(label=LABELS, score=SCORES, detector=["acme"] * 8, split=["train"] * 4 + ["test"] * 4)
    with_meta(path, trained_on={"train": 4})
    assert "trained-on" not in codes(evaluate(path))
    assert "trained on 4 of these 8 images" in summary(evaluate(path, split="all"))


def test_both_eers_are_named(sheet):
    kinds = ["none"] * 4 + ["print"] * 3 + ["screen"]
    found = evaluate(sheet(attack=kinds, score=[1, 2, 3, 4, 7, 8, 9, 2.5]))
    lines = [line.split("%")[0].split() for line in summary(found).splitlines() if "EER" in line]
    assert lines[:2] == [["Worst-kind", "EER", "50.0"], ["Pooled", "EER", "25.0"]]


@pytest.mark.parametrize(
    ("label", "has", "lacks"), [("attack", "apcer", "bpcer"), ("real", "bpcer", "apcer")]
)
def test_one_class_alone_gives_its_rate(sheet, tmp_path, label, has, lacks):
    files = [sheet(name, label=[label] * 8, score=SCORES) for name in ("a.csv", "b.csv")]
    found = evaluate(files, threshold=0.5, report=tmp_path / "r.html", fail_above={lacks: 0.1})
    assert (getattr(found, has), getattr(found, lacks), found.eer, found.ranking.by) == (0.5, None, None, has)
    assert "do not give it" in found.failures[0]
    assert f"{has.upper()} " in summary(found)
