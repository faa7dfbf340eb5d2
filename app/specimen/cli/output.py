"""What every command prints: text for people, or with --json one object on standard output."""

import dataclasses
import json
import re
import sys
from collections.abc import Iterable, Sequence
from types import SimpleNamespace
from typing import Annotated, Any

import typer

from specimen.core.errors import InputError

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Name = Annotated[str, typer.Option(help="The name to use it by.")]
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def group(about: str) -> typer.Typer:
    # Plain help, since Rich takes longer to import than the rest of --help takes to run.
    return typer.Typer(
        help=about,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        add_completion=False,
    )


def say(text: str, *, error: bool = False) -> None:
    """Users' text cannot reach the terminal as control codes."""
    print(_CONTROL.sub("?", text), file=sys.stderr if error else sys.stdout, flush=True)


def report(as_json: bool, result: Any, text: str) -> None:
    if as_json:
        print(json.dumps(result, default=_plain), flush=True)
    else:
        say(text)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [list(header), *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def pairs(items: Iterable[str] | None, option: str, form: str) -> dict[str, str]:
    """A repeated `KEY=VALUE` option."""
    found: dict[str, str] = {}
    for item in items or ():
        key, sign, value = item.partition("=")
        if not sign or key.strip() in found:
            raise InputError(f"{option} takes {form}, with each name once; not '{item[:80]}'")
        found[key.strip()] = value.strip()
    return found


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    return vars(value) if isinstance(value, SimpleNamespace) else str(value)
