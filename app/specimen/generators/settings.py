"""What a user can ask of a learning, and what each kind does unless asked."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from specimen.core.options import Strict

Kind = Literal["pix2pix", "pix2pixhd", "cyclegan", "cut", "diffusion"]
PAIRED = ("pix2pix", "pix2pixhd")
VAE = "stabilityai/sd-vae-ft-mse"
_OWN_KEYS = {"pix2pixhd": "perceptual", "cyclegan": "identity"}
_GAN = {"size": 728, "batch_size": 1, "learning_rate": 2e-4}
_PRESETS: dict[tuple[bool, str], dict[str, Any]] = {
    (False, "paper"): _GAN | {"epochs": 200, "crop": 224, "filters": 64, "blocks": 9, "residual": False},
    (False, "small"): _GAN | {"steps": 1500, "crop": 96, "filters": 16, "blocks": 2, "residual": True},
    (True, "paper"): {
        "epochs": 200,
        "size": 512,
        "batch_size": 16,
        "learning_rate": 1e-4,
        "filters": 128,
        "blocks": 2,
    },
    (True, "small"): {
        "steps": 1500,
        "size": 192,
        "batch_size": 8,
        "learning_rate": 1e-3,
        "filters": 32,
        "blocks": 1,
    },
}


class LearningSettings(Strict):
    """What is left out takes the preset's value."""

    kind: Kind = Field(description="pix2pix, pix2pixhd, cyclegan, cut or diffusion")
    preset: Literal["paper", "small"] = Field("paper", description="`small` trains in minutes on a CPU")
    attack: str | None = Field(
        None, max_length=200, description="GANs: the kind to learn, if the data has several"
    )
    epochs: int | None = Field(None, ge=1, le=10_000, description="Passes over the cards")
    steps: int | None = Field(None, ge=1, le=10**8, description="In place of epochs")
    size: int | None = Field(None, ge=64, le=2048, description="The card's longer side, in pixels")
    crop: int | None = Field(
        None, ge=32, le=1024, multiple_of=4, description="GANs: the side of training crops"
    )
    filters: int | None = Field(None, ge=8, le=256, multiple_of=8, description="In the first layer")
    blocks: int | None = Field(None, ge=1, le=16, description="Residual blocks; for diffusion, at each scale")
    residual: bool | None = Field(None, description="GANs: learn a change to the input, not a whole image")
    perceptual: bool | None = Field(None, description="pix2pixhd: add the VGG loss; the paper preset does")
    identity: float | None = Field(None, ge=0, le=100, description="cyclegan: the identity loss's weight")
    batch_size: int | None = Field(None, ge=1, le=256, description="Cards in each step")
    learning_rate: float | None = Field(None, gt=0, le=1, description="The optimiser's step size")
    seed: int = Field(0, ge=0, lt=2**63)

    @model_validator(mode="after")
    def _nothing_is_ignored(self) -> Self:
        unused = ("attack", "crop", "residual") if self.kind == "diffusion" else ()
        for key in (*unused, *(key for kind, key in _OWN_KEYS.items() if kind != self.kind)):
            if getattr(self, key) is not None:
                raise ValueError(f"{self.kind} has no use for {key}")
        if self.epochs and self.steps:
            raise ValueError("give epochs or steps, not both")
        return self

    def filled(self) -> Any:
        defaults = _PRESETS[self.kind == "diffusion", self.preset].copy()
        if self.epochs or self.steps:
            defaults |= {"epochs": None, "steps": None}
        if self.kind == "cyclegan":  # a residual generator needs nothing to keep it near its input
            defaults["identity"] = 5 if self.preset == "paper" else 0
        if self.kind == "pix2pixhd":
            defaults["perceptual"] = self.preset == "paper"
        return self.model_copy(update={k: v for k, v in defaults.items() if getattr(self, k) is None})
