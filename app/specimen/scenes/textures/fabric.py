"""Cloth and leather."""

import cv2
import numpy as np

from specimen.core.geometry import Array
from specimen.scenes.textures.layers import (
    SIZE,
    Rng,
    cells,
    clouds,
    curve,
    displaced,
    dyed,
    enlarged,
    grain,
    mix,
    one_of,
    ramp,
    relief,
    shaded,
    spectral,
    to_layer,
)

_THREAD = 4  # pixels
_THREADS = SIZE // _THREAD
_PLAIN = np.eye(2, dtype=np.uint8)
_TWILL = np.array([np.roll([1, 1, 0, 0], step) for step in range(4)], np.uint8)
_DENIM = np.array([np.roll([1, 1, 1, 0], step) for step in range(4)], np.uint8)


def linen(rng: Rng) -> Array:
    colour = one_of(rng, [(186, 172, 148), (128, 130, 134), (24, 108, 92), (150, 156, 140), (96, 108, 128)])
    yarn = mix((grain(rng, 20, _THREADS), 0.22), (grain(rng, _THREADS, 20), 0.22))
    return dyed(_draped(mix((_threads(_PLAIN, rng), 1), (yarn, 1)), rng), colour)


def denim(rng: Rng) -> Array:
    weft = _tiled(
        _DENIM, np.full((_THREAD, _THREAD), 112, np.uint8), np.full((_THREAD, _THREAD), 176, np.uint8)
    )
    tone = mix(
        (weft, 0.8), (_threads(_DENIM, rng), 1), (grain(rng, _THREADS, 16), 0.45), (grain(rng, 320, 320), 0.5)
    )
    indigo = one_of(rng, [(54, 76, 112), (40, 52, 80), (84, 112, 146)])
    return ramp(_draped(tone, rng, 2), (6, 10, 24), indigo, (190, 204, 220))


def gingham(rng: Rng) -> Array:
    dye = one_of(rng, [(176, 44, 48), (52, 88, 150), (70, 124, 84), (206, 164, 60)])
    stripes = np.repeat([dye, (226, 222, 212)], rng.choice([16, 20, 32]), axis=0)
    return _checked(np.tile(stripes, (_THREADS // len(stripes), 1)), _PLAIN, rng)


def blanket(rng: Rng) -> Array:
    """A tartan: one mirrored run of coloured threads, in both directions."""
    dyes = rng.permutation([(140, 34, 38), (30, 44, 76), (36, 76, 58), (34, 32, 34), (120, 112, 100)])
    half = dyes[np.searchsorted(np.sort(rng.integers(8, 76, 5)), np.arange(80)) % 3]
    half[rng.integers(4, 76) + np.arange(2)] = one_of(rng, [(210, 180, 84), (214, 208, 196)])
    return _checked(np.tile(np.vstack([half, half[::-1]]), (2, 1)), _TWILL, rng)


def leather(rng: Rng) -> Array:
    """The pebbled hide of a desk mat or a seat."""
    height = enlarged(curve(cells(rng, 4.5)[0], (0, 70, 130, 220), (170, 160, 125, 60)))
    tone = mix((relief(height), 0.6), (height, 0.2), (clouds(rng, slope=1.4), 0.15), (grain(rng), 0.1))
    return dyed(tone, one_of(rng, [(44, 42, 44), (40, 40, 46), (78, 50, 36), (52, 44, 40)]))


def _tiled(weave: Array, warp: Array, weft: Array) -> Array:
    """A layer with one small picture where the warp lies on top, and another where the weft does."""
    unit: Array = np.kron(weave, warp) + np.kron(1 - weave, weft)
    return cv2.repeat(unit, SIZE // len(unit), SIZE // len(unit))


def _threads(weave: Array, rng: Rng) -> Array:
    """Round threads with dark gaps between them, and uneven fibres."""
    crown = np.outer([0.94, 1.03, 1.03, 0.94], [112, 144, 146, 118]).astype(np.uint8)
    return mix((_tiled(weave, crown, crown.T), 1), (grain(rng, 640, 640), 0.2), (grain(rng), 0.12))


def _sag(rng: Rng) -> Array:
    """Cloth never lies with its threads quite straight."""
    return spectral(rng, 80, 80, 2.1) * 3


def _folds(rng: Rng) -> Array:
    height = np.sqrt(spectral(rng, 160, 160, 2.7, 2) ** 2 + 0.04)
    slope = height - np.roll(height, (1, 1), (0, 1))
    return enlarged(to_layer(slope / slope.std(), 6))


def _draped(tone: Array, rng: Rng, folds: float = 1) -> Array:
    return mix((displaced(tone, _sag(rng), _sag(rng)), 1), (_folds(rng), folds))


def _checked(threads: Array, weave: Array, rng: Rng) -> Array:
    """Cloth whose warp and weft have the same run of colours."""
    on_top = np.tile(weave, (_THREADS // len(weave),) * 2)[..., None] * np.float32(0.5) + np.float32(0.25)
    colours = threads.astype(np.float32)
    crossings = (colours[None] * on_top + colours[:, None] * (1 - on_top)).astype(np.uint8)
    tone = mix((_threads(weave, rng), 0.7), (grain(rng, 20, _THREADS), 0.08), (_folds(rng), 1))
    return displaced(shaded(enlarged(crossings), tone), _sag(rng), _sag(rng))
