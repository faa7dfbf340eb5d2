"""Weighs the evidence of the two maps on the validation images, so that 0.5 is a fair threshold."""

import numpy as np
from scipy.optimize import minimize

from specimen.core.geometry import Array
from specimen.detectors.record import Calibration

_NEVER = -30.0
_LEAST_SLOPE = 0.05


def calibrate(found: Array, attack: Array, weight: Array, taught: tuple[bool, bool]) -> Calibration:
    """`found` has a row of evidence for each image. A map that was `taught` no attack gets no say."""
    used = np.array(taught)
    centre = np.median(found[~attack], axis=0)

    def unpacked(values: Array) -> tuple[Array, Array]:
        slopes = values[:2] * used
        return slopes, np.where(used, values[2:] - slopes * centre, _NEVER)

    def cost(values: Array) -> float:
        slopes, offsets = unpacked(values)
        odds = np.logaddexp.reduce(found * slopes + offsets, axis=1)
        # A few images are often told apart perfectly, and would make the slopes endless.
        prior = ((values[:2] - 1) ** 2).sum() + 0.01 * (values[2:] ** 2).sum()
        return float(weight @ np.logaddexp(0, np.where(attack, -odds, odds)) + prior)

    limits = [(_LEAST_SLOPE, None)] * 2 + [(None, None)] * 2
    slopes, offsets = unpacked(minimize(cost, np.array([1.0, 1, -2, -2]), bounds=limits).x)
    return Calibration(slopes=slopes.round(5).tolist(), offsets=offsets.round(5).tolist())
