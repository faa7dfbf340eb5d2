"""A face's own proportions, as a smooth warp of the one head that all parts are painted on."""

from collections.abc import Mapping
from functools import cache, lru_cache

import cv2
import numpy as np

from specimen.core.geometry import Array, Box, Size
from specimen.people.portraits.illustration.parts import HEIGHT, SHOULDERS, WIDTH
from specimen.people.portraits.model import CHIN_LINE, EYE_LINE, visible_part

_ACROSS, _DOWN = 10, 5  # pixels between nodes; lids and lips need the finer steps
_COLUMNS, _ROWS = WIDTH // _ACROSS + 2, HEIGHT // _DOWN + 2  # with a cell to spare all round
_EYES, _CHIN = EYE_LINE * HEIGHT, CHIN_LINE * HEIGHT

# For each mode, in pixels: how far people differ either way, then what a man, an infant and old age add.
# A woman takes the opposite of a man.
MODES = {
    "head width": (4.0, 0.6, 8.0, 0.0),
    "crown": (4.0, 2.0, 7.0, 0.0),
    "hairline": (5.0, 1.0, 3.0, 2.0),
    "cheekbones": (3.0, -0.4, 0.0, 0.0),
    "cheeks": (3.5, -0.5, 5.0, 0.5),
    "jaw": (3.5, 1.2, 1.0, 1.5),
    "chin": (2.5, 1.2, 0.0, 0.5),
    "neck": (3.0, 3.2, -8.0, 0.0),
    "shoulders": (5.0, 4.5, -9.0, -2.0),
    "eye spacing": (2.2, -0.2, 1.0, 0.0),
    "eye size": (1.1, -0.5, 2.2, -0.7),
    "eye opening": (0.7, -0.15, 1.6, -0.6),
    "eye slant": (1.3, -0.3, 0.0, -1.0),
    "brow height": (2.2, -0.8, 1.0, -0.8),
    "brow slant": (1.6, 0.2, -1.5, -1.0),
    "nose length": (3.2, 0.8, -5.0, 2.0),
    "nose width": (2.0, 1.2, -3.0, 1.2),
    "mouth height": (2.6, 0.3, -0.5, 1.5),
    "mouth width": (3.0, 0.6, -5.0, 0.0),
    "lip fullness": (0.9, -0.1, 0.0, -1.7),
    "ears": (2.0, 0.6, 1.0, 1.5),
    "turn": (2.6, 0.0, 0.0, 0.0),
    "tilt": (2.2, 0.0, 0.0, 0.0),
    "lopsided": (1.2, 0.0, 0.0, 0.0),
}
_SPREAD, _MAN, _INFANT, _OLD = np.array(list(MODES.values())).T


def proportions(draws: Array, manliness: float, infancy: float, old_age: float) -> Array:
    """The pixels that each mode moves, from one draw between 0 and 1 for each."""
    return (2 * draws - 1) * _SPREAD + manliness * _MAN + infancy * _INFANT + old_age * _OLD


