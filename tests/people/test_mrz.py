import re
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from specimen.people import mrz

ANNA = ("Eriksson", "Anna Maria", "F", date(1974, 8, 12), date(2012, 4, 15))


def digit(text):
    alphabet = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    return str(sum(max(alphabet.find(c), 0) * int("731"[i % 3]) for i, c in enumerate(text)) % 10)


def test_the_specimens_of_icao_9303():
    assert mrz.lines("TD3", "P", "UTO", mrz.MrzData(*ANNA, "L898902C3", "ZE184226B")) == [
        "P<UTOERIKSSON<<ANNA<MARIA<<<<<<<<<<<<<<<<<<<",
        "L898902C36UTO7408122F1204159ZE184226B<<<<<10",
    ]
    assert mrz.lines("TD2", "I", "UTO", mrz.MrzData(*ANNA, "D23145890")) == [
        "I<UTOERIKSSON<<ANNA<MARIA<<<<<<<<<<<",
        "D231458907UTO7408122F1204159<<<<<<<6",
    ]
    assert mrz.lines("TD1", "I", "UTO", mrz.MrzData(*ANNA, "D23145890")) == [
        "I<UTOD231458907<<<<<<<<<<<<<<<",
        "7408122F1204159UTO<<<<<<<<<<<6",
        "ERIKSSON<<ANNA<MARIA<<<<<<<<<<",
    ]


@pytest.mark.parametrize(
    ("surname", "given_names", "expected"),
    [
        ("Wulandari", "", "WULANDARI"),
        ("", "Sukarno", "SUKARNO"),
        ("O'Donnell-Reyes", "Mary-Jo", "ODONNELL<REYES<<MARY<JO"),
        ("D’Arcy", "Zoé", "DARCY<<ZOE"),
        ("Müller", "Søren", "MUELLER<<SOEREN"),
        ("Straße", "Łukasz", "STRASSE<<LUKASZ"),
        ("Nguyễn", "Thị Hạnh", "NGUYEN<<THI<HANH"),
        ("Παπαδοπούλου", "Ευάγγελος", "PAPADOPOULOU<<EVANGELOS"),
        ("Щукина", "Юлия", "SHCHUKINA<<IULIIA"),
        ("الرازي", "محمد", "ALRAZY<<MXHMD"),
    ],
)
def test_names(surname, given_names, expected):
    assert mrz.name_field(surname, given_names, 39) == expected.ljust(39, "<")


names = st.text("abcÖñ'- ДΩ", max_size=60).map(lambda text: f"A{text}")
days = st.dates(date(1900, 1, 1), date(2099, 1, 1))
numbers = st.text("AB0189", min_size=1, max_size=9)


@given(st.sampled_from(list(mrz.SHAPES)), names, names, st.sampled_from("FMX"), days, days, numbers)
def test_every_zone_is_well_formed(kind, surname, given_names, sex, birth, expiry, number):
    lines = mrz.lines(kind, "I", "UTO", mrz.MrzData(surname, given_names, sex, birth, expiry, number))
    rows, columns = mrz.SHAPES[kind]
    assert [bool(re.fullmatch(f"[A-Z0-9<]{{{columns}}}", line)) for line in lines] == [True] * rows
    first, second = lines[:2]
    if kind == "TD1":
        name, checked = lines[2], [first[5:15], second[:7], second[8:15]]
        checked.append(first[5:] + second[:7] + second[8:15] + second[18:])
    else:
        name, checked = first[5:], [second[:10], second[13:20], second[21:28]]
        checked.append(second[:10] + second[13:20] + second[21:])
    assert all(digit(part[:-1]) == part[-1] for part in checked)
    assert re.fullmatch(r"[A-Z]+(<[A-Z]+)*<<[A-Z]+(<[A-Z]+)*<*", name)


def test_a_long_number_runs_on_into_the_optional_data():
    first = mrz.lines("TD1", "I", "UTO", mrz.MrzData(*ANNA, "D23145890734"))[0]
    assert first == "I<UTOD23145890<7349<<<<<<<<<<<"
    with pytest.raises(ValueError, match="at most 9"):
        mrz.lines("TD3", "P", "UTO", mrz.MrzData(*ANNA, "D23145890734"))
