"""Machine-readable zones by ICAO Doc 9303, parts 3 to 6."""

import re
import unicodedata
from dataclasses import dataclass
from datetime import date

from anyascii import anyascii

SHAPES = {"TD1": (3, 30), "TD2": (2, 36), "TD3": (2, 44)}
"""Lines and columns."""
_SHORTEST_PIECE = 15
"""Of those that `resembles` looks for, without a filler."""


def _table(pairs: str) -> dict[str, str]:
    return {pair[0]: pair[1:] for pair in pairs.split()}


# Only the letters that ICAO writes otherwise than as their bare base letter.
_LETTERS = {
    **_table("ÄAE ÅAA ÆAE ÖOE ØOE ÜUE ÞTH ÐD ĐD ĲIJ ŒOE ẞSS ŊN"),
    **_table(
        "АA БB ВV ГG ДD ЕE ЁE ЖZH ЗZ ИI ЙI КK ЛL МM НN ОO ПP РR СS ТT УU ФF ХKH ЦTS ЧCH ШSH ЩSHCH ЪIE ЫY Ь "
        "ЭE ЮIU ЯIA ІI ЇI ЄIE ҐG ЎU ЃG ЂD ЅDZ ЈJ ЌK ЉLJ ЊNJ ЋC ЏDZ ѪU ѴY ҺC"
    ),
    # ICAO leaves Greek to the issuer: this is ELOT 743.
    **_table("ΑA ΒV ΓG ΔD ΕE ΖZ ΗI ΘTH ΙI ΚK ΛL ΜM ΝN ΞX ΟO ΠP ΡR ΣS ΤT ΥY ΦF ΧCH ΨPS ΩO"),
    **_table(
        "\u0621XE \u0622XAA \u0623XAE \u0624U \u0625I \u0626XI \u0627A \u0628B \u0629XTA \u062aT \u062bXTH "
        "\u062cJ \u062dXH \u062eXKH \u062fD \u0630XDH \u0631R \u0632Z \u0633S \u0634XSH \u0635XSS \u0636XDZ "
        "\u0637XTT \u0638XZZ \u0639E \u063aG \u0640 \u0641F \u0642Q \u0643K \u0644L \u0645M \u0646N \u0647H "
        "\u0648W \u0649XAY \u064aY \u0671XXA \u067eP \u0686XC \u0698XJ \u06a9XKK \u06afXGG \u06ccXYA"
    ),
}
_IN_CONTEXT = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        ("(?<=[ΑΕΗ])Υ(?=[ΘΚΞΠΣΤΦΧΨ]|\\b)", "F"),
        ("(?<=[ΑΕΗ])Υ", "V"),
        ("(?<=Ο)Υ", "U"),
        ("Γ(?=[ΓΞΧ])", "N"),
        ("\\bΜΠ|ΜΠ\\b", "B"),
        ("\u0629\\b", "XAH"),
        ("(\\w)[\u064b-\u0650]?\u0651", "\\1\\1"),  # shadda doubles its letter
    )
]


@dataclass(frozen=True)
class MrzData:
    surname: str
    given_names: str
    sex: str
    birth_date: date
    expiry_date: date
    document_number: str
    personal_number: str = ""


def check_digit(text: str) -> str:
    values = (0 if char == "<" else int(char, 36) for char in text)
    return str(sum(value * (7, 3, 1)[i % 3] for i, value in enumerate(values)) % 10)


def transliterate(text: str) -> str:
    """Capitals A to Z and digits, with `<` between words. Apostrophes and other punctuation vanish."""
    text = text.upper()
    if not text.isascii():
        text = unicodedata.normalize("NFC", unicodedata.normalize("NFD", text).replace("\u0301", ""))
        for pattern, replacement in _IN_CONTEXT:
            text = pattern.sub(replacement, text)
        text = "".join(
            _LETTERS.get(char) or ("" if char in _LETTERS else _plain(char))
            for char in text
            if not unicodedata.combining(char)
        )
    return "<".join(re.sub(r"[^A-Z0-9\s,-]", "", text).replace("-", " ").replace(",", " ").split())


