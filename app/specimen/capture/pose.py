"""Where the phone is: a pinhole camera over the table, placed so that a legend and any attack show."""

from dataclasses import dataclass, replace

import numpy as np

from specimen.capture.phone import MobileParameters
from specimen.capture.subject import Subject, magnification
from specimen.core.geometry import Array, Box, Size, between, project, rotation, scaling, translation
from specimen.render.legend import Legend
from specimen.scenes.quads import proportions

MIN_CAPITALS = 8.0
"""Pixels; smaller letters cannot be read reliably."""
_FULL_FRAME_DIAGONAL = 43.27
_STEPS = 12


@dataclass(frozen=True)
class Pose:
    camera: Array
    """The homography from the table to the photo."""
    size: Size
    rise: Array
    """How far one millimetre of height moves the middle of the card in the photo."""
    legend: Legend
    """The one that is wholly in the frame, and that glare and fingers keep off."""
    capitals: float
    """Its height in the photo."""
    applied: dict[str, float]

    def legend_quad(self, subject: Subject) -> Array:
        return project(self.camera @ subject.to_table(), self.legend.box.quad)

    def shrunk(self, by: int) -> "Pose":
        """For a smaller picture of the same view."""
        size = self.size[0] // by, self.size[1] // by
        return replace(self, camera=scaling(1 / by, 1 / by) @ self.camera, size=size)


def aim(subject: Subject, settings: MobileParameters) -> Pose:
    """The pose asked for, tilted less where the legend would be too small even from close by."""
    for _ in range(_STEPS):
        pose = _aimed(subject, settings)
        if pose.capitals >= 0.95 * MIN_CAPITALS or max(abs(settings.pitch), abs(settings.yaw)) < 10:
            break
        settings = replace(settings, pitch=round(0.8 * settings.pitch, 3), yaw=round(0.8 * settings.yaw, 3))
    return pose


def _aimed(subject: Subject, settings: MobileParameters) -> Pose:
    size = settings.width, settings.height
    focal = settings.focal_length / _FULL_FRAME_DIAGONAL * float(np.hypot(*size))
    turn = _turn(settings)
    corners = (Box(0, 0, 1, 1).quad - 0.5) * subject.size_mm
    filling = _filling_distance(corners, turn, focal, size)
    distance, overhang = settings.distance, settings.overhang
    for step in range(2 * _STEPS + 1):
        lens = _lens(turn, focal, max(filling * distance, 0.8 * max(subject.size_mm)))
        camera = _framed(lens, corners, size, settings, overhang)
        legend, capitals, inside = _best_legend(subject, camera, size)
        if not inside and overhang > 0:
            overhang = max(0, overhang - 0.6 / _STEPS)
        elif not inside:
            distance *= 1.04
        elif capitals < MIN_CAPITALS and distance > 1 and step < 2 * _STEPS:
            distance = max(1, distance * capitals / MIN_CAPITALS * 0.98)
        else:
            break
    depth = camera[2, 2]
    rise = -focal * turn[:2, 2] / depth
    applied = {
        "pitch": settings.pitch,
        "yaw": settings.yaw,
        "distance": round(float(distance), 4),
        "overhang": round(overhang, 4),
        "distance_mm": round(float(depth), 1),
    }
    return Pose(camera, size, rise, legend, capitals, applied)


def in_slot(subject: Subject, slot: Array, size: Size) -> Pose:
    """The pose of a document that was photographed at the quad `slot`. Ours keeps its own proportions."""
    aspect = float(proportions(slot, size)[0])
    width, height = subject.size_mm
    across = max(width, height * aspect)
    camera = between((Box(0, 0, 1, 1).quad - 0.5) * (across, across / aspect), slot)
    for _ in range(4 * _STEPS):
        legend, capitals, inside = _best_legend(subject, camera, size)
        if inside and capitals >= MIN_CAPITALS:
            break
        # The old document was cut off by the frame, or tiny: move towards the middle, and towards a size
        # at which the legend can be read.
        middle = project(camera, np.zeros(2))
        zoom = 1.06 if capitals < MIN_CAPITALS else 0.98
        camera = (
            translation(*(middle + 0.12 * (np.array(size) / 2 - middle)))
            @ scaling(zoom, zoom)
            @ translation(*-middle)
            @ camera
        )
    return Pose(camera / camera[2, 2], size, np.zeros(2), legend, capitals, {})


def _turn(settings: MobileParameters) -> Array:
    pitch, yaw = np.radians([settings.pitch, settings.yaw])
    tilt = np.array([[1, 0, 0], [0, np.cos(pitch), np.sin(pitch)], [0, -np.sin(pitch), np.cos(pitch)]])
    swing = np.array([[np.cos(yaw), 0, -np.sin(yaw)], [0, 1, 0], [np.sin(yaw), 0, np.cos(yaw)]])
    return swing @ tilt @ rotation(settings.roll)


def _lens(turn: Array, focal: float, distance: float) -> Array:
    return np.diag([focal, focal, 1]) @ np.column_stack([turn[:, 0], turn[:, 1], [0, 0, distance]])


def _filling_distance(corners: Array, turn: Array, focal: float, size: Size) -> float:
    points = corners @ turn[:, :2].T
    return float((np.abs(points[:, :2]) * focal / (np.array(size) / 2) - points[:, 2:]).max())


def _framed(lens: Array, corners: Array, size: Size, settings: MobileParameters, overhang: float) -> Array:
    quad = project(lens, corners)
    extent, place = np.ptp(quad, axis=0), np.array([settings.x, settings.y])
    room = size - extent
    corner = room * place
    if overhang:
        axis = int(np.argmin(np.minimum(corner, room - corner)))
        out = overhang * extent[axis]
        corner[axis] = -out if place[axis] < 0.5 else room[axis] + out
    return translation(*(corner - quad.min(axis=0))) @ lens


def _best_legend(subject: Subject, camera: Array, size: Size) -> tuple[Legend, float, bool]:
    """The largest legend in the frame, its capitals' height, and whether all that must be seen is there."""
    artwork = camera @ subject.to_table()

    def framed(box: Box) -> bool:
        quad = project(artwork, box.quad)
        return bool((quad >= 0).all() and (quad <= size).all())

    ranked = [
        (
            framed(legend.box),
            legend.capitals * min(magnification(artwork, at) for at in legend.box.quad[:2]),
            legend,
        )
        for legend in subject.document.legends
    ]
    inside, capitals, legend = max(ranked, key=lambda entry: entry[:2])
    whole = framed(Box(0, 0, *subject.document.template.size))
    return legend, capitals, inside and (whole or all(map(framed, subject.in_sight())))
