"""Finds faces with scikit-image's LBP cascade."""

from collections.abc import Iterable
from functools import cache
from typing import Any

import cv2
import numpy as np

from specimen.core.geometry import Array, Box, project, rotation, scaling, translation, warp
from specimen.core.pixels import zoomed

_SURE = 36


def clearest_face(
    grey: Array, rounds: Iterable[tuple[float, tuple[int, int], float]], stride: float = 1
) -> tuple[Array, int]:
    """The face's centre, side and turn, and its votes.

    A face sets the cascade off at many neighbouring places, scales and turns, and anything else at a few.
    Each round has a zoom (negative to mirror), the sides of face that it looks for, and a turn in degrees.
    """
    hits = voters = np.empty((0, 4))
    for zoom, sides, turn in rounds:
        hits = np.vstack([hits, _hits(grey, zoom, sides, turn, stride)])
        if len(hits):
            near = np.abs(hits[:, None, :3] - hits[:, :3]) < hits[:, None, 2:3] * (0.15, 0.15, 0.3)
            agree = near.sum(axis=2) == 3
            voters = hits[agree[np.argmax(agree.sum(axis=1))]]
        if len(voters) >= _SURE:
            break
    return voters.sum(axis=0) / max(len(voters), 1), len(voters)


def _hits(grey: Array, zoom: float, sides: tuple[int, int], turn: float, stride: float) -> Array:
    """One row for each window that the cascade accepts: its centre's x and y, its side, and its turn."""
    small = zoomed(grey, abs(zoom))
    region = Box(0, 0, small.shape[1] + 32, small.shape[0] + 32)  # a face may fill the picture
    move = translation(region.width / 2, region.height / 2) @ scaling(np.sign(zoom), 1) @ rotation(turn)
    move = move @ translation(-small.shape[1] / 2, -small.shape[0] / 2)
    turned = warp(small, move, region, cv2.BORDER_REPLICATE)
    least, most = (sides[0],) * 2, (min(sides[1], *region.size),) * 2
    # No overlap exceeds 1, so the windows come back unmerged and can be counted.
    windows = _cascade().detect_multi_scale(turned, 1.1, stride, least, most, 1, 1.1)
    if not windows:
        return np.empty((0, 4))
    boxes = np.array([(w["c"] + w["width"] / 2, w["r"] + w["width"] / 2, w["width"]) for w in windows])
    boxes[:, :2] = project(np.linalg.inv(move), boxes[:, :2])
    return np.column_stack([boxes / abs(zoom), np.full(len(boxes), turn)])


@cache
def _cascade() -> Any:
    from skimage.data import lbp_frontal_face_cascade_filename
    from skimage.feature import Cascade

    return Cascade(lbp_frontal_face_cascade_filename())
