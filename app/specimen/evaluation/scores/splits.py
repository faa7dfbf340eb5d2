"""Chooses the images to report on."""

import numpy as np

from specimen.core.errors import InputError, hint
from specimen.core.geometry import Array
from specimen.core.splits import read_split
from specimen.evaluation.options import Options
from specimen.evaluation.scores.columns import Column
from specimen.evaluation.scores.truth import Truth

_ALL = "all"
_FOR_JUDGING = ("test", "eval", "evaluation", "check", "validation", "tune")


def reported_rows(truth: Truth, options: Options) -> tuple[str | None, Array]:
    """What a detector may have been trained on, or its threshold fixed on, is left out unless asked for."""
    splits = splits_of(truth)
    split = read_split(options.split) if options.split else None
    if options.threshold == "validation":
        if "validation" not in splits.values:
            raise InputError(f"{truth.source} has no validation split to fix the threshold on")
        if split in ("validation", _ALL):
            raise InputError("a threshold that is fixed on the validation split cannot be reported on it")
        split = split or "test"
    elif split is None and "train" in splits.values:
        split = next((name for name in _FOR_JUDGING if name in splits.values), None)
    if split is None or split == _ALL:
        return None, np.arange(len(truth.attack))
    if split not in splits.values:
        known = filter(None, splits.values)
        raise InputError(f"{truth.source} has no split '{split[:80]}'; {hint(split, known)}")
    return split, np.flatnonzero(splits.where(split.__eq__))


def splits_of(truth: Truth) -> Column:
    return truth.columns.get("split", Column([""], np.zeros(len(truth.attack), int)))
