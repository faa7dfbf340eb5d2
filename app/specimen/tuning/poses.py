"""How a sample lay before the scanner or the phone, in the parameters that put a twin there."""

from dataclasses import replace

import numpy as np
from scipy.optimize import least_squares

from specimen.capture.phone import MAX_PIXELS
from specimen.capture.pose import aim
from specimen.capture.scan import PAGES_MM
from specimen.capture.subject import Subject
from specimen.core.distributions import Scalar
from specimen.core.geometry import Array, Box, project
from specimen.plan.stages import STAGES
from specimen.scenes.quads import side_lengths
from specimen.template.template import Template
from specimen.tuning.choices import usual
from specimen.tuning.samples import Sample

_CAMERA = ("focal_length", "distance", "pitch", "yaw", "roll", "x", "y")
_EDGE_MM = 3
POSE = (
    *(f"scan.{name}" for name in ("dpi", "page", "rotation", "x", "y")),
    *(f"mobile.{name}" for name in ("width", "height", *_CAMERA)),
)


def scan_pose(sample: Sample, template: Template) -> dict[str, Scalar]:
    quad = project(sample.homography, Box(0, 0, *template.size).quad)
    dpi = float(side_lengths(quad).sum() / (2 * sum(template.spec.size_mm)) * 25.4)
    # Of another kind of document the size is unknown, so there the file is believed.
    told = sample.dpi or round(dpi / 25) * 25
    if abs(told / dpi - 1) < (0.02 if sample.card is not None else 0.6):
        dpi = told
    page, extent = np.array(sample.size) / dpi * 25.4, np.ptp(quad, axis=0) / dpi * 25.4
    name = min(PAGES_MM, key=lambda name: np.abs(np.sort(page) - PAGES_MM[name]).sum())
    x, y = ((quad.min(axis=0) / dpi * 25.4 - _EDGE_MM) / np.maximum(page - extent - 2 * _EDGE_MM, 1)).clip(
        0, 1
    )
    return {
        "scan.dpi": int(np.clip(round(dpi), 72, 1200)),
        "scan.page": "card" if (page < 1.4 * extent).all() else name,
        "scan.rotation": round(_turn(quad), 3),
        "scan.x": round(float(x), 4),
        "scan.y": round(float(y), 4),
    }


def phone_pose(sample: Sample, subject: Subject) -> dict[str, Scalar]:
    scope, size = STAGES["mobile"], np.array(sample.size)
    scale = min(1, 4096 / size.max(), 0.999 * np.sqrt(MAX_PIXELS / size.prod()))
    width, height = np.clip(size * scale, 480, 4096).round().astype(int).tolist()
    corners = Box(0, 0, *subject.document.template.size).quad
    quad = project(sample.homography, corners) * (width, height) / size
    start = replace(usual(scope), width=width, height=height, roll=_turn(quad))

    def misses(values: Array) -> Array:
        camera = aim(subject, replace(start, **dict(zip(_CAMERA, values, strict=True)))).camera
        # A card that is seen square on says nothing of the lens, so a usual one is preferred.
        lens = 0.1 * (values[0] - start.focal_length)
        return np.append(project(camera @ subject.to_table(), corners) - quad, lens)

    low, high = np.array([scope.parameters[name].extremes for name in _CAMERA], float).T
    first = [getattr(start, name) for name in _CAMERA]
    found = least_squares(misses, first, bounds=(low, high), x_scale=high - low, max_nfev=20, ftol=1e-3).x
    camera = {f"mobile.{name}": round(float(value), 4) for name, value in zip(_CAMERA, found, strict=True)}
    return {"mobile.width": width, "mobile.height": height, **camera}


def _turn(quad: Array) -> float:
    x, y = quad[1] - quad[0] + quad[2] - quad[3]
    return float(np.degrees(np.arctan2(y, x)))
