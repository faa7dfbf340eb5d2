"""A person's signature: their name in a hand of their own, with a flourish."""

import math
import random
from dataclasses import replace

import cv2
import numpy as np
from anyascii import anyascii

from specimen.core.geometry import Array, Box
from specimen.render.layer import Layer, inked
from specimen.template.fonts import Fonts
from specimen.template.glyphs import EM, Line, font_of, rasterise, shape
from specimen.template.parameters import SignatureParameters

_ALONG = np.linspace(0, 1, 28)
_SUBPIXEL_BITS = 4


def draw_signature(name: str, box: Box, style: SignatureParameters, fonts: Fonts, seed: int) -> Layer:
    hand = random.Random(seed)
    line = _written(name, fonts, hand)
    lean, rise = hand.uniform(-0.1, 0.35), hand.uniform(-0.02, 0.1)
    sway, phase, capital = hand.uniform(0.01, 0.05) * EM, hand.uniform(0, 6.3), hand.uniform(1, 1.35)
    width = line.right - line.left + abs(lean) * line.top * capital
    height = (line.top - line.bottom) * capital + abs(rise) * width + 2 * sway
    room = Box(0, 0, round(box.width * style.scale) - 8, round(box.height * style.scale) - 6)
    across = max(room.width, 4) * hand.uniform(0.72, 0.97) / width
    down = min(max(room.height, 4) / height, across * 1.7)
    across = min(across, down * 1.35)
    stroke = round((hand.uniform(0.1, 0.45) + style.stroke) / (down * EM), 3)
    glyphs = []
    for place, (face, glyph, x, y, _) in enumerate(line.glyphs):
        tall = down * (capital if place == 0 else hand.uniform(0.85, 1.12))
        lift = y + rise * x + sway * math.sin(phase + 4 * x / EM)
        transform = (across, -rise * down, lean * across, -tall, x * across, -lift * down)
        glyphs.append((font_of(face, False, stroke), glyph, transform))
    letters, place_of = rasterise(glyphs)
    coverage = np.zeros((box.height, box.width), np.uint8)
    left = round((box.width - place_of.width) * hand.uniform(0.2, 0.6))
    placed = place_of._replace(x=left, y=(box.height - place_of.height) // 2)
    seen = placed.intersection(Box(0, 0, *box.size))
    coverage[seen.slices] = letters[seen.within(placed).slices]
    if hand.random() < 0.65:
        path = _flourish(hand, placed.width, rise * down / across) + np.array(
            [placed.x, placed.y - place_of.y]
        )
        points = np.clip(path, 2, (box.width - 3, box.height - 3)) * 2**_SUBPIXEL_BITS
        pen = max(1, round(1 + 2 * style.stroke))
        cv2.polylines(coverage, [points.astype(np.int32)], False, 235, pen, cv2.LINE_AA, _SUBPIXEL_BITS)
    layer = inked(coverage, box.x + style.offset_x, box.y + style.offset_y, style.ink, style.softness)
    return replace(layer, applied={"font": line.face.family})


def _written(name: str, fonts: Fonts, hand: random.Random) -> Line:
    """The name as this person shortens it, in a handwriting font that has its letters."""
    hands = fonts.of_kind("handwriting")
    for text in (name, anyascii(name), "x"):
        words = [word.title() for word in text.split()] or ["x"]
        first, last = words[0], words[-1]
        forms = (
            [last] if len(words) == 1 else [last, f"{first[0]}.{last}", first[0] + last, f"{first} {last}"]
        )
        form = hand.choice(forms)[:16]
        able = [family for family in hands if family.faces[0].characters.issuperset(form)]
        # The Arabic hand has Latin letters too, but they are print, not script.
        able = [family for family in able if "\u0628" not in family.faces[0].characters] or able
        if able and (line := shape(form, fonts, hand.choice(able).name, 400, False)).glyphs:
            break
    return line


def _flourish(hand: random.Random, width: float, rise: float) -> Array:
    """A stroke under or through the name, from the baseline's start."""
    bow, curl, drop = hand.uniform(-5, 6), hand.uniform(0, 0.13), hand.uniform(-4, 9)
    x = width * (hand.uniform(-0.04, 0.25) + hand.uniform(0.7, 0.9) * _ALONG)
    loop = np.exp(-(((_ALONG - hand.choice((0.0, 1.0))) / 0.2) ** 2))
    x += width * curl * loop * np.cos(9 * _ALONG)
    y = drop + bow * np.sin(np.pi * _ALONG) - rise * x + 60 * curl * loop * np.sin(9 * _ALONG)
    return np.stack([x, y], axis=1)
