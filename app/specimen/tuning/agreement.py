"""How well a set of twins agrees with its samples."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel, Field
from scipy.stats import binomtest

from specimen.core.geometry import Array
from specimen.detectors import Detector, verdict_threshold
from specimen.evaluation.results import Interval
from specimen.evaluation.statistics.bootstrap import Resampler
from specimen.tuning.judge import Pair
from specimen.tuning.matching import mismatch

_RESAMPLINGS = 2000


class Agreement(BaseModel):
    """Each dictionary but `intervals` is by detector. A figure that cannot be had is null."""

    samples: int
    attacks: int
    match_artifacts: bool
    field_ssim: float | None = Field(
        description="Mean grey SSIM of the annotated text boxes of genuine cards"
    )
    ssim: float = Field(description="Of the whole card")
    shared_ssim: float = Field(description="Without faces, signatures, barcodes and legends")
    colour_difference: float = Field(description="Mean CIE76 ΔE of the same area")
    consistency: dict[str, float | None] = Field(
        description="The share of twins that get their sample's verdict"
    )
    score_gap: dict[str, float | None] = Field(
        description="Mean distance of a twin's score from its sample's"
    )
    mismatch: dict[str, float | None] = Field(
        {}, description="From 0 to 1: how unlike the samples' scores the twins' are, class by class"
    )
    accuracy: dict[str, float | None] = Field(description="On the samples")
    twin_accuracy: dict[str, float | None]
    unanswered: dict[str, int] = Field(description="Pairs that lack a score")
    intervals: dict[str, Interval] = Field(description="95%, by figure: `ssim`, `consistency.NAME`")


class Verdicts:
    """One detector's, where it scored the sample. A twin that it did not score disagrees."""

    def __init__(self, pairs: Sequence[Pair], detector: Detector) -> None:
        self.pairs = [pair for pair in pairs if pair.scores[detector.name] is not None]
        self.own = np.array([pair.scores[detector.name] for pair in self.pairs], float)
        self.twins = twins = np.array([pair.twin_scores[detector.name] for pair in self.pairs], float)
        self.classes = np.array([pair.attack for pair in self.pairs], str)
        attack, self.answered = self.classes != "", np.isfinite(twins)
        self.threshold = verdict_threshold(detector, self.own)
        self.agree = ((self.own >= self.threshold) == (twins >= self.threshold)) & self.answered
        self.right = (self.own >= self.threshold) == attack
        self.twin_right = ((twins >= self.threshold) == attack) & self.answered
        self.gaps = np.abs(self.own - twins)


def agreement(pairs: Sequence[Pair], detectors: Sequence[Detector], match_artifacts: bool) -> Agreement:
    verdicts = {detector.name: Verdicts(pairs, detector) for detector in detectors}
    measured = {
        "field_ssim": [(pair.person, value) for pair in pairs for value in pair.looks.field_ssims],
        **{
            name: [(pair.person, getattr(pair.looks, name)) for pair in pairs]
            for name in ("ssim", "shared_ssim", "colour_difference")
        },
    }
    gaps = {
        name: [(pair.person, gap) for pair, gap in zip(v.pairs, v.gaps, strict=True) if np.isfinite(gap)]
        for name, v in verdicts.items()
    }
    spreads = measured | {f"score_gap.{name}": values for name, values in gaps.items()}
    intervals = {name: interval for name, values in spreads.items() if (interval := _over_people(values))}
    for name, v in verdicts.items():
        if v.pairs:
            wilson = binomtest(int(v.agree.sum()), len(v.pairs)).proportion_ci(method="wilson")
            intervals[f"consistency.{name}"] = round(float(wilson.low), 4), round(float(wilson.high), 4)
    return Agreement.model_validate({
        "samples": len(pairs),
        "attacks": sum(bool(pair.attack) for pair in pairs),
        "match_artifacts": match_artifacts,
        **{name: _mean([value for _, value in values]) for name, values in measured.items()},
        "consistency": {name: _mean(v.agree) for name, v in verdicts.items()},
        "score_gap": {name: _mean([gap for _, gap in values]) for name, values in gaps.items()},
        "mismatch": {
            name: round(mismatch(v.own, v.twins, v.classes), 6) if v.answered.any() else None
            for name, v in verdicts.items()
        },
        "accuracy": {name: _mean(v.right) for name, v in verdicts.items()},
        "twin_accuracy": {name: _mean(v.twin_right) for name, v in verdicts.items()},
        "unanswered": {name: len(pairs) - int(v.answered.sum()) for name, v in verdicts.items()},
        "intervals": intervals,
    })  # fmt: skip


def _mean(values: Sequence[float] | Array) -> float | None:
    return round(float(np.mean(values)), 6) if len(values) else None


def _over_people(values: Sequence[tuple[str, float]]) -> Interval | None:
    """A bootstrap of the mean. People are drawn whole, since a card and its forgeries are much alike."""
    people, whose = np.unique([person for person, _ in values], return_inverse=True)
    if len(people) < 3:
        return None
    low, high = Resampler(whose, _RESAMPLINGS, seed=0).mean(np.array([value for _, value in values]))
    return round(low, 4), round(high, 4)
