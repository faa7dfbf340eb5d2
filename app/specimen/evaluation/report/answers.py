"""The sections on what real systems answer beside a score: heat maps, outcomes, latency, cost and text."""

from collections.abc import Iterator, Mapping

from specimen.core.pages import percent
from specimen.evaluation.report.tables import Section, Table, cell
from specimen.evaluation.results import Evaluation, Extraction, Located, TextFigures
from specimen.evaluation.statistics.costs import ACTIONS


def answers(evaluation: Evaluation) -> Iterator[Section]:
    if found := evaluation.localisation:
        lines = [
            f"On {found.images:,} tampered images, the hottest field is a tampered one "
            f"{percent(found.right_field)} of the time. A pixel counts as marked from 0.5 up."
        ]
        if alarms := found.false_alarms:
            lines.append(f"{percent(alarms.rate)} of {alarms.images:,} bona fide images have a marked pixel.")
        if found.missing:
            lines.append(f"{found.missing:,} tampered images have no map, which counts as marking nothing.")
        rows = [_located(name, one) for name, one in {"all": found, **found.kinds}.items()]
        header = ["", "Images", "Pixel F1", "IoU", "Pixel AUC", "Right field"]
        yield Section("Where the heat maps point", lines, [[header, *rows]])
    for one in evaluation.detectors:
        lines, shown = [], []
        if cost := one.cost:
            parts = ", ".join(f"{name} {price:,.2f}" for name, price in cost.parts.items() if price)
            lines.append(
                f"1,000 checks cost {cost.per_1000:,.2f} "
                f"({cost.interval[0]:,.2f} to {cost.interval[1]:,.2f}) "
                f"where {percent(cost.fraud_rate)} are attacks, in this test's mix of kinds"
                + (f": {parts}." if parts else ".")
            )
        if wait := one.latency:
            lines.append(
                f"Half of its answers came within {wait.median:.3g} s, 95% within {wait.p95:.3g} s, "
                f"and 99% within {wait.p99:.3g} s."
            )
        if outcomes := one.outcomes:
            rows = [
                [name, *(cell(shares[action].rate, shares[action].interval) for action in ACTIONS)]
                for name, shares in (("bona fide", outcomes.bona_fide), ("attack", outcomes.attack))
                if shares
            ]
            shown.append([["", *map(str.capitalize, ACTIONS)], *rows])
        if lines or shown:
            yield Section(f"{one.name} in operation", lines, shown)


def text(found: Extraction) -> list[Section]:
    headline = f"Values read exactly: {percent(found.exact)}. Characters misread: {percent(found.cer)}."
    lines = [f"That is of {found.values:,} values on {found.images:,} images, with 95% intervals."]
    if found.missing:
        lines.append(f"{found.missing:,} values have no row, and count as not read.")
    conditions = [_figures(name, levels) for name, levels in found.conditions.items() if len(levels) > 1]
    return [
        Section(headline, lines, [_figures("Field", found.fields), _figures("Script", found.scripts)]),
        *([Section("By condition", [], conditions)] if conditions else []),
    ]


def _located(name: str, one: Located) -> list[str]:
    figures = [
        "{:.3f} ({:.3f} to {:.3f})".format(getattr(one, key), *one.intervals[key])
        for key in ("f1", "iou", "auc")
    ]
    return [name, f"{one.images:,}", *figures, cell(one.right_field, one.intervals["right_field"])]


def _figures(title: str, levels: Mapping[str, TextFigures]) -> Table:
    rows = [
        [
            name,
            f"{one.values:,}",
            cell(one.exact, one.intervals["exact"]),
            cell(one.cer, one.intervals["cer"]),
        ]
        for name, one in levels.items()
    ]
    return [[title, "Values", "Exact", "Character errors"], *rows]
