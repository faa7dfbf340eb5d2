"""One side of a template while it is printed. It knows the spec's boxes, so that labels follow them."""

import math
import struct
import tomllib
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
from scripts.artwork.plate import Align, Plate, Point, Type, joined
from scripts.artwork.screens import blurred, iris

from specimen.core.geometry import Array, Box
from specimen.core.images import encode_png
from specimen.core.parameters import rgb
from specimen.template.legend import long_box
from specimen.template.spec import FieldSpec, LineField, Side, Spec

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
        self.legend = long_box((self.width, self.height), self._side.legend)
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

    def fill(self, outline: Array, ink: Ink, opacity: Array | float = 1) -> Array:
        """Paints a shape, and returns its area."""
        area = self.area(outline)
        self.paint(opacity * area, ink)
        return area

    def engrave(
        self, curves: Iterable[Array], ink: Ink, width: float = 0.75, gain: Array | float = 1
    ) -> None:
        self.paint(gain * self.plate().stroke(curves, width).coverage(), ink)

    def write(self, text: str, at: Point, face: Type, ink: Ink, align: Align = "left") -> None:
        plate = self.plate()
        plate.text(text, at, face, align)
        self.paint(plate.coverage(), ink)

    def microtext(
        self, text: str, curves: Iterable[Array], face: Type, ink: Ink, gain: Array | float = 0.8
    ) -> None:
        plate = self.plate()
        for curve in curves:
            plate.text_along(text, curve, face)
        self.paint(gain * plate.coverage(), ink)

    def label(
        self, labels: Mapping[str, tuple[str, str]], first: Type, second: Type, ink: Ink, beside: float = 0
    ) -> None:
        """Prints each field's name, in one language or two, above its box or `beside` pixels to its left.

        A label with no room is an error.
        """
        plate = self.plate()
        taken = self.boxes | {"the legend": self.legend}
        for name, (main, translation) in labels.items():
            field = self._fields[name]
            if beside and isinstance(field, LineField):
                x, y = field.box.x - beside, field.box.y + field.box.height / 2
                room = plate.text(main, (x, y - 2), first)
                room = room.union(plate.text(translation, (x, y + second.size), second))
            else:
                room = _label_above(plate, field, (main, first), (translation, second))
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


def _label_above(plate: Plate, field: FieldSpec, main: tuple[str, Type], other: tuple[str, Type]) -> Box:
    box, arabic = field.box, joined(main[0])
    parts = [main]
    if other[0]:
        parts = [(f"{other[0]} / ", other[1]), main] if arabic else [main, (f" / {other[0]}", other[1])]
    align = field.align if isinstance(field, LineField) else "right" if arabic else "left"
    free = box.width - sum(face.advance(text) for text, face in parts)
    x = box.x + free * {"left": 0, "centre": 0.5, "right": 1}[align]
    y = box.y - (0.45 if arabic else 0.3) * main[1].size
    rooms = []
    for text, face in parts:
        rooms.append(plate.text(text, (x, y), face))
        x += face.advance(text)
    return rooms[0].union(rooms[-1])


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
