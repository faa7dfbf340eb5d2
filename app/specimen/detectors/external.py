"""Adds a user's own detector: a service, safetensors weights or an ONNX model."""

import secrets
import shutil
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import Field

from specimen.core.errors import InputError
from specimen.core.extra import require
from specimen.core.geometry import Array
from specimen.core.library import Asset, Library, check_name
from specimen.core.options import Direction, Strict, read_settings
from specimen.detectors.catalogue import Listing, store
from specimen.detectors.local import LocalDetector
from specimen.detectors.record import (
    MIDDLE,
    ONNX_FILE,
    WEIGHTS_FILE,
    Interpolation,
    Output,
    Preprocessing,
    Record,
    Vendor,
    our_threshold,
)
from specimen.detectors.settings import TrainingSettings

if TYPE_CHECKING:
    from specimen.detectors.onnx_detector import OnnxModel
    from specimen.detectors.onnx_export import Export

_IMAGENET = {"mean": (0.485, 0.456, 0.406), "std": (0.229, 0.224, 0.225)}
_MOST_CLASSES = 16  # more values than these are probably features
_AS_TORCHVISION: Interpolation = "pillow-bilinear"


class _Scale(Strict):
    higher_means: Direction = Field(description="Never guessed: the field has both conventions.")
    threshold: float | None = None


def add_url(
    url: str,
    name: str,
    library: Library,
    *,
    higher_means: Direction | None = None,
    threshold: float | None = None,
    headers: Mapping[str, str] | None = None,
    attack_verdict: str | None = None,
    bona_fide_verdict: str | None = None,
    **settings: Any,
) -> Listing:
    """A service, which is not asked anything yet. Only the operator may call this: it names any host.

    `${NAME}` in the URL's path or query, or in a header, is read from the environment at each scoring.
    `settings` are keys of `VendorSettings`.
    """
    from specimen.detectors.http.access import Access

    check_name(name)
    access = Access.of(url, headers or {})
    verdicts = None
    if attack_verdict is not None or bona_fide_verdict is not None:
        if attack_verdict is None or bona_fide_verdict is None or threshold is not None:
            raise InputError("a service that gives verdicts needs both of them named, and has no threshold")
        higher_means = higher_means or "attack"
        verdicts = (bona_fide_verdict, attack_verdict)[:: 1 if higher_means == "attack" else -1]
    secret = {"url": access.public_url, "id": secrets.token_hex(8), "header_names": tuple(access.headers)}
    vendor = read_settings(Vendor, settings | secret | {"verdicts": verdicts})
    scale = _scale(higher_means, threshold, has_a_middle=bool(verdicts))
    if threshold is not None and (ends := vendor.score_range) and not ends[0] <= threshold <= ends[1]:
        raise InputError("the threshold must lie within the score range")
    record = Record(kind="http", verdict_only=bool(verdicts), vendor=vendor, **scale)
    with library.staging() as staged:
        asset = store(record, staged, name, library, access.model_dump_json().encode())
    return Listing(name, asset.version, record)


def add_weights(
    weights: Path,
    arch: str,
    name: str,
    library: Library,
    *,
    higher_means: Direction | None,
    threshold: float | None = None,
    preprocessing: Mapping[str, Any] | None = None,
    output: Mapping[str, Any] | None = None,
) -> Listing:
    """A timm model with its classifier, from a safetensors file.

    `preprocessing` and `output` hold keys of `Preprocessing` and `Output`; the rest is the model's own.
    """
    check_name(name)
    scale = _scale(higher_means, threshold, has_a_middle=_output(output).kind == "logits")
    if _output(output).name:
        raise InputError("only an ONNX model's outputs have names; leave --output-name out")
    require("adding weights")
    from specimen.detectors.nets.backbones import own_input, read_weights
    from specimen.detectors.nets.detector import TorchDetector

    arch = read_settings(TrainingSettings, {"arch": arch}).timm_name
    steps = _steps(own_input(arch), preprocessing)
    record = Record(kind="safetensors", arch=arch, preprocessing=steps, output=_output(output), **scale)
    with library.staging() as staged:
        state = read_weights(weights)
        _try_out(lambda: TorchDetector(Asset(name, "new", staged), record, state))
        shutil.copyfile(weights, staged / WEIGHTS_FILE)
        return Listing(name, store(record, staged, name, library).version, record)


