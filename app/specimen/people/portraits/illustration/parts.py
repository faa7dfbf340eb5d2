"""The painted parts of a face, and how they are laid on the canvas. scripts/faces/paint.py paints them.

Parts are grey, so that one serves for any colour. A relief changes the skin's light before it has a colour.
A layer has a plane of cover, then a plane of light (times its cover) for each of its colours.
"""

from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import cv2
import numpy as np

from specimen.core.geometry import Array, Box, frame

FILE = Path(__file__).with_name("parts.npz")
WIDTH, HEIGHT = 280, 360
SHOULDERS = 300  # above this row nothing is wider than the head and its hair
LIT = 192  # the level of light at which a surface has its own colour
_ROUND_THE_FACE = Box(0, 0, WIDTH, 125), Box(0, 125, 140, 235), Box(140, 125, 140, 235)

Colour = tuple[int, int, int]


@dataclass(frozen=True)
class Relief:
    at: tuple[slice, slice]
    change: Array  # 128 is none

    def press(self, light: Array, strength: float = 1.0) -> None:
        if strength > 0:
            region = light[self.at]
            cv2.addWeighted(region, 1, self.change, strength, -128 * strength, region)


@dataclass(frozen=True)
class _Patch:
    at: tuple[slice, slice]
    keep: Array  # how much shows through, in four channels
    lights: tuple[Array | None, ...]


@dataclass(frozen=True)
class Layer:
    patches: tuple[_Patch, ...]

    def paint(self, canvas: Array, *ramps: Array) -> None:
        for patch in self.patches:
            region = canvas[patch.at]
            cv2.multiply(region, patch.keep, region, 1 / 255)
            for light, ramp in zip(patch.lights, ramps, strict=True):
                if light is not None:
                    cv2.add(region, tinted(light, ramp), region)


def tinted(light: Array, ramp: Array) -> Array:
    """Four-channel pixels. Looking up each as one 32-bit number is nine times as fast as by channel."""
    return cv2.LUT(light, ramp).view(np.uint8).reshape(*light.shape, 4)


@lru_cache(maxsize=4096)
def ramp(colour: Colour, warmth: float = 0.0, shine: float = 0.0) -> Array:
    """A colour at each level of light. Warmth reddens its shadows, as in skin; shine whitens highlights."""
    level = np.arange(256)[:, None] / LIT
    colours = np.array(colour) * level ** (1 + warmth * np.array([-0.1, 0.55, 0.75]))
    colours += shine * 255 * np.maximum(level - 0.85, 0) ** 2
    table = np.zeros((256, 4), np.uint8)
    table[:, :3] = np.clip(colours.round(), 0, 255)
    return table.view(np.int32)


@cache
def plane(name: str) -> Array:
    """A part's last plane: a head's light, or the outline that hair or clothes give the figure."""
    return _read(name)[-1].copy()


@cache
def reach(hair: str) -> int:
    """How far a head with this hair stands out from the midline."""
    x, _, width, _ = cv2.boundingRect(plane(hair)[:SHOULDERS])
    return max(WIDTH // 2 - x, x + width - WIDTH // 2)


@cache
def relief(name: str) -> Relief:
    change = _read(name)[0]
    at = Box(*cv2.boundingRect(cv2.absdiff(change, np.full_like(change, 128)))).slices
    return Relief(at, change[at].copy())


@cache
def layer(name: str, colours: int = 1) -> Layer:
    cover, *lights = _read(name)[: colours + 1]
    # Hair frames the face: a patch above it and one on either side leave out the hole.
    zones = _ROUND_THE_FACE if name.startswith("hair/") else (frame(cover),)
    boxes = [Box(*cv2.boundingRect(cover[zone.slices])).moved(zone.x, zone.y) for zone in zones]
    return Layer(tuple(_patch(cover, lights, box.slices) for box in boxes if not box.empty))


def _patch(cover: Array, lights: list[Array], at: tuple[slice, slice]) -> _Patch:
    return _Patch(
        at,
        cv2.merge([255 - cover[at]] * 4),
        tuple(light[at].copy() if light[at].any() else None for light in lights),
    )


def _read(name: str) -> Array:
    with np.load(FILE) as parts:  # opened each time: threads and forked workers cannot share its position
        return parts[name]
