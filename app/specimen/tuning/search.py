"""The search around the direct fits."""

import math
from collections.abc import Callable, Sequence
from dataclasses import asdict

from pydantic import BaseModel, Field

from specimen.core.distributions import Scalar
from specimen.core.geometry import Array
from specimen.core.randomness import stream
from specimen.tuning.choices import Fit
from specimen.tuning.judge import Judge
from specimen.tuning.objective import Objective
from specimen.tuning.optimisers import OPTIMISERS
from specimen.tuning.samples import Sample
from specimen.tuning.settings import Search
from specimen.tuning.space import Space


class Trial(BaseModel):
    number: int = Field(description="0 is the direct fits alone")
    samples: int
    changes: dict[str, Scalar] = Field(description="From the direct fits")
    objective: float | None = Field(description="Null where a guide gave no score")
    ssim: float
    consistency: dict[str, float]
    score_gap: dict[str, float]


def usual_trials(spaces: Sequence[Space]) -> int:
    axes = sum(len(space.start) for space in spaces)
    return min(max(4 * axes, 8), 40) if axes else 0


class Searcher:
    """Twins keep their class's compression here. Without it, a guide that goes by compression could be
    met only by spoiling something else."""

    def __init__(
        self,
        samples: Sequence[Sample],
        fit: Fit,
        objective: Objective,
        judge: Judge,
        tried: Callable[[Trial], None],
    ) -> None:
        self._samples, self._fit, self._objective, self._judge, self._tried = (
            samples,
            fit,
            objective,
            judge,
            tried,
        )
        self.trials: list[Trial] = []
        self._worths: dict[tuple[str, int], float] = {}
        self._try({}, len(samples))

    @property
    def best(self) -> Trial:
        """Of those on all samples; the earliest among equals."""
        whole = [trial for trial in self.trials if trial.samples == len(self._samples)]
        return max(whole, key=lambda trial: -math.inf if trial.objective is None else trial.objective)

    def search(self, spaces: Sequence[Space], method: Search, trials: int, seed: int) -> Fit:
        axes = sum(len(space.start) for space in spaces)
        for stage, space in enumerate(spaces):
            share = round(trials * len(space.start) / axes)
            trials, axes = trials - share, axes - len(space.start)
            if share:
                self._search(space, method, share, seed, stage)
        return self._fit.changed(self.best.changes)

    def _search(self, space: Space, method: Search, trials: int, seed: int, stage: int) -> None:
        kept, start = self.best.changes, space.start

        def evaluate(point: Array, share: float) -> float:
            changes = {} if point is start else space.choices(point)
            return self._try(kept | changes, max(1, int(share * len(self._samples))))

        OPTIMISERS[method](evaluate, start, trials, len(self._samples), stream(seed, "search", stage))

    def _try(self, changes: dict[str, Scalar], count: int) -> float:
        if (key := (repr(changes), count)) not in self._worths:
            pairs = self._judge.pairs(
                self._samples[:count], self._fit.changed(changes), True, self._objective.guides
            )
            value = asdict(self._objective.value(pairs))
            self._worths[key] = value.pop("smooth")
            value["objective"] = value["objective"] if math.isfinite(value["objective"]) else None
            self.trials.append(Trial(number=len(self.trials), samples=count, changes=changes, **value))
            self._tried(self.trials[-1])
        return self._worths[key]
