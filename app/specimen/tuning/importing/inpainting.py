"""Makes up the artwork that no sample shows."""

import cv2
import numpy as np
from scipy import fft

from specimen.core.geometry import Array, frame
from specimen.core.pixels import as_uint8, grey
from specimen.tuning.importing.ink import closed, grown, pieces

_CONTEXT = 48
_ROUNDS = 24
_GRAIN = 0.7
"""Of the surroundings' own. Grain that matched it in strength would still differ in every pixel."""


def spread(values: Array, known: Array, sigma: float) -> Array:
    """The known pixels' smooth colour, everywhere: each level of a pyramid fills the gaps of the one below."""
    weight = known.astype(np.float32)
    levels = [cv2.GaussianBlur(np.dstack([values * weight[..., None], weight]), (0, 0), sigma)]
    while max(levels[-1].shape[:2]) > 2:
        levels.append(cv2.pyrDown(levels[-1]))
    colour = np.zeros_like(levels[-1][..., :3])
    for level in reversed(levels):
        if colour.shape != level[..., :3].shape:
            colour = cv2.pyrUp(colour, dstsize=level.shape[1::-1])
        share = level[..., 3:]
        trust = (5 * share).clip(0, 1) if level is not levels[-1] else np.float32(1)
        colour = trust * level[..., :3] / (share + 1e-9) + (1 - trust) * colour
    return colour


def inpaint(pixels: Array, hole: Array, paper: Array, sigma: float) -> Array:
    """The picture with its hole filled: smooth colour, the regular pattern around it, and grain.

    Only pixels marked as `paper` are read. Those inside the hole give nothing finer than `sigma` of colour.
    """
    colour = spread(pixels, paper, sigma)
    texture = grey(pixels) - grey(colour)
    around, filled = paper & ~hole, pixels.copy()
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
