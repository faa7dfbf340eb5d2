"""Muon for the convolutions, and AdamW for the rest.

Muon takes equal steps in strong and in faint directions of the gradient. A forgery's traces are faint.
"""

from typing import Any

import torch

_DECAY = 0.1


class Optimiser:
    def __init__(self, network: Any) -> None:
        """`network` must be channels-last."""
        *self._kernels, last = (one for one in network.parameters() if one.ndim == 4)
        others = [last, *(one for one in network.parameters() if one.ndim != 4)]
        # Muon takes only matrices, so it is given views of the kernels.
        self._network, self._matrices = network, [_matrix(one.detach()) for one in self._kernels]
        self.parts = {
            "muon": torch.optim.Muon(self._matrices, weight_decay=_DECAY, adjust_lr_fn="match_rms_adamw"),
            "adamw": torch.optim.AdamW(others, weight_decay=0, fused=True),
        }

    def step(self, loss: torch.Tensor, rate: float) -> None:
        self._network.zero_grad()
        loss.backward()
        for matrix, kernel in zip(self._matrices, self._kernels, strict=True):
            matrix.grad = _matrix(kernel.grad)
        for part in self.parts.values():
            part.param_groups[0]["lr"] = rate
            part.step()


def _matrix(kernel: torch.Tensor) -> torch.Tensor:
    return kernel.permute(0, 2, 3, 1).view(len(kernel), -1)
