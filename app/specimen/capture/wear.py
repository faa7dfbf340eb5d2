"""Years in a wallet. Each mark changes a pixel by its place alone, so tampering stays inside its mask."""

from dataclasses import dataclass
from typing import Any, ClassVar

import cv2
import numpy as np

from specimen.capture.noise import clouds, random_bytes
from specimen.core.distributions import sometimes, uniform
from specimen.core.geometry import Array, Box, frame
from specimen.core.parameters import number, option
from specimen.core.pixels import as_uint8, blend, blur, scaled, solid
from specimen.core.randomness import stream

_BARE = (238, 236, 228)
_STAINS = ((176, 128, 66), (196, 170, 96), (128, 122, 112))
_KINDS = ("scratches", "folds", "stains", "fading", "corners")


@dataclass(frozen=True)
class WearParameters:
    PRESETS: ClassVar[dict[str, Any]] = {
        "level": {
            "light": {kind: sometimes(0.15 if kind == "folds" else 0.6, 0.05, 0.35) for kind in _KINDS},
            "heavy": {kind: uniform(0.35, 1.0) for kind in _KINDS},
        }
    }

    level: str = option("none", ("none", "light", "heavy"), "Preset for the other five")
    scratches: float = number(0, 0, 1, "", "Number and depth of scratches")
    folds: float = number(0, 0, 1, "", "Creases across the card")
    stains: float = number(0, 0, 1, "", "Dried spills and grime")
    fading: float = number(0, 0, 1, "", "Uneven bleaching of the print")
    corners: float = number(0, 0, 1, "", "Corners and edges rubbed bare")


def wear(pixels: Array, amounts: WearParameters, seed: int) -> None:
    """In place."""
    for kind, mark in (
        ("fading", _fade),
        ("stains", _stain),
        ("folds", _fold),
        ("scratches", _scratch),
        ("corners", _rub),
    ):
        if amount := getattr(amounts, kind):
            mark(pixels, amount, stream(seed, kind))


def _fade(pixels: Array, amount: float, rng: np.random.Generator) -> None:
    size = frame(pixels).size
    share = amount * np.clip(0.32 + 0.09 * clouds(rng, (48, 32), 3), 0.1, 0.55)
    blend(pixels, solid((240, 234, 216), size), cv2.resize(as_uint8(255 * share), size))


def _stain(pixels: Array, amount: float, rng: np.random.Generator) -> None:
    size = frame(pixels).size
    small = 256, max(2, 256 * size[1] // size[0])
    y, x = np.mgrid[: small[1], : small[0]].astype(np.float32)
    passed = np.ones((*small[::-1], 3), np.float32)
    for _ in range(1 + int(amount * rng.uniform(1, 3))):
        (left, top), radius = rng.uniform(0.05, 0.95, 2) * small, rng.uniform(12, 22 + 35 * amount)
        reach = np.hypot(x - left, y - top) / radius + 0.15 * clouds(rng, small, 7)
        # A drying spill leaves most of its dye at the rim.
        dye = np.clip((1 - reach) * 25, 0, 1) * (0.35 + 0.65 * np.exp(-np.abs(1 - reach) * 14))
        tint = 1 - np.array(_STAINS[rng.integers(len(_STAINS))], np.float32) / 255
        passed *= 1 - dye[..., None] * tint * (0.3 + 0.6 * amount)
    pixels[:] = scaled(pixels, cv2.resize(as_uint8(255 * passed), size))


def _fold(pixels: Array, amount: float, rng: np.random.Generator) -> None:
    width, height = size = frame(pixels).size
    for _ in range(1 + int(amount * rng.uniform(0.5, 2))):
        along = np.linspace(-0.02, 1.02, 24)
        across = rng.uniform(0.2, 0.8) + rng.uniform(-0.15, 0.15) * along + rng.normal(0, 0.0012, 24).cumsum()
        path = np.stack([across, along] if rng.random() < 0.65 else [along, across], axis=1) * size
        shadow = np.zeros((height // 4, width // 4), np.uint8)
        cv2.polylines(shadow, [(path / 4 + 1.5).astype(np.int32)], False, 255, 2, cv2.LINE_AA)
        darkness = cv2.convertScaleAbs(blur(shadow, 2), alpha=0.15 + 0.35 * amount)
        blend(pixels, solid((40, 36, 30), size), cv2.resize(darkness, size))
        crack = np.zeros((height, width), np.uint8)
        cv2.polylines(crack, [path.astype(np.int32)], False, 130 + 125 * amount, 2, cv2.LINE_AA)
        blend(pixels, solid(_BARE, size), scaled(crack, random_bytes(rng, height, width) | 96))


def _scratch(pixels: Array, amount: float, rng: np.random.Generator) -> None:
    width, height = size = frame(pixels).size
    along, usual = np.linspace(-0.5, 0.5, 10)[:, None], rng.uniform(-0.5, 0.5)
    for colour, count in (((250, 250, 248), 4 + 70 * amount), ((96, 90, 82), 2 + 16 * amount)):
        marks = np.zeros((height, width), np.uint8)
        for _ in range(int(count)):
            angle = usual + rng.normal(0, 0.15) if rng.random() < 0.6 else rng.uniform(0, np.pi)
            way = np.array([np.cos(angle), np.sin(angle)]) * width * (0.02 + rng.exponential(0.1))
            path = rng.random(2) * size + along * way + along**2 * way[::-1] * rng.normal(0, 0.2) * (1, -1)
            depth = rng.uniform(30, 90 + 110 * amount)
            cv2.polylines(marks, [(path * 16).astype(np.int32)], False, depth, 1, cv2.LINE_AA, 4)
        blend(pixels, solid(colour, size), marks)


def _rub(pixels: Array, amount: float, rng: np.random.Generator) -> None:
    width, height = frame(pixels).size
    side = min(width, height) // 4
    y, x = (np.mgrid[:side, :side].astype(np.float32) + 0.5) / side
    for flip_x, flip_y in ((1, 1), (-1, 1), (1, -1), (-1, -1)):
        reach = (0.25 + 0.75 * amount) * rng.uniform(0.6, 1) * 0.16
        depth = np.sqrt(x * y + 0.02 * (x + y) ** 2) + 0.02 * clouds(rng, (side, side), 10)
        bare = np.clip((reach - depth) * 16 + 0.5, 0, 1) * np.clip(3 - 3 * np.maximum(x, y), 0, 1)
        corner = pixels[Box((flip_x < 0) * (width - side), (flip_y < 0) * (height - side), side, side).slices]
        grime = as_uint8(bare * (1 - bare) * 300)[::flip_y, ::flip_x]
        blend(corner, solid((120, 108, 90), (side, side)), np.ascontiguousarray(grime))
        blend(
            corner,
            solid(_BARE, (side, side)),
            np.ascontiguousarray(as_uint8(bare**2 * 245)[::flip_y, ::flip_x]),
        )
