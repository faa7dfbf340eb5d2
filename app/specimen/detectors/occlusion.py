"""Covers parts of a training image at random, so that a detector learns to ignore what it has not seen."""

import string

import cv2
import numpy as np

from specimen.core.geometry import Array, Box, bounds, frame

_LETTERS = list(string.ascii_uppercase + string.digits + "   ")


def covered(pixels: Array, quad: Array, rng: np.random.Generator) -> Array:
    """A copy with a few labels stuck on the document, and a few parts of it retouched."""
    pixels = pixels.copy()
    card = bounds(quad).intersection(frame(pixels))
    if min(card.size) < 16:
        return pixels
    for _ in range(rng.integers(1, 3)):
        _retouch(pixels[_somewhere(card, rng.uniform(0.15, 0.4), rng.uniform(0.2, 0.7), rng).slices], rng)
    for _ in range(rng.integers(0, 4)):
        _label(pixels[_somewhere(card, rng.uniform(0.15, 0.8), rng.uniform(0.04, 0.1), rng).slices], rng)
    return pixels


def _somewhere(card: Box, across: float, down: float, rng: np.random.Generator) -> Box:
    width, height = max(2, round(across * card.width)), max(2, round(down * card.height))
    x, y = (rng.uniform(-0.1, 1.1, 2).clip(0, 1) * (card.width - width, card.height - height)).astype(int)
    return Box(card.x + int(x), card.y + int(y), width, height)


def _retouch(part: Array, rng: np.random.Generator) -> None:
    soft = cv2.GaussianBlur(part, (0, 0), rng.uniform(0.002, 0.02) * len(part) + 0.1).astype(np.float32)
    middle = soft.mean(axis=(0, 1))
    part[:] = (middle + (soft - middle) * rng.uniform(0.5, 1.3) + rng.normal(0, 15)).clip(0, 255)


def _label(part: Array, rng: np.random.Generator) -> None:
    height, width = part.shape[:2]
    paper, ink = (
        np.clip(rng.uniform(*ends) + rng.normal(0, 25, 3), 0, 255) for ends in ((170, 280), (0, 80))
    )
    label = np.full((32, max(1, 32 * width // height), 3), paper, np.uint8)
    text = "".join(rng.choice(_LETTERS, label.shape[1] // 10 + 1))
    cv2.putText(
        label,
        text,
        (4, 26),
        cv2.FONT_HERSHEY_SIMPLEX,
        rng.uniform(0.6, 1),
        ink.tolist(),
        int(rng.integers(1, 4)),
        cv2.LINE_AA,
    )
    part[:] = cv2.resize(label, (width, height))
