"""Finds the fingers that lie over a photo's document, so that they can hold ours.

A finger hides the document's edge, is unlike its paper, and belongs to something of skin's colour. What is
kept is never erased, so anything that could be print or a portrait is given up.
"""

import cv2
import numpy as np
from scipy.spatial import KDTree

from specimen.core.alignment import rectify_quad
from specimen.core.geometry import Array, Box, between, frame, project
from specimen.core.pixels import grey
from specimen.scenes.faces import face_in
from specimen.scenes.scene import Slot

_CARD, _AROUND = Box(0, 0, 300, 200), 50  # pixels of the rectified document, and of its surroundings
_INSIDE = _CARD.moved(_AROUND, _AROUND)
_NARROWEST, _DEEPEST = 13, 85  # a fingertip on a passport; a thumb on a card
_SHALLOW = 36  # short of any portrait's eyes
_GAP = 4  # either side of the edge, for loose corners
_ALIKE, _UNLIKE = 0.22, 0.3  # distances between colours


def find_fingers(pixels: Array, slot: Slot) -> tuple[Array, ...]:
    """Their outlines, over the document and a little beyond it, in the photo's pixels."""
    patch = rectify_quad(pixels, slot.quad, _CARD.size, _AROUND)
    colours = _colours(patch, slot.light)
    seeds, reach = _crossings(colours)
    if not seeds.any():
        return ()
    card = np.zeros_like(seeds)
    card[_INSIDE.slices] = True
    paper = colours[::4, ::4][(card & ~reach)[::4, ::4]]
    if len(paper) < 500:
        return ()
    # A colour counts as the paper's only if it is common: a portrait has the colours of a finger.
    unlike = np.zeros_like(seeds)
    unlike[card & reach] = KDTree(paper).query(colours[card & reach], [len(paper) // 12])[0][:, 0] > _UNLIKE

    likely = unlike | (
        cv2.dilate(seeds.view(np.uint8), _disc(2 * _AROUND)).view(bool) & ~card & _skin(colours)
    )
    labels = np.where(reach, np.where(likely, cv2.GC_PR_FGD, cv2.GC_PR_BGD), cv2.GC_BGD).astype(np.uint8)
    polish = np.linalg.norm((colours - np.median(paper, axis=0))[..., 1:], axis=2) > 1.2
    printed = _letters(pixels, slot.quad) & ~cv2.dilate(polish.view(np.uint8), _disc(19)).view(bool)
    levels = grey(patch)
    strokes = cv2.morphologyEx(levels, cv2.MORPH_BLACKHAT, _disc(5)) > 0.25 * levels + 15
    labels[seeds], labels[printed] = cv2.GC_FGD, cv2.GC_BGD
    if (labels & 1).sum() < 20:
        return ()
    cv2.setRNGSeed(0)  # GrabCut starts from k-means
    cv2.grabCut(patch, labels, None, np.zeros((1, 65)), np.zeros((1, 65)), 2, cv2.GC_INIT_WITH_MASK)  # type: ignore[call-overload]
    found = cv2.morphologyEx(labels & 1, cv2.MORPH_OPEN, _disc(_NARROWEST))

    to_photo = between(_INSIDE.quad, slot.quad)
    face = face_in(pixels, slot.quad, least_votes=7)
    forbidden = (card & ~cv2.erode(reach.view(np.uint8), _disc(5)).view(bool)).view(np.uint8)
    if face is None:  # it may be half under a finger
        forbidden[_INSIDE.padded(-_SHALLOW).slices] = 1
    else:
        cv2.circle(forbidden, project(np.linalg.inv(to_photo), face).astype(int).tolist(), 45, 1, cv2.FILLED)
    outlines = []
    for contour in cv2.findContours(found, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]:
        finger = cv2.drawContours(np.zeros_like(found), [contour], 0, 1, cv2.FILLED)
        over = cv2.erode(finger, _disc(7)).view(bool) & card
        comes_in = (
            (finger & seeds).sum() > 120 and over.sum() > 100 and finger.sum() > finger[1:-1, 1:-1].sum()
        )
        if not comes_in or forbidden[over].any() or printed[over].sum() > 40:
            continue
        if max(strokes[part].mean() for part in (over, finger > 0)) < 0.06:
            smooth = cv2.GaussianBlur(contour[:, 0].astype(np.float32), (1, 0), 0.1, sigmaY=2)
            outlines.append(project(to_photo, smooth[::3] + 0.5))
    return tuple(outlines)


def _colours(patch: Array, light: Array) -> Array:
    """Brightness, redness and yellowness on a log scale, without the print and the light."""
    white = cv2.copyMakeBorder(cv2.resize(light, _CARD.size), *(_AROUND,) * 4, cv2.BORDER_REPLICATE)
    plain = cv2.medianBlur(cv2.morphologyEx(patch, cv2.MORPH_CLOSE, _disc(5)), 5)
    logs = np.log(plain / (255 * white) + 0.1, dtype=np.float32)
    return cv2.transform(logs, np.array([[0.2, 0.25, 0.15], [1.6, -1.6, 0], [0, 1.6, -1.6]]))


def _skin(colours: Array) -> Array:
    _, red, yellow = np.moveaxis(colours, -1, 0)
    return (red > 0.15) & (red < 1.6) & (yellow > -0.15) & (yellow < 1.5 * red)


def _crossings(colours: Array) -> tuple[Array, Array]:
    """Where a finger surely crosses the document's edge, and how far from there it can reach."""
    seeds, reach = np.zeros((2, *colours.shape[:2]), bool)
    paper = np.median(colours[_INSIDE.slices], axis=(0, 1))
    for turns in range(4):
        side, seed, near = (np.rot90(image, turns) for image in (colours, seeds, reach))
        outside, inside = side[_AROUND - _GAP], side[_AROUND + _GAP]
        skin = _skin(side[: _AROUND - _GAP])
        # A shadow crosses the edge too, but leaves the paper's hue.
        step, contrast = (np.linalg.norm(inside - other, axis=1) for other in (outside, paper))
        crossing = (step < _ALIKE + 0.4 * contrast) & (
            np.linalg.norm((inside - paper)[:, 1:], axis=1) > _ALIKE
        )
        crossing &= np.convolve(skin.mean(axis=0), np.ones(21) / 21, "same") > 0.2
        crossing[:_AROUND] = crossing[-_AROUND:] = False
        crossing = cv2.morphologyEx(crossing[None].view(np.uint8), cv2.MORPH_OPEN, np.ones((1, 9)))
        if crossing.sum() < 0.6 * (frame(side).width - 2 * _AROUND):  # or it is a band of the table's colour
            seed[_AROUND - _GAP : _AROUND + _GAP] |= cv2.erode(crossing, np.ones((1, 5))).view(bool)
            near[: _AROUND + _DEEPEST] |= cv2.dilate(crossing, np.ones((1, 91))).view(bool)
    return seeds, reach


def _letters(pixels: Array, quad: Array) -> Array:
    """Where small dark marks crowd together, as letters do. The gaps between fingers are long and single."""
    levels = grey(rectify_quad(pixels, quad, (2 * _CARD.width, 2 * _CARD.height), 2 * _AROUND))
    around = cv2.medianBlur(levels, 15)
    _, _, boxes, middles = cv2.connectedComponentsWithStats((levels < 0.82 * around - 4).view(np.uint8))
    letters = (
        middles[(boxes[:, 4] >= 10) & (boxes[:, 2:4].min(axis=1) >= 4) & (boxes[:, 2:4].max(axis=1) < 30)] / 2
    )
    crowded = np.zeros(_CARD.padded(_AROUND).size[::-1], np.uint8)
    for letter in letters[KDTree(letters).query_ball_point(letters, 12, return_length=True) >= 3]:
        cv2.circle(crowded, letter.astype(int).tolist(), 5, 1, cv2.FILLED)
    return crowded.view(bool)


def _disc(diameter: int) -> Array:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (diameter, diameter))
