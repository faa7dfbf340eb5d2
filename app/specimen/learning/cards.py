"""The documents of a data set, rectified, and laid over each other in pairs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from specimen.core.geometry import Array, Box, Size, between, frame, project, warp
from specimen.core.images import read_rgb
from specimen.core.pixels import grey, resized
from specimen.datasets import Item
from specimen.render.legend import print_legend
from specimen.scenes.quads import side_lengths
from specimen.template.legend import LONG_TEXT

_LEAST_MATCHES, _FARTHEST = 20, 0.12
_TILE, _PLAIN, _LEAST_LIKENESS, _LEAST_TILES = 48, 4, 0.6, 0.8


def card_of(item: Item) -> Array:
    """At its own resolution. An image without corners counts as a card."""
    pixels, quad = read_rgb(item.path), item.notes().document_quad
    if quad is None or np.allclose(quad, frame(pixels).quad):
        return pixels
    across, down = np.clip(side_lengths(quad).reshape(2, 2).mean(axis=0), 16, 4096)
    card = Box(0, 0, round(across), round(down))
    return warp(pixels, between(quad, card.quad), card, cv2.BORDER_REPLICATE)


def partners(
    bona_fide: Sequence[Item], attacks: Sequence[Item], rng: np.random.Generator
) -> Iterator[tuple[Item, Item]]:
    """Each bona fide image with a random attack on the same document."""
    of_document = defaultdict(list)
    for item in attacks:
        of_document[_document(item)].append(item)
    for item in bona_fide:
        if item.columns.get("subject") and (own := of_document[_document(item)]):
            yield item, own[rng.integers(len(own))]


def aligned(attack: Array, bona_fide: Array) -> Array | None:
    """The attack in the other's frame, by ORB and a homography; None if it does not then lie over it."""
    card = frame(bona_fide)
    attack, orb = resized(attack, card.size), cv2.ORB.create(3000, nlevels=3, fastThreshold=8)
    (points, own), (others, theirs) = (orb.detectAndCompute(grey(one), None) for one in (attack, bona_fide))
    if own is None or theirs is None:
        return None
    matches = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(own, theirs)
    if len(matches) < _LEAST_MATCHES:
        return None
    ends = np.array([(points[match.queryIdx].pt, others[match.trainIdx].pt) for match in matches]) + 0.5
    homography, _ = cv2.findHomography(ends[:, 0], ends[:, 1], cv2.USAC_MAGSAC, 2)
    if (
        homography is None
        or np.abs(project(homography, card.quad) - card.quad).max() > _FARTHEST * card.width
    ):
        return None
    laid = warp(attack, homography, card, cv2.BORDER_REPLICATE)
    return laid if _share_alike(laid, bona_fide) >= _LEAST_TILES else None


def with_legend(card: Array, size: Size) -> Array:
    card = resized(card, size).copy()
    width, height = size
    plate = max(8, min(width // 18, height))
    print_legend(card, LONG_TEXT, Box(0, height - plate, width, plate))
    return card


def _document(item: Item) -> tuple[object, ...]:
    return tuple(item.columns.get(key) for key in ("subject", "template", "side"))


def _share_alike(first: Array, second: Array) -> float:
    """Of the tiles that have print. A bent sheet, or a finger, fits one homography in part only."""
    rows, columns = (side // _TILE for side in first.shape[:2])
    tiles = []
    for card in (first, second):
        tones = grey(card).astype(np.float32)
        detail = cv2.GaussianBlur(tones, (0, 0), 1) - cv2.GaussianBlur(tones, (0, 0), 4)
        tiles.append(detail[: rows * _TILE, : columns * _TILE].reshape(rows, _TILE, columns, _TILE))
    a, b, both = ((x * y).mean(axis=(1, 3)) for x, y in ((tiles[0],) * 2, (tiles[1],) * 2, tiles))
    printed = b > _PLAIN**2
    return float((both > _LEAST_LIKENESS * np.sqrt(a * b))[printed].mean()) if printed.any() else 0
