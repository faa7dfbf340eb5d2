"""Finds the identity document in a photo, with no model.

Straight edges propose quads. Each is scored on its outline, its shape and what it holds, and the best is
accepted only if it is good and has no close rival: a wrong quad would leave the old document in a scene.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from specimen.core.alignment import rectify_quad
from specimen.core.geometry import Array, Size, frame, overlap
from specimen.scenes.edges import Outlines, outlines
from specimen.scenes.faces import face_in
from specimen.scenes.quads import ordered, proportions, side_lengths

ASPECTS = np.log([125 / 88, 85.6 / 54])  # passports and ID-2 cards; ID-1 cards
_PATCH = (128, 84)
_MARGIN = 4

# A score is the log odds of a quad against "no document here". The weights are rounded from a logistic fit
# to the development photos that docs/results.md describes.
_WEIGHTS = {
    "support": 17,  # the share of the outline that runs along edges
    "weakest support": 8,
    "overshoot": -7,
    "wrong aspect": -27,
    "skew": -5,
    "smallness": -1.4,
    "enclosed": -1.5,
    "round corners": 5.4,
    "weakest step": 8.5,  # in colour, across a side
    "print at the edge": -17,
    "spread of print": 5.4,
    "excess of print": -7,
    "uneven paper": -34,
    "portrait": 2.5,
}
_BIAS = -28.2
_PLAUSIBLE = -6  # worth a second opinion
_SURE = 1
PLAIN = 3  # beyond what a picture in a newspaper reaches
_LEAD = 1.5  # that the best needs over any other outline
_SECOND_OPINION = 3
SEVERAL = "it seems to hold more than one document"


@dataclass(frozen=True)
class Effort:
    area: int
    """Of the reduced photo, in pixels."""
    lines: int
    shortlist: int
    faces: bool


THOROUGH = Effort(420 * 750, 160, 80, faces=True)
MODERATE = Effort(330 * 590, 90, 30, faces=True)
QUICK = Effort(240 * 430, 50, 12, faces=False)


@dataclass(frozen=True)
class Detection:
    quad: Array
    """Clockwise, from the upper long side."""
    score: float
    doubt: str | None
    """Why it should not be trusted; None if it can be."""


def best_guess(
    pixels: Array, segment: Array | None = None, *, recognised: bool = False, effort: Effort = THOROUGH
) -> Detection | None:
    """The likeliest quad, even if it is doubtful; None where nothing is like a document.

    `segment` is the outline of an object that a model saw. It can supply a side and settle a tie, but has to
    lie along edges like any other quad. It counts towards being a document only if a model `recognised` it.
    """
    quads, features = _candidates(pixels, segment, effort)
    if not len(quads):
        return None
    scores = _weighed(features) + _BIAS
    ranks = scores if segment is None else scores + _SECOND_OPINION * (_overlaps(segment, quads) > 0.92)
    best = ranks.argmax()
    score = float((ranks if recognised else scores)[best])
    if score < _PLAUSIBLE:
        return None
    shared = _overlaps(quads[best], quads)
    doubt = None
    if score < _SURE:
        doubt = "the likeliest outline is not clearly a document's"
    elif np.any((shared < 0.05) & (scores > PLAIN)):
        doubt = SEVERAL
    elif np.any((shared < 0.87) & (ranks > ranks[best] - _LEAD)):
        doubt = "two outlines fit about equally well"
    return Detection(ordered(quads[best], frame(pixels).size), score, doubt)


def _overlaps(quad: Array, others: Array) -> Array:
    # Candidates share lines, and OpenCV can find no intersection between polygons whose sides coincide.
    shrunk = quad + 0.002 * (quad.mean(axis=0) - quad)
    return np.array([overlap(shrunk, other) for other in others])


def _candidates(pixels: Array, segment: Array | None, effort: Effort) -> tuple[Array, dict[str, Array]]:
    """The most promising quads, in the photo's pixels, and every feature of each."""
    full = np.array(frame(pixels).size)
    scale = (effort.area / full.prod()) ** 0.5
    width, height = (full * scale).round().clip(16, 2000).astype(int).tolist()
    small = cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA)
    lab, paper = (
        _lab(small),
        _lab(cv2.medianBlur(cv2.morphologyEx(small, cv2.MORPH_CLOSE, np.ones((7, 7))), 5)),
    )
    exposure = np.float32(min(2.5, 207 / (np.percentile(lab[::4, ::4, 0], 98) + 1)))
    lab, paper = lab * exposure, paper * exposure

    suggested = None if segment is None else segment * (width, height) / full
    found = outlines(lab, paper, 0.11 * effort.area**0.5, suggested, effort.lines)
    features = _outline_features(found, (width, height))
    scores = np.where(features["wrong aspect"] < 0.22, _weighed(features), np.nan)
    kept = _distinct(found.quads, scores, effort.shortlist)
    if not kept:
        return np.empty((0, 4, 2)), {}
    quads, features = found.quads[kept], {name: values[kept] for name, values in features.items()}
    features |= {"enclosed": _enclosed(quads, _weighed(features))} | _content_features(lab, paper, quads)
    leader = ordered(quads[_weighed(features).argmax()], (width, height))
    face = face_in(small, leader) if effort.faces else None
    features["portrait"] = np.array([face is not None and _holds(quad, face) for quad in quads])
    return quads * full / (width, height), features


def _holds(quad: Array, point: Array) -> bool:
    return cv2.pointPolygonTest(quad.astype(np.float32), point.tolist(), False) > 0


