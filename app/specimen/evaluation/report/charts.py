"""The report's charts. Names stand in the page beside them, so no user's text is drawn."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from specimen.core.pages import PALETTE, chart
from specimen.evaluation.results import Curve, Performance

_TICKS = (0.0001, 0.001, 0.01, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 0.95)
_HIGHEST = 0.97
_DASHES = ("-", "--", ":")


def det_chart(curves: Sequence[Curve], points: Sequence[tuple[float, float]], images: int) -> str:
    """On normal-deviate axes, with a dot at each operating point. A rate of zero lies on the axis."""
    lowest = max((tick for tick in _TICKS[:3] if tick < 1 / images), default=_TICKS[0])

    def deviates(rates: ArrayLike) -> ArrayLike:
        return ndtri(np.clip(rates, lowest, _HIGHEST))

    with chart(5.2, 4.3) as drawn:
        axes, ends = drawn.axes, deviates([0, 1])
        axes.plot(ends, ends, color="#b9c1cc", linewidth=0.8, linestyle="--")
        for place, (curve, point) in enumerate(zip(curves, points, strict=True)):
            style = {"color": PALETTE[place % len(PALETTE)], "clip_on": False, "zorder": 3}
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


def histogram_chart(one: Performance) -> str:
    histogram = one.histogram
    with chart(5.2, 4.3) as drawn:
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
