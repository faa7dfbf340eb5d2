"""Cuts patches from a card to train on, and alters them as another scanner, camera or encoder would."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from specimen.core import images
from specimen.core.geometry import Array
from specimen.core.pixels import blur
from specimen.detectors.patches.cards import MASK_STEP, Card
from specimen.detectors.patches.evidence import CELL, with_detail

WIDTH, HEIGHT = 128, 96
MOST_PATCHES = 16
_SIZE = np.array([WIDTH, HEIGHT])
_ON_TARGET, _AT_USUAL_PLACES = 0.6, 0.5
_SCRIBBLED = 0.15
_DEEP, _DEEP_WEIGHT = 15, 0.2


class Patches(NamedTuple):
    pixels: Array
    tampered: Array
    """The share of each cell that is. Where its weight is 0, a 1 means that some such cell is."""
    weights: Array
    recaptured: Array


def patch_count(card: Card) -> int:
    return int(np.clip(card.size[0] * card.size[1] // (WIDTH * HEIGHT), 2, MOST_PATCHES))


def forged_places(card: Card, count: int, rng: np.random.Generator) -> Array:
    """Points near the edge of a located forgery, as shares of the card's width and height."""
    mask = card.mask()
    points = np.argwhere(cv2.subtract(mask, _deep(mask)) > 127)
    return ((points[rng.integers(len(points), size=count)] + 0.5) / mask.shape)[:, ::-1]


def cut_patches(card: Card, usual: Array, suspect: Array | None, rng: np.random.Generator) -> Patches:
    """`usual` are places where other cards were forged; `suspect` is where the network doubts this one most.

    Untouched patches come from the usual places and from forged cards too. So neither the artwork around a
    field nor the compression of a file tells the network anything.
    """
    count = patch_count(card)
    places, aimed = rng.random((count, 2)), round(_ON_TARGET * count)
    if len(usual):
        chosen = rng.random(count) < _AT_USUAL_PLACES
        places[chosen] = usual[rng.integers(len(usual), size=chosen.sum())]
    if card.located:
        places[:aimed] = forged_places(card, aimed, rng)
    elif suspect is not None:
        places[: (aimed := (aimed + 1) // 2)] = suspect
    scale = 1.0 if rng.random() < 0.7 else rng.uniform(0.92, 1.08)
    corners = (places * card.size) + (rng.uniform(-0.35, 0.35, (count, 2)) - 0.5) * _SIZE * scale
    corners = corners.clip(0, np.maximum(card.size - _SIZE * scale, 0)).round()
    pixels = _cut(card.pixels(), corners, scale, (WIDTH, HEIGHT))
    for patch in pixels.reshape(count, HEIGHT, WIDTH, 3):
        if rng.random() < _SCRIBBLED:
            _scribble(patch, rng)
    pixels = with_detail(_altered(pixels, rng))

    cells = (count, HEIGHT // CELL, WIDTH // CELL)
    tampered, weights = np.zeros(cells, np.float32), np.ones(cells, np.float32)
    if card.located:
        mask = card.mask()
        tampered, deep = (_in_cells(one, corners, scale).reshape(cells) for one in (mask, _deep(mask)))
        weights -= (1 - _DEEP_WEIGHT) * deep
    elif card.tampered:
        tampered[:aimed], weights[:] = suspect is not None, 0
    return Patches(
        pixels.reshape(count, HEIGHT, WIDTH, -1),
        tampered,
        weights,
        np.full(count, card.recaptured, np.float32),
    )


def joined(parts: Sequence[Patches], rng: np.random.Generator) -> Patches:
    """Shuffled."""
    order = rng.permutation(sum(len(part.pixels) for part in parts))
    return Patches(*(np.concatenate(arrays)[order] for arrays in zip(*parts, strict=True)))


def _deep(mask: Array) -> Array:
    """The middle of a large forgery, such as a portrait, where there may be nothing to see."""
    return cv2.erode(mask, np.ones((_DEEP, _DEEP), np.uint8), borderValue=(0,))


def _cut(pixels: Array, corners: Array, scale: float, size: tuple[int, int]) -> Array:
    """The patches, one above the other."""
    flags = cv2.WARP_INVERSE_MAP | (cv2.INTER_NEAREST if scale == 1 else cv2.INTER_LINEAR)
    moves = (np.array([[scale, 0, x], [0, scale, y]]) for x, y in corners)
    return np.vstack([cv2.warpAffine(pixels, move, size, None, flags, cv2.BORDER_REFLECT) for move in moves])


def _in_cells(mask: Array, corners: Array, scale: float) -> Array:
    patches = _cut(mask, corners / MASK_STEP, scale, (WIDTH // MASK_STEP, HEIGHT // MASK_STEP))
    shrink = MASK_STEP / CELL
    return cv2.resize(patches, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA) / np.float32(255)


def _scribble(patch: Array, rng: np.random.Generator) -> None:
    """Real signatures vary far more than ours, and their ink must not be taken for a forger's."""
    ink = (rng.uniform(0, 50) * rng.random() + rng.choice([0, 0, 1]) * np.array([10, 25, 90])).tolist()
    width, reach = int(rng.integers(1, 7)), rng.uniform(10, 45)
    for _ in range(rng.integers(1, 4)):
        turns = rng.normal(0, reach, (rng.integers(4, 14), 1, 2))
        turns[:, 0, 0] = turns[:, 0, 0] * 0.6 + np.linspace(-1, 1, len(turns)) * rng.uniform(0, 80)
        line = cv2.resize(turns, (1, 12 * len(turns)), interpolation=cv2.INTER_CUBIC) + rng.random(2) * _SIZE
        cv2.polylines(patch, [(line * 16).astype(np.int32)], False, ink, width, cv2.LINE_AA, 4)


def _altered(pixels: Array, rng: np.random.Generator) -> Array:
    saturation, gains = rng.uniform(0.7, 1.2), rng.uniform(0.85, 1.12) * rng.uniform(0.95, 1.05, 3)
    mix = (saturation * np.eye(3) + (1 - saturation) / 3) * gains[:, None]
    pixels = cv2.transform(pixels, np.c_[mix, np.full(3, rng.uniform(-10, 10))])
    if rng.random() < 0.3:
        softer = rng.uniform(-0.6, 1)  # below 0 it sharpens
        pixels = cv2.addWeighted(pixels, 1 - softer, blur(pixels, rng.uniform(0.5, 1)), softer, 0)
    if rng.random() < 0.3:
        noise = np.frombuffer(rng.bytes(pixels.size), np.uint8).reshape(pixels.shape)
        amount = rng.uniform(0, 0.05)
        pixels = cv2.addWeighted(pixels, 1, noise, amount, -127.5 * amount)
    if rng.random() < 0.7:
        subsampling = "4:2:0" if rng.random() < 0.7 else "4:4:4"
        pixels = images.decode(images.encode_jpeg(pixels, int(rng.integers(65, 96)), subsampling))
    return pixels
