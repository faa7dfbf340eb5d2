"""Runs the probes on the attacks together and on each kind, and corrects for having tried so many."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from specimen.core.geometry import Array
from specimen.datasets.model import UNKNOWN
from specimen.evaluation.audit.probes import Probe
from specimen.evaluation.audit.result import ProbeResult, Verdict
from specimen.evaluation.audit.separation import Separation, Trait, separate

FALSE_ALARMS = 0.01
"""The chance that a clean set gets any leak from these probes."""
_MOST_KINDS, _LEAST_OF_KIND = 12, 4
_STRONG = 0.8
_IF_COPIES = "; if the attacks are prints or screens, that may be evidence: say so in a column named attack"


@dataclass(frozen=True)
class Classes:
    """Each is an array with a place for each image."""

    attack: Array
    kinds: Array
    copy: Array
    people: Array
    documents: Array
    """As `people`, but a shared portrait does not join them."""


@dataclass(frozen=True)
class _Trial:
    kind: str | None
    found: Separation
    p: float


def judge(probes: Sequence[Probe], classes: Classes) -> list[ProbeResult]:
    tried = sum(any(np.ptp(trait.values) for trait in probe.traits) for probe in probes)
    return [_judge(probe, classes, max(tried, 1)) for probe in probes]


def _judge(probe: Probe, classes: Classes, probes: int) -> ProbeResult:
    if classes.attack.all() or not classes.attack.any():
        return ProbeResult(probe=probe.name, verdict="skipped", text="The set has only one class.")
    if not probe.traits:
        return ProbeResult(probe=probe.name, verdict="skipped", text=_sentence(probe.why_skipped))
    trials = _trials(probe, classes, probes)
    leaks = [t for t in trials if t.p < FALSE_ALARMS and t.found.auc >= probe.least_auc]
    if leaks:
        # One kind is named only if it is the clearer case.
        worst = max(leaks, key=lambda trial: trial.found.auc + 0.1 * (trial.kind is None))
        where = f"for {worst.kind}, " if worst.kind else ""
        doubt = _IF_COPIES if probe.for_copies is not None and UNKNOWN in classes.kinds else ""
        return _finding(probe, "leak", where + worst.found.evidence + doubt, worst)
    aside = probe.for_copies is not None and classes.copy.any()
    if aside and (classes.copy == classes.attack).all():
        raw = _separate(probe, probe.traits, classes.copy, classes)
        if raw and (not trials or raw.interval[0] > 0.5):
            text = f"not held against the set, since {probe.why_copies_differ}"
            return _finding(probe, "physical", text, _Trial(None, raw, 1))
    if not trials:
        return ProbeResult(probe=probe.name, verdict="undecided", text="A class has fewer than two people.")
    first = trials[0]
    if not first.found.evidence and not aside:
        return _finding(probe, "clear", "the same in every image", first)
    if first.found.interval[1] > _STRONG:
        return _finding(probe, "undecided", "too few people to tell", first)
    note = f", allowing that {probe.why_copies_differ}" if aside else ""
    return _finding(probe, "clear", f"does not tell the classes apart{note}", first)


def _trials(probe: Probe, classes: Classes, probes: int) -> list[_Trial]:
    """The attacks together come first. They and the single kinds each get half of the allowed error."""
    families = [(probe.traits, classes.attack)]
    if probe.for_copies is not None:
        families = [(probe.traits, classes.attack & ~classes.copy), (probe.for_copies, classes.copy)]
    families = [(traits, chosen) for traits, chosen in families if traits and chosen.any()]
    single = []
    for traits, chosen in families:
        counts = Counter(classes.kinds[chosen].tolist())
        kinds = [kind for kind, count in counts.most_common(_MOST_KINDS) if count >= _LEAST_OF_KIND]
        single += [(kind, traits, chosen & (classes.kinds == kind)) for kind in kinds if len(counts) > 1]
    trials = []
    for kind, traits, chosen in [*((None, *family) for family in families), *single]:
        if found := _separate(probe, traits, chosen, classes):
            among = len(single if kind else families) * (2 if single else 1) * probes
            trials.append(_Trial(kind, found, min(1, found.p * among)))
    return trials


def _separate(probe: Probe, traits: Sequence[Trait], attacks: Array, classes: Classes) -> Separation | None:
    rows = attacks | ~classes.attack
    if probe.known is not None:
        rows &= probe.known
    # Whether a portrait gives the class away shows only between documents that share it.
    groups = classes.documents if any(trait.name == "portrait" for trait in traits) else classes.people
    return separate(traits, classes.attack, groups, np.flatnonzero(rows))


def _finding(probe: Probe, verdict: Verdict, text: str, trial: _Trial) -> ProbeResult:
    low, high = trial.found.interval
    return ProbeResult(
        probe=probe.name,
        verdict=verdict,
        text=_sentence(text),
        auc=round(trial.found.auc, 4),
        interval=(round(low, 4), round(high, 4)),
        p=None if verdict == "physical" else trial.p,
        attack=trial.kind,
        advice=f"{probe.advice}." if verdict == "leak" else None,
    )


def _sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."
