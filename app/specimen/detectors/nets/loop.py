"""Trains a classifier of whole images, and keeps the weights of its best epoch."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from specimen.compute.checkpoints import run_steps
from specimen.core.errors import SpecimenError
from specimen.core.geometry import Array
from specimen.core.randomness import derive, stream
from specimen.detectors.examples import Example
from specimen.detectors.nets.mixup import blend
from specimen.detectors.nets.runner import Runner
from specimen.detectors.settings import FEATURE_REFINEMENT, TrainingSettings
from specimen.detectors.streams import chunks

_BETA_CYCLE = 30  # epochs
Load = Callable[[Iterable[list[Example]]], Iterable[torch.Tensor]]


@dataclass
class Best:
    epoch: int = 0
    loss: float = math.inf
    accuracy: float = 0.0
    weights: dict[str, torch.Tensor] = field(default_factory=dict)

    def offer(self, model: torch.nn.Module, epoch: int, loss: float, accuracy: float) -> None:
        if loss < self.loss:
            self.epoch, self.loss, self.accuracy = epoch, loss, accuracy
            self.weights = {key: value.to("cpu", copy=True) for key, value in model.state_dict().items()}

    def put_into(self, model: torch.nn.Module) -> None:
        if not self.weights:
            raise SpecimenError("the training diverged in its first epoch; lower the learning rate")
        model.load_state_dict(self.weights)

    def state_dict(self) -> dict[str, Any]:
        return vars(self)

    def load_state_dict(self, state: dict[str, Any]) -> None:
        vars(self).update(state)


class TrainingLoop:
    """Trains `model` on what `load` makes of examples: features for a head, or images for a whole network."""

    def __init__(
        self,
        model: torch.nn.Module,
        load: Load,
        training: Sequence[Example],
        validation: Sequence[Example],
        settings: TrainingSettings,
        runner: Runner,
    ) -> None:
        assert settings.epochs and settings.batch_size
        self._model, self._load, self._settings, self._runner = model, load, settings, runner
        self._training, self._validation, self._batch_size = training, validation, settings.batch_size
        self._attack, self._weight = labels(training)
        self._steps_per_epoch = math.ceil(len(training) / settings.batch_size)
        self.steps = settings.epochs * self._steps_per_epoch
        self._refining = settings.arch == FEATURE_REFINEMENT
        kind = torch.optim.Adam if self._refining else torch.optim.AdamW
        self._optimiser = kind(model.parameters(), lr=settings.learning_rate, fused=True)
        self._plateau = torch.optim.lr_scheduler.ReduceLROnPlateau(self._optimiser, factor=0.1, patience=10)
        self._scaler = torch.amp.GradScaler(enabled=runner.gpu)
        self._step, self._best = 0, Best()

    def run(self, checkpoint: Path, on_step: Callable[[int], None]) -> Best:
        """Leaves the model with the weights of its best epoch."""
        parts = {"model": self._model, "optimiser": self._optimiser, "plateau": self._plateau}
        run_steps(self._steps_from, parts | {"scaler": self._scaler, "best": self._best}, checkpoint, on_step)
        self._best.put_into(self._model)
        return self._best

    def _steps_from(self, first: int) -> Iterator[None]:
        self._step = first
        while self._step < self.steps:
            epoch, start = divmod(self._step, self._steps_per_epoch)
            order = stream(self._settings.seed, "order", epoch).permutation(len(self._training))
            batches = np.array_split(order, self._steps_per_epoch)[start:]
            loaded = self._load([self._training[index] for index in batch] for batch in batches)
            for batch, inputs in zip(batches, loaded, strict=True):
                self._learn(inputs, batch, epoch)
                self._step += 1
                if self._step % self._steps_per_epoch == 0:
                    self._validate(epoch + 1)
                yield

    def _learn(self, inputs: torch.Tensor, batch: Array, epoch: int) -> None:
        seed = self._settings.seed
        rng = stream(seed, "mixup", self._step)
        mixed = blend(self._attack[batch], self._weight[batch], self._settings.alpha or 0, rng)
        target, weight = inputs.new_tensor(mixed.target), inputs.new_tensor(mixed.weight)

        def accumulate(pieces: list[slice]) -> None:
            torch.manual_seed(derive(seed, "dropout", self._step))
            self._optimiser.zero_grad()
            for piece in pieces:
                with self._runner.mixed_precision():
                    logits = self._model(mixed.rows(inputs, piece))
                self._scaler.scale(_loss(logits, target[piece], weight[piece])).backward()

        self._model.train()
        # In a short epoch the usual momentum would leave the norms' statistics several epochs behind.
        for module in self._model.modules():
            if isinstance(module, torch.nn.BatchNorm2d):
                module.momentum = max(0.1, 1 / (1 + self._step % self._steps_per_epoch))
        self._runner.fitting(len(target), accumulate)
        if self._refining:
            along = epoch % _BETA_CYCLE / (_BETA_CYCLE - 1)
            self._optimiser.param_groups[0]["betas"] = (0.9 - 0.8 * along, 0.999 - 0.899 * along)
        self._scaler.step(self._optimiser)
        self._scaler.update()

    def _validate(self, epoch: int) -> None:
        self._model.eval()
        logits = torch.cat(
            [self._logits(inputs) for inputs in self._load(chunks(self._validation, self._batch_size))]
        )
        attack, weight = labels(self._validation)
        loss = float(_loss(logits, logits.new_tensor(attack), logits.new_tensor(weight))) / len(attack)
        if self._refining:
            self._plateau.step(loss)
        self._best.offer(self._model, epoch, loss, float(((logits.numpy() >= 0) == attack).mean()))

    def _logits(self, inputs: torch.Tensor) -> torch.Tensor:
        with torch.no_grad(), self._runner.mixed_precision():
            return self._runner.fitting(
                len(inputs), lambda pieces: torch.cat([self._model(inputs[piece]).cpu() for piece in pieces])
            )


def labels(examples: Sequence[Example]) -> tuple[Array, Array]:
    """With weights that make the classes count alike, so that 0.5 is a fair threshold on any mix of them."""
    attack = np.array([example.attack for example in examples])
    return attack, 0.5 / np.where(attack, attack.mean(), 1 - attack.mean())


def _loss(logits: torch.Tensor, target: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    return functional.binary_cross_entropy_with_logits(logits, target, weight, reduction="sum")
