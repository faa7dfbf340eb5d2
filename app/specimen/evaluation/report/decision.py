"""The result in plain words: which detector, at what threshold, what it misses, and how sure we are."""

from collections.abc import Iterator

from specimen.core.pages import percent
from specimen.evaluation.report.findings import listed
from specimen.evaluation.results import NAMES, Decision, Evaluation, Gate, Performance, Rate
from specimen.evaluation.scores.columns import counted
from specimen.evaluation.statistics.gate import ALL_ATTACKS

_NAMED = 3
_SOURCES = {
    "given": "You gave this threshold.",
    "validation": "This threshold was fixed on the validation split.",
    "own": "This is the detector's own threshold.",
    "equal-error": "It came with no threshold; at this one its two error rates are nearest to equal.",
    "baseline": "It came with no threshold; this is the baseline's.",
}


def failures_of(evaluation: Evaluation) -> Iterator[tuple[str, str]]:
    """Each detector that fails, and why."""
    gated = {gate.detector for gate in evaluation.gates}
    for one in evaluation.detectors:
        if one.silent and (one.name in gated or all(other.silent for other in evaluation.detectors)):
            yield one.name, "It gave too few scores to be judged."
    yield from ((change.detector, change.text) for change in evaluation.regressions)
    yield from ((limit.detector, limit.text) for limit in evaluation.limits if not limit.met)


def decision_of(evaluation: Evaluation) -> Decision:
    stopped = {finding.detector for finding in evaluation.findings if finding.level == "stop"}
    failing = {name for name, _ in failures_of(evaluation)}
    named = {one.name: one for one in evaluation.detectors}
    order = evaluation.ranking.order if evaluation.ranking else list(named)
    fit = [name for name in order if name not in stopped and None not in stopped]
    if not fit:
        return Decision(
            outcome="fail" if failing else "withheld",
            detector=None,
            headline=f"{listed(sorted(failing))} did not pass." if failing else "No decision can be made.",
            reasons={"Why": next(one.text for one in evaluation.findings if one.level == "stop")},
        )
    one = named[min(fit, key=failing.__contains__)]
    reasons = {
        "Why": " ".join(_some([text for name, text in failures_of(evaluation) if name == one.name])),
        "Threshold": _threshold(one),
        "What it misses": _misses(one),
        "Genuine documents": _rejections(one),
        "How sure": " ".join(_certainty(evaluation, one)),
        "Breaking points": " ".join(_some(_breaking_points(one))),
        "Fairness": one.fairness.text if one.fairness else "",
    }
    if one.fairness and evaluation.data.illustrated:
        reasons["Fairness"] = "Too little data: the portraits are illustrations, not real-looking faces."
    return Decision(
        outcome="fail" if failing else "pass" if evaluation.limits or evaluation.gates else "measured",
        detector=one.name,
        headline=_headline(evaluation, one, failing),
        reasons={heading: text for heading, text in reasons.items() if text},
    )


def _headline(evaluation: Evaluation, one: Performance, failing: set[str]) -> str:
    limits = [limit for limit in evaluation.limits if limit.detector == one.name]
    several = len(evaluation.detectors) > 1
    if one.name in failing:
        fallen = [change.name for change in evaluation.regressions if change.detector == one.name]
        broken = sum(not limit.met for limit in limits)
        faults = [f"is worse than the baseline on {listed(_some(fallen, '{} more'))}"] if fallen else []
        faults += [f"breaks {counted(broken, 'limit') if broken > 1 else 'a limit'}"] if broken else []
        return f"{'No detector passes. ' * several}{one.name} fails: it {', and '.join(faults)}."
    if limits or evaluation.gates:
        merits = ["keeps to the limit" + "s" * (len(limits) > 1)] if limits else []
        merits += ["shows no regression from the baseline"] if evaluation.gates else []
        others = f" {listed(sorted(failing))} did not pass." if failing else ""
        return f"{one.name} passes: it {listed(merits)}.{others}"
    if several and (ranking := evaluation.ranking) and ranking.differences:
        if rivals := _rivals(evaluation, one):
            lead = f"its lead over {listed(rivals)} in {NAMES[ranking.by]}"
            return f"{one.name} ranks first, but {lead} is within chance."
        return f"{one.name} is the best of the {len(ranking.order)} detectors."
    rates = one.deployed
    deeds = [] if rates.bpcer is None else [f"rejects {percent(rates.bpcer)} of genuine documents"]
    if rates.kinds:
        worst = max(rates.kinds, key=lambda name: rates.kinds[name].rate)
        deeds.append(
            f"lets through {percent(rates.apcer)} of {_attacks(worst)}"
            if rates.apcer
            else "stops every attack"
        )
    return f"{one.name} {listed(deeds)}."


