"""`specimen detector train` and `detector add`."""

import re
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BaseModel, BeforeValidator, Field, model_validator

from specimen import detectors
from specimen.core.errors import InputError
from specimen.core.extra import require
from specimen.core.library import Library
from specimen.core.options import Direction
from specimen.core.settings import Lane
from specimen.core.terminal import notes
from specimen.datasets import as_dataset
from specimen.datasets.model import LeftOut, left_out_lines
from specimen.detectors.record import (
    ONNX_FILE,
    RECORD_FILE,
    WEIGHTS_FILE,
    Interpolation,
    Record,
    VendorSettings,
)
from specimen.operations.fields import DATA, Data, File, Flag, Name, Work
from specimen.operations.operation import Context, Operation


class Trained(BaseModel):
    detector: str = Field(description="Its name and version")
    record: Record
    remarks: list[str]
    left_out: list[LeftOut]


class TrainDetector(detectors.TrainingSettings, Operation[Trained]):
    """The same command goes on where an interrupted one stopped."""

    data: Data = Field(description=DATA)
    name: Name
    weights: File | None = Field(None, description="Starting weights: safetensors; for patches, ONNX")
    work: Work = Field(None, description="A folder to keep cached features in, for later trainings")

    arguments, positional = ("data",), ("data", "name")
    flags: ClassVar = {"fine_tune": Flag(("--fine-tune/--frozen",))}
    examples: ClassVar = {"On a batch": {"data": "9f3a2c11d04b7e65", "name": "probe"}}

    def run(self, context: Context) -> Trained:
        dataset, settings = as_dataset(self.data), self.settings(detectors.TrainingSettings)
        asked = dataset.labelled(), settings, self.name, context.library, self.work, context.progress
        trained = detectors.train(*asked, weights=self.weights)
        return Trained(
            detector=trained.reference,
            record=trained.record,
            remarks=list(dataset.remarks),
            left_out=list(dataset.left_out),
        )

    def lane(self, library: Library) -> Lane:
        return "gpu-long"

    def files(self, result: Trained, library: Library) -> Iterable[Path]:
        folder = library.find("detectors", result.detector).folder
        return (folder / name for name in (RECORD_FILE, WEIGHTS_FILE, ONNX_FILE))

    def returned(self, result: Trained, library: Library) -> detectors.Detector:
        return detectors.open_detector(result.detector, library)

    def printed(self, result: Trained) -> dict[str, Any]:
        name, version = result.detector.split("@")
        return super().printed(result) | detectors.Listing(name, version, result.record).summary()

    def summary(self, result: Trained) -> str:
        how = result.record.training
        assert how
        lines = [
            f"Trained {result.detector} on {how.train.bona_fide} bona fides and {how.train.attack} attacks.",
            f"After epoch {how.best_epoch}, it gets {how.validation_accuracy:.1%} right of "
            f"{how.validation.bona_fide + how.validation.attack} validation images"
            f"{' and their covered copies' if how.settings.get('cover') else ''}. Judge it on other data.",
        ]
        return "\n".join(notes(result.remarks) + left_out_lines(result.left_out) + lines)


def _several(count: int) -> BeforeValidator:
    """From text such as 224x224 or 0.5,0.5,0.5. One number stands for all."""

    def read(value: Any) -> Any:
        parts = re.findall(r"[^x×,;()\[\]\s]+", str(value).lower())
        return parts * count if len(parts) == 1 else parts

    return BeforeValidator(read)


def _goes_with_a_model(path: Path) -> bool:
    return path.name.endswith(("config.json", ".data", "_data"))


def _headers(lines: list[str]) -> dict[str, str]:
    """Its message never repeats the text, which is a secret."""
    parts = [re.split("[:=]", line, maxsplit=1) for line in lines]
    headers = {part[0].strip(): part[1] for part in parts if len(part) == 2}
    if len({name.lower() for name in headers}) < len(lines):
        raise InputError("--header takes 'NAME: VALUE', with each name once")
    return headers


_Size = Annotated[tuple[int, int], _several(2)]
_Colour = Annotated[tuple[float, float, float], _several(3)]


class _Service(VendorSettings):
    url: str | None = Field(
        None, max_length=2000, description="A service. Its query and password stay secret"
    )
    headers: dict[str, str] = Field(
        {}, max_length=50, description="Service: a secret header. ${VARIABLE} is read at each scoring"
    )
    attack_verdict: str | None = Field(None, description="Service without scores: its word for an attack")
    bona_fide_verdict: str | None = Field(None, description="Service without scores: its other word")


