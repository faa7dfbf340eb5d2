"""Chooses the threshold to judge a detector at."""

import numpy as np

from specimen.core.errors import InputError
from specimen.core.geometry import Array
from specimen.detectors.record import our_threshold
from specimen.evaluation.options import Options
from specimen.evaluation.results import ThresholdSource
from specimen.evaluation.scores.answers import Answers
from specimen.evaluation.scores.splits import splits_of
from specimen.evaluation.scores.truth import Truth
from specimen.evaluation.statistics.metrics import choose_threshold


def baseline_threshold(baseline: Answers, truth: Truth, reported: Array, options: Options) -> float:
    scored, attack = ~np.isnan(baseline.scores[reported]), truth.attack[reported]
    threshold = threshold_of(baseline, truth, reported, options)[0]
    if threshold is None or set(np.unique(attack[scored])) != set(np.unique(attack)):
        raise InputError(f"the baseline {baseline.name} has no score for a whole class; score it again")
    return threshold


def threshold_of(
    answers: Answers, truth: Truth, reported: Array, options: Options, baseline: Answers | None = None
) -> tuple[float | None, ThresholdSource | None]:
    """In the direction of `answers.scores`. None where the detector answered too little to choose one."""
    if isinstance(options.threshold, float):
        if answers.turned and options.threshold > 1 and not (answers.scores > 1).any():
            return our_threshold(options.threshold, "bona-fide"), "given"  # only its own scale goes so high
        return answers.inward(options.threshold), "given"
    if options.threshold == "validation":
        rows = np.flatnonzero(splits_of(truth).where("validation".__eq__))
        truth.require_both(rows, "the validation split")
        chosen = _chosen(answers, truth, rows, options.target_apcer)
        if chosen is None and not np.isnan(answers.scores[reported]).all():
            raise InputError(f"{answers.name} has not scored both classes of the validation split")
        return chosen, None if chosen is None else "validation"
    if answers.own_threshold is not None:
        return answers.own_threshold, "own"
    if answers.verdict_only:
        return answers.inward(0.5), "verdicts"
    if baseline and not baseline.verdict_only and baseline.higher_means == answers.higher_means:
        # A threshold chosen anew would move to hide the very fall that the gate looks for.
        return baseline_threshold(baseline, truth, reported, options), "baseline"
    if len(np.unique(truth.attack[reported])) < 2 and not np.isnan(answers.scores[reported]).all():
        raise InputError(
            f"{answers.name} comes with no threshold, and none can be chosen on one class; give --threshold"
        )
    chosen = _chosen(answers, truth, reported, None)
    return chosen, None if chosen is None else "equal-error"


def _chosen(answers: Answers, truth: Truth, rows: Array, apcer: float | None) -> float | None:
    rows = rows[~np.isnan(answers.scores[rows])]
    if len(np.unique(truth.attack[rows])) < 2:
        return None
    return choose_threshold(answers.scores[rows], truth.attack[rows], truth.kinds.codes[rows], apcer)
