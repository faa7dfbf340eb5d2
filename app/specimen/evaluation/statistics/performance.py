"""One detector's figures, with their intervals."""

import re
from collections import Counter
from dataclasses import asdict, dataclass, field

import numpy as np
from scipy.special import ndtr

from specimen.core.geometry import Array
from specimen.evaluation import results
from specimen.evaluation.results import (
    Deployed,
    Histogram,
    Kind,
    NonResponses,
    Performance,
    Rate,
    Slices,
    ThresholdSource,
)
from specimen.evaluation.scores.answers import Answers
from specimen.evaluation.scores.columns import Column
from specimen.evaluation.scores.truth import Truth
from specimen.evaluation.statistics import metrics
from specimen.evaluation.statistics.bootstrap import Draws, Resampler
from specimen.evaluation.statistics.metrics import APCER_LIMITS, AV_RANK_WEIGHTS, Curve, Ladder

_BINS = 40
_DET_RATES = ndtr(np.linspace(-4.4, 4.4, 89))
_CAUSE = re.compile(r"[\w -]{1,30}")


@dataclass(frozen=True)
class Judged:
    answers: Answers
    threshold: float | None
    """In the direction of `answers.scores`."""
    wrong: Array
    """For each image, as deployed."""
    performance: Performance
    draws: dict[str, Draws]
    """Of the figures as deployed."""


@dataclass
class _Measured:
    """The figures that some of the images give."""

    figures: dict[str, float] = field(default_factory=dict)
    draws: dict[str, Draws] = field(default_factory=dict)
    kinds: dict[str, Kind] = field(default_factory=dict)
    rejected: Rate | None = None
    det: results.Curve | None = None

    def intervals(self) -> dict[str, results.Interval]:
        return {name: self.draws[name].interval(value) for name, value in self.figures.items()}


def judge(
    answers: Answers,
    threshold: float | None,
    source: ThresholdSource | None,
    truth: Truth,
    resampler: Resampler,
) -> Judged:
    """Without a threshold there are only the rates of non-response."""
    scores, attack = answers.scores, truth.attack
    silent, everyone = np.isnan(scores), np.arange(len(attack))
    wrong = metrics.wrong(scores, attack, -np.inf if threshold is None else threshold)
    standard = deployed = _Measured()
    if threshold is not None:
        ladder = Ladder.of(scores)
        standard = deployed = _measure(everyone, ladder, wrong, truth, resampler)
        if silent.any():
            standard = _measure(np.flatnonzero(~silent), ladder, wrong, truth, resampler)
    classes = {"bpnrr": everyone[~attack], "apnrr": everyone[attack], "non_response": everyone}
    unanswered = {name: resampler.share(rows, silent) for name, rows in classes.items() if len(rows)}
    kinds = standard.kinds
    fewest = min((kind.people for kind in kinds.values() if kind.det), default=np.inf)
    performance = Performance(
        **standard.figures,
        **{name: share.rate for name, share in unanswered.items()},
        intervals=standard.intervals() | {name: share.interval for name, share in unanswered.items()},
        deployed=Deployed(
            **deployed.figures,
            intervals=deployed.intervals(),
            kinds={name: kind.apcer for name, kind in deployed.kinds.items()},
            rejected=deployed.rejected,
        ),
        threshold=None if threshold is None else answers.outward(threshold),
        threshold_source=source,
        name=answers.name,
        reference=answers.meta.detector if answers.meta else None,
        higher_means="bona-fide" if answers.turned else answers.higher_means,
        turned=answers.turned,
        verdict_only=answers.verdict_only,
        inverted=_looks_inverted(standard.figures.get("auc"), attack[~silent]),
        too_small=[name for name, limit in APCER_LIMITS.items() if fewest < round(1 / limit)],
        rejected=standard.rejected,
        worst_kind=max(kinds, key=lambda name: (kinds[name].apcer.rate, kinds[name].eer or 0), default=None),
        kinds=kinds,
        non_responses=NonResponses(
            bona_fide=unanswered.get("bpnrr"),
            attack=unanswered.get("apnrr"),
            causes=_causes(answers.statuses, silent),
        ),
        det=standard.det,
        histogram=_histogram(answers.as_given[~silent], attack[~silent]),
        slices=Slices(),
    )
    return Judged(answers, threshold, wrong, performance, deployed.draws)


