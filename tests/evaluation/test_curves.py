"""Parameters as slices, and the points where a rate crosses its limit."""

import json

import numpy as np
import pytest

import specimen
from specimen import InputError, evaluate
from specimen.datasets import read_dataset


@pytest.mark.parametrize(
    ("options", "name", "expected"),
    [
        ({}, "bona fide", [("below", 1.75), ("above", 3.5)]),
        ({}, "screen", [("above", 2.25)]),
        ({"fail_above": "apcer:screen=20%"}, "screen", [("above", 2.5)]),
        ({"curve_limit": "30%", "fail_above": "bpcer=1%"}, "bona fide", [("below", 1.25)]),
        ({}, "print", []),
    ],
)
def test_a_breaking_point_lies_between_two_levels(sheet, options, name, expected):
    wrong = {"none": [40, 0, 0, 20], "screen": [0, 0, 40, 90], "print": [50, 50, 50, 50]}
    rows = [
        (kind, level, 0.9 if (place < errors) == (kind == "none") else 0.1)
        for kind, counts in wrong.items()
        for level, errors in enumerate(counts, 1)
        for place in range(100)
    ]
    path = sheet(**dict(zip(("attack", "light", "score"), zip(*rows, strict=True), strict=True)))
    (sweep,) = evaluate(path, threshold=0.5, resamples=200, **options).detectors[0].curves
    series = next(one for one in sweep.series if one.name == name)
    assert [(one.side, pytest.approx(one.value)) for one in series.crossings] == expected
    assert (sweep.parameter, series.always_over) == ("light", name == "print")


def test_a_lucky_dip_in_a_flat_curve_is_no_clear_breaking_point(sheet):
    scores = np.concatenate([np.arange(100) < errors for errors in (19, 9, 20)]) * 0.8 + 0.1
    path = sheet(label=["real"] * 300, light=np.repeat([1, 2, 3], 100), score=scores)
    assert "Breaking points" not in evaluate(path, threshold=0.5).decision.reasons


def test_a_batchs_parameters_are_slices(sheet, tmp_path):
    request = {"matched": {"file.quality": [60, 75, 90]}, "attacks": {"copy-move": 0.5}}
    folder = specimen.generate(tmp_path / "batch", request, count=12, workers=1).folder
    items = read_dataset(folder).items
    annotations = [json.loads(item.path.with_suffix(".json").read_text()) for item in items]
    coarse = np.array([one["parameters"]["file.template"]["quality"] == 60 for one in annotations])
    path = sheet(file_name=[item.file_name for item in items], score=0.1 + 0.8 * coarse)

    (one,) = evaluate(path, key=folder, threshold=0.5, report=tmp_path / "r.html").detectors
    rejected = [(level.value, level.bpcer.rate) for level in one.slices.columns["file.quality"]]
    assert rejected == [("60", 1), ("75", 0), ("90", 0)]
    assert [series.crossings[0].value for series in one.curves[0].series] == pytest.approx([73.5, 61.5])
    assert "when file.quality is below 73.5" in (tmp_path / "r.html").read_text()
    assert evaluate(path, key=folder, slices="text.surname.size").detectors[0].slices.columns
    with pytest.raises(InputError, match=r"did you mean 'wear\.folds'"):
        evaluate(path, key=folder, slices="wear.fold")
    with pytest.raises(InputError, match="give the batch as --key"):
        evaluate(sheet(label=["real", "fake"], score=[1, 2]), slices="mobile.defocus")
