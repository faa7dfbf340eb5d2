"""Our document in the place of the one in a user's photo."""

from dataclasses import replace as changed

import cv2
import numpy as np

from specimen.capture import sensor
from specimen.capture.framing import reframe
from specimen.capture.light import DIMMEST, light_at
from specimen.capture.phone import MobileParameters
from specimen.capture.placement import Stage, arrange, legible
from specimen.capture.pose import MIN_CAPITALS, Pose, in_slot
from specimen.capture.subject import Panel, Subject, in_front, magnification, silhouette
from specimen.core.geometry import (
    Array,
    Box,
    Size,
    between,
    bounds,
    frame,
    overlap,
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
_WHOLE_PHOTO = 1.5  # the distance from which all of the photo shows
_SCREEN_WHITE = 0.92
_CELL = 16  # pixels across a cell of the light map


def replace(subject: Subject, photo: Array, slot: Slot, settings: MobileParameters, seed: int) -> Stage:
    """Our objects in the photo, with its perspective, light, blur and noise, and under its fingers."""
    size = settings.width, settings.height
    aspect = float(proportions(slot.quad, frame(photo).size)[0])
    closeness = float(np.clip((_WHOLE_PHOTO - settings.distance) / (_WHOLE_PHOTO - 1), 0, 1))
    kept = _covering(slot.quad, aspect, subject.size_mm, frame(photo).size)
    pixels, to_frame, roll = reframe(
        photo, size, kept, closeness, settings.roll, np.array([settings.x, settings.y])
    )
    old = project(to_frame, slot.quad)
    pose = in_slot(subject, _covering(old, aspect, subject.size_mm, size), size)
    pose, fingers, hidden = _holding(subject, pose, [project(to_frame, outline) for outline in slot.fingers])
    settings = settings if fingers is None else changed(settings, finger=0)
    region = _reach(subject, pose, settings)
    local = changed(pose, camera=translation(-region.x, -region.y) @ pose.camera, size=region.size)

    # Our objects are drawn twice, on black and on white, which tells how much of the photo shows through.
    ours, through = solid((0, 0, 0), region.size), solid((255, 255, 255), region.size)
    if (drawn := arrange(ours, subject, local, settings, seed)) is not None:
        hidden = drawn + np.array([region.x, region.y])
    arrange(through, subject, local, settings, seed)
    cv2.subtract(through, ours, dst=through)
    through = cv2.extractChannel(through, 1)

    light = _light(slot.light, old, region)
    on_legend = light_at(light, region.size, local.legend_quad(subject))
    if subject.glows:  # a screen makes its own light
        light = 0.3 * light + 0.7 * _SCREEN_WHITE
    sensor.expose(ours, light, 0, stream(seed, "colour noise"))
    if fingers is not None:
        ours, through = _under(fingers - (region.x, region.y), ours, through, local)
    zoom = float(side_lengths(old).sum() / side_lengths(slot.quad).sum())
    # Resampling a photo averages some of its noise away.
    defocus, _, noise = legible(
        pose, max(slot.blur * zoom, _LEAST_DEFOCUS), 0, slot.noise * min(0.8, zoom), float(light.mean())
    )
    ours, through = (sensor.smear(layer, defocus, 0, 0) for layer in (ours, through))

    area = pixels[region.slices]
    cv2.add(ours, scaled(area, three(through)), dst=area)
    noisy = area.copy()
    sensor.develop(noisy, noise, sensor.UNPROCESSED, stream(seed, "photo's noise"))
    cv2.copyTo(noisy, (through < 128).view(np.uint8), area)  # the photo has its own noise
    pose = changed(pose, applied={"roll": round(roll, 3)})
    return Stage(pixels, pose, hidden, light=on_legend, defocus=defocus, noise=noise)


def _holding(subject: Subject, pose: Pose, outlines: list[Array]) -> tuple[Pose, Array | None, Array | None]:
    """The pose with a legend that stays clear; the fingers that go over our card; and what they hide of it.

    Fingers stay under a sheet or a screen, and under a card whose legends or attack they would hide.
    """
    artwork = pose.camera @ subject.to_table()
    card = project(pose.camera, 1.1 * subject.outline).astype(np.float32)
    for outline in () if subject.on_sheet else sorted(outlines, key=len, reverse=True):
        over = outline[[cv2.pointPolygonTest(card, point, False) > 0 for point in outline.tolist()]]
        if len(over) < 3:
            continue
        hidden = cv2.convexHull(over.astype(np.float32))[:, 0].astype(float)
        for legend in (pose.legend, *subject.document.legends):
            quads = [project(artwork, box.quad) for box in (legend.box, *subject.in_sight())]
            capitals = pose.capitals * legend.capitals / pose.legend.capitals
            shows = capitals >= MIN_CAPITALS and (np.abs(quads[0] / pose.size - 0.5) < 0.5).all()
            if shows and not any(overlap(hidden, quad) for quad in quads):
                return changed(pose, legend=legend, capitals=capitals), outline, hidden
    return pose, None, None


def _under(fingers: Array, ours: Array, through: Array, pose: Pose) -> tuple[Array, Array]:
    """Our layer, and what shows through it, with the photo's fingers and their shadow on top."""
    per_mm = magnification(pose.camera, np.zeros(2))
    cover = cv2.fillPoly(np.zeros_like(through), [fingers.round().astype(np.int32)], 255, cv2.LINE_AA)
    cover = cv2.erode(cover, np.ones((round(0.4 * per_mm) | 1,) * 2, np.uint8))  # no rim of the old paper
    shadow = cv2.convertScaleAbs(cv2.stackBlur(cover, (round(3 * per_mm) | 1,) * 2), alpha=0.7)
    return scaled(ours, three(cv2.bitwise_not(cv2.max(cover, shadow)))), cv2.max(through, cover)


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
