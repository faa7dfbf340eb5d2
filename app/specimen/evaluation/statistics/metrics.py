"""Error rates by ISO/IEC 30107-3, exact where scores tie.

A higher score means attack, and a score at or above the threshold is called an attack. NaN is a non-response,
and is a rejection at every threshold, as in use; for the standard's own figures, leave those images out.
`attack` is a boolean for each score; `kinds` names each attack's kind, in text or in numbers, and without it
all attacks are of one kind.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from specimen.core.geometry import Array

APCER_LIMITS = {"bpcer10": 0.10, "bpcer20": 0.05, "bpcer100": 0.01}
AV_RANK_WEIGHTS = {"bpcer10": 0.2, "bpcer20": 0.3, "bpcer100": 0.5}
BPCER_LIMIT = 0.01
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Measures:
    """What needs no threshold. All but `auc`, `audet` and `pooled_eer` are of the worst attack kind."""

    eer: float
    auc: float
    bpcer10: float
    bpcer20: float
    bpcer100: float
    av_rank: float
    pooled_eer: float
    apcer_at_bpcer1: float
    audet: float


@dataclass(frozen=True)
class Curve:
    """Two error rates along the last axis, from rejecting everything (0, 1) to accepting everything (1, 0).

    Place `i + 1` is the threshold at level `i`. Other axes are resamples.
    """

    apcer: Array
    bpcer: Array

    @classmethod
    def through(cls, apcer: Array, bpcer: Array) -> "Curve":
        ends = [(0, 0)] * (apcer.ndim - 1) + [(1, 1)]
        return cls(np.pad(apcer, ends, constant_values=(0, 1)), np.pad(bpcer, ends, constant_values=(1, 0)))

    def crossing(self) -> Array:
        """The first place where APCER has reached BPCER."""
        return (self.apcer >= self.bpcer).argmax(axis=-1)

    def last_within(self, limit: float) -> Array:
        """The last place whose APCER is at most the limit."""
        return (self.apcer <= limit + _ROUNDING).sum(axis=-1) - 1

    def first_within(self, limit: float) -> Array:
        """The first place whose BPCER is at most the limit."""
        return (self.bpcer <= limit + _ROUNDING).argmax(axis=-1)

    def eer(self) -> Array:
        """Where the straight line between two neighbouring thresholds has equal rates."""
        after = self.crossing()
        a0, a1, b0, b1 = (_at(rate, p) for rate in (self.apcer, self.bpcer) for p in (after - 1, after))
        return a0 + (a1 - a0) * (b0 - a0) / ((b0 - a0) + (a1 - b1))

    def bpcer_within(self, limit: float) -> Array:
        return _at(self.bpcer, self.last_within(limit))

    def auc(self) -> Array:
        """The chance that an attack scores above a bona fide; a tie counts half."""
        return np.clip(1 - np.trapezoid(self.bpcer, self.apcer, axis=-1), 0, 1)

    def errors(self) -> dict[str, Array]:
        """The measures whose value on the worst APCER is their highest over the kinds."""
        return {
            "eer": self.eer(),
            "apcer_at_bpcer1": _at(self.apcer, self.first_within(BPCER_LIMIT)),
            **{name: self.bpcer_within(at) for name, at in APCER_LIMITS.items()},
        }


@dataclass(frozen=True)
class Ladder:
    """Scores as their places among the distinct scores, so that one sort serves every count."""

    levels: Array
    places: Array
    """A non-response has the place `len(levels)`."""

    @classmethod
    def of(cls, scores: ArrayLike) -> "Ladder":
        levels, places = np.unique(np.asarray(scores, float), return_inverse=True, equal_nan=True)
        return cls(levels[~np.isnan(levels)], places)

    def counts(self, chosen: Array) -> Array:
        return np.bincount(self.places[chosen], minlength=len(self.levels) + 1)

    def apcer(self, chosen: Array) -> Array:
        counts = self.counts(chosen)
        return accepted(counts) / counts.sum()

    def bpcer(self, chosen: Array) -> Array:
        counts = self.counts(chosen)
        return rejected(counts) / counts.sum()

    def threshold(self, level: int) -> float:
        """Midway down to the level below, which gives the same verdicts with a margin for new scores."""
        if level >= len(self.levels):
            return float(np.nextafter(self.levels[-1], np.inf))
        below, at = self.levels[max(level - 1, 0)], self.levels[max(level, 0)]
        middle = below / 2 + at / 2
        return float(middle if middle > below else at)


def accepted(counts: Array) -> Array:
    """Attacks let through at each level and above the last, from counts that end with the non-responses."""
    return np.pad(counts[..., :-1].cumsum(axis=-1), [(0, 0)] * (counts.ndim - 1) + [(1, 0)])


def rejected(counts: Array) -> Array:
    """The same for bona fides that are turned away."""
    return counts[..., ::-1].cumsum(axis=-1)[..., ::-1]


def wrong(scores: Array, attack: Array, threshold: float) -> Array:
    """Whether each image gets the wrong verdict."""
    return (scores < threshold) == attack


def av_rank(errors: dict[str, Array]) -> Array:
    return np.sum([weight * errors[name] for name, weight in AV_RANK_WEIGHTS.items()], axis=0)


def measure(scores: ArrayLike, attack: ArrayLike, kinds: ArrayLike | None = None) -> Measures:
    """Both classes must be present."""
    ladder, attacks = Ladder.of(scores), np.asarray(attack, bool)
    of_kinds = _each_kind(attacks, kinds)
    bpcer = ladder.bpcer(~attacks)
    pooled = Curve.through(ladder.apcer(attacks), bpcer)
    return worst_of([Curve.through(ladder.apcer(chosen), bpcer).errors() for chosen in of_kinds], pooled)


def worst_of(each: list[dict[str, Array]], pooled: Curve) -> Measures:
    """From the errors on each attack kind, and the curve of all kinds together."""
    worst = {name: np.max([errors[name] for errors in each]) for name in each[0]}
    return Measures(
        **{name: float(value) for name, value in worst.items()},
        av_rank=float(av_rank(worst)),
        auc=float(pooled.auc()),
        audet=1 - float(pooled.auc()),
        pooled_eer=float(pooled.eer()),
    )


def choose_threshold(
    scores: ArrayLike, attack: ArrayLike, kinds: ArrayLike | None = None, apcer: float | None = None
) -> float:
    """The best threshold whose worst APCER is at most `apcer`; without it, the one nearest to equal rates.

    Only the images that have a score count, since no threshold changes the others.
    """
    values = np.asarray(scores, float)
    answered = ~np.isnan(values)
    ladder, attacks = Ladder.of(values[answered]), np.asarray(attack, bool)[answered]
    worst = np.zeros(len(ladder.levels) + 1)
    for chosen in _each_kind(attacks, None if kinds is None else np.asarray(kinds)[answered]):
        np.maximum(worst, ladder.apcer(chosen), out=worst)
    bpcer = ladder.bpcer(~attacks)
    if apcer is not None:
        return ladder.threshold(int(Curve.through(worst, bpcer).last_within(apcer)) - 1)
    larger = np.maximum(worst, bpcer)
    return ladder.threshold(int(np.where(larger == larger.min(), worst + bpcer, np.inf).argmin()))


def _each_kind(attacks: Array, kinds: ArrayLike | None) -> list[Array]:
    if attacks.all() or not attacks.any():
        raise ValueError("error rates need both bona fides and attacks")
    places = np.flatnonzero(attacks)
    if kinds is None:
        return [places]
    names = np.asarray(kinds)[places]
    return [places[names == name] for name in np.unique(names)]


def _at(rates: Array, places: Array) -> Array:
    return np.take_along_axis(rates, np.asarray(places)[..., None], axis=-1)[..., 0]
