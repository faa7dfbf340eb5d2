"""The parameters that the search may change. A point in it is one number from 0 to 1 for each axis."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from specimen.attacks.registry import BUILT_IN
from specimen.core.distributions import Distribution, Scalar
from specimen.core.errors import InputError, Problem, hint
from specimen.core.geometry import Array
from specimen.core.parameters import Parameter, rgb
from specimen.core.scopes import Choices, Scope, targets
from specimen.detectors import Detector
from specimen.plan.stages import STAGES, stages_for
from specimen.template.fonts import Fonts
from specimen.template.template import Template
from specimen.tuning.choices import OF_KIND, Fit, Parameters, checked, hex_of, known_parameters, usual
from specimen.tuning.fits.forger import CUTS, LEAST, REWRITES
from specimen.tuning.guides import sees_faces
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
}
"""How far each may move from its direct fit. SSIM alone would blur a face that is not the sample's, so
these wait for a guide that looks at it."""
_OF_ANY_ATTACK = {"attack.strength": 0.4}
_OF_CUTS = {"tamper.tone": 10}
_OF_REWRITES = {"tamper.tone": 20, "tamper.stroke": 0.25, "tamper.softness": 0.3, "tamper.size": 0.08}
"""How far each distribution of a forger may move, either way. SSIM alone would hide a forger's traces, so
these wait for any guide."""
_SPREAD = 0.35
"""The share by which all of a forger's distributions may widen or narrow."""
_ATTACK_GROUPS = {"attack", "tamper", "print", "screen", "texture"}


class Dimension(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def start(self) -> Sequence[float]:
        """On each of its axes, the place nearest to the direct fit."""

    def choices(self, place: Array) -> Parameters: ...


@dataclass(frozen=True)
class Shift:
    """Moves one parameter of several fields by the same amount."""

    name: str
    ends: tuple[float, float]
    fitted: Mapping[str, tuple[float, Parameter]]

    @property
    def start(self) -> Sequence[float]:
        return [-self.ends[0] / (self.ends[1] - self.ends[0])]

    def choices(self, place: Array) -> Parameters:
        by = float(np.interp(place[0], (0, 1), self.ends))
        return {key: round(min(max(value + by, p.low), p.high), 3) for key, (value, p) in self.fitted.items()}


@dataclass(frozen=True)
class Forger:
    """Moves each distribution of one attack kind, on an axis of its own; the last axis widens them all."""

    name: str
    kind: str
    fitted: Mapping[str, tuple[Scalar | Distribution, Parameter]]
    reach: Mapping[str, float]

    @property
    def start(self) -> Sequence[float]:
        spread = any(isinstance(choice, Distribution) for choice, _ in self.fitted.values())
        return [0.5] * (len(self.reach) + spread)

    def choices(self, place: Array) -> Parameters:
        steps = (2 * place - 1).tolist()
        shifts = {key: step * reach for (key, reach), step in zip(self.reach.items(), steps, strict=False)}
        stretch = 1 + _SPREAD * sum(steps[len(shifts) :])
        return {
            f"{self.kind}{OF_KIND}{key}": _moved(choice, shifts.get(key, 0), stretch, parameter)
            for key, (choice, parameter) in self.fitted.items()
        }


def _moved(
    choice: Scalar | Distribution, by: float, stretch: float, parameter: Parameter
) -> Scalar | Distribution:
    """A number, or a direct fit's distribution of one: shifted, and stretched about its median."""
    middle = float(parameter.draw(choice, 0.5))

    def move(value: Any) -> float:
        return round(min(max(middle + by + stretch * (value - middle), parameter.low), parameter.high), 3)

    def part(one: Distribution) -> Distribution:
        if one.mixture:
            return Distribution(mixture=[part(each) for each in one.mixture])
        low, high = one.uniform or (one.constant,) * 2
        return Distribution(uniform=(move(low), move(high)), weight=one.weight)

    return part(choice) if isinstance(choice, Distribution) else move(choice)


@dataclass(frozen=True)
class Span:
    name: str
    start: Sequence[float]
    ends: tuple[float, float]
    whole: bool

    def choices(self, place: Array) -> Parameters:
        value = float(np.interp(place[0], (0, 1), self.ends))
        return {
            self.name: round(value) if self.whole else min(max(round(value, 3), self.ends[0]), self.ends[1])
        }


@dataclass(frozen=True)
class Options:
    name: str
    start: Sequence[float]
    options: Sequence[Scalar]

    def choices(self, place: Array) -> Parameters:
        return {self.name: self.options[min(int(place[0] * len(self.options)), len(self.options) - 1)]}


@dataclass(frozen=True)
class Colour:
    name: str
    start: Sequence[float]

    def choices(self, place: Array) -> Parameters:
        return {self.name: hex_of(255 * place)}


@dataclass(frozen=True)
class Space:
    dimensions: Sequence[Dimension]
    of_attacks: bool = False
    """Whether it leaves bona fide twins as they are."""

    @property
    def start(self) -> Array:
        return np.clip([place for dimension in self.dimensions for place in dimension.start], 0, 1)

    def drift(self, point: Array) -> float:
        """The squared distance from the direct fits, on the axes that the user did not free."""
        ours = [isinstance(one, Shift | Forger) for one in self.dimensions for _ in one.start]
        return float(np.square(point - self.start)[ours].sum())

    def choices(self, point: Array) -> Parameters:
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
    fit: Fit,
    free: Mapping[str, Sequence[Scalar]],
    fixed: Choices,
    guides: Sequence[Detector],
) -> list[Space]:
    """First what all documents share, then what only attacks have, which leaves genuine twins as they are."""
    scopes, fitted = _in_use(template, samples), fit.parameters
    dimensions = list(_freed(template, fonts, scopes, fitted, free))
    dimensions += _forgers(samples, fit, {*free, *fixed}) if guides else ()
    for name, ends in (_BY_LIKENESS | (_BY_GUIDES if any(map(sees_faces, guides)) else {})).items():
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
    return [Space(part, late) for part, late in zip(parts, (False, True), strict=True) if part]


def _forgers(samples: Sequence[Sample], fit: Fit, taken: Collection[str]) -> Iterator[Dimension]:
    """The commonest kind is always searched; another, where it has enough samples of its own."""
    counts = Counter(sample.attack[0] for sample in samples if sample.attack).most_common()
    known = targets([STAGES["attack"], STAGES["tamper"]])
    for kind in (kind for rank, (kind, count) in enumerate(counts) if not rank or count >= LEAST):
        own = fit.forgers.get(kind, {})
        reach = _OF_ANY_ATTACK | (_OF_REWRITES if kind in REWRITES else _OF_CUTS if kind in CUTS else {})
        reach = {key: by for key, by in reach.items() if key not in taken}
        spread = [
            k
            for k, choice in own.items()
            if isinstance(choice, Distribution) and known[k][0].type == "number"
        ]
        fitted = {
            key: (own.get(key, known[key][0].default), known[key][0])
            for key in (*reach, *spread)
            if key not in taken
        }
        if fitted:
            yield Forger(f"attack.{kind}", kind, fitted, reach)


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
