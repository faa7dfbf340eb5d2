"""The image file."""

import re
from dataclasses import dataclass
from typing import Any

from specimen.core.geometry import Array
from specimen.core.images import decode, encode_jpeg, encode_png
from specimen.core.parameters import custom, integer, option

STANDARD = "standard"
_UNSCALED = 50
# What a legend needs when its capitals are lower than this many pixels.
_SMALL_LEGEND, _LEAST_QUALITY, _COARSEST_STEP = 12, 80, 30


def _tables(text: str) -> str:
    if text.lower() == STANDARD:
        return STANDARD
    steps = re.split(r"[\s,;]+", text.strip("[] "))
    if len(steps) not in (64, 128) or not all(s.isdecimal() and 1 <= int(s) <= 255 for s in steps):
        raise ValueError("give `standard`, or 64 or 128 whole numbers from 1 to 255")
    return " ".join(str(int(step)) for step in steps)


@dataclass(frozen=True)
class FileParameters:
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
    times: int = integer(0, 0, 3, "", "A forger's saves as JPEG; bona fide documents get the same")
    quality: int = integer(75, 30, 100, "", "Their quality")


def encode(
    pixels: Array, file: FileParameters, dpi: float | None, capitals: float
) -> tuple[bytes, dict[str, Any]]:
    """The file, and what was used in place of the parameters. `capitals` is the legend's height."""
    if file.format == "png":
        return encode_png(pixels, dpi), dict.fromkeys(("quality", "subsampling", "tables"))
    small = capitals < _SMALL_LEGEND
    if file.tables == STANDARD:
        quality = max(file.quality, _LEAST_QUALITY * small)
        return encode_jpeg(pixels, quality, file.subsampling, dpi=dpi), {"quality": quality}
    steps = [min(int(step), _COARSEST_STEP if small else 255) for step in file.tables.split()]
    data = encode_jpeg(pixels, _UNSCALED, file.subsampling, [steps[:64], steps[-64:]], dpi)
    return data, {"quality": None, "tables": " ".join(map(str, steps))}


def resave(pixels: Array, settings: ResaveParameters) -> None:
    """In place."""
    for _ in range(settings.times):
        pixels[:] = decode(encode_jpeg(pixels, settings.quality))
