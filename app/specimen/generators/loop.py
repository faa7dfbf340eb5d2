"""The training loop. Each step's randomness comes from its number, so a resumed run ends as a whole one."""

import io
import math
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from safetensors.torch import save_file

from specimen.core.errors import SpecimenError
from specimen.core.files import write_whole
from specimen.core.geometry import Array
from specimen.core.randomness import derive, shuffled, stream

SAVE_EVERY = 60.0  # seconds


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


def seeded(make: Callable[[], Learner], seed: int) -> Learner:
    with torch.random.fork_rng():
        torch.manual_seed(derive(seed, "weights"))
        return make()


def steps_of(learner: Learner, settings: Any) -> int:
    return settings.steps or settings.epochs * math.ceil(learner.examples / settings.batch_size)


def train(learner: Learner, settings: Any, checkpoint: Path, on_step: Callable[[int], None]) -> None:
    """`on_step` stops it by raising."""
    steps, done, saved = steps_of(learner, settings), 0, time.monotonic()
    if checkpoint.exists():
        state = torch.load(checkpoint, map_location="cpu", weights_only=True)
        for name, part in learner.parts.items():
            part.load_state_dict(state[name])
        done = state["step"]

    def save() -> None:
        parts = {name: part.state_dict() for name, part in learner.parts.items()}
        torch.save(parts | {"step": done}, file := io.BytesIO())
        write_whole(checkpoint, file.getvalue())

    while done < steps:
        places = (
            divmod(done * settings.batch_size + n, learner.examples) for n in range(settings.batch_size)
        )
        chosen = [
            shuffled(at, learner.examples, derive(settings.seed, "order", epoch)) for epoch, at in places
        ]
        torch.manual_seed(derive(settings.seed, "step", done))
        try:
            loss = learner.step(np.array(chosen), done / steps, stream(settings.seed, "crops", done))
        except torch.OutOfMemoryError as error:
            raise SpecimenError("a step does not fit in the GPU's memory; lower the batch size") from error
        if not math.isfinite(loss):
            raise SpecimenError(f"the training diverged at step {done}; lower the learning rate")
        done += 1
        if time.monotonic() - saved > SAVE_EVERY:
            save()
            saved = time.monotonic()
        try:
            on_step(done)
        except BaseException:
            save()
            raise


def save_weights(learner: Learner, path: Path) -> None:
    save_file({key: value.cpu().contiguous() for key, value in learner.weights().items()}, path)