def add_onnx(
    model: Path,
    name: str,
    library: Library,
    *,
    higher_means: Direction | None,
    threshold: float | None = None,
    preprocessing: Mapping[str, Any] | None = None,
    output: Mapping[str, Any] | None = None,
) -> Listing:
    """As `add_weights`. What is not given is read from the export; failing that, it is ImageNet's."""
    check_name(name)
    _scale(higher_means, threshold, has_a_middle=False)  # refuses before a large model is read
    require("adding an ONNX model", ("onnx", "onnxruntime"))
    from specimen.detectors.onnx_detector import OnnxDetector, OnnxModel
    from specimen.detectors.onnx_export import Export

    if not model.is_file():
        raise InputError(f"{model} is not a file")
    export = Export(model)
    with library.staging() as staged:
        export.save(staged / ONNX_FILE)
        opened = OnnxModel(staged / ONNX_FILE)
        chosen = opened.output_name((asked := _output(output)).name)
        probabilities = export.gives_probabilities(chosen)
        told = {"column": export.column_of(higher_means), "kind": "score" if probabilities else None}
        taken = _output(told | asked.model_dump(exclude_unset=True) | {"name": chosen})
        scale = _scale(higher_means, threshold, has_a_middle=probabilities or taken.kind == "logits")
        record = Record(
            kind="onnx", preprocessing=_onnx_steps(export, opened, preprocessing), output=taken, **scale
        )
        _try_out(lambda: OnnxDetector(Asset(name, "new", staged), record, opened))
        if taken.heat:
            tried = OnnxDetector(Asset(name, "new", staged), record, opened)
            opened.output_name(taken.heat)
            maps = [tried.heat_output(one[None]) for one in _trial_pixels(tried)]
            kind = "score" if np.min(maps) >= 0 and np.max(maps) <= 1 else "logits"
            record = record.model_copy(update={"output": taken.model_copy(update={"heat_kind": kind})})
        return Listing(name, store(record, staged, name, library).version, record)


def _onnx_steps(export: "Export", opened: "OnnxModel", given: Mapping[str, Any] | None) -> Preprocessing:
    from specimen.detectors.onnx_export import RAW_PIXELS

    given = {key: value for key, value in (given or {}).items() if value is not None}
    takes_bytes = opened.dtype == np.uint8
    told = export.preprocessing() | (RAW_PIXELS if takes_bytes else {})
    if "size" in given:
        told = {key: value for key, value in told.items() if key not in ("crop", "keep_aspect")}
    if not (opened.size or "size" in told | given):
        raise InputError(
            "the model takes images of any size; give the size that it was trained at, by --size"
        )
    if (export.from_tensorflow or opened.grey) and not {"mean", "std"} <= (told | given).keys():
        raise InputError(
            "the model does not say how its pixels are scaled. Give --mean 0 --std 1 for pixels from 0 to 1, "
            "--mean 0.5 --std 0.5 for -1 to 1, or --mean 0 --std 0.00392157 for 0 to 255"
        )
    steps = _steps({"size": opened.size, **_IMAGENET, **told}, given)
    if takes_bytes and {"mean": steps.mean, "std": steps.std} != RAW_PIXELS:
        raise InputError("the model takes bytes, which cannot be normalised; leave mean and std out")
    if opened.size and opened.size != steps.input_size:
        raise InputError("the model takes {}×{} pixels, not {}×{}".format(*opened.size, *steps.input_size))
    return steps


def _scale(higher_means: Direction | None, threshold: float | None, *, has_a_middle: bool) -> dict[str, Any]:
    """Logits and verdicts have a threshold by their nature. Other scores can be on any scale."""
    if higher_means is None:
        raise InputError("say what a higher score means: --higher-means attack, or --higher-means bona-fide")
    threshold = MIDDLE if threshold is None and has_a_middle else threshold
    own = read_settings(_Scale, {"higher_means": higher_means, "threshold": threshold})
    ours = None if own.threshold is None else our_threshold(own.threshold, own.higher_means)
    return {"higher_means": own.higher_means, "threshold": ours}


def _steps(defaults: Mapping[str, Any], given: Mapping[str, Any] | None) -> Preprocessing:
    chosen = {key: value for key, value in (given or {}).items() if value is not None}
    if chosen.get("channels") == "bgr":
        defaults = {**defaults, "mean": defaults["mean"][::-1], "std": defaults["std"][::-1]}
    return read_settings(Preprocessing, {"interpolation": _AS_TORCHVISION, **defaults, **chosen})


def _output(given: Mapping[str, Any] | None) -> Output:
    return read_settings(Output, given or {})


def _trial_pixels(detector: LocalDetector) -> Array:
    pixels = np.random.default_rng(0).integers(0, 256, (3, *detector.steps.input_size[::-1], 3), np.uint8)
    pixels[1:] = np.array([64, 224], np.uint8)[:, None, None, None]
    return pixels


def _try_out(build: Callable[[], LocalDetector]) -> None:
    """Runs the network once, so that a wrong setting shows now and not as a file of wrong scores."""
    detector = build()
    width, height = detector.steps.input_size
    pixels = _trial_pixels(detector)
    try:
        outputs = detector.forward(pixels).reshape(len(pixels), -1)
    except Exception as error:  # whatever the user's network raises
        raise InputError(f"the model fails on {width}×{height} pixels: {str(error)[:1000]}") from error
    count, output = outputs.shape[1], detector.output
    if output.column is None and count > _MOST_CLASSES:
        raise InputError(
            f"the model gives {count} values for an image, which look like features and not like a score; "
            "export it with its classifier. If they are classes, name the score's with --column"
        )
    if (output.column or 0) >= count or (output.column is None and count > 2):
        raise InputError(
            f"the model has {count} outputs; name the score's with --column, from 0 to {count - 1}"
        )
    if not np.isfinite(outputs).all():
        raise InputError("the model's outputs are not finite numbers")
    within = ((outputs >= 0) & (outputs <= 1)).all()
    if (
        "kind" not in output.model_fields_set
        and within
        and (count == 1 or np.allclose(outputs.sum(1), 1, atol=1e-3))
    ):
        raise InputError(
            "the model's outputs may be probabilities already; "
            "say --output score if they are, or --output logits if they are not"
        )
