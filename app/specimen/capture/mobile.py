"""A phone photo of the card on a table, or in the place of a document in the user's own photo."""

import cv2
import numpy as np

from specimen.capture import sensor
from specimen.capture.finger import add_finger
from specimen.capture.light import add_glare, illumination
from specimen.capture.moire import add_reflection, sample_grid
from specimen.capture.phone import MobileParameters
from specimen.capture.pose import Pose, aim, in_slot
from specimen.capture.subject import Picture, Subject, fill, in_front, lay, magnification, shade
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
from specimen.core.pixels import blend, resized
from specimen.core.randomness import stream
from specimen.scenes import Photo, Slot, Surface

_CORE = (226.0, 224.0, 218.0)
"""The colour of a card's cut edge."""


def photograph(subject: Subject, backdrop: Surface | Photo, settings: MobileParameters, seed: int) -> Picture:
    size = settings.width, settings.height
    if isinstance(backdrop, Photo) and backdrop.slot:
        return _replace(subject, backdrop.pixels, backdrop.slot, settings, seed)
    pose = aim(subject, settings)
    if isinstance(backdrop, Surface):
        pixels, tint, sheen = _table(backdrop, pose), np.array(backdrop.gain), backdrop.gloss
    else:
        pixels, tint, sheen = (
            _cropped(backdrop.pixels, size, np.array(frame(backdrop.pixels).size) / 2)[0],
            np.ones(3),
            0,
        )
    if (tint != 1).any():
        cv2.transform(pixels, np.diag(tint), dst=pixels)
    hidden = _arrange(pixels, subject, pose, settings, seed)
    gain = illumination(pose, settings, sheen, stream(seed, "light"))
    if subject.display:  # a screen makes its own light, and the phone meters on that
        gain = 0.35 * gain + 0.65 * min(1, settings.exposure + 0.08)
    sensor.expose(pixels, gain, settings.colour_noise, stream(seed, "colour noise"))
    _reflect(pixels, subject, pose, settings, seed)
    defocus, motion, noise = _legible(
        pose, settings.defocus, settings.motion_blur, settings.noise, settings.exposure
    )
    pixels = sensor.smear(pixels, defocus, motion, settings.motion_angle)
    if subject.display:
        sample_grid(pixels, subject.display, pose, stream(seed, "grid"))
    sensor.develop(pixels, noise, settings.sharpening, stream(seed, "noise"))
    applied = pose.applied | {"defocus": defocus, "motion_blur": motion, "noise": noise}
    return Picture(pixels, pose.camera @ subject.to_table(), hidden=hidden, applied=applied)


