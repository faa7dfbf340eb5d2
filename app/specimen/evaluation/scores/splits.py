"""Chooses the images to report on, and the threshold to judge them at."""

import numpy as np

from specimen.core.errors import InputError, hint
from specimen.core.geometry import Array
from specimen.evaluation.options import Options
from specimen.evaluation.results import ThresholdSource
from specimen.evaluation.scores.answers import Answers
from specimen.evaluation.scores.columns import Column
from specimen.evaluation.scores.truth import Truth
from specimen.evaluation.statistics.metrics import choose_threshold

_ALL = "all"
_USUAL = {"training": "train", "testing": "test"} | dict.fromkeys(("val", "valid", "dev"), "validation")


def reported_rows(truth: Truth, options: Options) -> tuple[str | None, Array]:
    """What a detector may have been trained on, or its threshold fixed on, is left out unless asked for."""
    splits = _splits(truth)
    split = _usual(options.split) if options.split else None
    if options.threshold == "validation":
        if "validation" not in splits.values:
            raise InputError(f"{truth.source} has no validation split to fix the threshold on")
        if split in ("validation", _ALL):
            raise InputError("a threshold that is fixed on the validation split cannot be reported on it")
        split = split or "test"
    elif split is None and {"train", "test"} <= set(splits.values):
        split = "test"
    if split is None or split == _ALL:
        return None, np.arange(len(truth.attack))
    if split not in splits.values:
        known = filter(None, splits.values)
        raise InputError(f"{truth.source} has no split '{split[:80]}'; {hint(split, known)}")
    return split, np.flatnonzero(splits.where(split.__eq__))


def threshold_of(
    answers: Answers, truth: Truth, reported: Array, options: Options
) -> tuple[float, ThresholdSource]:
    """In the direction of `answers.scores`."""
    if isinstance(options.threshold, float):
        return answers.inward(options.threshold), "given"
    answered = ~np.isnan(answers.scores)
    if options.threshold == "validation":
        rows = np.flatnonzero(_splits(truth).where("validation".__eq__) & answered)
        truth.require_both(rows, f"what {answers.name} scored of the validation split")
        return _chosen(answers, truth, rows, options.target_apcer), "validation"
    if answers.own_threshold is not None:
        return answers.own_threshold, "own"
    if answers.verdict_only:
        return answers.inward(0.5), "verdicts"
    rows = reported[answered[reported]]
    if len(set(truth.attack[rows].tolist())) < 2:
        raise InputError(f"{answers.name} has no score for one of the classes; give --threshold")
    return _chosen(answers, truth, rows, None), "equal-error"


def _chosen(answers: Answers, truth: Truth, rows: Array, apcer: float | None) -> float:
    return choose_threshold(answers.scores[rows], truth.attack[rows], truth.kinds.codes[rows], apcer)


def _splits(truth: Truth) -> Column:
    return truth.columns.get("split", Column([""], np.zeros(len(truth.attack), int))).mapped(_usual)


def _usual(name: str) -> str:
    return _USUAL.get(name.lower(), name.lower())
