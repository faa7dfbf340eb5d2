"""Finds, checks and stores templates."""

import shutil
import tomllib
from contextlib import suppress
from dataclasses import replace
from functools import cache, lru_cache
from importlib.resources import files
from pathlib import Path

from pydantic import ValidationError

from specimen.core.errors import InputError, Problem, hint
from specimen.core.files import decode_text, read_limited, write_whole
from specimen.core.library import Asset, Library, bundled, check_name, content_hash
from specimen.core.options import faults_of
from specimen.core.scopes import Scope, check_choice, targets
from specimen.template import checks
from specimen.template.spec import FieldSpec, Spec
from specimen.template.template import Template
from specimen.template.upgrade import add_short_legends, is_outdated, without_sieve

SPEC_FILE = "template.toml"
_MAX_SPEC_BYTES = 2**20


@cache
def bundled_names() -> tuple[str, ...]:
    return tuple(sorted(path.parent.name for path in bundled("templates").glob(f"*/{SPEC_FILE}")))


def template_names(library: Library) -> list[str]:
    upgrade_templates(library.home)
    return [*bundled_names(), *library.names("templates")]


def open_template(reference: str, library: Library) -> Template:
    """The template `name` or `name@version`."""
    upgrade_templates(library.home)
    if (name := reference.partition("@")[0]) in bundled_names():
        asset = _bundled_asset(name)
        if reference in (name, asset.reference):
            return _opened(asset)
    return _opened(library.find("templates", reference, bundled_names()))


def write_starter(folder: Path, name: str) -> Path:
    """A spec to begin with, which needs no picture."""
    if check_name(name) in bundled_names():
        raise InputError(f"'{name}' is a bundled template; choose another name")
    if (path := folder / SPEC_FILE).exists() or folder.is_file():
        raise InputError(f"{folder if folder.is_file() else path} is there already; name a new folder")
    folder.mkdir(parents=True, exist_ok=True)
    starter = (files("specimen.template") / "starter.toml").read_text("utf-8")
    write_whole(path, starter.replace('"my-card"', f'"{name}"').encode())
    return path


def add_template(folder: Path, library: Library, *, named: bool = True) -> Template:
    """Stores a copy of a template's folder. Unless `named`, only its full reference finds it."""
    spec = read_template(folder).spec
    if named and spec.name in bundled_names():
        raise InputError(f"'{spec.name}' is a bundled template; change the name in {SPEC_FILE}")
    with library.staging() as staged:
        pictures = {name for side in spec.sides.values() for name in side.pictures.values()}
        for name in {SPEC_FILE, *pictures}:
            shutil.copyfile(folder / name, staged / name)
        upgrade_template(staged)
        return _opened(library.add("templates", spec.name, staged, current=named))


@cache
def upgrade_templates(home: Path) -> None:
    """Every owner's, in every version. Each keeps its version, by which profiles and batches name it."""
    for path in home.glob(f"library/*/templates/*/*/{SPEC_FILE}"):
        with suppress(OSError, InputError):  # a home may be read-only, and a damaged template is told in use
            upgrade_template(path.parent)


def upgrade_template(folder: Path) -> None:
    """The spec goes last, so that an upgrade that was cut short is done again."""
    if is_outdated(data := (folder / SPEC_FILE).read_bytes()):
        text = decode_text(data, SPEC_FILE)
        if (template := read_template(folder)).spec.imported:
            add_short_legends(template)
            write_whole(folder / SPEC_FILE, without_sieve(text).encode())


def read_template(folder: Path) -> Template:
    """The template in a folder, or an error that lists all that is wrong with it."""
    path = folder / SPEC_FILE
    try:
        content = tomllib.loads(decode_text(read_limited(path, _MAX_SPEC_BYTES), SPEC_FILE))
        if isinstance(imported := content.get("imported"), dict):
            imported.pop("sieve", None)  # see `upgrade`
        spec = Spec.model_validate(content)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}") from error
    except ValidationError as error:
        raise InputError(f"{path} has faults", faults_of(error, Spec)) from error
    problems = list(checks.content_problems(spec))
    size = checks.artwork_size(spec, folder, problems)
    if size:
        problems += checks.layout_problems(spec, size)
    scopes = _scopes(spec, problems)
    if problems or not size:
        raise InputError(f"{path} has faults", problems)
    return Template(Asset(spec.name, "", folder), spec, size, scopes)


@cache
def _bundled_asset(name: str) -> Asset:
    folder = bundled("templates") / name
    return Asset(name, content_hash(folder), folder)


@lru_cache(16)
def _opened(asset: Asset) -> Template:
    return replace(read_template(asset.folder), asset=asset)


def _scopes(spec: Spec, problems: list[Problem]) -> dict[str, Scope]:
    scopes = {
        name: Scope.of(f"{field.group}.{name}", field.parameter_type, field.defaults)
        for name, field in spec.fields.items()
    }
    known, shared = targets(scopes.values()), {}
    for key, choice in spec.parameters.items():
        try:
            shared[key] = check_choice(key, choice, known)
        except ValueError as error:
            problems.append(Problem(str(error), column=f"parameters.{key}"))
    for name, scope in scopes.items():
        given = {p: shared[key] for p in scope.parameters for key in scope.keys(p) if key in shared}
        scopes[name] = _with_own(scope.with_defaults(given), name, spec.fields[name], problems)
    return scopes


def _with_own(scope: Scope, name: str, field: FieldSpec, problems: list[Problem]) -> Scope:
    """A scope with a field's own defaults and ranges."""
    parameters = dict(scope.parameters)
    for key in field.parameters | field.ranges:
        try:
            if key not in parameters:
                raise ValueError(f"is not a parameter of a {field.kind}; {hint(key, parameters)}")
            parameter = parameters[key]
            if key in field.ranges:
                low, high = field.ranges[key]
                if not parameter.numeric or not parameter.low <= low <= high <= parameter.high:
                    raise ValueError(f"its range must lie within {parameter.low:g} to {parameter.high:g}")
                parameter = replace(parameter, low=low, high=high)
            default = field.parameters.get(key, parameter.default)
            parameters[key] = replace(parameter, default=parameter.check(default))
        except ValueError as error:
            problems.append(Problem(str(error), column=f"fields.{name}.{key}"))
    return replace(scope, parameters=parameters)
