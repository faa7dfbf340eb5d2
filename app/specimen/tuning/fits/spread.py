"""From what was measured in each sample to one value, or a distribution, for all."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from specimen.core.distributions import Distribution, Scalar, uniform, weighted
from specimen.core.geometry import Array
from specimen.core.parameters import Parameter, rgb
from specimen.tuning.choices import hex_of

_GAP = 0.5
"""Of the values' range: what lies so far apart came from different devices."""
_ONE_VALUE = 0.002
"""Of the parameter's range."""
_ONE_COLOUR = 2
_EACH_PART, _MOST_PARTS = 3, 8


def spread_of(values: Sequence[Scalar], parameter: Parameter) -> Scalar | Distribution:
    """Numbers keep their mean and their standard deviation, in each group that stands apart."""
    if parameter.type == "colour":
        levels = np.array([rgb(str(value)) for value in values])
        if levels.std(axis=0).max() < _ONE_COLOUR:
            return hex_of(levels.mean(axis=0))
    if parameter.type != "number":
        return shares_of(values)
    ordered = np.sort(np.clip(np.array(values, float), parameter.low, parameter.high))
    groups = (
        [ordered[ordered == 0], *_groups(ordered[ordered != 0])] if parameter.low == 0 else _groups(ordered)
    )
    parts = [(len(group), _even(group, parameter)) for group in groups if len(group)]
    if len(parts) == 1:
        return parts[0][1]
    return Distribution(
        mixture=[
            Distribution(uniform=part.uniform, weight=count)
            if isinstance(part, Distribution)
            else Distribution(constant=part, weight=count)
            for count, part in parts
        ]
    )


def histogram_of(values: Sequence[Scalar], parameter: Parameter) -> Scalar | Distribution:
    """Where there are enough numbers, their shape is kept too: even parts between their quantiles."""
    parts = min(len(values) // _EACH_PART, _MOST_PARTS)
    if parameter.type != "number" or parts < 2 or not isinstance(spread_of(values, parameter), Distribution):
        return spread_of(values, parameter)
    numbers = np.clip(np.array(values, float), parameter.low, parameter.high)
    edges = np.quantile(numbers, np.linspace(0, 1, parts + 1)).round(3).tolist()
    return Distribution(mixture=[uniform(low, high) for low, high in pairwise(edges)])


def shares_of(values: Sequence[Scalar]) -> Scalar | Distribution:
    counts = dict(sorted(Counter(values).items()))
    return values[0] if len(counts) == 1 else weighted(dict(counts))


def _groups(ordered: Array) -> list[Array]:
    if len(ordered) >= 6:
        gaps = np.diff(ordered)[1:-1]
        if gaps.max() > _GAP * np.ptp(ordered):
            return np.split(ordered, [int(gaps.argmax()) + 2])
    return [ordered]


def _even(values: Array, parameter: Parameter) -> float | Distribution:
    mean, half = float(values.mean()), 3**0.5 * float(values.std())
    if half < _ONE_VALUE * (parameter.high - parameter.low):
        return round(mean, 3)
    half = min(half, mean - parameter.low, parameter.high - mean)
    return uniform(round(mean - half, 3), round(mean + half, 3))
