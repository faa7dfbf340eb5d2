"""Finds where a card shows a marked field a second time: a ghost portrait, or a repeated value."""

from collections import Counter
from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from specimen.core.geometry import Array, Box, frame
from specimen.core.pixels import grey
from specimen.importer.ink import depth_of, grown
from specimen.importer.samples import Card
from specimen.importer.slots import Slot, area, line_height, with_writing

# The correlations at which something is taken for a copy.
_SAME_FACE, _SAME_TEXT, _SAME_VALUE = 0.5, 0.55, 0.6
_FEWEST_CHARACTERS = 4
_MOST_COPIES = 3


def ghosts(cards: Sequence[Card], slots: Sequence[Slot], marked: Array) -> Iterator[Slot]:
    """Sought over the whole card, since faint ones barely differ from sample to sample."""
    portrait = next((slot.usual for slot in slots if slot.kind == "portrait"), None)
    if portrait is None:
        return
    head = Box(portrait.x, portrait.y, portrait.width, round(0.85 * portrait.height))
    first, second = (grey(card.pixels).astype(np.float32) for card in cards[:2])
    views, free = (first - second, first, second), ~marked
    for _ in range(_MOST_COPIES):
        # Artwork cancels in the difference of two cards; but so do two faces that are alike.
        found = (_best_match(view[head.slices], view, free, 0.13, 0.9, 0.06)[1] for view in views[:2])
        score, box = max((_face_score(views, head, box), box) for box in found)
        if score < _SAME_FACE:
            return
        box = box._replace(height=round(box.width * portrait.height / portrait.width)).intersection(
            frame(first)
        )
        free[box.slices] = False
        yield Slot("ghost", dict.fromkeys(range(len(cards)), box))


def _face_score(views: Sequence[Array], head: Box, place: Box) -> float:
    """A round letter may be somewhat like each card's head, but it does not change with it."""
    if place.empty:
        return 0
    near, scale = place.padded(place.width // 8 + 5).intersection(frame(views[0])), place.width / head.width
    free = np.ones(near.size[::-1], bool)
    scores = [
        _best_match(view[head.slices], view[near.slices], free, scale, 1.01 * scale, 1)[0] for view in views
    ]
    return max((scores[0] + min(scores[1:])) / 2, min(scores[1:]) - 0.2)


def repeat_in(zone: Box, cards: Sequence[Card], slots: Sequence[Slot]) -> Slot | None:
    """Artwork cancels in the difference of two cards, and a copy of a field repeats the field's."""
    matches = []
    for slot in (slot for slot in slots if slot.annotated_as and slot.kind == "text"):
        values = [one.values.get(slot.source, "") for one in cards]
        other = next((i for i, value in enumerate(values) if value != values[0]), None)
        if other is None or len(values[0]) < _FEWEST_CHARACTERS:
            continue
        source = slot.whole
        scale = zone.height / source.height
        reach = round(1.5 * scale * source.width)
        near = Box(zone.x - reach, zone.y, zone.width + 2 * reach, zone.height).padded(zone.height // 2)
        near = near.intersection(frame(cards[0].pixels))
        patch, scene = (
            grey(cards[0].pixels[box.slices]).astype(np.float32) - grey(cards[other].pixels[box.slices])
            for box in (source, near)
        )
        free = np.zeros(scene.shape, bool)
        free[zone.padded(4).intersection(near).within(near).slices] = True
        score, box = _best_match(patch, scene * free, np.ones_like(free), 0.6 * scale, 1.5 * scale, 0.035)
        box = box.moved(near.x, near.y)
        if score > _SAME_TEXT and area(box.intersection(zone)) > 0.5 * area(zone):
            matches.append((score, slot, box))
    if not matches:
        return None
    _, slot, box = max(matches, key=lambda match: match[0])
    return _copy_of(slot, slot.whole, box, cards)


def shared_repeats(cards: Sequence[Card], slots: Sequence[Slot], usual: Array, gone: Array) -> Iterator[Slot]:
    """Copies of a value that most samples share. These do not differ, so they are sought by their look."""
    free = ~grown(gone, 2)
    for slot in (slot for slot in slots if slot.kind == "text"):
        values = {index: cards[index].values.get(slot.source, "") for index in slot.writings}
        value, times = Counter(values.values()).most_common(1)[0]
        if len(value) < _FEWEST_CHARACTERS or times < max(2, len(cards) / 2):
            continue
        writing = slot.writings[next(index for index in values if values[index] == value)]
        source = writing.box.padded(2).intersection(writing.window)
        patch = writing.depth[source.within(writing.window).slices]
        depth = depth_of(usual, line_height(slot, cards) // 2, slot.light)
        for _ in range(_MOST_COPIES):
            score, box = _best_match(patch, depth, free, 0.4, 1.6, 0.035)
            if score < _SAME_VALUE + 0.6 / len(value):  # a short word is like part of many a label
                break
            free[box.slices] = False
            yield _copy_of(slot, source, box, cards)


def _copy_of(slot: Slot, source: Box, place: Box, cards: Sequence[Card]) -> Slot:
    scale, card = place.height / source.height, frame(cards[0].pixels)
    boxes = {
        index: Box(*(round(length * scale) for length in box.within(source))).moved(place.x, place.y)
        for index, box in slot.boxes.items()
    }
    boxes = {index: box.padded(2).intersection(card) for index, box in boxes.items()}
    return with_writing(
        Slot("text", {i: box for i, box in boxes.items() if not box.empty}, repeats=slot.source), cards
    )


def _best_match(
    patch: Array, scene: Array, free: Array, least: float, most: float, step: float
) -> tuple[float, Box]:
    """The correlation and the place of a patch in the free part of a scene, at its best scale."""
    best = 0.0, Box(0, 0, 0, 0)
    line = patch.shape[1] > 1.3 * len(patch)
    patch, scene, usable = (one.astype(np.float32) for one in (patch, scene, free))
    for scale in np.exp(np.arange(np.log(least), np.log(most), step)):
        width, height = (round(side * scale) for side in patch.shape[::-1])
        if min(width, height) < 8 or width >= scene.shape[1] - 4 or height >= len(scene) - 4:
            continue
        shrink = min(1, (16 if line else 28) / height)  # coarse, so that another font or screen matches too
        small = cv2.resize(
            patch, (round(width * shrink), round(height * shrink)), interpolation=cv2.INTER_AREA
        )
        around, weight = (
            cv2.resize(one, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
            for one in (scene, usable)
        )
        # Any line of print matches another as a dark band, and any blot a head: only the detail tells.
        broad = (len(small) | 1, 1) if line else (9, 9)
        small, around = (cv2.GaussianBlur(one, (0, 0), 0.7) - cv2.blur(one, broad) for one in (small, around))
        around *= cv2.erode(weight, np.ones((3, 3), np.uint8))
        around[::2, ::2] += 0.5  # a flat scene would give noise over nothing
        if min(np.subtract(around.shape, small.shape)) < 0:
            continue
        _, score, _, (x, y) = cv2.minMaxLoc(cv2.matchTemplate(around, small, cv2.TM_CCOEFF_NORMED))
        if score > best[0]:
            best = score, Box(round(x / shrink), round(y / shrink), width, height).intersection(frame(scene))
    return best
