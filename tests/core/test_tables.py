import csv
import io
import json
from datetime import date

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from specimen.core.errors import InputError, TooLargeError
from specimen.core.tables import parse_table

KNOWN = ("surname", "birth_date", "number")
CLEAN = "surname,birth_date,number\nMüller,1980-03-17,007\nGarçon,1991-12-02,120\n"
ROWS = [
    {"surname": "Müller", "birth_date": "1980-03-17", "number": "007"},
    {"surname": "Garçon", "birth_date": "1991-12-02", "number": "120"},
]


def cells(data, name="people.csv"):
    return [row.cells for row in parse_table(data, name, KNOWN).rows]


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\n-,yyyy-mm-dd,(digits)\n", 1).encode(),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace(",", ";").encode(),
        CLEAN.replace(",", "\t").encode(),
        CLEAN.replace(",", ", ").encode(),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace("\n", "\n\n,,\n").encode(),
        f"sep=;\n{CLEAN.replace(',', ';')}".encode(),
        f"Pilot people, 2026\n\n{CLEAN}".encode(),
        CLEAN.replace("surname,birth_date", "SURNAME,Birth Date").encode(),
    ],
)
def test_a_csv_reads_the_same_however_it_was_saved(data):
    assert cells(data) == ROWS


def test_json_and_json_lines_read_like_the_csv():
    assert cells(json.dumps(ROWS).encode(), "a.json") == ROWS
    assert cells(json.dumps({"people": ROWS}).encode(), "a.json") == ROWS
    assert cells("\n\n".join(map(json.dumps, ROWS)).encode(), "a.jsonl") == ROWS


def test_a_workbook_keeps_dates_and_shown_zeros_and_skips_its_cover_sheet():
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet()
    for row in (["Title"], KNOWN, ["Müller", date(1980, 3, 17), 7], ["Garçon", date(1991, 12, 2), 120]):
        sheet.append(row)
    sheet["C3"].number_format = "000"
    file = io.BytesIO()
    book.save(file)
    assert cells(file.getvalue(), "a.xlsx") == ROWS


@given(
    st.lists(st.tuples(*[st.text("abZ09 ,;\"'é", min_size=1).map(lambda t: f"x{t}x")] * 3), min_size=1),
    st.sampled_from(",;\t"),
)
def test_what_csv_writes_is_read_back(rows, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([KNOWN, *rows])
    assert cells(text.getvalue().encode()) == [dict(zip(KNOWN, row, strict=True)) for row in rows]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("a,b\n1,2\n", "no header row"),
        ("surname,number\n", "no rows below"),
        ("surname,Surname\na,b\n", "stands twice"),
        ("surname,number\nSmith, Jr,5\n", "row 2: has a cell under no column name"),
        ('surname,birth_date,number\n"Open,1,2\nb,3,4\n', "row 2: a quotation mark opens"),
        ("surname,number\nSmith,#N/A\n", "row 2, column number: holds the spreadsheet error"),
    ],
)
def test_a_broken_table_is_refused_with_its_cause(text, message):
    with pytest.raises(InputError, match=message):
        cells(text.encode())


def test_limits():
    with pytest.raises(TooLargeError, match="columns"):
        cells(("surname," + ",".join(f"c{i}" for i in range(600)) + "\na\n").encode())
    with pytest.raises(TooLargeError, match="nested"):
        cells(b"[" * 100_000, "a.json")
