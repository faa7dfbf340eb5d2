"""Tests whether rates differ by more than chance."""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import gammaln, softmax

from specimen.core.geometry import Array

LEVEL = 0.05
_SIGN_FLIPS, _FLIPS_AT_ONCE = 20_000, 2000


def p_higher(wrong: int, right: int, others_wrong: int, others_right: int) -> float:
    """Fisher's exact test, one-sided, that the first rate is the higher. (scipy.stats is slow to load.)"""
    moved = np.arange(-min(wrong, others_right), min(right, others_wrong) + 1)
    tables = np.array([wrong + moved, right - moved, others_wrong - moved, others_right + moved])
    return float(softmax(-gammaln(tables + 1).sum(axis=0))[moved >= 0].sum())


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
    cells = np.array([counts, images - counts])
    tables = np.rint(np.vstack([cells, cells.sum(axis=1, keepdims=True) - cells]) / effect).astype(int)
    return np.array([p_higher(*table) for table in tables.T.tolist()])


def people_in_each(parts: Array, people: Array) -> Array:
    """How many different people each part has."""
    number = int(parts.max()) + 1
    pairs = np.sort(people * number + parts)  # sorting is many times faster than `np.unique` here
    return np.bincount(pairs[np.diff(pairs, prepend=-1) > 0] % number)


def p_each_worse(changes: Array, rng: np.random.Generator) -> Array:
    """For each column, that its changes lean to the worse; corrected for all the columns.

    A row is one person's net number of images that got worse. If two versions differ by noise alone, each
    person's change could as well have had the other sign. So signs are flipped at random, and each column is
    set against the most extreme column of each flip (Westfall and Young's step-down test). Unlike Holm's
    correction this charges nothing for columns in which little changed, or which repeat each other.
    """
    spread = np.sqrt((changes**2).sum(axis=0))
    moved = np.flatnonzero(spread)
    moved = moved[np.argsort(changes[:, moved].sum(axis=0) / spread[moved])]
    scaled = (changes[:, moved] / spread[moved]).astype(np.float32)
    seen, beaten = scaled.sum(axis=0) - 1e-3, np.ones(len(moved))
    for _ in range(_SIGN_FLIPS // _FLIPS_AT_ONCE):
        signs = 2 * rng.integers(0, 2, (_FLIPS_AT_ONCE, len(changes)), np.int8).astype(np.float32) - 1
        beaten += (np.maximum.accumulate(signs @ scaled, axis=1) >= seen).sum(axis=0)
    p = np.ones(changes.shape[1])
    p[moved] = np.maximum.accumulate(beaten[::-1])[::-1] / (_SIGN_FLIPS + 1)
    return p


def holm(p: Array) -> Array:
    """Corrected so that the chance of any false finding among them all stays within the level."""
    order = np.argsort(p)
    corrected = np.empty(len(p))
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return corrected.clip(0, 1)
