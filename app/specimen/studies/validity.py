"""Whether detectors' results on generated documents predict their results on real ones."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from scipy.stats import kendalltau

from specimen.attacks.registry import BUILT_IN, MIX
from specimen.core.errors import InputError
from specimen.core.library import Library
from specimen.core.progress import Progress
from specimen.core.randomness import stream
from specimen.datasets import Dataset, Item
from specimen.datasets.people import apart_from, person_names
from specimen.detectors import Detector
from specimen.evaluation.statistics.transfer import NoForecastError, Sampled, expected_apcer, expected_bpcer
from specimen.people.portraits import ILLUSTRATED
from specimen.plan.profile import StoredProfile, open_profile
from specimen.plan.profile_defaults import shared_out
from specimen.studies.panel import Bench, Panel, Scored
from specimen.studies.table import Study, counter
from specimen.template.template import Template
from specimen.tuning.profiles import template_of
from specimen.tuning.tuner import opened

FLOOR, UNTUNED = "other real images", "untuned"
_LEAST_PEOPLE = 10
_FORECAST_SAMPLES = 20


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


def rows_of(real: Scored, others: Scored, batches: Mapping[str, Scored], seed: int) -> list[dict[str, Any]]:
    found = {name: errors(real, one) | forecasts(real, others, one, seed) for name, one in batches.items()}
    return [
        {"tested on": name, "seed": seed, **row}
        for name, row in ({FLOOR: errors(real, others)} | found).items()
    ]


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
    real, others, remarks = divided(data.labelled().items, samples)
    joining = opened(detectors, library)
    guides = {guide.partition("@")[0] for one in stored for guide in one.profile.guides}
    if remote := [one.name for one in joining if one.remote]:
        raise InputError(f"{remote[0]} is remote, and a study scores thousands of images; leave it out")
    remarks += [
        f"{one.name} is left out, since it guided the tuning." for one in joining if one.name in guides
    ]
    requests = requests_for(stored, template, real, count, untuned)
    tick = counter(progress, len(real) + len(others) + seeds * len(requests) * count)
    bench = Bench(data, template, [one for one in joining if one.name not in guides], library, tick)
    examples, seen, floor, rows = *bench.examples(real), bench.real(others), []
    for seed in range(seeds):
        panel = Panel(examples, seed)
        batches = {
            name: bench.generated(asked | {"seed": seed}).scored(panel) for name, asked in requests.items()
        }
        truth = seen.held_out(panel)
        rows += rows_of(truth, floor.scored(panel), batches, seed)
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


def divided(items: Sequence[Item], samples: Dataset | None) -> tuple[list[Item], list[Item], list[str]]:
    """The real images to predict, the others that set the floor, and remarks. They share no person."""
    if samples is None:
        names = person_names(items)
        people = sorted(set(names))
        aside = set(stream(0, "floor").permutation(people)[: len(people) // 3].tolist())
        others = [item for item, name in zip(items, names, strict=True) if name in aside]
    else:
        others = list(samples.labelled().items)
    for column in ("view", "side"):
        if (
            len(found := {str(item.columns[column]) for item in (*items, *others) if column in item.columns})
            > 1
        ):
            raise InputError(
                f"the images are of several {column}s ({', '.join(sorted(found))}); study one at a time"
            )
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


def requests_for(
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
