"""Worktops and pavements."""

import cv2
import numpy as np

from specimen.core.geometry import Array
from specimen.scenes.textures.layers import (
    SIZE,
    Rng,
    blurred,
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
    strokes,
    to_layer,
    varied,
)


def marble(rng: Rng) -> Array:
    """Veins are the level lines of a rough, slanting field, and fade in and out."""
    rows, columns = np.mgrid[:320, :320].astype(np.float32) / 320
    parts = [(clouds(rng, 320, 320, 1.1), 0.3), (grain(rng, 640, 640), 0.06)]
    for across, down, roughness, weight in ((1, 2, 0.26, 0.75), (3, 2, 0.5, 0.35), (-1, 4, 0.6, 0.2)):
        phase = across * columns + down * rows + roughness * spectral(rng, 320, 320, 1.85)
        distance = enlarged(to_layer(np.abs(phase % 1 - 0.5), 510, 0))
        vein = curve(distance, (0, 7, 22, 110), (150, 95, 40, 0))
        fading = curve(clouds(rng, 80, 80, 1.3), (85, 185), (0, 255))
        parts.append(
            (cv2.subtract(np.full_like(vein, 128), cv2.multiply(vein, fading, scale=1 / 255)), weight)
        )
    veins = one_of(rng, [(92, 94, 100), (126, 104, 78)])
    return ramp(mix(*parts), veins, varied(rng, (218, 216, 212), 0.02), (248, 247, 245))


def granite(rng: Rng) -> Array:
    """Crystals of three minerals."""
    crystals = mix(
        (_ragged(cells(rng, 5)[1], rng), 0.62), (grain(rng, 320, 320), 0.6), (grain(rng, 80, 80), 0.45)
    )
    feldspar = one_of(rng, [(176, 150, 132), (150, 150, 150), (172, 160, 136)])
    minerals = curve(crystals, (50, 78, 96, 150, 178, 230), (0, 30, 104, 136, 200, 255))
    return ramp(mix((minerals, 0.85), (grain(rng), 0.25)), (20, 20, 24), feldspar, (222, 218, 212))


def concrete(rng: Rng) -> Array:
    tone = mix((_cement(rng), 1), (blurred(strokes(rng, 3, 500, 0.45, (0, 50)), 0.8), 1))
    return ramp(tone, (16, 15, 12), varied(rng, (158, 155, 147)), (290, 288, 284))


def paving(rng: Rng) -> Array:
    """Blocks in a running bond, with dirt in their joints."""
    side, height = SIZE // 2, SIZE // 8
    blocks, face = np.empty((side, side, 3), np.uint8), np.zeros((side, side), np.uint8)
    colour = one_of(rng, [(150, 148, 144), (156, 112, 98), (164, 152, 130)])
    for top in range(0, side, height):
        for left in (0, side // 2):
            blocks[top : top + height, left : left + side // 2] = varied(rng, colour, 0.08)
            face[top + 4 : top + height - 4, left + 4 : left + side // 2 - 4] = 255
        for image in (blocks, face):
            image[top : top + height] = np.roll(image[top : top + height], top // height % 2 * height, axis=1)
    worn = mix((enlarged(blurred(face, 3.5)), 0.8), (clouds(rng, 320, 320, 0.7), 0.5))
    bevel = curve(worn, (105, 135, 190), (52, 96, 128))
    tone = mix((_cement(rng), 1), (bevel, 1), (relief(bevel), 0.8), (grain(rng, 320, 320), 0.15))
    return shaded(enlarged(blocks), tone)


def asphalt(rng: Rng) -> Array:
    """Chippings that stand out of the tar."""
    distance, level = cells(rng, 8)
    height = mix((enlarged(255 - distance), 0.7), (grain(rng, 256, 256), 0.6))
    stones = cv2.multiply(
        curve(height, (120, 150), (0, 255)),
        enlarged(curve(level, (0, 190, 255), (0, 44, 120))),
        scale=1 / 255,
    )
    tone = mix((relief(height), 0.75), (height, 0.3), (grain(rng), 0.35), (clouds(rng), 0.2))
    return dyed(cv2.add(tone, stones), varied(rng, (78, 78, 80), 0.1))


def _ragged(small: Array, rng: Rng) -> Array:
    dx, dy = rng.normal(0, 2.2, (2, 256, 256)).astype(np.float32)
    return displaced(enlarged(small), dx, dy)


def _cement(rng: Rng) -> Array:
    """Sand, stains and air holes."""
    lumps = clouds(rng, 320, 320, 0.55)
    holes = curve(mix((lumps, 0.8), (grain(rng, 160, 160), 0.6)), (36, 56), (40, 128))
    height = mix((lumps, 0.25), (holes, 0.6), (grain(rng, 640, 640), 0.16))
    return mix((relief(height), 0.8), (holes, 0.5), (clouds(rng, 320, 320, 1.1), 0.24), (grain(rng), 0.18))
