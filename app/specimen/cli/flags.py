"""A request's fields as a command's arguments and options, and back."""

import re
from collections.abc import Iterable, Iterator, Mapping
from inspect import Parameter
from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic.fields import FieldInfo

from specimen.core.errors import InputError
from specimen.core.files import parse_json
from specimen.core.options import parts_of
from specimen.operations.fields import Flag, Images, Local, Output, Role
from specimen.operations.operation import Operation

Model = type[Operation[Any]]


def parameters_of(model: Model) -> Iterator[Parameter]:
    """Every value is taken as text, and the request's own types check it."""
    roles = model.roles(Role)

    def place(name: str) -> tuple[Any, ...]:
        optional = not model.model_fields[name].is_required()
        return (*model.arguments, name).index(name), optional, name not in roles

    for name in sorted(model.model_fields, key=place):
        field, role = model.model_fields[name], roles.get(name)
        shape, about = _shape(field), _help(field, role)
        metavar = model.flags.get(name, Flag()).metavar or _metavar(field, role)
        if name in model.arguments:
            shown = "DATA" if isinstance(role, Images) else name.upper()
            told = typer.Argument(help=about, metavar=shown, show_default=False)
        else:
            told = typer.Option(*flags_of(model, name), help=about, metavar=metavar, show_default=False)
        text: Any = {bool: bool, list: list[str], dict: list[str], tuple: tuple[str, str]}.get(shape, str)
        if shape is tuple and name in model.flags:
            text = str
        yield option(name, text, told, field.is_required())
        if isinstance(role, Output) and role.default and role.private:
            yield option(f"no_{name}", bool, typer.Option(f"--no-{name}", help=f"Write no {name}."))


def option(name: str, kind: Any, told: Any, required: bool = False) -> Parameter:
    default = Parameter.empty if required else None
    kind = kind if required else kind | None
    annotation: Any = Annotated[kind, told]
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def flags_of(model: Model, name: str) -> tuple[str, ...]:
    """An option that is repeated is named in the singular."""
    shape, flag = _shape(model.model_fields[name]), name.replace("_", "-")
    usual = f"--{flag}/--no-{flag}" if shape is bool else f"--{flag}"
    return model.flags.get(name, Flag()).names or (
        usual.removesuffix("s") if shape in (list, dict) else usual,
    )


def request_of(model: Model, given: Mapping[str, Any], content: Mapping[str, Any]) -> dict[str, Any]:
    """The options outrank `content`, which is from `--request`."""
    values = {model.field_named(key): value for key, value in content.items()}
    for name in model.model_fields:
        if given[name] not in (None, [], ()):
            value, flag = _read(model, name, given[name]), model.flags.get(name, Flag())
            values[name] = values[name] | value if flag.adds and isinstance(values.get(name), dict) else value
    for name, role in model.roles(Output).items():
        if given.get(f"no_{name}") and values.get(name):
            raise InputError(f"give --{name} or --no-{name}, not both")
        if role.default and not given.get(f"no_{name}"):
            values.setdefault(name, role.default.format_map(values))
    return values


def _read(model: Model, name: str, given: Any) -> Any:
    field, flag = model.model_fields[name], flags_of(model, name)[0]
    if parse := model.flags.get(name, Flag()).parse:
        return parse(given)
    if _shape(field) is bool or name in model.roles(Role):
        return given
    parts = list(parts_of(field.annotation))
    words = {_bare(part): part for part in parts if isinstance(part, str)}

    def value(text: str) -> Any:
        if text.startswith(("{", "[")) and dict in parts:
            return parse_json(text, flag)
        if float in parts and (_shape(field) is not dict or int not in parts):
            if number := re.fullmatch(r"(\d*[.,]?\d+) ?%", text):
                return float(number[1].replace(",", ".")) / 100
            text = re.sub(r"^0,(?=\d+$)", "0.", text)
        return words.get(_bare(text), text)

    if _shape(field) is dict:
        return {words.get(_bare(key), key): value(text) for key, text in _pairs(given, flag).items()}
    return value(given) if isinstance(given, str) else list(map(value, given))


def _pairs(items: Iterable[str], flag: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for item in items:
        key, sign, value = item.partition("=")
        if not sign or key.strip() in found:
            raise InputError(f"{flag} takes NAME=VALUE, with each name once; not '{item[:80]}'")
        found[key.strip()] = value.strip()
    return found


def _shape(field: FieldInfo) -> Any:
    """The outermost of its types."""
    known = (bool, list, dict, tuple, str, int, float, Any)
    return next((part for part in parts_of(field.annotation) if any(part is one for one in known)), str)


def _bare(word: str) -> str:
    return re.sub("[-_]", "", word.lower())


def _metavar(field: FieldInfo, role: Role | None) -> str:
    parts = list(parts_of(field.annotation))
    if isinstance(role, Images):
        return "DATA"
    if Path in parts:
        return (
            "FOLDER"
            if isinstance(role, Local) or getattr(role, "folder", False)
            else "FILE"
            if role
            else "PATH"
        )
    if _shape(field) is dict:
        return "NAME=VALUE"
    number = str not in parts and (int in parts or float in parts)
    return "|".join([*["NUMBER"] * number, *(part for part in parts if isinstance(part, str))]) or "TEXT"


def _help(field: FieldInfo, role: Role | None) -> str:
    default = role.default if isinstance(role, Output) else None if field.is_required() else field.default
    if isinstance(default, list):
        default = ", ".join(map(str, default))
    elif role and default:
        default = re.sub(r"{(\w+)}", lambda found: found[1].upper(), str(default))
    shown = default is not None and default is not False and default != "" and not isinstance(default, dict)
    parts = [
        (field.description or "").removesuffix("."),
        "Repeat for several" if _shape(field) in (list, dict) else "",
        f"Default: {'yes' if default is True else default}" if shown else "",
    ]
    return " ".join(f"{part}." for part in parts if part)
