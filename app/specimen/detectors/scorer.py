"""Scores the items of a data set."""

from collections.abc import Generator, Iterable, Sequence
from contextlib import closing

from specimen.core.errors import InputError
from specimen.core.files import read_limited
from specimen.core.progress import Progress
from specimen.datasets import Item
from specimen.detectors.interface import Detector, Outcome, Probe, StreamingDetector
from specimen.detectors.streams import chunks

MAX_FILE_BYTES = 256 * 2**20
_CHUNK = 32


def probe_of(item: Item) -> Probe:
    """A file that is missing or too large gives an empty probe, which every detector calls unreadable."""
    try:
        # Asking for the limit itself would allocate it for every file.
        data = read_limited(item.path, min(item.path.stat().st_size, MAX_FILE_BYTES))
    except (OSError, InputError):
        data = b""
    return Probe(data)


def score_items(
    detector: Detector, items: Sequence[Item], progress: Progress | None = None, *, heat: bool = False
) -> Generator[Outcome, None, None]:
    """One outcome for each item, in order, reading the files as it goes."""
    probes = map(probe_of, items)
    done, answered = 0, list[None]()

    def report() -> None:
        if progress:
            progress(max(done, len(answered)), len(items))

    stream = _with_heat(detector, probes) if heat else stream_of(detector, probes)
    if detector.remote and not heat:
        from specimen.detectors.http.vendor import VendorDetector

        if isinstance(detector, VendorDetector):  # its answers count even while an earlier one is late
            stream = detector.stream(probes, lambda *_: answered.append(None), report)
    with closing(stream) as outcomes:
        for outcome in outcomes:
            done += 1
            report()
            yield outcome


def stream_of(detector: Detector, probes: Iterable[Probe]) -> Generator[Outcome, None, None]:
    if isinstance(detector, StreamingDetector):
        yield from detector.stream(probes)
    else:
        for chunk in chunks(probes, _CHUNK):
            yield from detector.score(chunk)


def _with_heat(detector: Detector, probes: Iterable[Probe]) -> Generator[Outcome, None, None]:
    if not (isinstance(detector, StreamingDetector) and detector.has_heat):
        raise InputError(
            f"{detector.name} gives no heat maps; a vendor needs --heat-path, and a model --heat-output"
        )
    return detector.stream_with_heat(probes)
