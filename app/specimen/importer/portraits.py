"""Finds how much of a portrait's box no sample shows the artwork in, and how the portrait is printed."""

from collections.abc import Sequence

import cv2
import numpy as np

from specimen.core.distributions import Scalar
from specimen.core.geometry import Array, Box
from specimen.importer.ink import grown, pieces

_COMPARED = 16
_UNLIKE_PAPER = 70


def covered(crops: Sequence[Array], paper: Array, noise: float) -> list[Array]:
    """What each crop of a portrait's box hides. That includes one convex shape around all heads.

    A pixel is artwork if two samples agree on it, it is like `paper` (the colour that the box's surroundings
    suggest), and such pixels lead to it from the box's edge. Two heads of black hair agree too.
    """
    height, width = crops[0].shape[:2]
    soft = np.stack([cv2.GaussianBlur(crop, (0, 0), 1) for crop in crops])
    paper = paper.clip(0, 255).astype(np.uint8)
    unlike = np.stack([cv2.blur(distance(one, paper), (5, 5)) for one in soft[:_COMPARED]])
    likeliest = np.take_along_axis(soft, unlike.argmin(axis=0)[None, ..., None], axis=0)[0]
    agree = [~grown(distance(one, likeliest) > 5 + 2 * noise, 2) for one in soft]
    faces = [one[height // 3 : -height // 3 : 3, width // 3 : -width // 3 : 3] for one in soft]
    # Two documents may bear one photo, which would agree with itself.
    first = [
        all(distance(face, other).mean() > 3 + noise for other in faces[:i]) for i, face in enumerate(faces)
    ]
    shown = (np.sum(agree, axis=0, where=np.array(first)[:, None, None]) >= 2) & (
        unlike.min(axis=0) < _UNLIKE_PAPER
    )
    head = np.zeros((height, width), np.uint8)
    cv2.ellipse(head, ((width / 2, 0.52 * height), (0.66 * width, 0.84 * height), 0), 1, cv2.FILLED)
    head[round(0.85 * height) :] = 1
    labels, _ = pieces(shown & (head == 0))
    shown &= np.isin(labels, np.concatenate([labels[0], labels[:, 0], labels[:, -1]])) & (labels > 0)
    # Only what hangs together with the head is the person; the rest is a label, or an emblem.
    labels, _ = pieces(grown(grown(~shown, -3), 3) | (head > 0))
    person = (labels == labels[height // 2, width // 2]).astype(np.uint8)
    cv2.fillConvexPoly(person, cv2.convexHull(cv2.findNonZero(person)), 1)
    hull = grown(person, 4)
    return [hull | ~one | ~shown for one in agree]


def distance(first: Array, second: Array) -> Array:
    """The largest difference in any channel."""
    red, green, blue = cv2.split(cv2.absdiff(first, second))
    return cv2.max(cv2.max(red, green), blue)


def appearance(crops: Sequence[Array], paper: Array) -> dict[str, Scalar]:
    """Starting parameters, from crops of the portrait's box and the blank's."""
    height, width = paper.shape[:2]
    face = Box(width // 3, height // 3, width // 3, height // 3).slices
    colourful = np.median([np.ptp(crop[face], axis=2).mean() for crop in crops])
    corners = np.zeros((height, width), bool)
    corners[height // 30 : height // 8, width // 30 : width // 9] = True
    corners |= corners[:, ::-1]
    backdrop = np.median([crop[corners] for crop in crops], axis=0)
    style: dict[str, Scalar] = {"saturation": int(colourful > 14), "background_opacity": 0}
    if np.abs(backdrop - paper[corners]).max(axis=1).mean() > 8:
        colour = "#{:02x}{:02x}{:02x}".format(*np.median(backdrop, axis=0).astype(int))
        style |= {"background": colour, "background_opacity": 1}
    return style
