"""An evaluation's tables as rows of text, for the terminal and for Markdown. The first row is the header."""

from dataclasses import dataclass, field
from typing import TypeAlias

from specimen.core.pages import percent
from specimen.evaluation.results import (
    NAMES,
    Evaluation,
    Fairness,
    Flip,
    Gate,
    Interval,
    Performance,
    Rate,
    Rates,
)
from specimen.evaluation.statistics.fairness import points, ratio

Table: TypeAlias = list[list[str]]
VERDICTS = {"gap": "a gap", "no-gap": "no gap", "too-little-data": "too little data"}
_DEPLOYED = ("apcer", "bpcer", "eer", "av_rank")


@dataclass(frozen=True)
class Section:
    title: str
    lines: list[str]
    tables: list[Table] = field(default_factory=list)


def figures(evaluation: Evaluation) -> Table:
    columns = [_column(one) for one in evaluation.detectors]
    titles = dict.fromkeys(title for cells in sorted(columns, key=len, reverse=True) for title in cells)
    rows = [[title, *(cells.get(title, "–") for cells in columns)] for title in titles]
    return [["", *(one.name for one in evaluation.detectors)], *rows]


def changes(gate: Gate) -> Table:
    """Of the slices, only those that regressed."""
    rows = [
        [
            *(one.name, NAMES[one.metric], percent(one.before), percent(one.after)),
            *(f"{one.worse:,}", f"{one.better:,}", "REGRESSION" if one.regression else ""),
        ]
        for one in gate.changes
        if one.regression or not one.column
    ]
    return [["", "Rate", "Baseline", "Now", "Worse", "Better", ""], *rows]


def flips(gate: Gate, most: int) -> Table:
    """The images that got worse."""
    rows = [
        [
            image_of(one),
            "bona fide" if one.attack == "none" else one.attack,
            score(one.before),
            score(one.after),
        ]
        for one in gate.flipped[:most]
        if one.worse
    ]
    return [["Newly wrong", "Class", "Baseline", "Now"], *rows]


def groups(fairness: Fairness) -> Table:
    """Of the intersections, only the groups that have a gap."""
    rows = [
        [
            f"{', '.join(attribute.columns)}: {group.value}",
            f"{group.faces:,}",
            percent(group.rejected.rate),
            percent(group.others.rate),
            f"{points(group.difference)} ({' to '.join(map(points, group.difference_interval))})",
            ratio(group),
            VERDICTS[group.verdict],
        ]
        for attribute in (*fairness.attributes, *fairness.intersections)
        for group in attribute.groups
        if len(attribute.columns) == 1 or group.verdict == "gap"
    ]
    return [["Group", "Faces", "Rejected", "Others", "Difference in points", "Ratio", "Verdict"], *rows]


def image_of(flip: Flip) -> str:
    return flip.file_name or (f"row {flip.row}" if flip.row else "an image without a row")


def score(value: float | None) -> str:
    return "no score" if value is None else f"{value:.4g}"


def cell(value: float, interval: Interval) -> str:
    return f"{percent(value)} ({percent(interval[0])} to {percent(interval[1])})"


def _column(one: Performance) -> dict[str, str]:
    def figure(rates: Rates, name: str) -> str:
        return cell(getattr(rates, name), rates.intervals[name])

    cells = (
        {} if one.threshold is None else {"Threshold": f"{one.threshold_as_told} ({one.threshold_source})"}
    )
    cells |= {NAMES[name]: figure(one, name) for name in NAMES if name in {*one.intervals} - {"non_response"}}
    if one.non_response:
        known = [name for name in _DEPLOYED if name in one.deployed.intervals]
        cells |= {f"{NAMES[name]} as deployed": figure(one.deployed, name) for name in known}
    rates: dict[str, Rate] = {f"APCER {name}": kind.apcer for name, kind in one.kinds.items()}
    if check := one.compression:
        rates["Flips when re-saved"] = check.flipped
    if fitness := one.fitness:
        rates |= {"Samples rejected": fitness.samples, "With legend": fitness.samples_with_legend}
    return cells | {title: cell(rate.rate, rate.interval) for title, rate in rates.items()}
