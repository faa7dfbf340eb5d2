"""Veneers and planks. The grain runs along the rows."""

from dataclasses import dataclass

import cv2
import numpy as np

from specimen.core.geometry import Array
from specimen.scenes.textures.layers import (
    SIZE,
    Colour,
    Rng,
    clouds,
    curve,
    enlarged,
    grain,
    mix,
    one_of,
    ramp,
    shaded,
    spectral,
    strokes,
    to_layer,
)


@dataclass(frozen=True)
class Species:
    colours: tuple[Colour, Colour, Colour]
    rings: int
    """Across the tile."""
    figure: float
    """How far the rings wander: above about 40 they close into arches."""
    ring_contrast: float
    streaks: float
    pores: float


MAHOGANY = Species(((48, 20, 16), (122, 62, 44), (176, 112, 80)), 46, 12, 0.3, 0.7, 0.75)
BEECH = Species(((128, 66, 24), (190, 118, 52), (226, 162, 92)), 60, 40, 0.3, 0.35, 0.5)
OAK = Species(((104, 74, 44), (186, 152, 110), (226, 202, 166)), 44, 62, 0.5, 0.4, 0.9)
WALNUT = Species(((30, 20, 15), (88, 62, 44), (146, 112, 82)), 52, 52, 0.5, 0.6, 0.6)
_WEATHERED = Species(((50, 44, 38), (134, 124, 110), (196, 190, 178)), 84, 40, 0.6, 0.75, 0.9)


def veneer(species: Species, rng: Rng) -> Array:
    tone = mix((_timber(species, rng), 1), (strokes(rng, 30, 110, 0.03, (134, 165)), 1))
    tint = np.exp(rng.normal(0, 0.06) + rng.normal(0, 0.03) * np.array([1, 0, -1]))
    return ramp(tone, *(colour * tint for colour in np.array(species.colours)))


def bench(rng: Rng) -> Array:
    """Bare planks, grey from the weather."""
    tone = mix((_timber(_WEATHERED, rng), 1), (_checks(rng), 1), (clouds(rng, slope=0.9), 0.3))
    return _planks(ramp(tone, *_WEATHERED.colours), 4, rng)


def painted(rng: Rng) -> Array:
    """Planks whose paint is flaking along the grain."""
    timber = _timber(_WEATHERED, rng)
    paint = np.array(one_of(rng, [(52, 92, 70), (110, 56, 40), (66, 98, 130), (96, 70, 48)]))
    pixels = ramp(mix((timber, 0.5), (_checks(rng), 1)), paint * 0.3, paint.tolist(), paint * 1.2 + 45)
    bare = mix((clouds(rng, 160, 640, 0.9, 4), 0.8), (timber, 0.5))
    cv2.copyTo(ramp(timber, *_WEATHERED.colours), (bare > 172).view(np.uint8), pixels)
    return _planks(shaded(pixels, curve(bare, (160, 171, 178), (128, 100, 128))), 5, rng)


def _timber(species: Species, rng: Rng) -> Array:
    """A board is a slice through growth rings; fibres and pores follow them."""
    wander = spectral(rng, 40, 160, 2.6, 3.5) * species.figure + spectral(rng, 40, 160, 1.0, 3) * 1.3
    steps = np.arange(SIZE, dtype=np.float32)
    across = enlarged(wander, cv2.INTER_CUBIC) + steps[:, None]

    ends = rng.gamma(3, 1, species.rings).cumsum()
    years = np.interp(steps, np.r_[0, ends] / ends[-1] * SIZE, np.arange(species.rings + 1))
    season, depth = years % 1, rng.uniform(0.4, 1.3, species.rings)[years.astype(int)]
    late = season**2.5 * np.minimum(1, (1 - season) * 7) * depth  # darkens slowly, and ends at once
    rings = cv2.repeat(to_layer((late.mean() - late)[:, None] / late.std()), 1, SIZE)
    straight = mix((rings, species.ring_contrast), (clouds(rng, 40, 640, 0.65, 14), species.streaks))
    along = cv2.repeat(steps[None], SIZE, 1)
    figure = cv2.remap(straight, along, across, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)

    dashes = mix((grain(rng, 64), 0.75), (grain(rng, 160, 640), 0.5), (figure, 0.5))
    pores = curve(dashes, (50, 108, 255), (60, 128, 152))
    return mix((figure, 1), (pores, species.pores), (grain(rng), 0.1))


def _checks(rng: Rng) -> Array:
    """The splits that open along the grain as wood dries."""
    return curve(mix((grain(rng, 10, 640), 0.9), (grain(rng, 80, 320), 0.35)), (45, 68), (20, 128))


def _planks(pixels: Array, count: int, rng: Rng) -> Array:
    height, gap = SIZE // count, int(rng.integers(9, 16))
    edge = np.minimum(np.arange(height), np.arange(height)[::-1])
    profile = np.interp(edge, (gap - 2, gap, gap + 5, gap + 20), (14, 70, 118, 128))
    levels = np.concatenate([profile * rng.uniform(0.86, 1.1) for _ in range(count)])
    screws = int(rng.integers(40, SIZE - 40))
    for top in range(0, SIZE, height):
        plank = pixels[top : top + height]
        plank[:] = np.roll(plank, rng.integers(SIZE), axis=1)  # no two planks' grain lines up
        x, y = screws + int(rng.integers(-8, 8)), height // 2 + int(rng.integers(-20, 20))
        for radius, colour in ((18, (52, 42, 34)), (15, (92, 80, 70)), (11, (108, 100, 92))):
            cv2.circle(plank, (x, y), radius, colour, -1, cv2.LINE_AA)
        dx, dy = (9 * np.sin(rng.uniform(0, np.pi) + np.array([0, np.pi / 2]))).astype(int).tolist()
        for u, v in ((dx, dy), (-dy, dx)):
            cv2.line(plank, (x - u, y - v), (x + u, y + v), (30, 26, 24), 3, cv2.LINE_AA)
    return shaded(pixels, cv2.repeat(levels.astype(np.uint8)[:, None], 1, SIZE))
