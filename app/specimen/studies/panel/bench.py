"""Puts sets of images, real and generated, before the panel."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from specimen.batch.interface import images_of, plan_for
from specimen.core.geometry import Array
from specimen.core.library import Library
from specimen.datasets import Dataset, Item
from specimen.datasets.people import person_names
from specimen.detectors import Detector, Probe
from specimen.evaluation.statistics.metrics import choose_threshold, measure
from specimen.studies.panel.features import Features, Observer
from specimen.studies.panel.members import Example, Panel
from specimen.template.fonts import open_fonts
from specimen.template.spec import LineField
from specimen.template.template import Template
from specimen.tuning.fits.compression import compression_of
from specimen.tuning.samples import Reader

_BPCER = 0.1
_LOOKED_AT = 5
_UNANSWERED = 1e30


@dataclass(frozen=True)
class Scored:
    """Every detector's scores of one set of images."""

    attack: Array
    scores: Mapping[str, Array]

    def figures(self, thresholds: Mapping[str, float]) -> Array:
        """A column for each detector: AUC, APCER at a BPCER of 10%, and both rates at its threshold."""
        columns = []
        for name, threshold in thresholds.items():
            genuine, forged = self.scores[name][~self.attack], self.scores[name][self.attack]
            missed = np.mean(forged <= np.quantile(genuine, 1 - _BPCER, method="median_unbiased"))
            auc = measure(self.scores[name], self.attack).auc
            columns.append((auc, missed, np.mean(forged < threshold), np.mean(genuine >= threshold)))
        return np.array(columns).T

    @property
    def thresholds(self) -> dict[str, float]:
        return {name: choose_threshold(scores, self.attack) for name, scores in self.scores.items()}


@dataclass(frozen=True)
class Seen:
    """A set of images as the panel sees them, with the scores of the user's own detectors."""

    features: list[Features]
    attack: Array
    scores: dict[str, Array]

    def scored(self, panel: Panel) -> Scored:
        return Scored(self.attack, panel.scores(self.features) | self.scores)

    def held_out(self, panel: Panel) -> Scored:
        """For the images that the panel learned from."""
        return Scored(self.attack, panel.held_out() | self.scores)


class Bench:
    """The panel's view of one domain, which is set by the real images alone."""

    def __init__(
        self,
        data: Dataset,
        template: Template,
        detectors: Sequence[Detector],
        library: Library,
        tick: Callable[[], None],
    ) -> None:
        self._detectors, self._library, self._tick = detectors, library, tick
        reader = Reader(data, template, open_fonts(library), None)
        spread = np.linspace(0, len(data.items) - 1, _LOOKED_AT).astype(int).tolist()
        (self.view, self.side), _ = Counter((s.view, s.side) for s in reader.read(spread)).most_common(1)[0]
        fields = template.fields_on(self.side)
        self._names = {name: {name, field.annotated_as} for name, field in fields.items()}
        tampered = {name for item in data.items for name in item.notes().tampered}
        self._watched = [
            name
            for name, field in fields.items()
            if isinstance(field, LineField) or self._names[name] & tampered
        ] or list(fields)
        files = (compression_of(item.path.read_bytes()) for item in data.items)
        coarsest = min(files, key=lambda file: (file.format != "jpeg", file.quality, file.subsampling))
        self._observer = Observer(template, self.side, self._watched, coarsest)

    def look(self, files: Iterable[tuple[bytes, bool]], *, cover: bool = False) -> Seen:
        """Each file comes with whether it is an attack."""
        features, attacks, scores = [], [], []
        for file, attack in files:
            features.append(self._observer.observe(file, cover=cover))
            attacks.append(attack)
            probes = [Probe(self._observer.equalised(file))] if self._detectors else []
            scores.append([detector.score(probes)[0].score for detector in self._detectors])
            self._tick()
        # A detector that gives no answer has not accepted the document.
        columns = np.nan_to_num(np.array(scores, float), nan=_UNANSWERED).T
        own = {detector.name: column for detector, column in zip(self._detectors, columns, strict=True)}
        return Seen(features, np.array(attacks), own)

    def real(self, items: Sequence[Item], *, cover: bool = False) -> Seen:
        return self.look(((item.path.read_bytes(), item.label == "attack") for item in items), cover=cover)

    def generated(self, request: Mapping[str, Any]) -> Seen:
        made = images_of(plan_for(request, None, {"views": [self.view], "sides": [self.side]}, self._library))
        return self.look((image.data, image.row["label"] == "attack") for image in made)

    def examples(self, items: Sequence[Item]) -> tuple[list[Example], Seen]:
        """Real images, for the panel to learn from."""
        examples, seen = [], self.real(items, cover=True)
        rows = zip(items, person_names(items), seen.features, seen.attack, strict=True)
        for item, person, features, attack in rows:
            named = np.array([bool(self._names[name] & set(item.notes().tampered)) for name in self._watched])
            forged = named if attack and named.any() else np.full(len(named), attack)
            examples.append(Example(features, person, bool(attack), forged))
        return examples, seen
