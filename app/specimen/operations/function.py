"""An operation as a Python function."""

from collections.abc import Callable, Mapping
from inspect import Parameter, Signature
from typing import Any

from pydantic import BaseModel

from specimen.core.errors import InputError
from specimen.core.library import Library
from specimen.core.options import read_settings
from specimen.operations.operation import Context
from specimen.operations.registry import Registration


def function_of(entry: Registration) -> Callable[..., Any]:
    """After its positional arguments it takes a mapping of further keys, which the keywords outrank."""
    model = entry.request
    places = (*(model.positional or model.arguments), "request")

    def call(*arguments: Any, **keys: Any) -> Any:
        if len(arguments) > len(places) or keys.keys() & places[: len(arguments)]:
            raise TypeError(f"{entry.function}() takes by position {', '.join(places)}, and each only once")
        keys |= zip(places, arguments, strict=False)
        context = Context(keys.pop("library", None) or Library(), keys.pop("progress", None))
        more = keys.pop("request", None) or keys.pop("options", None) or {}
        if isinstance(more, BaseModel):
            more = more.model_dump(exclude_unset=True)
        if not isinstance(more, Mapping):
            raise InputError("a request is a JSON object of keys and values")
        request = read_settings(model, {**more, **keys})
        return request.returned(request.run(context), context.library)

    def parameter(name: str) -> Parameter:
        field = model.model_fields.get(name)
        default = Parameter.empty if field and field.is_required() else field and field.default
        kind = Parameter.POSITIONAL_OR_KEYWORD if name in places else Parameter.KEYWORD_ONLY
        return Parameter(name, kind, default=default)

    names = dict.fromkeys([*places, *model.model_fields, "library", "progress"])
    lines = (f"{name}: {field.description}" for name, field in model.model_fields.items())
    call.__name__ = call.__qualname__ = str(entry.function)
    call.__module__, call.__doc__ = "specimen", "\n".join([entry.about, "", *lines])
    call.__signature__ = Signature(list(map(parameter, names)))  # type: ignore[attr-defined]
    return call
