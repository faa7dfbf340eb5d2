"""`specimen audit`."""

from pathlib import Path
from typing import Annotated

import typer

from specimen.cli import remote
from specimen.cli.output import Json, group, report, table
from specimen.core.progress import progress_bar

app = group("")


@app.command()
def audit(
    data: Annotated[Path, typer.Argument(help="A batch, a public data set, or a folder of labelled images.")],
    server: remote.Server = None,
    as_json: Json = False,
) -> None:
    """Check a labelled set for shortcuts that give its classes away."""
    from specimen.evaluation.audit import Audit, audit

    if server:
        found = Audit(**remote.run(server, "audits", {}, {"data": data})[1])
    else:
        with progress_bar("Reading") as progress:
            found = audit(data, progress=progress)
    rows = [
        (
            probe.probe,
            f"{probe.auc:.2f} ({probe.interval[0]:.2f}–{probe.interval[1]:.2f})" if probe.interval else "",
            "LEAK" if probe.verdict == "leak" else probe.verdict,
            probe.text,
        )
        for probe in found.probes
    ]
    lines = [
        found.verdict,
        f"Bona fide: {found.bona_fide:,}. Attacks: {found.attacks:,}. People: {found.people:,}.",
        "",
        table(("Probe", "AUC (95%)", "Verdict", ""), rows),
        *([""] if found.leaks or found.remarks else []),
    ]
    for leak in found.leaks:
        lines += [f"{leak.probe}: {leak.advice}", *(f"  {one} and {other}" for one, other in leak.examples)]
    lines += [f"Note: {remark}." for remark in found.remarks]
    report(as_json, found.model_dump(mode="json"), "\n".join(lines))
