"""The reference of all parameters, made from their declarations."""

import json
from typing import Any, get_args

from specimen.core.distributions import Distribution, Scalar
from specimen.core.parameters import Parameter
from specimen.core.scopes import Scope
from specimen.plan.stages import STAGES
from specimen.template.spec import FieldSpec

_INTRODUCTION = """# Parameters

`specimen parameters` prints this page. [Requests](requests.md#parameters) tells how to set a parameter.
A template has its own defaults and ranges for its fields: see `specimen template show NAME --json`.
"""


def describe(scope: Scope) -> dict[str, Any]:
    return {name: _described(parameter) for name, parameter in scope.parameters.items()}


def parameter_groups() -> dict[str, dict[str, Any]]:
    return {scope.name: describe(scope) for scope in _scopes()}


def reference_page() -> str:
    lines = [_INTRODUCTION]
    first: dict[type, Scope] = {}
    for scope in _scopes():
        lines.append(f"## {scope.name}\n")
        if (like := first.setdefault(scope.type, scope)) is not scope:
            other = [
                f"`{n}` {_shown(p.default)}" for n, p in scope.parameters.items() if p != like.parameters[n]
            ]
            defaults = f", with these defaults: {', '.join(other)}" if other else ""
            lines.append(f"As `{like.name}`{defaults}.\n")
            continue
        lines += ["| Parameter | Range | Default | Meaning |", "|---|---|---|---|"]
        for name, p in scope.parameters.items():
            extent = f"{p.low:g} to {p.high:g} {p.unit}".strip() if p.numeric else p.type
            extent = ", ".join(p.options) if p.type == "option" else extent
            lines.append(f"| `{scope.name}.{name}` | {extent} | {_shown(p.default)} | {p.about} |")
        lines.append("")
        for name, presets in getattr(scope.type, "PRESETS", {}).items():
            for value, choices in presets.items():
                changes = ", ".join(f"`{key}` {_shown(choice)}" for key, choice in choices.items())
                lines.append(f"- `{scope.name}.{name}={value}` changes defaults: {changes}.")
        lines += [""] if lines[-1] else []
    return "\n".join(lines)


def _scopes() -> list[Scope]:
    fields = {
        kind.group: Scope.of(kind.group, kind.parameter_type, kind.defaults) for kind in get_args(FieldSpec)
    }
    return [*fields.values(), *STAGES.values()]


def _described(parameter: Parameter) -> dict[str, Any]:
    default = parameter.default
    described = {
        "type": parameter.type,
        "default": default.model_dump(mode="json", exclude_defaults=True)
        if isinstance(default, Distribution)
        else default,
        "about": parameter.about,
    }
    if parameter.numeric:
        return described | {"unit": parameter.unit, "range": [parameter.low, parameter.high]}
    return described | ({"options": list(parameter.options)} if parameter.type == "option" else {})


def _shown(choice: Scalar | Distribution) -> str:
    if not isinstance(choice, Distribution):
        return f"{choice:g}" if isinstance(choice, float) else str(choice)
    if choice.uniform:
        return "{:g} to {:g}".format(*choice.uniform)
    if choice.choice:
        return " / ".join(map(str, choice.choice))
    if choice.mixture:
        return ", or ".join(f"{_shown(part)} ({part.weight:.0%})" for part in choice.mixture)
    return json.dumps(choice.constant)
