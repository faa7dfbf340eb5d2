"""An operation as a command."""

from collections.abc import Callable
from inspect import Signature
from pathlib import Path
from typing import Any

import typer

from specimen.cli.flags import option, parameters_of, request_of
from specimen.cli.output import report, say
from specimen.core.errors import InputError
from specimen.core.files import decode_text, parse_json, read_limited
from specimen.core.options import read_settings
from specimen.core.progress import progress_bar
from specimen.operations.fields import Output
from specimen.operations.operation import Context
from specimen.operations.registry import Registration

_MAX_REQUEST_BYTES = 256 * 2**20
_REQUEST = "A JSON file of the request's keys. The other options outrank it."
_SERVER = "Work on this service, with the key in SPECIMEN_API_KEY."


def command_of(entry: Registration) -> Callable[..., None]:
    model = entry.request

    def command(**given: Any) -> None:
        content = _request_file(Path(given["request"])) if given.get("request") else {}
        request, job = read_settings(model, request_of(model, given, content)), None
        if given.get("server"):
            from specimen.client.remote import run_on

            result, job = run_on(given["server"], entry, request, lambda text: say(text, error=True))
        else:
            with progress_bar(entry.command.capitalize()) as progress:
                result = request.run(Context(progress=progress))
        written = {name: path for name in model.roles(Output) if (path := getattr(request, name))}
        where = f"\nOn the server it is {job.path.removeprefix('/v1/')}." if job else ""
        told = written | request.printed(result) | ({"id": job.id} if job else {})
        report(given["as_json"], told, request.summary(result) + where)
        for failure in (failures := request.failures(result)):
            say(f"Failed: {failure}", error=True)
        if failures:
            raise typer.Exit(1)

    parameters = list(parameters_of(model))
    if entry.job:
        parameters.append(option("request", str, typer.Option(metavar="FILE", help=_REQUEST)))
    if entry.route:
        parameters.append(option("server", str, typer.Option(metavar="URL", help=_SERVER)))
    parameters.append(option("as_json", bool, typer.Option("--json", help="Print one JSON object.")))
    command.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {one.name: one.annotation for one in parameters}
    command.__doc__ = f"{entry.about}\n\n{vars(model).get('__doc__') or ''}"
    return command


def _request_file(path: Path) -> dict[str, Any]:
    content = parse_json(decode_text(read_limited(path, _MAX_REQUEST_BYTES), path.name), path.name)
    if not isinstance(content, dict):
        raise InputError(f"{path.name} should hold one JSON object; a list of people goes to --metadata")
    return content
