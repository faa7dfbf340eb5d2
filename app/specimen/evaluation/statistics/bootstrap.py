"""Intervals by resampling people.

Each resample gives every person a random weight (the Bayesian bootstrap), so no class is ever empty. One
imaginary person is added, judged rightly for the lower end and wrongly for the upper. For independent images
at a fixed threshold that is exactly the Clopper-Pearson interval, so it stays honest at zero errors.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from specimen.core.geometry import Array
from specimen.core.randomness import stream
from specimen.evaluation.results import Interval, Rate
from specimen.evaluation.statistics.metrics import (
    APCER_LIMITS,
    BPCER_LIMIT,
    Curve,
    Ladder,
    accepted,
    rejected,
)

CONFIDENCE = 0.95
TAIL = (1 - CONFIDENCE) / 2
_MOST_GROUPS = 1000
_MOST_LEVELS = 800
_BIN_GROWTH = 1.15


@dataclass(frozen=True)
class Draws:
    """Resampled values of the highest of several quantities: a row for each, a column for each resample."""

    low: Array
    high: Array

    @classmethod
    def highest(cls, several: Sequence["Draws"]) -> "Draws":
        return cls(np.vstack([one.low for one in several]), np.vstack([one.high for one in several]))

    @classmethod
    def combined(cls, formula: Callable[..., Array], *parts: "Draws") -> "Draws":
        """A formula that rises with each of its parts."""
        return cls(formula(*(part.low for part in parts)), formula(*(part.high for part in parts)))

    def complement(self) -> "Draws":
        return Draws(1 - self.high, 1 - self.low)

    def row(self, place: int) -> "Draws":
        return Draws(self.low[place, None], self.high[place, None])

    def interval(self, estimate: float) -> Interval:
        # The highest of each resample would be biased upwards. Bound each row instead: the lower end needs
        # all rows' bounds to hold at once, the upper end only that of the row that is truly highest.
        low = np.quantile(self.low, TAIL / len(self.low), axis=1).max()
        high = np.quantile(self.high, 1 - TAIL, axis=1).max()
        return float(np.clip(low, 0, estimate)), float(np.clip(high, estimate, 1))

    def rate(self, count: int, images: int) -> Rate:
        return Rate(rate=count / images, interval=self.interval(count / images), count=count, images=images)

    def least_lead(self, other: "Draws", tail: float) -> float:
        """A lower bound on this less the other, which was drawn with the same weights."""
        tail /= len(self.low)
        return max(float(np.quantile(row - other.high, tail, axis=1).min()) for row in self.low)


class Resampler:
    """One set of weights for all detectors, which makes their draws paired."""

    def __init__(self, people: Array, resamples: int, seed: int) -> None:
        self.people = people
        rng = stream(seed, "resampling")
        # Random groups of people vary as the people do, and bound the work on any number of them.
        known = int(people.max()) + 1
        self._groups = (rng.permutation(known) % _MOST_GROUPS)[people]
        self._weights = rng.standard_exponential((resamples, min(known, _MOST_GROUPS)), np.float32)
        self._imaginary = rng.standard_exponential((2, resamples, 1))

    def rates(
        self, chosen: Array, marked: Array, parts: Array | None = None, *, attack: bool = False
    ) -> Draws:
        """The share of the chosen images that are marked; with `parts`, a row for each part of them."""
        parts = np.zeros(len(chosen), int) if parts is None else parts
        number = int(parts.max()) + 1
        counts = self._tally(chosen, 2 * parts + marked[chosen], 2 * number)
        images = [self._images_each(chosen[parts == part]) for part in range(number)]
        extra = self._imaginary[int(attack)] * images
        hits, total = counts[:, 1::2], counts[:, ::2] + counts[:, 1::2] + extra
        return Draws((hits / total).T, ((hits + extra) / total).T)

    def rest(self, chosen: Array, marked: Array, parts: Array) -> Draws:
        """For each part, the share of all the other parts' images that are marked."""
        counts = self._tally(chosen, 2 * parts + marked[chosen], 2 * (int(parts.max()) + 1))
        hits, images = counts[:, 1::2], counts[:, ::2] + counts[:, 1::2]
        hits, images = (one.sum(axis=1, keepdims=True) - one for one in (hits, images))
        extra = self._imaginary[1] * self._images_each(chosen)
        return Draws((hits / (images + extra)).T, ((hits + extra) / (images + extra)).T)

    def each(self, chosen: Array, marked: Array, parts: Array) -> list[Rate]:
        """The share in each part. Every part, from 0 up, has an image."""
        draws, images = self.rates(chosen, marked, parts), np.bincount(parts).tolist()
        counts = np.bincount(parts[marked[chosen]], minlength=len(images)).tolist()
        return [draws.row(part).rate(*pair) for part, pair in enumerate(zip(counts, images, strict=True))]

    def share(self, chosen: Array, marked: Array) -> Rate:
        return self.rates(chosen, marked).rate(int(marked[chosen].sum()), len(chosen))

    def mean(self, values: Array, sizes: Array | None = None) -> Interval:
        """Of a quantity that each image has, and that is no rate; with `sizes`, for each unit of those."""
        sums, counts = np.bincount(self._groups, values), np.bincount(self._groups, sizes)
        low, high = np.quantile((self._weights @ sums) / (self._weights @ counts), (TAIL, 1 - TAIL))
        return float(low), float(high)

    def curves(self, ladder: Ladder, exact: Curve, bona_fides: Array, attacks: Array) -> "Curves":
        edges = _edges(exact, len(ladder.levels))
        bins = np.repeat(np.arange(len(edges)), np.diff(edges, append=len(ladder.levels) + 1))
        low, high = [], []
        for side, (chosen, errors) in enumerate(((bona_fides, rejected), (attacks, accepted))):
            counts = self._tally(chosen, bins[ladder.places[chosen]], len(edges))
            extra = self._imaginary[side] * self._images_each(chosen)
            total = counts.sum(axis=1, keepdims=True) + extra
            low.append(errors(counts) / total)
            high.append(low[-1] + extra / total)
        binned = Curve.through(exact.apcer[edges + 1], exact.bpcer[edges + 1])
        return Curves(exact, binned, Curve.through(low[1], low[0]), Curve.through(high[1], high[0]))

    def _tally(self, chosen: Array, bins: Array, number: int) -> Array:
        groups = self._weights.shape[1]
        counts = np.bincount(self._groups[chosen] * number + bins, minlength=groups * number)
        return (self._weights @ counts.reshape(groups, number).astype(np.float32)).astype(float)

    def _images_each(self, chosen: Array) -> float:
        """How many of these images the person of a typical one has."""
        sizes = np.bincount(self.people[chosen])
        return float(sizes @ sizes / len(chosen)) if len(chosen) else 1.0


