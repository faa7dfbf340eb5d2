"""Separates a head and shoulders from their background, or declines to: a cut head looks forged."""

from functools import cache

import cv2
import numpy as np
from scipy.ndimage import binary_fill_holes

from specimen.core.geometry import Array, Box, bounds, frame, project, scaling, translation, warp
from specimen.core.pixels import as_uint8
from specimen.core.segmenter import Segmenter

# Right halves of outlines, as shares of the frame: from the midline, and from the top.
_FACE = ((0, 0.26), (0.13, 0.3), (0.16, 0.45), (0.1, 0.7), (0.06, 0.8), (0.12, 1))
_HEAD = ((0, 0.17), (0.11, 0.19), (0.19, 0.26), (0.22, 0.36), (0.21, 0.52), (0.13, 0.75), (0.17, 1))
_FIGURE = ((0, 0), (0.25, 0), (0.42, 0.12), (0.48, 0.3), (0.5, 0.45), (0.5, 1))
# Boxes, and points within them, as shares of the frame.
_SEEN = (-0.25, -0.15, 1.25, 1.15)
_HEAD_PROMPT = (0.05, -0.02, 0.95, 0.9), ((0.5, 0.5), (0.5, 0.17))
_CHEST_PROMPT = (-0.25, 0.72, 1.25, 1.15), ((0.25, 1.02), (0.75, 1.02), (0.5, 0.95))
_CHEST = 0.86
_THIN, _FAR = 25, 30  # pixels
_SMOOTH, _LEAST_STEP = 2.6, 9  # levels of Lab: over three pixels, and across the figure's edge


