"""`specimen serve`, `worker`, `doctor` and `keys`."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

import typer

from specimen.cli.output import Json, group, report
from specimen.core.terminal import table

app = group("")
keys = group("Add, list and revoke the service's API keys.")
app.add_typer(keys, name="keys")


@app.command()
def serve(
    host: Annotated[str, typer.Option(help="Any but a loopback address needs API keys.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    workers: Annotated[
        int | None, typer.Option(min=0, help="CPU workers. Default: one for each core. 0: the API alone.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Run the REST service and its workers."""
    from specimen.api.server import run_service

    run_service(
        host, port, workers, lambda url: report(as_json, {"url": url}, f"Serving at {url}; see {url}/docs")
    )


@app.command()
def worker(
    queue: Annotated[
        Literal["cpu", "gpu"], typer.Option(help="gpu takes what needs the ml extra, with or without a GPU.")
    ] = "cpu",
    workers: Annotated[
        int | None, typer.Option(min=1, help="Default: one for each core, or for each GPU.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Work for a service, on this machine or another."""
    from specimen.jobs.startup import run_workers

    def announce(count: int) -> None:
        report(as_json, {"queue": queue, "processes": count}, f"Working on the {queue} queue.")

    run_workers(queue, workers, announce)


@app.command()
def doctor(as_json: Json = False) -> None:
    """Check the device, the database, the store and the workers."""
    from specimen.jobs.doctor import examine

    checks = list(examine())
    well = all(check.outcome != "failed" for check in checks)
    lines = (f"{check.outcome:8} {check.name:9} {check.detail}" for check in checks)
    report(as_json, {"ok": well, "checks": checks}, "\n".join(lines))
    raise typer.Exit(not well)


@keys.command("add")
def add_key(
    name: Annotated[str, typer.Argument(help="The user. Keys of one name see the same things.")],
    role: Annotated[Literal["user", "operator"], typer.Option(help="An operator adds collections.")] = "user",
    as_json: Json = False,
) -> None:
    """Make a key. From the first one on, every request needs a key."""
    from specimen.store.store import open_store

    with open_store() as store:
        key, secret = store.keys.add(name, role)
        store.history.record_key("add", key)
    report(as_json, vars(key) | {"key": secret}, f"{secret}\nKeep it now: only its hash is stored.")


@keys.command("list")
def list_keys(as_json: Json = False) -> None:
    """List the keys."""
    from specimen.store.store import open_store

    with open_store() as store:
        _show(store.keys.all(), as_json)


@keys.command()
def revoke(
    key: Annotated[str, typer.Argument(help="A key's id, or a user's name.")], as_json: Json = False
) -> None:
    """Make a key, or all of a user's, useless at once."""
    from specimen.store.store import open_store

    with open_store() as store:
        for revoked in (found := store.keys.revoke(key)):
            store.history.record_key("revoke", revoked)
    _show(found, as_json)


def _show(found: Sequence[Any], as_json: bool) -> None:
    def day(moment: float | None) -> object:
        return datetime.fromtimestamp(moment, UTC).date() if moment else ""

    rows = [(key.id, key.name, key.role, day(key.created_at), day(key.revoked_at)) for key in found]
    report(as_json, {"keys": found}, table(("Id", "Name", "Role", "Added", "Revoked"), rows))
