"""What the search maximises: likeness, and agreement with each guide's verdicts on both classes alike.

The labels play no part in it. Nothing here can reward a forgery for passing where its sample did not.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from specimen.core.errors import InputError
from specimen.detectors import Detector, verdict_threshold
from specimen.tuning.agreement import Verdicts
from specimen.tuning.judge import Judge, Pair
from specimen.tuning.samples import Sample


@dataclass(frozen=True)
class Value:
    objective: float
    """λ0 · SSIM + Σ λk · consistency, less the score gaps at under one verdict's weight. It may be NaN."""
    smooth: float
    """With the gaps at full weight. It has slopes where verdicts are flat, so it steers the search."""
    ssim: float
    consistency: dict[str, float]
    score_gap: dict[str, float]


@dataclass(frozen=True)
class Objective:
    guides: Sequence[Detector]
    ssim_weight: float
    guide_weights: Sequence[float]

    @classmethod
    def of(
        cls, guides: Sequence[Detector], ssim_weight: float, weights: Sequence[float] | None
    ) -> "Objective":
        weights = [1 / len(guides) for _ in guides] if weights is None else weights
        if len(weights) != len(guides):
            raise InputError(f"{len(guides)} guides have {len(weights)} weights; give one for each, or none")
        if not ssim_weight and not any(weights):
            raise InputError("every weight of the objective is 0")
        return cls(guides, ssim_weight, weights)

    def value(self, pairs: Sequence[Pair]) -> Value:
        ssim = float(np.mean([pair.looks.shared_ssim for pair in pairs]))
        total, apart, consistency, gaps = self.ssim_weight * ssim, 0.0, {}, {}
        for guide, weight in zip(self.guides, self.guide_weights, strict=True):
            verdicts = Verdicts(pairs, guide)
            if not verdicts.answered.any():
                return Value(math.nan, math.nan, ssim, {}, {})
            consistency[guide.name] = float(verdicts.agree.mean())
            gaps[guide.name] = float(np.nanmean(verdicts.gaps))
            # A vendor's scores may have any scale.
            scale = max(float(np.ptp([*verdicts.own, verdicts.threshold])), 1e-12)
            total += weight * consistency[guide.name]
            apart += weight * float(np.fmin(verdicts.gaps / scale, 1).mean())
        return Value(total - apart / (len(pairs) + 1), total - apart, ssim, consistency, gaps)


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
        threshold = verdict_threshold(guide, own := judge.scores(samples, guide))
        scores = zip(samples, own, strict=True)
        seen = {(sample.label, score >= threshold) for sample, score in scores if score is not None}
        if len({label for label, _ in seen}) < 2:
            fault = "gave no score for one class of the samples, or for both"
        elif len(verdicts := {flagged for _, flagged in seen}) < 2:
            fault = f"calls every sample {'an attack' if True in verdicts else 'bona fide'}"
        elif ("attack", True) not in seen:
            fault = "lets every forged sample pass"
        else:
            continue
        raise InputError(
            f"{guide.name} cannot guide: it {fault}, and a guide must give both verdicts; "
            "use another detector or other samples, or tune without a guide"
        )