def off_plain_ground(pixels: Array, reach: Array) -> Array | None:
    """The alpha of a framed picture, if its background is plain and differs from the figure all round.

    Where `reach` is false, the pixels only carry on the picture's edge.
    """
    lab = cv2.cvtColor(cv2.GaussianBlur(pixels, (0, 0), 1).astype(np.float32) / 255, cv2.COLOR_RGB2Lab)
    slope = np.linalg.norm(cv2.morphologyEx(lab, cv2.MORPH_GRADIENT, _disc(3)), axis=2)
    _, parts = cv2.connectedComponents(cv2.erode((slope < _SMOOTH).view(np.uint8), _disc(5)))
    outside = ~_outline(_FIGURE, pixels.shape)
    ground = np.isin(parts, parts[outside]) & (parts > 0)
    beside = ground[len(ground) // 3 : round(0.62 * len(ground)), [2, -3]].mean()  # no seat or door frame
    if min(ground[outside].mean(), beside) < 0.88 or ground[_outline(_HEAD, pixels.shape)].any():
        return None
    unlike = np.linalg.norm(lab - _carried(lab, ground, 12), axis=2)
    figure = _tidied(
        ~(cv2.dilate(ground.view(np.uint8), _disc(21)).view(bool) & (unlike < _LEAST_STEP)), reach
    )
    # A rim of the ground's own colour is pale hair that it may have eaten into, or a shadow on the wall.
    faint = (
        unlike[cv2.morphologyEx(cv2.erode(figure, _disc(9)), cv2.MORPH_GRADIENT, _disc(3)).view(bool)]
        < 1.5 * _LEAST_STEP
    )
    even = (figure & figure[:, ::-1]).sum() > 0.8 * (figure | figure[:, ::-1]).sum()
    plain = np.ptp(np.percentile(lab[ground], (2, 98), axis=0), axis=0).max() < 22
    return _softened(figure, pixels) if plain and even and faint.mean() < 0.03 else None


def by_model(picture: Array, to_frame: Array, pixels: Array, reach: Array, model: Segmenter) -> Array | None:
    """The alpha of `pixels`, which the homography framed from the picture; None where it is in doubt."""
    to_picture = np.linalg.inv(to_frame) @ scaling(*frame(pixels).size)

    def corners(box: tuple[float, ...]) -> Array:
        return project(to_picture, np.array(box)[[[0, 1], [2, 1], [2, 3], [0, 3]]])

    seen = bounds(corners(_SEEN)).intersection(frame(picture))
    picture, to_frame = picture[seen.slices], to_frame @ translation(seen.x, seen.y)
    to_picture, embedding = translation(-seen.x, -seen.y) @ to_picture, model.embed(picture)

    def masks(around: Array, points: tuple[tuple[float, float], ...]) -> list[Array]:
        box = np.clip([around.min(axis=0), around.max(axis=0)], 0, seen.size)
        inside = project(to_picture, np.array(points)).clip(4, np.subtract(seen.size, 4))
        return model.masks(picture, box, inside, embedding)

    # Asked for all at once, the model drops hair or takes in a wall. So the parts come first.
    head, chest = (masks(corners(box), points)[0] for box, points in (_HEAD_PROMPT, _CHEST_PROMPT))
    odds = np.maximum(head, chest)
    if not (parts := cv2.erode((odds > 0).view(np.uint8), _disc(7))).any():
        return None
    around = Box(*cv2.boundingRect(parts)).padded(3).quad
    whole = np.median(masks(around, _HEAD_PROMPT[1] + _CHEST_PROMPT[1]), axis=0)
    odds = warp(np.maximum(odds, whole).clip(-4, 4), to_frame, frame(pixels), cv2.BORDER_REPLICATE)
    figure = _tidied(cv2.GaussianBlur(odds, (0, 0), 3) > -0.4, reach)
    edge = cv2.morphologyEx(figure, cv2.MORPH_GRADIENT, _disc(17)).view(bool)
    unsure = (np.abs(odds[edge]) < 2).mean() > 0.7 if edge.any() else True
    lost = figure[_outline(_FACE, pixels.shape)].mean() < 0.97
    kept_all = figure[~_outline(_FIGURE, pixels.shape)].mean() > 0.6
    alpha = _softened(figure, pixels)
    return None if unsure or lost or kept_all or _sticks_out(alpha > 110) else alpha


def _sticks_out(figure: Array) -> bool:
    """Whether something thin reaches far from the body. It may be a braid, so it cannot just be cut off."""
    core = cv2.distanceTransform(figure.view(np.uint8), cv2.DIST_L2, 5) > _THIN
    return bool((cv2.distanceTransform((~core).view(np.uint8), cv2.DIST_L2, 5)[figure] > _THIN + _FAR).any())


def _tidied(figure: Array, reach: Array) -> Array:
    """One piece, without holes, and with a crown where the picture's edge cut it off."""
    mask: Array = cv2.morphologyEx(figure.view(np.uint8), cv2.MORPH_CLOSE, _disc(7))
    _, parts, stats, _ = cv2.connectedComponentsWithStats(cv2.morphologyEx(mask, cv2.MORPH_OPEN, _disc(11)))
    mask = parts == 1 + stats[1:, 4].argmax() if len(stats) > 1 else parts > 0
    chest = round(_CHEST * len(mask))
    mask[chest:] = np.logical_or.accumulate(mask[chest:])  # a body goes on downwards
    mask = binary_fill_holes(mask).astype(np.uint8)
    above = ~reach & (np.arange(len(mask)) < len(mask) // 3)[:, None]
    cut = np.argwhere(mask & reach & np.roll(above, 1, axis=0))[:, ::-1]
    mask[above] = 0
    if len(cut) > 1:
        left, right = cut[cut[:, 0].argmin()], cut[cut[:, 0].argmax()]
        width, angle = np.hypot(*(right - left)), np.degrees(np.arctan2(*(right - left)[::-1]))
        cv2.ellipse(mask, ((left + right) / 2, (width, 0.3 * width), angle), (1,), cv2.FILLED)
        crown = slice(max(left[1], right[1]) + 8)
        mask[crown] = cv2.morphologyEx(mask, cv2.MORPH_OPEN, _disc(61))[crown]
    return mask


def _softened(figure: Array, pixels: Array) -> Array:
    """Near the edge, alpha is where each colour lies between the figure's and the background's."""
    inner, outer = cv2.erode(figure, _disc(9)).view(bool), ~cv2.dilate(figure, _disc(7)).view(bool)
    colours = pixels.astype(np.float32)
    front, back = _carried(colours, inner, 4), _carried(colours, outer, 4)
    contrast = ((front - back) ** 2).sum(axis=2)
    share = (((colours - back) * (front - back)).sum(axis=2) / (contrast + 1)).clip(0, 1)
    shape = cv2.GaussianBlur(figure.astype(np.float32), (0, 0), 2.5)
    trust = 0.8 * contrast / (contrast + 3000)
    alpha = np.minimum(trust * share + (1 - trust) * shape, 2 * shape)
    # The edge falls a little inside the figure, so that no rim of the old background stays.
    return as_uint8(255 * cv2.GaussianBlur(np.where(inner, 1, (alpha - 0.35) / 0.55).clip(0, 1), (0, 0), 0.7))


def _carried(colours: Array, used: Array, sigma: float) -> Array:
    """The colours `used`, spread a little further."""
    spread = cv2.GaussianBlur(np.dstack([colours, np.ones_like(used)]) * used[..., None], (0, 0), sigma)
    return spread[..., :3] / (spread[..., 3:] + 1e-9)


def _disc(diameter: int) -> Array:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (diameter, diameter))


@cache
def _outline(half: tuple[tuple[float, float], ...], shape: tuple[int, ...]) -> Array:
    right = np.array([*half, (0, 1)])
    points = (np.vstack([right, right[::-1] * (-1, 1)]) + np.array([0.5, 0])) * shape[1::-1]
    return cv2.fillPoly(np.zeros(shape[:2], np.uint8), [points.round().astype(np.int32)], 1) > 0