def _measure(rows: Array, ladder: Ladder, wrong: Array, truth: Truth, resampler: Resampler) -> _Measured:
    """Each figure that these rows allow."""
    found, counted = _Measured(), np.zeros(len(wrong), bool)
    counted[rows] = True
    figures, draws = found.figures, found.draws
    bona_fides, attacks = rows[~truth.attack[rows]], rows[truth.attack[rows]]
    kinds = {name: own[counted[own]] for name, own in truth.of_each_kind().items() if counted[own].any()}
    if len(rows):
        figures["accuracy"] = float((~wrong[rows]).mean())
        draws["accuracy"] = resampler.rates(rows, wrong).complement()
    if len(bona_fides):
        draws["bpcer"] = resampler.rates(bona_fides, wrong)
        found.rejected = draws["bpcer"].rate(int(wrong[bona_fides].sum()), len(bona_fides))
        figures["bpcer"] = found.rejected.rate
    if kinds:
        drawn = {name: resampler.rates(own, wrong, attack=True) for name, own in kinds.items()}
        for name, own in kinds.items():
            people = int(np.count_nonzero(np.bincount(resampler.people[own])))
            found.kinds[name] = Kind(apcer=drawn[name].rate(int(wrong[own].sum()), len(own)), people=people)
        figures["apcer"] = max(kind.apcer.rate for kind in found.kinds.values())
        draws["apcer"] = Draws.highest(list(drawn.values()))
    if kinds and len(bona_fides):
        figures["acer"] = (figures["apcer"] + figures["bpcer"]) / 2
        draws["acer"] = Draws.combined(lambda one, other: (one + other) / 2, draws["apcer"], draws["bpcer"])
        caught = int((~wrong[attacks]).sum())
        figures["f1"] = 2 * caught / (2 * caught + int(wrong[rows].sum()))
        share = resampler.rates(rows[(truth.attack | wrong)[rows]], wrong).complement()
        draws["f1"] = Draws.combined(lambda right: 2 * right / (1 + right), share)
        _add_curves(found, ladder, bona_fides, attacks, kinds, resampler)
    return found


def _add_curves(
    found: _Measured,
    ladder: Ladder,
    bona_fides: Array,
    attacks: Array,
    kinds: dict[str, Array],
    resampler: Resampler,
) -> None:
    """The figures over all thresholds."""
    bpcer = ladder.bpcer(bona_fides)
    errors, drawn, worst = [], [], np.zeros(len(bpcer))
    for name, rows in kinds.items():
        apcer, kind = ladder.apcer(rows), found.kinds[name]
        np.maximum(worst, apcer, out=worst)
        curve = Curve.through(apcer, bpcer)
        errors.append(curve.errors())
        drawn.append(resampler.curves(ladder, curve, bona_fides, rows).errors())
        kind.eer, kind.det = float(errors[-1]["eer"]), _thinned(curve)
        kind.eer_interval = drawn[-1]["eer"].interval(kind.eer)
    pooled = Curve.through(ladder.apcer(attacks), bpcer)
    together = resampler.curves(ladder, pooled, bona_fides, attacks)
    found.figures |= asdict(metrics.worst_of(errors, pooled))
    found.draws |= {name: Draws.highest([one[name] for one in drawn]) for name in drawn[0]}
    found.draws["av_rank"] = _av_rank(found.draws)
    found.draws |= {"auc": together.auc(), "pooled_eer": together.errors()["eer"]}
    found.draws["audet"] = found.draws["auc"].complement()
    found.det = _thinned(Curve.through(worst, bpcer))


def _av_rank(draws: dict[str, Draws]) -> Draws:
    """At least each single kind's AVRank, and at most that of each resample's worst kinds."""
    low = metrics.av_rank({name: draws[name].low for name in AV_RANK_WEIGHTS})
    high = metrics.av_rank({name: draws[name].high.max(axis=0) for name in AV_RANK_WEIGHTS})
    return Draws(low, high[None])


def _looks_inverted(auc: float | None, attack: Array) -> bool:
    """AUC is under a half by two standard errors of a useless detector's, or by 0.2 in a tiny set."""
    if auc is None:
        return False
    attacks = int(attack.sum())
    spread = ((len(attack) + 1) / (12 * attacks * (len(attack) - attacks))) ** 0.5
    return bool(auc < 0.5 - min(0.2, 2 * spread))


def _causes(statuses: Column, silent: Array) -> dict[str, int]:
    """A vendor's long error text may hold anything, so only short words are kept."""
    causes: Counter[str] = Counter()
    for text, count in zip(statuses.values, np.bincount(statuses.codes[silent]).tolist(), strict=False):
        causes[text.lower() if _CAUSE.fullmatch(text) else "no score"] += count
    return dict((+causes).most_common(20))


def _thinned(curve: Curve) -> results.Curve:
    """Points of the exact curve, evenly spread on normal-deviate axes."""
    places = np.arange(len(curve.apcer))
    if len(places) > 2 * len(_DET_RATES):
        falling = len(places) - 1 - np.searchsorted(curve.bpcer[::-1], _DET_RATES)
        rising = np.searchsorted(curve.apcer, _DET_RATES)
        places = np.unique([0, *rising - 1, *rising, *falling, *falling + 1, places[-1]])
    return results.Curve(apcer=curve.apcer[places].tolist(), bpcer=curve.bpcer[places].tolist())


def _histogram(scores: Array, attack: Array) -> Histogram:
    low, high = (float(scores.min()), float(scores.max())) if len(scores) else (0, 1)
    if low == high:
        low, high = low - max(0.5, abs(low)), high + max(0.5, abs(high))
    bins = ((scores - low) / (high - low) * _BINS).astype(int).clip(0, _BINS - 1)
    return Histogram(
        edges=np.linspace(low, high, _BINS + 1).tolist(),
        bona_fide=np.bincount(bins[~attack], minlength=_BINS).tolist(),
        attack=np.bincount(bins[attack], minlength=_BINS).tolist(),
    )
