"""`specimen evaluate` and `specimen compare`."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer

from specimen.cli import remote
from specimen.cli.output import Json, group, pairs, report, say
from specimen.core.errors import InputError
from specimen.core.progress import progress_bar

app = group("")
_Seed = Annotated[int | None, typer.Option(help="The same seed gives the same result. Default: 0.")]
_Data = Annotated[Path, typer.Argument(metavar="DATA", show_default=False)]


@app.command()
def evaluate(
    scores: Annotated[list[Path], typer.Argument(help="Scores files of the same images.")],
    key: Annotated[Path | None, typer.Option(help="The labels: a batch, other DATA, or a table.")] = None,
    threshold: Annotated[
        str | None,
        typer.Option(metavar="T", help="A score, or `validation` to fix it there. Default: the detector's."),
    ] = None,
    target_apcer: Annotated[
        str | None, typer.Option(metavar="RATE", help="With --threshold validation. Default: equal rates.")
    ] = None,
    higher_means: Annotated[
        list[str] | None,
        typer.Option(metavar="attack|bona-fide", help="Once, or once for each file. Default: attack."),
    ] = None,
    split: Annotated[
        str | None, typer.Option(help="A split, or `all`. Default: test, where there is a train too.")
    ] = None,
    slices: Annotated[list[str] | None, typer.Option("--slice", help="A column to slice by.")] = None,
    samples: Annotated[Path | None, typer.Option(help="DATA with genuine images: the fitness check.")] = None,
    detectors: Annotated[
        list[str] | None, typer.Option("--detector", help="A detector that the checks may send images to.")
    ] = None,
    check_images: Annotated[
        int | None, typer.Option(help="Images for each check; 0 leaves the checks out. Default: 100.")
    ] = None,
    compression_quality: Annotated[
        int | None, typer.Option(help="JPEG quality in the compression check. Default: 75.")
    ] = None,
    fail_above: Annotated[
        list[str] | None, typer.Option(metavar="METRIC=RATE", help="Exit with 1 above it: bpcer20=5%.")
    ] = None,
    page: Annotated[Path | None, typer.Option("--report", help="An HTML report to write.")] = None,
    resamples: Annotated[int | None, typer.Option(help="Behind each interval. Default: 1000.")] = None,
    seed: _Seed = None,
    server: remote.Server = None,
    as_json: Json = False,
) -> None:
    """Report detectors' error rates by ISO/IEC 30107-3."""
    from specimen.evaluation import Evaluation, evaluate
    from specimen.evaluation.report.terminal import summary

    limits = pairs(fail_above, "--fail-above", "METRIC=RATE")
    options = _given(
        threshold=threshold,
        target_apcer=target_apcer and _rate(target_apcer),
        higher_means=[direction.lower().replace("_", "-") for direction in higher_means or ()],
        split=split,
        slices=slices or None,
        detectors=detectors,
        check_images=check_images,
        compression_quality=compression_quality,
        fail_above={_metric(name): _rate(text) for name, text in limits.items()},
        resamples=resamples,
        seed=seed,
    )
    if server:
        files = {
            "scores": [path for path in scores if path.exists()],
            "key": [key] if key and key.is_file() else [],
        }
        options["scorings"] = [str(path) for path in scores if not path.exists()]
        data = {"data": None if files["key"] else key, "samples": samples}
        job, result = remote.run(server, "evaluations", options, data, files)
        remote.fetch(job, "report.html", page)
        evaluation = Evaluation(**result)
    else:
        with progress_bar("Checking") as progress:
            evaluation = evaluate(scores, options, key=key, samples=samples, report=page, progress=progress)
    text = summary(evaluation) + (f"\n\nThe report is {page}" if page else "")
    report(as_json, evaluation.model_dump(mode="json"), text)
    for failure in evaluation.failures:
        say(f"Failed: {failure}", error=True)
    if evaluation.failures:
        raise typer.Exit(1)


@app.command()
def compare(
    first: _Data,
    second: _Data,
    plot: Annotated[Path | None, typer.Option(help="A t-SNE plot to write: .png or .svg.")] = None,
    network: Annotated[str | None, typer.Option(help="A timm model. Default: inception-v3.")] = None,
    weights: Annotated[Path | None, typer.Option(help="Its weights, as a safetensors file.")] = None,
    label: Annotated[str | None, typer.Option(metavar="bona_fide|attack", help="One class only.")] = None,
    max_images: Annotated[int | None, typer.Option(help="From each set. Default: 2000.")] = None,
    seed: _Seed = None,
    server: remote.Server = None,
    as_json: Json = False,
) -> None:
    """Measure how alike two sets of images are: FID, KID and a t-SNE plot."""
    from specimen.evaluation import Comparison, compare

    options = _given(network=network, label=label, max_images=max_images, seed=seed)
    if server:
        remote.refuse(weights=weights)
        if plot and plot.suffix.lower() != ".png":
            raise InputError("with --server, the plot is a .png")
        job, result = remote.run(server, "comparisons", options, {"first": first, "second": second})
        remote.fetch(job, "plot.png", plot)
        found = Comparison(**result)
    else:
        with progress_bar("Reading") as progress:
            found = compare(first, second, options, plot=plot, weights=weights, progress=progress)
    lines = [
        f"FID {found.fid:.2f} (sets of this size from one source would give about {found.fid_if_alike:.2f})",
        f"KID {found.kid:.4f} (p = {found.kid_p:.3f} that the sets are from one source)",
        f"From {found.images[0]:,} and {found.images[1]:,} images, by the features of {found.network}.",
        found.note,
        *([f"The plot is {plot}"] if plot else []),
    ]
    report(as_json, found.model_dump(mode="json"), "\n".join(lines))


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _metric(name: str) -> str:
    return name.lower().replace("-", "_").replace("avrank", "av_rank")


def _rate(text: str) -> float:
    if found := re.fullmatch(r"(\d+\.?\d*|\.\d+) ?(%?)", text):
        rate = float(found[1]) / (100 if found[2] else 1)
        if rate <= 1:
            return rate
    raise InputError(f"'{text[:80]}' is not a rate; write a fraction such as 0.05, or 5%")
