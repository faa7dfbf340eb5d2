"""Scores files and keys, as people and vendors write them."""

import json
import re

import pytest

from specimen import InputError, evaluate
from specimen.evaluation.scores.columns import read_sheet

LABELS = ["bona_fide", "bona_fide", "attack", "attack"]
CLEAN = "file_name,label,attack,score\na,bona_fide,none,0.1\nb,bona_fide,none,0.6\nc,attack,print,0.7\n"


@pytest.fixture
def key(sheet):
    return sheet("key.csv", file_name=["x/a.jpg", "x/b.jpg", "x/c.jpg", "x/d.jpg"], label=LABELS)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", " ,\t").replace("\n", "\r\n\r\n"),
        "Results of the pilot\n\n" + CLEAN.upper(),
        re.sub(r"0\.(\d)", r"\g<1>0%", CLEAN),
        CLEAN.replace("bona_fide", "Genuine").replace("none", "n/a"),
        "Image,Is Attack,Attack Type,Score\na,0,,0.1\nb,0,,0.6\nc,1,printed,0.7\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_other_spellings_give_the_same_result(tmp_path, text, encoding):
    (tmp_path / "s.csv").write_text(CLEAN)
    clean = evaluate(tmp_path / "s.csv", threshold=0.5, resamples=200)
    (tmp_path / "s.csv").write_text(text, encoding)
    found = evaluate(tmp_path / "s.csv", threshold=0.5, resamples=200)
    assert (found.bpcer, found.intervals, found.data) == (0.5, clean.intervals, clean.data)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"label": [0, 0, 1, 1]}, "does not say which class 1"),
        ({"label": ["real", "maybe", "fake", "fake"]}, "row 3, column label: 'maybe' is not a label"),
        ({"label": ["attack"] * 4}, "none can be chosen on one class"),
        ({"label": [""] * 4}, "give --key"),
        ({"attack": ["print", "none", "print", "print"]}, "row 2, column attack: 'print' does not fit"),
        ({"score": [0.1, "high", 0.3, "inf"]}, "has 2 bad rows"),
        ({"score": ["1,234", 1, 2, 3]}, "decimal comma or a thousands separator"),
        ({"score": [0, -1, 1, 1]}, "could be a code for no answer"),
        ({"threshold": [0.5, 0.5, 0.6, 0.5]}, "row 4, column threshold"),
        ({"file_name": list("abca")}, "row 5, column file_name: 'a' stands in an earlier row"),
    ],
)
def test_what_is_ambiguous_or_wrong_is_refused(sheet, columns, message):
    with pytest.raises(InputError, match=message):
        evaluate(sheet(**{"label": LABELS, "score": [0.1, 0.2, 0.8, 0.9], **columns}))


def test_a_vendors_file_is_joined_by_name_and_what_it_lacks_is_a_non_response(sheet, key):
    path = sheet(file_name=["C:\\inbox\\C.PNG", "b", "a.jpg"], score=[0.9, "timeout", 0.1])
    (one,) = evaluate(path, key=key, threshold=0.5).detectors
    assert (one.apcer, one.bpcer, one.non_responses.attack.rate) == (0, 0, 0.5)
    assert one.non_responses.causes == {"missing": 1, "no score": 1}


def test_a_failed_status_outranks_a_score(sheet):
    path = sheet(label=LABELS, score=[0, 0.1, 0.9, 0.8], status=["Error", "success", "200", "ok"])
    assert evaluate(path, threshold=0.5).bpnrr == 0.5


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"file_name": ["a.jpg", "z.jpg"]}, "'z.jpg' is not in key.csv"),
        ({"file_name": ["a.jpg", "x/a.jpg"]}, "stands in an earlier row"),
        ({"file_name": ["a.jpg", "b.jpg"], "label": ["real", "fake"]}, "has a label that differs"),
    ],
)
def test_a_file_of_other_images_is_refused(sheet, key, columns, message):
    with pytest.raises(InputError, match=message):
        evaluate(sheet(score=[0.1, 0.9], **columns), key=key)


