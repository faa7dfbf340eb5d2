"""The slower way to fit a card into its scene, by a network's features."""

import cv2
import numpy as np

from specimen.capture.subject import silhouette
from specimen.core.extra import require
from specimen.core.geometry import Array, bounds, frame
from specimen.core.pixels import as_uint8, resized

_SIDE, _LEAST = 192, 16


def blend_deeply(pixels: Array, outline: Array) -> None:
    """In place. The blend is found at a small size, and applied as a gain so that print stays sharp."""
    require("mobile.blend=deep", ("torch", "safetensors"))
    from specimen.generators.deep_blend import blending_gain

    region = bounds(outline).padded(max(bounds(outline).size) // 6).intersection(frame(pixels))
    area, inside = pixels[region.slices], silhouette(outline, region)
    width, height = (max(_LEAST, round(side * _SIDE / max(region.size))) for side in region.size)
    gain = blending_gain(resized(area, (width, height)), resized(inside, (width, height)) / 255)
    area[:] = as_uint8(
        area * (1 + (cv2.resize(gain, region.size) - 1) * (inside[..., None] / np.float32(255)))
    )
