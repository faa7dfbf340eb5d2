"""Finds a template's artwork in a sample, to a fraction of a pixel."""

from functools import cached_property, lru_cache

import cv2
import numpy as np

from specimen.core.geometry import Array, Box, between, frame, project, scaling, translation, warp
from specimen.core.pixels import grey
from specimen.template.spec import Side
from specimen.template.template import Template

_PATCH = (20, 10)
"""Half the width and height of a piece of artwork that is looked for; it fits between two lines of text."""
_SEARCHES = (14, 3, 2)
_LEAST_FOUND = 0.35
_FEATURE_SIDE = 1500
_WHOLE_PIXELS = 0.2


class Artwork:
    """What all documents show on one side of a template."""

    def __init__(self, template: Template, side: Side) -> None:
        self.template, self.side = template, side
        self.pixels = template.blank(side).pixels
        self.grey = grey(self.pixels)

    @cached_property
    def static(self) -> Array:
        """255 where no field, legend or edge of the card can be."""
        mask = np.zeros(self.grey.shape, np.uint8)
        mask[frame(mask).padded(-round(0.03 * len(mask))).slices] = 255
        boxes = [field.box for field in self.template.fields_on(self.side).values()]
        for box in (*boxes, self.template.legend_box(self.side)):
            mask[box.padded(3).intersection(frame(mask)).slices] = 0
        return mask

    def locate(self, pixels: Array, quad: Array | None) -> Array | None:
        """The homography from the artwork to an image; None if the image does not show it."""
        image, card = grey(pixels), frame(self.grey)
        starts = [] if quad is None else [quad]
        if abs(np.log(image.shape[1] / image.shape[0] * card.height / card.width)) < 0.06:
            starts.append(frame(image).quad)
        for start in starts:
            if (found := self._refined(image, between(card.quad, start))) is not None:
                return found
        rough = self._by_features(image)
        return None if rough is None else self._refined(image, rough)

    @cached_property
    def _patches(self) -> list[Box]:
        across, down = _PATCH
        room = cv2.erode(self.static, np.ones((2 * down + 1, 2 * across + 1), np.uint8))
        smooth = cv2.GaussianBlur(self.grey, (0, 0), 1.2)
        corners = cv2.goodFeaturesToTrack(smooth, 70, 0.003, len(room) / 16, mask=room, blockSize=15)
        places = [] if corners is None else corners[:, 0].astype(int).tolist()
        return [Box(x - across, y - down, 2 * across + 1, 2 * down + 1) for x, y in places]

    @cached_property
    def _features(self) -> tuple[Array, Array | None]:
        return _described(self.grey, self.static, 0.6)

    def _by_features(self, image: Array) -> Array | None:
        ours, described = self._features
        theirs, seen = _described(image, None, min(1, _FEATURE_SIDE / max(image.shape)))
        if described is None or seen is None or len(seen) < 2:
            return None
        pairs = cv2.BFMatcher().knnMatch(described, seen, k=2)
        good = np.array([(a.queryIdx, a.trainIdx) for a, b in pairs if a.distance < 0.8 * b.distance])
        if len(good) < 8:
            return None
        return cv2.findHomography(ours[good[:, 0]], theirs[good[:, 1]], cv2.USAC_MAGSAC, 4)[0]

    def _refined(self, image: Array, homography: Array) -> Array | None:
        card = frame(self.grey)
        if not cv2.isContourConvex(project(homography, card.quad).astype(np.float32)):
            return None
        ours = cv2.GaussianBlur(self.grey, (0, 0), 0.8)
        for reach in _SEARCHES:
            seen = cv2.GaussianBlur(rectify(image, homography, card.padded(reach)), (0, 0), 0.8)
            moves = [
                (box.quad.mean(axis=0), move)
                for box in self._patches
                if (move := _move(ours[box.slices], seen[box.padded(reach).moved(reach, reach).slices]))
            ]
            if len(moves) < 6:
                return None
            places, shifts = map(np.array, zip(*moves, strict=True))
            step, kept = cv2.findHomography(places, places + shifts, cv2.RANSAC, min(1.5, reach / 4))
            if step is None or kept.sum() < _LEAST_FOUND * len(self._patches):
                return None
            homography = homography @ step
            # A flat sample that is a plain crop must not be resampled.
            corner = project(homography, places).mean(axis=0) - places.mean(axis=0)
            if np.abs(project(homography, places) - places - corner.round()).mean() < _WHOLE_PIXELS / 2:
                return translation(*corner.round())
        return homography / homography[2, 2]


@lru_cache(8)
def artwork_of(template: Template, side: Side) -> Artwork:
    return Artwork(template, side)


def rectify(pixels: Array, homography: Array, region: Box) -> Array:
    """A region of the artwork's frame, as an image shows it."""
    scale = np.sqrt(cv2.contourArea(project(homography, region.quad).astype(np.float32)))
    if (shrink := np.sqrt(region.width * region.height) / max(scale, 1)) < 0.7:
        height, width = pixels.shape[:2]
        size = max(1, round(width * shrink)), max(1, round(height * shrink))
        pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
        homography = scaling(size[0] / width, size[1] / height) @ homography
    return warp(pixels, np.linalg.inv(homography), region, cv2.BORDER_REPLICATE)


def _move(patch: Array, around: Array) -> tuple[float, float] | None:
    """From the middle of `around` to where the patch is."""
    scores = cv2.matchTemplate(around, patch, cv2.TM_CCOEFF_NORMED)
    _, best, _, (x, y) = cv2.minMaxLoc(scores)
    last = len(scores) - 1
    if best < 0.5 or not (0 < x < last and 0 < y < last):
        return None
    return x - last / 2 + _peak(*scores[y, x - 1 : x + 2]), y - last / 2 + _peak(*scores[y - 1 : y + 2, x])


def _peak(before: float, at: float, after: float) -> float:
    return float((after - before) / max(2 * (2 * at - before - after), 1e-6))


def _described(image: Array, mask: Array | None, scale: float) -> tuple[Array, Array | None]:
    small = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    mask = None if mask is None else cv2.resize(mask, small.shape[::-1], interpolation=cv2.INTER_NEAREST)
    points, described = cv2.SIFT.create(8000, contrastThreshold=0.025).detectAndCompute(small, mask)
    return (np.array([point.pt for point in points], np.float32) + 0.5) / scale, described
