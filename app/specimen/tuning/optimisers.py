"""Two ways to look for the best point of the unit cube at the same cost."""

import math
from collections.abc import Callable

import numpy as np

from specimen.core.geometry import Array

Evaluate = Callable[[Array, float], float]
"""A point's worth, measured on a share of the samples. It may be NaN."""
_HALVING = 3
_STEP = 0.25


def bayes(evaluate: Evaluate, start: Array, trials: int, _: int, rng: np.random.Generator) -> None:
    """Gaussian-process optimisation. The start costs nothing: it has been tried.

    The direct fits are seldom far off, so a random point, which moves every axis, is nearly always worse.
    The first trials therefore move one axis at a time, from the best point so far.
    """
    from bayes_opt import BayesianOptimization, acquisition

    names = [f"{axis:03}" for axis in range(len(start))]
    optimiser = BayesianOptimization(
        None,
        dict.fromkeys(names, (0.0, 1.0)),
        acquisition.UpperConfidenceBound(kappa=1.3),  # few trials leave little for exploring
        random_state=int(rng.integers(2**31)),
        verbose=0,
    )
    optimiser.set_gp_params(
        alpha=0.02, n_restarts_optimizer=1
    )  # verdicts jump, which a smooth model sees as noise
    tried: list[Array] = []
    worths: list[float] = []
    best, axes = start, _STEP * np.eye(len(start))
    steps = [sign * axis for sign in (1, -1) for axis in axes][: max(2, 2 * trials // 3)][::-1]
    for trial in range(trials + 1):
        point = start
        if trial and (steps or len(worths) < 2):
            point = np.clip(best + steps.pop(), 0, 1) if steps else start
        elif trial:
            suggestion = optimiser.suggest()
            point = np.array([suggestion[name] for name in names], float)
        if trial and min(np.abs(point - other).max() for other in tried) <= 0.01:
            point = rng.random(len(start))
        worth = evaluate(point, 1)
        tried.append(point)
        if worth > max(worths, default=-math.inf):
            best = point
        if math.isfinite(worth) or worths:  # a failed trial counts as the worst so far
            worths.append(worth if math.isfinite(worth) else min(worths))
            optimiser.register(dict(zip(names, point, strict=True)), worths[-1])


def hyperband(evaluate: Evaluate, start: Array, trials: int, samples: int, rng: np.random.Generator) -> None:
    """Successive halving over the number of samples, in brackets (Li et al., 2018)."""
    deepest, left = int(math.log(max(samples / 4, 1), _HALVING)), float(trials)
    while left >= 1:
        for depth in range(deepest, -1, -1):
            count = math.ceil((deepest + 1) / (depth + 1) * _HALVING**depth)
            while count and _cost(count, depth) > left:
                count -= 1
            if not count:
                continue
            left -= _cost(count, depth)
            points = list(rng.random((count, len(start))))
            for rung in range(depth, -1, -1):
                worths = np.nan_to_num([evaluate(point, _HALVING**-rung) for point in points], nan=-np.inf)
                points = [points[best] for best in np.argsort(-worths)[: max(1, len(points) // _HALVING)]]


def _cost(count: int, depth: int) -> float:
    """In trials on all samples. A point that goes up a rung keeps the twins that it has."""
    shares = np.diff([0, *(float(_HALVING) ** -rung for rung in range(depth, -1, -1))])
    return float(sum(max(1, count // _HALVING**step) * share for step, share in enumerate(shares))) - 1e-9


OPTIMISERS = {"bayes": bayes, "hyperband": hyperband}
