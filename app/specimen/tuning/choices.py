"""Sets of parameters, as a profile holds them."""

from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import Field

from specimen.core.distributions import Choice, Distribution, Scalar
from specimen.core.errors import InputError, Problem
from specimen.core.options import Strict
from specimen.core.parameters import Parameter
from specimen.core.scopes import Choices, Sampler, Scope, check_choice, targets
from specimen.plan.profile import Label
from specimen.plan.stages import STAGES
from specimen.template.fonts import Fonts
from specimen.template.template import Template
from specimen.tuning.samples import Sample

Parameters = dict[str, Scalar | Distribution]
OF_KIND = "/"


class Fit(Strict):
    """A profile's parameters."""

    parameters: dict[str, Choice] = Field({})
    artifacts: dict[Label, dict[str, Choice]] = Field({})
    forgers: dict[str, dict[str, Choice]] = Field({})
    quantiles: dict[int, dict[str, float]] = Field({})
    """Where each forged sample lies in its forger's distributions, by its number. No profile holds them."""
    remarks: list[str] = Field([])

    def changed(self, changes: Choices) -> "Fit":
        """A key such as `crop-replace/tamper.tone` changes one kind's forger; others are for all."""
        shared = {key: choice for key, choice in changes.items() if OF_KIND not in key}
        artifacts = {label: kept for label, own in self.artifacts.items() if (kept := without(own, shared))}
        forgers = {kind: kept for kind, own in self.forgers.items() if (kept := without(own, shared))}
        for key in sorted(changes.keys() - shared.keys()):
            kind, _, name = key.partition(OF_KIND)
            forgers.setdefault(kind, {})[name] = changes[key]
        parameters = overridden(self.parameters, shared)
        return self.model_copy(update={"parameters": parameters, "artifacts": artifacts, "forgers": forgers})

    def of(self, sample: Sample, match_artifacts: bool) -> Parameters:
        """For a sample's twin. It draws from its forger's distributions where the sample itself lies."""
        found = self.parameters | (self.artifacts.get(sample.label, {}) if match_artifacts else {})
        for kind in reversed(sample.attack):
            found |= self.forgers.get(kind, {})
        for key, quantile in self.quantiles.get(sample.number, {}).items():
            if isinstance(choice := found.get(key), Distribution):
                found[key] = choice.draw(quantile)
        return found


def scopes_of(template: Template) -> list[Scope]:
    return [*template.scopes.values(), *STAGES.values()]


def known_parameters(template: Template) -> dict[str, list[Parameter]]:
    return targets(scopes_of(template))


def usual(scope: Scope, *layers: Choices) -> Any:
    """A scope's values, with each distribution at its median."""
    return Sampler(scope, layers).draw(lambda *_: 0.5)


def without(parameters: Choices, keys: Iterable[str]) -> Parameters:
    """All but those that `keys` set, or that would hide what they set."""
    gone = set()
    for key in keys:
        scope, _, name = key.rpartition(".")
        gone |= {(scope, hidden) for hidden in ((name, "tables") if name == "quality" else (name,))}
    return {
        key: choice
        for key, choice in parameters.items()
        for scope, _, name in [key.rpartition(".")]
        if not {(scope, name), (scope.partition(".")[0], name)} & gone
    }


def overridden(parameters: Choices, changes: Choices) -> Parameters:
    """`text.size` among the changes replaces `text.surname.size`, which would outrank it."""
    return without(parameters, changes) | dict(changes)


def checked(choices: Mapping[str, Any], template: Template, fonts: Fonts, what: str) -> Parameters:
    known, found, problems = known_parameters(template), {}, []
    for key, choice in choices.items():
        try:
            found[key] = check_choice(key, choice, known)
            if key.endswith(".font"):
                names = choice.extremes() if isinstance(choice, Distribution) else [choice]
                for name in {str(name).lower() for name in names} - {known[key][0].default}:
                    fonts.family(name)
        except ValueError as error:
            problems.append(Problem(str(error), column=key))
    if problems:
        raise InputError(f"{what} cannot be used with {template.name}", problems)
    return found


def hex_of(levels: Iterable[float]) -> str:
    return "#" + "".join(f"{min(max(round(float(level)), 0), 255):02x}" for level in levels)
