"""What a user can ask of a training, and what each architecture does unless asked."""

from typing import Any

from pydantic import Field, model_validator

from specimen.core.options import Strict
from specimen.detectors.record import Head, Preprocessing, Transformer

SHORT_NAMES = {
    "resnet18": "resnet18.a1_in1k",
    "resnet50": "resnet50.a1_in1k",
    "vit": "vit_small_patch16_224.augreg_in21k_ft_in1k",
    "vit-large": "vit_large_patch16_224.augreg_in21k_ft_in1k",
    "inception": "inception_v3.tv_in1k",
    "inception-v3": "inception_v3.tv_in1k",
    "vgg16": "vgg16.tv_in1k",
    "densenet": "densenet121.ra_in1k",
    "efficientnet": "efficientnet_b4.ra2_in1k",
    "mobilenet-v2": "mobilenetv2_100.ra_in1k",
    "mobilenet-v3": "mobilenetv3_large_100.ra_in1k",
}
PATCHES = "patches"
GAN_ATTACKS = "gan-attacks"
FEATURE_REFINEMENT = "feature-refinement"
RECIPES: dict[str, dict[str, Any]] = {
    GAN_ATTACKS: {
        "backbone": "mobilenet-v2",
        "size": 448,
        "epochs": 100,
        "batch_size": 128,
        "learning_rate": 5e-4,
        "dropout": 0.2,
    },
    FEATURE_REFINEMENT: {
        "backbone": "efficientnet",
        "size": 380,
        "epochs": 30,
        "batch_size": 32,
        "learning_rate": 1e-4,
        "dropout": 0.2,
        "alpha": 0.2,
        "depth": 3,
        "heads": 8,
        "width": 512,
        "feed_forward": 2048,
        "grid": 3,
    },
}
_PATCHES = {"batch_size": 64, "learning_rate": 3e-3}
_TIMM_ONLY = ("fine_tune", "cover", "dropout", "alpha")
_FROZEN = {"epochs": 20, "batch_size": 32, "learning_rate": 1e-5, "dropout": 0.0, "cover": True}
_FINE_TUNED = {"epochs": 10, "batch_size": 16, "learning_rate": 1e-4, "dropout": 0.2}
_SIZES = {SHORT_NAMES["resnet18"]: 320}  # at its own 224 it misses fine traces, and it is cheap
EQUAL_QUALITY = 75
_TRANSFORMER = ("depth", "heads", "width", "feed_forward", "grid")
_TIMM_NAME = r"^[A-Za-z0-9][\w.-]{0,99}$"  # timm would also take a folder or anyone's repository


class TrainingSettings(Strict):
    """What is left out takes the architecture's default."""

    arch: str = Field(
        PATCHES,
        pattern=_TIMM_NAME,
        description=f"`{PATCHES}`, which looks at the card at full resolution; a timm model; a short name: "
        f"{', '.join(SHORT_NAMES)}; or a recipe: {', '.join(RECIPES)}.",
    )
    backbone: str | None = Field(None, pattern=_TIMM_NAME, description="Another timm model, in a recipe.")
    pretrained: bool | None = Field(
        None,
        description="Start from published weights, or patches from `baseline`. Default: timm only.",
    )
    fine_tune: bool = Field(False, description="Train the backbone too, not only a head on its features.")
    size: int | None = Field(
        None,
        ge=32,
        le=2048,
        description="The side of the network's input, in pixels; patches: a card's longest side.",
    )
    rectify: bool = Field(True, description="Find the document in each image, and show it alone.")
    equalise_compression: bool = Field(
        False, description="Re-save every image as JPEG 75 4:2:0, in training and in scoring."
    )
    cover: bool | None = Field(
        None, description="Add copies with parts covered at random. Default: for a frozen timm model."
    )
    epochs: int | None = Field(None, ge=1, le=1000, description="Passes over the training images.")
    batch_size: int | None = Field(None, ge=2, le=1024, description="Images, or patches, in each step.")
    learning_rate: float | None = Field(None, gt=0, le=1, description="The optimiser's step size.")
    dropout: float | None = Field(None, ge=0, lt=1, description="Dropout in the head.")
    alpha: float | None = Field(None, ge=0, le=10, description="α of class-specific mixup; 0 for none.")
    depth: int | None = Field(None, ge=1, le=12, description="feature-refinement: transformer layers.")
    heads: int | None = Field(None, ge=1, le=64, description="feature-refinement: attention heads.")
    width: int | None = Field(None, ge=8, le=2048, description="feature-refinement: the projection's width.")
    feed_forward: int | None = Field(None, ge=8, le=8192, description="feature-refinement: the inner width.")
    grid: int | None = Field(None, ge=1, le=16, description="feature-refinement: tokens along each side.")
    validation_share: float | None = Field(
        None, gt=0, le=0.5, description="The share held out where the data has no validation split: 0.2."
    )
    seed: int = Field(0, ge=0, description="Decides the split, the head's first weights and the order.")

    @model_validator(mode="after")
    def _nothing_is_ignored(self) -> "TrainingSettings":
        if self.backbone and self.arch not in RECIPES:
            raise ValueError(f"backbone goes with a recipe ({', '.join(RECIPES)}); otherwise arch names it")
        if self.arch == PATCHES and (given := [key for key in _TIMM_ONLY if getattr(self, key)]):
            raise ValueError(f"{given[0]} goes with a timm model; name one with arch, such as resnet18")
        if self.arch != FEATURE_REFINEMENT:
            if given := [key for key in _TRANSFORMER if getattr(self, key) is not None]:
                raise ValueError(f"only {FEATURE_REFINEMENT} has {', '.join(given)}")
        elif (filled := self.filled()).width and filled.heads and filled.width % filled.heads:
            raise ValueError(f"the width, {filled.width}, must be a multiple of the heads, {filled.heads}")
        return self

    def filled(self) -> "TrainingSettings":
        """With the architecture's defaults, but for a size that depends on the timm model."""
        defaults = (RECIPES | {PATCHES: _PATCHES}).get(self.arch) or (
            _FINE_TUNED if self.fine_tune else _FROZEN
        )
        defaults = {"pretrained": self.arch != PATCHES, **defaults}
        return self.model_copy(update={k: v for k, v in defaults.items() if getattr(self, k) is None})

    @property
    def timm_name(self) -> str:
        name = self.filled().backbone or self.arch
        return SHORT_NAMES.get(name.lower().replace("resnet-", "resnet").replace("vgg-", "vgg"), name)

    def preprocessing(self, size: tuple[int, int], mean: Any, std: Any) -> Preprocessing:
        """Given what the timm model was published with."""
        side = self.filled().size or _SIZES.get(self.timm_name)
        shape: dict[str, Any] = {"size": (side, side) if side else size}
        if side and self.arch == GAN_ATTACKS:
            width, height, mask = (round(length * side / 448) for length in (744, 464, 16))
            shape = {"size": (width, height), "mask": mask, "crop": (side, side)}
        quality = EQUAL_QUALITY if self.equalise_compression else None
        return Preprocessing(resave_quality=quality, rectify=self.rectify, mean=mean, std=std, **shape)

    def head(self) -> Head:
        """A frozen backbone's last stage has learned to ignore fine texture, so all stages are read."""
        filled = self.filled()
        shape = filled.model_dump(include=set(_TRANSFORMER))
        return Head(
            stages="last" if self.fine_tune or self.arch in RECIPES else "all",
            dropout=filled.dropout or 0,
            transformer=Transformer(**shape) if self.arch == FEATURE_REFINEMENT else None,
        )
