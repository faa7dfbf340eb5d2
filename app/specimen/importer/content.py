"""Decides what each text field prints: values shaped like the samples', and none of theirs.

Of the samples' own text a template keeps only words for a sex, and a category that a crowd of them share.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from statistics import median
from typing import Any

from specimen.importer.dates import ORDERS, DateStyle, date_styles
from specimen.importer.field_names import unused
from specimen.importer.slots import CROWD
from specimen.people import mrz
from specimen.people.names import script_of
from specimen.template.spec import DATES, PERSON_ATTRIBUTES, Shape

NAMES = ("surname", "given_names")
ISSUER = {"name": "Utopia", "code": "UTO"}

_STATE = re.compile(r"nationalit|citizen|country|^nation$")
_STATE_CODE = re.compile(r"code|state|issu|^nat")
_KIND = re.compile(r"type|code|kind")
_CATEGORY = re.compile(r"nation|state|type|code|class|categor|authority|issu|eye|hair|blood|marital")
_PERSONAL = re.compile(r"name|birth|address|street|post|zip|number|personal|phone|mail|parent|father|mother")
_FAKERS = {
    "address|residence": "street_address",
    "street": "street_name",
    "job|occupation|profession": "job",
    "employer|company": "company",
}
_SEXES = {"F": "f female femme w ž z k v n ж жен θ mujer", "M": "m male homme h м муж α e hombre"}
_ALPHABETS = {
    "CYRILLIC": "АБВГДЕЖЗИКЛМНОПРСТУФХ",
    "GREEK": "ΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥΦΧΨΩ",
    "ARABIC": "ابتجحدرسصطعفقكلمنهوي",
}

Column = Mapping[str, str]
"""A field's values, by sample."""


@dataclass
class Content:
    """The parts of a spec that follow from the samples' values."""

    fields: dict[str, dict[str, Any]] = field(default_factory=dict)
    values: dict[str, Any] = field(default_factory=dict)
    shapes: dict[str, Shape] = field(default_factory=dict)
    identifying: list[str] = field(default_factory=list)
    names: list[str] = field(default_factory=list, repr=False)
    validity_years: int = 10


def describe_content(columns: Mapping[str, Column], zones: Mapping[str, Column]) -> Content:
    """`columns` has the text fields' values and `zones` the machine-readable zones', by field name."""
    content, dates = Content(), _dates(columns)
    zone_texts = [text for column in zones.values() for text in column.values()]
    for name, column in columns.items():
        values = list(column.values())
        original = next(
            (other for other in content.fields if _repeats(name, column, other, columns[other])), None
        )
        if name in dates:
            source = content.fields[original].get("source", original) if original in dates else None
            content.fields[name] = _date(name, dates[name], source, content)
        elif original and original not in dates:
            content.fields[name] = {"value": f"{{{original}}}"} | content.fields[original]
        else:
            content.fields[name] = {"kind": "text", **_text(name, values, zone_texts, content)}
            if values and all(value.isupper() for value in values):
                content.fields[name]["case"] = "upper"
    if {"issue_date", "expiry_date"} <= dates.keys():
        spans = zip(dates["issue_date"].days, dates["expiry_date"].days, strict=False)
        years = median((end - start).days / 365.25 for start, end in spans)
        content.validity_years = min(max(round(years), 1), 50)
    for name, column in zones.items():
        content.fields[name] = _zone(list(column.values()), content)
    return content


def _repeats(name: str, column: Column, other_name: str, other: Column) -> bool:
    shared = column.keys() & other.keys()
    same = len(shared) >= 2 and all(column[key] == other[key] for key in shared)
    named = re.fullmatch(rf"{other_name}_\d+", name)
    return same and name not in PERSON_ATTRIBUTES and bool(named or len({column[key] for key in shared}) > 1)


def _dates(columns: Mapping[str, Column]) -> dict[str, DateStyle]:
    """A field whose dates could be read either way follows the card's other dates."""
    possible = {
        name: styles
        for name, column in columns.items()
        if name not in NAMES and (styles := date_styles(list(column.values()), compact="date" in name))
    }
    proven = Counter(styles[0].order for styles in possible.values() if len(styles) == 1)
    return {
        name: min(styles, key=lambda style: (-proven[style.order], ORDERS.index(style.order)))
        for name, styles in possible.items()
    }


