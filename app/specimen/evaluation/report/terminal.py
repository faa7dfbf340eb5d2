"""An evaluation as text for a terminal."""

from specimen.core.pages import percent
from specimen.evaluation.results import NAMES, Evaluation, Interval, Performance, Rate, Rates

_HEADS = {"stop": "Do not rely on these figures", "caution": "Caution", "note": "Note"}
_DEPLOYED = ("apcer", "bpcer", "eer", "av_rank")


def summary(evaluation: Evaluation) -> str:
    data, columns = evaluation.data, [_column(one) for one in evaluation.detectors]
    titles = dict.fromkeys(title for cells in sorted(columns, key=len, reverse=True) for title in cells)
    said = [(finding.level, f"{_HEADS[finding.level]}: {finding.text}") for finding in evaluation.findings]
    rows = [[title, *(cells.get(title, "–") for cells in columns)] for title in titles]
    parts = [
        "\n".join(text for level, text in said if level == "stop"),
        f"{data.bona_fide:,} bona fide images and {data.images - data.bona_fide:,} attacks; "
        f"95% intervals, resampled by {data.resampled_by}.",
        _table([["", *(one.name for one in evaluation.detectors)], *rows]),
        _ranking(evaluation),
        "\n".join(text for level, text in said if level != "stop"),
    ]
    return "\n\n".join(filter(None, parts))


def _column(one: Performance) -> dict[str, str]:
    def figure(rates: Rates, name: str) -> str:
        return _cell(getattr(rates, name), rates.intervals[name])

    cells = {} if one.threshold is None else {"Threshold": f"{one.threshold:.4g} ({one.threshold_source})"}
    cells |= {NAMES[name]: figure(one, name) for name in NAMES if name in {*one.intervals} - {"non_response"}}
    if one.non_response:
        known = [name for name in _DEPLOYED if name in one.deployed.intervals]
        cells |= {f"{NAMES[name]} as deployed": figure(one.deployed, name) for name in known}
    rates: dict[str, Rate] = {f"APCER {name}": kind.apcer for name, kind in one.kinds.items()}
    if check := one.compression:
        rates["Flips when re-saved"] = check.flipped
    if fitness := one.fitness:
        rates |= {"Samples rejected": fitness.samples, "With legend": fitness.samples_with_legend}
    return cells | {title: _cell(rate.rate, rate.interval) for title, rate in rates.items()}


def _ranking(evaluation: Evaluation) -> str:
    if not (ranking := evaluation.ranking):
        return ""
    clear = [
        f"{NAMES[one.metric]} of {one.first} less {one.second}: {_cell(one.difference, one.interval)}"
        for one in ranking.differences
        if one.clear
    ]
    if ranking.differences and not clear:
        clear = ["No difference in these overall figures is more than chance."]
    return "\n".join([f"By {NAMES[ranking.by]} as deployed, best first: {', '.join(ranking.order)}.", *clear])


def _cell(value: float, interval: Interval) -> str:
    return f"{percent(value)} ({percent(interval[0])} to {percent(interval[1])})"


def _table(lines: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
