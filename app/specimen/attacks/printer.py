"""A copy of the document from an office printer."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import ClassVar

import cv2
import numpy as np

from specimen.capture.booklet import Booklet
from specimen.capture.noise import clouds, random_bytes
from specimen.capture.sensor import with_detail
from specimen.capture.subject import Panel, Subject, rounded
from specimen.core.distributions import uniform, weighted
from specimen.core.geometry import Array, Box, Size
from specimen.core.parameters import IdleWhile, number, option, pale, rgb
from specimen.core.pixels import LEVELS, as_uint8, grey, resized, three

_DPI = 600
_PAPER_MM = 0.1
_SHEET_MM = (210, 297)
_TILE = 510
_FINEST_MM, _FAINT_LINE = 0.13, 42
"""A copy loses lines that are as fine as the first, and fainter than the second in levels."""
_SLIP_MM = 2.0
# How much red, green and blue (rows) each of cyan, magenta and yellow (columns) absorbs. Real inks absorb
# outside their own band too, which is what narrows the gamut.
_INKS = np.array([[0.74, 0.14, 0.02], [0.2, 0.63, 0.07], [0.09, 0.24, 0.57]])


@dataclass(frozen=True)
class PrintParameters:
    IDLE_WHILE: ClassVar[IdleWhile] = {"ruling": {"process": "inkjet"}, "banding": {"strength": 0}}

    process: str = option(
        weighted({"halftone": 1, "inkjet": 1}), ("halftone", "inkjet"), "Dot screen or dither"
    )
    ruling: float = number(uniform(100.0, 150.0), 85, 200, "lpi", "Of the halftone screen")
    colour_mode: str = option(weighted({"colour": 3, "grey": 1}), ("colour", "grey"), "Colour mode")
    gamut: float = number(uniform(0.5, 1.0), 0, 1, "", "Loss of saturation and of deep black")
    dot_gain: float = number(uniform(0.04, 0.16), 0, 0.3, "", "Growth of a 50% dot")
    detail_loss: float = number(uniform(0.3, 1.0), 0, 1, "", "Loss of fine, faint lines such as guilloche")
    banding: float = number(uniform(0.0, 0.5), 0, 1, "", "Stripes from the print head or drum")
    finish: str = option(weighted({"matte": 3, "glossy": 1}), ("matte", "glossy"), "Only glossy paper glares")
    paper: str = pale(weighted({"#f6f6f8": 2, "#f4f1ea": 1, "#eff1f9": 1}), "Tone of the paper")
    mount: str = option(weighted({"cut": 2, "sheet": 1}), ("cut", "sheet"), "Cut out, or on its A4 sheet")


def printed(
    subject: Subject, settings: PrintParameters, strength: float, rng: np.random.Generator
) -> Subject:
    plain = min(1, 0.25 + 1.5 * strength)
    size = round(subject.size_mm[0] * _DPI / 50.8) * 2, round(subject.size_mm[1] * _DPI / 50.8) * 2
    coloured = settings.colour_mode == "colour"
    ink = LEVELS[::-1] / 255
    gained = as_uint8(255 * (ink + 4 * settings.dot_gain * plain * ink * (1 - ink)))
    copy = subject.pixels if coloured else grey(subject.pixels)
    radius = _FINEST_MM * copy.shape[1] / subject.size_mm[0]
    amount = cv2.LUT(with_detail(copy, radius, _FAINT_LINE * settings.detail_loss * plain), gained)
    amount = _banded(amount, settings, strength, rng)
    dots = _dots(resized(amount, size), settings, 0.2 + 0.8 * strength, rng)
    paper = np.array(rgb(settings.paper), float)
    loss = settings.gamut * plain * (1 if settings.finish == "matte" else 0.7)
    absorbed = loss * _INKS + (1 - loss) * np.eye(3)
    inked = np.column_stack([-absorbed * paper[:, None] / 255, paper])
    if booklet := subject.booklet:
        facing = cv2.LUT(booklet.facing if coloured else three(grey(booklet.facing)), gained)
        booklet = Booklet(cv2.transform(facing, inked), None)
    if settings.mount == "sheet":
        height = subject.size_mm[1] * (2 if booklet else 1)
        room = np.maximum((np.array(_SHEET_MM) - (subject.size_mm[0], height)) / 2 - 10, 0)
        x, y = rng.uniform(-1, 1, 2) * room
        sheet = rounded(_SHEET_MM, 0.01, (x, y - (height - subject.size_mm[1]) / 2))
    else:
        sheet = _cut(subject.size_mm, strength, rng)
    face = cv2.intersectConvexConvex(subject.outline.astype(np.float32), sheet.astype(np.float32))[1]
    return replace(
        subject,
        pixels=cv2.transform(dots if coloured else three(dots), inked),
        outline=face[:, 0].astype(float),
        thickness=0,
        gloss=0.8 if settings.finish == "glossy" else 0,
        panels=(Panel(sheet, (paper[0], paper[1], paper[2]), _PAPER_MM),),
        display=None,
        booklet=booklet,
    )


def _banded(amount: Array, settings: PrintParameters, strength: float, rng: np.random.Generator) -> Array:
    """Less ink along stripes, and where the paper's fibres take it unevenly."""
    height, width = amount.shape[:2]
    phase = np.arange(height) / height * rng.uniform(5, 16) + rng.random()
    stripes = (
        np.exp(-(((phase % 1 - 0.5) / 0.06) ** 2))
        + 0.3 * np.sin(2 * np.pi * phase)
        + 0.15 * rng.standard_normal(height)
    )
    mottle = cv2.resize(clouds(rng, (96, 64), 24, 2), (96, height)) * (
        0.03 if settings.finish == "matte" else 0.008
    )
    gain = as_uint8(128 * (1 - 2 * strength * (0.15 * settings.banding * stripes[:, None] + mottle)))
    gain = cv2.resize(gain, (width, height))
    return cv2.multiply(amount, gain if amount.ndim == 2 else three(gain), scale=1 / 128)


