"""What every command prints: text for people, or with --json one object on standard output."""

import dataclasses
import json
import re
import sys
from typing import Annotated, Any

import typer

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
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


def report(as_json: bool | None, result: Any, text: str) -> None:
    if as_json:
        print(json.dumps(result, default=_plain), flush=True)
    else:
        say(text)


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    return str(value)
