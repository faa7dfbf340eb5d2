"""The image file."""

import re
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from specimen.capture.subject import Picture
from specimen.core.geometry import Array
from specimen.core.images import decode, encode_jpeg, encode_png
from specimen.core.parameters import IdleWhile, custom, integer, option

STANDARD = "standard"
_UNSCALED = 50
# What a legend needs when its capitals are lower than this many pixels.
_SMALL_LEGEND, _LEAST_QUALITY, _COARSEST_STEP = 12, 80, 30
# A larger one bears any quality while its height times the light on it is above the second of these.
_DIM_LEGEND = 4, 10
_COARSEST_TABLE = 30 + 14 * np.add.outer(range(8), range(8)).ravel()
"""About the standard table at quality 20."""


def _tables(text: str) -> str:
    if text.lower() == STANDARD:
        return STANDARD
    steps = re.split(r"[\s,;]+", text.strip("[] "))
    if len(steps) not in (64, 128) or not all(s.isdecimal() and 1 <= int(s) <= 255 for s in steps):
        raise ValueError("give `standard`, or 64 or 128 whole numbers from 1 to 255")
    return " ".join(str(int(step)) for step in steps)


@dataclass(frozen=True)
class FileParameters:
    IDLE_WHILE: ClassVar[IdleWhile] = {
        "quality": {"format": "png", "tables": lambda tables: tables != STANDARD},
        "subsampling": {"format": "png", "colour_mode": lambda mode: mode != "colour"},
        "tables": {"format": "png"},
    }

    format: str = option("jpeg", ("jpeg", "png"), "File format")
    quality: int = integer(85, 20, 100, "", "JPEG quality; it scales the standard tables")
    subsampling: str = option("4:2:0", ("4:2:0", "4:2:2", "4:4:4"), "JPEG chroma subsampling")
    tables: str = custom(
        STANDARD,
        (STANDARD, "40 " * 64),
        _tables,
        "In place of `quality`: 64 luma steps row by row, then 64 chroma",
    )

    @property
    def suffix(self) -> str:
        return ".png" if self.format == "png" else ".jpg"


@dataclass(frozen=True)
class ResaveParameters:
    IDLE_WHILE: ClassVar[IdleWhile] = {"quality": {"times": 0}}

    times: int = integer(0, 0, 3, "", "A forger's saves as JPEG; bona fide documents get the same")
    quality: int = integer(75, 30, 100, "", "Their quality")


def encode(picture: Picture, file: FileParameters, capitals: float) -> tuple[bytes, dict[str, Any]]:
    """The file, and what was used in place of the parameters. `capitals` is the legend's height."""
    pixels, dpi = picture.pixels, picture.dpi
    if file.format == "png":
        return encode_png(pixels, dpi), dict.fromkeys(("quality", "subsampling", "tables"))
    small = capitals < _SMALL_LEGEND
    least = (
        _LEAST_QUALITY
        if small
        else round(np.interp(capitals * picture.light, _DIM_LEGEND, (_LEAST_QUALITY, 20)))
    )
    if file.tables == STANDARD:
        quality = max(file.quality, least)
        return encode_jpeg(pixels, quality, file.subsampling, dpi=dpi), {"quality": quality}
    coarsest = np.full(64, _COARSEST_STEP) if small else _COARSEST_TABLE * 20 // least
    steps = np.minimum(np.array(file.tables.split(), int).reshape(-1, 64), coarsest).ravel().tolist()
    data = encode_jpeg(pixels, _UNSCALED, file.subsampling, [steps[:64], steps[-64:]], dpi)
    return data, {"quality": None, "tables": " ".join(map(str, steps))}


def resave(pixels: Array, settings: ResaveParameters) -> None:
    """In place."""
    for _ in range(settings.times):
        pixels[:] = decode(encode_jpeg(pixels, settings.quality))