def _dots(amount: Array, settings: PrintParameters, contrast: float, rng: np.random.Generator) -> Array:
    """Ink where its amount passes a threshold pattern; `contrast` below 1 stands for a finer printer."""
    height, width = amount.shape[:2]
    channels = 1 if amount.ndim == 2 else 3
    if settings.process == "halftone":
        tile = np.roll(
            _screen(round(_TILE * settings.ruling / _DPI), channels), rng.integers(0, _TILE, 2), (0, 1)
        )
        threshold = cv2.repeat(tile, height // _TILE + 1, width // _TILE + 1)[:height, :width]
    else:  # droplets are about two of these pixels across
        threshold = _enlarged(random_bytes(rng, height // 2, width // 2, channels), (width, height))
    slope = 3.0
    dots = cv2.addWeighted(amount, slope + 1, threshold, -slope, 0)
    weight = contrast * (1 if settings.process == "halftone" else 0.55)
    return cv2.addWeighted(dots, weight, amount, 1 - weight, 0)


def _enlarged(pixels: Array, size: Size) -> Array:
    return cv2.resize(pixels, size, interpolation=cv2.INTER_NEAREST)


@lru_cache(24)
def _screen(cycles: int, channels: int) -> Array:
    """A repeating tile of round-dot thresholds, at the classic angles."""
    steps = np.arange(_TILE)
    wave = np.cos(2 * np.pi * steps / _TILE).astype(np.float32)
    planes = []
    for angle in np.radians((15, 75, 0) if channels == 3 else (45,)):
        a, b = round(cycles * np.cos(angle)), round(cycles * np.sin(angle))
        spot = sum(
            wave.take(np.add.outer(down * steps % _TILE, across * steps % _TILE), mode="wrap")
            for across, down in ((a, b), (-b, a))
        )
        planes.append(cv2.equalizeHist(cv2.convertScaleAbs(np.asarray(spot), alpha=63.5, beta=127.5)))
    return cv2.merge(planes)


def _cut(size: tuple[float, float], strength: float, rng: np.random.Generator) -> Array:
    """Scissors leave square corners, and stray a little into the print or out over the white paper."""
    corners = (Box(0, 0, 1, 1).quad - 0.5) * size
    corners += np.sign(corners) * rng.uniform(-0.35, 1, (4, 2)) * _SLIP_MM * strength
    along = rng.uniform(0.3, 0.7, (4, 1))
    kinks = (
        corners * along + np.roll(corners, -1, axis=0) * (1 - along) + rng.normal(0, 0.3 * strength, (4, 2))
    )
    return cv2.convexHull(np.vstack([corners, kinks]).astype(np.float32))[:, 0].astype(float)
