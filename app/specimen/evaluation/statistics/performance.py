"""One detector's figures, with their intervals."""

import re
from collections import Counter
from dataclasses import asdict, dataclass

import numpy as np
from scipy.special import ndtr

from specimen.core.geometry import Array
from specimen.evaluation import results
from specimen.evaluation.results import Histogram, Kind, NonResponses, Performance, ThresholdSource
from specimen.evaluation.scores.answers import Answers
from specimen.evaluation.scores.columns import Column
from specimen.evaluation.scores.truth import Truth
from specimen.evaluation.statistics import metrics
from specimen.evaluation.statistics.bootstrap import Draws, Resampler
from specimen.evaluation.statistics.metrics import APCER_LIMITS, AV_RANK_WEIGHTS, Curve, Ladder
from specimen.evaluation.statistics.slices import Slicing, slices_of

_BINS = 40
_DET_RATES = ndtr(np.linspace(-4.4, 4.4, 89))
_CAUSE = re.compile(r"[\w -]{1,30}")


@dataclass(frozen=True)
class Judged:
    answers: Answers
    threshold: float
    """In the direction of `answers.scores`."""
    performance: Performance
    draws: dict[str, Draws]


def judge(
    answers: Answers,
    threshold: float,
    source: ThresholdSource,
    truth: Truth,
    slicing: Slicing,
    resampler: Resampler,
) -> Judged:
    scores, attack = answers.scores, truth.attack
    wrong, silent = metrics.wrong(scores, attack, threshold), np.isnan(scores)
    bona_fides, attacks = np.flatnonzero(~attack), np.flatnonzero(attack)
    ladder = Ladder.of(scores)
    bpcer = ladder.bpcer(bona_fides)
    pooled = Curve.through(ladder.apcer(attacks), bpcer)

    kinds: dict[str, Kind] = {}
    errors, drawn, worst = [], [], np.zeros(len(bpcer))
    for name, rows in truth.of_each_kind().items():
        apcer = ladder.apcer(rows)
        np.maximum(worst, apcer, out=worst)
        curve = Curve.through(apcer, bpcer)
        errors.append(curve.errors())
        drawn.append(resampler.curves(ladder, curve, bona_fides, rows).errors())
        drawn[-1]["apcer"] = resampler.rates(rows, wrong, attack=True)
        kinds[name] = Kind(
            apcer=drawn[-1]["apcer"].rate(int(wrong[rows].sum()), len(rows)),
            people=int(np.count_nonzero(np.bincount(resampler.people[rows]))),
            eer=float(errors[-1]["eer"]),
            eer_interval=drawn[-1]["eer"].interval(float(errors[-1]["eer"])),
            det=_thinned(curve),
        )

    everyone, together = np.arange(len(attack)), resampler.curves(ladder, pooled, bona_fides, attacks)
    draws = {name: Draws.highest([one[name] for one in drawn]) for name in drawn[0]}
    draws["av_rank"] = _av_rank(draws)
    draws["auc"], draws["pooled_eer"] = together.auc(), together.errors()["eer"]
    draws["bpcer"] = resampler.rates(bona_fides, wrong)
    draws["acer"] = Draws.combined(lambda one, other: (one + other) / 2, draws["apcer"], draws["bpcer"])
    draws["accuracy"] = resampler.rates(everyone, wrong).complement()
    caught = resampler.rates(np.flatnonzero(attack | wrong), wrong).complement()
    draws["f1"] = Draws.combined(lambda share: 2 * share / (1 + share), caught)
    draws["non_response"] = resampler.rates(everyone, silent)

    figures = asdict(metrics.worst_of(errors, pooled)) | _at_threshold(wrong, attack, truth.kinds.codes)
    figures["non_response"] = float(silent.mean())
    answered = _answered_only(scores, wrong, truth) if silent.any() else None
    fewest = min(kind.people for kind in kinds.values())
    performance = Performance(
        **figures,
        intervals={name: draws[name].interval(value) for name, value in figures.items()},
        threshold=answers.outward(threshold),
        threshold_source=source,
        name=answers.name,
        reference=answers.meta.detector if answers.meta else None,
        higher_means=answers.higher_means,
        verdict_only=answers.verdict_only,
        inverted=_looks_inverted((answered if silent.any() else figures) or {}, attack[~silent]),
        too_small=[name for name, limit in APCER_LIMITS.items() if fewest < round(1 / limit)],
        rejected=draws["bpcer"].rate(int(wrong[bona_fides].sum()), len(bona_fides)),
        worst_kind=max(kinds, key=lambda name: (kinds[name].apcer.rate, kinds[name].eer)),
        kinds=kinds,
        non_responses=NonResponses(
            bona_fide=resampler.share(bona_fides, silent),
            attack=resampler.share(attacks, silent),
            causes=_causes(answers.statuses, silent),
        ),
        answered_only=answered,
        det=_thinned(Curve.through(worst, bpcer)),
        histogram=_histogram(answers.as_given[~silent], attack[~silent]),
        slices=slices_of(slicing, wrong, attack, resampler),
    )
    return Judged(answers, threshold, performance, draws)


def _at_threshold(wrong: Array, attack: Array, kinds: Array) -> dict[str, float]:
    apcer = float((np.bincount(kinds[attack], wrong[attack]) / np.bincount(kinds[attack]).clip(1)).max())
    bpcer, caught = float(wrong[~attack].mean()), int((attack & ~wrong).sum())
    return {
        "apcer": apcer,
        "bpcer": bpcer,
        "acer": (apcer + bpcer) / 2,
        "accuracy": float((~wrong).mean()),
        "f1": 2 * caught / (2 * caught + int(wrong.sum())),
    }


def _answered_only(scores: Array, wrong: Array, truth: Truth) -> dict[str, float] | None:
    rows = ~np.isnan(scores)
    attack, kinds = truth.attack[rows], truth.kinds.codes[rows]
    if attack.all() or not attack.any():
        return None
    return asdict(metrics.measure(scores[rows], attack, kinds)) | _at_threshold(wrong[rows], attack, kinds)


def _av_rank(draws: dict[str, Draws]) -> Draws:
    """At least each single kind's AVRank, and at most that of each resample's worst kinds."""
    low = metrics.av_rank({name: draws[name].low for name in AV_RANK_WEIGHTS})
    high = metrics.av_rank({name: draws[name].high.max(axis=0) for name in AV_RANK_WEIGHTS})
    return Draws(low, high[None])


def _looks_inverted(figures: dict[str, float], attack: Array) -> bool:
    """AUC is under a half by two standard errors of a useless detector's, or by 0.2 in a tiny set."""
    if not figures:
        return False
    attacks = int(attack.sum())
    spread = ((len(attack) + 1) / (12 * attacks * (len(attack) - attacks))) ** 0.5
    return bool(figures["auc"] < 0.5 - min(0.2, 2 * spread))


def _causes(statuses: Column, silent: Array) -> dict[str, int]:
    """A vendor's long error text may hold anything, so only short words are kept."""
    causes: Counter[str] = Counter()
    for text, count in zip(statuses.values, np.bincount(statuses.codes[silent]).tolist(), strict=False):
        causes[text.lower() if _CAUSE.fullmatch(text) and text.lower() != "ok" else "no score"] += count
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
