"""What every detector takes, gives and offers."""

import math
from abc import ABC, abstractmethod
from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Protocol

from pydantic import Field

from specimen.core.errors import InputError
from specimen.core.geometry import Array
from specimen.detectors.actions import Action
from specimen.detectors.record import MIDDLE, Record, our_threshold
from specimen.detectors.training_set import TrainingSet


@dataclass(frozen=True)
class Probe:
    """All that a detector is given: an image file, without its name, its label or where its card lies."""

    data: bytes = field(repr=False)


@dataclass(frozen=True)
class Outcome:
    """A higher score always means attack. A non-response has no score, and its cause as `status`."""

    score: float | None
    status: str = "ok"
    action: Action | None = field(default=None, compare=False)
    """What a vendor says to do with the image."""
    seconds: float | None = field(default=None, compare=False)
    """How long a vendor took to answer, at the last try."""
    heat: Annotated[Any, Field(exclude=True)] = field(default=None, compare=False, repr=False)
    """An array, or None: how surely each pixel of the upright image was tampered with, from 0 to 1."""


UNREADABLE = Outcome(None, "unreadable")
BAD_ANSWER = Outcome(None, "bad-answer")


class Detector(Protocol):
    name: str
    reference: str  # name@version
    record: Record
    threshold: float | None  # a score at or above it is an attack; None if nobody chose one
    remote: bool  # images leave this machine

    def score(self, probes: Sequence[Probe]) -> list[Outcome]:
        """One outcome for each probe, in order."""

    def activation_map(self, probe: Probe) -> Array | None:
        """What speaks for an attack: float32 from 0 to 1 over the whole image, at reduced size."""


def verdict_threshold(detector: Detector, scores: Iterable[float | None]) -> float:
    """For work that needs verdicts. Where nobody chose one, scores from 0 to 1 are read as probabilities."""
    if detector.threshold is not None:
        return detector.threshold
    if any(score is not None and (score < 0 or score > 1) for score in scores):
        raise InputError(
            f"{detector.name} has no threshold, and its scores are not probabilities from 0 to 1; "
            "add it again with --threshold, on its own scale"
        )
    return our_threshold(MIDDLE, detector.record.higher_means)


class StreamingDetector(ABC):
    """The base of our own detectors, which work ahead on a stream of any length."""

    device: str | None = None
    """`cpu` or `cuda`, where the network is run by us."""

    training_set: TrainingSet | None = None
    """What it was trained on, if it was trained here."""

    def __init__(self, name: str, reference: str, record: Record) -> None:
        self.name = name
        self.reference = reference
        self.record = record
        self.threshold = record.threshold
        self.remote = record.kind == "http"

    @abstractmethod
    def stream(self, probes: Iterable[Probe]) -> Generator[Outcome, None, None]: ...

    def score(self, probes: Sequence[Probe]) -> list[Outcome]:
        return list(self.stream(probes))

    @property
    def has_heat(self) -> bool:
        """Whether it may give heat maps."""
        return False

    def stream_with_heat(self, probes: Iterable[Probe]) -> Generator[Outcome, None, None]:
        """Where a map costs extra work, only this gives it."""
        return self.stream(probes)

    def activation_map(self, probe: Probe) -> Array | None:  # noqa: ARG002
        return None

    def _outcome(self, own: float) -> Outcome:
        """A score in the detector's own direction, turned to ours."""
        if not math.isfinite(own):
            return BAD_ANSWER
        return Outcome(own if self.record.higher_means == "attack" else 1 - own)
