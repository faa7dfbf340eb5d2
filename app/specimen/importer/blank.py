"""Builds one side's artwork from its samples.

A pixel comes from the first of these that has it:

1. The samples that have no box over it.
2. The samples that show paper there between their strokes, if the field has enough different values that the
   gaps tell nothing of any one.
3. Inpainting. Its outline is made of boxes, never of letters, so the mask cannot be read either.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from specimen.core.geometry import Array, Box, frame
from specimen.importer.ink import LEAST_CONTRAST, closed, depth_of, grown, pieces
from specimen.importer.inpaint import inpaint, surrounding_colour
from specimen.importer.median import evenly_lit, median_of
from specimen.importer.portraits import covered
from specimen.importer.samples import Card
from specimen.importer.slots import Slot, enclosing, is_crowded, line_height
from specimen.importer.unmarked import find_unmarked

_READABLE = 0.6
"""The share of a letter's strokes that all samples must have in common for it to be told from its outline."""
_LINES_A_STEP = 3
_CORNER = 0.075
_PRINT = 45


@dataclass(frozen=True)
class Side:
    pixels: Array = field(repr=False)
    inpainted: Array = field(repr=False)
    cards: Sequence[Card]
    """Evenly lit."""
    slots: Sequence[Slot]
    """The marked ones, and those found."""
    unknown: Sequence[Box]
    """Erased, since the samples differ there, but not understood."""
    detail: Array = field(repr=False)
    """Where the artwork has print, such as labels."""


@dataclass(frozen=True)
class _Canvas:
    pixels: Array
    hole: Array
    """What is left to inpaint."""
    paper: Array
    """Where `pixels` show artwork. Inside the hole, it only guides the colour."""


