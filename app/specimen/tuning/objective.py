"""What the search maximises: likeness, and twins that each guide scores as it scores the samples.

Nothing here can reward a forgery for passing: forged twins earn only by scoring as the forged samples do.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from specimen.core.errors import InputError
from specimen.detectors import Detector, verdict_threshold
from specimen.tuning.agreement import Verdicts
from specimen.tuning.judge import Judge, Pair
from specimen.tuning.matching import mismatch, shortfall
from specimen.tuning.samples import Sample
from specimen.tuning.settings import Match


@dataclass(frozen=True)
class Value:
    """Each dictionary is by guide."""

    objective: float
    """λ0 · SSIM + Σ λk · (1 − mismatch), or else Σ λk · consistency to match verdicts. It may be NaN."""
    smooth: float
    """It steers the search, so it has slopes where verdicts are flat."""
    ssim: float
    shortfall: float = 0
    """How much harder to detect than the samples' the twins' forgeries are, summed over the guides."""
    mismatch: dict[str, float] = field(default_factory=dict)
    consistency: dict[str, float] = field(default_factory=dict)
    score_gap: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Objective:
    guides: Sequence[Detector]
    ssim_weight: float
    guide_weights: Sequence[float]
    match: Match = "scores"

    @classmethod
    def of(
        cls, guides: Sequence[Detector], ssim_weight: float, weights: Sequence[float] | None, match: Match
    ) -> "Objective":
        weights = [1 / len(guides) for _ in guides] if weights is None else weights
        if len(weights) != len(guides):
            raise InputError(f"{len(guides)} guides have {len(weights)} weights; give one for each, or none")
        if not ssim_weight and not any(weights):
            raise InputError("every weight of the objective is 0")
        return cls(guides, ssim_weight, weights, match)

    def value(self, pairs: Sequence[Pair]) -> Value:
        # SSIM would rather have a forger's traces hidden, so it judges forgeries only where nothing else can.
        alike = [pair for pair in pairs if not (pair.attack and self.guides)] or pairs
        ssim = float(np.mean([pair.looks.shared_ssim for pair in alike]))
        seen = {guide.name: Verdicts(pairs, guide) for guide in self.guides}
        if not all(one.answered.any() for one in seen.values()):
            return Value(math.nan, math.nan, ssim)
        apart = {name: mismatch(one.own, one.twins, one.classes) for name, one in seen.items()}
        consistency = {name: float(one.agree.mean()) for name, one in seen.items()}
        off, agreed = (float(np.dot(self.guide_weights, [*each.values()])) for each in (apart, consistency))
        if self.match == "scores":
            objective = smooth = self.ssim_weight * ssim + sum(self.guide_weights) - off
        else:  # the scores break ties, at under one verdict's weight
            objective, smooth = (self.ssim_weight * ssim + agreed - off / by for by in (len(pairs) + 1, 1))
        harder = sum(shortfall(one.own, one.twins, one.classes) for one in seen.values())
        gaps = {name: float(np.nanmean(one.gaps)) for name, one in seen.items()}
        return Value(objective, smooth, ssim, harder, apart, consistency, gaps)


def need_both_classes(labels: Sequence[str | None], guides: Sequence[Detector]) -> None:
    if guides and not {"bona_fide", "attack"} <= set(labels):
        raise InputError(
            "a detector can guide only where the samples hold both bona fide documents and attacks; "
            "add labelled samples of both classes, or tune without a guide"
        )


def check_guides(samples: Sequence[Sample], guides: Sequence[Detector], judge: Judge) -> None:
    """Agreeing with a detector that lets every forgery pass would be a search for forgeries that pass."""
    need_both_classes([sample.label for sample in samples], guides)
    for guide in sorted(guides, key=lambda one: one.remote):  # a local refusal spares the vendors
        check_verdicts(guide, [sample.label for sample in samples], judge.scores(samples, guide))


def check_verdicts(guide: Detector, labels: Sequence[str], scores: Sequence[float | None]) -> None:
    threshold, labelled = verdict_threshold(guide, scores), zip(labels, scores, strict=True)
    seen = {(label, score >= threshold) for label, score in labelled if score is not None}
    if len({label for label, _ in seen}) < 2:
        fault = "gave no score for one class of the samples, or for both"
    elif len(verdicts := {flagged for _, flagged in seen}) < 2:
        fault = f"calls every sample {'an attack' if True in verdicts else 'bona fide'}"
    elif ("attack", True) not in seen:
        fault = "lets every forged sample pass"
    else:
        return
    raise InputError(
        f"{guide.name} cannot guide: it {fault}, and a guide must give both verdicts; "
        "use another detector or other samples, or tune without a guide"
    )
