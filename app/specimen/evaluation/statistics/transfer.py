"""Carries a detector's error rates from generated documents over to real ones.

A legend or a drawn face moves all scores of generated documents, so a threshold means something else there.
A few real bona fide scores show how far: the threshold is moved to the same place among the generated bona
fides, and the generated attacks are counted against that. What remains unknown is how far real forgeries
differ from ours. That error is a prior, which real attacks narrow where there are some.

Scores hold no NaN, and a higher one means attack.
"""

from dataclasses import dataclass

import numpy as np
import scipy  # its `stats` is slow to load, and loads at first use
from scipy.special import logit, xlogy

from specimen.core.geometry import Array
from specimen.evaluation.statistics.bootstrap import TAIL

LEAST_REAL = 10
_WIDEST = 0.7
_DRAWS = 1000
_SURE = 1e-6
_ANGLES = np.linspace(-0.6, np.pi / 2 + 0.6, 701)
"""Rates are handled as arcsin √rate, on which their errors are about the same size everywhere."""
_TRANSFER_ERROR = 0.09
"""On that scale; 5 points at a rate of 10%. docs/results.md has how often the intervals then hold."""
_ERROR_FOR_DISTANCE = 0.015
"""More of it, for each standard deviation between the real and the generated bona fide scores."""
_TAILS = 5


@dataclass(frozen=True)
class Sampled:
    """Scores of one class. Images of one person are much alike, so it is the people who count."""

    scores: Array
    people: int

    @classmethod
    def of_strangers(cls, scores: Array) -> "Sampled":
        return cls(scores, len(scores))

    def counts(self, chosen: Array) -> tuple[float, float]:
        """How many people's worth of images are chosen, and how many are not."""
        share = float(chosen.mean()) if len(chosen) else 0
        return share * self.people, (1 - share) * self.people


@dataclass(frozen=True)
class Estimate:
    rate: float
    interval: tuple[float, float]


class NoForecastError(Exception):
    """Its text says why, and what would help."""


def expected_bpcer(real: Sampled, threshold: float) -> Estimate:
    """From the real bona fides alone, with Jeffreys's interval: generated ones add nothing to these."""
    _need(real)
    rejected, accepted = real.counts(real.scores >= threshold)
    low, middle, high = scipy.stats.beta.ppf((TAIL, 0.5, 1 - TAIL), rejected + 0.5, accepted + 0.5).tolist()
    return Estimate(middle, (low if rejected else 0, high if accepted else 1))


def expected_apcer(
    genuine: Sampled, attacks: Sampled, real: Sampled, real_attacks: Sampled, threshold: float, seed: int
) -> Estimate:
    """For one kind of attack. `genuine` and `attacks` are generated; there may be no `real_attacks`."""
    rates = np.sin(_ANGLES.clip(0, np.pi / 2)) ** 2
    try:
        belief = _prior(genuine, attacks, real, threshold, np.random.default_rng(seed))
    except NoForecastError:
        if real_attacks.people < LEAST_REAL:
            raise
        belief = (np.abs(_ANGLES - np.pi / 4) < np.pi / 4 + 0.01).astype(float)
    missed, caught = real_attacks.counts(real_attacks.scores < threshold)
    evidence = xlogy(missed, rates) + xlogy(caught, 1 - rates)
    belief = (belief * np.exp(evidence - evidence.max())).cumsum()
    low, middle, high = rates[np.searchsorted(belief, belief[-1] * np.array([TAIL, 0.5, 1 - TAIL]))].tolist()
    if high - low > _WIDEST:
        raise NoForecastError(
            "the interval of APCER would span most of the scale; add real images, or generate more"
        )
    return Estimate(middle, (low, high))


def _need(real: Sampled) -> None:
    if real.people < LEAST_REAL:
        raise NoForecastError(
            f"it needs real bona fide scores of {LEAST_REAL} people, and has {real.people}; add more"
        )


def _prior(
    genuine: Sampled, attacks: Sampled, real: Sampled, threshold: float, rng: np.random.Generator
) -> Array:
    """The weight of each of _ANGLES, before any real attack is seen."""
    _need(real)
    if genuine.people < LEAST_REAL or not attacks.people:
        raise NoForecastError(
            f"it needs generated attacks, and bona fides of {LEAST_REAL} people; generate more"
        )
    if any(
        np.unique(one.scores, return_counts=True)[1].max() > len(one.scores) / 2 for one in (genuine, real)
    ):
        raise NoForecastError(
            "most bona fide scores are the same, so they cannot be lined up; add real attacks"
        )
    parts = [genuine.scores, attacks.scores, real.scores, np.array([threshold])]
    if all(part.min() >= 0 and part.max() <= 1 for part in parts):
        parts = [logit(part.clip(_SURE, 1 - _SURE)) for part in parts]
    ours, forged, theirs, (limit,) = parts
    moved = _moved(ours, Sampled(theirs, real.people), limit, rng)
    angles = np.arcsin(np.sqrt(np.searchsorted(np.sort(forged), moved) / len(forged)))
    distance = abs(ours.mean() - theirs.mean()) / (np.sqrt((ours.var() + theirs.var()) / 2) + _SURE)
    chance = 1 / (4 * attacks.people) + 1 / (4 * genuine.people)
    error = np.sqrt(_TRANSFER_ERROR**2 + (_ERROR_FOR_DISTANCE * distance) ** 2 + chance)
    places, counts = np.unique(angles.round(2), return_counts=True)
    return scipy.stats.t.pdf((_ANGLES[:, None] - places) / error, _TAILS) @ counts


def _moved(ours: Array, real: Sampled, threshold: float, rng: np.random.Generator) -> Array:
    """Draws of where the threshold lies among generated scores: by mean and spread, and by its quantile.

    The quantile assumes nothing of the scores' shape, but says little beyond the last real score.
    """
    theirs, count = real.scores, real.people
    middles = theirs.mean() + theirs.std() * rng.standard_t(count - 1, _DRAWS) / np.sqrt(count - 1)
    ratio = np.log((ours.std() + _SURE) / (theirs.std() + _SURE))
    trusted = ratio**2 / (ratio**2 + 2 / count)  # a spread from few scores is mostly chance
    stretches = np.exp(trusted * ratio + rng.normal(0, np.sqrt(0.5 / count), _DRAWS))
    moved = ours.mean() + (threshold - middles) * stretches
    rejected, accepted = real.counts(theirs >= threshold)
    if rejected and accepted:
        return np.append(moved, np.quantile(ours, rng.beta(accepted + 0.5, rejected + 0.5, _DRAWS)))
    return moved
