"""`specimen generate` and `specimen parameters`."""

import time
from pathlib import Path
from typing import Annotated, Any

import typer

from specimen.cli import remote
from specimen.cli.output import Json, group, pairs, report
from specimen.core.errors import InputError
from specimen.core.progress import progress_bar

app = group("")
Many = list[str] | None


@app.command()
def generate(
    out: Annotated[Path, typer.Option(help="A new or empty folder; or an interrupted batch, to go on with.")],
    request: Annotated[
        Path | None, typer.Option(help="A JSON request. The other options outrank it.")
    ] = None,
    template: Annotated[Many, typer.Option(help="A template's name or folder. Repeat for several.")] = None,
    count: Annotated[int | None, typer.Option(help="Documents. Default: one for each row, or 10.")] = None,
    metadata: Annotated[
        Path | None, typer.Option(help="People: CSV, TSV, XLSX, JSON or JSON Lines; or JSON distributions.")
    ] = None,
    date_order: Annotated[str | None, typer.Option(help="day-first or month-first, for 03/04/1990.")] = None,
    view: Annotated[
        Many, typer.Option(help="template (default), scan or mobile. Repeat for several.")
    ] = None,
    side: Annotated[Many, typer.Option(help="front (default) or back. Repeat for both.")] = None,
    attack: Annotated[Many, typer.Option(metavar="KIND=SHARE", help="Such as inpaint-rewrite=0.25.")] = None,
    paired: Annotated[bool, typer.Option("--paired", help="Add each attack's untouched twin.")] = False,
    split: Annotated[Many, typer.Option(metavar="SPLIT=SHARE", help="train, validation or test.")] = None,
    set_: Annotated[
        Many, typer.Option("--set", metavar="PARAMETER=VALUE", help="A value, or a distribution as JSON.")
    ] = None,
    profile: Annotated[str | None, typer.Option(help="Parameters from `specimen tune`.")] = None,
    match_artifacts: Annotated[
        bool, typer.Option("--match-artifacts", help="Compress each class as the profile's samples were.")
    ] = False,
    portraits: Annotated[str | None, typer.Option(help="A portrait collection.")] = None,
    scenes: Annotated[str | None, typer.Option(help="A scene collection, for the mobile view.")] = None,
    masks: Annotated[bool, typer.Option("--masks", help="Write field masks and tamper masks.")] = False,
    seed: Annotated[int | None, typer.Option(help="The same request and seed give the same bytes.")] = None,
    workers: Annotated[int | None, typer.Option(min=1, help="Processes. Default: one for each core.")] = None,
    server: remote.Server = None,
    as_json: Json = False,
) -> None:
    """Generate a batch of annotated documents."""
    from specimen.batch import interface
    from specimen.batch.folder import SHEET, Batch, held_back_notice
    from specimen.core.files import parse_json

    started = time.perf_counter()
    content = _request_file(request) if request else {}
    settings = {
        key: parse_json(value, f"--set {key}") if value.startswith("{") else value
        for key, value in pairs(set_, "--set", "PARAMETER=VALUE").items()
    }
    if settings and isinstance(content.get("parameters", {}), dict):
        content["parameters"] = content.get("parameters", {}) | settings
    options = {
        "templates": template,
        "count": count,
        "date_order": date_order,
        "views": view and [name.lower() for name in view],
        "sides": side and [name.lower() for name in side],
        "attacks": _shares(attack, "--attack", "KIND=SHARE") or None,
        "splits": _shares(split, "--split", "SPLIT=SHARE") or None,
        "paired": paired or None,
        "masks": masks or None,
        "profile": profile,
        "match_artifacts": match_artifacts or None,
        "portraits": portraits,
        "scenes": scenes,
        "seed": seed,
    }
    content |= {key: value for key, value in options.items() if value is not None}
    if server:
        remote.refuse(workers=workers)
        known = {"id": remote.generate(server, content, metadata, out).id}
    else:
        with progress_bar("Generating") as progress:
            interface.generate(out, content, metadata=metadata, workers=workers, progress=progress)
        known = {}
    counts, seconds = Batch(out).manifest["counts"], round(time.perf_counter() - started, 2)
    report(
        as_json,
        {**known, "out": out, **counts, "seconds": seconds, "contact_sheet": out / SHEET},
        f"{counts['images']:,} images of {counts['documents']:,} documents are in {out} ({seconds:.1f} s).\n"
        f"{held_back_notice(counts)}See {out / SHEET}"
        + (f"\nOn the server it is the batch {known['id']}." if known else ""),
    )


@app.command()
def parameters(as_json: Json = False) -> None:
    """List every parameter, with its range and default."""
    from specimen.plan.reference import parameter_groups, reference_page

    report(as_json, {"groups": parameter_groups()}, reference_page().rstrip())


def _request_file(path: Path) -> dict[str, Any]:
    from specimen.core.files import decode_text, parse_json, read_limited
    from specimen.core.tables import MAX_BYTES

    content = parse_json(decode_text(read_limited(path, MAX_BYTES), path.name), path.name)
    if not isinstance(content, dict):
        raise InputError(f"{path.name} should hold one JSON object; a list of people goes to --metadata")
    return content


def _shares(items: Many, option: str, form: str) -> dict[str, float]:
    from specimen.core.parameters import read_number

    try:
        return {
            key: read_number(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
            for key, text in pairs(items, option, form).items()
        }
    except ValueError as error:
        raise InputError(f"{option} takes {form}: {error}") from error
