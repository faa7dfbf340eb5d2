"""Pages of newspapers and magazines, with invented words and pictures."""

import cv2
import numpy as np

from specimen.core.geometry import Array, Box, frame
from specimen.scenes.textures.layers import SIZE, Colour, Rng, grain, mix, one_of, shaded, spectral, varied
from specimen.scenes.textures.letters import (
    SANS,
    SANS_BOLD,
    SERIF,
    SERIF_BOLD,
    column,
    fill,
    ink,
    phrase,
    stamp,
    vocabulary,
    word,
)
from specimen.scenes.textures.paper import sheet

_BLACK = (38, 36, 38)
_ACCENTS = [(186, 52, 44), (36, 92, 140), (206, 118, 44), (44, 112, 100)]
_TINTS = [(226, 196, 156), (196, 210, 218), (228, 214, 110), (226, 184, 168)]
_SKIES = [
    ((70, 120, 184), (208, 216, 222)),
    ((74, 70, 120), (238, 160, 96)),
    ((130, 142, 156), (222, 214, 196)),
]
_GUTTER = 12
_COLUMN = SIZE // 4


def newspaper(rng: Rng) -> Array:
    paper = one_of(rng, [(212, 206, 190), (208, 206, 200)])
    return _page(rng, paper, SERIF, SERIF_BOLD, pictures=0.3, show_through=0.05)


def magazine(rng: Rng) -> Array:
    return _page(rng, varied(rng, (228, 227, 224), 0.015), SANS, SANS_BOLD, pictures=0.75, show_through=0.015)


def _page(rng: Rng, paper: Colour, body: str, bold: str, pictures: float, show_through: float) -> Array:
    pixels = np.empty((SIZE, SIZE, 3), np.uint8)
    fill(pixels, frame(pixels), paper)
    words = vocabulary(rng, body, 20)
    left = 0
    for span in rng.permutation([2, 1, 1] if rng.random() < 0.5 else [2, 2]).tolist():
        strip = pixels[:, left : left + span * _COLUMN]
        cuts = [0, int(rng.integers(360, 500)), int(rng.integers(800, 920)), SIZE]
        for index in range(3):
            block = strip[cuts[index] + _GUTTER : cuts[index + 1] - _GUTTER, _GUTTER:-_GUTTER]
            if span == 1 and rng.random() < 0.35:
                (_crossword if index == 1 else _advert)(block, words, rng)
            else:
                _article(block, words, bold, (index == 0 and span == 2) or rng.random() < pictures, rng)
        strip[:] = np.roll(strip, rng.integers(SIZE), axis=0)  # so that no gap crosses the whole page
        fill(strip, Box(0, 0, 1, SIZE), (110, 106, 102))
        left += span * _COLUMN
    reverse = cv2.blur(cv2.flip(cv2.extractChannel(pixels, 1), 1), (4, 4))
    tone = mix((sheet(rng, 1.6), 1), (reverse, show_through), (grain(rng, 640, 640), 0.06))
    return shaded(pixels, tone)


def _article(block: Array, words: list[Array], bold: str, pictured: bool, rng: Rng) -> None:
    height, width = block.shape[:2]
    span = round(width / _COLUMN)
    if rng.random() < 0.2:
        fill(block, frame(block), one_of(rng, _TINTS))
    colour = one_of(rng, _ACCENTS) if rng.random() < 0.3 else _BLACK
    fill(block, Box(0, 0, width, int(rng.choice([2, 3, 9]))), colour)
    size, top = int(rng.choice([30, 36] if span == 1 else [48, 64])), 14
    for _ in range(rng.integers(1, 3)):
        line = ink(phrase(rng, int(1.8 * width / size)), bold, size)
        stamp(block, line, 0, top, colour)
        top += len(line)
    top += 8
    starts = [top] * span
    if pictured:
        covered, tall = int(rng.integers(1, span + 1)), int((height - top) * rng.uniform(0.65, 1))
        wide = covered * _COLUMN - 2 * _GUTTER
        block[top : top + tall, :wide] = _picture(rng, wide, tall)
        starts[:covered] = [top + tall + 8] * covered
    for index, start in enumerate(starts):
        text = column(rng, words, _COLUMN - 2 * _GUTTER, max(0, height - start))
        stamp(block, text, index * _COLUMN, start, _BLACK)


