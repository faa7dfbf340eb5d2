"""Texture transfer: the grain of the user's own printer or screen, from photos of blank patches."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, get_args

import cv2
import numpy as np

from specimen.capture.subject import Panel, Subject, rounded
from specimen.core import stored
from specimen.core.additions import Added, Skipped, nothing_usable
from specimen.core.errors import InputError
from specimen.core.geometry import Array, Box, frame, scaling, translation, warp
from specimen.core.images import image_files, read_rgb
from specimen.core.library import Asset, Library, check_name
from specimen.core.parameters import number
from specimen.core.pixels import as_uint8, grey
from specimen.core.progress import Progress

FORMAT_VERSION = 1
Medium = Literal["print", "screen"]
_SMALLEST, _LARGEST = 128, 1024
_MIDDLE = 0.8  # the share of a photo's width and height that is used
_GAIN = 2  # stored levels for each level of the residual
_STRONGEST = 40  # levels; more would drown the legends
_FAINTEST = 0.3  # levels, as a standard deviation
_SPECK = 80  # pixels; dust is smaller than this, and a word larger
_PAPER_MM = 0.1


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
        residual = self._residual(int(rng.integers(self.count)))
        card = frame(subject.pixels)
        zoom = settings.scale * card.width / subject.size_mm[0] * 25.4 / 300
        start = rng.random(2) * 2 * frame(residual).size  # twice, to reach the mirrored copies too
        grain = warp(residual, scaling(zoom, zoom) @ translation(*-start), card, cv2.BORDER_REFLECT)
        weight = (0.3 + 1.4 * strength) / _GAIN
        pixels = cv2.addWeighted(subject.pixels, 1, grain, weight, -128 * weight)
        if self.medium == "print":
            return replace(subject, pixels=pixels, thickness=_PAPER_MM, gloss=0, panels=(), display=None)
        # The texture stands for the screen's grid, so the screen is only a dark field that fills the photo.
        level, side = float(rng.uniform(8, 40)), 15 * max(subject.size_mm)
        screen = Panel(rounded((side, side), 1), (level, level, level + 3))
        return replace(subject, pixels=pixels, thickness=0, gloss=0.5, panels=(screen,), display=None)

    def _residual(self, index: int) -> Array:
        try:  # mapped, so that there is nothing to decode or to cache
            return np.load(self.asset.folder / f"{index}.npy", mmap_mode="r")
        except (OSError, ValueError, EOFError) as error:
            raise stored.damaged(self.asset, f"{index}.npy") from error


def add_textures(
    folder: Path,
    name: str,
    medium: Medium,
    library: Library,
    progress: Progress | None = None,
) -> Added:
    """Stores what is left of the middle of each photo once its colour and lighting are taken away."""
    check_name(name)
    if medium not in get_args(Medium):
        raise InputError(f"the medium is print or screen, not '{medium[:80]}'")
    paths = image_files(folder)
    if not paths:
        raise InputError(f"{folder} holds no images")
    count, skipped = 0, []
    with library.staging() as staged:
        for done, path in enumerate(paths, 1):
            try:
                np.save(staged / f"{count}.npy", extract(read_rgb(path)))
                count += 1
            except InputError as error:
                skipped.append(Skipped.because(path.relative_to(folder).as_posix(), error))
            if progress:
                progress(done, len(paths))
        if not count:
            raise nothing_usable(folder, skipped)
        stored.write_index(staged, FORMAT_VERSION, {"medium": medium, "count": count})
        return Added(name, library.add("textures", name, staged).version, count, skipped)


def open_textures(reference: str, library: Library) -> Textures:
    asset = library.find("textures", reference)
    return stored.read_index(
        asset, FORMAT_VERSION, lambda index: Textures(asset, index["medium"], index["count"])
    )


def extract(photo: Array) -> Array:
    """The residual of a photo of a blank patch, about 128."""
    width, height = frame(photo).size
    if min(width, height) < _SMALLEST:
        raise InputError(f"is smaller than {_SMALLEST}×{_SMALLEST} pixels")
    across, down = (min(round(_MIDDLE * side), _LARGEST) for side in (width, height))
    patch = photo[Box((width - across) // 2, (height - down) // 2, across, down).slices].astype(np.float32)
    residual = _without_slope(patch)
    residual -= cv2.GaussianBlur(residual, (0, 0), 24)
    if residual.std() < _FAINTEST:
        raise InputError("shows no texture; it may be overexposed or out of focus")
    if _shows_content(cv2.GaussianBlur(grey(residual), (0, 0), 1.5)):
        raise InputError("shows writing, a picture or an edge; crop it to the blank patch")
    return as_uint8(128 + _GAIN * np.clip(residual, -_STRONGEST, _STRONGEST))


def _without_slope(patch: Array) -> Array:
    """A blur cannot follow the light's slope up to the border, which would leave a seam there."""
    height, width = patch.shape[:2]
    for ramp in (np.linspace(-1, 1, width)[None, :, None], np.linspace(-1, 1, height)[:, None, None]):
        patch = patch - ramp * (patch * ramp).mean(axis=(0, 1)) / (ramp**2).mean()
    return patch.astype(np.float32)


def _shows_content(detail: Array) -> bool:
    """Writing would be carried onto every card. Grain and moiré are even, mild, and as light as dark."""
    (usual, strong), spread = np.percentile(np.abs(detail), (50, 99)), detail.std()
    stands_out = np.count_nonzero(np.abs(detail) > max(10, 8 * usual)) > _SPECK
    lopsided = spread > 2 and abs(np.mean((detail / spread) ** 3)) > 0.55
    return bool(stands_out or lopsided or strong > _STRONGEST)
