"""Two ways to look for the best point of the unit cube at the same cost."""

import math
from collections.abc import Callable

import numpy as np

from specimen.core.geometry import Array

Evaluate = Callable[[Array, float], float]
"""A point's worth, measured on a share of the samples. It may be NaN."""
_HALVING = 3


def bayes(evaluate: Evaluate, start: Array, trials: int, _: int, rng: np.random.Generator) -> None:
    """Gaussian-process optimisation. The start costs nothing: it has been tried."""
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
    for trial in range(trials + 1):
        point = rng.random(len(start)) if trial else start
        if len(worths) > max(2, trials // 4):
            suggestion = optimiser.suggest()
            suggested = np.array([suggestion[name] for name in names], float)
            if min(np.abs(suggested - other).max() for other in tried) > 0.01:
                point = suggested
        worth = evaluate(point, 1)
        tried.append(point)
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
