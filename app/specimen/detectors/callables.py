"""A Python function as a detector."""

import logging
from collections.abc import Callable, Generator, Iterable
from dataclasses import replace

from specimen.core.geometry import Array
from specimen.core.options import Direction, read_settings
from specimen.detectors.heat_maps import heat_of
from specimen.detectors.interface import BAD_ANSWER, UNREADABLE, Detector, Outcome, Probe, StreamingDetector
from specimen.detectors.record import Record, our_threshold
from specimen.detectors.transforms import decode

Function = Callable[[Array], float | tuple[float, Array] | None]
_log = logging.getLogger(__name__)


def from_callable(
    function: Function, *, name: str, higher_means: Direction, threshold: float | None = None
) -> Detector:
    """`function` takes one image's RGB pixels and gives its score, a score and a heat map, or None.

    `threshold` is on that score.
    """
    ours = None if threshold is None else our_threshold(threshold, higher_means)
    record = read_settings(Record, {"kind": "callable", "higher_means": higher_means, "threshold": ours})
    return _CallableDetector(name, record, function)


class _CallableDetector(StreamingDetector):
    def __init__(self, name: str, record: Record, function: Function) -> None:
        super().__init__(name, f"{name}@callable", record)
        self._function = function

    @property
    def has_heat(self) -> bool:
        return True

    def stream(self, probes: Iterable[Probe]) -> Generator[Outcome, None, None]:
        yield from map(self._call, probes)

    def _call(self, probe: Probe) -> Outcome:
        pixels = decode(probe.data)
        if pixels is None:
            return UNREADABLE
        try:
            answer = self._function(pixels)
        except Exception:
            _log.warning("the detector %s raised", self.name, exc_info=True)
            return Outcome(None, "error")
        if answer is None:
            return Outcome(None, "no-answer")
        try:
            own, heat = answer if isinstance(answer, tuple) else (answer, None)
            return replace(self._outcome(float(own)), heat=None if heat is None else heat_of(heat))
        except (TypeError, ValueError):
            return BAD_ANSWER
