"""The command line. Its commands follow from the operations."""

import io
import sys
from collections.abc import Sequence
from typing import Annotated, NoReturn

import typer

from specimen.cli import service
from specimen.cli.output import group, report, say
from specimen.core.errors import InputError, Problem, SpecimenError
from specimen.core.process import prepare_process
from specimen.operations.registry import GROUPS, OPERATIONS


def build_app(words: Sequence[str] | None = None) -> typer.Typer:
    """Given a command line's words, only the command that they name is imported; the rest are just listed."""
    app = group("Labelled identity documents of invented people, for testing fraud detectors.")
    app.callback()(_before)
    groups = {name: group(about) for name, about in GROUPS.items()}
    for entry in OPERATIONS:
        *parent, name = path = entry.command.split()
        register = (groups[parent[0]] if parent else app).command
        if words is None or list(words[: len(path)]) == path:
            from specimen.cli.command import command_of

            register(name)(command_of(entry))
        else:
            register(name, help=entry.about)(lambda: None)
    for name, commands in groups.items():
        app.add_typer(commands, name=name)
    app.add_typer(service.app)
    return app


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        say(version("specimen"))
        raise typer.Exit


def _before(
    _: Annotated[bool, typer.Option("--version", callback=_show_version, help="Print the version.")] = False,
) -> None:
    pass


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    prepare_process()  # before NumPy and OpenCV are imported
    try:
        sys.exit(
            build_app([word for word in sys.argv[1:] if word != "--"])(
                prog_name="specimen", standalone_mode=False
            )
        )
    except InputError as error:
        _fail(2, error.message, str(error), error.problems)
    except (SpecimenError, OSError) as error:
        _fail(1, str(error), str(error))
    except (KeyboardInterrupt, typer.Abort):
        _fail(1, "interrupted", "interrupted")
    except Exception as error:
        if not hasattr(error, "format_message"):  # Typer has no public base class for its usage errors
            raise
        if len(sys.argv) < 3 and "Usage:" in error.format_message():
            say(error.format_message())
            sys.exit(2)
        _fail(2, error.format_message(), f"{error.format_message()}\nTry --help.")


def _fail(status: int, message: str, text: str, problems: Sequence[Problem] = ()) -> NoReturn:
    say(f"Error: {text}", error=True)
    if "--json" in sys.argv:
        report(True, {"error": message, "problems": problems}, "")
    sys.exit(status)
