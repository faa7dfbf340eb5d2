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

Parameters = dict[str, Scalar | Distribution]


class Fit(Strict):
    """A profile's parameters."""

    parameters: dict[str, Choice] = Field({})
    artifacts: dict[Label, dict[str, Choice]] = Field({})
    remarks: list[str] = Field([])

    def changed(self, changes: Choices) -> "Fit":
        artifacts = {label: kept for label, own in self.artifacts.items() if (kept := without(own, changes))}
        return self.model_copy(
            update={"parameters": overridden(self.parameters, changes), "artifacts": artifacts}
        )

    def of(self, label: Label, match_artifacts: bool) -> Parameters:
        return self.parameters | (self.artifacts.get(label, {}) if match_artifacts else {})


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
