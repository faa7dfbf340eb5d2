"""Finds personal data that nobody marked: a ghost portrait, a repeated number, a stroke beyond its box."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from specimen.core.geometry import Array, Box, frame
from specimen.core.pixels import grey
from specimen.template.legend import MIN_PORTRAIT_WIDTH
from specimen.tuning.importing.ink import along_line, closed, depth_of, grown, pieces
from specimen.tuning.importing.portraits import distance
from specimen.tuning.importing.samples import Card
from specimen.tuning.importing.slots import Slot, area, line_height, with_writing
from specimen.tuning.importing.stacking import median_of

_SAME_PICTURE, _SAME_TEXT, _SAME_VALUE = 0.55, 0.6, 0.66
"""The correlations at which a stray is taken for a copy."""
_SCALE_STEP = 0.035
_STROKE = 40


@dataclass(frozen=True)
class Strays:
    hidden: list[Array]
    """For each card, where it is not to be trusted."""
    slots: list[Slot]
    """The strays that are copies of marked fields, or a portrait."""
    unknown: list[Box]
    """The other places where the samples all differ."""
    noise: float
    """How much two pictures of the same artwork differ, in grey levels."""


def find_strays(cards: Sequence[Card], slots: Sequence[Slot], marked: Sequence[Array]) -> Strays:
    """`cards` are evenly lit, and `marked` masks what their annotations cover."""
    card, unit = frame(cards[0].pixels), max(2, len(marked[0]) // 100)
    usual, count = median_of([one.pixels for one in cards], marked)
    soft = cv2.GaussianBlur(grey(usual), (0, 0), 1.2)
    edges = cv2.morphologyEx(soft, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8))
    edges[grown(count == 0, 5)] = 0
    found = [_deviations(one, mask, usual, edges) for one, mask in zip(cards, marked, strict=True)]
    odd = [closed(mask, 2 * unit, unit) for mask, _ in found]
    votes = np.sum(odd, axis=0, dtype=np.int16)
    labels, zones = pieces(closed(votes >= max(2, 0.2 * len(cards)), 4 * unit, 2 * unit))
    common = np.unique(labels[votes >= np.maximum(2, 0.4 * count)])
    everywhere = np.zeros_like(marked[0])
    new: list[Slot] = []
    unknown = []
    for zone in sorted((zones[number - 1] for number in common if number), key=area, reverse=True):
        if any(slot.whole.padded(2 * unit).intersection(zone) == zone for slot in (*slots, *new)):
            everywhere |= grown(labels == zones.index(zone) + 1, 3)
            continue
        slot = _recognised(zone, cards, [*slots, *new]) if min(zone.size) >= unit else None
        erased = _widened(zone, cards[0].pixels, unit)
        if slot:
            new.append(slot)
            erased = zone.union(slot.whole).padded(3)
        elif area(zone) > 12 * unit**2 and all(
            one.whole.padded(unit).intersection(zone).empty for one in slots
        ):
            unknown.append(zone)
        everywhere[erased.intersection(card).slices] = True
    for slot in _shared_repeats(cards, slots, usual, (count == 0) | everywhere):
        new.append(slot)
        everywhere[slot.whole.padded(3).intersection(card).slices] = True
    lone = _lone_strokes(cards, count <= 2, unit)
    hidden = [everywhere | grown(mask, 3) | strokes for mask, strokes in zip(odd, lone, strict=True)]
    return Strays(hidden, new, unknown, float(np.median([noise for _, noise in found])))


def _deviations(card: Card, marked: Array, usual: Array, edges: Array) -> tuple[Array, float]:
    """Where a card differs from the others by more than its noise and its focus explain; and that noise."""
    own = card.pixels.copy()
    cv2.copyTo(usual, marked.view(np.uint8), own)
    difference = distance(cv2.GaussianBlur(own, (0, 0), 1.2), cv2.GaussianBlur(usual, (0, 0), 1.2))
    noise = float(np.percentile(difference[::3, ::3][~marked[::3, ::3]], 60)) if not marked.all() else 0
    allowed = cv2.convertScaleAbs(edges, alpha=0.06 if card.exact else 0.3, beta=3 + 2.5 * noise)
    return grown(grown(difference > allowed, -1), 1), noise


def _lone_strokes(cards: Sequence[Card], few: Array, unit: int) -> list[Array]:
    """Each card's strokes that some other lacks, where too few cards are free of boxes to outvote them."""
    depths = [depth_of(card.pixels, 2 * unit) for card in cards]
    printed = np.min([cv2.dilate(depth, np.ones((3, 3), np.uint8)) for depth in depths], axis=0)
    return [grown((depth > _STROKE) & (printed < depth // 3), 4) & few for depth in depths]


def _widened(zone: Box, pixels: Array, unit: int) -> Box:
    """With the rest of its lines, since the samples may share a number's first digits or last."""
    if min(zone.size) < 1.5 * unit:
        return zone.padded(3)
    if zone.height > 9 * unit and zone.width < 4 * zone.height:
        return zone.padded(min(zone.size) // 8)
    band = Box(0, zone.y, pixels.shape[1], zone.height).padded(2 * unit).intersection(frame(pixels))
    depth, inner = depth_of(pixels[band.slices], 2 * unit), zone.within(band)
    _, parts = pieces(depth > max(_STROKE / 2, np.percentile(depth[inner.slices], 98) / 2))
    joined = along_line(parts, inner, min(zone.height, 6 * unit), gap=0.8)
    for part in (part for part, wanted in zip(parts, joined, strict=True) if wanted):
        zone = zone.union(part.moved(band.x, band.y))
    return zone.padded(3)


def _recognised(zone: Box, cards: Sequence[Card], slots: Sequence[Slot]) -> Slot | None:
    """Artwork cancels in the difference of two cards, so a copy of a field repeats that field's difference."""
    card = frame(cards[0].pixels)
    best: tuple[float, Slot, Box, Box] | None = None
    for slot in (slot for slot in slots if slot.annotated_as and slot.kind in ("portrait", "text")):
        values = [one.values.get(slot.source, "") for one in cards]
        other = next((i for i, value in enumerate(values) if value != values[0]), None)
        if slot.kind == "text" and (other is None or len(values[0]) < 4):
            continue
        change = grey(cards[0].pixels).astype(np.float32) - grey(cards[other or 1].pixels)
        source = slot.usual if slot.kind == "portrait" else slot.whole
        scale = zone.height / source.height
        scales = (
            (0.75 * scale, min(1.7 * scale, 0.9)) if slot.kind == "portrait" else (0.6 * scale, 1.5 * scale)
        )
        reach = round(source.width * scales[1])
        near = Box(zone.x - reach, zone.y, zone.width + 2 * reach, zone.height).padded(zone.height // 2)
        near = near.intersection(card)
        scene = change[near.slices] * _mask(zone.padded(4).within(near), near)
        score, box = _best_match(change[source.slices], scene, *scales)
        box = box.moved(near.x, near.y)
        enough = _SAME_PICTURE if slot.kind == "portrait" else _SAME_TEXT
        if score > max(enough, best[0] if best else 0) and area(box.intersection(zone)) > 0.5 * area(zone):
            best = score, slot, source, box
    if best:
        return _copy_of(*best[1:], cards)
    upright = min(zone.size) > MIN_PORTRAIT_WIDTH * card.height and 0.55 < zone.width / zone.height < 1.1
    if upright and all(slot.kind != "portrait" for slot in slots):
        return Slot("portrait", dict.fromkeys(range(len(cards)), zone.padded(4).intersection(card)))
    return None


def _mask(box: Box, within: Box) -> Array:
    mask = np.zeros(within.size[::-1], np.float32)
    mask[box.intersection(frame(mask)).slices] = 1
    return mask


def _copy_of(slot: Slot, source: Box, place: Box, cards: Sequence[Card]) -> Slot:
    if slot.kind == "portrait":
        return Slot("ghost", dict.fromkeys(range(len(cards)), place))
    scale, card = place.height / source.height, frame(cards[0].pixels)
    boxes = {
        index: Box(*(round(length * scale) for length in box.within(source))).moved(place.x, place.y)
        for index, box in slot.boxes.items()
    }
    boxes = {index: box.padded(2).intersection(card) for index, box in boxes.items()}
    return with_writing(Slot("text", boxes, repeats=slot.source), cards)


def _shared_repeats(
    cards: Sequence[Card], slots: Sequence[Slot], usual: Array, gone: Array
) -> Iterator[Slot]:
    """Copies of a value that most samples share. These do not differ, so they are sought by their look."""
    for slot in (slot for slot in slots if slot.kind == "text"):
        values = {index: cards[index].values.get(slot.source, "") for index in slot.writings}
        value, times = Counter(values.values()).most_common(1)[0]
        if len(value) < 4 or times < max(2, len(cards) / 2):
            continue
        writing = slot.writings[next(index for index in values if values[index] == value)]
        source, height = writing.box.padded(2).intersection(writing.window), line_height(slot, cards)
        depth = depth_of(usual, height // 2, slot.light) * ~grown(gone, 2)
        for _ in range(3):
            score, box = _best_match(writing.depth[source.within(writing.window).slices], depth, 0.4, 1.6)
            if score < _SAME_VALUE:
                break
            depth[box.slices] = 0
            yield _copy_of(slot, source, box, cards)


def _best_match(patch: Array, scene: Array, least: float, most: float) -> tuple[float, Box]:
    """The correlation and the place of a patch in a scene, at the best scale from `least` to `most`."""
    best = 0.0, Box(0, 0, 0, 0)
    patch, scene = patch.astype(np.float32), scene.astype(np.float32)
    for scale in np.exp(np.arange(np.log(least), np.log(most), _SCALE_STEP)):
        width, height = (round(side * scale) for side in patch.shape[::-1])
        if min(width, height) < 8 or width > scene.shape[1] or height > scene.shape[0]:
            continue
        shrink = min(
            1, (12 if width > 2 * height else 48) / height
        )  # coarse, so that another font matches too
        small = cv2.resize(
            patch, (round(width * shrink), round(height * shrink)), interpolation=cv2.INTER_AREA
        )
        around = cv2.resize(scene, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
        small, around = (cv2.GaussianBlur(one, (0, 0), 0.7) for one in (small, around))
        # Where the scene is flat the correlation is noise over nothing; the ripple keeps it from that.
        around[::2, ::2] += 1
        _, score, _, (x, y) = cv2.minMaxLoc(cv2.matchTemplate(around, small, cv2.TM_CCOEFF_NORMED))
        if score > best[0]:
            best = score, Box(round(x / shrink), round(y / shrink), width, height).intersection(frame(scene))
    return best