@dataclass(frozen=True)
class Curves:
    exact: Curve
    binned: Curve
    low: Curve
    high: Curve

    def errors(self) -> dict[str, Draws]:
        exact, binned, low, high = (c.errors() for c in (self.exact, self.binned, self.low, self.high))
        return {name: _centred(low[name], high[name], exact[name] - binned[name]) for name in exact}

    def auc(self) -> Draws:
        return _centred(self.high.auc(), self.low.auc(), self.exact.auc() - self.binned.auc())


def _centred(low: Array, high: Array, lost_by_binning: Array) -> Draws:
    return Draws(low[None] + lost_by_binning, high[None] + lost_by_binning)


def _edges(exact: Curve, levels: int) -> Array:
    """The levels at which bins begin: finest where the measures are read. The last bin is non-responses."""
    if levels <= _MOST_LEVELS:
        return np.arange(levels + 1)
    within = [exact.first_within(BPCER_LIMIT), *map(exact.last_within, APCER_LIMITS.values())]
    anchors = np.array([exact.crossing(), *within]) - 1
    steps = np.unique(np.rint(_BIN_GROWTH ** np.arange(np.log(levels) / np.log(_BIN_GROWTH))))
    near = anchors[:, None] + np.concatenate([-steps, [0], steps])
    return np.unique(np.append(near, np.linspace(0, levels, 65)).clip(0, levels).astype(int))
