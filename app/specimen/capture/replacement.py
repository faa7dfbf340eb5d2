"""Our document in the place of the one in a user's photo."""

from dataclasses import replace as changed

import cv2
import numpy as np

from specimen.capture import sensor
from specimen.capture.light import DIMMEST, light_at
from specimen.capture.moire import sample_grid
from specimen.capture.phone import DECIDED_BY_PHOTO, MobileParameters
from specimen.capture.placement import arrange, cropped, legible, reflect
from specimen.capture.pose import Pose, in_slot
from specimen.capture.subject import Panel, Picture, Subject, in_front, magnification, silhouette
from specimen.core.geometry import (
    Array,
    Box,
    Size,
    between,
    bounds,
    frame,
    project,
    scaling,
    translation,
    warp,
)
from specimen.core.pixels import scaled, solid, three
from specimen.core.randomness import stream
from specimen.scenes import Slot
from specimen.scenes.quads import proportions, side_lengths

_SQUARE = Box(0, 0, 1, 1).quad - 0.5
_OVERLAP = 1.03  # ours reaches a little over the erased document's edge
_ROOM = 0.012  # kept free at the frame's edge, as a share of its shorter side
_LEAST_DEFOCUS = 0.55  # a phone's sharpening hides its lens's blur from the measurement
_LUMINANCE = np.array([0.299, 0.587, 0.114])
_SCREEN_WHITE = 0.92
_CELL = 16  # pixels across a cell of the light map


def replace(subject: Subject, photo: Array, slot: Slot, settings: MobileParameters, seed: int) -> Picture:
    """The photo decides the pose, the light, the blur and the noise."""
    size = settings.width, settings.height
    pixels, to_frame = _framed(photo, slot.quad, size)
    old, aspect = project(to_frame, slot.quad), float(proportions(slot.quad, frame(photo).size)[0])
    pose = in_slot(subject, _covering(old, aspect, subject.size_mm, size), size)
    region = _reach(subject, pose, settings)
    local = changed(pose, camera=translation(-region.x, -region.y) @ pose.camera, size=region.size)

    # Our objects are drawn twice, on black and on white, which tells how much of the photo shows through.
    ours, through = solid((0, 0, 0), region.size), solid((255, 255, 255), region.size)
    hidden = arrange(ours, subject, local, settings, seed)
    arrange(through, subject, local, settings, seed)
    cv2.subtract(through, ours, dst=through)
    through = cv2.extractChannel(through, 1)

    light = _light(slot.light, old, region)
    on_legend = light_at(light, region.size, local.legend_quad(subject))
    if subject.display:  # a screen makes its own light
        light = 0.3 * light + 0.7 * _SCREEN_WHITE
    sensor.expose(ours, light, 0, stream(seed, "colour noise"))
    reflect(ours, subject, local, settings, seed)
    zoom = float(side_lengths(old).sum() / side_lengths(slot.quad).sum())
    # Shrinking a photo averages its noise away.
    defocus, _, noise = legible(
        pose, max(slot.blur * zoom, _LEAST_DEFOCUS), 0, slot.noise * min(1, zoom), float(light.mean())
    )
    ours, through = (sensor.smear(layer, defocus, 0, 0) for layer in (ours, through))

    area = pixels[region.slices]
    cv2.add(ours, scaled(area, three(through)), dst=area)
    eased = sample_grid(area, subject, local, stream(seed, "grid"))
    noisy = area.copy()
    sensor.develop(noisy, noise, 0, stream(seed, "noise"))
    cv2.copyTo(noisy, (through < 128).view(np.uint8), area)  # the photo has its own noise

    applied = dict.fromkeys(DECIDED_BY_PHOTO) | {"defocus": defocus, "noise": noise, "replaced": True}
    applied |= {"finger": 0} if hidden is None else {}
    hidden = None if hidden is None else hidden + np.array([region.x, region.y])
    return Picture(
        pixels, pose.camera @ subject.to_table(), None, hidden, applied, DECIDED_BY_PHOTO, eased, on_legend
    )


def _framed(photo: Array, quad: Array, size: Size) -> tuple[Array, Array]:
    """The photo cropped about its document, and the homography to that.

    A wide photo is turned to fill a tall frame, as if the phone had been: a crop would cut its document.
    """
    width, height = frame(photo).size
    if (width - height) * (size[0] - size[1]) >= 0:
        return cropped(photo, size, quad.mean(axis=0))
    pixels, to_frame = cropped(photo, size[::-1], quad.mean(axis=0))
    if quad[1, 1] > quad[0, 1]:  # the document reads downwards, so this way round sets it upright
        way, turn = cv2.ROTATE_90_COUNTERCLOCKWISE, [[0, 1, 0], [-1, 0, size[1]], [0, 0, 1]]
    else:
        way, turn = cv2.ROTATE_90_CLOCKWISE, [[0, -1, size[0]], [1, 0, 0], [0, 0, 1]]
    return cv2.rotate(pixels, way), np.array(turn) @ to_frame


def _covering(old: Array, aspect: float, size_mm: tuple[float, float], size: Size) -> Array:
    """Our quad, in the old document's plane: large enough to cover it, as far as the frame has room."""
    plane, corners = between(_SQUARE * (aspect, 1), old), _SQUARE * size_mm
    if size_mm[1] > size_mm[0]:  # an upright document lies on its side
        corners = corners[:, ::-1] * (-1, 1)
    scale = _OVERLAP * (np.array([aspect, 1]) / np.ptp(corners, axis=0)).max()
    room = _ROOM * min(size)
    while (np.ptp(quad := project(plane, corners * scale), axis=0) > np.array(size) - 2 * room).any():
        scale *= 0.98
    return quad + (room - quad.min(axis=0)).clip(0) - (quad.max(axis=0) + room - size).clip(0)


def _reach(subject: Subject, pose: Pose, settings: MobileParameters) -> Box:
    """The part of the frame that our objects and their shadows can touch."""
    whole = Box(0, 0, *pose.size)
    if settings.finger:
        return whole
    parts: list[Subject | Panel] = [subject, *subject.panels]
    outlines = np.vstack([in_front(part.outline, pose.camera) for part in parts])
    height = min(3, settings.thickness * max(part.thickness for part in parts))
    shadow = (1 + 1.7 * height) * magnification(pose.camera, np.zeros(2))
    return bounds(outlines).padded(round(shadow) + 8).intersection(whole)


def _light(measured: Array, old: Array, region: Box) -> Array:
    """A small gain map over the region, from the one over the old document."""
    cells = Box(0, 0, region.width // _CELL + 2, region.height // _CELL + 2)
    to_cells = scaling(cells.width / region.width, cells.height / region.height)
    quad = project(to_cells @ translation(-region.x, -region.y), old)
    near = warp(measured, between(frame(measured).quad, quad), cells, cv2.BORDER_REPLICATE)
    # Carried far over a sheet, the light at the document's edge would show as streaks.
    outside = cv2.distanceTransform(cv2.bitwise_not(silhouette(quad, cells)), cv2.DIST_L2, 3)
    trust = np.exp(-((outside / (0.6 * side_lengths(quad).min())) ** 2))[..., None]
    light = trust * near + (1 - trust) * measured.mean(axis=(0, 1))
    return (light + (DIMMEST - light @ _LUMINANCE).clip(0)[..., None]).astype(np.float32)
