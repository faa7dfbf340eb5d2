"""Invented words, set in the bundled fonts. Ink is a mask: 255 where it covers the paper."""

from functools import lru_cache

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from specimen.core.geometry import Array, Box, frame
from specimen.core.library import bundled
from specimen.scenes.textures.layers import Colour, Rng

SERIF = "pt-serif/PTSerif_400Regular.ttf"
SERIF_BOLD = "pt-serif/PTSerif_700Bold.ttf"
SANS = "arimo/Arimo_400Regular.ttf"
SANS_BOLD = "fira-sans/FiraSans_700Bold.ttf"
TYPEWRITER = "ibm-plex-mono/IBMPlexMono_400Regular.ttf"
SCRIPT = "marck-script/MarckScript_400Regular.ttf"

_ONSETS = (*"bcddfghllmmnnprrssttv", "st", "pr", "th", "br", "gl", "")
_VOWELS = (*"aaeeeiioou", "ia", "ou")
_CODAS = (*"lmnrst", "nd", "", "", "", "", "", "", "")


@lru_cache(32)
def _font(file: str, size: int) -> ImageFont.FreeTypeFont:
    # The basic layout gives the same pixels whether or not the system has raqm.
    return ImageFont.truetype(bundled("fonts") / file, size, layout_engine=ImageFont.Layout.BASIC)


def word(rng: Rng) -> str:
    parts = (_ONSETS, _VOWELS, _CODAS) * int(rng.integers(1, 4))
    return "".join(part[int(u * len(part))] for part, u in zip(parts, rng.random(len(parts)), strict=True))


def phrase(rng: Rng, letters: int) -> str:
    """As many words as fit in a number of letters."""
    text = word(rng)
    while len(longer := f"{text} {word(rng)}") <= letters:
        text = longer
    return text[:letters].capitalize()


def ink(text: str, font: str, size: int) -> Array:
    face = _font(font, size)
    image = Image.new("L", (int(face.getlength(text)) + 2, int(size * 1.15)))
    ImageDraw.Draw(image).text((1, int(size * 0.88)), text, 255, face, "ls")
    return np.asarray(image)


def vocabulary(rng: Rng, font: str, size: int) -> list[Array]:
    """Words drawn once, because copying a word costs a fiftieth of drawing it."""
    words = [word(rng) for _ in range(56)]
    words[:6] = [text.capitalize() for text in words[:6]]
    words[6:14] = [text + mark for text, mark in zip(words[6:14], ",,,,,...", strict=True)]
    return [ink(text, font, size) for text in words]


def column(rng: Rng, words: list[Array], width: int, height: int) -> Array:
    """Justified paragraphs."""
    mask = np.zeros((height, width), np.uint8)
    leading = len(words[0])
    space, indent = leading // 5, 0
    for top in range(0, height - leading + 1, leading):
        last = rng.random() < 0.13
        room = int((width - indent) * (rng.uniform(0.3, 0.9) if last else 1)) + space
        line = []
        for index in rng.integers(len(words), size=40).tolist():
            if words[index].shape[1] + space <= room:
                line.append(words[index])
                room -= words[index].shape[1] + space
        gap, left = space + (0 if last else room / max(1, len(line) - 1)), float(indent)
        for drawn in line:
            mask[top : top + leading, int(left) : int(left) + drawn.shape[1]] = drawn
            left += drawn.shape[1] + gap
        indent = leading if last else 0
    return mask


def stamp(pixels: Array, mask: Array, x: int, y: int, colour: Colour) -> None:
    """Prints ink on RGB pixels, as much of it as fits."""
    box = frame(mask).moved(x, y).intersection(frame(pixels))
    if box.empty:
        return
    cover = cv2.cvtColor(mask[box.moved(-x, -y).slices], cv2.COLOR_GRAY2RGB)
    kept = cv2.multiply(pixels[box.slices], 255 - cover, scale=1 / 255)
    pixels[box.slices] = cv2.add(kept, cv2.transform(cover, np.diag(colour) / 255))


def fill(pixels: Array, box: Box, colour: Colour) -> None:
    cv2.rectangle(pixels, box, colour, -1)
