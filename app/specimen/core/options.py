"""Reads a user's settings into their model."""

from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from specimen.core.errors import InputError, problems_of

Model = TypeVar("Model", bound=BaseModel)


def read_settings(model: type[Model], **values: Any) -> Model:
    """None stands for the default."""
    try:
        return model.model_validate({key: value for key, value in values.items() if value is not None})
    except ValidationError as error:
        raise InputError("the settings have faults", problems_of(error)) from None
