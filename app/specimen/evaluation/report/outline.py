"""What the terminal and the Markdown report say, in order. A section is one function in `_SECTIONS`."""

from collections.abc import Iterator

from specimen.evaluation.report import forecast, tables
from specimen.evaluation.report.answers import answers, text
from specimen.evaluation.report.tables import Section
from specimen.evaluation.results import NAMES, Evaluation, Extraction

_HEADS = {"stop": "Do not rely on these figures", "caution": "Caution", "note": "Note"}
_FLIPS_LISTED = 20


def outline(evaluation: Evaluation | Extraction) -> list[Section]:
    """The forecast leads where there is one, and then comes the decision."""
    if isinstance(evaluation, Extraction):
        return text(evaluation)
    return [one for sections in _SECTIONS for one in sections(evaluation) if one.lines or one.tables]


def _forecast(evaluation: Evaluation) -> Iterator[Section]:
    if evaluation.has_forecast:
        lines = [line for one in evaluation.detectors for line in forecast.sentences(one)]
        shown = [forecast.table(one.forecast, one) for one in evaluation.detectors if one.forecast]
        yield Section(forecast.TITLE, lines, shown)


def _decision(evaluation: Evaluation) -> Iterator[Section]:
    if decision := evaluation.decision:
        stops = [f"{_HEADS['stop']}: {one.text}" for one in evaluation.findings if one.level == "stop"]
        reasons = [f"{heading}: {text}" for heading, text in decision.reasons.items()]
        yield Section(decision.headline, stops + reasons * bool(decision.detector))


def _gates(evaluation: Evaluation) -> Iterator[Section]:
    for gate in evaluation.gates:
        lines = [f"Of {gate.images:,} images, {gate.worse:,} got worse and {gate.better:,} better."]
        if gate.worse > _FLIPS_LISTED:
            lines.append(
                f"The first {_FLIPS_LISTED} are listed here; the report and the JSON result have more."
            )
        shown = [tables.changes(gate), *([tables.flips(gate, _FLIPS_LISTED)] if gate.worse else [])]
        yield Section(f"{gate.detector} against the baseline {gate.baseline}", lines, shown)
    several = len(evaluation.detectors) > 1
    yield Section("Limits", [f"{one.detector}: " * several + one.text for one in evaluation.limits])


def _figures(evaluation: Evaluation) -> Iterator[Section]:
    data = evaluation.data
    basis = (
        f"{data.bona_fide:,} bona fide {data.per}s and {data.images - data.bona_fide:,} attacks; "
        f"95% intervals, resampled by {data.resampled_by}."
    )
    yield Section("Figures by ISO/IEC 30107-3", [basis], [tables.figures(evaluation)])


def _ranking(evaluation: Evaluation) -> Iterator[Section]:
    if ranking := evaluation.ranking:
        clear = [
            f"{NAMES[one.metric]} of {one.first} less {one.second}: "
            + tables.cell(one.difference, one.interval)
            for one in ranking.differences
            if one.clear
        ]
        if ranking.differences and not clear:
            clear = [
                "No difference in these overall figures is more than chance. --baseline tests each kind."
            ]
        order = f"By {NAMES[ranking.by]} as deployed, best first: {', '.join(ranking.order)}."
        yield Section("Ranking", [order, *clear])


def _curves(evaluation: Evaluation) -> Iterator[Section]:
    for one in evaluation.detectors:
        yield Section(
            f"Breaking points of {one.name}", [s.text for sweep in one.curves for s in sweep.series]
        )


def _fairness(evaluation: Evaluation) -> Iterator[Section]:
    for one in evaluation.detectors:
        if (fairness := one.fairness) and not evaluation.data.illustrated:
            gaps = [both for both in fairness.intersections if both.verdict == "gap"]
            known = {one.columns[0] for one in fairness.attributes if one.verdict == "gap"}
            gaps = [both for both in gaps if not known.intersection(both.columns)]
            lines = [attribute.text for attribute in (*fairness.attributes, *gaps)]
            yield Section(f"Fairness of {one.name}: bona fides rejected", lines, [tables.groups(fairness)])


def _findings(evaluation: Evaluation) -> Iterator[Section]:
    others = (finding for finding in evaluation.findings if finding.level != "stop")
    yield Section("Before you rely on this", [f"{_HEADS[one.level]}: {one.text}" for one in others])


_SECTIONS = (_forecast, _decision, _gates, _figures, _ranking, answers, _curves, _fairness, _findings)
