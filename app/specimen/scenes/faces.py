"""Faces in a photo: a document's portrait, which few other oblongs hold, and bystanders."""

import numpy as np

from specimen.core.alignment import rectify_quad
from specimen.core.geometry import Array, Box, between, project
from specimen.core.pixels import grey, zoomed
from specimen.people.portraits.cascade import clearest_face

_PATCH = Box(0, 0, 180, 120)
_SEARCHED, _PLAIN_FACE = 720, 8  # pixels along the longer side; votes


def face_in(pixels: Array, quad: Array, least_votes: int = 4) -> Array | None:
    """The middle of a face of a portrait's size, in a quad that is clockwise with a long side first."""
    for turned in (quad, np.roll(quad, 2, axis=0)):
        middle, votes = _portrait(pixels, turned, (24, 72), 1)
        if votes >= least_votes:
            return project(between(_PATCH.quad, turned), middle)
    return None


def upright(pixels: Array, quad: Array) -> Array:
    """The quad, from its opposite corner if the portrait is clearly more like a face that way up."""
    # An inverted face gets a few votes too, so the way up that gets more wins.
    turned, (across, down) = np.roll(quad, 2, axis=0), np.abs(quad[1] - quad[0])
    for stride in (1.5, 1):  # a dim face needs the finer search
        if (votes := _portrait(pixels, quad, (26, 60), stride)[1]) >= 8:
            break
        needed = 2 * votes + 2 if across > down else votes  # on its side, either way is as likely
        if _portrait(pixels, turned, (26, 60), stride)[1] > needed:
            return turned
    return quad


def _portrait(pixels: Array, quad: Array, sides: tuple[int, int], stride: float) -> tuple[Array, int]:
    """Its middle and its votes. A document's face is beside the text; a picture's is in its middle."""
    face, votes = clearest_face(grey(rectify_quad(pixels, quad, _PATCH.size)), [(1, sides, 0)], stride)
    return face[:2], votes if abs(face[0] / _PATCH.width - 0.5) > 0.12 else 0


def shows_face(pixels: Array) -> bool:
    """From the front, about upright, and at least a thirtieth of the photo's longer side."""
    small = zoomed(grey(pixels), _SEARCHED / max(pixels.shape))
    rounds = [
        (1, (24, 70), 0),
        (-1, (24, 70), 0),
        *((zoom, (24, _SEARCHED), turn) for zoom in (0.4, -0.4) for turn in (0, -16, 16)),
    ]
    return clearest_face(small, rounds, stride=2)[1] >= _PLAIN_FACE
