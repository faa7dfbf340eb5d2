"""A trained generator in the library: an index, and safetensors weights."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from pydantic import BaseModel, Field

from specimen.core import stored
from specimen.core.errors import SpecimenError
from specimen.core.extra import require
from specimen.core.geometry import Array, Size, frame
from specimen.core.library import Asset, Library
from specimen.core.pixels import as_uint8, resized
from specimen.generators.settings import Kind, LearningSettings

FORMAT_VERSION = 1
WEIGHTS_FILE = "weights.safetensors"


class Index(BaseModel):
    settings: LearningSettings
    steps: int
    examples: int = Field(description="Cards, or pairs of them, that it learned from")
    dropped: int = Field(0, description="Pairs that were badly aligned")
    device: str
    private: bool = Field(False, description="It can reproduce samples, so it makes nothing for a batch")
    source: str | None = Field(None, description="A private one goes when this uploaded data is deleted")
    design: tuple[str, str] | None = Field(None, description="Diffusion: the template and side that it draws")
    vae: dict[str, Any] | None = None


@dataclass(frozen=True)
class Generator:
    asset: Asset
    index: Index

    @property
    def kind(self) -> Kind:
        return self.index.settings.kind

    def summary(self) -> dict[str, Any]:
        told = self.index.model_dump(mode="json", exclude={"vae"}, exclude_none=True)
        return {"name": self.asset.name, "version": self.asset.version, "kind": self.kind, **told}

    def apply(self, card: Array, strength: float, rng: np.random.Generator) -> Array:
        """A GAN's copy of the card, or a diffusion model's card of the same size. Neither has a legend."""
        require(f"the learned attack {self.asset.name}", needs(self.kind))
        from specimen.generators import inference

        model = _model(self.asset)
        if self.kind == "diffusion":
            if (drawn := inference.drawn(model, round(45 - 40 * strength), rng)) is None:
                raise SpecimenError(
                    f"{self.asset.name} draws only near copies of its training cards; train it on more"
                )
            return resized(drawn, frame(card).size)
        small = resized(card, working_size(frame(card).size, self.index.settings))
        copy = resized(inference.translated(model, small), frame(card).size)
        return as_uint8(card + (0.25 + 1.5 * strength) * (copy - card.astype(np.float32)))


@lru_cache(4)
def _model(asset: Asset) -> Any:
    from specimen.generators.inference import load

    index = read_generator(asset).index
    return load(asset.folder / WEIGHTS_FILE, index.settings, index.vae)


def needs(kind: Kind) -> tuple[str, ...]:
    return ("torch", "safetensors", *(("diffusers",) if kind == "diffusion" else ()))


def working_size(size: Size, settings: LearningSettings) -> Size:
    """In multiples that the networks can halve."""
    step, scale = 32 if settings.kind == "diffusion" else 4, (settings.size or 0) / max(size)
    width, height = (max(1, round(side * scale / step)) * step for side in size)
    return width, height


def read_generator(asset: Asset) -> Generator:
    return Generator(asset, stored.read_index(asset, FORMAT_VERSION, Index.model_validate))


def open_generator(reference: str, library: Library) -> Generator:
    return read_generator(library.find("generators", reference))


def list_generators(library: Library) -> list[Generator]:
    return [open_generator(name, library) for name in library.names("generators")]
