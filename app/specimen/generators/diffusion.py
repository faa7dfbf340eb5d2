"""Unconditional latent diffusion: a frozen VAE, a UNet trained by DDPM, and the EMA of its weights."""

import copy
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from diffusers import AutoencoderKL, DDPMScheduler, UNet2DModel
from torch import Tensor, nn
from torch.nn import functional

from specimen.compute.device import best_device
from specimen.core.errors import SpecimenError
from specimen.core.geometry import Array
from specimen.generators.learner import Card
from specimen.generators.tensors import as_pixels, as_tensor

_LEVELS = 1000
_NEIGHBOURS, _NEAR = 10, 0.5
_TRIES, _ON_SHEET, _SHEET_STEPS = 8, 2, 25
_WARM_UP, _SLOWEST_AVERAGE = 0.03, 0.9999


def load_vae(name: str) -> Any:
    try:
        return AutoencoderKL.from_pretrained(name, use_safetensors=True, low_cpu_mem_usage=False)
    except Exception as error:  # the hub's client, its HTTP library and diffusers each have their own
        raise SpecimenError(
            f"could not load the VAE {name} ({type(error).__name__}); fetch it, and name its folder"
        ) from error


class Diffusion(nn.Module):  # type: ignore[misc]
    """All that drawing needs. `seen` are the training cards' latents, standardised and pooled."""

    def __init__(self, settings: Any, vae: Any, centre: Tensor, seen: Tensor) -> None:
        super().__init__()
        width = settings.filters
        self.unet = UNet2DModel(
            in_channels=len(centre),
            out_channels=len(centre),
            block_out_channels=(width, 2 * width, 2 * width),
            down_block_types=("DownBlock2D", "DownBlock2D", "AttnDownBlock2D"),
            up_block_types=("AttnUpBlock2D", "UpBlock2D", "UpBlock2D"),
            layers_per_block=settings.blocks,
            norm_num_groups=8,
        )
        self.decoder = nn.Sequential(vae.post_quant_conv, vae.decoder)
        self.register_buffer("centre", centre)
        self.register_buffer("spread", torch.ones(()))
        self.register_buffer("seen", seen)

    @torch.no_grad()  # type: ignore[untyped-decorator]
    def draw(self, steps: int, rng: np.random.Generator) -> Array | None:
        """None if every try was a near copy of a training card."""
        for _ in range(_TRIES):
            generator, scheduler = torch.Generator().manual_seed(int(rng.integers(2**63))), _scheduler()
            scheduler.set_timesteps(steps)
            latent = torch.randn(1, *self.centre.shape, generator=generator).to(self.centre.device)
            for level in scheduler.timesteps:
                latent = scheduler.step(self.unet(latent, level).sample, level, latent, generator).prev_sample
            if not is_near_copy(pooled(latent), self.seen):
                return as_pixels(self.decoder(latent * self.spread + self.centre))[0]
        return None


def pooled(latents: Tensor) -> Tensor:
    return functional.avg_pool2d(latents, 2).flatten(1)


def is_near_copy(latent: Tensor, seen: Tensor) -> bool:
    """Cards of one design are all alike, so a copy is one much nearer to one card than to the next."""
    distances = (seen - latent).norm(dim=1).sort().values[:_NEIGHBOURS]
    return bool(distances[0] < _NEAR * distances[1:].median())


class DiffusionLearner:
    def __init__(self, settings: Any, cards: Sequence[Card], vae: Any, tick: Callable[[], None]) -> None:
        self.device, self.examples, self._settings = best_device(), len(cards), settings
        vae, encoded = vae.to(self.device).requires_grad_(False), []
        for card in cards:
            encoded.append(vae.encode(as_tensor(np.array(card()), self.device)).latent_dist.mode().cpu())
            tick()
        latents = torch.cat(encoded)
        # About the mean card, so that the UNet spends nothing on the artwork that all cards share.
        centre = latents.mean(0)
        spread = (latents - centre).std().clamp(min=1e-6)
        self._latents = (latents - centre) / spread
        self.model = Diffusion(settings, vae, centre, pooled(self._latents)).to(self.device)
        self.model.spread.fill_(spread)
        self._unet, self._scheduler = copy.deepcopy(self.model.unet), _scheduler()
        self._optimiser = torch.optim.AdamW(self._unet.parameters(), settings.learning_rate, fused=True)
        self.parts = {"unet": self._unet, "average": self.model.unet, "optimiser": self._optimiser}

    def step(self, chosen: Array, along: float, rng: np.random.Generator) -> float:
        clean = self._latents[chosen].to(self.device)
        noise, levels = torch.randn_like(clean), torch.tensor(rng.integers(_LEVELS, size=len(clean)))
        guess = self._unet(self._scheduler.add_noise(clean, noise, levels), levels.to(self.device)).sample
        loss = functional.mse_loss(guess, noise)
        rate = min(1, 0.1 + along / _WARM_UP) * (1 + np.cos(np.pi * along)) / 2
        self._optimiser.param_groups[0]["lr"] = self._settings.learning_rate * float(rate)
        self._optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self._unet.parameters(), 1)
        self._optimiser.step()
        done = float(next(iter(self._optimiser.state.values()))["step"])
        with torch.no_grad():
            for average, now in zip(self.model.unet.parameters(), self._unet.parameters(), strict=True):
                average.lerp_(now, 1 - min(done / (done + 9), _SLOWEST_AVERAGE))
        return float(loss.detach())

    def samples(self) -> list[list[Array]]:
        drawn = (self.model.draw(_SHEET_STEPS, np.random.default_rng(seed)) for seed in range(_ON_SHEET))
        return [[card for card in drawn if card is not None]]

    def weights(self) -> dict[str, Tensor]:
        return self.model.state_dict()


def _scheduler() -> Any:
    """Standardised latents lie within a few units. Unclipped, a young UNet's samples grow without bound."""
    return DDPMScheduler(_LEVELS, clip_sample=True, clip_sample_range=6)
