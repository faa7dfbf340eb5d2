"""A first fit of a text field's font, size, ink and place. Tuning refines it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Literal

import cv2
import numpy as np

from specimen.core.geometry import Array, Box
from specimen.core.parameters import declared, sample
from specimen.importer.ink import Writing
from specimen.importer.samples import Card
from specimen.importer.slots import Slot
from specimen.render.layer import clipped
from specimen.render.text import draw_text
from specimen.template.fonts import Face, Fonts
from specimen.template.glyphs import EM, Line, shape
from specimen.template.parameters import TextParameters
from specimen.template.spec import TextField

Align = Literal["left", "centre", "right"]
SHARES: dict[Align, float] = {"left": 0, "centre": 0.5, "right": 1}
_MEASURED, _DRAWN = 8, 3
_SEVERAL_LINES = 0.4
"""Ink this much narrower than one line of its height would be is not one line."""
_ONE_FAMILY = 0.5
"""How much a font's fit to the other fields counts: a card seldom has more than two."""


@dataclass(frozen=True)
class Setting:
    style: TextParameters
    align: Align
    anchor: float
    """The x of the line's start, middle or end."""
    baseline: float


@dataclass(frozen=True)
class _Seen:
    value: str = field(repr=False)
    writing: Writing = field(repr=False)


def set_text(slots: Mapping[str, Slot], cards: Sequence[Card], fonts: Fonts) -> dict[str, Setting]:
    """By field name. Raises nothing for a value that no font can draw: such a field is sized by its box."""
    faces = [
        face
        for family in fonts.families.values()
        for face in family.faces
        if family.kind != "handwriting" and not face.italic
    ]
    tried = {name: list(_candidates(_seen(slot, cards, fonts), faces, fonts)) for name, slot in slots.items()}
    families: dict[str, float] = defaultdict(float)
    for candidates in tried.values():
        for family in {setting.style.font for _, setting in candidates}:
            families[family] += max(s for s, setting in candidates if setting.style.font == family) / len(
                tried
            )
    settings = {}
    for name, slot in slots.items():
        ranked = sorted(tried[name], key=lambda one: -one[0] - _ONE_FAMILY * families[one[1].style.font])
        setting = ranked[0][1] if ranked else _by_box(slot, cards)
        settings[name] = replace(setting, style=replace(setting.style, ink=ink_of(slot, cards)))
    return settings


def ink_of(slot: Slot, cards: Sequence[Card]) -> str:
    solid = [
        cards[index].pixels[writing.window.slices][writing.own & (writing.depth >= 0.9 * writing.contrast)]
        for index, writing in slot.writings.items()
    ]
    colours = np.concatenate(solid)
    return (
        "#{:02x}{:02x}{:02x}".format(*np.median(colours, axis=0).astype(int))
        if len(colours)
        else _plain().ink
    )


def limited(parameter: str, value: float) -> float:
    limits = _limits()[parameter]
    return round(float(min(max(value, limits[0]), limits[1])), 3)


@cache
def _limits() -> dict[str, tuple[float, float]]:
    return {name: (one.low, one.high) for name, one in declared(TextParameters).items()}


@cache
def _plain() -> TextParameters:
    return sample(TextParameters)


def _by_box(slot: Slot, cards: Sequence[Card]) -> Setting:
    """The first line of as many as the box must hold."""
    box, length = slot.usual, np.median([len(card.values.get(slot.source, "")) for card in cards])
    size = limited("size", min(box.height, (box.width * box.height / (0.75 * max(length, 1))) ** 0.5))
    return Setting(replace(_plain(), size=size), "left", box.x, box.y + 0.85 * size)


def _seen(slot: Slot, cards: Sequence[Card], fonts: Fonts) -> list[_Seen]:
    seen = []
    for index, writing in slot.writings.items():
        value = cards[index].values.get(slot.source, "")[:200]
        try:
            if writing.own.any() and shape(value, fonts, _plain().font, 400, False).glyphs:
                seen.append(_Seen(value, writing))
        except ValueError:  # its message would quote a letter of the value
            continue
    return seen


def _candidates(
    seen: Sequence[_Seen], faces: Sequence[Face], fonts: Fonts
) -> Iterator[tuple[float, Setting]]:
    if not seen:
        return
    align, seen = _alignment(seen), seen[:_MEASURED]
    letters = {char for one in seen for char in one.value}
    # A family made for another script has Latin letters too, copied from its Latin sister.
    faces = [face for face in faces if "Arabic" not in face.family or max(letters) >= "\u0600"]
    able = [face for face in faces if face.characters >= letters] or faces[:1]
    x, y, width, height = np.array([one.writing.box for one in seen], float).T
    for face in able:
        lines: list[Line] = [shape(one.value, fonts, face.family, face.weight, False) for one in seen]
        left, right, top, bottom, gaps = np.array(
            [(n.left, n.right, n.top, n.bottom, n.gaps) for n in lines]
        ).T
        size = limited("size", np.median(height / (top - bottom)) * EM)
        scale = size / EM
        baseline = float(np.median(y + height + bottom * scale))
        natural = (right - left) * scale
        ratio = float(np.median(width / natural))
        if ratio < _SEVERAL_LINES:
            continue
        for stretch in sorted({1, limited("width", ratio**0.5), limited("width", ratio)}):
            spacing = limited("spacing", np.median((width - natural * stretch) / np.maximum(gaps, 1)))
            start = x - np.maximum(left, 0) * scale * stretch
            anchor = float(np.median(start + SHARES[align] * (x + width - start)))
            style = replace(
                _plain(), font=face.family, weight=face.weight, size=size, width=stretch, spacing=spacing
            )
            setting = Setting(style, align, anchor, baseline)
            yield float(np.mean([_likeness(one, setting, fonts) for one in seen[:_DRAWN]])), setting


def _alignment(seen: Sequence[_Seen]) -> Align:
    """The edge that moves least from sample to sample, where that is plain."""
    x, _, width, _ = np.array([one.writing.box for one in seen], float).T
    height = np.median([one.writing.box.height for one in seen])
    moves = {
        align: np.mean(np.abs((at := x + share * width) - np.median(at))) for align, share in SHARES.items()
    }
    steadiest = min(moves, key=lambda align: moves[align])
    if moves["left"] > 0.08 * height and moves[steadiest] < 0.45 * moves["left"]:
        return steadiest
    backwards = any("\u0590" <= char <= "\u06ff" for char in seen[0].value)
    return "right" if backwards and moves["right"] <= moves["left"] else "left"


def _likeness(seen: _Seen, setting: Setting, fonts: Fonts) -> float:
    """The correlation of a value, as set, with its sample's ink."""
    writing, room = seen.writing, 4000
    left = setting.anchor - SHARES[setting.align] * room
    box = Box(int(np.floor(left)), round(setting.baseline) - 400, room, 800)
    line = TextField.model_construct(kind="text", box=box, baseline=setting.baseline, align=setting.align)
    around = writing.box.padded(3).intersection(writing.window)
    layer = clipped(draw_text(seen.value, line, replace(setting.style, offset_x=left - box.x), fonts), around)
    drawn: Array = np.zeros(around.size[::-1], np.uint8)
    if layer.box.empty or layer.coverage is None:
        return 0
    drawn[layer.box.within(around).slices] = layer.coverage
    depth = writing.depth[around.within(writing.window).slices]
    return float(cv2.matchTemplate(depth, cv2.GaussianBlur(drawn, (3, 3), 0.6), cv2.TM_CCOEFF_NORMED)[0, 0])
