"""A screen as the camera samples it. Moiré is not drawn: it is the aliasing of the grid."""

import cv2
import numpy as np

from specimen.capture.light import map_size, veil
from specimen.capture.noise import clouds
from specimen.capture.placement import most_blur
from specimen.capture.pose import Pose
from specimen.capture.replay import screen_camera
from specimen.capture.subject import Display, Subject, in_front, magnification, rounded, silhouette
from specimen.core.geometry import (
    Array,
    Box,
    Size,
    between,
    bounds,
    frame,
    project,
    rotation,
    scaling,
    translation,
    warp,
)
from specimen.core.pixels import LEVELS, as_uint8, grey, scaled, three

_RESOLVED = 0.8
"""Screen pixels in one of the photo's, about which the lens stops resolving them."""
_IN_FOCUS = 0.8
"""Pixels of blur that a grid survives."""
_DEEPEST = 0.5
_STEP = 8
_STRONGEST_REFLECTION = 0.3


def sample_grid(
    pixels: Array, subject: Subject, pose: Pose, spread: float, rng: np.random.Generator
) -> tuple[str, ...]:
    """Multiplies a screen's lit area by its grid and refresh bands, in place; and tells what was eased.

    `spread` is the camera's blur.
    """
    if not (display := subject.display):
        return ()
    camera = screen_camera(display, pose)
    outline = in_front(display.outline, camera)
    region = bounds(outline).intersection(frame(pixels))
    per_mm = magnification(camera, np.zeros(2))
    pitch = display.period / per_mm or display.pitch
    to_photo, fineness = camera @ scaling(pitch, pitch), 1 / (pitch * per_mm)
    resolved = np.exp(-((fineness / _RESOLVED) ** 4) - 0.5 * max(0, spread - _IN_FOCUS) ** 2)
    # Phones take more pixels than they save, so even a grid that is too fine to see can leave fringes.
    wanted = _DEEPEST * np.array([display.contrast * resolved, 0.4 * display.fringes])
    most = _bearable(pixels, subject, pose) * (1 - 0.75 * min(1, spread / most_blur(pose)) ** 4)
    depth, fringes = wanted * min(1, most / max(wanted.sum(), 1e-9))
    rows = np.arange(region.height) / max(pose.size) * rng.uniform(3, 11) * 2 * np.pi + rng.uniform(0, 7)
    bands = as_uint8(128 * (1 - 0.3 * display.bands * (0.5 + 0.5 * np.tanh(2 * np.sin(rows)))))
    gain = cv2.repeat(bands[:, None], 1, region.width)
    across, down = _phases(np.linalg.inv(to_photo) @ translation(region.x, region.y), region.size)
    wave = 2 * np.pi * (LEVELS + 0.5) / 256
    for phase, share in ((across, 1), (down, display.rows)):
        stripes = as_uint8(128 * (1 + share * depth * np.cos(wave)))
        gain = cv2.multiply(gain, cv2.LUT(phase, stripes), scale=1 / 128)
    gain = three(gain)
    if fringes:  # a Bayer sensor has each colour at every second pixel only
        colours = as_uint8(128 * (1 + fringes * np.cos(wave[:, None] - np.arange(3) * 2 * np.pi / 3)))
        tint = cv2.LUT(three(np.ascontiguousarray(across[::2, ::2])), colours[None])
        gain = cv2.multiply(gain, cv2.resize(tint, region.size), scale=1 / 128)
    area = pixels[region.slices]
    cv2.copyTo(cv2.multiply(area, gain, scale=1 / 128), silhouette(outline, region) & 128, area)
    return ("attack.strength",) if wanted.sum() > most else ()


def add_reflection(pixels: Array, display: Display, pose: Pose, rng: np.random.Generator) -> None:
    """A window mirrored in the glass, in place."""
    outline = in_front(display.outline, screen_camera(display, pose))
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


def _bearable(pixels: Array, subject: Subject, pose: Pose) -> float:
    """Fringes as deep as the legend's own contrast, and as wide as its strokes, would drown it."""
    plate = Box(0, 0, *pose.legend.box.size)
    legend = grey(warp(pixels, between(pose.legend_quad(subject), plate.quad), plate))
    ink, ground = np.array([np.percentile(part, (8, 80)) for part in np.array_split(legend, 4, axis=1)]).T
    return 0.7 * float((1 - ink / np.maximum(ground, 1)).min()) * min(1, pose.capitals / 16) ** 1.5


def _phases(to_screen: Array, size: Size) -> list[Array]:
    """Where within a screen's pixel each pixel of the photo falls, across and down, in 256ths.

    The place changes smoothly, so it is worked out at every few pixels and interpolated.
    """
    cells = size[0] // _STEP + 3, size[1] // _STEP + 3
    y, x = (np.mgrid[: cells[1], : cells[0]] - 0.5) * _STEP
    places = (256 * project(to_screen, np.dstack([x, y]))).clip(-1e9, 1e9).astype(np.float32)
    within = Box(_STEP, _STEP, *size).slices
    return [
        cv2.resize(plane, None, fx=_STEP, fy=_STEP)[within].astype(np.int32).astype(np.uint8)
        for plane in cv2.split(places)
    ]
