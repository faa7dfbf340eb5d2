"""Things that lie on a surface. A sprite is RGBA, as large as the thing."""

import cv2
import numpy as np

from specimen.core.geometry import Array, Box, bounds, frame, project, rotation, translation, warp
from specimen.scenes.textures.layers import SIZE, Colour


def rounded(width: int, height: int, radius: float) -> Array:
    """How far inside a rounded rectangle of this size each of its pixels lies."""
    x = np.abs(np.arange(width, dtype=np.float32) + 0.5 - width / 2) - (width / 2 - radius)
    y = np.abs(np.arange(height, dtype=np.float32) + 0.5 - height / 2)[:, None] - (height / 2 - radius)
    return radius - np.hypot(x.clip(0), y.clip(0)) - np.maximum(x, y).clip(None, 0)


def solid(inside: Array, brightness: Array, colour: Colour | Array) -> Array:
    """A sprite from the depth inside its outline, its shading and its colour."""
    pixels = brightness[..., None] * np.asarray(colour, np.float32)
    return np.dstack([pixels, (inside + 0.5) * 255]).clip(0, 255).astype(np.uint8)


def lay(pixels: Array, sprite: Array, x: float, y: float, degrees: float, height: float) -> None:
    """Puts a sprite's centre at a place on the tile, over the shadow of a thing `height` pixels thick."""
    turn = translation(x, y) @ rotation(degrees) @ translation(-sprite.shape[1] / 2, -sprite.shape[0] / 2)
    region = bounds(project(turn, frame(sprite).quad)).padded(int(2 * height) + 4)
    # Colour is multiplied by alpha first, or the warp would darken the outline.
    turned = warp(cv2.cvtColor(sprite, cv2.COLOR_RGBA2mRGBA), turn, region)
    alpha, spread = cv2.extractChannel(turned, 3), 2 * int(height / 2) + 3
    shadow = np.roll(
        cv2.blur(cv2.blur(alpha, (spread, spread)), (spread, spread)), int(height / 2) + 1, axis=0
    )
    shown = cv2.multiply(255 - alpha, cv2.convertScaleAbs(shadow, alpha=-0.55, beta=255), scale=1 / 255)
    shown, colour = cv2.cvtColor(shown, cv2.COLOR_GRAY2RGB), cv2.cvtColor(turned, cv2.COLOR_RGBA2RGB)
    for dx in (-SIZE, 0, SIZE):
        for dy in (-SIZE, 0, SIZE):
            there = region.moved(dx, dy)
            box = there.intersection(Box(0, 0, SIZE, SIZE))
            if not box.empty:
                part = box.within(there).slices
                pixels[box.slices] = cv2.add(
                    cv2.multiply(pixels[box.slices], shown[part], scale=1 / 255), colour[part]
                )
