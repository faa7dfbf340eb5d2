"""Error rates against a parameter, and the points where they cross a limit."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal

import numpy as np

from specimen.core.geometry import Array
from specimen.core.pages import percent
from specimen.evaluation.options import Options
from specimen.evaluation.results import BONA_FIDE, Crossing, Point, Series, Sweep
from specimen.evaluation.scores.truth import Truth
from specimen.evaluation.statistics.bootstrap import Resampler
from specimen.evaluation.statistics.slices import Slicing

USUAL_LIMIT = 0.10


def sweeps_of(
    slicing: Slicing, wrong: Array, truth: Truth, resampler: Resampler, options: Options
) -> list[Sweep]:
    """For each slice that is a number: a series for the bona fides, and one for each attack kind."""
    sweeps = []
    classes = {BONA_FIDE: np.flatnonzero(~truth.attack), **truth.of_each_kind()} if slicing.numbers else {}
    for parameter, numbers in slicing.numbers.items():
        series = []
        for name, members in classes.items():
            rows = members[~np.isnan(numbers[members])]
            levels = slicing.columns[parameter].take(rows)
            if len(levels.values) > 1 and (name, parameter) != (BONA_FIDE, "strength"):
                own = numbers[rows]
                points = [
                    Point(value=float(np.median(own[levels.codes == level])), **rate.model_dump())
                    for level, rate in enumerate(resampler.each(rows, wrong, levels.codes))
                ]
                series.append(_series(name, parameter, points, options))
        if series:
            sweeps.append(Sweep(parameter=parameter, series=series))
    return sweeps


def _series(name: str, parameter: str, points: list[Point], options: Options) -> Series:
    metric: Literal["apcer", "bpcer"] = "bpcer" if name == BONA_FIDE else "apcer"
    limits = {key.casefold(): limit for key, limit in options.fail_above.items()}
    limit = limits.get(f"{metric}:{name.casefold()}", limits.get(metric, USUAL_LIMIT))
    limit = limit if options.curve_limit is None else options.curve_limit
    always_over = all(point.rate > limit for point in points)
    crossings = [] if always_over else list(_crossings(points, limit))
    subject = "The share of " + ("bona fides rejected" if name == BONA_FIDE else f"{name} attacks accepted")
    if crossings:
        where = " or ".join(f"{one.side} {one.value:.3g}" for one in crossings)
        doubt = "" if all(one.clear for one in crossings) else ", though chance could explain that"
        text = f"{subject} passes {percent(limit)} when {parameter} is {where}{doubt}."
    else:
        span = f"{parameter} from {points[0].value:.3g} to {points[-1].value:.3g}"
        text = f"{subject} {'is over' if always_over else 'stays within'} {percent(limit)} for {span}."
    return Series(
        name=name,
        metric=metric,
        limit=limit,
        points=points,
        crossings=crossings,
        always_over=always_over,
        text=text,
    )


def _crossings(points: Sequence[Point], limit: float) -> Iterator[Crossing]:
    """Walks outwards from the lowest rate, since too little light does harm just as too much does."""
    best = min(range(len(points)), key=lambda place: points[place].rate)
    walks: dict[Literal["below", "above"], Sequence[Point]] = {
        "below": points[best::-1],
        "above": points[best:],
    }
    for side, walk in walks.items():
        for within, over in pairwise(walk):
            if over.rate > limit:
                share = (limit - within.rate) / (over.rate - within.rate)
                clear = any(point.interval[0] > max(limit, walk[0].interval[1]) for point in walk)
                yield Crossing(
                    value=within.value + share * (over.value - within.value), side=side, clear=clear
                )
                break
