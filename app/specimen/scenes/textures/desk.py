"""An untidy desk. The middle rows hold only flat things, since the document lies there."""

import cv2
import numpy as np

from specimen.core.geometry import Array, Box, frame
from specimen.scenes.textures import wood
from specimen.scenes.textures.layers import SIZE, Colour, Rng, one_of, shaded, varied
from specimen.scenes.textures.letters import (
    SANS_BOLD,
    SCRIPT,
    SERIF,
    SERIF_BOLD,
    TYPEWRITER,
    column,
    fill,
    ink,
    phrase,
    stamp,
    vocabulary,
    word,
)
from specimen.scenes.textures.paper import sheet
from specimen.scenes.textures.sprites import lay, rounded, solid

_PRINT = (46, 46, 50)


def desk(rng: Rng) -> Array:
    pixels = wood.veneer((wood.OAK, wood.WALNUT, wood.BEECH)[rng.integers(3)], rng)
    handled = sheet(rng, 1.8)
    papers = ((_letter(rng), 0.25, 0.3, 14), (_receipt(rng), 0.72, 0.62, 25), (_note(rng), 0.8, 0.2, 30))
    for page, x, y, turn in papers:
        sprite = cv2.cvtColor(shaded(page, handled[frame(page).slices]), cv2.COLOR_RGB2RGBA)
        lay(pixels, sprite, x * SIZE, y * SIZE, rng.uniform(-turn, turn), 3)
    for side in (-1, 1):
        left = rng.uniform(0, SIZE)
        lay(
            pixels,
            _pen(rng),
            left,
            SIZE / 2 + side * rng.uniform(330, 370),
            rng.uniform(-14, 14) + 90 * (side + 1),
            16,
        )
        for place in range(4):
            x, y = (left + 420 + place * 140) % SIZE, SIZE / 2 + side * rng.uniform(290, 480)
            thing, height = (_coin(rng), 6) if rng.random() < 0.6 else (_clip(), 4)
            lay(pixels, thing, x, y, rng.uniform(0, 360), height)
    return pixels


def _blank(width: int, height: int, colour: Colour) -> Array:
    page = np.empty((height, width, 3), np.uint8)
    fill(page, frame(page), colour)
    return page


def _letter(rng: Rng) -> Array:
    page = _blank(672, 950, varied(rng, (228, 228, 226), 0.015))
    accent = one_of(rng, [(36, 80, 140), (150, 40, 44), (40, 104, 84)])
    stamp(page, ink(phrase(rng, 20), SANS_BOLD, 34), 64, 56, accent)
    fill(page, Box(64, 104, 544, 3), accent)
    stamp(page, column(rng, vocabulary(rng, SERIF, 17), 544, 660), 64, 150, _PRINT)
    stamp(page, ink(phrase(rng, 14), SCRIPT, 40), 340, 830, (34, 48, 130))
    return page


def _receipt(rng: Rng) -> Array:
    page = _blank(290, 600, varied(rng, (224, 223, 218), 0.015))
    stamp(page, ink(word(rng).upper()[:10], SANS_BOLD, 30), 60, 34, _PRINT)
    for top in range(104, 440, 26):
        line = f"{word(rng).upper():<17}{rng.uniform(0.5, 30):6.2f}"
        stamp(page, ink(line, TYPEWRITER, 17), 26, top, (76, 76, 84))
    for left in range(44, 244, 6):  # bars of no code
        fill(page, Box(left, 490, int(rng.integers(1, 6)), 56), _PRINT)
    return page


def _note(rng: Rng) -> Array:
    page = _blank(340, 340, one_of(rng, [(232, 220, 112), (232, 164, 178), (168, 214, 150)]))
    for top in range(50, 260, 66):
        stamp(page, ink(phrase(rng, 13), SCRIPT, 44), int(rng.integers(20, 44)), top, (34, 44, 116))
    return page


def _pen(rng: Rng) -> Array:
    length, radius = 630, 21
    x, y = np.arange(length), np.arange(-radius - 1, radius + 2)[:, None]
    radii = np.interp(x, (0, 14, 66, 70, 580, 584, 624, 629), (1, 4, 17, radius, radius, 11, 11, 6))
    across = (y / radii).clip(-1, 1)
    colours = np.tile(one_of(rng, [(28, 54, 140), (30, 30, 34), (160, 30, 34)]), (length, 1))
    colours[66:200] = (40, 40, 44)
    colours[:66] = colours[200:210] = colours[582:] = (168, 170, 174)
    body = np.sqrt(1 - across**2) * 0.7 + 0.3 - 0.15 * across
    shine = np.exp(-(((across + 0.4) / 0.13) ** 2)) * 120
    sprite = solid(radii - np.abs(y), np.ones_like(body), body[..., None] * colours + shine[..., None])
    for width, grey in ((11, 40), (8, 150), (2, 226)):
        cv2.line(sprite, (410, radius + 6), (570, radius + 6), (grey, grey, grey, 255), width, cv2.LINE_AA)
    return sprite


def _coin(rng: Rng) -> Array:
    """A token of no country: a rim, a ring of beads and a number, in relief."""
    size = int(rng.integers(84, 118))
    inside = rounded(size, size, size / 2)
    y, x = np.mgrid[:size, :size] - size / 2
    angle = np.arctan2(y, x)
    height = (
        np.interp(inside, (0, 1.5, 4, 6), (0, 1, 1, 0))
        + (np.abs(inside - 11) < 1.6) * (np.sin(30 * angle) > 0) * 0.6
    )
    number = ink(str(rng.choice([1, 2, 5, 10, 20])), SERIF_BOLD, size // 2)
    height[frame(number).moved((size - number.shape[1]) // 2, (size - len(number)) // 2).slices] += (
        number / 255
    )
    height = cv2.GaussianBlur(height, (0, 0), 0.8)
    down, across = np.gradient(height)
    lustre = 0.86 + 0.14 * np.cos(2 * angle) + 0.12 * height + rng.normal(0, 0.025, height.shape)
    metal = one_of(rng, [(176, 176, 174), (184, 154, 88), (160, 104, 72)])
    return solid(inside, lustre + 0.9 * down + 0.5 * across, metal)


def _clip() -> Array:
    """A wire bent into two loops."""
    wire = np.full((44, 150), 9, np.float32)
    wire[2:42] = np.abs(rounded(150, 40, 20) - 3)
    wire[9:35, 8:118] = np.minimum(wire[9:35, 8:118], np.abs(rounded(110, 26, 13) - 2))
    wire[:13, 24:40] = wire[30:37, 96:112] = 9
    return solid(2.1 - wire, 1.15 - 0.35 * wire.clip(0, 2), (196, 198, 202))
