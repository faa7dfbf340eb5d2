"""Tells a vendor's ways of saying "no answer" from its scores and verdicts."""

import re

import numpy as np

from specimen.core.geometry import Array
from specimen.datasets.labels import truth_of
from specimen.evaluation.scores.columns import Column, Sheet

_ERRORS = ("error", "errors", "err", "error_code", "error_message", "error_msg", "exception")
_SUCCESSES = ("success", "ok", "processed")
STATUS_COLUMNS = ("status", "status_code", "http_status", *_ERRORS, *_SUCCESSES)
_NO_ERROR = re.compile(r"|n/?a|nan|null|nil|none|[-–—]|0|2\d\d|false|no|ok|success|no.?errors?|\[]|\{}", re.I)
_FAILED = re.compile(
    r"none|(http.?)?[45]\d\d|.*(error|failed|failure|time.?out|timed.out|unreadable|unavailable|unsupported).*"
    r"|refused|skipped|pending|cancell?ed|exception|unanswered|invalid.+|bad.+|(no|not)[ _-].+",
    re.IGNORECASE,
)
_PASSED = frozenset({"pass", "passed"})
_CODES = (-1, -9, -99, -999, -9999, 999, 9999)
_MANY_SCORES = 20


def says_failure(text: str) -> bool:
    return bool(_FAILED.fullmatch(text[:200])) and not re.fullmatch("no.?errors?", text, re.IGNORECASE)


def failed_is_a_verdict(column: Column) -> bool:
    """Beside `passed`, `failed` is said of the document. Elsewhere it is said of the call."""
    words = {text.lower() for text in column.values}
    return bool(words & _PASSED) and not words & {"fail", "reject", "rejected"}


def causes_of(sheet: Sheet) -> Column:
    """For each row, what it says went wrong. It is empty where nothing did."""
    causes = Column([""], np.zeros(len(sheet.numbers), int))
    for name in STATUS_COLUMNS:
        if column := sheet.columns.get(name):
            if name in _ERRORS:
                failed = column.where(lambda text: not _NO_ERROR.fullmatch(text))
            elif name in _SUCCESSES:
                failed = column.where(lambda text: truth_of(text) is False)
            else:
                failed = column.where(says_failure)
                if failed_is_a_verdict(column):
                    failed &= column.where(lambda text: text.lower() != "failed")
            worded = column.mapped(lambda text: text if truth_of(text) is None else "error")
            causes = with_causes(causes, failed, worded)
    return causes


def with_causes(causes: Column, failed: Array, more: Column) -> Column:
    """A row that has a cause keeps it."""
    codes = np.where(failed & (causes.codes == 0), more.codes + len(causes.values), causes.codes)
    return Column([*causes.values, *more.values], codes)


def sentinels(scores: Array) -> Array:
    """Which scores are a code such as -1 or 999, which lies outside the scale that all others keep to."""
    coded = np.isin(scores, _CODES)
    if not coded.any():
        return coded
    rest = np.unique(scores[~coded & ~np.isnan(scores)])
    if not len(rest):
        return coded & (len(np.unique(scores[coded])) == 1)
    fractions = rest[-1] <= 1 and not np.isin(rest, (0, 1)).all()
    never_negative = rest[0] >= 0 and (fractions or rest[-1] > 10 or len(rest) >= _MANY_SCORES)
    far = (np.abs(scores) >= 99) & (np.abs(scores) > 5 * np.abs(rest).max()) & (len(rest) > 1)
    return coded & (far | ((scores < 0) & never_negative))
