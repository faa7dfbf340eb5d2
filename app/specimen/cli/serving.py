"""`specimen serve`."""

from typing import Annotated

import typer

from specimen.cli.output import Json, group, report

app = group("")


@app.command()
def serve(
    host: Annotated[str, typer.Option(help="A loopback address.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    workers: Annotated[int | None, typer.Option(min=1, help="Processes. Default: one for each core.")] = None,
    as_json: Json = False,
) -> None:
    """Run the REST service and its workers."""
    from specimen.api.server import run_service

    run_service(
        host, port, workers, lambda url: report(as_json, {"url": url}, f"Serving at {url}; see {url}/docs")
    )
