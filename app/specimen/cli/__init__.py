"""The command line. Each command imports what it needs when it runs, to keep `--help` quick."""

import io
import sys
from collections.abc import Sequence
from typing import Annotated, NoReturn

import typer

from specimen.cli import (
    auditing,
    collections,
    detecting,
    evaluating,
    exporting,
    generating,
    learning,
    serving,
    studying,
    templates,
    tuning,
)
from specimen.cli.output import group, report, say
from specimen.core.errors import InputError, Problem, SpecimenError
from specimen.core.process import prepare_process

app = group("Labelled identity documents of invented people, for testing fraud detectors.")
for commands in (generating, exporting, auditing, tuning, detecting, evaluating, learning, serving):
    app.add_typer(commands.app)
app.add_typer(studying.app, name="study")
app.add_typer(templates.app, name="template")
app.add_typer(collections.portraits, name="portraits")
app.add_typer(collections.scenes, name="scenes")
app.add_typer(collections.textures, name="textures")
app.add_typer(collections.fonts, name="fonts")


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        say(version("specimen"))
        raise typer.Exit


@app.callback()
def _before(
    _: Annotated[bool, typer.Option("--version", callback=_show_version, help="Print the version.")] = False,
) -> None:
    prepare_process()


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        sys.exit(app(prog_name="specimen", standalone_mode=False))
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
