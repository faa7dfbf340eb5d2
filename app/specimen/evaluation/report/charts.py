"""The report's charts. Names stand in the page beside them, so no user's text is drawn."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from specimen.core.pages import PALETTE, chart
from specimen.evaluation.results import Curve, Performance, Sweep

_TICKS = (0.0001, 0.001, 0.01, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 0.95)
_SIZE = 4.4, 3.4  # in inches: small, so that the labels can still be read on a phone
_HIGHEST = 0.97
_DASHES = ("-", "--", ":")


def det_chart(
    curves: Sequence[Curve],
    points: Sequence[tuple[float, float]],
    images: int,
    colours: Sequence[str] = PALETTE,
) -> str:
    """On normal-deviate axes, with a dot at each operating point. A rate of zero lies on the axis."""
    lowest = max((tick for tick in _TICKS[:3] if tick < 1 / images), default=_TICKS[0])

    def deviates(rates: ArrayLike) -> ArrayLike:
        return ndtri(np.clip(rates, lowest, _HIGHEST))

    with chart(*_SIZE) as drawn:
        axes, ends = drawn.axes, deviates([0, 1])
        axes.plot(ends, ends, color="#b9c1cc", linewidth=0.8, linestyle="--")
        for place, (curve, point) in enumerate(zip(curves, points, strict=True)):
            style = {"color": colours[place % len(colours)], "clip_on": False, "zorder": 3}
            # Tied scores leave long steps, which are straight in rates and so bent on these axes.
            steps = np.arange(0, len(curve.apcer) - 0.99, 1 / 64 if len(curve.apcer) < 30 else 1)
            x, y = (np.interp(steps, np.arange(len(rates)), rates) for rates in (curve.apcer, curve.bpcer))
            line = _DASHES[place // len(PALETTE) % len(_DASHES)]
            axes.plot(deviates(x), deviates(y), line, linewidth=1.7, **style)
            axes.plot(*map(deviates, point), "o", markersize=7, markeredgecolor="white", **style)
        ticks = [tick for tick in _TICKS if tick >= lowest]
        labels = [f"{'≤' * (tick == lowest)}{tick * 100:g}" for tick in ticks]
        axes.set_xticks(ndtri(ticks), labels)
        axes.set_yticks(ndtri(ticks), labels)
        axes.set(xlim=ends, ylim=ends, xlabel="APCER: attacks accepted (%)")
        axes.set_ylabel("BPCER: bona fides rejected (%)")
    return drawn.uri


def sweep_chart(sweep: Sweep, colours: Mapping[str, str]) -> str:
    """Each series with its interval. A ring marks where it crosses its limit."""
    with chart(*_SIZE) as drawn:
        axes = drawn.axes
        for series in sweep.series:
            x, colour = [point.value for point in series.points], colours[series.name]
            rates = 100 * np.array([(point.rate, *point.interval) for point in series.points]).T
            axes.fill_between(x, rates[1], rates[2], color=colour, alpha=0.3 / len(sweep.series), linewidth=0)
            line = _DASHES[sweep.series.index(series) // len(PALETTE) % len(_DASHES)]
            axes.plot(x, rates[0], f"o{line}", color=colour, linewidth=1.7, markersize=4, clip_on=False)
            for crossing in series.crossings:
                ring = {"markersize": 9, "markerfacecolor": "white", "markeredgewidth": 1.8, "zorder": 4}
                axes.plot(crossing.value, 100 * series.limit, "o", color=colour, clip_on=False, **ring)
        for limit in sorted({series.limit for series in sweep.series}):
            own = [colours[series.name] for series in sweep.series if series.limit == limit]
            axes.axhline(
                100 * limit, color=own[0] if len(own) == 1 else "#1b2430", linewidth=1, linestyle="--"
            )
        axes.set_ylim(0, min(100, axes.get_ylim()[1]))
        axes.set_ylabel("Wrong verdicts (%)")
    return drawn.uri


def histogram_chart(one: Performance) -> str:
    histogram = one.histogram
    with chart(*_SIZE) as drawn:
        axes = drawn.axes
        for counts, colour in zip((histogram.bona_fide, histogram.attack), PALETTE, strict=False):
            shares = 100 * np.array(counts) / max(1, sum(counts))
            axes.stairs(shares, histogram.edges, fill=True, color=colour, alpha=0.35)
            axes.stairs(shares, histogram.edges, color=colour, linewidth=1.1)
        if one.threshold is not None:
            axes.axvline(one.threshold, color="#1b2430", linewidth=1, linestyle="--")
        direction = f"higher means {one.higher_means.replace('-', ' ')}"
        axes.set_xlabel(f"1 − its own score, in which {direction}" if one.turned else f"Score ({direction})")
        axes.set_ylabel("Share of the class (%)")
    return drawn.uri
