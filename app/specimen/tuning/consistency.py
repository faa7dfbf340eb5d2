"""Measures a profile on any samples."""

from collections import deque
from collections.abc import Sequence
from itertools import islice

from specimen.core.errors import InputError
from specimen.core.library import Library
from specimen.core.progress import Progress
from specimen.datasets import Dataset
from specimen.detectors import Detector
from specimen.people.portraits import ILLUSTRATED
from specimen.plan.profile import open_profile
from specimen.tuning.agreement import agreement
from specimen.tuning.choices import Fit
from specimen.tuning.judge import Judge, Pair
from specimen.tuning.ledger import Ledger
from specimen.tuning.profiles import checked_fit, template_of
from specimen.tuning.results import Consistency
from specimen.tuning.samples import Reader
from specimen.tuning.settings import ConsistencySettings
from specimen.tuning.tuner import opened
from specimen.tuning.twins import Twins

_IN_MEMORY = 16


def run_consistency(
    samples: Dataset,
    settings: ConsistencySettings,
    library: Library,
    progress: Progress | None = None,
    *,
    own_detectors: Sequence[Detector] = (),
) -> Consistency:
    """Writes nothing."""
    stored = open_profile(settings.profile, library)
    template, detectors = (
        template_of(stored.profile, library),
        opened([*settings.detectors, *own_detectors], library),
    )
    portraits = settings.portraits or str(stored.profile.tuning.get("portraits", ILLUSTRATED))
    judge = Judge(Twins(template, portraits, library, settings.seed), Ledger())
    fonts, matched = judge.twins.renderer.fonts, settings.match_artifacts
    fit = checked_fit(stored.profile, template, fonts)
    ways = {"asked": (fit, matched)}
    if fit.artifacts:
        ways["other"] = fit, not matched
    if settings.before:
        ways["before"] = Fit(), False
    if any(detector.remote for detector in detectors):  # what is wrong with them shows before any is sent
        deque(Reader(samples, template, fonts, settings.view).read(range(len(samples.items))), maxlen=0)
    reader = Reader(samples, template, fonts, settings.view)
    shown = (sample for sample in reader.read(range(len(samples.items))) if sample.card is not None)
    pairs: dict[str, list[Pair]] = {way: [] for way in ways}
    while some := list(islice(shown, _IN_MEMORY)):
        for way, its in ways.items():
            pairs[way] += judge.pairs(some, *its, detectors)
        if progress:
            progress(some[-1].number + 1, len(samples.items))
    if not pairs["asked"]:
        raise InputError(f"no sample shows {template.name}, so none has a twin")
    figures = {way: agreement(pairs[way], detectors, its[1]) for way, its in ways.items()}
    labelled = any(item.label for item in samples.items)
    return Consistency(
        **dict(figures["asked"]),
        profile=stored.asset.reference,
        template=template.asset.reference,
        guides=stored.profile.guides,
        other=figures.get("other"),
        before=figures.get("before"),
        remarks=reader.remarks + ([] if labelled else ["the samples have no labels, and count as bona fide"]),
    )
