"""The control parameters of each kind of field. Lengths are pixels of the template's artwork."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from specimen.core.parameters import IdleWhile, colour, custom, integer, number, option

OWN_ADVANCES = "own"
WIDEST_ADVANCE = 0.2
_ADVANCE = re.compile(r"(\S)([+-]\d*\.?\d+)")


def read_advances(text: str) -> dict[str, float]:
    """Character → ems, from text such as `M+0.05 J-0.02`."""
    found = [] if text.lower() == OWN_ADVANCES else [_ADVANCE.fullmatch(part) for part in text.split()]
    advances = {part[1]: float(part[2]) for part in found if part and abs(float(part[2])) <= WIDEST_ADVANCE}
    if len(advances) < len(found):
        raise ValueError(f"write each character once, like `M+0.05 J-0.02`, with up to {WIDEST_ADVANCE} ems")
    return advances


def advances_text(advances: Mapping[str, float]) -> str:
    parts = [f"{char}{ems:+.3f}" for char, ems in sorted(advances.items()) if round(ems, 3)]
    return " ".join(parts) or OWN_ADVANCES


def font_name(name: str) -> str:
    if not 0 < len(name) <= 100:
        raise ValueError("a font's name has 1 to 100 characters")
    return name


@dataclass(frozen=True)
class Placed:
    offset_x: float = number(0, -12, 12, "px", "Moves the field right")
    offset_y: float = number(0, -12, 12, "px", "Moves the field down")
    softness: float = number(0, 0, 2.5, "px", "Gaussian blur of what is printed")


@dataclass(frozen=True)
class TextParameters(Placed):
    font: str = custom("Noto Sans", ("Noto Serif", "Roboto Mono"), font_name, "Font family")
    weight: int = integer(400, 100, 900, "", "Weight; a family without it gives its nearest")
    slant: str = option("upright", ("upright", "italic"), "Italic is slanted where a family has none")
    size: float = number(30, 8, 200, "px", "Height of the em; text too large for its box shrinks to fit")
    width: float = number(1, 0.5, 1.6, "×", "Stretches the letters")
    spacing: float = number(0, -3, 20, "px", "Added between letters, except in joined scripts")
    advances: str = custom(
        OWN_ADVANCES,
        (OWN_ADVANCES, " ".join(f"{char}+0.1" for char in "012AEIOUaeiou")),
        lambda text: advances_text(read_advances(text)),
        "Ems of room added around single characters, such as `M+0.05 J-0.02`; accents are ignored",
    )
    stroke: float = number(0, -0.5, 2, "px", "Added to each side of every stem")
    ink: str = colour("#14161c", "Ink colour")


@dataclass(frozen=True)
class PortraitParameters(Placed):
    IDLE_WHILE: ClassVar[IdleWhile] = {"background": {"background_opacity": 0}}

    zoom: float = number(1, 1, 1.4, "×", "Enlarges the face in its box")
    brightness: float = number(1, 0.6, 1.4, "×", "Gain")
    contrast: float = number(1, 0.5, 1.5, "×", "Gain about mid grey")
    saturation: float = number(1, 0, 1.5, "×", "0 is black and white")
    opacity: float = number(1, 0.15, 1, "", "Below 1, the artwork shows through")
    background: str = colour("#e3e6ea", "Colour behind the head")
    background_opacity: float = number(1, 0, 1, "", "0 leaves the artwork behind the head")


@dataclass(frozen=True)
class SignatureParameters(Placed):
    scale: float = number(1, 0.5, 1, "×", "Share of its box that a signature may fill")
    stroke: float = number(0, -0.3, 2, "px", "Added to each side of the pen's line")
    ink: str = colour("#1b2452", "Ink colour")


@dataclass(frozen=True)
class BarcodeParameters(Placed):
    module: int = integer(3, 2, 8, "px", "Width of the thinnest bar")
    ink: str = colour("#14161c", "Ink colour")