def _date(name: str, style: DateStyle, source: str | None, content: Content) -> dict[str, Any]:
    spec: dict[str, Any] = {"kind": "date", "format": style.format}
    spec |= {"months": style.months} if style.months else {}
    spec |= {} if style.padded else {"padded": False}
    if source or name in DATES:
        return spec | ({"source": source} if source else {})
    # Whole decades, so that the ends of the range give no sample's date away.
    first, last = min(style.days).year // 10 * 10, max(style.days).year // 10 * 10 + 9
    return spec | {"source": _add(name, {"uniform": [date(first, 1, 1), date(last, 12, 31)]}, content)}


def _add(name: str, maker: Any, content: Content, *, identifying: bool = False) -> str:
    """A new entry of [values]; returns its name."""
    key = unused(name, [*PERSON_ATTRIBUTES, *content.values])
    content.values[key] = maker
    content.identifying += [key] if identifying else []
    return key


def _text(name: str, values: Sequence[str], zones: Sequence[str], content: Content) -> dict[str, Any]:
    if name in DATES:
        return {"kind": "date"}
    if name == "sex":
        return _sex(values)
    if name in ("height", "weight", "age") and (unit := _unit(name, values)) is not None:
        return {"value": f"{{{name}}}{unit}"}
    if name == "eye_colour" and all(
        value.lower() in ("brown", "blue", "hazel", "green", "grey") for value in values
    ):
        return {
            "labels": {}
            if all(map(str.islower, values))
            else {c: c.title() for c in ("brown", "blue", "hazel", "green", "grey")}
        }
    if person := _person(name):
        content.names += values
        if values and person[1:-1] == name:
            content.shapes[name] = _shape(values)
        return {} if person[1:-1] == name else {"value": person}
    if name == "birth_place":
        content.shapes |= {name: _shape(values)} if values else {}
        return {}
    if own := _issuers(name, values, zones):
        key = _add(name, own, content)
    elif crowded := _category(name, values):
        key = _add(name, crowded[0] if len(crowded) == 1 else {"choice": crowded}, content)
    elif faker := _faker(name, values):
        key = _add(name, {"faker": faker}, content)
        content.shapes |= {key: _shape(values)} if values else {}
    else:
        key = _add(name, pattern_of(values or ["AA0000000"]), content, identifying=True)
    return {} if key == name else {"value": f"{{{key}}}"}


def _issuers(name: str, values: Sequence[str], zones: Sequence[str]) -> str | None:
    """What a field prints if it names a state or repeats the zone's document code.

    The state is always the invented one of the zone: random letters could spell a real state's code.
    """
    if values and set(values) <= {zone[:2].rstrip("<") for zone in zones} and _KIND.search(name):
        return Counter(values).most_common(1)[0][0]
    coded = bool(values) and all(re.fullmatch("[A-Z]{3}", value) for value in values)
    in_zone = bool(values) and set(values) <= {zone[2:5].rstrip("<") for zone in zones}
    if _STATE.search(name) or in_zone or (coded and _STATE_CODE.search(name)):
        return ISSUER["code" if max(map(len, values), default=3) <= 3 else "name"]
    return None


def _person(name: str) -> str | None:
    if name.startswith("full_name"):
        return "{given_names} {surname}"
    if re.search("surname|family_?name|last_?name|maiden|birth_?name", name):
        return "{surname}"
    return "{given_names}" if re.search(r"given_names|first_?name|^name(_|$)", name) else None


def _sex(values: Sequence[str]) -> dict[str, Any]:
    labels = {}
    spanish = any(value.lower() == "h" for value in values) and all(value.lower() in "hm" for value in values)
    for value, _ in Counter(values).most_common()[::-1]:
        words = re.findall(r"\w+", value.lower())
        for sex, known in _SEXES.items():
            if words and len(value) <= 12 and words[-1] in known.split():
                labels["F" if spanish and words == ["m"] else sex] = value
    for sex, other, word in (("F", "M", "Female"), ("M", "F", "Male")):
        if sex not in labels and labels.get(other, "").lower() in ("male", "female"):
            labels[sex] = word
    labels = {sex: label for sex, label in labels.items() if label != sex}
    return {"labels": labels} if labels else {}


