"""What commands do under `--server`: the same request, as a job of that service."""

import secrets
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Annotated, Any

import typer

from specimen.cli.output import say
from specimen.core.additions import Added, Skipped
from specimen.core.errors import InputError

if TYPE_CHECKING:
    from specimen.client import Client, Job

Server = Annotated[
    str | None, typer.Option(metavar="URL", help="Work on this service, with the key in SPECIMEN_API_KEY.")
]
_SUBMITTED = ".submitted"


def connect(server: str) -> "Client":
    from specimen.client import Client

    return Client(server)


def run(
    server: str,
    kind: str,
    request: Mapping[str, Any],
    data: Mapping[str, Path | None],
    files: Mapping[str, Path | Sequence[Path]] | None = None,
) -> tuple["Job", dict[str, Any]]:
    """The finished job and its result. Each of `data` is a folder here, or else a name on the server."""
    sent = {key: path for key, path in data.items() if path and path.is_dir()}
    named = {key: str(path) for key, path in data.items() if path and key not in sent}
    given = {key: value for key, value in request.items() if value is not None}
    job = connect(server).submit(kind, given | named, {**sent, **(files or {})})
    for key in sent.keys() & (kept := job.status().request).keys():
        say(
            f"{sent[key]} stays on the server as {kept[key].partition('@')[0]} until you delete it.",
            error=True,
        )
    return job, job.wait()


def generate(server: str, request: Mapping[str, Any], metadata: Path | None, out: Path) -> "Job":
    """The same command goes on with the same job, and with its download."""
    from specimen.client.job import check_free

    if not (mark := out / _SUBMITTED).exists():
        check_free(out)
    once = mark.read_text() if mark.exists() else secrets.token_hex(16)
    job = connect(server).submit("batches", request, {"metadata": metadata} if metadata else {}, once)
    out.mkdir(parents=True, exist_ok=True)
    mark.write_text(once)
    if job.status().state in ("failed", "cancelled"):
        job.retry()
    job.download(out)
    mark.unlink()
    return job


def collect(server: str, kind: str, folder: Path, **request: Any) -> Added:
    added = run(server, kind, request, {}, {"file": folder})[1]
    return Added(
        added["name"], added["version"], added["added"], [Skipped(**one) for one in added["skipped"]]
    )


def listed(server: str, kind: str) -> list[Any]:
    return [SimpleNamespace(**one) for one in connect(server).get(kind)[kind]]


def fetch(job: "Job", name: str, path: Path | None, mode: int = 0o666) -> None:
    if path:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(mode)
        path.write_bytes(job.read(name))


def refuse(**options: object) -> None:
    if given := [f"--{name.replace('_', '-')}" for name, value in options.items() if value is not None]:
        raise InputError(f"{', '.join(given)} cannot be used with --server")
