"""Reads all that an evaluation is given: scores files, their baselines and the key."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

from specimen.core.errors import InputError
from specimen.core.files import PathLike
from specimen.core.options import Direction
from specimen.datasets import Dataset, as_dataset
from specimen.evaluation.options import MAX_DETECTORS, Options
from specimen.evaluation.scores.answers import Answers, read_answers
from specimen.evaluation.scores.columns import Sheet, read_sheet
from specimen.evaluation.scores.join import join, named_apart
from specimen.evaluation.scores.truth import HEADERS, Truth, truth_of_dataset, truth_of_sheet, with_folder

Scores: TypeAlias = PathLike | Sequence[PathLike] | Mapping[str, PathLike]
_Named: TypeAlias = list[tuple[str | None, PathLike]]


@dataclass(frozen=True)
class Inputs:
    """All answers are in the order of the truth's images."""

    truth: Truth
    dataset: Dataset | None
    answers: list[Answers]
    baselines: dict[str, Answers]
    """Under the name of the detector that each is for."""


def read_inputs(
    scores: Scores, baseline: Scores | None, key: PathLike | Dataset | None, options: Options
) -> Inputs:
    new, old = _named(scores), [] if baseline is None else _named(baseline)
    for what, each in (("name", options.names), ("threshold", options.own_thresholds)):
        if len(each) not in (0, len(new)):
            raise InputError(f"give one {what} for each of the {len(new)} scores files")
    if options.names:
        new = [(name, path) for name, (_, path) in zip(options.names, new, strict=True)]
    dataset, known = _read_key(key)
    directions = options.higher_means
    if len(directions) == 1 or len(directions) == len(new) == len(old):
        directions = [*directions] * (len(new) + len(old))
    elif len(directions) not in (0, len(new) + len(old)):
        raise InputError("give --higher-means once for all scores files, or once for each")
    files, earlier = _read(new, directions, options.own_thresholds), _read(old, directions[len(new) :])
    truth, joined = join([*files, *earlier], known)
    answers = named_apart(joined[: len(files)])
    return Inputs(truth, dataset, answers, _paired(answers, named_apart(joined[len(files) :])))


def _named(scores: Scores) -> _Named:
    if isinstance(scores, str | os.PathLike):
        scores = [scores]
    named: _Named = [*scores.items()] if isinstance(scores, Mapping) else [(None, path) for path in scores]
    if not 1 <= len(named) <= MAX_DETECTORS:
        raise InputError(f"give from 1 to {MAX_DETECTORS} scores files")
    return named


def _read(
    named: _Named, directions: Sequence[Direction], thresholds: Sequence[float | None] = ()
) -> list[tuple[Sheet, Answers]]:
    files = [
        (sheet, _with_threshold(answers, thresholds[place] if thresholds else None))
        for place, (name, path) in enumerate(named)
        for sheet, answers in read_answers(Path(path), name, directions[place] if directions else None)
    ]
    if len(files) > MAX_DETECTORS:
        raise InputError(f"the files hold more than {MAX_DETECTORS} detectors; evaluate fewer at once")
    return files


def _with_threshold(answers: Answers, own: float | None) -> Answers:
    return answers if own is None else replace(answers, own_threshold=answers.inward(own))


def _paired(answers: Sequence[Answers], baselines: Sequence[Answers]) -> dict[str, Answers]:
    """One baseline serves every detector. Of several, each detector has the one of its own name."""
    if len(baselines) < 2:
        return {one.name: baseline for one in answers for baseline in baselines}
    named = {one.name: one for one in baselines}
    if lacking := next((one.name for one in answers if one.name not in named), None):
        raise InputError(f"none of the baselines ({', '.join(named)}) is called {lacking}; give a single one")
    return {one.name: named[one.name] for one in answers}


def _read_key(key: PathLike | Dataset | None) -> tuple[Dataset | None, Truth | None]:
    if key is None:
        return None, None
    if isinstance(key, Dataset) or not Path(key).is_file():
        dataset = as_dataset(key)
        return dataset, truth_of_dataset(dataset)
    if (truth := truth_of_sheet(read_sheet(Path(key), HEADERS))) is None:
        raise InputError(f"the key {Path(key).name} has no column label; add one (bona_fide or attack)")
    return None, with_folder(truth, Path(key))
