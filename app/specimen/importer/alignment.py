"""Lines up pictures of one design, to a fraction of a pixel."""

from collections.abc import Iterable

import cv2
import numpy as np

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
from specimen.core.pixels import grey, resized
from specimen.scenes.quads import side_lengths

_WHOLE_PIXEL = 0.2
"""How far a corner may be from a whole-pixel shift for that shift to be taken."""
_TRACKED_WIDTH = 1200
_LEAST_MATCHES = 12
_LEAST_SHARE = 0.3


class Reference:
    """The artwork of one picture, which others are lined up with."""

    def __init__(self, pixels: Array, changing: Iterable[Box]) -> None:
        self.card = frame(pixels)
        self._scale = min(1, _TRACKED_WIDTH / self.card.width)
        self._detail = self._detail_of(pixels)
        usable: Array = np.zeros(pixels.shape[:2], np.uint8)
        usable[self.card.padded(-self.card.height // 40).slices] = 255
        for box in changing:
            usable[box.padded(self.card.height // 60).intersection(self.card).slices] = 0
        usable = cv2.resize(usable, self._detail.shape[::-1], interpolation=cv2.INTER_NEAREST)
        self._points = cv2.goodFeaturesToTrack(self._detail, 250, 0.01, len(usable) / 36, mask=usable)

    def locate(self, pixels: Array, corners: Array) -> Array | None:
        """The homography from a picture to this one; None if it shows another design.

        `corners` may be off by a few percent, and may start at any corner.
        """
        for turns in (0, 2, 1, 3):
            homography = between(np.roll(corners, turns, axis=0), self.card.quad)
            for levels in (4, 1):
                shown = rectify(pixels, snapped(homography, self.card), self.card.size)
                correction = self._correction(shown, levels)
                if correction is None:
                    break
                homography = correction @ homography
                if _movement(correction, self.card) < _WHOLE_PIXEL:
                    return homography
            else:
                return homography
        return None

    def _correction(self, pixels: Array, levels: int) -> Array | None:
        if self._points is None or len(self._points) < _LEAST_MATCHES:
            return None
        found, tracked, _ = cv2.calcOpticalFlowPyrLK(
            self._detail, self._detail_of(pixels), self._points, None, winSize=(21, 21), maxLevel=levels
        )
        kept = tracked.ravel() > 0
        if kept.sum() < _LEAST_MATCHES:
            return None
        there, here = ((points[kept, 0] + 0.5) / self._scale for points in (found, self._points))
        homography, agree = cv2.findHomography(there, here, cv2.RANSAC, 1.5 / self._scale)
        if homography is None or agree.sum() < max(_LEAST_MATCHES, _LEAST_SHARE * len(self._points)):
            return None
        # Points beside glare or a changing value pass RANSAC, yet pull the fit by tenths of a pixel.
        error = np.linalg.norm(project(homography, there) - here, axis=1)
        close = error <= max(0.05, 2 * np.median(error[agree.ravel() > 0]))
        homography = cv2.findHomography(there[close], here[close])[0]
        near = homography is not None and _movement(homography, self.card) < 0.15 * self.card.height
        return homography if near else None

    def _detail_of(self, pixels: Array) -> Array:
        """Local contrast, which shading and exposure leave alone."""
        width, height = (round(side * self._scale) for side in self.card.size)
        levels = cv2.GaussianBlur(resized(grey(pixels), (width, height)).astype(np.float32), (0, 0), 1)
        around = cv2.blur(levels, (height // 12 | 1,) * 2)
        return np.clip(128 + 170 * (levels - around) / (around + 10), 0, 255).astype(np.uint8)


def snapped(homography: Array, card: Box) -> Array:
    """A shift by whole pixels, which needs no resampling, if the homography onto `card` is all but that."""
    shifts = card.quad - project(np.linalg.inv(homography), card.quad)
    whole = shifts.mean(axis=0).round()
    return translation(*whole) if np.abs(shifts - whole).max() < _WHOLE_PIXEL else homography


def is_whole(homography: Array) -> bool:
    return np.array_equal(homography, translation(*homography[:2, 2].round()))


def rectify(pixels: Array, homography: Array, size: Size) -> Array:
    card = Box(0, 0, *size)
    if is_whole(homography):
        return warp(pixels, homography, card, cv2.BORDER_REPLICATE, cv2.INTER_NEAREST)
    corners = project(np.linalg.inv(homography), card.quad)
    pixels, change = cropped(pixels, corners, size)
    return warp(pixels, homography @ np.linalg.inv(change), card, cv2.BORDER_REPLICATE, cv2.INTER_CUBIC)


def cropped(pixels: Array, corners: Array, size: Size) -> tuple[Array, Array]:
    """The card and its margin, not much finer than `size`; and the homography from the picture to that."""
    box = bounds(corners)
    box = box.padded(max(box.size) // 12).intersection(frame(pixels))
    part, change = pixels[box.slices], translation(-box.x, -box.y)
    shrink = max(size) / side_lengths(corners).max()
    if shrink < 0.7:  # interpolating alone would alias
        width, height = (max(1, round(side * shrink)) for side in box.size)
        part = cv2.resize(part, (width, height), interpolation=cv2.INTER_AREA)
        change = scaling(width / box.width, height / box.height) @ change
    return np.ascontiguousarray(part), change


def clockwise(corners: Array) -> Array:
    """From the same first corner."""
    backwards = cv2.contourArea(corners.astype(np.float32), oriented=True) < 0
    return corners[[0, 3, 2, 1]] if backwards else corners


def _movement(homography: Array, card: Box) -> float:
    return float(np.abs(project(homography, card.quad) - card.quad).max())
