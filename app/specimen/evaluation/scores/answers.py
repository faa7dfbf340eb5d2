"""Reads what a detector answered: a scores file of ours, or one that a vendor sent back."""

import math
import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from pydantic import BaseModel, ValidationError

from specimen.core.errors import InputError, problems_of
from specimen.core.files import read_limited
from specimen.core.geometry import Array
from specimen.core.options import Direction
from specimen.core.stored import check_format
from specimen.datasets.labels import NOTHING, class_named, truth_of
from specimen.detectors.actions import UNDECIDED, action_named
from specimen.detectors.scores_file import meta_path
from specimen.evaluation.options import MAX_DETECTORS
from specimen.evaluation.scores import non_responses
from specimen.evaluation.scores.columns import Column, Sheet, read_sheet
from specimen.evaluation.scores.truth import HEADERS

_ATTACK_SCORES = ("score", "scores", "attack_score", "fraud_score")
_OTHER_SCORES = (
    *("bona_fide_score", "genuine_score", "liveness_score", "liveness"),
    *("probability", "confidence", "prediction", "verdict", "decision", "outcome", "action", "result"),
)
_ACTIONS = ("outcome", "action", "decision", "verdict", "result", "status")
_SECONDS = {
    f"{name}{unit}": scale
    for name in ("latency", "duration", "elapsed", "time", "response_time", "processing_time")
    for unit, scale in (("_s", 1), ("_seconds", 1), ("_ms", 0.001))
} | {"seconds": 1, "ms": 0.001}
ANSWER_COLUMNS = (
    *_ATTACK_SCORES,
    *_OTHER_SCORES,
    *_SECONDS,
    *non_responses.STATUS_COLUMNS,
    "detector",
    "threshold",
)
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_LARGEST = 1e100


class _Profile(BaseModel):
    guides: list[str] = []


class Meta(BaseModel):
    """What `specimen score` writes beside the scores."""

    format_version: int
    data: Path | None = None
    detector: str
    verdict_only: bool = False
    profile: _Profile | None = None
    higher_means: Direction | None = None
    trained_on: dict[str, int] | None = None
    """For each split, how many of its images the detector was trained on."""
    trained_on_people: dict[str, int] | None = None


@dataclass(frozen=True)
class Answers:
    """One detector's. Scores are negated where higher means bona fide, so higher always means attack."""

    name: str
    scores: Array
    statuses: Column
    """Why an image has no score."""
    higher_means: Direction
    own_threshold: float | None
    verdict_only: bool
    meta: Meta | None
    rows: Array
    """Each image's row in the file, as an editor numbers it; 0 where the file has none."""
    actions: Column | None = None
    """Where the file has words such as accept, reject, review and retake."""
    seconds: Array | None = None

    def take(self, rows: Array) -> "Answers":
        """The row -1 is one that the file lacks."""
        codes = np.append(self.statuses.codes, len(self.statuses.values))[rows]
        statuses = Column([*self.statuses.values, "missing"], codes)
        scores, numbers = np.append(self.scores, np.nan)[rows], np.append(self.rows, 0)[rows]
        said, seconds = self.actions, None if self.seconds is None else np.append(self.seconds, np.nan)[rows]
        actions = said and Column([*said.values, ""], np.append(said.codes, len(said.values))[rows])
        return replace(self, scores=scores, statuses=statuses, rows=numbers, actions=actions, seconds=seconds)

    def inward(self, own: float) -> float:
        """A score equal to the threshold stays on the side that the file calls higher."""
        return own if self.higher_means == "attack" else math.nextafter(-own, math.inf)

    def outward(self, threshold: float) -> float:
        return threshold if self.higher_means == "attack" else 0 - math.nextafter(threshold, -math.inf)

    @property
    def turned(self) -> bool:
        """The detector's own scores are higher for bona fide, and `specimen score` wrote 1 less each."""
        return self.meta is not None and self.meta.higher_means == "bona-fide"

    @property
    def as_given(self) -> Array:
        return self.scores if self.higher_means == "attack" else -self.scores


def read_answers(path: Path, name: str | None, higher_means: Direction | None) -> list[tuple[Sheet, Answers]]:
    """Each detector's rows and answers; the column `detector` tells several in one file apart."""
    sheet = read_sheet(path, ("score", *HEADERS, *ANSWER_COLUMNS))
    meta = _read_meta(path)
    detectors = sheet.columns.get("detector", Column([""], np.zeros(0, int))).without_case()
    if len(detectors.values) > MAX_DETECTORS:
        raise InputError(f"{path.name} names more than {MAX_DETECTORS} detectors; check its column detector")
    if len(detectors.values) == 1:
        own = detectors.values[0]
        if meta and meta.detector.partition("@")[0] != own:
            meta = None  # left by an earlier file of the same name
        return [(sheet, _answers(sheet, name or own or path.stem, higher_means, meta))]
    sheet.refuse(detectors.where("".__eq__), "detector", "is empty, but other rows name their detector")
    parts = [sheet.take(np.flatnonzero(detectors.codes == code)) for code in range(len(detectors.values))]
    return [(p, _answers(p, own, higher_means, None)) for p, own in zip(parts, detectors.values, strict=True)]


