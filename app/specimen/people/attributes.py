"""The attributes that every person has, and how each is read from what people type."""

import re
import unicodedata
from collections.abc import Callable

from specimen.core.errors import hint
from specimen.core.parameters import read_number

MAX_TEXT = 200
EYE_COLOURS = ("brown", "blue", "green", "hazel", "grey")
RANGES = {"age": (0, 120), "height": (40, 250), "weight": (2, 350)}

_ALIASES = {
    "surname": "last_name lastname family_name familyname surnames",
    "given_names": "first_name firstname first_names given_name givennames givenname forename forenames",
    "sex": "gender",
    "birth_date": "date_of_birth dob d.o.b birthdate dateofbirth birthday born",
    "birth_place": "place_of_birth pob birthplace placeofbirth",
    "issue_date": "date_of_issue issuedate issued issued_on",
    "expiry_date": "date_of_expiry expirydate expiry expires expiration_date valid_until",
    "document_number": "document_no doc_no doc_number documentnumber id_number",
    "height": "height_cm height_m",
    "weight": "weight_kg",
    "eye_colour": "eye_color eyecolour eyecolor eyes",
    "portrait": "portrait_id",
}
ALIASES = {alias: name for name, aliases in _ALIASES.items() for alias in aliases.split()}

_SEXES = {
    **dict.fromkeys(("f", "female", "woman", "w", "girl"), "F"),
    **dict.fromkeys(("m", "male", "man", "boy"), "M"),
    **dict.fromkeys(("x", "other", "unspecified", "non-binary", "nonbinary", "diverse"), "X"),
}
_EYES = {
    **{name: name for name in EYE_COLOURS},
    "gray": "grey",
    "gry": "grey",
    "bro": "brown",
    "brn": "brown",
    "blu": "blue",
    "grn": "green",
    "haz": "hazel",
}
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200e\u200f\u202a\u202b\u202c\u2060\ufeff"))
_JOINERS = "\u200c\u200d"


def read_text(text: str) -> str:
    """One line, with composed accents and single spaces."""
    text = " ".join(unicodedata.normalize("NFC", text).translate(_INVISIBLE).split())
    if len(text) > MAX_TEXT:
        raise ValueError(f"is longer than {MAX_TEXT} characters")
    if not text.isprintable():
        for char in text:
            if not char.isprintable() and char not in _JOINERS:
                raise ValueError(f"holds the control character U+{ord(char):04X}; remove it")
    if "\ufffd" in text:
        raise ValueError("holds U+FFFD, left by a wrong encoding; export the file again as UTF-8")
    return text


def read_sex(text: str) -> str:
    if (sex := _SEXES.get(text.strip().lower())) is None:
        raise ValueError(f"'{text[:80]}' is not a sex; write F, M or X")
    return sex


def _eye_colour(text: str) -> str:
    if (colour := _EYES.get(text.lower())) is None:
        raise ValueError(f"'{text[:80]}' is not an eye colour; {hint(text.lower(), EYE_COLOURS)}")
    return colour


def _measure(text: str, unit: str) -> float:
    return read_number(re.sub(rf"\s*({unit})$", "", unicodedata.normalize("NFKC", text).lower()))


def _within(value: float, low: int, high: int, unit: str) -> int:
    if not low <= value <= high:
        raise ValueError(f"{value:g} is outside {low} to {high} {unit}")
    return int(value + 0.5)


def _age(text: str) -> int:
    return _within(_measure(text, "years?") // 1, *RANGES["age"], "years")


def _height(text: str) -> int:
    if feet := re.fullmatch(r"(\d)\s*(?:'|’|ft)[\s-]*(\d{1,2})?\s*(?:\"|”|''|in)?", text):
        return _within((int(feet[1]) * 12 + int(feet[2] or 0)) * 2.54, *RANGES["height"], "cm")
    value = _measure(text, "cm|m")
    return _within(value * 100 if 0.4 <= value <= 2.5 else value, *RANGES["height"], "cm")


def _weight(text: str) -> int:
    return _within(_measure(text, "kg"), *RANGES["weight"], "kg")


READERS: dict[str, Callable[[str], str | int]] = {
    "surname": read_text,
    "given_names": read_text,
    "sex": read_sex,
    "birth_place": read_text,
    "age": _age,
    "height": _height,
    "weight": _weight,
    "eye_colour": _eye_colour,
    "group": read_text,
    "portrait": read_text,
}
"""Readers raise ValueError. Dates are read a column at a time, in `dates`; locales in `names`."""