def _advert(block: Array, words: list[Array], rng: Rng) -> None:
    height, width = block.shape[:2]
    accent = one_of(rng, _ACCENTS)
    fill(block, frame(block), accent)
    fill(block, Box(5, 76, width - 10, height - 81), one_of(rng, _TINTS))
    stamp(block, ink(word(rng).upper()[:7], SANS_BOLD, 48), 14, 12, (230, 226, 216))
    stamp(block, column(rng, words, width - 32, height - 180), 16, 88, _BLACK)
    stamp(block, ink(f"–{rng.integers(2, 14) * 5}%", SANS_BOLD, 64), 70, height - 84, accent)


def _crossword(block: Array, words: list[Array], rng: Rng) -> None:
    height, width = block.shape[:2]
    cell = width // 7
    rows = min(7, height // cell)
    black = rng.random((rows, 7)) < 0.24
    for (row, place), filled in np.ndenumerate(black):
        cv2.rectangle(block, (place * cell, row * cell, cell + 1, cell + 1), _BLACK, -1 if filled else 2)
        if not filled and (row == 0 or black[row - 1, place]):
            stamp(block, ink(str(row * 3 + place + 1), SANS, 13), place * cell + 3, row * cell + 2, _BLACK)
    top = rows * cell + 10
    stamp(block, column(rng, words, width, max(0, height - top)), 0, top, _BLACK)


def _picture(rng: Rng, width: int, height: int) -> Array:
    """Hills or a town under a sky, often beside water. No people: a second face would confuse a detector."""
    zenith, haze = np.array(_SKIES[rng.integers(len(_SKIES))], np.float32)
    shore = int(height * rng.uniform(0.62, 0.8)) if rng.random() < 0.6 else height
    rough = cv2.resize(spectral(rng, 160, 120, 0.7), (width, shore))
    cloud = cv2.resize(spectral(rng, 96, 96, 1.5, 2.5), (width, shore))
    depth = np.linspace(0, 1.6, shore, dtype=np.float32)[:, None]
    pale = cv2.convertScaleAbs((depth + 0.3 * cloud).clip(0, 1), alpha=255)
    pixels = cv2.applyColorMap(pale, np.linspace(zenith, haze, 256).astype(np.uint8)[:, None])
    land = np.array(one_of(rng, [(48, 72, 36), (96, 70, 44), (40, 56, 60)]))
    for near in (0.35, 0.65, 1.0):
        ridge = shore * (0.25 + 0.5 * near + 0.06 * spectral(rng, width, 2, 1.25)[0])
        ground = cv2.cvtColor(cv2.convertScaleAbs(rough, alpha=20 * near, beta=128), cv2.COLOR_GRAY2RGB)
        ground = cv2.transform(ground, np.diag(land * near + haze * 0.8 * (1 - near)) / 128)
        cv2.copyTo(ground, (np.arange(shore)[:, None] > ridge).view(np.uint8), pixels)
    if rng.random() < 0.65:
        _town(pixels, rng)
    water = cv2.resize(pixels[::-1], (width, height - shore + 1))[1:]
    if water.size:
        ripples = cv2.resize(rng.uniform(0.62, 0.9, (len(water), 12)).astype(np.float32), water.shape[1::-1])
        water = (cv2.blur(water, (5, 7)) * ripples[..., None]).astype(np.uint8)
    # Ink on paper reaches neither black nor white.
    return cv2.convertScaleAbs(cv2.blur(np.vstack([pixels, water]), (2, 2)), alpha=0.82, beta=22)


def _town(pixels: Array, rng: Rng) -> None:
    height, width = pixels.shape[:2]
    for tallest in (0.55, 0.36, 0.2):
        for left in rng.integers(-20, width, width // 36).tolist():
            tall, wide = int(height * tallest * rng.uniform(0.4, 1)) + 4, int(rng.integers(18, 56))
            wall = np.array(one_of(rng, [(196, 180, 150), (168, 104, 76), (120, 128, 140), (214, 208, 198)]))
            fill(pixels, Box(left, height - tall, wide, tall), (wall * 0.55).tolist())
            fill(pixels, Box(left, height - tall + 3, wide * 2 // 3, tall), wall.tolist())
            for dx, dy in ((3, 6), (4, 6), (3, 7), (4, 7), (3, 8), (4, 8)):
                pixels[height - tall + dy :: 8, max(0, left) + dx : max(0, left + wide - 2) : 6] //= 2