def reshaped(canvas: Array, weights: Array, mirrored: bool, reach: int, size: Size) -> Array:
    """The canvas with these proportions, covering `size`. The head lies within `reach` of the midline."""
    # Summed in whole numbers, so that no difference between BLAS builds can reach the pixels.
    moves = np.rint(weights * 16).astype(np.float32) @ _modes()
    nodes, frame, at = _grid(size, mirrored)
    coarse = moves.reshape(nodes.shape) * (-1 / 4096)
    grid = nodes + (cv2.flip(coarse, 1) if mirrored else coarse)
    sources = cv2.resize(grid, frame)[at]

    # The warp is the dearest step, so it leaves out the empty strips beside the head.
    beside = np.abs(grid[: SHOULDERS // _DOWN + 1, :, 0] - (WIDTH - 1) / 2).min(axis=0) > reach
    columns = np.flatnonzero(~beside)[[0, -1]] + (-0.5, 1.5)
    left, right = (max(0, round(column * frame[0] / _COLUMNS) - at[1].start) for column in columns.tolist())
    shoulders = max(0, round((SHOULDERS - 12) * frame[1] / (_ROWS * _DOWN)) - at[0].start)
    pixels = np.zeros((size[1], size[0], 4), np.uint8)
    for part in (np.s_[:shoulders, left:right], np.s_[shoulders:]):
        if pixels[part].size:
            cv2.remap(canvas, sources[part], None, cv2.INTER_LINEAR, pixels[part], cv2.BORDER_REPLICATE)
    return pixels


@lru_cache(maxsize=64)
def _grid(size: Size, mirrored: bool) -> tuple[Array, Size, tuple[slice, slice]]:
    """Where the grid's nodes lie on the canvas; the size to stretch the grid to; the part that shows."""
    zoom = size[0] / visible_part(size)[0] / WIDTH
    width, height = round(_COLUMNS * _ACROSS * zoom), round(_ROWS * _DOWN * zoom)
    left, top = (width - size[0]) // 2, (height - size[1]) // 2
    x = ((np.arange(_COLUMNS) + 0.5) * width / _COLUMNS - left - size[0] / 2) / zoom
    y = ((np.arange(_ROWS) + 0.5) * height / _ROWS - top - size[1] / 2) / zoom
    nodes = np.dstack(np.meshgrid((-x if mirrored else x) + (WIDTH - 1) / 2, y + (HEIGHT - 1) / 2))
    return nodes.astype(np.float32), (width, height), Box(left, top, *size).slices


@cache
def _modes() -> Array:
    """One row a mode: how it moves each node, in 256ths of a pixel."""
    x, y = np.meshgrid(np.arange(_COLUMNS) - (_COLUMNS - 1) / 2, np.arange(_ROWS) - 0.5)
    x, y = x * _ACROSS, y * _DOWN
    moves = _moves(x, y)
    rows = [np.dstack(np.broadcast_arrays(*moves[name])).ravel() for name in MODES]
    return np.round(np.array(rows) * 256).astype(np.float32)


def _moves(x: Array, y: Array) -> Mapping[str, tuple[Array | float, Array | float]]:
    out, side = np.abs(x), np.tanh(x / 12)

    def near(cx: float, cy: float, rx: float, ry: float) -> Array:
        return np.exp(-(((out - cx) / rx) ** 2) - ((y - cy) / ry) ** 2)

    def below(line: float, over: float) -> Array:
        return 0.5 + 0.5 * np.tanh((y - line) / over)

    head, eye = 1 - below(_CHIN + 5, 25), near(35, _EYES, 22, 14)
    return {
        "head width": (np.tanh(x / 75) * 1.3 * head, 0),
        "crown": (0, -(1 - below(85, 35))),
        "hairline": (0, -near(0, 88, 60, 26)),
        "cheekbones": (side * near(72, 180, 28, 30), 0),
        "cheeks": (side * near(70, 218, 32, 34), 0),
        "jaw": (side * near(60, 250, 28, 28), 0.5 * near(52, 258, 22, 24)),
        "chin": (side * near(28, 274, 22, 17), 0.35 * near(30, 276, 16, 16)),
        "neck": (np.tanh(x / 35) * near(50, 300, 60, 33), 0),
        "shoulders": (0, -below(280, 22) * (1 - near(0, 290, 55, 60))),
        "eye spacing": (side * near(35, _EYES - 4, 28, 26), 0),
        "eye size": (side * (out - 35) / 10 * eye, (y - _EYES) / 12 * eye),
        "eye opening": (0, (y - _EYES) / 6 * near(35, _EYES, 20, 11)),
        "eye slant": (0, -(out - 35) / 11 * eye),
        "brow height": (0, -near(35, 133, 36, 12)),
        "brow slant": (0, -(out - 35) / 18 * near(35, 134, 34, 11)),
        "nose length": (0, near(0, 197, 30, 22)),
        "nose width": (x / 13 * near(0, 197, 28, 18), 0),
        "mouth height": (0, near(0, 232, 44, 22)),
        "mouth width": (x / 19 * near(0, 232, 42, 17), 0),
        "lip fullness": (0, (y - 232) / 7 * near(0, 232, 32, 14)),
        "ears": (side * near(92, 170, 13, 34), 0),
        "turn": (near(0, 190, 58, 90), 0),
        "tilt": (-(y - 190) / 100 * head, x / 100 * head),
        "lopsided": (0, x / 25 * (near(0, 232, 42, 18) - 0.5 * near(35, 135, 30, 12))),
    }
