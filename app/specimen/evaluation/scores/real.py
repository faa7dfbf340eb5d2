"""A detector's scores of a few real images, for the forecast."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from specimen.core.errors import InputError
from specimen.core.files import PathLike
from specimen.core.geometry import Array
from specimen.evaluation.options import MAX_DETECTORS
from specimen.evaluation.scores.answers import Answers, read_answers
from specimen.evaluation.scores.truth import Truth, truth_of_sheet


@dataclass(frozen=True)
class RealScores:
    truth: Truth
    scores: Array
    """On the scale of the detector's other scores."""


def read_real(paths: Sequence[PathLike], answers: Sequence[Answers]) -> dict[str, RealScores]:
    """By detector. Files go with the detectors of their names, or else with the scores files in order."""
    if len(paths) > MAX_DETECTORS:
        raise InputError(f"give at most {MAX_DETECTORS} files of real scores")
    named, found = {one.name: one for one in answers}, {}
    for place, path in enumerate(map(Path, paths)):
        in_order = answers[place] if len(paths) == len(answers) else None
        parts = read_answers(path, None, (in_order or answers[0]).higher_means)
        for sheet, real in parts:
            own = named.get(real.name, in_order if len(parts) == 1 else None)
            if own is None or (own.meta and real.meta and own.meta.detector != real.meta.detector):
                raise InputError(
                    f"{path.name} holds scores of {real.meta.detector if real.meta else real.name}, "
                    "which is not evaluated here; give the same detector's scores, one file for each"
                )
            if own.name in found:
                raise InputError(f"two files hold real scores of {own.name}; join them into one")
            if (truth := truth_of_sheet(sheet)) is None:
                raise InputError(f"{path.name} has no column label; add one (bona_fide or attack)")
            found[own.name] = RealScores(truth, _on_scale_of(own, real))
    return found


def _on_scale_of(own: Answers, real: Answers) -> Array:
    """A file that `specimen score` turned holds 1 less each score, where a vendor's own holds the score."""
    if own.higher_means == "attack":
        return real.as_given
    return real.scores - 1 if real.turned else -real.as_given
