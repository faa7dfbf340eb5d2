"""Keyboards, fourteen keys to a tile."""

import cv2
import numpy as np

from specimen.core.geometry import Array, Box
from specimen.scenes.textures import wood
from specimen.scenes.textures.layers import (
    SIZE,
    Colour,
    Rng,
    clouds,
    dyed,
    grain,
    mix,
    one_of,
    shaded,
    varied,
)
from specimen.scenes.textures.letters import SANS, fill, ink, stamp
from specimen.scenes.textures.sprites import rounded, solid

PITCH = SIZE / 14
_ROWS = (
    "esc F1 F2 F3 F4 F5 F6 F7 F8 F9 F10 F11 F12 del",
    "1 2 3 4 5 6 7 8 9 0 - = back*2",
    "tab*1.5 Q W E R T Y U I O P [ ]*1.5",
    "caps*1.75 A S D F G H J K L ; enter*2.25",
    "shift*2.25 Z X C V B N M , . / shift*1.75",
    "ctrl*1.25 fn alt*1.25 *5.5 alt ctrl ← ↓ →",
)
_DEPTH = round(len(_ROWS) * PITCH)


def laptop(rng: Rng) -> Array:
    """Flat keys and a touchpad, set in metal."""
    metal = np.array(one_of(rng, [(178, 180, 184), (120, 122, 128), (66, 68, 72)]))
    pixels = dyed(mix((grain(rng), 0.07), (clouds(rng, slope=1.4), 0.05)), metal.tolist())
    _keys(pixels, 110, varied(rng, (36, 36, 39)), (216, 216, 214), gap=6, slope=3, rng=rng)
    inside = rounded(560, 350, 16)
    groove = np.interp(inside, (0, 2, 4, 6), (0.7, 0.45, 1.12, 0.96))
    _put(pixels, solid(inside, groove, metal), 320, 700)
    rows = np.arange(SIZE)
    edge = np.interp(
        rows, (0, 44, 50, 58, 1088, 1096, 1104, 1150, 1270), (30, 44, 150, 128, 128, 165, 40, 128, 128)
    )
    pixels[1104:] = wood.veneer(wood.OAK, rng)[1104:]
    return _finished(pixels, edge, rng)


def desktop(rng: Rng) -> Array:
    """Tall keys in a plastic case, on a desk."""
    pale = rng.random() < 0.5
    plastic = np.array(varied(rng, (212, 210, 202) if pale else (48, 48, 52)))
    pixels = wood.veneer(wood.WALNUT if pale else wood.BEECH, rng)
    fill(pixels, Box(0, 60, SIZE, _DEPTH + 110), (plastic * 0.92).tolist())
    fill(pixels, Box(0, 108, SIZE, _DEPTH + 4), (plastic * 0.25).tolist())
    _keys(pixels, 110, plastic.tolist(), (52, 52, 56) if pale else (220, 220, 216), gap=2, slope=13, rng=rng)
    end = _DEPTH + 170
    rows, levels = (
        (20, 59, 61, 70, end - 22, end - 14, end, end + 2, end + 70),
        (128, 70, 150, 128, 128, 150, 80, 44, 128),
    )
    return _finished(pixels, np.interp(np.arange(SIZE), rows, levels), rng)


def _keys(pixels: Array, top: int, colour: Colour, legend: Colour, gap: int, slope: int, rng: Rng) -> None:
    caps: dict[float, Array] = {}
    for row, keys in enumerate(_ROWS):
        left = 0.0
        for key in keys.split():
            label, _, units = key.partition("*")
            width = float(units or 1) * PITCH
            if width not in caps:
                caps[width] = _cap(round(width) - 2 * gap, round(PITCH) - 2 * gap, colour, slope)
            x, y = round(left) + gap, top + round(row * PITCH) + gap
            worn = rng.uniform(0.95, 1.06)
            _put(pixels, cv2.transform(caps[width], np.diag([worn, worn, worn, 1])), x, y)
            text = ink(label, SANS, 27 if len(label) == 1 else 17)
            centred = slope < 5 and len(label) == 1  # flat keys bear their letters in the middle
            dx, dy = ((len(caps[width]) - text.shape[1]) // 2, 23) if centred else (slope + 8, slope + 5)
            stamp(pixels, text, x + dx, y + dy, legend)
            left += width


def _cap(width: int, height: int, colour: Colour, slope: int) -> Array:
    """A key, lit from behind: its sides slope, and its top is a little hollow."""
    inside = rounded(width, height, 9)
    rise = cv2.GaussianBlur(rounded(width, height, 9 + slope / 2).clip(0, slope + 2), (0, 0), 1)
    down, across = np.gradient(rise)
    hollow = np.linspace(-1, 1, width) * 0.004 * slope + np.linspace(-1, 1, height)[:, None] * 0.03
    shading = (
        np.interp(inside, (0, 2, 3, slope + 3), (0.3, 0.4, 0.75, 1)) + 0.2 * down + 0.08 * across + hollow
    )
    rim = np.exp(-((inside - slope - 2) ** 2) / 2) * (8 + 40 * down.clip(0))
    return solid(inside, shading + rim / np.mean(colour), colour)


def _put(pixels: Array, sprite: Array, x: int, y: int) -> None:
    part = pixels[y : y + sprite.shape[0], x : x + sprite.shape[1]]
    cover = cv2.extractChannel(sprite, 3).astype(np.float32) / 255
    part[:] = cv2.blendLinear(cv2.cvtColor(sprite, cv2.COLOR_RGBA2RGB), part, cover, 1 - cover)


def _finished(pixels: Array, rows: Array, rng: Rng) -> Array:
    """Shades each row by the case's profile, and adds the grain and smudges of plastic."""
    profile = cv2.repeat(rows.astype(np.uint8)[:, None], 1, SIZE)
    return shaded(pixels, mix((profile, 1), (grain(rng), 0.07), (clouds(rng, slope=0.9), 0.06)))