class _Steps(BaseModel):
    size: _Size | None = Field(None, description="Model: what to resize to; by default, its own size")
    crop: _Size | None = Field(None, description="Model: how much of the centre to keep")
    interpolation: Interpolation | None = Field(None, description="Model: by default, pillow-bilinear")
    mean: _Colour | None = Field(None, description="Model: of pixels from 0 to 1")
    std: _Colour | None = Field(None, description="Model: of pixels from 0 to 1")
    channels: Literal["rgb", "bgr"] | None = Field(None, description="Model: their order; by default, rgb")
    rectify: bool | None = Field(None, description="Model: find the document, and give it that alone")
    keep_aspect: bool | None = Field(None, description="Model: cut the middle out, and do not stretch")
    mask: int | None = Field(None, description="Model: blacken a frame of this many pixels")
    resave_quality: int | None = Field(None, description="Model: first re-save as a JPEG of this quality")


class AddDetector(_Steps, _Service, Operation[dict[str, Any]]):
    name: Name
    file: File | None = Field(None, description="An ONNX model; or with --arch, safetensors weights")
    arch: str | None = Field(None, description="Model: the timm model that the weights are of")
    output: Literal["logits", "score"] | None = Field(None, description="Model: by default, logits")
    output_name: str | None = Field(None, description="Model: which of an ONNX model's outputs")
    heat_output: str | None = Field(None, description="Model: the ONNX output that is a heat map")
    column: int | None = Field(None, description="Model: the score's place, from 0; by default, the last")
    higher_means: Direction | None = Field(None, description="Needed, unless the service gives verdicts")
    threshold: float | None = Field(
        None, description="On the detector's own scale; by default 0.5 for logits, else none"
    )

    arguments = ("name",)
    flags: ClassVar = {
        "file": Flag(("--onnx", "--weights")),
        "headers": Flag(metavar="'NAME: VALUE'", parse=_headers),
        **dict.fromkeys(("size", "crop"), Flag(metavar="W[xH]")),
        **dict.fromkeys(("mean", "std"), Flag(metavar="R,G,B")),
    }
    examples: ClassVar = {
        "A vendor with the DeepID contract": {
            "name": "acme",
            "url": "http://localhost:9000/detect",
            "higher_means": "bona-fide",
        }
    }

    @model_validator(mode="before")
    @classmethod
    def _flat(cls, given: Any) -> Any:
        """A model's settings may be grouped as they are in its record."""
        flat = dict(given)
        if isinstance(flat.get("preprocessing"), dict):
            flat |= flat.pop("preprocessing")
        if isinstance(output := flat.get("output"), dict):
            keys = {"kind": "output", "name": "output_name"}
            flat |= {"output": None} | {keys.get(key, key): value for key, value in output.items()}
        return flat

    @model_validator(mode="after")
    def _nothing_is_ignored(self) -> Self:
        if bool(self.url) == bool(self.file):
            raise ValueError("give either a service's --url, or a model's file: --onnx or --weights")
        if self.file and self.file.suffix.lower() == ".safetensors" and not self.arch:
            raise ValueError("safetensors weights need --arch, the timm model that they belong to")
        others = (
            _Service.model_fields
            if self.file
            else {*_Steps.model_fields, "arch", "output", "output_name", "heat_output", "column"}
        )
        if misplaced := sorted(self.model_fields_set.intersection(others)):
            raise ValueError(f"{', '.join(misplaced)}: not for {'a model' if self.file else 'a URL'}")
        return self

    def run(self, context: Context) -> dict[str, Any]:
        asked = self.model_dump(include={"name", "higher_means", "threshold"})
        asked["library"] = context.library
        if not self.file:
            return detectors.add_url(**asked, **dict(self.settings(_Service))).summary()
        asked["preprocessing"] = dict(self.settings(_Steps))
        asked["output"] = {
            "kind": self.output,
            "name": self.output_name,
            "heat": self.heat_output,
            "column": self.column,
        }
        if self.arch and self.heat_output:
            raise InputError("only an ONNX model has an output for a heat map")
        if self.arch:
            return detectors.add_weights(self.file, self.arch, **asked).summary()
        return detectors.add_onnx(self.file, **asked).summary()

    def portable(self, scratch: Path) -> Self:
        """Without onnx installed here, a model that stands alone can still be sent."""
        if not self.file or self.arch or not self.file.is_file():
            return self
        if not find_spec("onnx") and not any(map(_goes_with_a_model, self.file.parent.iterdir())):
            return self
        require("sending an ONNX model with the files beside it", ("onnx",))
        from specimen.detectors.onnx_export import Export

        Export(self.file).save(scratch / ONNX_FILE)
        return self.model_copy(update={"file": scratch / ONNX_FILE})

    def needs_operator(self) -> str | None:
        return "add a URL; upload a model as the field `file`" if self.url else None

    def summary(self, result: dict[str, Any]) -> str:
        return f"Added {result['name']}@{result['version']}: {result['what']}."