def build_side(cards: Sequence[Card], slots: Sequence[Slot]) -> Side:
    card = frame(cards[0].pixels)
    unit = max(2, card.height // 100)
    margin = max(3, card.height // 240)
    written = [slot for slot in slots if slot.writings]
    fixed = [_rim(one) for one in cards]
    for slot in (slot for slot in slots if not slot.writings):
        for mask in fixed:
            mask[slot.whole.padded(margin).intersection(card).slices] = True
    labels = _labels(cards, written, unit)
    boxed = [_boxed(index, written, card, margin) & ~labels for index in range(len(cards))]
    marked = [one | other for one, other in zip(fixed, boxed, strict=True)]
    lit = evenly_lit([one.pixels for one in cards], marked)
    cards = [replace(one, pixels=pixels) for one, pixels in zip(cards, lit, strict=True)]
    unmarked = find_unmarked(cards, slots, marked)
    fixed = [one | hidden for one, hidden in zip(fixed, unmarked.hidden, strict=True)]
    pixels, count = median_of(lit, [one | other for one, other in zip(fixed, boxed, strict=True)])
    canvas = _Canvas(pixels, count == 0, count > 0)
    inked = [fixed[i] | (boxed[i] & _strokes(i, written, cards)) for i in range(len(cards))]
    for slot in written:
        around = enclosing([slot.whole.padded(margin + 8), *(_cover(slot, i, margin) for i in slot.boxes)])
        _between_strokes(canvas, slot, cards, inked, around.intersection(card))
    for slot in (slot for slot in slots if slot.kind == "portrait"):
        _around_head(canvas, slot.whole.padded(margin).intersection(card), lit, boxed, unmarked.noise)
    # Labels and emblems would smear into the holes beside them.
    detail = (
        depth_of(np.where(canvas.paper[..., None], pixels, np.uint8(0)), 2 * unit) > _PRINT
    ) & ~canvas.hole
    blank = inpaint(pixels, canvas.hole, canvas.paper & ~grown(detail, 2), card.height / 260)
    return Side(blank, canvas.hole, cards, [*slots, *unmarked.slots], unmarked.unknown, detail)


def _rim(card: Card) -> Array:
    """A captured card's edge and round corners, where its background shows."""
    height, width = card.pixels.shape[:2]
    if card.exact:
        return np.zeros((height, width), bool)
    radius, edge = round(_CORNER * min(height, width)), max(2, height // 200)
    core = np.ones((height, width), np.uint8)
    core[Box(0, 0, width, height).padded(-radius - edge).slices] = 0
    return cv2.distanceTransform(core, cv2.DIST_L2, cv2.DIST_MASK_5) > radius


def _boxed(index: int, slots: Sequence[Slot], card: Box, margin: int) -> Array:
    mask = np.zeros(card.size[::-1], bool)
    for slot in slots:
        mask[_cover(slot, index, margin).intersection(card).slices] = True
    return mask


def _cover(slot: Slot, index: int, margin: int) -> Box:
    """A sample that does not mark a field may still fill it."""
    if index not in slot.boxes:
        return slot.whole.padded(margin)
    box = slot.boxes[index].union(slot.writings[index].reach).padded(margin)
    # The edge of what is inpainted must not give the width of a name, by which a guess could be confirmed.
    before = after = 4
    if slot.worded:
        starts, ends = (
            np.ptp([(one.x, one.right) for one in slot.boxes.values()], axis=0) > slot.usual.height / 2
        )
        step = _LINES_A_STEP * slot.usual.height
        before, after = step if starts else before, step if ends or not starts else after
    left, right = box.x // before * before, -(-box.right // after) * after
    return Box(left, box.y, right - left, box.height)


def _labels(cards: Sequence[Card], slots: Sequence[Slot], unit: int) -> Array:
    """Print that every card has and that no card's value accounts for: a box's margin must spare it."""
    printed = np.ones(cards[0].pixels.shape[:2], bool)
    for card in cards:
        printed &= grown(depth_of(card.pixels, 2 * unit) > LEAST_CONTRAST, 1)
    foreign, own = np.zeros_like(printed), np.zeros_like(printed)
    for slot in slots:
        shared = np.zeros(printed.shape, np.int16)
        for index, writing in slot.writings.items():
            foreign[writing.window.slices] |= writing.foreign
            shared[writing.window.slices] += writing.own
            own[slot.boxes[index].padded(-2).slices] |= not is_crowded(slot, cards)
        own |= shared > len(slot.writings) / 2
    return grown(foreign, 1) & printed & ~grown(own, 1)


def _strokes(index: int, slots: Sequence[Slot], cards: Sequence[Card]) -> Array:
    """All of a card's boxes that may hold ink."""
    card = frame(cards[index].pixels)
    mask = np.zeros(card.size[::-1], bool)
    for slot in slots:
        writing = slot.writings.get(index)
        if writing is None or writing.contrast < 2 * LEAST_CONTRAST:
            mask[_cover(slot, index, card.height // 100).intersection(card).slices] = True
        else:
            halo = max(1, card.height // 500) + (0 if cards[index].exact else 1)
            mask[writing.window.slices] |= grown(writing.depth > 0.25 * writing.contrast, halo)
    return mask


def _between_strokes(
    canvas: _Canvas, slot: Slot, cards: Sequence[Card], inked: Sequence[Array], box: Box
) -> None:
    part = box.slices
    masks = [mask[part] for mask in inked]
    seen, count = median_of([card.pixels[part] for card in cards], masks)
    hole = canvas.hole[part]
    guide = hole & grown(count > 0, -2)
    trusted = np.zeros_like(hole)
    if is_crowded(slot, cards):
        trusted = (
            hole
            & (count > 0)
            & ~_boxed_in(hole & (count == 0), np.mean(masks, axis=0), line_height(slot, cards))
        )
    canvas.pixels[part][guide | trusted] = seen[guide | trusted]
    canvas.paper[part] |= guide | trusted
    canvas.hole[part] &= ~trusted


def _boxed_in(common: Array, usual: Array, height: int) -> Array:
    """Boxes around the strokes that all samples have in common; whole cells, where those make up a letter."""
    cell = (height // 2 | 1, height | 1)
    share = cv2.blur(common.astype(np.float32), cell) / (cv2.blur(usual.astype(np.float32), cell) + 1e-3)
    cells = np.zeros_like(common)
    letters = pieces(closed(common & (share > _READABLE), height // 8, height))[1]
    for box in (*(letter.padded(2) for letter in letters), *pieces(common)[1]):
        cells[box.intersection(frame(cells)).slices] = True
    return cells


def _around_head(
    canvas: _Canvas, box: Box, pictures: Sequence[Array], boxed: Sequence[Array], noise: float
) -> None:
    """Takes the artwork that shows beside the heads in a portrait's box."""
    window = box.padded(box.width // 4).intersection(frame(canvas.pixels))
    pixels, hole, paper = (one[window.slices] for one in (canvas.pixels, canvas.hole, canvas.paper))
    suggested = surrounding_colour(pixels, hole, paper, sigma=4)[box.within(window).slices]
    crops = [pixels[box.slices] for pixels in pictures]
    masks = [
        mask | other[box.slices] for mask, other in zip(covered(crops, suggested, noise), boxed, strict=True)
    ]
    seen, count = median_of(crops, masks)
    shown = canvas.hole[box.slices] & (count >= 2)
    canvas.pixels[box.slices][shown] = seen[shown]
    canvas.paper[box.slices] |= shown
    canvas.hole[box.slices] &= ~shown
