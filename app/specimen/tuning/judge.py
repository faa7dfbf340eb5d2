"""Makes twins as users get them, and compares each with its sample."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice

from specimen.batch.pipeline import Shot
from specimen.capture.views import VIEWS
from specimen.core.alignment import rectify
from specimen.core.geometry import Array, Box, frame
from specimen.core.images import decode
from specimen.detectors import Detector, Probe, verdict_threshold
from specimen.tuning.choices import Fit
from specimen.tuning.ledger import Ledger, digest
from specimen.tuning.samples import Sample
from specimen.tuning.similarity import colour_difference, outside, ssim_map, ssim_of
from specimen.tuning.twins import Twins

_AT_ONCE = 16


@dataclass(frozen=True)
class Looks:
    image: str
    """The twin's hash."""
    ssim: float = math.nan
    shared_ssim: float = math.nan
    """Without the faces, the signature, the barcode and the legends, which no twin shares with its sample."""
    field_ssims: tuple[float, ...] = ()
    colour_difference: float = math.nan


@dataclass(frozen=True)
class Pair:
    """A sample and its twin. Scores are by detector; None where it gave none."""

    person: str = field(repr=False)
    attack: str
    """Its kind, or chain; empty for bona fide."""
    looks: Looks
    scores: dict[str, float | None]
    twin_scores: dict[str, float | None]


class Judge:
    """A twin whose record has not changed is neither drawn nor scored again."""

    def __init__(self, twins: Twins, ledger: Ledger, alive: Callable[[], None] = lambda: None) -> None:
        self.twins, self.ledger, self._alive = twins, ledger, alive
        self._card = Box(0, 0, *twins.template.size)
        self._looks: dict[tuple[int, str], Looks] = {}
        self._images: dict[int, str] = {}

    def scores(self, samples: Sequence[Sample], detector: Detector) -> list[float | None]:
        """Of the samples themselves."""
        new = (s for s in samples if not self.ledger.knows(detector, self._images.get(s.number, "")))
        self._ask(map(self._probe, new), [detector])
        scores = [self.ledger.score(detector, self._images[sample.number]) for sample in samples]
        verdict_threshold(detector, scores)  # if there can be no verdicts, no twin should be sent
        return scores

    def pairs(
        self,
        samples: Sequence[Sample],
        fit: Fit,
        match_artifacts: bool,
        detectors: Sequence[Detector],
        *,
        forged_looks: bool = True,
    ) -> list[Pair]:
        """Without `forged_looks`, a forged twin is only scored, and the figures of its looks may be NaN."""
        own = {detector.name: self.scores(samples, detector) for detector in detectors}
        keys: list[tuple[int, str]] = []

        def drawn() -> Iterable[Probe]:
            for sample in samples:
                record = self.twins.record(sample, fit.of(sample, match_artifacts))
                keys.append(
                    (sample.number, digest(repr((record.holder.content.styles, record.settings)).encode()))
                )
                known = self._looks.get(keys[-1])
                compared = forged_looks or not sample.attack
                if known and compared and math.isnan(known.ssim):
                    known = None
                if known is None or not all(self.ledger.knows(d, known.image) for d in detectors):
                    shot = self.twins.shot(sample, record)
                    self._looks[keys[-1]] = known or (
                        self._compared(sample, shot) if compared else Looks(digest(shot.file))
                    )
                    yield Probe(shot.file)

        self._ask(drawn(), detectors)
        return [
            Pair(
                sample.person,
                "+".join(sample.attack),
                self._looks[key],
                {name: scores[place] for name, scores in own.items()},
                {d.name: self.ledger.score(d, self._looks[key].image) for d in detectors},
            )
            for place, (sample, key) in enumerate(zip(samples, keys, strict=True))
        ]

    def card(self, sample: Sample, fit: Fit, match_artifacts: bool) -> Array:
        """The twin, in the artwork's frame."""
        record = self.twins.record(sample, fit.of(sample, match_artifacts))
        return self._rectified(self.twins.shot(sample, record))

    def _ask(self, probes: Iterable[Probe], detectors: Sequence[Detector]) -> None:
        waiting = iter(probes)
        while some := list(islice(waiting, _AT_ONCE)):
            for detector in detectors:
                self.ledger.ask(detector, some)
            self._alive()

    def _probe(self, sample: Sample) -> Probe:
        data = sample.item.path.read_bytes()
        self._images[sample.number] = digest(data)
        return Probe(data)

    def _rectified(self, shot: Shot) -> Array:
        pixels = decode(shot.file)
        return pixels if VIEWS[shot.view].flat else rectify(pixels, shot.picture.homography, self._card)

    def _compared(self, sample: Sample, shot: Shot) -> Looks:
        assert sample.card is not None
        twin, fields = self._rectified(shot), self.twins.template.spec.fields
        similarity = ssim_map(sample.card, twin)
        text = {name for name, spec in fields.items() if spec.typeset}
        apart = [fields[name].box for name in shot.document.fields if name not in text]
        shared = outside([*apart, *(legend.box for legend in shot.document.legends)], twin)
        boxes = [box for name, box in sample.boxes.items() if name in text and not sample.attack]
        return Looks(
            digest(shot.file),
            ssim_of(similarity, frame(twin)) or 0,
            float(similarity[shared > 0].mean()) if shared.any() else 0,
            tuple(value for box in boxes if (value := ssim_of(similarity, box)) is not None),
            colour_difference(sample.card, twin, shared),
        )
