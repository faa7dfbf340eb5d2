"""Finds personal data that nobody marked: a ghost portrait, a repeated number, a stroke beyond its box."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from specimen.core.geometry import Array, Box, frame
from specimen.core.pixels import grey
from specimen.importer.copies import ghosts, repeat_in, shared_repeats
from specimen.importer.ink import along_line, closed, depth_of, grown, pieces
from specimen.importer.median import median_of
from specimen.importer.portraits import distance
from specimen.importer.samples import Card
from specimen.importer.slots import Slot, area
from specimen.template.legend import MIN_PORTRAIT_WIDTH

_STROKE = 40


@dataclass(frozen=True)
class Unmarked:
    hidden: list[Array]
    """For each card, where it is not to be trusted."""
    slots: list[Slot]
    """Those that are copies of marked fields, or a portrait."""
    unknown: list[Box]
    """The other places where the samples all differ."""
    noise: float
    """How much two pictures of the same artwork differ, in grey levels."""


def find_unmarked(cards: Sequence[Card], slots: Sequence[Slot], marked: Sequence[Array]) -> Unmarked:
    """`cards` are evenly lit, and `marked` masks what their annotations cover."""
    card, unit = frame(cards[0].pixels), max(2, len(marked[0]) // 100)
    usual, count = median_of([one.pixels for one in cards], marked)
    soft = cv2.GaussianBlur(grey(usual), (0, 0), 1.2)
    edges = cv2.morphologyEx(soft, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8))
    edges[grown(count == 0, 5)] = 0
    found = [_deviations(one, mask, usual, edges) for one, mask in zip(cards, marked, strict=True)]
    odd = [closed(mask, 2 * unit, unit) for mask, _ in found]
    votes = np.sum(odd, axis=0, dtype=np.int16)
    labels, zones = pieces(closed(np.asarray(votes >= max(2, 0.2 * len(cards))), 4 * unit, 2 * unit))
    common = [number for number in np.unique(labels[votes >= np.maximum(2, 0.4 * count)]).tolist() if number]
    common.sort(key=lambda number: -area(zones[number - 1]))
    portrait = _portrait_in(zones[common[0] - 1], cards, slots) if common else None
    new = [portrait] if portrait else []
    everywhere, unknown = np.zeros_like(marked[0]), np.zeros_like(marked[0])

    def erase(box: Box, mask: Array = everywhere) -> None:
        mask[box.intersection(card).slices] = True

    if portrait:
        erase(portrait.whole)
    for ghost in list(ghosts(cards, [*slots, *new], marked[0] | marked[1] | everywhere)):
        new.append(ghost)
        erase(ghost.whole.padded(ghost.whole.width // 12))
    for number in common:
        zone, known = zones[number - 1], [*slots, *new]
        if any(slot.whole.padded(2 * unit).intersection(zone) == zone for slot in known):
            everywhere |= grown(labels == number, 3)
            continue
        whole = _widened(zone, cards[0].pixels, unit)
        erase(whole)
        repeat = repeat_in(zone, cards, slots) if min(zone.size) >= unit else None
        apart = all(slot.whole.intersection(zone.padded(unit)).empty for slot in known)
        if repeat and apart and whole.width < 1.6 * repeat.whole.width:
            new.append(repeat)
            erase(repeat.whole.padded(3))
        elif area(zone) > (12 if apart else 100) * unit**2:
            erase(whole, unknown)
    for repeat in list(shared_repeats(cards, slots, usual, (count == 0) | everywhere)):
        new.append(repeat)
        erase(repeat.whole.padded(3))
    lone = _lone_strokes(cards, count <= 2, unit)
    hidden = [everywhere | ((grown(odd[i], 3) | lone[i]) & ~marked[i]) for i in range(len(cards))]
    return Unmarked(
        hidden,
        new,
        pieces(closed(unknown, 4 * unit, 4 * unit))[1],
        float(np.median([noise for _, noise in found])),
    )


def _deviations(card: Card, marked: Array, usual: Array, edges: Array) -> tuple[Array, float]:
    """Where a card differs from the others by more than its noise and its focus explain; and that noise."""
    own = card.pixels.copy()
    cv2.copyTo(usual, marked.view(np.uint8), own)
    difference = distance(cv2.GaussianBlur(own, (0, 0), 1.2), cv2.GaussianBlur(usual, (0, 0), 1.2))
    noise = float(np.percentile(difference[::3, ::3][~marked[::3, ::3]], 60)) if not marked.all() else 0
    allowed = cv2.convertScaleAbs(edges, alpha=0.06 if card.exact else 0.3, beta=3 + 2.5 * noise)
    # What plainly differs takes along all that it touches and that differs a little.
    labels, _ = pieces(difference > allowed // 2 + 1)
    plain = np.zeros(labels.max() + 1, bool)
    plain[labels[grown(difference > allowed, -1)]] = True
    plain[0] = False
    return plain[labels], noise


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


def _portrait_in(zone: Box, cards: Sequence[Card], slots: Sequence[Slot]) -> Slot | None:
    card = frame(cards[0].pixels)
    upright = min(zone.size) > MIN_PORTRAIT_WIDTH * card.height and 0.55 < zone.width / zone.height < 1.1
    if not upright or any(slot.kind == "portrait" for slot in slots):
        return None
    return Slot(
        "portrait", dict.fromkeys(range(len(cards)), zone.padded(zone.width // 16).intersection(card))
    )
