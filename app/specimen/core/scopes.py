"""Turns the choices that users make for parameters into each document's values.

A scope is one use of a group of parameters. `text.surname.size` sets `size` in the scope `text.surname`;
`text.size` sets it in every scope of the group `text`.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from specimen.core.distributions import Distribution, Scalar
from specimen.core.errors import hint
from specimen.core.parameters import Parameter, declared

Choices: TypeAlias = Mapping[str, Scalar | Distribution]
Quantile: TypeAlias = Callable[[str, Distribution], float]
"""Gives one document's quantile for the distribution of that name."""


@dataclass(frozen=True)
class Scope:
    name: str
    type: type
    parameters: Mapping[str, Parameter]

    @classmethod
    def of(cls, name: str, group: Any, defaults: Choices | None = None) -> "Scope":
        return cls(name, group, declared(group)).with_defaults(defaults or {})

    @property
    def group(self) -> str:
        return self.name.partition(".")[0]

    def keys(self, parameter: str) -> tuple[str, str]:
        """The names that set a parameter here; the second outranks the first."""
        return f"{self.group}.{parameter}", f"{self.name}.{parameter}"

    def with_defaults(self, defaults: Choices) -> "Scope":
        changed = {
            name: replace(self.parameters[name], default=self.parameters[name].check(choice))
            for name, choice in defaults.items()
        }
        return replace(self, parameters={**self.parameters, **changed})


class Sampler:
    """Draws one scope's values. Later layers of choices outrank earlier ones.

    A group may have `PRESETS`: option parameter → its value → defaults for other parameters.
    """

    def __init__(self, scope: Scope, layers: Sequence[Choices] = ()) -> None:
        self._scope = scope
        self._presets: Mapping[str, Mapping[Scalar, Choices]] = getattr(scope.type, "PRESETS", {})
        self._chosen: dict[str, tuple[str, Scalar | Distribution]] = {}
        self._free: set[str] = set()
        for name, parameter in scope.parameters.items():
            given = [(key, layer[key]) for layer in layers for key in scope.keys(name) if key in layer]
            if given:
                self._chosen[name] = given[-1][0], parameter.check(given[-1][1])
            else:
                self._chosen[name] = f"{scope.name}.{name}", parameter.default
                self._free.add(name)
        varies = self._presets or any(isinstance(c, Distribution) for _, c in self._chosen.values())
        self._constant = None if varies else scope.type(**{n: c for n, (_, c) in self._chosen.items()})

    def draw(self, quantile: Quantile) -> Any:
        if self._constant is not None:
            return self._constant
        preset: dict[str, Scalar | Distribution] = {}
        for name, table in self._presets.items():
            preset |= table.get(self._value(name, preset, quantile), {})
        return self._scope.type(**{name: self._value(name, preset, quantile) for name in self._chosen})

    def _value(self, name: str, preset: Choices, quantile: Quantile) -> Scalar:
        key, choice = self._chosen[name]
        if name in self._free:
            choice = preset.get(name, choice)
        if not isinstance(choice, Distribution):
            return choice
        return self._scope.parameters[name].draw(choice, quantile(key, choice))


def targets(scopes: Iterable[Scope]) -> dict[str, list[Parameter]]:
    """Every name that can be set, and the parameters that it sets."""
    found: dict[str, list[Parameter]] = {}
    for scope in scopes:
        for name, parameter in scope.parameters.items():
            for key in set(scope.keys(name)):
                found.setdefault(key, []).append(parameter)
    return found


def check_choice(key: str, choice: Any, known: Mapping[str, Sequence[Parameter]]) -> Scalar | Distribution:
    """A choice in its right form, if every parameter that `key` sets allows it. Raises ValueError."""
    if key not in known:
        raise ValueError(f"is not a parameter; {hint(key, known)}")
    checked = [parameter.check(choice) for parameter in known[key]]
    return choice if isinstance(choice, Distribution) else checked[0]
