"""What a template prints for a person."""

from collections.abc import Mapping
from datetime import date
from functools import partial
from typing import Any

from specimen.core.distributions import Distribution
from specimen.core.randomness import derive, unit
from specimen.people import mrz, names
from specimen.people.dates import format_date
from specimen.people.shapes import value_shaped
from specimen.template.spec import DATES, PLACEHOLDER, DateField, FakerValue, MrzField, Spec, TextField


def template_values(
    spec: Spec, attributes: Mapping[str, Any], seed: int, retries: Mapping[str, int]
) -> dict[str, Any]:
    """The template's own [values] that the person does not have yet. Raises AttributeConflict."""
    made: dict[str, Any] = {}
    for name, maker in spec.values.items():
        if name in attributes:
            continue
        make = partial(_made, maker, spec.name, name, attributes["locale"], retries.get(name, 0))
        made[name] = value_shaped(name, make, seed, spec.imported) if spec.imported else make(seed)
    return made


def _made(
    maker: FakerValue | Distribution | str, template: str, name: str, locale: str, retry: int, seed: int
) -> str:
    if isinstance(maker, FakerValue):
        return names.fake(locale, maker.faker, derive(seed, name, retry))
    return str(maker.draw(unit(seed, template, name, retry))) if isinstance(maker, Distribution) else maker


def date_attributes(spec: Spec) -> set[str]:
    return {*DATES, *(f.source or name for name, f in spec.fields.items() if isinstance(f, DateField))}


def text_sources(name: str, field: TextField) -> list[str]:
    return [name] if field.value is None else PLACEHOLDER.findall(field.value)


def text(holder: Mapping[str, Any], field: TextField, name: str, _: Spec) -> str:
    text = PLACEHOLDER.sub(lambda m: str(holder[m[1]]), f"{{{name}}}" if field.value is None else field.value)
    text = field.labels.get(text, text).strip()
    return _not_machine_readable(_capitals(text) if field.case == "upper" else text)


def day(holder: Mapping[str, Any], field: DateField, name: str, _: Spec) -> str:
    day = holder[field.source or name]
    day = day if isinstance(day, date) else date.fromisoformat(day)
    return _not_machine_readable(format_date(day, field.format, field.months, field.padded))


def zone(holder: Mapping[str, Any], field: MrzField, _: str, spec: Spec) -> str:
    data = mrz.MrzData(
        *(holder[key] for key in ("surname", "given_names", "sex", "birth_date", "expiry_date")),
        *(holder.get(key, "") for key in ("document_number", "personal_number")),
    )
    return "\n".join(mrz.lines(field.format, field.document_code, spec.issuer.code, data))


_GREEK_CAPITALS = str.maketrans("ΆΈΉΊΌΎΏ", "ΑΕΗΙΟΥΩ")  # words in capitals drop their accents


def _capitals(text: str) -> str:
    return text.upper().translate(_GREEK_CAPITALS)


def _not_machine_readable(text: str) -> str:
    """A text field must not stand in for a zone, which could then name a real state."""
    if mrz.resembles(text):
        raise ValueError("looks like a machine-readable zone; only an mrz field may print one")
    return text
