"""Finds a design in a picture, to a fraction of a pixel, and takes it out upright.

Every homography here runs from the document to the picture that shows it.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property

import cv2
import numpy as np

from specimen.core.geometry import Array, Box, Size, between, bounds, frame, project, translation, warp
from specimen.core.pixels import grey, resized

_WHOLE_PIXEL = 0.2
"""How far a corner may be from a whole-pixel shift for that shift to be taken."""
_TRACKED_WIDTH, _FEATURE_SIDE = 1200, 1500
_LEAST_MATCHES, _LEAST_SHARE = 12, 0.3


def rectify(pixels: Array, homography: Array, region: Box, interpolation: int = cv2.INTER_LINEAR) -> Array:
    """A region of the document, as a picture shows it."""
    part, change = cropped(pixels, project(homography, region.quad), region.size)
    return warp(part, np.linalg.pinv(change @ homography), region, cv2.BORDER_REPLICATE, interpolation)


def rectify_quad(pixels: Array, quad: Array, size: Size, margin: int = 0) -> Array:
    """The quad as an upright rectangle of this size, with a margin of its surroundings."""
    box = Box(0, 0, *size)
    return rectify(pixels, between(box.quad, quad), box.padded(margin))


def cropped(pixels: Array, corners: Array, size: Size) -> tuple[Array, Array]:
    """The quad and its margin, not much finer than `size`; and the homography from the picture to that."""
    box = bounds(corners)
    box = box.padded(max(box.size) // 12 + 2).intersection(frame(pixels))
    if box.empty:
        return pixels, np.eye(3)
    part = pixels[box.slices]
    shrink = np.sqrt(size[0] * size[1] / max(cv2.contourArea(corners.astype(np.float32)), 1))
    if shrink < 0.7:  # interpolating alone would alias
        smaller = [max(1, round(side * shrink)) for side in box.size]
        part = cv2.resize(part, smaller, interpolation=cv2.INTER_AREA)
    zoom = np.diag([*np.divide(frame(part).size, box.size), 1])
    return np.ascontiguousarray(part), zoom @ translation(-box.x, -box.y)


def snapped(homography: Array, card: Box) -> Array:
    """A shift by whole pixels, which needs no resampling, if the homography from `card` is all but that."""
    shifts = project(homography, card.quad) - card.quad
    whole = shifts.mean(axis=0).round()
    return translation(*whole) if np.abs(shifts - whole).max() < _WHOLE_PIXEL else homography


def is_whole(homography: Array) -> bool:
    return np.array_equal(homography, translation(*homography[:2, 2].round()))


class Design:
    """What all documents of one kind show: a picture of one, less the boxes that change."""

    def __init__(self, pixels: Array, changing: Iterable[Box] = ()) -> None:
        self.pixels, self.grey, self.card = pixels, grey(pixels), frame(pixels)
        self.static: Array = np.zeros(self.grey.shape, np.uint8)
        """255 away from the changing boxes and the card's edge."""
        self.static[self.card.padded(-round(0.03 * self.card.height)).slices] = 255
        for box in changing:
            self.static[box.intersection(self.card).slices] = 0
        self._scale = min(1, _TRACKED_WIDTH / self.card.width)
        self._detail = self._detail_of(self.grey)
        usable = cv2.erode(resized(self.static, frame(self._detail).size), np.ones((15, 15), np.uint8))
        self._points = cv2.goodFeaturesToTrack(self._detail, 250, 0.01, len(usable) / 36, mask=usable)

    def locate(self, pixels: Array, corners: Array | None = None) -> Array | None:
        """The homography to a picture; None if it shows another design.

        `corners` save a search. They may be off by a few percent, and may start at any corner.
        """
        if self._points is None or len(self._points) < _LEAST_MATCHES:
            return None
        image = grey(pixels)
        found = (self._refined(image, guess) for guess in self._guesses(image, corners))
        return next((homography for homography in found if homography is not None), None)

    def _guesses(self, image: Array, corners: Array | None) -> Iterator[Array]:
        if corners is not None:
            yield from (between(self.card.quad, np.roll(corners, turns, axis=0)) for turns in (0, 2, 1, 3))
        if abs(np.log(image.shape[1] / image.shape[0] * self.card.height / self.card.width)) < 0.06:
            yield between(self.card.quad, frame(image).quad)
        ours, described = self._features
        theirs, seen = _described(image, None, min(1, _FEATURE_SIDE / max(image.shape)))
        if described is None or seen is None or len(seen) < 2:
            return
        pairs = cv2.BFMatcher().knnMatch(described, seen, k=2)
        good = np.array([(a.queryIdx, a.trainIdx) for a, b in pairs if a.distance < 0.8 * b.distance])
        if len(good) >= 8:
            rough = cv2.findHomography(ours[good[:, 0]], theirs[good[:, 1]], cv2.USAC_MAGSAC, 4)[0]
            if rough is not None:
                yield rough

    @cached_property
    def _features(self) -> tuple[Array, Array | None]:
        return _described(self.grey, self.static, 0.6)

    def _refined(self, image: Array, homography: Array) -> Array | None:
        if not cv2.isContourConvex(project(homography, self.card.quad).astype(np.float32)):
            return None
        for levels in (4, 1):
            homography = snapped(homography, self.card)
            step = self._correction(rectify(image, homography, self.card, cv2.INTER_CUBIC), levels)
            if step is None:
                return None
            homography = homography @ step
            movement = np.abs(project(step, self.card.quad) - self.card.quad).max()
            if movement > 0.15 * self.card.height:
                return None
            if movement < _WHOLE_PIXEL:
                break
        return snapped(homography / homography[2, 2], self.card)

    def _correction(self, shown: Array, levels: int) -> Array | None:
        found, tracked, _ = cv2.calcOpticalFlowPyrLK(
            self._detail, self._detail_of(shown), self._points, None, winSize=(21, 21), maxLevel=levels
        )
        kept = tracked.ravel() > 0
        if kept.sum() < _LEAST_MATCHES:
            return None
        there, here = ((points[kept, 0] + 0.5) / self._scale for points in (found, self._points))
        homography, agree = cv2.findHomography(here, there, cv2.RANSAC, 1.5 / self._scale)
        if homography is None or agree.sum() < max(_LEAST_MATCHES, _LEAST_SHARE * len(self._points)):
            return None
        # Points beside glare or a changing value pass RANSAC, yet pull the fit by tenths of a pixel.
        error = np.linalg.norm(project(homography, here) - there, axis=1)
        close = error <= max(0.05, 2 * np.median(error[agree.ravel() > 0]))
        return cv2.findHomography(here[close], there[close])[0]

    def _detail_of(self, image: Array) -> Array:
        """Local contrast, which shading and exposure leave alone."""
        width, height = (round(side * self._scale) for side in self.card.size)
        levels = cv2.GaussianBlur(resized(image, (width, height)).astype(np.float32), (0, 0), 1)
        around = cv2.blur(levels, (height // 12 | 1,) * 2)
        return np.clip(128 + 170 * (levels - around) / (around + 10), 0, 255).astype(np.uint8)


def _described(image: Array, mask: Array | None, scale: float) -> tuple[Array, Array | None]:
    small = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    mask = None if mask is None else cv2.resize(mask, small.shape[::-1], interpolation=cv2.INTER_NEAREST)
    points, described = cv2.SIFT.create(8000, contrastThreshold=0.025).detectAndCompute(small, mask)
    return (np.array([point.pt for point in points], np.float32) + 0.5) / scale, described
