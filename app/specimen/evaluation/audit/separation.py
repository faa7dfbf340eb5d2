"""How well some traits tell the classes apart, and whether chance could explain it.

The AUC is that of a small additive model, on people whom it was not fitted on. The test is exact (Fisher's),
on one image for each person and class, so that a person's many images never pass for many observations.
Counterparts count as independent, which only makes it more cautious.
"""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import hypergeom, rankdata

from specimen.core.geometry import Array
from specimen.core.randomness import stream

_FOLDS = 5
_MOST_BINS, _LEAST_IN_BIN = 16, 6
_MOST_LEVELS = 24
_SHRINKAGE = 1.0
_Z = 1.96


@dataclass(frozen=True)
class Trait:
    name: str
    values: Array
    """For each image: a measurement if they are floats, or else the number of its category."""
    levels: Sequence[str] | None = None
    """The categories' names, where it is safe to show them."""
    only_in_attacks: bool = False
    """A yes or no that counts only where attacks have it more often."""

    @property
    def measured(self) -> bool:
        return self.values.dtype.kind == "f"


@dataclass(frozen=True)
class Separation:
    auc: float
    interval: tuple[float, float]
    p: float
    """Corrected for the traits and their levels."""
    evidence: str


def numbered(values: Iterable[Hashable]) -> tuple[Array, list[Hashable]]:
    """A number for each value, by first appearance, and the value of each number."""
    known: dict[Hashable, int] = {}
    return np.array([known.setdefault(value, len(known)) for value in values], int), list(known)


def category(name: str, values: Iterable[Hashable], *, shown: bool = False) -> Trait:
    codes, levels = numbered(values)
    return Trait(name, codes, [str(level) for level in levels] if shown else None)


def separate(traits: Sequence[Trait], attack: Array, people: Array, rows: Array) -> Separation | None:
    """Among the images at `rows`. None if a class has fewer than two people."""
    attack, people = attack[rows], np.unique(people[rows], return_inverse=True)[1]
    order = stream(0, "audit units").permutation(len(rows))
    units = order[np.unique((2 * people + attack)[order], return_index=True)[1]]
    attacked = int(attack[units].sum())
    if min(attacked, len(units) - attacked) < 2:
        return None
    varying = [(trait, trait.values[rows]) for trait in traits if np.ptp(trait.values[rows])]
    if not varying:
        return Separation(0.5, (0.5, 0.5), 1, "")
    coded = [(trait, *_coded(trait, values, len(units))) for trait, values in varying]
    folds = _folds(attack, people)
    scores = _scores(coded, attack, folds)
    auc = _auc(scores, attack, folds)

    tests = [_test(trait, codes[units], attack[units]) for trait, codes, _ in coded]
    tried = sum(count for _, count, _ in tests)
    best = min(range(len(tests)), key=lambda at: tests[at][0])
    # The model's own calls catch a leak that is spread over many rare levels. Each pair of people meets
    # twice in cross-validation, which doubles the variance: hence the root.
    called = scores[units] > 0
    spread = hypergeom.sf((called & attack[units]).sum() - 1, len(units), attacked, called.sum()) ** 0.5
    p = min(1.0, 2 * min(tests[best][0] * tried, float(spread)))
    trait, codes, _ = coded[best]
    interval = _interval(auc, attacked, len(units) - attacked)
    return Separation(auc, interval, p, _evidence(trait, codes, tests[best][2], attack))


