"""Fresh noise, quickly. Nothing is stored, so nothing repeats from one picture to the next."""

from functools import cache
from statistics import NormalDist

import cv2
import numpy as np

from specimen.core.geometry import Array, Size


@cache
def normal_levels() -> Array:
    """What each value of a random byte stands for, in standard deviations."""
    levels = np.array([NormalDist().inv_cdf((i + 0.5) / 256) for i in range(256)], np.float32)
    return levels / levels.std()


def random_bytes(rng: np.random.Generator, *shape: int) -> Array:
    count = int(np.prod(shape))
    return rng.bit_generator.random_raw(count // 8 + 1).view(np.uint8)[:count].reshape(shape)


def grain(rng: np.random.Generator, size: Size, sd: float) -> Array:
    """Gaussian noise as int8."""
    table = np.clip(np.round(normal_levels() * sd), -127, 127).astype(np.int8)
    return cv2.LUT(random_bytes(rng, size[1], size[0]), table)


def clouds(rng: np.random.Generator, size: Size, cells: int, octaves: int = 3) -> Array:
    """Smooth float noise with a standard deviation near 1, and about `cells` features across."""
    total = np.zeros(size[::-1], np.float32)
    for octave in range(octaves):
        across = cells * 2**octave + 1
        coarse = rng.standard_normal((max(2, across * size[1] // size[0]), across), np.float32)
        total += cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC) * 0.55**octave
    return total
