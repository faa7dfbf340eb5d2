"""Where the document is in an image of any view, from its pixels alone.

A detector needs an answer for every image, and soon. So the cheap cases come first: an image that is the
document itself, and a document alone on a plain page. Only a photo is searched.
"""

import cv2
import numpy as np

from specimen.core.geometry import Array, frame, overlap
from specimen.scenes.faces import upright
from specimen.scenes.finder import ASPECTS, MODERATE, QUICK, Detection, best_guess
from specimen.scenes.quads import ordered, side_lengths

_FRAMES = np.log([4 / 3, 2**0.5, 3 / 2, 16 / 10, 17 / 11, 14 / 8.5])  # cameras, paper and screens
_LONGEST = 1200
_SMALLEST = 160  # pixels across an image that can hold a document and its surroundings
_STEP = 6  # grey levels that tell a document from its page


def find_card(pixels: Array) -> Array:
    """The document's quad, clockwise from its text's top left.

    It is the whole frame where the image is the document itself, or where no document is found.
    """
    whole = frame(pixels)
    if min(whole.size) < _SMALLEST or _has_a_cards_shape(*whole.size):
        return whole.quad
    small = _reduced(pixels)
    quad = _alone_on_a_page(small)
    if quad is None:
        quad = _in_a_photo(small)
    if quad is None or overlap(quad, frame(small).padded(1).quad) > 0.95:
        return whole.quad
    return upright(small, quad) * np.divide(whole.size, frame(small).size)


def _has_a_cards_shape(width: int, height: int) -> bool:
    aspect = abs(np.log(width / height))
    return bool(np.abs(ASPECTS - aspect).min() < min(0.025, np.abs(_FRAMES - aspect).min()))


def _reduced(pixels: Array) -> Array:
    """OpenCV averages quickest over whole pixels, two by two."""
    while max(pixels.shape) > _LONGEST:
        height, width = pixels.shape[0] // 2, pixels.shape[1] // 2
        pixels = cv2.resize(pixels[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)
    return pixels


def _alone_on_a_page(pixels: Array) -> Array | None:
    """The rectangle of a document's shape that holds most of what differs from a plain page."""
    smooth = cv2.blur(pixels, (3, 3))
    page = np.median(smooth[::16, ::16].reshape(-1, 3), axis=0)
    differs = cv2.bitwise_not(cv2.inRange(smooth, page - _STEP, page + _STEP))
    # Where the card is as pale as the page, only a broken line of shadow marks its edge.
    joined = cv2.dilate(differs, np.ones((5, 5), np.uint8))
    blobs = cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    if not blobs:
        return None
    blob = max(map(cv2.convexHull, blobs), key=cv2.contourArea)
    centre, sides, angle = cv2.minAreaRect(blob)
    # The blur, the joining and the card's shadow have widened it all round.
    quad = cv2.boxPoints((centre, (sides[0] - 8, sides[1] - 8), angle)).astype(float) + 0.5
    area, lengths = sides[0] * sides[1], side_lengths(quad)
    if area < 0.02 * differs.size or cv2.contourArea(blob) < 0.96 * area or min(sides) < 24:
        return None
    outside = cv2.countNonZero(cv2.drawContours(differs, [blob], 0, (0,), cv2.FILLED))
    shaped = np.abs(ASPECTS - abs(np.log(lengths[0] / lengths[1]))).min() < 0.04
    return ordered(quad, frame(pixels).size) if shaped and outside < 0.1 * area else None


def _in_a_photo(pixels: Array) -> Array | None:
    found = best_guess(pixels, effort=QUICK)
    if found and (not found.doubt or _is_likely(found, pixels)):
        return found.quad
    found = best_guess(pixels, effort=MODERATE)
    return found.quad if found and found.score > 0 else None


def _is_likely(found: Detection, pixels: Array) -> bool:
    """The quick search earns no points for a face. A large quad in an upright photo is no panel of a card."""
    width, height = frame(pixels).size
    large = cv2.contourArea(found.quad.astype(np.float32)) > 0.12 * width * height
    return large and height > width and -1.5 < found.score < 1
