"""Whether detectors' results on generated documents predict their results on real ones."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.stats import kendalltau

from specimen.attacks.registry import BUILT_IN, MIX
from specimen.batch.interface import images_of, plan_for
from specimen.core.errors import InputError
from specimen.core.geometry import Array
from specimen.core.library import Library
from specimen.core.progress import Progress
from specimen.core.randomness import stream
from specimen.datasets import Dataset, Item
from specimen.datasets.people import apart_from, person_names
from specimen.detectors import Detector, Probe
from specimen.evaluation.statistics.metrics import choose_threshold, measure
from specimen.evaluation.statistics.transfer import NoForecastError, Sampled, expected_apcer, expected_bpcer
from specimen.people.portraits import ILLUSTRATED
from specimen.plan.profile import StoredProfile, open_profile
from specimen.plan.profile_defaults import shared_out
from specimen.studies.panel import Example, Features, Observer, Panel
from specimen.studies.table import Study, counter
from specimen.template.fonts import open_fonts
from specimen.template.spec import LineField
from specimen.template.template import Template
from specimen.tuning.fits.compression import compression_of
from specimen.tuning.profiles import template_of
from specimen.tuning.samples import Reader
from specimen.tuning.tuner import opened

FLOOR, UNTUNED = "other real images", "untuned"
_LEAST_PEOPLE = 10
_BPCER = 0.1
_LOOKED_AT = 5
_FORECAST_SAMPLES = 20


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
        return np.transpose(columns)

    @property
    def thresholds(self) -> dict[str, float]:
        return {name: choose_threshold(scores, self.attack) for name, scores in self.scores.items()}


def errors(real: Scored, tested: Scored) -> dict[str, float | None]:
    """How far one set's figures are from the real ones, in the mean over the detectors."""
    thresholds = real.thresholds
    truth, found = real.figures(thresholds), tested.figures(thresholds)
    auc, apcer, *rates = found - truth
    tau = float(kendalltau(truth[0], found[0]).statistic)
    return {
        "auc_error": float(np.abs(auc).mean()),
        "apcer_error": float(np.abs(apcer).mean()),
        "apcer_bias": float(apcer.mean()),
        "tau": None if np.isnan(tau) else tau,
        "rates_error": float(np.abs(rates).mean()),
    }


def forecasts(real: Scored, samples: Scored, generated: Scored, seed: int) -> dict[str, float | None]:
    """How well 20 genuine samples and a batch forecast both rates, at the thresholds fixed on real images."""
    thresholds, misses, held = real.thresholds, [], []
    rows = stream(seed, "forecast").permutation(np.flatnonzero(~samples.attack))[:_FORECAST_SAMPLES]
    for (name, threshold), truth in zip(thresholds.items(), real.figures(thresholds)[2:].T, strict=True):
        made, known = generated.scores[name], samples.scores[name][rows]
        genuine, attacks, known, none = map(
            Sampled.of_strangers, (made[~generated.attack], made[generated.attack], known, known[:0])
        )
        with suppress(NoForecastError):
            both = (
                expected_apcer(genuine, attacks, known, none, threshold, seed),
                expected_bpcer(known, threshold),
            )
            misses += [abs(one.rate - rate) for one, rate in zip(both, truth, strict=True)]
            held += [
                one.interval[0] <= rate <= one.interval[1] for one, rate in zip(both, truth, strict=True)
            ]
    return {
        "forecast_given": len(misses) / 2 / len(thresholds),
        "forecast_error": float(np.mean(misses)) if misses else None,
        "forecast_held": float(np.mean(held)) if held else None,
    }


@dataclass(frozen=True)
class Seen:
    """A set of images as the panel sees them, with the scores of the user's own detectors."""

    features: list[Features]
    attack: Array
    scores: dict[str, Array]

    def scored(self, panel: Mapping[str, Array]) -> Scored:
        return Scored(self.attack, {**panel, **self.scores})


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
        columns = np.nan_to_num(np.array(scores, float), nan=np.finfo(np.float32).max).T
        own = {detector.name: column for detector, column in zip(self._detectors, columns, strict=True)}
        return Seen(features, np.array(attacks), own)

    def real(self, items: Sequence[Item], *, cover: bool = False) -> Seen:
        return self.look(((item.path.read_bytes(), item.label == "attack") for item in items), cover=cover)

    def generated(self, request: Mapping[str, Any]) -> Seen:
        made = images_of(plan_for(request, None, {"views": [self.view], "sides": [self.side]}, self._library))
        return self.look((image.data, image.row["label"] == "attack") for image in made)

    def examples(self, items: Sequence[Item], seen: Seen) -> list[Example]:
        examples = []
        rows = zip(items, person_names(items), seen.features, seen.attack, strict=True)
        for item, person, features, attack in rows:
            named = np.array([bool(self._names[name] & set(item.notes().tampered)) for name in self._watched])
            forged = named if attack and named.any() else np.full(len(named), attack)
            examples.append(Example(features, person, bool(attack), forged))
        return examples


