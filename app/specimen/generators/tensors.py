"""Pixels to tensors and back. Networks take and give levels from -1 to 1."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

from specimen.core.geometry import Array


def as_tensor(pixels: Array, device: torch.device | None = None) -> torch.Tensor:
    """One image, or a stack of them."""
    stack = torch.tensor(np.asarray(pixels).reshape(-1, *pixels.shape[-3:]), device=device)
    return stack.permute(0, 3, 1, 2) / 127.5 - 1


def as_pixels(images: torch.Tensor) -> Array:
    levels = ((images.detach().float().nan_to_num() + 1) * 127.5).round().clamp(0, 255)
    return levels.byte().permute(0, 2, 3, 1).contiguous().cpu().numpy()


@contextmanager
def one_thread() -> Iterator[None]:
    """Sums then round alike on any number of cores, and a forked worker cannot hang in OpenMP."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
