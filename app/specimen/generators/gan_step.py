"""One step of any of the four GANs, on random crops."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from specimen.compute.device import best_device
from specimen.core.geometry import Array
from specimen.generators.learner import Card
from specimen.generators.objectives import GANS
from specimen.generators.settings import PAIRED
from specimen.generators.tensors import as_pixels, as_tensor

_ON_SHEET = 3


class GanLearner:
    """For a paired kind, each target lies exactly over the source at its place."""

    def __init__(self, settings: Any, sources: Sequence[Card], targets: Sequence[Card]) -> None:
        self._settings, self._sources, self._targets = settings, sources, targets
        self._paired, self.device = settings.kind in PAIRED, best_device()
        self._gan = GANS[settings.kind](settings).to(self.device)
        self._makers, self._critics = (
            torch.optim.Adam(part.parameters(), settings.learning_rate, (0.5, 0.999), fused=True)
            for part in (self._gan.makers, self._gan.critics)
        )
        self.parts = {"gan": self._gan, "makers": self._makers, "critics": self._critics}
        self.examples = max(len(sources), len(targets))

    def step(self, chosen: Array, along: float, rng: np.random.Generator) -> float:
        gan, settings = self._gan, self._settings
        for optimiser in (self._makers, self._critics):
            optimiser.zero_grad()
            fading = 1 if settings.kind == "pix2pix" else min(1, 2 * (1 - along))
            optimiser.param_groups[0]["lr"] = settings.learning_rate * fading
        crops = zip(*(self._crops(int(number), rng) for number in chosen), strict=True)
        gan.critics.requires_grad_(False)
        loss, shown = gan.makers_loss(*(as_tensor(np.stack(part), self.device) for part in crops))
        loss.backward()
        self._makers.step()
        gan.critics.requires_grad_(True)
        for critic, (real, made) in zip(gan.critics, shown, strict=True):
            on_real, on_made = critic(torch.cat([real, made.detach()]))[-1].chunk(2)
            ((gan.doubt(on_real, True) + gan.doubt(on_made, False)) / 2).backward()
        self._critics.step()
        return float(loss.detach())

    def samples(self) -> list[list[Array]]:
        """Rows of a bona fide card, its translation, and an attack."""
        rows = []
        for pair in zip(self._sources[:_ON_SHEET], self._targets, strict=False):
            source, target = (np.array(card()) for card in pair)
            with torch.no_grad():
                made = self._gan.makers["translator"](as_tensor(source, self.device))
            rows.append([source, as_pixels(made)[0], target])
        return rows

    def weights(self) -> dict[str, torch.Tensor]:
        return self._gan.makers["translator"].state_dict()

    def _crops(self, number: int, rng: np.random.Generator) -> list[Array]:
        other = number if self._paired else int(rng.integers(len(self._targets)))
        side, crops, place = self._settings.crop, [], rng.random(2)
        for mapped in (self._sources[number % len(self._sources)], self._targets[other]):
            card = mapped()
            y, x = (place * (np.array(card.shape[:2]) - side + 1)).astype(int)
            crops.append(card[y : y + side, x : x + side])
            place = place if self._paired else rng.random(2)
        return crops
