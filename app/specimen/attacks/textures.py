"""Texture transfer: the grain of the user's own printer or screen, from photos of blank patches."""

from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Literal

import cv2
import numpy as np
import orjson

from specimen.capture.subject import Subject
from specimen.core.errors import InputError, Problem
from specimen.core.geometry import Array, Box, frame, scaling, translation, warp
from specimen.core.images import encode_png, image_files, read_rgb
from specimen.core.library import Asset, Library
from specimen.core.parameters import number
from specimen.core.pixels import as_uint8, grey

FORMAT_VERSION = 1
Medium = Literal["print", "screen"]
_SMALLEST, _LARGEST = 128, 1536
_GAIN = 2
"""Stored levels for each level of the residual."""


@dataclass(frozen=True)
class TextureParameters:
    scale: float = number(1, 0.5, 4, "×", "Size of the grain; at 1, a pixel of the photo is 1/300 inch")


@dataclass(frozen=True, eq=False)
class Textures:
    asset: Asset
    medium: Medium
    count: int

    def apply(
        self, subject: Subject, settings: TextureParameters, strength: float, rng: np.random.Generator
    ) -> Subject:
        residual = _residual(self.asset.folder / f"{rng.integers(self.count)}.png")
        card = frame(subject.pixels)
        zoom = settings.scale * card.width / subject.size_mm[0] * 25.4 / 300
        start = rng.random(2) * frame(residual).size
        grain = warp(residual, scaling(zoom, zoom) @ translation(*-start), card, cv2.BORDER_REFLECT)
        weight = (0.3 + 1.4 * strength) / _GAIN
        pixels = cv2.addWeighted(subject.pixels, 1, grain, weight, -128 * weight)
        if self.medium == "screen":
            return replace(subject, pixels=pixels, thickness=0)
        return replace(subject, pixels=pixels, thickness=0.1, gloss=0)


def add_textures(folder: Path, name: str, medium: Medium, library: Library) -> Textures:
    """Stores what is left of the middle of each photo once its colour and lighting are taken away."""
    paths = image_files(folder)
    if not paths:
        raise InputError(f"{folder} holds no images")
    problems = []
    with library.staging() as staged:
        for number_, path in enumerate(paths):
            try:
                (staged / f"{number_}.png").write_bytes(encode_png(_extract(read_rgb(path))))
            except (InputError, ValueError) as error:
                problems.append(Problem(str(error), column=path.relative_to(folder).as_posix()))
        if problems:
            raise InputError("some photos are not of blank patches", problems)
        index = {"format_version": FORMAT_VERSION, "medium": medium, "count": len(paths)}
        (staged / "index.json").write_bytes(orjson.dumps(index))
        return Textures(library.add("textures", name, staged), medium, len(paths))


def open_textures(reference: str, library: Library) -> Textures:
    asset = library.find("textures", reference)
    index = orjson.loads((asset.folder / "index.json").read_bytes())
    if index["format_version"] > FORMAT_VERSION:
        raise InputError(f"the textures '{asset.name}' were stored by a newer Specimen; upgrade it")
    return Textures(asset, index["medium"], index["count"])


def _extract(photo: Array) -> Array:
    height, width = photo.shape[:2]
    if min(width, height) < _SMALLEST:
        raise ValueError(f"is smaller than {_SMALLEST}×{_SMALLEST} pixels")
    across, down = min(round(0.8 * width), _LARGEST), min(round(0.8 * height), _LARGEST)
    patch = photo[Box((width - across) // 2, (height - down) // 2, across, down).slices].astype(np.float32)
    residual = patch - cv2.GaussianBlur(patch, (0, 0), 24)
    # Writing or a face would be carried onto every card. Grain is even; content stands far out of it.
    coarse = np.abs(cv2.GaussianBlur(grey(residual), (0, 0), 2))
    if np.percentile(coarse, 99.8) > max(30, 6 * np.median(coarse)):
        raise ValueError("shows writing, a picture or an edge; crop it to the blank patch")
    return as_uint8(128 + _GAIN * np.clip(residual, -50, 50))


@lru_cache(12)
def _residual(path: Path) -> Array:
    return read_rgb(path)