def test_a_name_that_fits_two_images_is_refused(sheet):
    key = sheet("key.csv", file_name=["real/1.jpg", "fake/1.jpg"], label=["real", "fake"])
    assert evaluate(sheet(file_name=["/in/fake/1.jpg", "/in/real/1.jpg"], score=[7, 2]), key=key).auc == 1
    with pytest.raises(InputError, match="could be several images"):
        evaluate(sheet(file_name=["1.jpg"], score=[7]), key=key)


def test_the_direction_is_never_guessed(sheet, key):
    path = sheet(file_name=list("abcd"), confidence=[90, 60, 59, 1e-30])
    with pytest.raises(InputError, match="does not say what a high confidence means"):
        evaluate(path, key=key)
    found = evaluate(path, key=key, higher_means="bona-fide", threshold=60)
    assert (found.accuracy, found.threshold) == (1, 60)


def test_verdicts_alone(sheet, key):
    worded = sheet("words.csv", file_name=list("abcd"), verdict=["Accept", "genuine", "FAKE", "pass"])
    numbers = sheet("numbers.csv", file_name=list("abcd"), score=[0.1, 0.2, 0.8, 0.9])
    found = evaluate([worded, numbers], key=key)
    assert (found.apcer, found.bpcer, found.detectors[0].verdict_only) == (0.5, 0, True)
    assert (found.ranking.by, found.ranking.order) == ("acer", ["numbers", "words"])


def test_several_detectors_in_one_file(sheet):
    path = sheet(
        file_name=list("abcdabc"),
        label=LABELS + LABELS[:3],
        detector=list("xxxxyyy"),
        score=[1, 2, 8, 9, 1, 2, 8],
    )
    assert [(one.name, one.apnrr) for one in evaluate(path, threshold=5).detectors] == [("x", 0), ("y", 0.5)]


def test_a_newer_meta_file_is_refused(sheet, tmp_path):
    (tmp_path / "scores.meta.json").write_text(json.dumps({"format_version": 2, "detector": "a@1"}))
    with pytest.raises(InputError, match="upgrade"):
        evaluate(sheet(label=LABELS, score=[1, 2, 3, 4]))


def test_long_columns_keep_every_cell(sheet):
    distinct, repeating = [f"n{i}" for i in range(9000)], [f"r{i % 5000}" for i in range(9000)]
    path = sheet(file_name=distinct, subject=[text + " " * (i % 3) for i, text in enumerate(repeating)])
    columns = read_sheet(path, ["file_name"]).columns
    assert (columns["file_name"].texts(), columns["subject"].texts()) == (distinct, repeating)
    assert len(columns["subject"].values) == 5000


def test_a_limit_fails_the_command(cli, sheet, tmp_path):
    path = sheet(label=LABELS, attack=["none", "none", "print", "screen"], score=[0.1, 0.6, 0.5, 0.9])
    limits = ("--fail-above", "BPCER20=5%", "--fail-above", "eer=0.5")
    found = cli("evaluate", path, *limits, "--threshold", "0.7", "--report", tmp_path / "r.html", status=1)
    assert [found[name] for name in ("bpcer10", "bpcer20", "bpcer100", "av_rank", "eer")] == [0.5] * 5
    assert (found["auc"], found["threshold"], len(found["failures"])) == (0.75, 0.7, 1)
    assert "BPCER20 is 50.0%" in (tmp_path / "r.html").read_text()
    assert "not a rate" in str(cli("evaluate", path, "--fail-above", "eer=5", status=2))


def test_a_report_never_replaces_a_scores_file(sheet):
    path = sheet(label=LABELS, score=[1, 2, 3, 4])
    with pytest.raises(InputError, match=r"ends in \.html"):
        evaluate(path, report=path)
