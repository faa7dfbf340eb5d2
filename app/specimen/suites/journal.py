"""A detector whose answers are written down as they come, so that no image is put to it twice."""

import threading
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from specimen.core.files import write_whole
from specimen.core.geometry import Array
from specimen.detectors import Detector, Outcome, Probe
from specimen.detectors.http.vendor import VendorDetector
from specimen.detectors.scorer import stream_of
from specimen.suites.image_set import digest_of

_LINE = TypeAdapter(tuple[str, Outcome])


def read_journal(folder: Path, reference: str) -> dict[str, Outcome]:
    """By each image's digest."""
    answers: dict[str, Outcome] = {}
    path = _path(folder, reference)
    for line in path.read_bytes().splitlines() if path.is_file() else ():
        with suppress(ValidationError):  # a kill can cut a line short
            answers.update([_LINE.validate_json(line)])
    return answers


class Journal:
    """It serves wherever the detector itself would."""

    def __init__(self, detector: Detector, folder: Path) -> None:
        self.detector = detector
        self.name, self.reference, self.record = detector.name, detector.reference, detector.record
        self.threshold, self.remote = detector.threshold, detector.remote
        self.answers = read_journal(folder, detector.reference)
        self.calls = 0
        self._out_of_order = False
        self._path, self._writing = _path(folder, detector.reference), threading.Lock()

    def __getattr__(self, name: str) -> Any:
        return getattr(self.detector, name)

    def ask(self, probes: Iterable[Probe]) -> Generator[None, None, None]:
        """Puts those before the detector that it has not answered, and yields after each answer."""
        waiting: deque[Probe] = deque()
        asked: set[str] = set()

        def unanswered() -> Iterator[Probe]:
            for probe in probes:
                if (digest := digest_of(probe.data)) not in self.answers and digest not in asked:
                    asked.add(digest)
                    waiting.append(probe)
                    yield probe

        if isinstance(self.detector, VendorDetector):  # its answers come out of order, and each is paid for
            with closing(self.detector.stream(unanswered(), self._write)) as outcomes:
                for _ in outcomes:
                    waiting.popleft()
                    yield
        else:
            for outcome in stream_of(self.detector, unanswered()):
                self._write(waiting.popleft(), outcome)
                yield

    def score(self, probes: Sequence[Probe]) -> list[Outcome]:
        deque(self.ask(probes), 0)
        return [self.answers[digest_of(probe.data)] for probe in probes]

    def activation_map(self, probe: Probe) -> Array | None:
        return self.detector.activation_map(probe)

    def forget_non_responses(self) -> None:
        """After an outage these say nothing about the images, so the next run asks again."""
        with self._writing:
            self._out_of_order = True  # a call that is still under way may fail after this
            scored = (answer for answer in self.answers.items() if answer[1].score is not None)
            write_whole(self._path, b"".join(b"\n" + _LINE.dump_json(answer) for answer in scored))

    def _write(self, probe: Probe, outcome: Outcome) -> None:
        digest = digest_of(probe.data)
        with self._writing, self._path.open("ab") as file:
            if outcome.score is not None or not self._out_of_order:
                file.write(b"\n" + _LINE.dump_json((digest, outcome)))
            self.answers[digest] = outcome
            self.calls += 1


def _path(folder: Path, reference: str) -> Path:
    return folder / f"{digest_of(reference.encode(errors='replace'))[:16]}.jsonl"
