"""The release gate, limits, and the files that they write for CI."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from specimen import InputError, evaluate
from specimen.detectors import from_callable
from specimen.evaluation.report.terminal import summary
from specimen.evaluation.statistics.significance import p_each_worse

KINDS = np.repeat(["none", "screen", "copy-move"], [120, 15, 15])
COLUMNS = {"attack": KINDS, "view": ["scan", "mobile"] * 75, "age": [20, 40, 70] * 50}


@pytest.fixture
def old():
    """It stops every screen, and misses most of its worst kind."""
    return np.repeat([0.1, 0.9, 0.9, 0.2], [120, 15, 5, 10])


@pytest.fixture
def gated(sheet, old):
    def run(changes, columns=COLUMNS, **options):
        new = old.copy()
        for rows, score in changes:
            new[rows] = score
        files = [sheet(name, **columns, score=s) for name, s in (("new.csv", new), ("old.csv", old))]
        return evaluate(files[0], baseline=files[1], **{"threshold": 0.5, "resamples": 200, **options})

    return run


def names(evaluation):
    return [change.name for change in evaluation.regressions]


@pytest.mark.parametrize("threshold", [0.5, None])
def test_a_fall_behind_the_worst_kind_fails(gated, tmp_path, threshold):
    files = {"markdown": tmp_path / "r.md", "junit": tmp_path / "r.xml", "report": tmp_path / "r.html"}
    found = gated([(slice(120, 127), 0.1)], threshold=threshold, **files)
    (change,), (gate,) = found.regressions, found.gates
    assert (change.name, change.before, change.after, change.worse) == ("screen", 0, 7 / 15, 7)
    assert [flip.file_name for flip in gate.flipped] == [f"{i}.jpg" for i in range(120, 127)]
    assert (found.decision.outcome, len(found.failures)) == ("fail", 1)
    for text in (summary(found), files["markdown"].read_text(), files["report"].read_text()):
        assert "new fails: it is worse than the baseline on screen." in text
        assert "126.jpg" in text
    failed = ElementTree.parse(files["junit"]).findall(".//testcase[failure]")
    assert [case.get("name") for case in failed] == ["baseline apcer screen"]


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ([], []),
        ([(slice(120, 123), 0.1)], []),
        ([(slice(140, 150), 0.9)], []),
        ([(slice(0, 8), 0.9)], ["bona fide"]),
        ([(slice(1, 41, 2), 0.9)], ["bona fide", "view=mobile"]),
        ([(slice(120, 124), 0.1), (slice(135, 139), 0.1)], ["all attacks"]),
        ([(slice(120, 130), np.nan)], ["non-responses"]),
    ],
)
def test_what_is_named(gated, changes, expected):
    found = gated(changes)
    assert (names(found), found.decision.outcome) == (expected, "fail" if expected else "pass")


def test_a_fall_in_one_slice_is_not_hidden_by_a_gain_in_another(gated, old):
    old[0:24:2] = 0.9
    assert names(gated([(slice(0, 24, 2), 0.1), (slice(1, 25, 2), 0.9)])) == ["view=mobile"]


def test_the_command_exits_with_1_on_a_regression(cli, gated, tmp_path):
    gated([(slice(120, 127), 0.1)])
    new, old, options = tmp_path / "new.csv", tmp_path / "old.csv", ("--threshold", "0.5", "--slice", "view")
    files = ("--junit", tmp_path / "r.xml", "--markdown", tmp_path / "r.md")
    found = cli("evaluate", new, "--baseline", old, *options, *files, status=1)
    assert [change["name"] for change in found["regressions"]] == ["screen"]
    assert "REGRESSION" in (tmp_path / "r.md").read_text()
    limits = ("--fail-above", "apcer:screen=5%", "--fail-above", "bpcer:view=scan=1%")
    found = cli("evaluate", old, "--baseline", new, *options, *limits, "--regression-margin", "1%")
    assert (found["decision"]["outcome"], len(found["limits"])) == ("pass", 2)


def test_one_persons_images_count_once(gated):
    assert not gated([(slice(0, 10), 0.9)], COLUMNS | {"subject": np.arange(150) // 5}).regressions


def test_a_margin_lets_a_small_rise_pass(gated):
    assert not gated([(slice(0, 8), 0.9)], regression_margin="10%").regressions


@settings(max_examples=15)
@given(st.integers(1, 12), st.integers(0, 6))
def test_a_single_paired_test_is_mcnemars(worse, better):
    (p,) = p_each_worse(np.array([[1.0]] * worse + [[-1.0]] * better), np.random.default_rng(0))
    assert p == pytest.approx(stats.binomtest(worse, worse + better, alternative="greater").pvalue, abs=0.015)


def test_noise_alone_seldom_fails_any_of_many_tests():
    rng = np.random.default_rng(0)
    noise = (rng.choice([-1.0, 1.0], (40, 1)) * (rng.random((40, 20)) < 0.4) for _ in range(100))
    assert sum(p_each_worse(changes, rng).min() <= 0.05 for changes in noise) <= 9


def test_files_that_lack_rows(sheet, old):
    whole, cut = sheet("a.csv", attack=KINDS, score=old), sheet("b.csv", attack=KINDS[:125], score=old[:125])
    assert names(evaluate(cut, baseline=whole, threshold=0.5)) == ["non-responses"]
    found = evaluate(whole, baseline=cut, threshold=0.5)
    assert (found.failures, found.gates[0].images) == ([], 125)
    dead = sheet("dead.csv", attack=KINDS, score=[""] * 150)
    assert evaluate(dead, baseline=whole).decision.outcome == "fail"
    with pytest.raises(InputError, match="the baseline dead has no score"):
        evaluate(whole, baseline=dead, threshold=0.5)


def test_baselines_are_matched_by_name(sheet, old):
    good, bad = sheet("1.csv", attack=KINDS, score=old), sheet("2.csv", attack=KINDS, score=old.clip(0, 0.3))
    found = evaluate({"a": bad, "b": bad}, baseline={"b": bad, "a": good}, threshold=0.5)
    assert ({change.detector for change in found.regressions}, found.decision.detector) == ({"a"}, "b")
    with pytest.raises(InputError, match="is called c"):
        evaluate({"c": bad}, baseline={"b": bad, "a": good})


def test_only_a_batchs_flipped_images_are_pictured_or_named(small_batch, private_cards, scored, tmp_path):
    strict, lax = (from_callable(lambda _, s=s: s, name=f"v{s}", higher_means="attack") for s in (1, 0))
    for data, pictures in ((small_batch, 12), (private_cards, 0)):
        files = {"report": tmp_path / "r.html", "markdown": tmp_path / "r.md", "junit": tmp_path / "r.xml"}
        found = evaluate(scored(data, lax), baseline=scored(data, strict), threshold=0.5, **files)
        page = files["report"].read_text()
        assert page[: page.index('id="detector-1"')].count("data:image/jpeg") == pictures
    written = found.model_dump_json() + "".join(path.read_text() for path in files.values())
    assert "jane-doe" not in written
    assert re.search(r"row \d+ \| unknown", written)


def test_names_stay_text_in_markdown_and_junit(sheet, old, tmp_path):
    kinds = np.where(KINDS == "screen", "<b>|[x](y)\x01@z", KINDS)
    path = sheet(attack=kinds, score=old)
    evaluate(path, baseline=path, markdown=tmp_path / "r.md", junit=tmp_path / "r.xml")
    assert r"\<b\>\|\[x\](y)" in (tmp_path / "r.md").read_text()
    assert ElementTree.parse(tmp_path / "r.xml").find("testsuite").get("failures") == "0"


@pytest.mark.parametrize(
    ("limit", "rate"),
    [
        ("apcer:screen=5%", 0),
        ("APCER:Copy_Move=5%", 10 / 15),
        ("apcer=5%", 10 / 15),
        ("eer:screen=5%", 0),
        ("apcer:view:scan=5%", 5 / 15),
        ("apcer:view=scan=5%", 5 / 15),
        ({"apcer:view": "scan=5%"}, 5 / 15),
        ("apcer:scan=0.05", 5 / 15),
        ({"bpcer:age:18-29": 0.05}, 0),
    ],
)
def test_a_limit_names_a_kind_or_a_slice(sheet, old, limit, rate):
    found = evaluate(sheet(**COLUMNS, score=old), threshold=0.5, fail_above=limit, resamples=200)
    assert (found.limits[0].rate, bool(found.failures)) == (pytest.approx(rate), rate > 0.05)


@pytest.mark.parametrize(
    ("limit", "message"),
    [
        ("apcer:scren=5%", "did you mean 'screen'"),
        ("apcer:view:flat=5%", "no attack kind or slice"),
        ("apcr=5%", "did you mean 'apcer'"),
        ("apcer=5", "not a rate"),
        ("apcer", "not a limit"),
    ],
)
def test_a_mistyped_limit_is_refused(sheet, old, limit, message):
    with pytest.raises(InputError, match=message):
        evaluate(sheet(**COLUMNS, score=old), fail_above=limit)


def test_the_decision_prefers_a_detector_that_passes(sheet, old):
    wary = np.where(np.arange(150) % 10 == 0, 0.95, np.where(KINDS == "none", 0.1, 0.9))
    files = [sheet(name, attack=KINDS, score=s) for name, s in (("lax.csv", old), ("wary.csv", wary))]
    decision = evaluate(files, threshold=0.5, fail_above="apcer=5%").decision
    assert decision.headline == "wary passes: it keeps to the limit. lax did not pass."
    assert "too small to be sure" in decision.reasons["How sure"]
