"""`specimen detector` and `specimen score`."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from specimen.cli import remote
from specimen.cli.output import Json, Name, group, report, say, table
from specimen.core.errors import InputError
from specimen.core.progress import progress_bar

if TYPE_CHECKING:
    from specimen.datasets import Dataset
    from specimen.detectors import Listing

app = group("")
detector = group("Train, add and list fraud detectors.")
app.add_typer(detector, name="detector")

Data = Annotated[Path, typer.Argument(help="A batch, a SIDTD or MIDV-2020 folder, or images with a CSV.")]
Reference = Annotated[str, typer.Option("--detector", help="NAME, or NAME@VERSION.")]
_CAUSES = {
    "unreachable": "no connection; check the URL, and the certificate if it is https",
    "timeout": "no answer in time; add it again with a longer --timeout",
    "bad-answer": "no score in the answer; check --score-path, or name the service's verdicts",
    "unreadable": "the file is not an image that can be read",
    "http-401": "the service wants a key; see --header",
    "http-429": "too many requests; add it again with --rate",
}


def _option(about: str, metavar: str | None = None) -> Any:
    return typer.Option(help=about, metavar=metavar)


def _file(about: str) -> Any:
    return typer.Option(help=about, exists=True, dir_okay=False)


@detector.command()
def train(
    data: Data,
    name: Name,
    arch: Annotated[
        str,
        _option(
            "Any timm model; resnet18, resnet50, vit, inception, vgg16, densenet or efficientnet; "
            "or a paper's recipe, gan-attacks or feature-refinement."
        ),
    ] = "resnet18",
    fine_tune: Annotated[
        bool, typer.Option("--fine-tune/--frozen", help="Train the backbone too, or only a head on it.")
    ] = False,
    equalise_compression: Annotated[
        bool, typer.Option("--equalise-compression", help="Re-save every image as JPEG 75, also in scoring.")
    ] = False,
    size: Annotated[int | None, _option("The input's side in pixels. Default: the model's own.")] = None,
    rectify: Annotated[bool, _option("Find the document in each image, and show it alone.")] = True,
    cover: Annotated[
        bool | None, _option("Add copies with parts covered at random. Default: for a frozen timm model.")
    ] = None,
    epochs: Annotated[int | None, _option("Passes over the training images.")] = None,
    batch_size: Annotated[int | None, _option("Images in each step.")] = None,
    learning_rate: Annotated[float | None, _option("The optimiser's step size.")] = None,
    dropout: Annotated[float | None, _option("Dropout in the head.")] = None,
    alpha: Annotated[float | None, _option("α of class-specific mixup; 0 for none.")] = None,
    depth: Annotated[int | None, _option("feature-refinement: transformer layers.")] = None,
    heads: Annotated[int | None, _option("feature-refinement: attention heads.")] = None,
    width: Annotated[int | None, _option("feature-refinement: the projection's width.")] = None,
    feed_forward: Annotated[int | None, _option("feature-refinement: the inner width.")] = None,
    grid: Annotated[int | None, _option("feature-refinement: tokens along each side.")] = None,
    backbone: Annotated[str | None, _option("Another timm model, in a recipe.")] = None,
    pretrained: Annotated[bool, _option("Start from published weights, or from random ones.")] = True,
    weights: Annotated[Path | None, _file("A safetensors file in place of the published weights.")] = None,
    validation_share: Annotated[float | None, _option("The share of images held out. Default: 0.2.")] = None,
    seed: Annotated[int, _option("Decides the split, the first weights and the order.")] = 0,
    work: Annotated[
        Path | None, typer.Option(file_okay=False, help="Keep cached features here, for later trainings.")
    ] = None,
    server: remote.Server = None,
    as_json: Json = False,
) -> None:
    """Train a detector. The same command goes on where an interrupted one stopped."""
    given = dict(locals())
    from specimen import detectors
    from specimen.core.library import Library
    from specimen.detectors.record import checked

    keys = detectors.TrainingSettings.model_fields
    settings = checked(detectors.TrainingSettings, "the settings", **{key: given[key] for key in keys})
    if server:
        remote.refuse(work=work, weights=weights)
        result = remote.run(server, "trainings", settings.model_dump() | {"name": name}, {"data": data})[1]
        reference, record = result["detector"], detectors.Record(**result["record"])
    else:
        dataset = _read(data).labelled()
        with progress_bar("Training") as progress:
            trained = detectors.train(dataset, settings, name, Library(), work, progress, weights=weights)
        reference, record = trained.reference, trained.record
    how = record.training
    assert how
    listing = detectors.Listing(name, reference.partition("@")[2], record)
    text = (
        f"Trained {reference} on {how.train.bona_fide} bona fides and {how.train.attack} attacks.\n"
        f"Epoch {how.best_epoch} was best: {how.validation_accuracy:.1%} right of "
        f"{how.validation.bona_fide + how.validation.attack} validation images"
        f"{' and their covered copies' if how.settings.get('cover') else ''}. Judge it on other data."
    )
    report(as_json, _described(listing), text)


@detector.command()
def add(
    name: Annotated[str, typer.Argument(help="The name to use it by.")],
    url: Annotated[str | None, _option("A service to send images to.")] = None,
    weights: Annotated[Path | None, _file("A timm model's safetensors file; needs --arch.")] = None,
    onnx: Annotated[Path | None, _file("An ONNX model.")] = None,
    higher_means: Annotated[str | None, _option("What a higher score means.", "attack|bona-fide")] = None,
    threshold: Annotated[float | None, _option("On the detector's own score. Default: 0.5.")] = None,
    header: Annotated[
        list[str] | None, _option("Service: a header. ${VARIABLE} is read at each scoring.", "'NAME: VALUE'")
    ] = None,
    field: Annotated[str | None, _option("Service: the image's multipart field. Default: image.")] = None,
    score_path: Annotated[str | None, _option("Service: such as result.0.score. Default: score.")] = None,
    attack_verdict: Annotated[str | None, _option("Service without scores: its word for an attack.")] = None,
    bona_fide_verdict: Annotated[str | None, _option("Service without scores: its other word.")] = None,
    concurrency: Annotated[int | None, _option("Service: requests at a time. Default: 4.")] = None,
    rate: Annotated[float | None, _option("Service: at most so many requests a second.")] = None,
    timeout: Annotated[float | None, _option("Service: seconds for one try. Default: 30.")] = None,
    retries: Annotated[int | None, _option("Service: tries after the first. Default: 5.")] = None,
    arch: Annotated[str | None, _option("Weights: the timm model that they are of.")] = None,
    size: Annotated[str | None, _option("Model: what to resize to. Default: its own size.", "W[xH]")] = None,
    crop: Annotated[str | None, _option("Model: how much of the centre to keep.", "W[xH]")] = None,
    interpolation: Annotated[
        str | None, _option("Model: pillow-bilinear (default), pillow-bicubic, opencv-linear or opencv-area.")
    ] = None,
    mean: Annotated[str | None, _option("Model: of pixels from 0 to 1.", "R,G,B")] = None,
    std: Annotated[str | None, _option("Model: of pixels from 0 to 1.", "R,G,B")] = None,
    channels: Annotated[str | None, _option("Model: their order. Default: rgb.", "rgb|bgr")] = None,
    rectify: Annotated[bool | None, _option("Model: give it the document alone. Default: no.")] = None,
    output: Annotated[str | None, _option("Model: what it gives. Default: logits.", "logits|score")] = None,
    column: Annotated[int | None, _option("Model: the score's output, from 0. Default: the last.")] = None,
    server: remote.Server = None,
    as_json: Json = False,
) -> None:
    """Add your own detector: a service, safetensors weights or an ONNX model."""
    from specimen import detectors
    from specimen.core.library import Library

    if sum(source is not None for source in (url, weights, onnx)) != 1:
        raise InputError("give one of --url, --weights and --onnx")
    if (weights is None) != (arch is None):
        raise InputError("--weights and --arch go together")
    scale: dict[str, Any] = {
        "higher_means": higher_means and higher_means.lower().replace("_", "-"),
        "threshold": threshold,
    }
    service: dict[str, Any] = {
        "field": field,
        "score_path": score_path,
        "attack_verdict": attack_verdict,
        "bona_fide_verdict": bona_fide_verdict,
        "concurrency": concurrency,
        "rate": rate,
        "timeout": timeout,
        "retries": retries,
    }
    steps = {
        "size": _numbers(size, 2),
        "crop": _numbers(crop, 2),
        "interpolation": interpolation,
        "mean": _numbers(mean, 3),
        "std": _numbers(std, 3),
        "channels": channels,
        "rectify": rectify,
    }
    if url is not None:
        _refuse({**steps, "output": output, "column": column}, "--weights or --onnx")
        scale |= service | {"headers": _headers(header or [])}
    else:
        _refuse({**service, "header": header}, "--url")
        scale |= {"preprocessing": steps, "output": {"kind": output, "column": column}}
    if server:
        asked = scale | {"name": name, "url": url, "arch": arch}
        added = _listing(**remote.connect(server).add("detectors", asked, weights or onnx))
    elif url is not None:
        added = detectors.add_url(url, name, Library(), **scale)
    elif weights and arch:
        added = detectors.add_weights(weights, arch, name, Library(), **scale)
    else:
        assert onnx
        added = detectors.add_onnx(onnx, name, Library(), **scale)
    report(as_json, _described(added), f"Added {added.name}@{added.version}: {_summary(added)}.")


@detector.command("list")
def list_all(server: remote.Server = None, as_json: Json = False) -> None:
    """List the detectors. With --json, each has its whole record."""
    from specimen.core.library import Library
    from specimen.detectors import list_detectors

    found = (
        [_listing(**vars(one)) for one in remote.listed(server, "detectors")]
        if server
        else list_detectors(Library())
    )
    rows = [(one.name, one.version, one.record.kind, _summary(one)) for one in found]
    text = table(("Name", "Version", "Kind", "What"), rows)
    report(as_json, {"detectors": [_described(one) for one in found]}, text)


@app.command()
def score(
    data: Data,
    reference: Reference,
    out: Annotated[Path, typer.Option(dir_okay=False, help="The scores file to write.")],
    split: Annotated[str | None, _option("Only this split.", "train|validation|test")] = None,
    server: remote.Server = None,
    as_json: Json = False,
) -> None:
    """Score every image with a detector. A higher score means attack."""
    if server:
        from specimen.detectors.scores_file import meta_path, refuse_other_file

        remote.refuse(split=split)
        refuse_other_file(out)
        job, told = remote.run(server, "scorings", {"detector": reference}, {"data": data})
        remote.fetch(job, "scores.csv", out)
        remote.fetch(job, "scores.meta.json", meta_path(out))
        reference, statuses = told["detector"], told["statuses"]
    else:
        reference, statuses = _score_here(data, reference, out, split)
    total, scored = sum(statuses.values()), statuses.get("ok", 0)
    for status, count in statuses.items():
        if status != "ok":
            cause = f" ({_CAUSES[status]})" if status in _CAUSES else ""
            say(f"No score for {count:,} of {total:,} images: {status}{cause}.", error=True)
    result = {
        "out": out,
        "detector": reference,
        "images": total,
        "scored": scored,
        "non_responses": total - scored,
        "statuses": statuses,
    }
    report(as_json, result, f"Scored {scored:,} of {total:,} images with {reference}; wrote {out}.")


def _score_here(data: Path, reference: str, out: Path, split: str | None) -> tuple[str, dict[str, int]]:

    from specimen import detectors
    from specimen.core.library import Library

    dataset = _read(data)
    if split is not None:
        dataset = dataset.of_split(split)
    opened = detectors.open_detector(reference, Library())
    with progress_bar("Scoring") as progress:
        statuses = detectors.write_scores(
            out, dataset, opened, detectors.score_items(opened, dataset.items, progress)
        )
    return opened.reference, statuses


def _read(data: Path) -> "Dataset":
    from specimen.datasets import read_dataset

    dataset = read_dataset(data)
    for remark in dataset.remarks:
        say(remark, error=True)
    return dataset


def _listing(name: str, version: str, record: dict[str, Any]) -> "Listing":
    from specimen.detectors import Listing, Record

    return Listing(name, version, Record(**record))


def _described(listing: "Listing") -> dict[str, Any]:
    return {"name": listing.name, "version": listing.version, **listing.record.model_dump(exclude_none=True)}


def _summary(listing: "Listing") -> str:
    record = listing.record
    if record.vendor:
        return record.vendor.url
    assert record.preprocessing
    width, height = record.preprocessing.input_size
    equalised = ", compression equalised" if record.preprocessing.resave_quality else ""
    return f"{record.arch or 'ONNX'} at {width}×{height}{equalised}"


def _numbers(text: str | None, count: int) -> list[str] | None:
    """One number stands for all."""
    if text is None:
        return None
    parts = text.lower().translate(str.maketrans("x×,;()[]", " " * 8)).split()
    return parts * count if len(parts) == 1 else parts


def _headers(lines: list[str]) -> dict[str, str]:
    """Not `pairs`, whose message repeats the text: here that is a secret."""
    import re

    parts = [re.split("[:=]", line, maxsplit=1) for line in lines]
    headers = {part[0].strip(): part[1] for part in parts if len(part) == 2}
    if len({name.lower() for name in headers}) < len(lines):
        raise InputError("--header takes 'NAME: VALUE', with each name once")
    return headers


def _refuse(options: Mapping[str, object], needs: str) -> None:
    if given := [f"--{key.replace('_', '-')}" for key, value in options.items() if value is not None]:
        raise InputError(f"{', '.join(given)} can be used only with {needs}")
