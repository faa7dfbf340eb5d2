"""Reads a user's settings into their model."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, TypeAlias, TypeVar, get_args, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from specimen.core.errors import InputError, Problem, hint, problems_of

Model = TypeVar("Model", bound=BaseModel)
Direction: TypeAlias = Literal["attack", "bona-fide"]
"""What a higher score means."""


class Strict(BaseModel):
    """Base of all that users write: a misspelt key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, hide_input_in_errors=True)


def listed(value: Any) -> Any:
    """One may stand for a list of one."""
    return value if value is None or isinstance(value, list | tuple | set | Mapping) else [value]


Listed = BeforeValidator(listed)


def read_settings(model: type[Model], values: Mapping[str, Any], what: str = "the request") -> Model:
    """None stands for the default."""
    try:
        return model.model_validate({key: value for key, value in values.items() if value is not None})
    except ValidationError as error:
        raise InputError(f"{what} has faults", faults_of(error, model)) from None


def faults_of(error: ValidationError, model: type[BaseModel]) -> list[Problem]:
    """An unknown key's problem lists the known ones."""
    return [
        Problem(f"{problem.message}; {_known_keys(model, fault['loc'])}", column=problem.column)
        if fault["type"] == "extra_forbidden"
        else problem
        for problem, fault in zip(problems_of(error), error.errors(), strict=True)
    ]


def parts_of(annotation: Any) -> Iterator[Any]:
    """A type, and all that it is made of: containers, members, literal values and annotations."""
    yield get_origin(annotation) or annotation
    for part in get_args(annotation):
        yield from parts_of(part)


def _known_keys(model: type[BaseModel], place: Sequence[str | int]) -> str:
    fields = model.model_fields
    for step in place[:-1]:
        if step in fields:  # any other step is a position in a list, or a key of the user's own
            inner = parts_of(fields[str(step)].annotation)
            models = [part for part in inner if isinstance(part, type) and issubclass(part, BaseModel)]
            fields = {field.alias or key: field for one in models for key, field in one.model_fields.items()}
    near = hint(str(place[-1]), fields)
    return (f"{near} The" if near.endswith("?") else "the") + f" known keys are {', '.join(sorted(fields))}"
