"""Every field kind, by name. `template.spec` declares the keys that each takes in a template."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from specimen.people import values
from specimen.render.barcode import draw_barcode
from specimen.render.layer import Layer
from specimen.render.signature import draw_signature
from specimen.render.text import draw_mrz, draw_text
from specimen.template.fonts import Fonts
from specimen.template.spec import Spec


@dataclass(frozen=True)
class FieldKind:
    value: Callable[[Mapping[str, Any], Any, str, Spec], str]
    """From the holder's attributes, the field, its name and its template. Raises ValueError."""
    draw: Callable[[str, Any, Any, Fonts, int], Layer] | None
    """From the value, the field, its parameters, the fonts and the holder's seed. None for a face."""
    details: Literal["typography", "appearance"]
    """The key under which an annotation gives the parameters."""
    sources: Callable[[str, Any], list[str]] = lambda *_: []
    """The attributes that can make the value unprintable."""


_FACE = FieldKind(lambda holder, *_: holder["portrait"], None, "appearance")


def _line(value: str, field: Any, style: Any, fonts: Fonts, _: int) -> Layer:
    return draw_text(value, field, style, fonts)


FIELD_KINDS = {
    "text": FieldKind(values.text, _line, "typography", values.text_sources),
    "date": FieldKind(values.day, _line, "typography", lambda name, field: [field.source or name]),
    "mrz": FieldKind(
        values.zone,
        lambda value, field, style, fonts, _: draw_mrz(value, field.box, style, fonts),
        "typography",
        lambda *_: ["document_number", "personal_number", "surname", "given_names"],
    ),
    "portrait": _FACE,
    "ghost": _FACE,
    "signature": FieldKind(
        lambda holder, *_: f"{holder['given_names']} {holder['surname']}".strip(),
        lambda value, field, style, fonts, seed: draw_signature(value, field.box, style, fonts, seed),
        "typography",
    ),
    "barcode": FieldKind(
        lambda *_: "",
        lambda _, field, style, __, seed: draw_barcode(field.box, style, seed),
        "appearance",
    ),
}
