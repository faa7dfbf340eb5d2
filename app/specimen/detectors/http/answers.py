"""Finds the score or the verdict in a service's answer, or why it holds none."""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from specimen.core.geometry import Array
from specimen.detectors.actions import Action, action_named
from specimen.detectors.heat_maps import heat_of
from specimen.detectors.record import Vendor

_STEP = re.compile(r"[^.\[\]]+")
_NAME = re.compile(r"[A-Za-z_]{1,30}")
_ERROR_KEY = re.compile(r"(has|is)?(err|errors?|exception|fault)(code|message|msg|text|type|description)?")
_NO_ERROR = ("", "0", "none", "null", "false", "ok", "noerror", "success")
_STATUS_KEYS = ("status", "state", "code", "statuscode", "success", "ok")
_ERROR_STATUS = re.compile(r".*error(ed)?|exception|timeout|timedout|no(document|card).*|[45]\d\d")
_UNCLEAR_STATUS = ("false", "fail", "failed", "failure")
_PLACEHOLDERS = (-1, -99, -999, -9999)


@dataclass(frozen=True)
class NoScore:
    status: str
    detail: str = ""
    """For a message. It repeats no value of the answer, which could be a key or a person's name."""


def own_score(body: bytes, vendor: Vendor) -> float | NoScore:
    """In the service's own direction; a verdict is 0 or 1."""
    text, steps = (
        body.decode("utf-8-sig", "replace").strip(),
        _STEP.findall(vendor.score_path.removeprefix("$")),
    )
    if text.startswith("<"):
        return NoScore("web-page")
    try:
        value, around = _at(json.loads(text), steps) if steps else (text.strip('"'), [])
    except (ValueError, RecursionError):
        return NoScore("bad-answer", "it is not JSON")
    score = _number(value, vendor)
    # "failed" may be a verdict on the document; beside a score of nothing it is one on the request.
    empty = score is None or (score <= 0 and not vendor.verdicts)
    if any(_reports_an_error(key, said, empty) for part in around for key, said in part.items()):
        return NoScore("refused", "its answer reports an error")
    if score is None:
        keys = ", ".join(list(_names(around[-1] if around else {}))[:10])
        return NoScore("bad-answer", f"beside the place for it are the keys {keys}" if keys else "")
    low, high = vendor.score_range or (-math.inf, math.inf)
    if not low <= score <= high or (score in _PLACEHOLDERS and not vendor.score_range):
        return NoScore("refused", f"it gave {score:g}; if that is a score, give --score-range")
    return score


def beside_score(body: bytes, vendor: Vendor) -> tuple[Action | None, Array | None]:
    """The outcome and the heat map, where the answer has them. A service of verdicts may say `review` too."""
    places = vendor.outcome_path or (vendor.score_path if vendor.verdicts else None), vendor.heat_path
    try:
        content = json.loads(body.decode("utf-8-sig", "replace")) if any(places) else None
    except (ValueError, RecursionError):
        return None, None
    said, heat = (_at(content, _STEP.findall(path.removeprefix("$")))[0] if path else None for path in places)
    if not vendor.outcome_path and str(said).casefold() in map(str.casefold, vendor.verdicts or ()):
        said = None
    return action_named(said) if isinstance(said, str) else None, None if heat is None else heat_of(heat)


def _at(value: Any, steps: list[str]) -> tuple[Any, list[dict[str, Any]]]:
    """The value at the end of the path, or None; and what else each object on the way holds."""
    around = []
    for step in steps:
        if isinstance(value, dict):
            around.append({key: other for key, other in value.items() if key != step})
        try:
            value = value[int(step)] if isinstance(value, list) else value[step]
        except (ValueError, TypeError, LookupError):
            return None, around
    return value, around


def _number(value: Any, vendor: Vendor) -> float | None:
    try:
        if vendor.verdicts:
            word = value if isinstance(value, str) else json.dumps(value)
            return float([known.casefold() for known in vendor.verdicts].index(word.strip().casefold()))
        return None if isinstance(value, bool) or not math.isfinite(float(value)) else float(value)
    except (ValueError, TypeError, OverflowError):
        return None


def _reports_an_error(key: str, said: Any, empty: bool) -> bool:
    key = _plain(key)
    if _ERROR_KEY.fullmatch(key):
        if isinstance(said, dict):
            return any(one and _plain(one) not in _NO_ERROR for one in said.values())
        return (
            bool(said) and not isinstance(said, float) and _plain(said) not in _NO_ERROR
        )  # 0.02 is a margin
    if key not in _STATUS_KEYS or isinstance(said, dict | list) or (word := _plain(said)) in _NO_ERROR[-2:]:
        return False
    return bool(_ERROR_STATUS.fullmatch(word)) or (empty and word in _UNCLEAR_STATUS)


def _plain(value: Any) -> str:
    return re.sub(r"[\s_-]", "", str(value)[:200]).lower()


def _names(part: dict[str, Any]) -> Iterator[str]:
    return filter(_NAME.fullmatch, part)
