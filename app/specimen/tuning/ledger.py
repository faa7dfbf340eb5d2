"""Remembers every score, so that no image is scored twice, not even after a restart."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import orjson

from specimen.detectors import Detector, Probe


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


class Ledger:
    """Holds hashes and scores only. No remote detector is sent more than `max_calls` images."""

    def __init__(self, file: Path | None = None, max_calls: int | None = None) -> None:
        self._file, self._max_calls = file, max_calls
        self._scores: dict[tuple[str, str], float | None] = {}
        self.calls: Counter[str] = Counter()
        for line in file.read_bytes().splitlines() if file and file.exists() else ():
            with suppress(orjson.JSONDecodeError):  # a line that a kill cut short
                detector, image, score = orjson.loads(line)
                self.calls[detector] += 1
                if score is not None:  # what went unanswered then is asked again
                    self._scores[detector, image] = score

    def knows(self, detector: Detector, image: str) -> bool:
        return (detector.reference, image) in self._scores

    def score(self, detector: Detector, image: str) -> float | None:
        return self._scores.get((detector.reference, image))

    def ask(self, detector: Detector, probes: Sequence[Probe]) -> None:
        new = {image: probe for probe in probes if not self.knows(detector, image := digest(probe.data))}
        images, reference = list(new), detector.reference
        if detector.remote and self._max_calls is not None:
            images = images[: max(0, self._max_calls - self.calls[reference])]
        if not images:
            return
        outcomes = detector.score([new[image] for image in images])
        rows = [(reference, image, outcome.score) for image, outcome in zip(images, outcomes, strict=True)]
        self.calls[reference] += len(rows)
        self._scores |= {(reference, image): score for _, image, score in rows}
        if self._file:
            with self._file.open("ab") as file:
                file.write(b"".join(b"\n" + orjson.dumps(row) for row in rows))
