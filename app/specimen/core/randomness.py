"""Named random streams. A draw depends on its seed and names alone, never on what was drawn before."""

from hashlib import blake2b

import numpy as np

_MASK = 2**64 - 1


def derive(seed: int, *names: str | int) -> int:
    """A new 64-bit seed for the part of the work that `names` identify."""
    return int.from_bytes(blake2b(repr((seed, names)).encode(), digest_size=8).digest(), "little")


def unit(seed: int, *names: str | int) -> float:
    """One number strictly between 0 and 1."""
    return ((derive(seed, *names) >> 12) + 0.5) / 2**52


def stream(seed: int, *names: str | int) -> np.random.Generator:
    """A generator of its own for one stage."""
    return np.random.Generator(np.random.SFC64(derive(seed, *names)))


def shuffled(index: int, size: int, seed: int) -> int:
    """Where a seeded shuffle of `range(size)` sends `index`, without making the whole shuffle."""
    half = max(2, ((size - 1).bit_length() + 1) // 2)
    mask = (1 << half) - 1
    while True:  # a Feistel network permutes a power of four; walk its cycle until back inside the range
        left, right = index >> half, index & mask
        for step in range(1, 7):
            mixed = ((right + seed + step * 0x9E3779B97F4A7C15) * 0xBF58476D1CE4E5B9) & _MASK
            mixed = ((mixed ^ (mixed >> 29)) * 0x94D049BB133111EB) & _MASK
            left, right = right, left ^ ((mixed >> 40) & mask)
        index = (left << half) | right
        if index < size:
            return index
