"""What the search for captures may change. It scales whole distributions, so that they stay broad."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from specimen.core.distributions import Distribution
from specimen.core.errors import InputError
from specimen.core.geometry import Array
from specimen.core.parameters import Parameter
from specimen.core.randomness import unit
from specimen.core.scopes import Sampler
from specimen.plan.stages import STAGES
from specimen.tuning.choices import Parameters
from specimen.tuning.space import Space

_REACH = {
    "mobile.defocus": 1.7,
    "mobile.noise": 2.2,
    "mobile.denoise": 1.7,
    "mobile.sharpening": 2.0,
    "mobile.compression": 1.8,
    "mobile.exposure": 1.2,
    "mobile.saturation": 1.25,
    "screen.grid": 2.0,
    "screen.period": 1.4,
    "screen.softness": 1.8,
    "screen.brightness": 1.15,
    "screen.saturation": 1.25,
    "print.ruling": 1.3,
    "print.detail_loss": 2.0,
    "print.dot_gain": 2.0,
    "print.gamut": 1.6,
    "print.banding": 2.5,
}
"""The factor by which each may grow or shrink."""
_FREED_REACH = 2.0
_BY_SHARE = {"mobile.compression": 0.33, "screen.grid": 0.35}
"""How far the share of photos that have none of it may move."""
_DRAWS, _PARTS = 400, 4


@dataclass(frozen=True)
class Scale:
    name: str
    parameter: Parameter
    usual: Array
    """Values drawn from the defaults, with their presets."""

    @property
    def start(self) -> Sequence[float]:
        return [0.5] * (1 + (self.name in _BY_SHARE))

    def choices(self, place: Array) -> Parameters:
        steps, some = 2 * place - 1, self.usual[self.usual != 0]
        none = 1 - len(some) / len(self.usual) + steps[1:].sum() * _BY_SHARE.get(self.name, 0)
        none = round(float(np.clip(none, 0, 0.95)), 3)
        edges = (
            np.quantile(some, np.linspace(0, 1, _PARTS + 1)) * _REACH.get(self.name, _FREED_REACH) ** steps[0]
        )
        ends = edges.clip(self.parameter.low, self.parameter.high).round(3).tolist()
        parts = [Distribution(uniform=pair, weight=round((1 - none) / _PARTS, 5)) for pair in pairwise(ends)]
        zero = [Distribution(constant=0, weight=none)] if none else []
        return {self.name: Distribution(mixture=[*zero, *parts])}


def capture_spaces(kinds: Sequence[str], free: Collection[str], fixed: Collection[str]) -> dict[str, Space]:
    """By class: the camera for the bona fide one, whose name is empty, and then each attack's own."""
    spaces, left = {}, set(free)
    for kind in kinds:
        scope = STAGES[kind or "mobile"]
        sampler = Sampler(scope)
        drawn = [sampler.draw(lambda key, _, n=n: unit(n, key)) for n in range(_DRAWS)]  # type: ignore[misc]
        scales = []
        for name, parameter in scope.parameters.items():
            key, usual = f"{scope.name}.{name}", np.array([getattr(one, name) for one in drawn])
            if key in (*_REACH, *free) and key not in fixed and parameter.numeric and usual.any():
                scales.append(Scale(key, parameter, usual))
                left.discard(key)
        spaces[kind] = Space(scales, of_attacks=bool(kind))
    if left:
        raise InputError(
            f"{min(left)[:80]} cannot be searched without a template; free a number of "
            f"{' or '.join(kind or 'mobile' for kind in kinds)} whose default is not 0"
        )
    return spaces
