"""Runs stored generators: always on the CPU, so that a batch does not depend on who has a GPU."""

from functools import lru_cache
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file

from specimen.core.errors import SpecimenError
from specimen.core.geometry import Array
from specimen.core.library import Asset
from specimen.generators.networks import Translator
from specimen.generators.stored import WEIGHTS_FILE, read_generator
from specimen.generators.tensors import as_pixels, as_tensor, one_thread


def translated(asset: Asset, card: Array) -> Array:
    with one_thread(), torch.no_grad():
        return as_pixels(_loaded(asset)(as_tensor(card)))[0]


def drawn(asset: Asset, steps: int, rng: np.random.Generator) -> Array:
    with one_thread():
        card = _loaded(asset).draw(steps, rng)
    if card is None:
        raise SpecimenError(f"{asset.name} draws only near copies of its training cards; train it on more")
    return card


@lru_cache(4)
def _loaded(asset: Asset) -> Any:
    index, weights = read_generator(asset).index, load_file(asset.folder / WEIGHTS_FILE)
    settings: Any = index.settings
    if settings.kind == "diffusion":
        from diffusers import AutoencoderKL

        from specimen.generators.diffusion import Diffusion
    with torch.device("meta"):
        if settings.kind == "diffusion":
            model = Diffusion(
                settings, AutoencoderKL.from_config(index.vae), weights["centre"], weights["seen"]
            )
        else:
            model = Translator(settings.filters, settings.blocks, settings.residual)
    model.load_state_dict(weights, assign=True)
    return model.eval()
