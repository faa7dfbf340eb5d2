"""The three verdicts on gaps between groups of people."""

import numpy as np
import pytest

from specimen import InputError, evaluate
from specimen.evaluation.report.terminal import summary


@pytest.fixture
def judged(sheet):
    def run(rejected, faces=None, **options):
        """Four groups in turn, each of both sexes. `rejected` is told each row's place among its like."""
        rows = np.arange(1600 if faces is None else faces[1])
        columns = {"group": np.array(list("abcd"))[rows % 4], "sex": np.array(list("FM"))[rows // 4 % 2]}
        marked = rejected(columns["group"], columns["sex"], rows // 8)
        portraits = rows if faces is None else rows % faces[0]
        path = sheet(label=["real"] * len(rows), score=0.1 + 0.8 * marked, portrait=portraits, **columns)
        return evaluate(path, threshold=0.5, **options)

    return run


def threefold(group, _, place):
    return place % 20 < np.where(group == "b", 3, 1)


def even(_, __, place):
    return place % 20 < 1


def test_a_threefold_gap_is_given_as_a_difference_and_a_ratio(judged, tmp_path):
    found = judged(threefold, report=tmp_path / "r.html")
    fairness = found.detectors[0].fairness
    assert [one.verdict for one in (fairness, *fairness.attributes)] == ["gap", "gap", "no-gap"]
    group = fairness.attributes[0].groups[1]
    assert (group.difference, group.ratio, group.faces) == pytest.approx((0.1, 3, 400))
    assert group.difference_interval == pytest.approx((0.063, 0.141), abs=0.008)
    assert group.ratio_interval == pytest.approx((2.1, 4.2), rel=0.1)
    for text in (summary(found), (tmp_path / "r.html").read_text()):
        assert "bona fides of b are rejected 15.0% of the time, and the others 5.0%" in text


def test_no_gap_is_said_only_up_to_a_bound(judged):
    fairness = judged(even).detectors[0].fairness
    assert (fairness.verdict, fairness.text[:14]) == ("no-gap", "No gap above 3")
    assert judged(even, fairness_margin="1%").detectors[0].fairness.verdict == "too-little-data"


@pytest.mark.parametrize("faces", [(160, 160), (8, 1600)])
@pytest.mark.parametrize("rejected", [threefold, even])
def test_too_few_faces_or_documents_give_no_verdict(judged, faces, rejected):
    found = judged(rejected, faces)
    fairness = found.detectors[0].fairness
    needs = fairness.attributes[0].needs
    assert (fairness.verdict, found.detectors[0].slices.gaps) == ("too-little-data", [])
    assert needs.faces > faces[0]
    assert f"about {needs.faces:,} faces on {needs.documents:,} bona fide documents" in summary(found)


def test_a_gap_that_only_an_intersection_shows(judged):
    def crossed(group, sex, place):
        return place % 20 < np.where((group < "c") == (sex == "F"), 4, 0)

    fairness = judged(crossed).detectors[0].fairness
    assert "gap" not in {one.verdict for one in fairness.attributes}
    gaps = [group.value for group in fairness.intersections[0].groups if group.verdict == "gap"]
    assert (fairness.verdict, gaps) == ("gap", ["a, F", "b, F", "c, M", "d, M"])


def test_refusing_to_score_a_group_is_a_gap(judged):
    found = judged(lambda group, _, place: np.where((group == "c") & (place % 5 == 0), np.nan, 0))
    assert (found.bpcer, found.detectors[0].fairness.attributes[0].groups[2].verdict) == (0, "gap")


def test_the_columns_can_be_named(judged):
    assert [one.columns for one in judged(even, fairness="Sex").detectors[0].fairness.attributes] == [["sex"]]
    with pytest.raises(InputError, match="did you mean 'group'"):
        judged(even, fairness="gruop")
