"""`specimen export`."""

from pathlib import Path
from typing import Annotated

import typer

from specimen.cli import remote
from specimen.cli.output import Json, group, report

app = group("")


@app.command()
def export(
    batch: Annotated[
        Path, typer.Argument(metavar="DIR", help="A batch folder; with --server, a batch's id.")
    ],
    format: Annotated[str, typer.Option(help="webdataset, coco, via, sidtd, card or blind.")],
    out: Annotated[Path, typer.Option(help="A new or empty folder.")],
    key: Annotated[Path | None, typer.Option(help="A blind pack's key. Default: OUT-key.csv.")] = None,
    server: remote.Server = None,
    as_json: Json = False,
) -> None:
    """Write a batch in another tool's format, or as a blind pack for a vendor."""
    from specimen.exports import formats

    if server:
        job, key = remote.connect(server).job("batches", str(batch)), formats.key_place(format, out, key)
        images = job.wait()["images"]
        if key:
            formats.write_key(key, job.get("exports/blind-key"))
        done = formats.Exported(job.download(out, format.lower()), format.lower(), images, key)
    else:
        done = formats.export(batch, format, out, key=key)
    keep = f"\nKeep {done.key} to yourself; `specimen evaluate --key` needs it." if done.key else ""
    report(as_json, done, f"Exported {done.images:,} images to {out}.{keep}")
