"""A screen as the camera samples it. Moiré is not drawn: it is the aliasing of the sub-pixel grid."""

import cv2
import numpy as np

from specimen.capture.light import map_size, veil
from specimen.capture.noise import clouds
from specimen.capture.pose import Pose
from specimen.capture.subject import Display, Subject, in_front, magnification, rounded, silhouette
from specimen.core.geometry import (
    Array,
    Box,
    between,
    bounds,
    frame,
    project,
    rotation,
    scaling,
    translation,
    warp,
)
from specimen.core.pixels import as_uint8, grey, scaled

_CELL = 32
"""Samples across one screen pixel; a power of two."""
_LENS_SIGMA = 0.3
"""Of the lens and a photosite together, in the camera's pixels."""
_STRONGEST_REFLECTION = 0.3


def sample_grid(pixels: Array, subject: Subject, pose: Pose, rng: np.random.Generator) -> tuple[str, ...]:
    """Multiplies a screen's lit area by its grid and refresh bands, in place; and tells what was eased."""
    if not (display := subject.display):
        return ()
    outline = in_front(display.outline, pose.camera)
    region = bounds(outline).intersection(frame(pixels))
    plate = Box(0, 0, *pose.legend.box.size)
    legend = grey(warp(pixels, between(pose.legend_quad(subject), plate.quad), plate))
    ink, ground = np.array([np.percentile(part, (8, 80)) for part in np.array_split(legend, 4, axis=1)]).T
    faintest = float((1 - ink / np.maximum(ground, 1)).min())
    # Fringes as deep as the legend's own contrast, and as wide as its strokes, would drown it.
    contrast = min(display.contrast, 1.8 * faintest * min(1, pose.capitals / 16) ** 1.5)
    to_photo = pose.camera @ scaling(display.pitch, display.pitch)
    cell = _cell(magnification(to_photo, np.zeros(2)), contrast)
    to_cell = scaling(_CELL, _CELL) @ np.linalg.inv(to_photo) @ translation(region.x + 0.5, region.y + 0.5)
    # A Bayer sensor has red and blue at every second pixel only, which is what colours the fringes.
    half = (region.width + 1) // 2, (region.height + 1) // 2
    red, blue = (
        cv2.resize(_sampled(cell[channel], to_cell @ translation(at, at) @ scaling(2, 2), half), region.size)
        for at, channel in ((0, 0), (1, 2))
    )
    green = _sampled(cell[1], to_cell, region.size)
    # Demosaicing takes its fine detail from green, so only part of that colour error remains.
    planes = [cv2.addWeighted(red, 0.45, green, 0.55, 0), green, cv2.addWeighted(blue, 0.45, green, 0.55, 0)]
    rows = np.arange(region.height) / max(pose.size) * rng.uniform(3, 11) * 2 * np.pi + rng.uniform(0, 7)
    bands = as_uint8(255 * (1 - 0.3 * display.bands * (0.5 + 0.5 * np.tanh(2 * np.sin(rows)))))
    rolling = np.repeat(bands[:, None], region.width, axis=1)
    gain = cv2.merge([scaled(plane, rolling) for plane in planes])
    area = pixels[region.slices]
    cv2.copyTo(cv2.multiply(area, gain, scale=1 / 128), silhouette(outline, region) & 128, area)
    return ("attack.strength",) if contrast < display.contrast else ()


def add_reflection(pixels: Array, display: Display, pose: Pose, rng: np.random.Generator) -> None:
    """A window mirrored in the glass, in place."""
    outline = in_front(display.outline, pose.camera)
    region = bounds(outline).intersection(frame(pixels))
    if region.empty or not display.reflection:
        return
    size = map_size(region.size)
    place = translation(*rng.uniform(0.2, 0.8, 2) * size) @ rotation(rng.uniform(-30, 30))
    panes = sum(
        silhouette(project(place, rounded((17, 44), 1, (x, 0))), Box(0, 0, *size)) / np.float32(255)
        for x in (-10, 10)
    )
    shine = (
        cv2.GaussianBlur(np.asarray(panes), (0, 0), rng.uniform(1.2, 5)) * 0.8
        + 0.15
        + 0.06 * clouds(rng, size, 3)
    )
    amount = cv2.resize(as_uint8(255 * _STRONGEST_REFLECTION * display.reflection * shine), region.size)
    veil(pixels, region, scaled(amount, silhouette(outline, region)))


def _cell(scale: float, contrast: float) -> list[Array]:
    """One screen pixel's red, green and blue, blurred by the lens; 128 is the mean."""
    y, x = (np.mgrid[:_CELL, :_CELL] + 0.5) / _CELL
    frequency = np.fft.fftfreq(_CELL, 1 / _CELL)
    # The blur stops growing at a distance: phones take more pixels than they save, and alias on the way.
    sigma = min(_LENS_SIGMA / scale, 0.3)
    transfer = np.exp(-2 * (np.pi * sigma) ** 2 * (frequency[:, None] ** 2 + frequency**2))
    planes = []
    for channel in range(3):
        lit = (np.abs(x - (channel + 0.5) / 3) < 0.14) & (y < 0.74)
        seen = np.fft.ifft2(np.fft.fft2(lit / lit.mean()) * transfer).real
        depth = np.abs(seen - 1).max()
        planes.append(as_uint8(128 * (1 + (seen - 1) * contrast * min(1.2, 0.4 / depth))))
    return planes


def _sampled(cell: Array, to_cell: Array, size: tuple[int, int]) -> Array:
    """A repeating cell, point-sampled at each pixel."""
    x, y = np.arange(size[0], dtype=np.float32), np.arange(size[1], dtype=np.float32)[:, None]
    matrix = (to_cell / to_cell[2, 2]).astype(np.float32)
    depth = 1 / (matrix[2, 0] * x + (matrix[2, 1] * y + 1))
    with np.errstate(invalid="ignore"):  # at the horizon, which is off the screen
        u, v = (
            ((row[0] * x + (row[1] * y + row[2])) * depth).astype(np.int32) & (_CELL - 1)
            for row in matrix[:2]
        )
    return cell.ravel().take(v * _CELL + u)
