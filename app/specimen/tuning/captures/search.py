"""The search for captures: ours should measure, and be scored, as the real ones are, class by class.

Nothing here rewards an attack for passing. Ours earn only by scoring as the real ones of their class do, and
a trial is refused if it makes our attacks harder to detect than both the real ones and the defaults'.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
from scipy.stats import wasserstein_distance

from specimen.core.geometry import Array
from specimen.core.randomness import stream
from specimen.detectors import Detector, Probe
from specimen.tuning.captures.samples import Capture
from specimen.tuning.captures.traits import TRAITS, traits_in
from specimen.tuning.choices import Parameters
from specimen.tuning.ledger import Ledger, digest
from specimen.tuning.matching import mismatch, shortfall
from specimen.tuning.objective import Objective
from specimen.tuning.optimisers import OPTIMISERS
from specimen.tuning.search import Trial
from specimen.tuning.settings import Search
from specimen.tuning.space import Space

_PRICE_OF_DRIFT = 0.03
"""Keeps what the samples say nothing of at its default, which is meant for many phones and screens."""
_AT_ONCE = 16
_QUANTILES = (np.arange(100) + 0.5) / 100


@dataclass(frozen=True)
class Seen:
    """Of the captures of one class: a row of traits for each, and by guide the scores that it gave."""

    traits: Array
    scores: dict[str, Array]


Classes = Mapping[str, Seen]
"""By attack kind; the bona fide class's name is empty."""
Maker = Callable[[str, Parameters, float], Iterable[Capture]]
"""From a class, parameters, and the share of the usual number of photos."""


def observe(captures: Iterable[Capture], guides: Sequence[Detector], ledger: Ledger) -> Seen:
    rows, images, waiting = [], [], iter(captures)
    while some := list(islice(waiting, _AT_ONCE)):
        rows += [traits for one in some if (traits := traits_in(one.file)) is not None]
        images += [digest(one.file) for one in some]
        for guide in guides:
            ledger.ask(guide, [Probe(one.file) for one in some])
    scores = {
        guide.name: np.array([score for image in images if (score := ledger.score(guide, image)) is not None])
        for guide in guides
    }
    return Seen(np.reshape(rows, (-1, len(TRAITS))), scores)


def likeness(real: Classes, ours: Classes) -> float:
    """From 0 to 1: less by each trait's earth mover's distance, in the real ones' standard deviations."""
    spread = np.vstack([seen.traits for seen in real.values()]).std(axis=0) + 1e-6
    gaps = [
        wasserstein_distance(theirs, own)
        for kind, seen in ours.items()
        if len(seen.traits) and len(real[kind].traits)
        for theirs, own in zip((real[kind].traits / spread).T, (seen.traits / spread).T, strict=True)
    ]
    return float(np.mean([1 / (1 + gap) for gap in gaps])) if gaps else 0  # a far trait still pulls


def disagreement(real: Classes, ours: Classes, guide: str) -> tuple[float, float]:
    """The mismatch and the shortfall of a guide's scores; NaN if it gave none for a class.

    None of ours is the twin of one sample, so quantile is compared with quantile.
    """
    scores = [[classes[kind].scores[guide] for kind in ours] for classes in (real, ours)]
    if not all(len(one) for side in scores for one in side):
        return math.nan, math.nan
    theirs, own = (np.concatenate([np.quantile(one, _QUANTILES) for one in side]) for side in scores)
    classes = np.repeat(list(ours), len(_QUANTILES))
    return mismatch(theirs, own, classes), shortfall(theirs, own, classes)


class CaptureSearch:
    def __init__(
        self, real: Classes, make: Maker, objective: Objective, ledger: Ledger, tried: Callable[[Trial], None]
    ) -> None:
        self._real, self._make, self._objective, self._ledger, self._tried = (
            real,
            make,
            objective,
            ledger,
            tried,
        )
        self._seen: dict[tuple[str, str, float], Seen] = {}
        self._allowed: dict[str, float] = {}
        self.trials: list[Trial] = []
        self.best = self._try({}, list(real), 1)[0]

    def ours(self, changes: Parameters, kinds: Iterable[str], share: float = 1) -> Classes:
        classes = {}
        for kind in kinds:
            own = {key: one for key, one in changes.items() if key.partition(".")[0] in ("mobile", kind)}
            if (key := (kind, repr(own), share)) not in self._seen:
                self._seen[key] = observe(self._make(kind, own, share), self._objective.guides, self._ledger)
            classes[kind] = self._seen[key]
        return classes

    def search(
        self, spaces: Mapping[str, Space], method: Search, trials: int, photos: int, seed: int
    ) -> None:
        """The camera on the bona fide class first, and then each attack as that camera sees it."""
        kept, axes = Parameters(), sum(len(space.start) for space in spaces.values())
        for kind, space in spaces.items():
            share = round(trials * len(space.start) / max(axes, 1))
            trials, axes = trials - share, axes - len(space.start)
            if share:
                kept = self._search(kind, space, kept, method, share, photos, stream(seed, "captures", kind))
        if kept:
            whole = self._try(kept, list(self._real), 1)[0]
            self.best = max(self.best, whole, key=_merit)

    def _search(
        self,
        kind: str,
        space: Space,
        kept: Parameters,
        method: Search,
        trials: int,
        photos: int,
        rng: np.random.Generator,
    ) -> Parameters:
        start, found = space.start, [(-math.inf, kept)]

        def evaluate(point: Array, share: float) -> float:
            changes = kept if point is start else kept | space.choices(point)
            trial, worth = self._try(changes, list(dict.fromkeys(("", kind))), share)
            worth -= _PRICE_OF_DRIFT * float(np.square(point - start).sum())
            if share == 1 and math.isfinite(_merit(trial)):
                found.append((worth, changes))
            return worth

        evaluate(start, 1)
        OPTIMISERS[method](evaluate, start, trials, photos, rng)
        return max(found, key=lambda one: one[0])[1]

    def _try(self, changes: Parameters, kinds: Sequence[str], share: float) -> tuple[Trial, float]:
        """The trial, and its worth to the optimiser."""
        ours, aim = self.ours(changes, kinds, share), self._objective
        apart = {guide.name: disagreement(self._real, ours, guide.name)[0] for guide in aim.guides}
        excess = 0.0
        for kind in filter(None, kinds):
            pair = {name: ours[name] for name in ("", kind)}
            short = sum(disagreement(self._real, pair, guide.name)[1] for guide in aim.guides)
            excess += max(0, short - self._allowed.setdefault(kind, short))
        alike = likeness(self._real, ours)
        value = aim.ssim_weight * alike + float(
            np.dot(aim.guide_weights, [1 - one for one in apart.values()])
        )
        trial = Trial(
            number=len(self.trials),
            samples=sum(len(seen.traits) for seen in ours.values()),
            changes=changes,
            objective=value if math.isfinite(value) else None,
            ssim=alike,
            refused=excess > 1e-9,
            mismatch={name: one for name, one in apart.items() if math.isfinite(one)},
            consistency={},
            score_gap={},
        )
        if not any(one.model_copy(update={"number": trial.number}) == trial for one in self.trials):
            self.trials.append(trial)
            self._tried(trial)
        return trial, value - excess


def _merit(trial: Trial) -> float:
    return -math.inf if trial.objective is None or trial.refused else trial.objective
