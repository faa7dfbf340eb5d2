"""Tries a detector on one generated image, to show at once whether its settings work."""

import time
from typing import Literal

from pydantic import BaseModel, Field

from specimen.batch.interface import images_of
from specimen.core.library import Library
from specimen.detectors.catalogue import open_detector
from specimen.detectors.faults import cause_of
from specimen.detectors.http.vendor import VendorDetector
from specimen.detectors.interface import Detector, Outcome, Probe
from specimen.plan.request import Request
from specimen.plan.resolve import make_plan

Verdict = Literal["bona_fide", "attack"]
_PATIENCE = 60.0


class Trial(BaseModel):
    score: float | None = Field(description="On the detector's own scale; null for a non-response")
    verdict: Verdict | None = Field(description="Null without a threshold. The image is bona fide")
    fault: str | None = Field(description="Why there is no score, and what to do")
    seconds: float


def verdict_of(outcome: Outcome, detector: Detector) -> Verdict | None:
    if outcome.score is None or detector.threshold is None:
        return None
    return "attack" if outcome.score >= detector.threshold else "bona_fide"


def try_detector(reference: str, library: Library) -> Trial:
    """A vendor is asked once, and waited for a minute at most."""
    detector = open_detector(reference, library)
    probe = Probe(next(images_of(make_plan(Request(count=1, views=["scan"]), library))).data)
    began = time.monotonic()
    if isinstance(detector, VendorDetector):
        outcome, detail = detector.ask_once(probe, _PATIENCE)
    else:
        outcome, detail = detector.score([probe])[0], ""
    score, turned = outcome.score, detector.record.higher_means == "bona-fide"
    return Trial(
        score=1 - score if turned and score is not None else score,
        verdict=verdict_of(outcome, detector),
        fault=": ".join(filter(None, (cause_of(outcome.status), detail))) if score is None else None,
        seconds=round(time.monotonic() - began, 2),
    )
