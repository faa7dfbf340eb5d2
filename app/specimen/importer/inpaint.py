"""Makes up the artwork that no sample shows."""

import cv2
import numpy as np
from scipy import fft

from specimen.core.geometry import Array, frame
from specimen.core.pixels import as_uint8, grey
from specimen.importer.ink import closed, grown, pieces

_CONTEXT, _EDGE = 48, 7
_TRUST = 3
_ROUNDS = 24
_GRAIN = 0.5
"""Of the surroundings' own: made-up grain looks right, but takes each pixel further from the truth."""


def spread(values: Array, known: Array, sigma: float) -> Array:
    """The known pixels' smooth colour, everywhere: each level of a pyramid fills the one below."""
    weight = known.astype(np.float32)
    level = cv2.GaussianBlur(np.dstack([values * weight[..., None], weight]), (0, 0), sigma)
    levels = []
    while True:
        # A few known pixels speak for their whole neighbourhood, so that near ones outweigh many far ones.
        level = level * np.minimum(_TRUST, 1 / (level[..., 3:] + 1e-9))
        levels.append(level)
        if max(level.shape[:2]) <= 2:
            break
        level = cv2.pyrDown(level)
    colour = level[..., :3] / (level[..., 3:] + 1e-9)
    for level in reversed(levels[:-1]):
        colour = level[..., :3] + (1 - level[..., 3:]) * cv2.pyrUp(colour, dstsize=level.shape[1::-1])
    return colour


def surrounding_colour(pixels: Array, hole: Array, paper: Array, sigma: float) -> Array:
    """What the hole's own edge suggests for it. A dark band a little further off has no say."""
    return spread(pixels, paper & grown(hole, _EDGE), sigma)


def inpaint(pixels: Array, hole: Array, paper: Array, sigma: float) -> Array:
    """The picture with its hole filled: smooth colour, the regular pattern around it, and grain.

    Only pixels marked as `paper` are read. Those inside the hole give nothing finer than `sigma` of colour.
    """
    colour, around, filled = surrounding_colour(pixels, hole, paper, sigma), paper & ~hole, pixels.copy()
    levels, weight = grey(pixels).astype(np.float32), around.astype(np.float32)
    total, share = (cv2.GaussianBlur(one, (0, 0), sigma) for one in (levels * weight, weight))
    texture = levels - total / (share + 1e-6)
    rng = np.random.default_rng(0)
    labels, parts = pieces(closed(hole, 25, 5))
    for number, part in enumerate(parts, 1):
        window = part.padded(_CONTEXT).intersection(frame(pixels)).slices
        wanted = hole[window] & (labels[window] == number)
        made = colour[window] + _continued(texture[window], around[window], rng)[..., None]
        filled[window][wanted] = as_uint8(made[wanted])
    return filled


def _continued(texture: Array, known: Array, rng: np.random.Generator) -> Array:
    """The few strong waves that explain the known texture, and noise with the spectrum of what is left."""
    if known.sum() < 100:
        return np.zeros_like(texture)
    limit = 4 * np.median(np.abs(texture[known])) + 1
    known = known & ~grown(known & (np.abs(texture) > 2 * limit), 1)  # edges are no texture
    height, width = texture.shape
    shape = fft.next_fast_len(height + 16, True), fft.next_fast_len(width + 16, True)
    seen, given = np.zeros(shape, bool), np.zeros(shape, np.float32)
    seen[:height, :width], given[:height, :width] = known, texture.clip(-limit, limit) * known
    strength = np.abs(fft.rfft2(given))
    # Each wave must stand out from those of like frequency, since smooth blotches are strong but not regular.
    usual = cv2.blur(strength, (15, 15)) + 1e-3
    pattern = np.zeros_like(given)
    for least in np.geomspace(max((strength / usual).max(), 4), 3.2, _ROUNDS):
        waves = fft.rfft2(np.where(seen, given, pattern))
        pattern = fft.irfft2(waves * (np.abs(waves) > least * usual), shape)
    power = cv2.blur(np.abs(fft.rfft2((given - pattern) * seen)) ** 2, (9, 9)).clip(0) / max(seen.sum(), 1)
    grain = fft.irfft2(fft.rfft2(rng.standard_normal(shape, np.float32)) * np.sqrt(power), shape)
    return (pattern + _GRAIN * grain)[:height, :width]
