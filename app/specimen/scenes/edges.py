"""Straight edges in a photo, and the quads that they enclose."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from specimen.core.geometry import Array

_SEGMENTS = 1000
_QUADS_A_LINE = 1500
_SHORTEST_SEGMENT = 14
_LEAST_SUPPORT = 0.4
_BEYOND = 24  # how far past a corner an edge is followed, in pixels


@dataclass(frozen=True)
class Outlines:
    """Candidates, one a row."""

    quads: Array
    support: Array
    """For each side, the share of it that runs along an edge."""
    overshoot: Array
    """For each corner, how clearly the stronger of its two edges carries on past it, from 0 to 1."""


def outlines(
    lab: Array, paper: Array, shortest_side: float, suggested: Array | None, most_lines: int
) -> Outlines:
    """Every quad whose four sides lie mostly along edges.

    `lab` is a small float Lab image, and `paper` the same without its print: there an edge stays whole where
    lines of text run into it, but a thin shadow is lost. The sides of a `suggested` quad are tried too.
    """
    origins, directions = _lines(lab, paper, suggested, most_lines)
    if len(origins) < 4:
        return Outlines(np.empty((0, 4, 2)), np.empty((0, 4)), np.empty((0, 4)))
    reach = int(np.hypot(*lab.shape[:2]) / 2) + 2 * _BEYOND
    points = origins[:, None] + directions[:, None] * np.arange(-reach, reach)[:, None]
    sure, contrast = _evidence(lab, points, directions, (-1.2, 0, 1.2))  # paper is seldom quite flat
    sure = np.maximum(sure, _evidence(paper, points, directions, (0,))[0])
    running = np.dstack([sure, contrast]).cumsum(axis=1)

    sine = _cross(directions[:, None], directions[None])
    meets = np.abs(sine) > 0.75
    # at[i, j] is how far along line i it meets line j.
    at = _cross(origins[None] - origins[:, None], directions[None]) / np.where(meets, sine, 1)
    meets &= np.abs(at) < reach - _BEYOND - 1
    at, index = at.astype(np.float32), np.where(meets, at + reach, reach).astype(int)[..., None]
    before, total, after = (np.take_along_axis(running, index + d, 1) for d in (-_BEYOND, 0, _BEYOND))

    sides, parallel = np.zeros((len(at),) * 3, np.uint8), np.abs(sine) < 0.5
    for i, crossing in enumerate(map(np.flatnonzero, meets)):
        length, covered = (np.abs(v[:, None] - v) for v in (at[i, crossing], total[i, crossing, 0]))
        pairs, support = np.ix_(crossing, crossing), covered / (length + 1)
        sides[i][pairs] = (
            100 * support * ((support > _LEAST_SUPPORT) & (length > shortest_side) & parallel[pairs])
        )
    line = _cycles(sides, at)

    start, end = (line, np.roll(line, 1, axis=1)), (line, np.roll(line, -1, axis=1))
    span = (at[end] - at[start])[..., None]
    along = (total[end] - total[start]) / span
    ahead, behind = (after - total) / _BEYOND, (total - before) / _BEYOND
    beyond = np.where(span > 0, [behind[start], ahead[end]], [ahead[start], behind[end]])
    # Wood grain in line with a side is far fainter than the side, and is not its continuation.
    past_start, past_end = beyond[..., 0] * (2 * beyond[..., 1] / (along[..., 1] + 0.1)).clip(0, 1)
    quads = origins[line] + directions[line] * at[start][..., None]
    return Outlines(quads, along[..., 0].clip(0, 1), np.maximum(past_start, np.roll(past_end, 1, axis=1)))


def _evidence(lab: Array, points: Array, directions: Array, offsets: Sequence[float]) -> tuple[Array, Array]:
    """At each point of each line: how surely an edge follows the line, from 0 to 1, and its contrast.

    Along an edge the gradient keeps pointing the same way, however faint; along a row of letters it does not,
    however strong.
    """
    smooth = cv2.GaussianBlur(lab, (0, 0), 0.7)
    gradients = [cv2.Sobel(smooth, -1, order, 1 - order, scale=1 / 8) for order in (1, 0)]
    normals = (directions[:, ::-1] * (-1, 1)).astype(np.float32)
    steadiness, contrast = [], []
    for offset in offsets:
        x, y = ((points[..., i] + normals[:, i, None] * offset - 0.5).astype(np.float32) for i in (0, 1))
        dx, dy = (cv2.remap(gradient, x, y, cv2.INTER_LINEAR) for gradient in gradients)
        across = cv2.blur(dx * normals[:, :1, None] + dy * normals[:, 1:, None], (9, 1))
        contrast.append(np.sqrt(_squares(across)))
        steadiness.append(contrast[-1] / (cv2.blur(np.sqrt(_squares(dx) + _squares(dy)), (9, 1)) + 0.3))
    return ((np.max(steadiness, axis=0) - 0.6) / 0.28).clip(0, 1), np.max(contrast, axis=0)


def _lines(lab: Array, paper: Array, suggested: Array | None, most: int) -> tuple[Array, Array]:
    """The best lines, each as its point nearest the middle of the image and its direction."""
    views = [lab[..., 0], paper[..., 0], 128 + 2 * paper[..., 1], 128 + 2 * paper[..., 2]]
    detector = cv2.createLineSegmentDetector(cv2.LSD_REFINE_STD, quant=0.8)
    found = [detector.detect(view.clip(0, 255).astype(np.uint8))[0] for view in views]
    ends = np.vstack([np.empty((0, 2, 2)), *(f.reshape(-1, 2, 2) for f in found if f is not None)]) + 0.5
    lengths = np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1)
    order = np.argsort(-lengths, kind="stable")[: min(_SEGMENTS, int(np.sum(lengths > _SHORTEST_SEGMENT)))]
    lines = sorted(_joined(ends[order], lengths[order]), key=lambda line: -line[0])[:most]
    if suggested is not None:
        runs = np.roll(suggested, -1, axis=0) - suggested
        lines = [
            (0.0, corner, run / np.hypot(*run)) for corner, run in zip(suggested, runs, strict=True)
        ] + lines
    points = np.array([point for _, point, _ in lines]).reshape(-1, 2)
    directions = np.array([direction for _, _, direction in lines]).reshape(-1, 2)
    middle = np.array(lab.shape[1::-1]) / 2
    return points + directions * ((middle - points) * directions).sum(axis=1, keepdims=True), directions


def _joined(ends: Array, lengths: Array) -> list[tuple[float, Array, Array]]:
    """Segments, longest first, gathered into lines: a weight, a point and a direction for each."""
    directions = (ends[:, 1] - ends[:, 0]) / lengths[:, None]
    free, lines = np.ones(len(ends), bool), []
    for seed in range(len(ends)):
        if not free[seed]:
            continue
        near = np.abs(_cross(ends - ends[seed, 0], directions[seed])).max(axis=1) < 1.8
        members = near & free & (np.abs(_cross(directions, directions[seed])) < 0.06)
        free &= ~members
        points, weights = ends[members].reshape(-1, 2), np.repeat(lengths[members] ** 2, 2)
        centre = weights @ points / weights.sum()
        direction = np.linalg.eigh((points - centre).T * weights @ (points - centre))[1][:, 1]
        lines.append((float(weights.sum()), centre, direction))
    return lines


def _cycles(sides: Array, at: Array) -> Array:
    """Rows of four lines that close in an oblong. `sides[i, j, k]` is how well line i joins j and k, or 0."""
    found = [np.empty((0, 4), int)]
    for a in range(len(sides)):
        b, d = (i + a for i in np.nonzero(np.triu(sides[a, a:, a:])))
        pair, c = np.nonzero(np.minimum(sides[b, a, a:], sides[d, a, a:]))
        b, c, d = b[pair], c + a, d[pair]
        ratio = np.abs(np.log(np.abs((at[a, b] - at[a, d]) / (at[b, a] - at[b, c]))))
        support = np.array([sides[a, b, d], sides[b, a, c], sides[c, b, d], sides[d, a, c]])
        closed = np.flatnonzero((support[2] > 0) & (ratio > 0.05) & (ratio < 0.9))
        # Squared paper would give millions.
        closed = closed[np.argsort(~support[:, closed].min(axis=0), kind="stable")[:_QUADS_A_LINE]]
        found.append(np.c_[np.full(len(closed), a), b[closed], c[closed], d[closed]])
    return np.vstack(found)


def _cross(a: Array, b: Array) -> Array:
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


def _squares(channels: Array) -> Array:
    return cv2.transform(channels * channels, np.ones((1, 3)))
