"""What fields are called and what they print, from the samples' values alone."""

import re
from datetime import date

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter

from specimen.core.distributions import Distribution
from specimen.core.geometry import Box
from specimen.datasets import Region
from specimen.importer.content import describe_content, pattern_of
from specimen.importer.dates import date_styles
from specimen.importer.field_names import field_names, gathered, kind_of
from specimen.importer.locales import likeliest_locale
from specimen.people.check_digits import passes_a_check
from specimen.people.dates import format_date
from specimen.people.shapes import value_shaped
from specimen.template.fonts import bundled_fonts
from specimen.template.spec import Identifier, Imported

ZONE = "P<QZKERIKSSON<<ANNA<MARIA<<<<<<<<<<<<<<<<<<<\nL898902C36QZK7408122F1204159ZE184226B<<<<<10"
FORMATS = (
    "DD.MM.YYYY",
    "MM/DD/YYYY",
    "YYYY-MM-DD",
    "DD MMM YYYY",
    "DD.MM.YY",
    "MMM DD, YYYY",
    "DD. MM. YYYY.",
)


def described(zone=None, **columns):
    by_sample = {name: dict(enumerate(values)) for name, values in columns.items()}
    return describe_content(by_sample, {"mrz": {0: zone}} if zone else {})


def region(value="", box=Box(0, 0, 90, 20), kind=None):  # noqa: B008
    return Region(box.quad, value, kind)


@given(st.sampled_from(FORMATS), st.lists(st.dates(date(1960, 1, 1), date(2040, 1, 1)), max_size=4))
def test_a_date_format_is_read_back(format, days):
    days = [date(1975, 11, 23), *days]  # a day that is no month, in a year that is no day
    (style,) = date_styles([format_date(day, format, None, True) for day in days], compact=False)
    assert (style.format, style.days) == (format, days)


@given(st.lists(st.text(max_size=14), min_size=1, max_size=4), st.booleans())
def test_any_text_is_a_date_or_is_not(values, compact):
    for style in date_styles(values, compact=compact):
        assert all(1880 <= day.year <= 2200 for day in style.days)


def test_a_date_that_reads_either_way_follows_the_others():
    fields = described(
        birth_date=["01/02/1980", "03/04/1991"], issue_date=["12/25/2020", "01/30/2021"]
    ).fields
    assert fields["birth_date"]["format"] == "MM/DD/YYYY"


def test_months_in_two_languages_and_days_without_a_zero():
    (style,) = date_styles(["3 MAR/MAR 1990", "15 OCT/OKT 2001", "9 MAY/MAI 1977"], compact=False)
    assert not style.padded and style.months[11] == "DEC/DEZ"


def test_validity_and_other_dates_keep_no_sample_s_day():
    content = described(
        issue_date=["15.03.2019", "20.07.2021"],
        expiry_date=["14.03.2024", "19.07.2026"],
        first_licensed=["13.05.1998", "22.09.2004"],
    )
    assert content.validity_years == 5
    assert content.values == {"first_licensed": {"uniform": [date(1990, 1, 1), date(2009, 12, 31)]}}


@given(
    st.lists(st.text("ABXYZ0159 -/#?[]\\", min_size=1, max_size=12), min_size=1, max_size=5),
    st.floats(0, 0.999),
)
def test_a_pattern_keeps_the_layout_and_no_character(values, draw):
    def layout(value):
        return re.sub("[A-Z0-9]", "x", value)

    assert layout(Distribution.model_validate(pattern_of(values)).draw(draw)) in map(layout, values)
    assert pattern_of(values) == pattern_of(
        [v.translate(str.maketrans("ABXYZ0159", "QRSTU7264")) for v in values]
    )


def test_people_with_other_names_of_like_length_give_the_same_template():
    one = described(
        surname=["NOVAK", "HORVATH"], number=["EA123456", "EB654321"], address=["4 Mill Lane"] * 2
    )
    other = described(
        surname=["BERG", "LINDQVIST"], number=["XY900001", "ZZ555000"], address=["17 Elm Road"] * 2
    )
    assert (one.fields, one.values, one.shapes) == (other.fields, other.values, other.shapes)


@pytest.mark.parametrize(
    ("name", "times", "kept"),
    [("authority", 5, True), ("authority", 4, False), ("remark", 5, False), ("father_name", 30, False)],
)
def test_only_what_a_crowd_shares_is_kept_and_never_a_name(name, times, kept):
    assert ("Amaurot" in str(described(**{name: ["Amaurot"] * times}).values)) == kept


