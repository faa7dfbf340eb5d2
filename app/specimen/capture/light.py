"""Light on the table, as a gain for each part of the photo; and reflections, which add to it."""

import cv2
import numpy as np

from specimen.capture.noise import clouds
from specimen.capture.phone import MobileParameters
from specimen.capture.pose import Pose
from specimen.capture.subject import Subject, rounded, silhouette
from specimen.core.geometry import Array, Box, Size, bounds, frame, project, rotation, scaling, translation
from specimen.core.parameters import rgb
from specimen.core.pixels import as_uint8, scaled, three

DIMMEST = 0.28
"""The least light in which a legend can be read."""
_CELLS = 96
"""Along the longer side of the gain map."""
_WAVELENGTHS = np.array([610e-9, 550e-9, 465e-9])
_SUN_CELL = 6  # pixels
_SUN, _SHADE = np.array([[0.3, 0.26, 0.18], [-0.66, -0.62, -0.5]], np.float32)
"""What full sun adds to the light, and what is left to the blue sky."""
_GLARE_ON_LEGEND, _GLARE_IN_SIGHT = 0.2, 0.55


def illumination(pose: Pose, settings: MobileParameters, sheen: float, rng: np.random.Generator) -> Array:
    """A small float RGB map over the photo. `sheen` is the gloss of the table."""
    size = map_size(pose.size)
    y, x = _grid(size)
    middle = project(pose.camera, np.zeros(2)) / max(pose.size)
    angle = np.radians(settings.light_angle)
    lamp = middle + np.array([np.cos(angle), np.sin(angle)]) * rng.uniform(0.25, 0.6)
    near = np.hypot(x - lamp[0], y - lamp[1])
    level = (1 + (near / rng.uniform(0.45, 0.8)) ** 2) ** (-1.5 * settings.light_unevenness)
    level *= 1 + 0.05 * settings.light_unevenness * clouds(rng, size, 2, 2)
    level *= 1 + 0.55 * sheen * np.exp(-((near / rng.uniform(0.1, 0.22)) ** 2))
    centre = np.array(pose.size) / max(pose.size) / 2
    level *= 1 - settings.vignette * ((x - centre[0]) ** 2 + (y - centre[1]) ** 2) / (centre**2).sum()
    column, row = np.clip(middle * _CELLS, 0, np.array(size) - 1).astype(int)
    level *= settings.exposure / level[row, column]  # the phone meters on the card
    level *= 1 - settings.cast_shadow * _shadow(size, middle, rng)
    gain = np.minimum(level, 1.08 * settings.exposure + 0.3 * (level - 1.08 * settings.exposure).clip(0))[
        ..., None
    ] * _cast(settings)
    spot = middle + rng.uniform(-0.3, 0.3, 2)
    share = settings.coloured_light * np.exp(
        -((np.hypot(x - spot[0], y - spot[1]) / rng.uniform(0.3, 0.6)) ** 2)
    )
    tint = 0.3 + 0.8 * np.array(rgb(settings.light_colour)) / 255
    return (gain * (1 + share[..., None] * (tint - 1))).astype(np.float32)


