"""Encodings, sheets and numbers that a spreadsheet has rounded."""

import openpyxl
import pytest

from specimen import InputError
from specimen.batch.interface import plan_for


def surnames(path, **keys):
    plan = plan_for(None, path, keys)
    assert (plan.request.encoding, plan.request.sheet) == (None, None)
    return [entry.given["surname"] for entry in plan.entries]


@pytest.mark.parametrize(
    ("encoding", "people"),
    [
        ("cp1257", ["Kazlauskienė,Rūta", "Bērziņš,Jānis"]),
        ("mac-roman", ["Müller,Jürgen", "García,José"]),
        ("cp1252", ["Müller,Jürgen", "García,José"]),
        ("cp1250", ["Dvořák,Jiří"]),
        ("cp1254", ["Yılmaz,Ayşe", "Doğan,Çağrı"]),
    ],
)
def test_names_are_right_or_the_encoding_is_asked_for(tmp_path, encoding, people):
    (path := tmp_path / "p.csv").write_text("\n".join(["surname,given_names", *people, ""]), encoding)
    right = [person.partition(",")[0] for person in people]
    assert surnames(path, encoding=encoding) == right
    try:
        assert surnames(path) == right
    except InputError as error:
        assert encoding == "cp1254" and "--encoding" in str(error)


def test_a_workbook_with_two_tables_needs_a_sheet(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "p.xlsx"
    for row in (["Column", "Meaning"], ["surname", "The family name"], ["sex", "F or M"]):
        book.active.append(row)
    for title in ("Spring", "Autumn"):
        sheet = book.create_sheet(title)
        sheet.append(["surname", "given_names"])
        sheet.append([title, "Ada"])
    book.save(path)
    with pytest.raises(InputError, match=r"\(Spring, Autumn\).*--sheet"):
        surnames(path)
    with pytest.raises(InputError, match="did you mean 'Autumn'"):
        surnames(path, sheet="Autum")
    assert surnames(path, sheet="autumn") == ["Autumn"]


def test_lost_digits_are_refused(tmp_path):
    (tmp_path / "p.csv").write_text("surname;document_number\nAa;1,23457E+11\n")
    book = openpyxl.Workbook()
    book.active.append(["surname", "document_number"])
    book.active.append(["Aa", 1234567890123450000])
    book.save(tmp_path / "p.xlsx")
    for name in ("p.csv", "p.xlsx"):
        with pytest.raises(InputError, match=r"row 2, column document_number: .* lost its digits"):
            surnames(tmp_path / name)


@pytest.mark.parametrize(
    ("file", "keys", "said"),
    [
        (False, {"sheet": "a"}, "metadata file"),
        (True, {"sheet": "a"}, "no sheets"),
        (True, {"encoding": "klingon"}, "not an encoding"),
        (True, {"encoding": "ascii"}, "not text in ascii"),
    ],
)
def test_an_option_that_cannot_apply_is_refused(tmp_path, file, keys, said):
    (tmp_path / "p.csv").write_text("surname\nMüller\n")
    with pytest.raises(InputError, match=said):
        surnames(tmp_path / "p.csv" if file else None, **keys)
