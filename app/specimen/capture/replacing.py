"""Our document in the place of the one in a user's photo."""

import cv2
import numpy as np

from specimen.capture import sensor
from specimen.capture.moire import sample_grid
from specimen.capture.phone import MobileParameters
from specimen.capture.pose import Pose, in_slot
from specimen.capture.staging import arrange, cropped, legible, reflect
from specimen.capture.subject import Picture, Subject, in_front
from specimen.core.geometry import (
    Array,
    Box,
    between,
    bounds,
    frame,
    project,
    scaling,
    translation,
    warp,
)
from specimen.core.pixels import blend
from specimen.core.randomness import stream
from specimen.scenes import Slot


def replace(subject: Subject, photo: Array, slot: Slot, settings: MobileParameters, seed: int) -> Picture:
    """The photo decides the pose, the light, the blur and the noise."""
    size = settings.width, settings.height
    pixels, to_frame = cropped(photo, size, slot.quad.mean(axis=0))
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
    hidden = arrange(ours, subject, local, settings, seed)
    arrange(white, subject, local, settings, seed)
    through = cv2.subtract(white, ours)
    cells = Box(0, 0, region.width // 16 + 1, region.height // 16 + 1)
    to_cells = scaling(cells.width / region.width, cells.height / region.height) @ translation(
        -region.x, -region.y
    )
    light = warp(slot.light, to_cells @ between(frame(slot.light).quad, quad), cells, cv2.BORDER_REPLICATE)
    light *= max(1, 0.3 / max(float(light.max(axis=2).min()), 0.02))
    sensor.expose(ours, light, 0, stream(seed, "colour noise"))
    reflect(ours, subject, local, settings, seed)
    defocus, _, noise = legible(pose, slot.blur * to_frame[0, 0], 0, slot.noise, float(light.mean()))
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
