"""The search around the direct fits."""

import math
from collections.abc import Callable, Sequence
from dataclasses import asdict
from operator import itemgetter

from pydantic import BaseModel, Field

from specimen.core.distributions import Choice
from specimen.core.geometry import Array
from specimen.core.randomness import stream
from specimen.tuning.choices import Fit, Parameters
from specimen.tuning.judge import Judge
from specimen.tuning.objective import Objective
from specimen.tuning.optimisers import OPTIMISERS
from specimen.tuning.samples import Sample
from specimen.tuning.settings import Search
from specimen.tuning.space import Space

_PRICE_OF_DRIFT = 0.02
"""Without a price, a parameter that the guides hardly see would wander from its direct fit by chance."""


class Trial(BaseModel):
    number: int = Field(description="0 is the direct fits alone")
    samples: int
    changes: dict[str, Choice] = Field(description="From the direct fits")
    objective: float | None = Field(description="Null where a guide gave no score")
    ssim: float
    refused: bool = Field(False, description="It made forgeries harder to detect than the samples' are")
    mismatch: dict[str, float] = Field({})
    consistency: dict[str, float]
    score_gap: dict[str, float]


def usual_trials(spaces: Sequence[Space]) -> int:
    axes = sum(len(space.start) for space in spaces)
    return min(max(4 * axes, 8), 32) if axes else 0


class Searcher:
    """Twins keep their class's compression here. Without it, a guide that goes by compression could be
    met only by spoiling something else.

    A trial is refused if its forgeries fall further short of the samples' in how easily the guides detect
    them than those of the direct fits do. So no search can make forgeries harder than the samples'.
    """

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
        self._known: dict[tuple[str, tuple[int, ...]], tuple[Trial, float]] = {}
        self._shortfall: float | None = None
        self.best = self._try({}, samples)[0]

    def search(self, spaces: Sequence[Space], method: Search, trials: int, seed: int) -> Fit:
        axes = sum(len(space.start) for space in spaces)
        for stage, space in enumerate(spaces):
            share = round(trials * len(space.start) / axes)
            trials, axes = trials - share, axes - len(space.start)
            if share:
                self._search(space, method, share, seed, stage)
        return self._fit.changed(self.best.changes)

    def _search(self, space: Space, method: Search, trials: int, seed: int, stage: int) -> None:
        """What all documents share is searched on the bona fide samples, which halves the cost."""
        kept, start, samples = self.best.changes, space.start, self._samples
        if not space.of_attacks:
            samples = [sample for sample in samples if not sample.attack] or samples
        tried = [(self._try(kept, samples)[0], 0.0)]
        price = _PRICE_OF_DRIFT * sum(self._objective.guide_weights)

        def evaluate(point: Array, share: float) -> float:
            changes = {} if point is start else space.choices(point)
            trial, worth = self._try(kept | changes, samples[: max(1, int(share * len(samples)))])
            tried.append((trial, price * space.drift(point)))
            return worth - tried[-1][1]

        OPTIMISERS[method](evaluate, start, trials, len(samples), stream(seed, "search", stage))
        whole = [(_merit(trial) - cost, trial) for trial, cost in tried if trial.samples == len(samples)]
        winner = self._try(max(whole, key=itemgetter(0))[1].changes, self._samples)[0]
        self.best = max(self.best, winner, key=_merit)

    def _try(self, changes: Parameters, samples: Sequence[Sample]) -> tuple[Trial, float]:
        """The trial, and its worth to the optimiser."""
        if (key := (repr(changes), tuple(sample.number for sample in samples))) not in self._known:
            fit, guides = self._fit.changed(changes), self._objective.guides
            pairs = self._judge.pairs(samples, fit, True, guides, forged_looks=not guides)
            value = asdict(self._objective.value(pairs))
            self._shortfall = value["shortfall"] if self._shortfall is None else self._shortfall
            excess = max(0, value.pop("shortfall") - self._shortfall) / max(len(guides), 1)
            worth = value.pop("smooth") - excess
            value["objective"] = value["objective"] if math.isfinite(value["objective"]) else None
            trial = Trial(
                number=len(self.trials), samples=len(samples), changes=changes, refused=excess > 1e-9, **value
            )
            self._known[key] = trial, worth
            self.trials.append(trial)
            self._tried(trial)
        return self._known[key]


def _merit(trial: Trial) -> float:
    return -math.inf if trial.objective is None or trial.refused else trial.objective