def _threshold(one: Performance) -> str:
    if one.threshold is None or one.threshold_source not in _SOURCES:
        return "It gives verdicts, and these are taken as they are."
    value = one.threshold_as_told
    side = f"{value} or more" if one.higher_means == "attack" else f"less than {value}"
    return f"A score of {side} is a rejection. {_SOURCES[one.threshold_source]}"


def _misses(one: Performance) -> str:
    kinds = sorted(one.deployed.kinds.items(), key=lambda kind: -kind[1].rate)
    missed = [f"{percent(rate.rate)} of {_attacks(name)} ({_of(rate)})" for name, rate in kinds if rate.count]
    if not missed:
        return f"It stops all {sum(rate.images for _, rate in kinds):,} attacks here." if kinds else ""
    stopped = " It stops every attack of the other kinds." if len(missed) < len(kinds) else ""
    return f"It lets through {listed(_some(missed, 'some of {} more kinds'))}.{stopped}"


def _rejections(one: Performance) -> str:
    if not (rate := one.deployed.rejected):
        return ""
    silent = one.non_responses.bona_fide
    unanswered = f", counting {silent.count:,} that it gave no score" if silent and silent.count else ""
    return f"It rejects {percent(rate.rate)} of them ({_of(rate)}){unanswered}."


def _certainty(evaluation: Evaluation, one: Performance) -> Iterator[str]:
    bounds = [
        f"{words} {percent(low)} to {percent(high)} of {whom}"
        for metric, words, whom in (
            ("bpcer", "reject", "genuine ones"),
            ("apcer", "accept", "its worst attack kind"),
        )
        for low, high in ([one.deployed.intervals[metric]] if metric in one.deployed.intervals else [])
    ]
    yield f"On more images like these it would {listed(bounds)}, with 95% confidence."
    own = (limit for limit in evaluation.limits if limit.detector == one.name and limit.met)
    if unsure := [limit.name for limit in own if limit.interval and limit.interval[1] > limit.limit]:
        yield f"The set is too small to be sure that it keeps to the limit on {listed(unsure)}."
    for gate in evaluation.gates:
        if gate.detector == one.name:
            yield from _doubts(gate)
    if evaluation.data.source == "batch":
        further = (
            "The forecast allows for that." if one.forecast else "A few real samples would give a forecast."
        )
        yield f"These documents are generated, and real ones may fare otherwise. {further}"


def _doubts(gate: Gate) -> Iterator[str]:
    risen = [c for c in gate.changes if not c.column and c.name != ALL_ATTACKS and c.worse > c.better]
    if risen and not any(change.regression for change in gate.changes):
        most = max(risen, key=lambda change: change.after - change.before)
        yield f"{most.text} That is the largest rise, and it is within chance or your margin."


def _breaking_points(one: Performance) -> list[str]:
    every = (series for sweep in one.curves for series in sweep.series)
    return [series.text for series in every if series.crossings and all(c.clear for c in series.crossings)]


def _rivals(evaluation: Evaluation, one: Performance) -> list[str]:
    ranking = evaluation.ranking
    assert ranking
    own = (other for other in ranking.differences if other.first == one.name and other.metric == ranking.by)
    return [other.second for other in own if not other.clear]


def _some(texts: list[str], rest: str = "There are {} more below.") -> list[str]:
    return texts if len(texts) <= _NAMED + 1 else [*texts[:_NAMED], rest.format(len(texts) - _NAMED)]


def _attacks(kind: str) -> str:
    return "the attacks" if kind == "unknown" else f"{kind} attacks"


def _of(rate: Rate) -> str:
    return f"{rate.count:,} of {rate.images:,}"
