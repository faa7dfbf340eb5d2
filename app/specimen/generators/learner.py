"""What every generator's training has in common: the order of examples, and each step's randomness."""

import math
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from safetensors.torch import save_file

from specimen.compute.checkpoints import run_steps
from specimen.compute.device import needing_memory, seeded
from specimen.core.errors import SpecimenError
from specimen.core.geometry import Array
from specimen.core.randomness import derive, shuffled, stream

Card = Callable[[], Array]
"""Gives a training card, mapped from the disk."""


class Learner(Protocol):
    examples: int
    device: torch.device

    @property
    def parts(self) -> Mapping[str, Any]:
        """All that changes in training; each has a `state_dict`."""

    def step(self, chosen: Array, along: float, rng: np.random.Generator) -> float:
        """Learns from these examples, and gives the loss. `along` runs from 0 to 1."""

    def samples(self) -> list[list[Array]]: ...

    def weights(self) -> dict[str, torch.Tensor]: ...


def started(make: Callable[[], Learner], seed: int) -> Learner:
    with needing_memory("the generator"), seeded(seed):
        return make()


def steps_of(learner: Learner, settings: Any) -> int:
    return settings.steps or settings.epochs * math.ceil(learner.examples / settings.batch_size)


def train(learner: Learner, settings: Any, checkpoint: Path | None, on_step: Callable[[int], None]) -> None:
    """`on_step` stops it by raising."""
    steps, size = steps_of(learner, settings), settings.batch_size

    def steps_from(first: int) -> Iterator[None]:
        for done in range(first, steps):
            places = (divmod(done * size + n, learner.examples) for n in range(size))
            chosen = [
                shuffled(at, learner.examples, derive(settings.seed, "order", epoch)) for epoch, at in places
            ]
            torch.manual_seed(derive(settings.seed, "step", done))
            loss = learner.step(np.array(chosen), done / steps, stream(settings.seed, "crops", done))
            if not math.isfinite(loss):
                raise SpecimenError(f"the training diverged at step {done}; lower the learning rate")
            yield

    with needing_memory("a training step", "lower the batch size"):
        run_steps(steps_from, learner.parts, checkpoint, on_step)


def save_weights(learner: Learner, path: Path) -> None:
    save_file({key: value.cpu().contiguous() for key, value in learner.weights().items()}, path)
