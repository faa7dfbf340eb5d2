"""Masks, made on the flat card and carried into the picture by its homography."""

import cv2
import numpy as np

from specimen.batch.annotation import LEGEND_CLASS
from specimen.batch.pipeline import Shot
from specimen.capture.subject import Picture, silhouette
from specimen.capture.views import VIEWS
from specimen.core.geometry import Array, bounds, frame, project, warp
from specimen.render.document import FACES

_INKED = 64
"""The coverage from which a pixel counts as ink."""


def field_mask(shot: Shot, classes: dict[str, int]) -> Array:
    """Each field's ink, or a face's whole box, in that field's class."""
    mask = np.zeros(shot.document.pixels.shape[:2], np.uint8)
    for name, field in shot.document.fields.items():
        area = mask[field.layer.box.slices]
        if field.kind in FACES or field.layer.coverage is None:
            area[:] = classes[name]
        else:
            area[field.layer.coverage >= _INKED] = classes[name]
    return _in_picture(mask, shot, classes[LEGEND_CLASS])


def tamper_mask(shot: Shot) -> Array:
    """255 where a forger worked."""
    mask = np.zeros(shot.document.pixels.shape[:2], np.uint8)
    for change in shot.changes:
        mask[change.box.slices] = 255
    return _in_picture(mask, shot, 0)


def _in_picture(flat: Array, shot: Shot, legend_value: int) -> Array:
    for legend in shot.document.legends:
        flat[legend.box.slices] = legend_value
    return flat if VIEWS[shot.view].flat else _carried(flat, shot.picture)


def _carried(flat: Array, picture: Picture) -> Array:
    mask = np.zeros(picture.pixels.shape[:2], np.uint8)
    region = bounds(project(picture.homography, frame(flat).quad)).intersection(frame(mask))
    area = mask[region.slices]
    area[:] = warp(flat, picture.homography, region, interpolation=cv2.INTER_NEAREST)
    if picture.hidden is not None:
        area[silhouette(picture.hidden, region) >= 128] = 0
    return mask