def in_sunlight(gain: Array, legend: Array, size: Size, depth: float, rng: np.random.Generator) -> Array:
    """A finer gain map, with hard-edged bands of sun and shade. No edge crosses the legend's quad."""
    cells = size[0] // _SUN_CELL, size[1] // _SUN_CELL
    normal = rotation(rng.uniform(0, 180))[:2, 0] / max(size)
    across = np.linspace(-1.5, 1.5, 3000)
    phase = across * rng.uniform(2, 7) + rng.random()
    shaded = (phase % 1 < rng.uniform(0.3, 0.65)).astype(np.float32)
    first, last = np.searchsorted(across, np.sort(legend @ normal)[[0, -1]] + (-0.012, 0.012))
    shaded[first:last] = shaded[(first + last) // 2]
    shaded = cv2.GaussianBlur(shaded[None], (0, 1), rng.uniform(1.5, 5))[0]
    y, x = (np.mgrid[: cells[1], : cells[0]] + 0.5) * _SUN_CELL
    shade = np.interp(x * normal[0] + y * normal[1], across, shaded).astype(np.float32)[..., None]
    return cv2.resize(gain, cells) * (1 + depth * (_SUN + shade * (_SHADE - _SUN)))


def light_at(gain: Array, size: Size, quad: Array) -> float:
    """The least that a gain map over a picture of `size` has along a legend."""
    points = np.linspace(quad[[0, 3]].mean(axis=0), quad[1:3].mean(axis=0), 7)
    columns, rows = (points / size * frame(gain).size).astype(int).clip(0, np.subtract(frame(gain).size, 1)).T
    return float(gain[rows, columns].mean(axis=1).min())


def map_size(photo: Size) -> Size:
    return round(_CELLS * photo[0] / max(photo)), round(_CELLS * photo[1] / max(photo))


def add_glare(
    pixels: Array, subject: Subject, pose: Pose, settings: MobileParameters, rng: np.random.Generator
) -> None:
    """A lamp mirrored in the laminate, in place."""
    outline = project(pose.camera, subject.outline)
    region = bounds(outline).intersection(frame(pixels))
    strength = settings.glare * subject.gloss
    if region.empty or strength <= 0:
        return
    size = map_size(region.size)
    to_map = scaling(size[0] / region.width, size[1] / region.height) @ translation(-region.x, -region.y)
    y, x = np.mgrid[: size[1], : size[0]] + 0.5
    table = project(np.linalg.inv(to_map @ pose.camera), np.stack([x, y], axis=-1))
    offset = project(rotation(rng.uniform(0, 180)), table - rng.uniform(-0.42, 0.42, 2) * subject.size_mm)
    reach = np.hypot(offset[..., 0], offset[..., 1] * rng.uniform(1, 2.6)) / (
        settings.glare_size * subject.size_mm[0]
    )
    reach *= 1 + 0.07 * clouds(rng, size, 6, 2)
    # A lamp is far brighter than white paper, so strong glare blows out to a flat core.
    shine = strength * ((1.05 + 2.5 * strength**2) * np.exp(-(reach**3)) + 0.3 * np.exp(-reach / 1.2))
    # The glare thins out towards the legend and what must be seen, whatever its strength.
    limits = [(pose.legend.box, _GLARE_ON_LEGEND)]
    if shine.max() > _GLARE_IN_SIGHT:
        limits += [(box, _GLARE_IN_SIGHT) for box in subject.in_sight()]
    for box, most in limits:
        part = silhouette(project(to_map @ pose.camera @ subject.to_table(), box.quad), Box(0, 0, *size))
        away = cv2.distanceTransform((part == 0).astype(np.uint8), cv2.DIST_L2, 3)
        shine = np.minimum(shine, most + (np.maximum(away - 1, 0) / 11) ** 2)
    veil(pixels, region, scaled(cv2.resize(as_uint8(255 * shine), region.size), silhouette(outline, region)))


def veil(pixels: Array, region: Box, amount: Array) -> None:
    """Moves a region towards white, in place."""
    area = pixels[region.slices]
    cv2.add(area, scaled(cv2.bitwise_not(area), three(amount)), dst=area)


def _grid(size: Size) -> Array:
    return (np.mgrid[: size[1], : size[0]].astype(np.float32) + 0.5) / _CELLS


def _cast(settings: MobileParameters) -> Array:
    """The colour of a black body against daylight, less what white balance takes out."""
    cast = np.exp(-0.014388 / _WAVELENGTHS * (1 / settings.light_temperature - 1 / 5800))
    cast **= (1 - settings.white_balance) / 2.2
    return cast / (0.5 * cast.max() + 0.5 * cast[1])


def _shadow(size: Size, middle: Array, rng: np.random.Generator) -> Array:
    """Of a phone and the arm that holds it."""
    turn = rotation(rng.uniform(-70, 70) + 180 * (rng.random() < 0.15))
    place = (
        scaling(_CELLS, _CELLS)
        @ translation(*middle)
        @ turn
        @ translation(rng.uniform(-0.2, 0.2), rng.uniform(0.1, 0.4))
    )
    shapes = rounded((0.3, 0.5), 0.04), rounded((0.24, 1.2), 0.1, (rng.uniform(-0.15, 0.15), 0.7))
    mask = np.maximum(*(silhouette(project(place, shape), Box(0, 0, *size)) for shape in shapes))
    return cv2.GaussianBlur(mask.astype(np.float32) / 255, (0, 0), rng.uniform(1, 4))
