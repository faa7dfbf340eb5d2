"""Runs a network on the GPU where there is one, in pieces as large as fit in its memory."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, TypeVar

import numpy as np
import torch

from specimen.compute.device import best_device, needing_memory, out_of_memory
from specimen.core.geometry import Array
from specimen.detectors.local import CPU_BATCH, GPU_BATCH
from specimen.detectors.record import Preprocessing

R = TypeVar("R")
_PATIENCE = 32  # batches that must fit before a larger size is tried again


class Runner:
    def __init__(self, steps: Preprocessing) -> None:
        self.device = best_device()
        self.gpu: bool = self.device.type == "cuda"
        self.batch_size = GPU_BATCH if self.gpu else CPU_BATCH
        self.limit: int | None = None  # known only once a batch has not fitted
        self._fitted = 0
        with needing_memory("the network"):
            self._mean, self._std = (
                torch.tensor(values, device=self.device).view(3, 1, 1) * 255
                for values in (steps.mean, steps.std)
            )

    def place(self, module: torch.nn.Module) -> Any:
        with needing_memory("the network"):
            return module.to(self.device, memory_format=torch.channels_last).eval()

    def inputs(self, pixels: Array) -> torch.Tensor:
        """Bytes travel to the device, not floats; their order is already channels-last."""
        batch = torch.from_numpy(pixels).to(self.device).permute(0, 3, 1, 2)
        return batch.float().sub_(self._mean).div_(self._std)

    def mixed_precision(self) -> AbstractContextManager[Any]:
        # Not bfloat16: it is too coarse for the small differences between cards of one template.
        return torch.autocast("cuda", torch.float16, enabled=self.gpu)

    def fitting(self, count: int, work: Callable[[list[slice]], R]) -> R:
        """Calls `work` with the pieces to take `count` things in, and again with smaller ones if need be."""
        # Memory that another process took for a while must not slow every later job.
        if self.limit and self._fitted >= _PATIENCE:
            self.limit, self._fitted = 2 * self.limit if 2 * self.limit < count else None, 0
        with needing_memory("one image", "choose a smaller size or network"):
            while True:
                pieces = -(-count // (self.limit or count))
                edges = [count * number // pieces for number in range(pieces + 1)]
                try:
                    result = work(list(map(slice, edges, edges[1:])))
                except RuntimeError as error:
                    if not out_of_memory(error) or pieces == count:
                        raise
                    self.limit, self._fitted = -(-count // (2 * pieces)), 0
                else:
                    self._fitted += 1
                    return result
                torch.cuda.empty_cache()  # out here, where the exception no longer holds the tensors

    def infer(self, network: Callable[[torch.Tensor], torch.Tensor], pixels: Array) -> Array:
        def work(pieces: list[slice]) -> Array:
            with torch.inference_mode(), self.mixed_precision():
                outputs = [network(self.inputs(pixels[piece])).float().cpu().numpy() for piece in pieces]
            return np.concatenate(outputs)

        return self.fitting(len(pixels), work)
