"""What the probes need of an image's pixels: a thumbnail, its background, and traces of an earlier JPEG."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps, JpegImagePlugin

from specimen.core.geometry import Array
from specimen.core.images import read_rgb

SIDE = 32
HUES = ("red", "orange", "yellow", "green", "cyan", "blue", "purple")
_HUE_EDGES = (8, 22, 38, 78, 98, 130, 165)  # OpenCV's, from 0 to 180; red lies at both ends
# Paper and screens under a warm lamp stay below this saturation, or are darker than this.
_SATURATED, _LIT = 115, 50
_LEAST_OUTSIDE = 60
_RIM = np.pad(np.zeros((SIDE - 2, SIDE - 2), bool), 1, constant_values=True)

_FREQUENCIES = ((0, 1), (1, 0), (1, 1), (0, 2), (2, 0))
_COSINES = cv2.dct(np.eye(8, dtype=np.float32), flags=cv2.DCT_ROWS).T
_BASIS = np.stack([np.outer(_COSINES[v], _COSINES[u]).ravel() for v, u in _FREQUENCIES], axis=1)
_BLOCKS, _LEAST_COEFFICIENTS, _COARSEST_STEP, _COMB = 3000, 60, 40, 0.4


@dataclass(frozen=True, slots=True)
class Background:
    tones: Array
    """Brightness, red less green, blue less green, contrast and texture, in grey levels."""
    colours: Array
    """For each of `HUES`, whether a good part of the background has it."""


def reduced(image: Image.Image, path: Path, size: tuple[int, int]) -> Array:
    """The image upright as RGB, squeezed to a size. A JPEG is decoded no larger than that needs."""
    drafted = image.draft(None, (2 * size[0], 2 * size[1]))  # any smaller would alias
    if drafted is None:
        return np.asarray(Image.fromarray(read_rgb(path)).resize(size, Image.Resampling.BILINEAR))
    small = image.resize(size, Image.Resampling.BILINEAR, box=drafted[1])
    return np.asarray((ImageOps.exif_transpose(small) if "exif" in image.info else small).convert("RGB"))


def background(thumbnail: Array, quad: Array | None) -> Background:
    """Outside a quad given in shares of the image; the rim, without one or where it fills the frame."""
    outside = _RIM
    if quad is not None:
        card = np.zeros((SIDE, SIDE), np.uint8)
        cv2.fillPoly(card, [(quad.clip(-9, 9) * SIDE - 0.5).round().astype(np.int32)], 1)
        clear = cv2.dilate(card, np.ones((5, 5), np.uint8)) == 0
        outside = clear if clear.sum() >= _LEAST_OUTSIDE else _RIM
    grey = cv2.cvtColor(thumbnail, cv2.COLOR_RGB2GRAY)
    red, green, blue = thumbnail[outside].astype(np.int16).T
    steps = cv2.absdiff(grey, cv2.blur(grey, (3, 3)))
    ordered = np.sort([grey[outside], red - green, blue - green, steps[outside]])
    low, middle, high = (ordered[:, len(red) * tenths // 10] for tenths in (2, 5, 8))
    hue, saturation, value = cv2.cvtColor(thumbnail, cv2.COLOR_RGB2HSV)[outside].T
    strong = np.digitize(hue[(saturation > _SATURATED) & (value > _LIT)], _HUE_EDGES) % len(HUES)
    return Background(
        np.array([*middle[:3], high[0] - low[0], high[3]], np.float32),
        np.bincount(strong, minlength=len(HUES)) > 0.15 * len(red),
    )


def saved_before(image: Image.Image, path: Path) -> bool:
    """Whether the luma's low frequencies bunch at steps coarser than the file's own."""
    if isinstance(image, JpegImagePlugin.JpegImageFile):
        own = np.reshape(image.quantization[min(image.quantization)], (8, 8))
        image.draft("L", None)
        grey = np.asarray(image.convert("L"))
    else:
        own, grey = np.ones((8, 8)), cv2.cvtColor(read_rgb(path), cv2.COLOR_RGB2GRAY)
    down, across = grey.shape[0] // 8, grey.shape[1] // 8
    blocks = grey[: down * 8, : across * 8].reshape(down, 8, across, 8).swapaxes(1, 2)
    rows, columns = np.nonzero(np.abs(blocks[..., 1, 1].astype(np.int16) - blocks[..., 6, 5]) > 3)
    every = len(rows) // _BLOCKS + 1
    sizes = np.abs(blocks[rows[::every], columns[::every]].reshape(-1, 64).astype(np.float32) @ _BASIS)
    combs = [_comb(size, own[frequency]) for size, frequency in zip(sizes.T, _FREQUENCIES, strict=True)]
    return bool(np.median(combs) > _COMB)


def _comb(sizes: Array, own: float) -> float:
    """Near 1 if the sizes lie on multiples of some step; about 0 or less if their counts just fall."""
    steps = np.arange(max(3, np.ceil(1.4 * own)), _COARSEST_STEP + 1)[:, None]
    counts = np.bincount(sizes.round().astype(int))
    values = np.arange(len(counts))
    weights = counts * (2 * values >= steps)
    fit = (weights * np.cos(2 * np.pi * values / steps)).sum(axis=1)
    return float((fit / np.maximum(weights.sum(axis=1), _LEAST_COEFFICIENTS)).max(initial=0))
