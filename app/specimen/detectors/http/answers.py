"""Finds the score or the verdict in a service's answer."""

import json
import re
from typing import Any

from specimen.detectors.record import Vendor

_STEP = re.compile(r"[^.\[\]]+")


def own_score(body: bytes, vendor: Vendor) -> float | None:
    """In the service's own direction; a verdict is 0 or 1. None where the answer holds neither."""
    try:
        value = _at(body, _STEP.findall(vendor.score_path.removeprefix("$")))
        if vendor.verdicts:
            word = value if isinstance(value, str) else json.dumps(value)
            return float([known.casefold() for known in vendor.verdicts].index(word.strip().casefold()))
        return None if isinstance(value, bool) else float(value)
    except (ValueError, TypeError, LookupError, OverflowError, RecursionError):
        return None


def _at(body: bytes, steps: list[str]) -> Any:
    if not steps:
        return body.decode("utf-8-sig").strip().strip('"')
    value = json.loads(body)
    for step in steps:
        value = value[int(step)] if isinstance(value, list) else value[step]
    return value
