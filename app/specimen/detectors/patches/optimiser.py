"""Muon (Jordan et al., 2024) for the convolutions, and AdamW for the rest.

Muon takes equal steps in strong and in faint directions of the gradient. A forgery's traces are faint.
torch's own Muon works in bfloat16, which takes half of the training's time on a CPU that must emulate it.
"""

from typing import Any

import torch

_DECAY, _MOMENTUM = 0.1, 0.95
_ADAMW_RMS = 0.2  # steps of this size let both optimisers share a learning rate
_NEWTON_SCHULZ, _ROUNDS = (3.4445, -4.7750, 2.0315), 5


class Optimiser:
    def __init__(self, network: Any) -> None:
        *self._kernels, last = (one for one in network.parameters() if one.ndim == 4)
        others = [last, *(one for one in network.parameters() if one.ndim != 4)]
        self._network, self._momenta = network, torch.nn.Module()
        for number, kernel in enumerate(self._kernels):
            self._momenta.register_buffer(str(number), torch.zeros_like(kernel))
        self._adamw = torch.optim.AdamW(others, weight_decay=0, fused=True)
        self.parts = {"momenta": self._momenta, "adamw": self._adamw}

    def step(self, loss: torch.Tensor, rate: float) -> None:
        self._network.zero_grad()
        loss.backward()
        self._adamw.param_groups[0]["lr"] = rate
        self._adamw.step()
        with torch.no_grad():
            for kernel, momentum in zip(self._kernels, self._momenta.buffers(), strict=True):
                momentum.lerp_(kernel.grad, 1 - _MOMENTUM)
                update = _orthogonalised(kernel.grad.lerp(momentum, _MOMENTUM).flatten(1))
                size = rate * _ADAMW_RMS * update.shape[1] ** 0.5
                kernel.mul_(1 - rate * _DECAY).sub_(update.view(kernel.shape), alpha=size)


def _orthogonalised(wide: torch.Tensor) -> torch.Tensor:
    """With every singular value near 1."""
    a, b, c = _NEWTON_SCHULZ
    wide = wide / wide.norm().clamp(min=1e-7)
    for _ in range(_ROUNDS):
        gram = wide @ wide.T
        wide = torch.addmm(wide, torch.addmm(gram, gram, gram, beta=b, alpha=c), wide, beta=a)
    return wide
