"""One side of a template while it is printed. It knows the spec's boxes, so that labels follow them."""

import math
import struct
import tomllib
import zlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from scripts.artwork.plate import Plate, Point, Type
from scripts.artwork.screens import blurred, iris

from specimen.core.geometry import Array, Box
from specimen.core.images import encode_png
from specimen.core.parameters import rgb
from specimen.template.spec import LineField, Side, Spec

TEMPLATES = Path(__file__).parents[2] / "templates"
DPI = 300
MAX_FOIL_OPACITY = 0.35
_FOIL = ("#ff5cc6", "#ffb52e", "#3fe08f", "#22b8ff", "#9670ff", "#ff5cc6")
_LEVEL_STEP = 3  # too fine to see under line work, and it saves a third of the file

Ink = str | Array
"""One colour, or a colour for each pixel."""


def read_spec(name: str) -> Spec:
    return Spec.model_validate(tomllib.loads((TEMPLATES / name / "template.toml").read_text("utf-8")))


class Sheet:
    def __init__(self, spec: Spec, side: Side) -> None:
        self._side = spec.sides[side]
        self._fields = {name: field for name, field in spec.fields.items() if field.side == side}
        self.width, self.height = (math.ceil(mm * DPI / 25.4) for mm in spec.size_mm)
        self.y, self.x = np.mgrid[: self.height, : self.width].astype(np.float32) + 0.5
        self.boxes = {name: field.box for name, field in self._fields.items()}
        if self._side.legend is None:
            raise ValueError(f"{spec.name}: give the {side} a legend, so that the design can make room")
        self.legend = Box(*self._side.legend, round(1.14 * self.height), round(0.055 * self.height))
        self._pixels = np.ones((self.height, self.width, 3), np.float32)
        self._overlay = np.zeros((self.height, self.width, 4), np.float32)

    def plate(self) -> Plate:
        return Plate((self.width, self.height))

    def area(self, outline: Array) -> Array:
        return self.plate().fill(outline).coverage()

    def distance(self, centre: Point) -> Array:
        return np.hypot(self.x - centre[0], self.y - centre[1])

    def bearing(self, centre: Point) -> Array:
        """Radians from straight up, the same to the left as to the right, so that a ruling has no seam."""
        return np.abs(np.arctan2(self.x - centre[0], centre[1] - self.y))

    def calm(self, floor: float, softness: float = 14) -> Array:
        """A gain for ornament: 1 in the open, falling to `floor` behind values and their labels."""
        busy = np.zeros_like(self.x)
        for field in self._fields.values():
            if isinstance(field, LineField):
                busy[field.box.padded(12).moved(0, -8).slices] = 1
        return 1 - (1 - floor) * blurred(busy, softness)

    def print(self, coverage: Array | float, ink: Ink) -> None:
        """Transparent ink, which darkens what is under it."""
        self._pixels *= 1 - np.asarray(coverage, np.float32)[..., None] * (1 - _levels(ink))

    def paint(self, coverage: Array, ink: Ink) -> None:
        """Opaque ink, or paper left bare."""
        self._pixels += coverage[..., None] * (_levels(ink) - self._pixels)

    def label(self, labels: Mapping[str, tuple[str, str]], first: Type, second: Type, ink: Ink) -> None:
        """Prints each field's name in two languages above its box. A label with no room is an error."""
        plate = self.plate()
        taken = self.boxes | {"the legend": self.legend}
        for name, (english, esperanto) in labels.items():
            field, rest = self._fields[name], f" / {esperanto}"
            x, y = float(field.box.x), field.box.y - 0.3 * first.size
            if isinstance(field, LineField) and field.align == "right":
                x = field.box.right - first.advance(english) - second.advance(rest)
            room = plate.text(english, (x, y), first)
            room = room.union(plate.text(rest, (x + first.advance(english), y), second))
            for other, box in taken.items():
                if not room.intersection(box).empty:
                    raise ValueError(f"the label of {name} runs into {other}; move one of them")
            taken[f"the label of {name}"] = room
        coverage = plate.coverage()
        self.paint(np.clip(2.5 * blurred(coverage, 2.5), 0, 0.6), "#ffffff")  # parts the lines behind it
        self.paint(coverage, ink)

    def frame_legend(self, ink: str, width: int = 2) -> None:
        """A keyline round the place where the renderer prints the legend."""
        self._pixels[self.legend.padded(width).slices] = _levels(ink)
        self._pixels[self.legend.slices] = 1

    def foil(self, coverage: Array, phase: Array) -> None:
        """Adds a hologram to the overlay. Its colour goes once round the spectrum as `phase` grows by 1."""
        opacity = MAX_FOIL_OPACITY * np.clip(coverage, 0, 1)
        layer = np.dstack([iris(phase % 1, _FOIL), opacity])
        self._overlay = np.where((opacity > self._overlay[..., 3])[..., None], layer, self._overlay)

    def files(self) -> dict[str, bytes]:
        files = {self._side.artwork: _png(_quantised(self._pixels))}
        if self._side.overlay:
            overlay = _quantised(self._overlay)
            overlay[overlay[..., 3] == 0] = 0
            files[self._side.overlay] = _png(overlay)
        return files


def _levels(ink: Ink) -> Array:
    return np.array(rgb(ink), np.float32) / 255 if isinstance(ink, str) else ink


def _quantised(levels: Array) -> Array:
    return (np.round(np.clip(levels, 0, 1) * 255 / _LEVEL_STEP) * _LEVEL_STEP).astype(np.uint8)


def _png(pixels: Array) -> bytes:
    """`encode_png` favours speed; these files are written once and shipped, so their pixels are repacked."""
    file = encode_png(pixels, dpi=DPI)
    rows = np.insert(pixels.reshape(len(pixels), -1), 0, 0, axis=1)  # each row names its filter: none
    chunk = b"IDAT" + zlib.compress(rows.tobytes(), 9)
    packed = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    return file[: file.index(b"IDAT") - 4] + packed + file[file.rindex(b"IEND") - 4 :]
