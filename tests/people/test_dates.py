from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from specimen.people.dates import AmbiguousDateError, age_on, format_date, read_date

TODAY = date(2027, 1, 1)


@given(
    st.dates(date(1930, 1, 1), date(2026, 12, 31)),
    st.sampled_from(
        [
            *(("%Y-%m-%d", None), ("%Y/%m/%d", None), ("%Y%m%d", None), ("%Y-%m-%dT00:00:00Z", None)),
            *(("%d %B %Y", None), ("%b %d, %Y", None), ("%d-%b-%y", None)),
            *(("%d.%m.%Y", "day-first"), ("%d/%m/%y", "day-first"), ("%m/%d/%Y 12:00 AM", "month-first")),
        ]
    ),
)
def test_usual_spellings(day, spelling):
    assert read_date(day.strftime(spelling[0]), spelling[1], TODAY) == day


def test_a_spreadsheet_serial_is_a_date_but_a_bare_year_is_not():
    assert read_date("30758", None, TODAY) == date(1984, 3, 17)
    with pytest.raises(ValueError, match="not a whole date"):
        read_date("1984", None, TODAY)


def test_day_and_month_are_never_guessed():
    with pytest.raises(AmbiguousDateError, match="date_order"):
        read_date("03/04/1990", None, TODAY)
    with pytest.raises(ValueError, match="not a date of the calendar"):
        read_date("1990-02-30", None, TODAY)


def test_printing_and_ages():
    assert format_date(date(1984, 3, 7), "DD MMM YY / YYYY-MM") == "07 MAR 84 / 1984-03"
    assert [age_on(date(2027, *day), date(2000, 2, 29)) for day in ((2, 28), (3, 1))] == [26, 27]