def _answers(sheet: Sheet, name: str, higher_means: Direction | None, meta: Meta | None) -> Answers:
    known = [column for column in (*_ATTACK_SCORES, *_OTHER_SCORES) if column in sheet.columns]
    header = next((column for column in known if any(sheet.columns[column].values)), sheet.first(known))
    if header is None:
        raise InputError(f"{sheet.name} has no column of scores; call it score, or verdict if it holds words")
    column = sheet.columns[header]
    if meta and meta.higher_means == "bona-fide":
        higher_means = "attack"  # the scores were turned when they were written
    worded = len(column.values) < 50 and any(_verdict(text) is not None for text in column.values)
    if worded:
        if non_responses.failed_is_a_verdict(column):
            column = column.mapped(lambda text: "fail" if text.lower() == "failed" else text)
        unknown = column.where(
            lambda text: _verdict(text) is None and not (_is_gap(text) or action_named(text))
        )
        sheet.refuse(
            unknown, header, "is not a verdict; write accept, reject, review or retake, or leave it empty"
        )
        scores, higher_means = np.array([*map(_verdict, column.values)], float)[column.codes], "attack"
    else:
        if higher_means is None and header not in _ATTACK_SCORES:
            raise InputError(
                f"{sheet.name} does not say what a high {header} means; "
                "give --higher-means attack or --higher-means bona-fide"
            )
        scores = _numbers(sheet, header)
    statuses, actions = non_responses.causes_of(sheet), _actions(sheet)
    if actions:
        undecided = np.isnan(scores) & actions.where(lambda text: action_named(text) in UNDECIDED)
        statuses = non_responses.with_causes(
            statuses, undecided, actions.mapped(lambda t: action_named(t) or t)
        )
    scores[statuses.where(bool)] = np.nan
    sent = 1 - scores if meta and meta.higher_means == "bona-fide" else scores
    coded = non_responses.sentinels(sent)
    if meta and meta.higher_means is None:  # release 0.1.0 may have turned a score of 100 into -99
        coded &= sent == -1
    if coded.any():
        codes, places = np.unique(np.where(coded, sent, 0), return_inverse=True)
        statuses = non_responses.with_causes(statuses, coded, Column([f"code {c:g}" for c in codes], places))
        scores[coded] = np.nan
    if status := sheet.columns.get("status"):
        said = np.isnan(scores) & status.where(lambda text: text.lower() != "ok")
        statuses = non_responses.with_causes(statuses, said, status)
    given = scores[~np.isnan(scores)]
    if np.isin(given, (-1, 0, 1)).all() and len(np.unique(given)) == 3:
        sheet.refuse(scores == -1, header, "could be a code for no answer; leave it empty, or write verdicts")
    answers = Answers(
        name,
        -scores if higher_means == "bona-fide" else scores,
        statuses,
        higher_means or "attack",
        None,
        meta.verdict_only if meta else bool(len(given) and np.isin(given, (0, 1)).all()),
        meta,
        sheet.numbers,
        actions,
        _numbers(sheet, timed) * _SECONDS[timed] if (timed := sheet.first(_SECONDS)) else None,
    )
    own = None if worded else _own_threshold(sheet)
    if meta and meta.higher_means is None and ((given < 0) | (given > 1)).any():
        # Release 0.1.0 wrote 0.5 where nobody had chosen a threshold, whatever the scale.
        own = None if own is None or math.isclose(own, 0.5) else own
    return answers if own is None else replace(answers, own_threshold=answers.inward(own))


def _actions(sheet: Sheet) -> Column | None:
    """A column of outcomes. One that only accepts and rejects says no more than the scores do."""
    for name in _ACTIONS:
        column = sheet.columns.get(name)
        if (
            column
            and len(column.values) < 50
            and set(map(action_named, column.values)).intersection(UNDECIDED)
        ):
            return column
    return None


def _own_threshold(sheet: Sheet) -> float | None:
    if "threshold" not in sheet.columns:
        return None
    numbers = _numbers(sheet, "threshold")
    if not len(given := numbers[~np.isnan(numbers)]):
        return None
    sheet.refuse(np.abs(numbers - given[0]) > 0, "threshold", "differs from the first row's; keep one")
    return float(given[0])


def _numbers(sheet: Sheet, header: str) -> Array:
    """NaN where a cell is one of the ways to write "no answer"."""
    column = sheet.columns[header]
    try:
        numbers = np.array([text or "nan" for text in column.values], float)
    except ValueError:
        with_commas = [text for text in column.values if "," in text]
        if all(map(_THOUSANDS.fullmatch, with_commas)):
            fault = "could have a decimal comma or a thousands separator; write it without the comma"
            sheet.refuse(column.where(_THOUSANDS.fullmatch), header, fault)
        numbers = np.array([*map(_number, column.values)])
    sheet.refuse((np.abs(numbers) > _LARGEST)[column.codes], header, "is not a finite number")
    return numbers[column.codes]


def _number(text: str) -> float:
    """Infinite if the text is no number."""
    bare = text.replace("−", "-").removesuffix("%").rstrip()
    if len(bare) < 100 and _NUMBER.fullmatch(bare):
        return float(bare.replace(",", ".")) / (100 if text.endswith("%") else 1)
    if text.isalpha() and (truth := truth_of(text)) is not None:
        return float(truth)
    return math.nan if _is_gap(text) else math.inf


def _is_gap(text: str) -> bool:
    return bool(text.casefold() in NOTHING or non_responses.says_failure(text))


def _verdict(text: str) -> float | None:
    label = class_named(text)
    said = None if text.lower() == "failed" else action_named(text)  # that may be said of the call
    return float(label == "attack") if label else {"accept": 0.0, "reject": 1.0}.get(said or "")


def _read_meta(scores: Path) -> Meta | None:
    path = meta_path(scores)
    if not path.is_file():
        return None
    try:
        meta = Meta.model_validate_json(read_limited(path, 2**20))
    except ValidationError as error:
        raise InputError(f"{path.name} is damaged; remove it, or score again", problems_of(error)) from error
    check_format(meta.format_version, 1, path.name)
    return meta
