"""A forecast in words, and as a table."""

from specimen.core.pages import percent
from specimen.evaluation.report.tables import Table, cell
from specimen.evaluation.results import Forecast, Interval, Performance
from specimen.evaluation.scores.columns import counted

TITLE = "Forecast for real documents"


def sentences(one: Performance) -> list[str]:
    """Nothing where there is no forecast; a finding then says why."""
    if (forecast := one.forecast) is None:
        return []
    attacks = "the attacks" if len(forecast.kinds) == 1 else f"its worst attack kind, {forecast.worst_kind}"
    deeds = [
        f"{verb} {_about(rate, interval)} of {whom}"
        for verb, rate, interval, whom in (
            ("reject", forecast.bpcer, forecast.intervals["bpcer"], "genuine documents"),
            ("let through", forecast.apcer, forecast.intervals["apcer"], attacks),
        )
        if rate is not None and interval
    ]
    lines = [f"At this threshold, expect {one.name} to {', and to '.join(deeds)}."] if deeds else []
    lines += [f"Part of the forecast cannot be given: {reason}." for reason in forecast.reasons]
    basis = f"This rests on {counted(forecast.real_bona_fide, 'real bona fide image')} and "
    if forecast.real_attacks:
        return [
            *lines,
            f"{basis}{counted(forecast.real_attacks, 'real attack')}. The intervals are 95% ones.",
        ]
    return [
        *lines,
        f"{basis}no real attack. The 95% intervals allow for the step from generated to real documents, but "
        "only if real forgers work like the generated ones: tune a profile on forged samples, or add real "
        "attacks.",
    ]


def table(forecast: Forecast, one: Performance) -> Table:
    """Beside the rates of the evaluated images."""

    def shown(rate: float | None, interval: Interval | None) -> str:
        return "–" if rate is None or interval is None else cell(rate, interval)

    rows = [["BPCER", shown(forecast.bpcer, forecast.intervals["bpcer"]), percent(one.bpcer)]]
    for kind, expected in forecast.kinds.items():
        measured = percent(one.kinds[kind].apcer.rate) if kind in one.kinds else "–"
        rows.append([f"APCER {kind}", shown(expected.rate, expected.interval) if expected else "–", measured])
    if len(forecast.kinds) > 1 and forecast.pooled:
        rows.append(
            ["APCER of all kinds together", shown(forecast.pooled.rate, forecast.pooled.interval), ""]
        )
    return [[one.name, "Expected on real documents", "On these images"], *rows]


def _about(rate: float, interval: Interval) -> str:
    return f"about {rate:.0%} ({interval[0]:.0%} to {interval[1]:.0%})"