def _coded(trait: Trait, values: Array, units: int) -> tuple[Array, Array | None]:
    """Categories; of a measurement, its bins and its rank about the middle."""
    if not trait.measured:
        return values.astype(int), None
    ranks = (rankdata(values) - 0.5) / len(values)
    return (ranks * np.clip(units // _LEAST_IN_BIN, 2, _MOST_BINS)).astype(int), ranks - 0.5


def _folds(attack: Array, people: Array) -> Array:
    """People are dealt out in order of their share of attacks, so that each fold has both classes."""
    shares = np.bincount(people, attack) / np.bincount(people)
    order = np.lexsort((stream(0, "audit folds").random(len(shares)), shares))
    folds = min(_FOLDS, int((shares > 0).sum()), int((shares < 1).sum()))
    return (order.argsort() % folds)[people]


def _scores(coded: Sequence[tuple[Trait, Array, Array | None]], attack: Array, folds: Array) -> Array:
    """Each term is one step towards its log odds, weighed by how far it rises above chance."""
    scores = np.zeros(len(attack))
    for fold in range(folds.max() + 1):
        held = folds == fold
        share = attack[~held].mean()
        residuals, variance = attack[~held] - share, max(share * (1 - share), 1e-9)
        for trait, codes, ranks in coded:
            excess = np.bincount(codes[~held], residuals, codes.max() + 1)
            counts = np.bincount(codes[~held], minlength=len(excess))
            odds = excess / (counts * variance + _SHRINKAGE)
            if trait.only_in_attacks and odds[1] <= 0:
                continue
            chi_square = (excess**2 / np.maximum(counts * variance, 1e-9)).sum()
            scores[held] += _weight(chi_square, int(np.count_nonzero(counts)) - 1) * odds[codes[held]]
            if ranks is not None:
                trend, spread = ranks[~held] @ residuals, ranks[~held] @ ranks[~held] * variance + 1e-9
                scores[held] += _weight(trend**2 / spread, 1) * trend / spread * ranks[held]
    return scores.round(9)


def _weight(chi_square: float, freedom: int) -> float:
    return max(chi_square - freedom - (2 * freedom) ** 0.5, 0) + 0.01


def _auc(scores: Array, attack: Array, folds: Array) -> float:
    """Only images of one fold are compared, since each fold has a model of its own."""
    wins, pairs = 0.0, 0
    for fold in range(folds.max() + 1):
        own = attack[folds == fold]
        attacks = int(own.sum())
        wins += rankdata(scores[folds == fold])[own].sum() - attacks * (attacks + 1) / 2
        pairs += attacks * (len(own) - attacks)
    return float(wins / pairs) if pairs else 0.5


def _interval(auc: float, attacks: int, bona_fide: int) -> tuple[float, float]:
    """Newcombe's score interval, which has a width at 0 and 1 too, with twice the variance as above."""
    true = np.linspace(0, 1, 2001)
    mixed = ((attacks + bona_fide) / 2 - 1) * ((1 - true) / (2 - true) + true / (1 + true))
    variance = 2 * true * (1 - true) * (1 + mixed) / (attacks * bona_fide)
    within = np.append(true[(true - auc) ** 2 <= _Z**2 * variance], auc)
    return float(within.min()), float(within.max())


def _test(trait: Trait, codes: Array, attack: Array) -> tuple[float, int, int]:
    """The least p of the trait's levels or cuts, how many were tried, and the level that gave it."""
    counts, attacks = np.bincount(codes, minlength=2), np.bincount(codes[attack], minlength=2)
    attacks = np.pad(attacks, (0, len(counts) - len(attacks)))
    levels = np.flatnonzero(counts)
    if trait.only_in_attacks:
        levels = np.array([1])
    elif trait.measured:
        counts, attacks, levels = counts.cumsum(), attacks.cumsum(), levels[:-1]
    else:
        levels = levels[counts[levels] > 2]  # rarer ones could never be significant
        levels = levels[np.argsort(-counts[levels], kind="stable")[:_MOST_LEVELS]]
    if not len(levels):
        return 1.0, 1, 0
    table = len(codes), attack.sum(), counts[levels]
    more, fewer = hypergeom.sf(attacks[levels] - 1, *table), hypergeom.cdf(attacks[levels], *table)
    p = more if trait.only_in_attacks else 2 * np.minimum(more, fewer)
    best = np.lexsort((more, np.log(p + 1e-300).round(6)))[0]  # of two equal levels, the attacks'
    mirrored = len(levels) == 2 and not trait.measured and counts[levels].sum() == len(codes)
    return float(p[best]), len(levels) - mirrored, int(levels[best])


def _evidence(trait: Trait, codes: Array, level: int, attack: Array) -> str:
    if trait.levels is None:
        return f"the {trait.name} differs between the classes"
    attacks, bona_fide = (codes[attack] == level).mean(), (codes[~attack] == level).mean()
    return (
        f"the {trait.name} is {trait.levels[level]} in {attacks:.0%} of the attacks "
        f"and {bona_fide:.0%} of the bona fide images"
    )