def _lab(pixels: Array) -> Array:
    """Lab in units of about one grey level."""
    lab = cv2.cvtColor(pixels, cv2.COLOR_RGB2Lab).astype(np.float32)
    return cv2.transform(lab, np.array([[0.9, 0, 0, 0], [0, 1.6, 0, -1.6 * 128], [0, 0, 1.6, -1.6 * 128]]))


def _weighed(features: Mapping[str, Array]) -> Array:
    return np.sum([_WEIGHTS[name] * values for name, values in features.items()], axis=0)


def _outline_features(found: Outlines, size: Size) -> dict[str, Array]:
    aspect, cosine = proportions(found.quads, size)
    lengths = side_lengths(found.quads)
    area = (lengths[:, 0] + lengths[:, 2]) * (lengths[:, 1] + lengths[:, 3]) / 4 / np.prod(size)
    return {
        "support": found.support.mean(axis=1),
        "weakest support": found.support.min(axis=1),
        "overshoot": found.overshoot.mean(axis=1),
        "wrong aspect": (np.abs(np.abs(np.log(aspect))[:, None] - ASPECTS).min(axis=1) - 0.025).clip(0),
        "skew": (np.abs(cosine) - 0.03).clip(0),
        "smallness": np.log(0.2 / area).clip(0),
    }


def _distinct(quads: Array, scores: Array, most: int) -> list[int]:
    """The best convex quads that have a score, without near copies."""
    order = np.argsort(-scores, kind="stable")[: min(3000, int(np.isfinite(scores).sum()))]
    # Sorted, so that they are the same whichever corner a quad starts from.
    corners = np.sort(quads[order], axis=1).reshape(-1, 8).T.copy()
    free, kept = np.ones(len(order), bool), list[int]()
    while free.any() and len(kept) < most:
        best = free.argmax()
        free &= np.abs(corners - corners[:, best, None]).max(axis=0) > 4
        if cv2.isContourConvex(quads[order[best]].astype(np.float32)):
            kept.append(int(order[best]))
    return kept


def _enclosed(quads: Array, scores: Array) -> Array:
    """From 0 to 1, how good an outline lies closely round each quad: a panel of a card is not the card."""
    runs = (np.roll(quads, -1, axis=1) - quads) / side_lengths(quads)[..., None]
    normals = runs[..., ::-1] * (-1, 1)
    normals *= np.sign(((quads.mean(axis=1, keepdims=True) - quads) * normals).sum(-1, keepdims=True))
    # How far each corner of quad i lies inside each side of quad j.
    depth = np.einsum("icx,jsx->ijcs", quads, normals) - (quads * normals).sum(-1)[:, None]
    areas = np.array([cv2.contourArea(quad.astype(np.float32)) for quad in quads])
    within = (depth.min(axis=(2, 3)) > -4) & (areas > 1.1 * areas[:, None]) & (areas < 2.5 * areas[:, None])
    return (within * (1 + (scores - scores[:, None]) / 3).clip(0, 1)).max(axis=1)


def _content_features(lab: Array, paper: Array, quads: Array) -> dict[str, Array]:
    """A document is even paper, unlike what it lies on, with print all over but not at its edge."""
    ink = ((paper[..., 0] - lab[..., 0]) / (paper[..., 0] + 10) * 10 - 1).clip(0, 1)
    layers, m = np.dstack([paper, ink]), _MARGIN
    lying = [np.roll(quad, side_lengths(quad)[:2].argmax(), axis=0) for quad in quads]
    patches = np.stack([rectify_quad(layers, quad, _PATCH, m) for quad in lying])

    steps, cut = [], []
    turned = patches.swapaxes(1, 2)
    for view in (patches, patches[:, ::-1], turned, turned[:, ::-1]):
        outside, inside = view[:, : m - 1, 2 * m : -2 * m], view[:, m + 1 : 2 * m, 2 * m : -2 * m]
        change = np.linalg.norm((inside - outside).mean(axis=1)[..., :3], axis=-1)
        steps.append((change / (change + 8)).mean(axis=1))
        cut.append(inside[:, :2, :, 3].mean(axis=(1, 2)))

    rounded = []
    for view in (patches, patches[:, ::-1], patches[:, :, ::-1], patches[:, ::-1, ::-1]):
        tip, outside, inside = (view[:, at, at, :3] for at in (m, m - 2, m + 3))
        near, far = (np.linalg.norm(tip - other, axis=-1) for other in (outside, inside))
        rounded.append(((far - near) / (far + near + 4)).clip(0))

    inner = patches[:, m + 2 : -m - 2, m + 2 : -m - 2]
    cells = np.stack([cv2.resize(patch, (6, 4), interpolation=cv2.INTER_AREA) for patch in inner[..., 3]])
    colours = inner[:, ::2, ::2, :3]
    blotches = np.linalg.norm(colours - np.stack([cv2.blur(patch, (21, 21)) for patch in colours]), axis=-1)
    return {
        "round corners": np.mean(rounded, axis=0),
        "weakest step": np.min(steps, axis=0),
        "print at the edge": np.mean(cut, axis=0),
        "spread of print": (cells / 0.04).clip(0, 1).mean(axis=(1, 2)),
        "excess of print": (cells.mean(axis=(1, 2)) - 0.2).clip(0),
        "uneven paper": np.median(blotches, axis=(1, 2)) / (np.median(colours[..., 0], axis=(1, 2)) + 1),
    }
