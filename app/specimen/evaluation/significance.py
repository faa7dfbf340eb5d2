"""Tests whether rates differ by more than chance."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from scipy.stats import hypergeom

from specimen.core.geometry import Array

LEVEL = 0.05


def p_higher(count: ArrayLike, images: ArrayLike, others_count: ArrayLike, others: ArrayLike) -> Array:
    """Fisher's exact test, one-sided, that the first rate is the higher."""
    counts = np.add(count, others_count)
    return hypergeom.sf(np.subtract(count, 1), np.add(images, others), counts, images)


def p_each_higher(marked: Array, parts: Array, people: Array) -> Array:
    """For each part, that its rate is above the others'. Every part, from 0 up, has an image.

    One person's images tend to err together, so counts are first divided by how much that widens the spread
    of the difference (the Rao-Scott correction).
    """
    images, counts = np.bincount(parts), np.bincount(parts, marked)
    share, residual = images / len(parts), marked - marked.mean()
    squares = np.bincount(parts, residual**2)
    apart = (1 - share) ** 2 * squares + share**2 * (squares.sum() - squares)
    sums, totals = csr_array((residual, (people, parts))), np.bincount(people, residual)
    together = sums.power(2).sum(axis=0) - 2 * share * (totals @ sums) + share**2 * (totals @ totals)
    effect = np.maximum(1, together / np.maximum(apart, 1e-300))
    wrong, right, others_wrong, others_right = (
        np.rint(cell / effect).astype(int)
        for cell in (counts, images - counts, counts.sum() - counts, (~marked).sum() - (images - counts))
    )
    return np.nan_to_num(p_higher(wrong, wrong + right, others_wrong, others_wrong + others_right), nan=1)


def holm(p: Array) -> Array:
    """Corrected so that the chance of any false finding among them all stays within the level."""
    order = np.argsort(p)
    corrected = np.empty(len(p))
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return corrected.clip(0, 1)