def _unit(name: str, values: Sequence[str]) -> str | None:
    """What follows the number, if these are measures in the person's own units."""
    form = {"height": r"[12]\d\d( ?cm)?", "weight": r"\d{2,3}( ?kg)?", "age": r"\d{1,3}()"}[name]
    matches = [re.fullmatch(form, value, re.IGNORECASE) for value in values]
    return next((match[1] or "" for match in matches if match), "") if all(matches) else None


def _category(name: str, values: Sequence[str]) -> list[str]:
    """The values that a crowd shares, if they are nearly all that the field has."""
    if _PERSONAL.search(name):
        return []
    crowd = CROWD if _CATEGORY.search(name) else 2 * CROWD
    shared = {
        value: times
        for value, times in Counter(values).items()
        if times >= crowd
        and len(value) <= 60
        and sum(map(str.isdigit, value)) < 4
        and not mrz.resembles(value)
    }
    return sorted(shared) if sum(shared.values()) >= 0.8 * len(values) else []


def _faker(name: str, values: Sequence[str]) -> str | None:
    """What to invent for a field of words; None for a code."""
    wordy = sum(
        bool(re.search(r"[^\W\d]{4}", value)) and not re.search(r"[^\W\d]\d|\d[^\W\d]{2}", value)
        for value in values
    )
    if "number" in name or wordy < len(values) / 2:
        return None
    return next((faker for pattern, faker in _FAKERS.items() if re.search(pattern, name)), "city")


def _shape(values: Sequence[str]) -> Shape:
    lengths = [len(value) for value in values]
    return Shape.coarse(min(lengths) - 2, max(lengths) + 2, max(len(value.split()) for value in values))


def pattern_of(values: Sequence[str]) -> dict[str, Any]:
    """A distribution that keeps each place's kind of character, and no letter or digit."""
    layouts: dict[str, list[str]] = defaultdict(list)
    for value in values:
        layouts["".join("x" if char.isalnum() else char for char in value[:30])].append(value[:30])
    commonest = sorted(layouts.values(), key=len, reverse=True)[:20]
    patterns = [{"pattern": "".join(_places(alike))[:200], "weight": len(alike)} for alike in commonest]
    return {"mixture": patterns} if len(patterns) > 1 else {"pattern": patterns[0]["pattern"]}


def _places(values: Sequence[str]) -> Iterator[str]:
    for chars in zip(*values, strict=True):
        kinds = "".join(sorted({_kind(char) for char in chars}))
        if not kinds:
            yield {"<": "-"}.get(chars[0], f"\\{chars[0]}" if chars[0] in "#?[]\\" else chars[0])
        else:
            yield {"0-9": "#", "A-Z": "?"}.get(kinds, f"[{kinds}]")


def _kind(char: str) -> str:
    if char.isdecimal():
        zero = ord(char) - unicodedata.decimal(char)
        return f"{chr(zero)}-{chr(zero + 9)}"
    if not char.isalnum():
        return ""
    letters = _ALPHABETS.get(script_of(char), "A-Z")
    return letters.lower() if char.islower() else letters


def _zone(values: Sequence[str], content: Content) -> dict[str, Any]:
    lines = values[0].split() if values else []
    width = median(map(len, lines)) if lines else 44
    kind = min(mrz.SHAPES, key=lambda one: abs(mrz.SHAPES[one][1] - width))
    if len(lines) == 1 and width > 60:  # typed as one line
        kind = min(mrz.SHAPES, key=lambda one: abs(mrz.SHAPES[one][0] * mrz.SHAPES[one][1] - width))
    code = re.match("[ACIP][A-Z]?", lines[0]) if lines else None
    rows = ["".join(value.split()) for value in values]
    start = 5 if kind == "TD1" else mrz.SHAPES[kind][1]
    numbers = [number for row in rows if (number := row[start : start + 9].strip("<"))]
    if "document_number" not in content.values:
        _add("document_number", pattern_of(numbers or ["AA0000000"]), content, identifying=True)
    return {
        "kind": "mrz",
        "format": kind,
        "document_code": code[0] if code else "P" if kind == "TD3" else "I",
    }
