"""Turns a side's slots into the fields of a spec."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import numpy as np

from specimen.core.geometry import Box, frame
from specimen.importer import layout
from specimen.importer.blank import Side
from specimen.importer.content import Content
from specimen.importer.field_names import field_names, unused
from specimen.importer.portraits import appearance
from specimen.importer.samples import Card
from specimen.importer.slots import Slot
from specimen.importer.typography import SHARES, Setting, ink_of, limited, set_text
from specimen.people.mrz import SHAPES
from specimen.render.document import FACES
from specimen.template.fonts import Fonts
from specimen.template.glyphs import EM, shape
from specimen.template.legend import MIN_PORTRAIT_WIDTH

_FITTED = ("font", "weight", "size", "width", "spacing", "ink")
_WORTH = {"portrait": 4, "signature": 0.2, "barcode": 0.2, "ghost": 0.1}
"""Against a line of text, where boxes overlap. Those worth less also make room for the legend."""


def printable(slots: Sequence[Slot], cards: Sequence[Card], remark: Callable[[str], None]) -> list[Slot]:
    """The slots that become fields. All are erased."""
    kept = []
    for slot in slots:
        longest = max(len(card.values.get(slot.source, "")) for card in cards)
        if len(slot.boxes) < len(cards) / 4 and slot.kind != "portrait":
            remark(f"the field at {list(slot.usual)} is erased but left out, since few samples mark it")
        elif slot.kind == "text" and longest > 3 and slot.usual.height > 1.5 * slot.usual.width:
            remark(f"the field at {list(slot.usual)} is erased but left out, since its text runs up or down")
        else:
            kept.append(slot)
    return kept


def name_slots(slots: Sequence[Slot], taken: Collection[str]) -> dict[str, Slot]:
    """By field name, faces first, so that text is printed over them."""
    texts = field_names(
        [slot.annotated_as for slot in slots if slot.kind == "text" and slot.annotated_as], taken
    )
    named: dict[str, Slot] = {}
    for slot in sorted(slots, key=lambda slot: (slot.kind not in FACES, not slot.annotated_as)):
        if slot.kind == "text" and slot.annotated_as:
            named[texts[slot.source]] = slot
        else:
            wanted = texts[slot.source] if slot.kind == "text" else slot.kind
            named[unused(wanted, [*taken, *texts.values(), *named])] = slot
    return named


def place_fields(
    side: Side, slots: Mapping[str, Slot], content: Content, fonts: Fonts, remark: Callable[[str], None]
) -> tuple[dict[str, dict[str, Any]], Box]:
    """The fields' specs, and the long legend's plate."""
    card = frame(side.pixels)
    settings = set_text(
        {name: slot for name, slot in slots.items() if slot.kind == "text"}, side.cards, fonts
    )
    boxes, cores = {}, {}
    for name, slot in slots.items():
        if name in settings:
            box = layout.line_box(settings[name], slot.whole)
            size, baseline = settings[name].style.size, settings[name].baseline
            cores[name] = box._replace(y=round(baseline - 0.8 * size), height=round(size))
        else:
            least = round(MIN_PORTRAIT_WIDTH * card.height) if slot.kind == "portrait" else 10
            box = _grid(slot, content.fields[name]["format"]) if slot.kind == "mrz" else slot.usual
            box = cores[name] = layout.at_least(box, least, card)
        boxes[name] = box.intersection(card)
    boxes = layout.separated(boxes, cores, {name: _WORTH.get(slot.kind, 1) for name, slot in slots.items()})
    firm = [
        cores[name].intersection(boxes[name]) for name, slot in slots.items() if _WORTH.get(slot.kind, 1) >= 1
    ]
    soft = [
        (boxes[name] if name in settings else boxes[name].union(slot.whole)) for name, slot in slots.items()
    ]
    plate = layout.place_legend(side.pixels, side.detail, firm, soft)
    boxes = {name: layout.beside(box, plate) for name, box in boxes.items()}
    fields = {}
    for name, slot in slots.items():
        if min(boxes[name].size) < layout.LEAST_BOX:
            remark(f"the field {name} is erased but left out, since other fields take its place")
            continue
        spec: dict[str, Any] = {"kind": slot.kind} | content.fields.get(name, {})
        if name in settings:
            lengths = {len(one.values[slot.source]) for one in side.cards if slot.source in one.values}
            fixed = spec["kind"] == "date" or (
                len(lengths) == 1 and "pattern" in content.values.get(name, ())
            )
            others = [plate, *(box for other, box in boxes.items() if other != name)]
            boxes[name] = layout.widened(
                boxes[name], settings[name], fixed or name == "sex", others, side.detail
            )
            spec |= _line(settings[name], boxes[name])
        else:
            spec |= {"box": list(boxes[name]), "parameters": _picture(slot, spec, boxes[name], side, fonts)}
        fields[name] = spec | ({"annotated_as": slot.annotated_as} if slot.annotated_as else {})
    return fields, plate


def _line(setting: Setting, box: Box) -> dict[str, Any]:
    style = setting.style
    offset = limited("offset_x", setting.anchor - box.x - SHARES[setting.align] * box.width)
    return {
        "box": list(box),
        "baseline": round(min(max(setting.baseline, box.y + 5), box.bottom), 2),
        "align": setting.align,
        # A field that the samples crowd must still take a value; narrowing it is better than refusing it.
        "min_width": 0.6,
        "parameters": {name: getattr(style, name) for name in _FITTED} | {"offset_x": offset},
        "ranges": {"size": [limited("size", round(style.size * by)) for by in (0.6, 1.5)]},
    }


def _grid(slot: Slot, kind: str) -> Box:
    """The cells of a zone's characters, from the bounds of their ink."""
    rows, columns = SHAPES[kind]
    x, y, width, height = np.median([writing.box for writing in slot.writings.values()], axis=0)
    pitch = width / (columns - 0.28)
    leading = max((height - 1.05 * pitch) / (rows - 1), 1.3 * pitch)
    left, top = x + (width - columns * pitch) / 2, y + (height - rows * leading) / 2
    return Box(round(left), round(top), round(columns * pitch), round(rows * leading))


def _picture(slot: Slot, spec: Mapping[str, Any], box: Box, side: Side, fonts: Fonts) -> dict[str, Any]:
    if slot.kind in FACES:
        style = appearance([card.pixels[box.slices] for card in side.cards], side.pixels[box.slices])
        return style if slot.kind == "portrait" else {}
    if slot.kind == "mrz":
        pitch = box.width / SHAPES[spec["format"]][1]
        return {
            "size": limited("size", pitch * EM / shape("0", fonts, "OCR-B", 400, False).advance),
            "ink": ink_of(slot, side.cards),
        }
    return {"ink": ink_of(slot, side.cards)} if slot.writings else {}