def _replace(subject: Subject, photo: Array, slot: Slot, settings: MobileParameters, seed: int) -> Picture:
    """The photo decides the pose, the light, the blur and the noise."""
    size = settings.width, settings.height
    pixels, to_frame = _cropped(photo, size, slot.quad.mean(axis=0))
    quad = project(to_frame, slot.quad)
    pose = in_slot(subject, quad, size)
    # Our objects are drawn twice, on black and on white, which tells how much of the photo shows through.
    outlines = [in_front(p.outline, pose.camera) for p in subject.panels] + [
        project(pose.camera, subject.outline)
    ]
    region = (
        frame(pixels)
        if settings.finger
        else bounds(np.vstack(outlines)).padded(40).intersection(frame(pixels))
    )
    local = Pose(
        translation(-region.x, -region.y) @ pose.camera,
        region.size,
        pose.rise,
        pose.legend,
        pose.capitals,
        {},
    )
    ours, white = (np.full((region.height, region.width, 3), level, np.uint8) for level in (0, 255))
    hidden = _arrange(ours, subject, local, settings, seed)
    _arrange(white, subject, local, settings, seed)
    through = cv2.subtract(white, ours)
    cells = Box(0, 0, region.width // 16 + 1, region.height // 16 + 1)
    to_cells = scaling(cells.width / region.width, cells.height / region.height) @ translation(
        -region.x, -region.y
    )
    light = warp(slot.light, to_cells @ between(frame(slot.light).quad, quad), cells, cv2.BORDER_REPLICATE)
    light *= max(1, 0.3 / max(float(light.max(axis=2).min()), 0.02))
    sensor.expose(ours, light, 0, stream(seed, "colour noise"))
    _reflect(ours, subject, local, settings, seed)
    defocus, _, noise = _legible(pose, slot.blur * to_frame[0, 0], 0, slot.noise, float(light.mean()))
    ours, through = (sensor.smear(layer, defocus, 0, 0) for layer in (ours, through))
    area = pixels[region.slices]
    merged = cv2.add(ours, cv2.multiply(area, through, scale=1 / 255))
    if subject.display:
        sample_grid(merged, subject.display, local, stream(seed, "grid"))
    area[:] = merged
    sensor.develop(merged, noise, 0, stream(seed, "noise"))
    blend(area, merged, cv2.bitwise_not(through))
    applied = {"defocus": defocus, "noise": noise, "replaced": True}
    hidden = None if hidden is None else hidden + np.array([region.x, region.y])
    return Picture(pixels, pose.camera @ subject.to_table(), hidden=hidden, applied=applied)


def _legible(
    pose: Pose, defocus: float, motion: float, noise: float, exposure: float
) -> tuple[float, float, float]:
    """Blur and noise, held back to what the legend can bear at its size in the photo."""
    spread = float(np.sqrt(defocus**2 + motion**2 / 12))
    keep = min(1, max(0.5, (pose.capitals - 4) / 8.5) / max(spread, 1e-9))
    return (
        round(defocus * keep, 3),
        round(motion * keep, 3),
        round(min(noise, 1.2 * pose.capitals * min(1, exposure)), 3),
    )


def _table(surface: Surface, pose: Pose) -> Array:
    to_photo = pose.camera @ surface.placement
    texture = surface.texture
    if magnification(pose.camera, np.zeros(2)) * surface.mm_per_pixel < 0.55:
        half = texture.shape[1] // 2, texture.shape[0] // 2
        to_photo = to_photo @ scaling(texture.shape[1] / half[0], texture.shape[0] / half[1])
        texture = resized(texture, half)
    return warp(texture, to_photo, Box(0, 0, *pose.size), cv2.BORDER_WRAP)


def _cropped(photo: Array, size: Size, centre: Array) -> tuple[Array, Array]:
    """The part of a photo that fills the frame, as near a point as can be; and the homography to it."""
    whole = np.array(frame(photo).size)
    extent = np.minimum(np.round(np.array(size) * (whole / size).min()), whole).astype(int)
    corner = np.clip(np.round(centre - extent / 2), 0, whole - extent).astype(int)
    part = resized(photo[Box(*corner.tolist(), *extent.tolist()).slices], size)
    return part.copy(), scaling(*(size / extent)) @ translation(*-corner)


def _arrange(
    pixels: Array, subject: Subject, pose: Pose, settings: MobileParameters, seed: int
) -> Array | None:
    """Puts the objects on the table, in place, and gives the outline of what hides the card."""
    per_mm = magnification(pose.camera, np.zeros(2))
    angle = np.radians(settings.light_angle)
    away = -np.array([np.cos(angle), np.sin(angle)]) * per_mm
    for panel in (*subject.panels, None):
        outline = in_front((panel or subject).outline, pose.camera)
        if thickness := (panel or subject).thickness:
            height = min(thickness * settings.thickness, 3)
            foot = outline - pose.rise * height
            shade(
                pixels,
                foot + away * (0.1 + 0.55 * height),
                (0.25 + 0.35 * height) * per_mm,
                settings.contact_shadow,
            )
            if not panel:
                fill(
                    pixels,
                    cv2.convexHull(np.vstack([outline, foot]).astype(np.float32))[:, 0],
                    tuple(0.8 * c for c in _CORE),
                )
        if panel:
            fill(pixels, outline, panel.colour)
    lay(pixels, subject, pose.camera)
    return add_finger(pixels, subject, pose, settings, stream(seed, "finger"))


def _reflect(pixels: Array, subject: Subject, pose: Pose, settings: MobileParameters, seed: int) -> None:
    add_glare(pixels, subject, pose, settings, stream(seed, "glare"))
    if subject.display:
        add_reflection(pixels, subject.display, pose, stream(seed, "reflection"))
