"""The column that says which check of logic a tampered image fails."""

from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

import specimen
from specimen.people.dates import format_date, printed_date


def rows(template, attack, count=1, **keys):
    return specimen.images(templates=[template], attacks={attack: 1}, count=count, **keys)


@pytest.mark.parametrize(
    ("template", "attack", "field", "expected"),
    [
        ("utopia-passport", "inpaint-rewrite", "surname", "mrz"),
        ("utopia-passport", "inpaint-rewrite", "birth_place", "pixels"),
        ("utopia-id", "inpaint-rewrite", "surname", "pixels"),  # its zone is on the back
        ("utopia-passport", "portrait-swap", None, "ghost"),
        ("utopia-licence", "portrait-morph", None, "pixels"),
        ("utopia-passport", "crafted-template", None, "pixels"),
        ("utopia-passport", "crop-replace+crafted-template", "surname", "pixels"),
        ("utopia-passport", "crafted-template+portrait-morph+crop-replace", "surname", "mrz+ghost"),
        ("utopia-id", "copy-move", "expiry_date", "date"),
    ],
)
def test_what_gives_it_away(template, attack, field, expected):
    (image,) = rows(template, attack, parameters={"tamper.field": field} if field else {})
    assert image.row["giveaway"] == expected


def test_a_rewritten_expiry_date_is_impossible_only_outside_the_validity():
    told = set()
    for image in rows("utopia-id", "inpaint-rewrite", 12, parameters={"tamper.field": "expiry_date"}):
        issue, expiry = (image.annotation["fields"][n]["value"] for n in ("issue_date", "expiry_date"))
        issue, expiry = ([*map(int, reversed(text.split(".")))] for text in (issue, expiry))
        possible = issue < expiry <= [issue[0] + 10, *issue[1:]]
        assert image.row["giveaway"] == ("pixels" if possible else "date")
        told.add(possible)
    assert told == {True, False}


def test_a_name_in_place_of_a_date_breaks_the_format():
    asked = {"tamper.field": "birth_date", "tamper.same_field": 0}
    for image in rows("utopia-id", "crop-replace", 8, parameters=asked):
        assert (image.row["giveaway"] == "format") != image.annotation["tampered"][0]["source"].endswith(
            "_date"
        )


def test_it_is_a_slice_of_the_attacks_alone(tmp_path):
    asked = {"templates": ["utopia-passport"], "attacks": {"portrait-swap": 0.34, "crafted-template": 0.33}}
    batch = specimen.generate(tmp_path / "batch", asked, count=6, workers=1).folder
    specimen.score(
        batch,
        specimen.from_callable(lambda p: p.std(), name="any", higher_means="attack"),
        tmp_path / "s.csv",
    )
    levels = specimen.evaluate(tmp_path / "s.csv", resamples=200).detectors[0].slices.columns["giveaway"]
    assert [(one.value, one.apcer.images, one.bpcer) for one in levels] == [
        ("ghost", 2, None),
        ("pixels", 2, None),
    ]


@given(
    st.dates(date(1930, 1, 1), date(2029, 12, 31)),
    st.sampled_from(["DD.MM.YYYY", "YYYY/MM/DD", "DD MMM YY", "MMM DD, YYYY (MM)"]),
    st.booleans(),
)
def test_a_printed_date_reads_back(day, pattern, padded):
    assert printed_date(format_date(day, pattern, None, padded), pattern, None, 2029) == day
