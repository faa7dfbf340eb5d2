"""Keeps one card of each holder.

What the samples have in common is taken for artwork. A holder who is among them twice could therefore leave a
face or a signature in the blank.
"""

from collections.abc import Sequence
from difflib import SequenceMatcher

import cv2
import numpy as np

from specimen.core.geometry import Array
from specimen.core.pixels import grey
from specimen.importer.field_names import field_names
from specimen.importer.samples import Card
from specimen.importer.slots import Slot

_PERSONAL = ("surname", "given_names", "full_name", "birth_date", "document_number", "personal_number")
_SAME_SPELLING, _SAME_PICTURE = 0.85, 0.92
_COMPARED_HEIGHT = {"text": 24, "mrz": 48, "portrait": 96}


def one_for_each_holder(cards: Sequence[Card], slots: Sequence[Slot]) -> list[Card]:
    """Two cards are one holder's if most of their personal fields are alike, as typed or as pictured."""
    texts = [slot for slot in slots if slot.kind in ("text", "mrz")]
    names = field_names([slot.source for slot in texts], ())
    personal = [slot for slot in texts if names[slot.source] in _PERSONAL]
    telling = personal if len(personal) > 1 else texts
    alike = np.mean([_look_alike(slot, cards) | _read_alike(slot, cards) for slot in telling], axis=0)
    # Fields of unknown meaning may be the same on every card, so there all must agree.
    same = np.broadcast_to(alike > 0.5 if telling is personal else alike == 1, (len(cards), len(cards)))
    if not any(slot.kind == "signature" for slot in slots):  # one photo may come with one signature
        for slot in (slot for slot in slots if slot.kind == "portrait"):
            same = same | _look_alike(slot, cards)
    kept: list[int] = []
    for index in range(len(cards)):
        if not same[index, kept].any():
            kept.append(index)
    return [cards[index] for index in kept]


def _read_alike(slot: Slot, cards: Sequence[Card]) -> Array:
    """For each pair of cards. A slip of the annotator's does not make a value another one."""
    values = [card.values.get(slot.source, "").casefold() for card in cards]
    return np.array(
        [[bool(a) and SequenceMatcher(None, a, b).ratio() >= _SAME_SPELLING for b in values] for a in values]
    )


def _look_alike(slot: Slot, cards: Sequence[Card]) -> Array:
    """For each pair of cards, by the detail in the field, which light and focus change little."""
    box, height = slot.usual, _COMPARED_HEIGHT[slot.kind]
    if slot.kind == "portrait":  # its middle, since the backdrop and the clothes may be the same for all
        box = box.padded(-min(box.size) // 5)
    size = max(1, round(height * box.width / box.height)), height
    rows = []
    for card in cards:
        small = cv2.resize(grey(card.pixels[box.slices]), size, interpolation=cv2.INTER_AREA).astype(
            np.float32
        )
        detail = (cv2.GaussianBlur(small, (0, 0), 1) - cv2.GaussianBlur(small, (0, 0), 2.5)).ravel()
        rows.append(detail / (np.linalg.norm(detail) + 1e-6))
    return np.array(rows) @ np.array(rows).T > _SAME_PICTURE
