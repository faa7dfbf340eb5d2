"""The places on one side where the samples differ from a blank."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce

import numpy as np

from specimen.core.geometry import Box, frame
from specimen.importer.field_names import kind_of
from specimen.importer.ink import Writing, is_light, writing_in
from specimen.importer.samples import Card, Sample
from specimen.render.document import FACES

CROWD = 5
"""What this many different samples have in common says nothing of any one of them."""


@dataclass(frozen=True)
class Slot:
    kind: str
    """`text`, `mrz`, or a kind of picture."""
    boxes: dict[int, Box]
    """By the index of each card that marks it."""
    annotated_as: str | None = None
    repeats: str | None = None
    """For text that nobody marked, the annotated name whose value it shows."""
    light: bool = False
    """Whether its ink is lighter than the paper."""
    worded: bool = False
    """Whether it holds words, and too few different ones to hide any one's width."""
    writings: dict[int, Writing] = field(default_factory=dict, repr=False)

    @property
    def source(self) -> str:
        """The annotated name that its values go by."""
        return self.annotated_as or self.repeats or ""

    @property
    def whole(self) -> Box:
        """All that any sample puts there."""
        return enclosing([*self.boxes.values(), *(writing.reach for writing in self.writings.values())])

    @property
    def usual(self) -> Box:
        edges = np.median([(box.x, box.y, box.right, box.bottom) for box in self.boxes.values()], axis=0)
        x, y, right, bottom = edges.round().astype(int).tolist()
        return Box(x, y, right - x, bottom - y)


def enclosing(boxes: Iterable[Box]) -> Box:
    return reduce(Box.union, boxes)


def area(box: Box) -> int:
    return box.width * box.height


def annotated_slots(samples: Sequence[Sample], cards: Sequence[Card]) -> list[Slot]:
    slots = []
    for name in dict.fromkeys(name for card in cards for name in card.boxes):
        kind = kind_of(name, [sample.regions[name] for sample in samples if name in sample.regions])
        boxes = {index: card.boxes[name] for index, card in enumerate(cards) if name in card.boxes}
        slots.append(with_writing(Slot(kind, boxes, name), cards))
    faces = sorted((slot for slot in slots if slot.kind in FACES), key=lambda slot: -area(slot.usual))
    return [*(slot for slot in slots if slot.kind not in FACES), *_portraits(faces, frame(cards[0].pixels))]


def with_writing(slot: Slot, cards: Sequence[Card]) -> Slot:
    if slot.kind not in ("text", "mrz", "signature"):
        return slot
    light = is_light([cards[index].pixels for index in slot.boxes], list(slot.boxes.values()))
    height = line_height(slot, cards)
    # What a crowd of different values have in common beside their boxes is a label.
    runs_on = slot.kind != "signature" and not is_crowded(slot, cards)
    writings = {
        index: writing_in(cards[index].pixels, box, height, light, runs_on=runs_on)
        for index, box in slot.boxes.items()
    }
    words = any(re.search(r"[^\W\d]{3}", card.values.get(slot.source, "")) for card in cards)
    return replace(slot, light=light, worded=words and runs_on and slot.kind == "text", writings=writings)


def is_crowded(slot: Slot, cards: Sequence[Card]) -> bool:
    values = {card.values.get(slot.source) for card in cards} - {None}
    return len(slot.boxes if slot.kind == "signature" else values) >= CROWD


def line_height(slot: Slot, cards: Sequence[Card]) -> int:
    if slot.kind == "signature":
        return len(cards[0].pixels) // 18
    lines = max(card.values.get(slot.source, "").count("\n") for card in cards) + 1
    return max(6, slot.usual.height // lines)


def _portraits(faces: Sequence[Slot], card: Box) -> list[Slot]:
    """From the largest down. The largest is a portrait whatever it is called, so that it bears the legend."""
    kept: list[Slot] = []
    for slot in faces:
        if any(area(slot.usual.intersection(other.usual)) > 0.7 * area(slot.usual) for other in kept):
            continue  # a face within its photo
        if re.fullmatch(r"face(_?\d+)?", slot.source.lower()):
            slot = replace(
                slot, boxes={index: head_around(box).intersection(card) for index, box in slot.boxes.items()}
            )
        ghost = bool(kept) and slot.usual.width < 0.9 * kept[0].usual.width
        kept.append(replace(slot, kind="ghost" if ghost else "portrait"))
    return kept


def head_around(face: Box) -> Box:
    """Hair and neck around a face's box."""
    side, above, below = round(0.2 * face.width), round(0.27 * face.height), round(0.13 * face.height)
    return Box(face.x - side, face.y - above, face.width + 2 * side, face.height + above + below)