def _plain(char: str) -> str:
    base = unicodedata.normalize("NFD", char)[0]
    return _LETTERS.get(base) or anyascii(char).upper()


def name_field(surname: str, given_names: str, width: int) -> str:
    """The name, cut by ICAO's rule: both parts stay, and a cut name ends in a letter."""
    primary, secondary = (
        "<".join(filter(None, re.sub(r"\d", "", transliterate(name)).split("<")))
        for name in (surname, given_names)
    )
    if not primary:
        primary, secondary = secondary, ""
    if not primary:
        raise ValueError("the name has no letters for the machine-readable zone")
    if secondary:
        primary = _cut(primary, width - 3)
        return f"{primary}<<{_cut(secondary, width - len(primary) - 2)}".ljust(width, "<")
    return _cut(primary, width).ljust(width, "<")


def _cut(name: str, width: int) -> str:
    if len(name) <= width or name[width - 1] != "<":
        return name[:width]
    words = name[: width - 1].split("<")
    longest = max(range(len(words)), key=lambda i: len(words[i]))
    if len(words[longest]) == 1:
        return name[: width - 1] + name[width]
    words[longest] = words[longest][:-1]
    return "<".join([*words, name[width]])


def lines(kind: str, document_code: str, state: str, holder: MrzData) -> list[str]:
    """The zone's lines. The nationality is always the issuing state. Raises ValueError."""
    number, personal = (
        re.sub(r"[^A-Z0-9]", "<", anyascii(text).upper())
        for text in (holder.document_number, holder.personal_number)
    )
    if len(number) > 9:
        number = number.replace("<", "")
    if len(number) <= 9:
        number, overflow = _checked(number.ljust(9, "<")), ""
    elif kind == "TD3":
        raise ValueError("a passport's document_number has at most 9 characters")
    else:  # the rest of a long number, and its check digit, open the optional data
        number, overflow = f"{number[:9]}<", f"{number[9:]}{check_digit(number)}<"
    birth, expiry = (_checked(f"{day:%y%m%d}") for day in (holder.birth_date, holder.expiry_date))
    sex = holder.sex if holder.sex in ("F", "M") else "<"
    start = document_code.ljust(2, "<") + state
    if kind == "TD1":
        first = number + _filled(overflow, 15, "document_number")
        optional = _filled(personal, 11, "personal_number")
        second = birth + sex + expiry + state + optional + check_digit(first + birth + expiry + optional)
        return [start + first, second, name_field(holder.surname, holder.given_names, 30)]
    if kind == "TD2":
        optional = _filled(overflow + personal, 7, "document_number or personal_number")
    else:
        optional = _checked(_filled(personal, 14, "personal_number"))
    second = (
        number + state + birth + sex + expiry + optional + check_digit(number + birth + expiry + optional)
    )
    return [start + name_field(holder.surname, holder.given_names, SHAPES[kind][1] - 5), second]


def _checked(text: str) -> str:
    return text + check_digit(text)


def _filled(text: str, width: int, what: str) -> str:
    if len(text) > width:
        raise ValueError(f"the {what} is too long for the machine-readable zone")
    return text.ljust(width, "<")


def resembles(text: str) -> bool:
    """Whether text could pass for a line of a zone, or a piece of one."""
    if len(text) < _SHORTEST_PIECE and text.isascii() and "<" not in text:
        return False
    text = anyascii(text)
    plain = text.replace(" ", "")
    if "<<" in plain or re.search(
        r"^[ACIPV]<[A-Z]{3}|\d[A-Z<]{3}\d{7}[FMX<]\d{7}|\d{7}[FMX<]\d{7}[A-Z]", plain
    ):
        return True
    # A line that is full needs no filler: it has a code, a state, and then a name or a checked number.
    opening = re.search(r"(?:^|\b)[ACIPV][A-Z]{4}([A-Z0-9]{9})(\d)", plain)
    return bool(
        re.search(r"\b[ACIPV][A-Z]{4}(?:[A-Z0-9<]{9}[\d<][A-Z0-9<]{15}|[A-Z<]{31})", text)
        or (opening and check_digit(opening[1]) == opening[2])
    )
