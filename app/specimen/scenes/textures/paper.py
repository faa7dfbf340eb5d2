"""Sheets of paper and card."""

import cv2
import numpy as np

from specimen.core.geometry import Array
from specimen.scenes.textures.layers import (
    SIZE,
    Rng,
    blurred,
    clouds,
    curve,
    dyed,
    enlarged,
    grain,
    mix,
    one_of,
    shaded,
    spectral,
    strokes,
    to_layer,
    varied,
)


def office(rng: Rng) -> Array:
    return dyed(sheet(rng, 0.7), varied(rng, (226, 226, 224), 0.015))


def squared(rng: Rng) -> Array:
    """An exercise book's 5 mm squares."""
    ruling = np.full((32, 32), 128, np.uint8)
    ruling[:2] = ruling[:, :2] = 92
    ruling = mix((blurred(cv2.repeat(ruling, SIZE // 32, SIZE // 32), 0.6), 1), (grain(rng, 640, 640), 0.04))
    ink, paper = one_of(rng, [(20, 70, 170), (70, 70, 100)]), varied(rng, (228, 227, 220), 0.015)
    lined = cv2.merge([curve(ruling, (0, 128), levels) for levels in zip(ink, paper, strict=True)])
    return shaded(lined, sheet(rng, 0.8))


def cardboard(rng: Rng) -> Array:
    """Kraft liner, with flecks of recycled fibre and the flutes showing through."""
    flutes = cv2.repeat(to_layer(np.sin(np.arange(SIZE) * 2 * np.pi / 40)[None], 3), SIZE, 1)
    flecks = curve(grain(rng, 320, 640), (36, 58), (84, 128))
    pulp = mix((clouds(rng, 320, 320, 0.5), 0.1), (grain(rng, 320, 640), 0.1), (flecks, 1))
    tone = mix((sheet(rng, 0.6), 1), (flutes, 1), (pulp, 1), (strokes(rng, 220, 14, 0.2, (96, 150)), 1))
    return dyed(tone, varied(rng, (178, 142, 102)))


def sheet(rng: Rng, creased: float) -> Array:
    """The shading of paper that has been handled: flat facets between sharp creases, and its fibres."""
    height = sum(np.abs(spectral(rng, 160, 160, 3.6) + rng.normal(0, 0.4)) * sign for sign in (1, -1, 0.6))
    slope = height - np.roll(height, (1, 1), (0, 1))
    facets = enlarged(to_layer(slope / slope.std(), 2.2 * creased))
    return mix((facets, 1), (clouds(rng, 160, 160, 0.5), 0.022), (grain(rng), 0.04))
