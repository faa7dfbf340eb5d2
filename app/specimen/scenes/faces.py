"""Faces in a photo: a document's portrait, which few other oblongs hold, and bystanders."""

import numpy as np

from specimen.core.alignment import rectify_quad
from specimen.core.geometry import Array, Box, between, frame, project
from specimen.core.pixels import grey, zoomed
from specimen.people.portraits.cascade import clearest_face
from specimen.scenes.quads import proportions

_PATCH = Box(0, 0, 180, 120)
_PORTRAIT = (26, 60)  # the least and the greatest side of a face in the patch
_WIDEST_BOOKLET = 1.52  # between an open passport's aspect and a card's
_SEARCHED, _PLAIN_FACE = 720, 8  # pixels along the longer side; votes


def face_in(pixels: Array, quad: Array, least_votes: int = 4) -> Array | None:
    """The middle of a face of a portrait's size, in a quad that is clockwise with a long side first."""
    for turned in (quad, np.roll(quad, 2, axis=0)):
        middle, votes = _portrait(pixels, turned, (24, 72), 1)
        if votes >= least_votes:
            return project(between(_PATCH.quad, turned), middle)
    return None


def upright(pixels: Array, quad: Array) -> Array:
    """The document in a quad, turned so that its portrait is upright. Of an open booklet, that is one half.

    An open passport has the shape of one of its pages, so only the portrait tells them apart.
    """
    votes = _portrait(pixels, quad, _PORTRAIT, 1.5)[1]
    if votes >= _PLAIN_FACE:
        return quad
    others = [np.roll(quad, 2, axis=0)]
    if proportions(quad, frame(pixels).size)[0] < _WIDEST_BOOKLET:
        width, height = _PATCH.size
        for x in (0, width // 2):
            half = project(between(_PATCH.quad, quad), Box(x, 0, width // 2, height).quad)
            others += [np.roll(half, turn, axis=0) for turn in (1, 3)]
    # A search takes long, so the likeliest go first: those that stand upright and low in the photo.
    others.sort(key=lambda one: (one[0, 0] - one[1, 0]) / np.hypot(*(one[0] - one[1])) - 1e-4 * one[0, 1])
    best, most = quad, 0
    for other in others:
        if (found := _portrait(pixels, other, _PORTRAIT, 1)[1]) > most:
            best, most = other, found
        if most >= _PLAIN_FACE:
            break
    # An inverted face gets a few votes too. Only for a card on its side is either way as likely.
    across, down = np.abs(quad[1] - quad[0])
    times, more = (2, 2) if across > down else (1, 0)
    return best if most > more and most > times * _portrait(pixels, quad, _PORTRAIT, 1)[1] + more else quad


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
