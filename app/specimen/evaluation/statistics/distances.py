"""How far apart two sets of feature vectors are."""

import numpy as np

from specimen.core.geometry import Array

_ROWS_AT_ONCE = 1000


def fid(first: Array, second: Array) -> float:
    """The Fréchet distance between Gaussians fitted to the two (Heusel et al., 2017)."""
    scaled = ((x - x.mean(axis=0)) / np.sqrt(len(x) - 1) for x in (first, second))
    a, b = (np.asarray(np.linalg.qr(x, mode="r")) for x in scaled)
    # With covariances aᵀa and bᵀb, the trace of their product's root is this sum, however few the rows.
    root = np.linalg.svd(a @ b.T, compute_uv=False).sum()
    shift = first.mean(axis=0) - second.mean(axis=0)
    return max(0.0, float(shift @ shift + (a**2).sum() + (b**2).sum() - 2 * root))


def kid(features: Array, in_first: Array) -> Array:
    """The unbiased squared MMD with a cubic kernel (Bińkowski et al., 2018), for many divisions at once.

    Each column of `in_first` divides the rows of `features` into two sets.
    """
    first = in_first.astype(float)
    to_first, to_all = np.empty_like(first), np.empty((len(features), 1))
    for start in range(0, len(features), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        kernel = (features[rows] @ features.T / features.shape[1] + 1) ** 3
        np.fill_diagonal(kernel[:, start:], 0)
        to_first[rows], to_all[rows] = kernel @ first, kernel.sum(axis=1, keepdims=True)
    second, to_second = 1 - first, to_all - to_first
    m, n = first.sum(axis=0), second.sum(axis=0)
    within = (first * to_first).sum(axis=0) / (m * (m - 1)) + (second * to_second).sum(axis=0) / (n * (n - 1))
    return within - 2 * (first * to_second).sum(axis=0) / (m * n)
