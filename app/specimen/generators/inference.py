"""Runs stored generators: always on the CPU, so that a batch does not depend on who has a GPU."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file

from specimen.core.geometry import Array
from specimen.generators.networks import Translator
from specimen.generators.tensors import as_pixels, as_tensor, one_thread


def translated(model: Any, card: Array) -> Array:
    with one_thread(), torch.no_grad():
        return as_pixels(model(as_tensor(card)))[0]


def drawn(model: Any, steps: int, rng: np.random.Generator) -> Array | None:
    with one_thread():
        return model.draw(steps, rng)


def load(path: Path, settings: Any, vae: dict[str, Any] | None) -> Any:
    weights = load_file(path)
    if settings.kind == "diffusion":
        from diffusers import AutoencoderKL

        from specimen.generators.diffusion import Diffusion
    with torch.device("meta"):
        if settings.kind == "diffusion":
            model = Diffusion(settings, AutoencoderKL.from_config(vae), weights["centre"], weights["seen"])
        else:
            model = Translator(settings.filters, settings.blocks, settings.residual)
    model.load_state_dict(weights, assign=True)
    return model.eval()
