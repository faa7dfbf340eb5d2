"""All that is kept about a detector, apart from its weights and its secrets."""

import math
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import Field, model_validator

from specimen.core.options import Direction, Strict

RECORD_FILE = "detector.json"
WEIGHTS_FILE = "weights.safetensors"
ONNX_FILE = "model.onnx"
MIDDLE = 0.5
"""The threshold of a probability, and between two verdicts."""

Interpolation: TypeAlias = Literal["opencv-linear", "opencv-area", "pillow-bilinear", "pillow-bicubic"]
_Side = Annotated[int, Field(ge=8, le=4096)]
_Spread = Annotated[float, Field(gt=0)]


class Preprocessing(Strict):
    """From an image file to a network's input, step by step. Sizes are width, height."""

    resave_quality: int | None = Field(None, ge=1, le=100, description="Re-save as JPEG 4:2:0 first.")
    rectify: bool = Field(False, description="Find the document, and take it alone.")
    size: tuple[_Side, _Side]
    keep_aspect: bool = Field(False, description="Cut the middle out in the size's shape; do not stretch.")
    interpolation: Interpolation = "opencv-linear"
    mask: int = Field(0, ge=0, description="Blacken a frame of this many pixels.")
    crop: tuple[_Side, _Side] | None = Field(None, description="Keep this much of the centre.")
    channels: Literal["rgb", "bgr"] = "rgb"
    mean: tuple[float, float, float] = Field(description="Of pixels from 0 to 1, in the order of `channels`.")
    std: tuple[_Spread, _Spread, _Spread]

    @model_validator(mode="after")
    def _crop_fits(self) -> "Preprocessing":
        if self.crop and (self.crop[0] > self.size[0] or self.crop[1] > self.size[1]):
            raise ValueError("the crop is larger than the size")
        return self

    @property
    def input_size(self) -> tuple[int, int]:
        return self.crop or self.size


class Transformer(Strict):
    depth: int
    heads: int
    width: int
    feed_forward: int
    grid: int


class Head(Strict):
    """What a detector trained here has on top of its backbone: one linear layer, perhaps after an encoder."""

    stages: Literal["all", "last"] = Field(description="Whose maps are averaged into the features.")
    dropout: float
    transformer: Transformer | None = None


class Calibration(Strict):
    """Turns a patch detector's evidence into log odds: first of tampering, then of a print or a screen."""

    slopes: tuple[float, float]
    offsets: tuple[float, float]


class Output(Strict):
    """How a network's outputs become its score."""

    kind: Literal["logits", "score"] = Field("logits", description="Logits go through sigmoid or softmax.")
    name: str | None = Field(None, description="Which output of an ONNX model. Default: its logits.")
    column: int | None = Field(None, ge=0, description="Which of its values is the score. Default: the last.")
    heat: str | None = Field(None, description="Which output of an ONNX model is a heat map.")
    heat_kind: Literal["logits", "score"] = "score"

    @property
    def index(self) -> int:
        return -1 if self.column is None else self.column


class VendorSettings(Strict):
    """How to ask a service. The defaults are the DeepID contest's contract."""

    field: str = Field("image", pattern=r"^[\w.\[\]-]{1,100}$", description="Service: the image's form field")
    score_path: str = Field("score", description="Service: keys and list positions, such as result.0.score")
    score_range: tuple[float, float] | None = Field(
        None, description="Service: its lowest and highest score. Any other number is a non-response"
    )
    outcome_path: str | None = Field(
        None, description="Service: where its answer says accept, reject, review or retake"
    )
    heat_path: str | None = Field(
        None, description="Service: where its answer holds a heat map, as an image in base64 or as numbers"
    )
    concurrency: int = Field(4, ge=1, le=64, description="Service: requests at a time")
    rate: float | None = Field(None, gt=0, description="Service: at most this many requests a second")
    timeout: float = Field(30, gt=0, le=3600, description="Service: seconds for one try")
    retries: int = Field(5, ge=0, le=20, description="Service: tries after the first")


class Vendor(VendorSettings):
    url: str = Field(description="Without credentials and query.")
    id: str = Field(pattern=r"^[0-9a-f]{16}$", description="Random: it stands for the secret rest.")
    header_names: tuple[str, ...] = ()
    verdicts: tuple[str, str] | None = Field(None, description="The low and the high answer, if only two.")

    @model_validator(mode="after")
    def _answers_differ(self) -> "Vendor":
        if self.verdicts and self.verdicts[0].casefold() == self.verdicts[1].casefold():
            raise ValueError("the two verdicts are the same")
        if self.score_range and (self.verdicts or self.score_range[0] >= self.score_range[1]):
            raise ValueError("score_range runs from the lowest score to the highest, and not with verdicts")
        return self


class Part(Strict):
    bona_fide: int
    attack: int


class Training(Strict):
    """How a detector was trained. Validation chose the epoch, so its figures flatter."""

    settings: dict[str, Any]
    data: str = Field(description="A hash of the images, their labels and the split.")
    train: Part
    validation: Part
    best_epoch: int
    validation_loss: float
    validation_accuracy: float
    device: str


class Record(Strict):
    format_version: Literal[2] = 2
    kind: Literal["patches", "trained", "safetensors", "onnx", "http", "callable"]
    higher_means: Direction = Field(description="Of the detector's own score.")
    threshold: float | None = Field(
        None, description="In our direction: a score at or above it is an attack. Null if nobody chose one."
    )
    verdict_only: bool = False
    preprocessing: Preprocessing | None = None
    arch: str | None = Field(None, description="The timm model, or `patches`.")
    head: Head | None = None
    calibration: Calibration | None = None
    output: Output | None = None
    vendor: Vendor | None = None
    training: Training | None = None

    @model_validator(mode="before")
    @classmethod
    def _migrated(cls, stored: Any) -> Any:
        """Version 1 wrote 0.5 where no threshold was given, whatever the scale of the scores."""
        if not isinstance(stored, dict) or stored.get("format_version") != 1:
            return stored
        any_scale = stored.get("kind") == "http" or (stored.get("output") or {}).get("kind") == "score"
        default = stored.get("threshold") == our_threshold(MIDDLE, stored.get("higher_means", "attack"))
        unchosen = any_scale and default and not stored.get("verdict_only")
        return stored | {"format_version": 2} | ({"threshold": None} if unchosen else {})


def our_threshold(own: float, higher_means: Direction) -> float:
    """A score equal to the detector's own threshold stays on the side that it calls higher."""
    return own if higher_means == "attack" else math.nextafter(1 - own, math.inf)
