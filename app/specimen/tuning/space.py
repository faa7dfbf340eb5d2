"""The parameters that the search may change. A point in it is one number from 0 to 1 for each axis."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from specimen.attacks.registry import BUILT_IN
from specimen.core.distributions import Distribution, Scalar
from specimen.core.errors import InputError, Problem, hint
from specimen.core.geometry import Array
from specimen.core.parameters import Parameter, rgb
from specimen.core.scopes import Choices, Scope, targets
from specimen.plan.stages import stages_for
from specimen.template.fonts import Fonts
from specimen.template.template import Template
from specimen.tuning.choices import checked, hex_of, known_parameters, usual
from specimen.tuning.samples import Sample
from specimen.tuning.views import POSE

_BY_LIKENESS = {"text.stroke": (-0.15, 0.15), "text.softness": (-0.1, 0.1)}
_BY_GUIDES = {
    "portrait.brightness": (-0.15, 0.15),
    "portrait.contrast": (-0.2, 0.2),
    "portrait.softness": (0, 1.2),
    "portrait.zoom": (0, 0.25),
    "signature.stroke": (-0.6, 0.6),
    "signature.scale": (-0.3, 0),
    "attack.strength": (-0.4, 0.4),
    "tamper.size": (-0.12, 0.12),
}
"""How far each may move from its direct fit. SSIM alone would blur a face that is not the sample's, and
hide a forger's errors, so these wait for a guide."""
_ATTACK_GROUPS = {"attack", "tamper", "print", "screen", "texture"}


class Dimension(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def start(self) -> Sequence[float]:
        """On each of its axes, the place nearest to the direct fit."""

    def choices(self, place: Array) -> dict[str, Scalar]: ...


@dataclass(frozen=True)
class Shift:
    """Moves one parameter of several fields by the same amount."""

    name: str
    ends: tuple[float, float]
    fitted: Mapping[str, tuple[float, Parameter]]

    @property
    def start(self) -> Sequence[float]:
        return [-self.ends[0] / (self.ends[1] - self.ends[0])]

    def choices(self, place: Array) -> dict[str, Scalar]:
        by = float(np.interp(place[0], (0, 1), self.ends))
        return {key: round(min(max(value + by, p.low), p.high), 3) for key, (value, p) in self.fitted.items()}


@dataclass(frozen=True)
class Span:
    name: str
    start: Sequence[float]
    ends: tuple[float, float]
    whole: bool

    def choices(self, place: Array) -> dict[str, Scalar]:
        value = float(np.interp(place[0], (0, 1), self.ends))
        return {
            self.name: round(value) if self.whole else min(max(round(value, 3), self.ends[0]), self.ends[1])
        }


@dataclass(frozen=True)
class Options:
    name: str
    start: Sequence[float]
    options: Sequence[Scalar]

    def choices(self, place: Array) -> dict[str, Scalar]:
        return {self.name: self.options[min(int(place[0] * len(self.options)), len(self.options) - 1)]}


@dataclass(frozen=True)
class Colour:
    name: str
    start: Sequence[float]

    def choices(self, place: Array) -> dict[str, Scalar]:
        return {self.name: hex_of(255 * place)}


@dataclass(frozen=True)
class Space:
    dimensions: Sequence[Dimension]

    @property
    def start(self) -> Array:
        return np.clip([place for dimension in self.dimensions for place in dimension.start], 0, 1)

    def choices(self, point: Array) -> dict[str, Scalar]:
        places = np.split(point, np.cumsum([len(dimension.start) for dimension in self.dimensions]))
        return {
            k: v
            for d, place in zip(self.dimensions, places, strict=False)
            for k, v in d.choices(place).items()
        }


def spaces(
    template: Template,
    fonts: Fonts,
    samples: Sequence[Sample],
    fitted: Choices,
    free: Mapping[str, Sequence[Scalar]],
    fixed: Choices,
    guided: bool,
) -> list[Space]:
    """First what all documents share, then what only attacks have, which leaves genuine twins as they are."""
    scopes = _in_use(template, samples)
    dimensions = list(_freed(template, fonts, scopes, fitted, free))
    for name, ends in (_BY_LIKENESS | (_BY_GUIDES if guided else {})).items():
        group, _, short = name.partition(".")
        movable = {
            scope.keys(short)[1]: (getattr(usual(scope, fitted), short), scope.parameters[short])
            for scope in scopes
            if scope.group == group
            and not {*free, *fixed} & set(scope.keys(short))
            and not isinstance(
                fitted.get(scope.keys(short)[1], scope.parameters[short].default), Distribution
            )
            and (group != "text" or scope.keys(short)[1] in fitted)
        }
        if movable:
            dimensions.append(Shift(name, ends, movable))
    parts = (
        [d for d in dimensions if (d.name.partition(".")[0] in _ATTACK_GROUPS) == late]
        for late in (False, True)
    )
    return [Space(part) for part in parts if part]


def _in_use(template: Template, samples: Sequence[Sample]) -> list[Scope]:
    sides, kinds = {sample.side for sample in samples}, {kind for sample in samples for kind in sample.attack}
    stages = stages_for({sample.view for sample in samples}, [BUILT_IN[kind] for kind in kinds])
    return [*(template.scopes[n] for n, f in template.spec.fields.items() if f.side in sides), *stages]


def _freed(
    template: Template,
    fonts: Fonts,
    scopes: Sequence[Scope],
    fitted: Choices,
    free: Mapping[str, Sequence[Scalar]],
) -> Iterator[Dimension]:
    known, used = known_parameters(template), targets(scopes)
    for key, given in free.items():
        if key not in known:
            raise _refusal(key, f"is not a parameter; {hint(key, known)}")
        if key not in used:
            raise _refusal(key, "would have no effect: no sample has such a view, side or attack")
        if key in (*POSE, "tamper.field"):
            raise _refusal(key, "is taken from each sample, so no search can change it; fix it instead")
        short, parameter = key.rpartition(".")[2], used[key][0]
        values = [checked({key: value}, template, fonts, "a free parameter")[key] for value in given]
        now = getattr(
            usual(
                next(scope for scope in scopes if short in scope.parameters and key in scope.keys(short)),
                fitted,
            ),
            short,
        )
        if parameter.numeric and len(values) in (0, 2):
            ends = values or (max(p.low for p in used[key]), min(p.high for p in used[key]))
            low, high = sorted(float(end) for end in ends)  # type: ignore[arg-type]
            yield Span(key, [(now - low) / max(high - low, 1e-9)], (low, high), parameter.type == "integer")
        elif not values and parameter.options == ("#000000", "#ffffff"):
            yield Colour(key, [level / 255 for level in rgb(now if now.startswith("#") else "black")])
        else:
            families = [family.name for family in fonts.families.values() if family.kind != "handwriting"]
            options = values or (
                families if short == "font" else parameter.options if parameter.type == "option" else ()
            )
            if not options:
                raise _refusal(key, "needs a list of the values to try")
            place = list(options).index(now) if now in options else 0
            yield Options(key, [(place + 0.5) / len(options)], options)  # type: ignore[arg-type]


def _refusal(key: str, why: str) -> InputError:
    return InputError("a free parameter cannot be used", [Problem(why, column=key)])