@pytest.mark.parametrize("times", [2, 12])
@pytest.mark.parametrize(
    ("name", "value", "printed"),
    [
        ("nationality", "QZK", "UTO"),
        ("nationality_eng", "Ruritanian", "Utopia"),
        ("code", "QZB", "UTO"),
        ("kod", "QZK", "UTO"),
        ("country_of_birth", "RURITANIA", "Utopia"),
        ("type", "P", "P"),
    ],
)
def test_a_state_is_the_invented_issuer(name, value, printed, times):
    assert described(ZONE, **{name: [value] * times}).values[name] == printed


def test_a_zone_gives_its_format_and_the_numbers_pattern():
    content = described(ZONE)
    assert content.fields["mrz"] == {"kind": "mrz", "format": "TD3", "document_code": "P"}
    assert content.values == {"document_number": {"pattern": "?######?#"}}


@pytest.mark.parametrize(
    ("name", "values", "spec"),
    [
        ("sex", ["H", "M"], {"labels": {"M": "H", "F": "M"}}),
        ("sex", ["Male", "Male"], {"labels": {"M": "Male", "F": "Female"}}),
        ("height", ["172 cm", "185 cm"], {"value": "{height} cm"}),
        ("full_name", ["Ann Berg", "Bo Lind"], {"value": "{given_names} {surname}"}),
    ],
)
def test_a_persons_own_attributes_are_printed_as_in_the_samples(name, values, spec):
    assert described(**{name: values}).fields[name].items() >= spec.items()


def test_a_repeated_value_is_repeated():
    content = described(document_number=["A1234567", "B7654321"], perforation=["A1234567", "B7654321"])
    assert content.fields["perforation"]["value"] == "{document_number}" and len(content.values) == 1


@pytest.mark.parametrize("number", ["79927398713", "L898902C36", "12345678Z", "8001011238"])
def test_valid_numbers_are_known(number):
    assert passes_a_check(number)


@given(st.integers(0, 2**32))
def test_a_generated_number_is_never_valid(seed):
    imported = Imported(samples=2, identifying=["number"])
    assert not passes_a_check(value_shaped("number", lambda own: f"{own % 10**9:09}", seed, imported))


@pytest.mark.parametrize(
    "names",
    [
        {"Last Name": "surname", "name": "given_names", "DOB": "birth_date", "ID-No": "document_number"},
        {"name": "full_name", "number": "document_number", "id_number": "personal_number"},
        {"nationality/nationality_eng": "nationality", "Prénom": "given_names", "group": "field_group"},
        {"surname": "surname", "family name": "surname_2", "4d": "field_4d"},
    ],
)
def test_annotators_names_become_the_shared_ones(names):
    assert field_names(list(names), ()) == names


@given(st.sets(st.text(max_size=50), max_size=8))
def test_any_names_become_different_identifiers(annotated):
    names = list(field_names(annotated, ["surname"]).values())
    assert TypeAdapter(list[Identifier]).validate_python(names) == names
    assert len({"surname", *names}) == len(annotated) + 1


def test_kinds_come_from_names_unless_the_annotation_says():
    kinds = {
        "Photo": "portrait",
        "face_2": "portrait",
        "ghost photo": "ghost",
        "QR": "barcode",
        "design": "text",
    }
    assert {name: kind_of(name, [region()]) for name in kinds} == kinds
    assert kind_of("photographer", [region("Ann", kind="text")]) == "text"


def test_the_lines_of_a_zone_are_one_region():
    first, second = ZONE.split()
    regions = gathered(
        {
            "l2": region(second, Box(10, 40, 500, 20)),
            "l1": region(first, Box(12, 10, 500, 20)),
            "a": region(" B  C "),
        }
    )
    assert {name: one.value for name, one in regions.items()} == {"a": "B C", "mrz": ZONE}
    assert np.array_equal(regions["mrz"].quad, Box(10, 10, 502, 50).quad)


def test_the_locale_follows_the_names():
    assert likeliest_locale(["ΠΑΠΑΔΟΠΟΥΛΟΣ", "ΕΛΕΝΗ"], bundled_fonts()) == "el_GR"
    assert likeliest_locale(["Virtanen", "Mäkinen", "Juhani", "Hämäläinen"], bundled_fonts()) == "fi_FI"
    assert likeliest_locale([], bundled_fonts()) == "en_GB"