def validity(
    data: Dataset,
    profiles: Sequence[str],
    samples: Dataset | None = None,
    detectors: Sequence[str | Detector] = (),
    *,
    count: int = 300,
    seeds: int = 3,
    untuned: bool = True,
    library: Library | None = None,
    progress: Progress | None = None,
) -> Study:
    """Nothing was fitted to `data`. The `samples`, which the profiles were tuned on, set the floor.

    Without them a third of the people in `data` are set aside for it. `detectors` join the panel.
    """
    library = library or Library()
    stored = [open_profile(name, library) for name in profiles]
    template = _template(stored, library)
    real, others, remarks = _divided(data.labelled().items, samples)
    joining, guides = (
        opened(detectors, library),
        {g.partition("@")[0] for s in stored for g in s.profile.guides},
    )
    if remote := [one.name for one in joining if one.remote]:
        raise InputError(f"{remote[0]} is remote, and a study scores thousands of images; leave it out")
    remarks += [
        f"{one.name} is left out, since it guided the tuning." for one in joining if one.name in guides
    ]
    requests = _requests(stored, template, real, count, untuned)
    tick = counter(progress, len(real) + len(others) + seeds * len(requests) * count)
    bench = Bench(data, template, [one for one in joining if one.name not in guides], library, tick)
    seen, floor = bench.real(real, cover=True), bench.real(others)
    examples, rows = bench.examples(real, seen), []
    for seed in range(seeds):
        panel = Panel(examples, seed)
        truth, other = seen.scored(panel.held_out()), floor.scored(panel.scores(floor.features))
        rows.append({"tested on": FLOOR, "seed": seed, **errors(truth, other)})
        for name, request in requests.items():
            batch = bench.generated(request | {"seed": seed})
            made = batch.scored(panel.scores(batch.features))
            rows.append(
                {"tested on": name, "seed": seed} | errors(truth, made) | forecasts(truth, other, made, seed)
            )
    aucs = truth.figures(truth.thresholds)[0]
    about = (
        f"Mean errors of {len(aucs)} detectors against {len(real)} real images, on which their AUCs run from "
        f"{aucs.min():.2f} to {aucs.max():.2f}. The first row, of {len(others)} other real images, is the "
        "floor that chance sets. APCER is at a BPCER of 10%. The rates are at a threshold fixed on the real "
        "images, and so are the forecasts, which rest on up to 20 of the other bona fide ones."
    )
    return Study(keys=["tested on"], rows=rows, remarks=[about, *remarks])


def _template(stored: Sequence[StoredProfile], library: Library) -> Template:
    templates = [template_of(one.profile, library) for one in stored]
    if len({template.name for template in templates}) != 1:
        raise InputError("name one profile, or several that were tuned on the same template")
    return templates[0]


def _divided(items: Sequence[Item], samples: Dataset | None) -> tuple[list[Item], list[Item], list[str]]:
    """The real images to predict, the others that set the floor, and remarks. They share no person."""
    if samples is None:
        names = person_names(items)
        people = sorted(set(names))
        aside = set(stream(0, "floor").permutation(people)[: len(people) // 3].tolist())
        others = [item for item, name in zip(items, names, strict=True) if name in aside]
    else:
        others = list(samples.labelled().items)
    real = apart_from(items, others)
    for label in ("bona_fide", "attack"):
        if len(set(person_names([item for item in real if item.label == label]))) < _LEAST_PEOPLE:
            raise InputError(
                f"the study needs {label.replace('_', ' ')} images of at least {_LEAST_PEOPLE} people, "
                "beside those that set the floor; add real images"
            )
        if not any(item.label == label for item in others):
            raise InputError("the images that set the floor need both classes; give samples that hold both")
    shared = len(items) - len(real) if samples else 0
    return real, others, [f"Images left out, since their people are in the samples: {shared}."] * bool(shared)


def _requests(
    stored: Sequence[StoredProfile], template: Template, real: Sequence[Item], count: int, untuned: bool
) -> dict[str, dict[str, Any]]:
    """Half of each batch is attacks: of the kinds that its profile remembers, or else of the real images'."""
    kinds = Counter(item.attack for item in real if item.attack in BUILT_IN) or Counter(["inpaint-rewrite"])
    plain = {
        "templates": [template.asset.reference],
        "attacks": shared_out(0.5, kinds, count),
        "count": count,
    }
    tuned = {
        one.asset.name: plain
        | {"profile": one.asset.reference, "portraits": one.profile.tuning.get("portraits", ILLUSTRATED)}
        | ({"attacks": {MIX: 0.5}} if one.profile.attacks else {})
        for one in stored
    }
    portraits = next(iter(tuned.values()))["portraits"]
    return ({UNTUNED: plain | {"portraits": portraits}} if untuned else {}) | tuned
