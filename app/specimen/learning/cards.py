"""The documents of a data set, rectified, and laid over each other in pairs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from specimen.core.alignment import Design, rectify, rectify_quad
from specimen.core.geometry import Array, Box, Size, frame
from specimen.core.images import read_rgb
from specimen.core.pixels import grey, resized
from specimen.datasets import Item
from specimen.render.legend import print_legend
from specimen.scenes.quads import own_size
from specimen.template.legend import LONG_TEXT, SHORT_TEXT

_TILE, _PLAIN, _LEAST_LIKENESS, _LEAST_TILES = 48, 4, 0.6, 0.8


def card_of(item: Item) -> Array:
    """At its own resolution. An image without corners counts as a card."""
    pixels, quad = read_rgb(item.path), item.notes().document_quad
    if quad is None or np.allclose(quad, frame(pixels).quad):
        return pixels
    return rectify_quad(pixels, quad, own_size(quad, 16))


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
    """The attack in the other's frame; None if no homography lays it over the other."""
    card = frame(bona_fide)
    homography = Design(bona_fide).locate(attack, frame(attack).quad)
    if homography is None:
        return None
    laid = rectify(attack, homography, card)
    return laid if _share_alike(laid, bona_fide) >= _LEAST_TILES else None


def with_legends(card: Array, size: Size) -> Array:
    """Nothing says where this card's portrait is, so the short legend is repeated right across it."""
    card, (width, height) = resized(card, size).copy(), size
    plate = max(8, min(max(size) // 18, height))
    top, copies = round(height * (0.66 if width > height else 0.4)), 3 if width > height else 2
    for left in range(0, width // copies * copies, width // copies):
        print_legend(card, SHORT_TEXT, Box(left, top, width // copies, max(8, min(max(size) // 22, height))))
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
