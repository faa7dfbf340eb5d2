"""Deep image blending (Zhang et al., 2020), with a term for SSIM."""

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from specimen.core.errors import SpecimenError
from specimen.core.geometry import Array
from specimen.generators.networks import perceived
from specimen.generators.tensors import as_tensor, one_thread

_STEPS, _RATE = 25, 0.012
_WEIGHTS = {"gradient": 300, "content": 0.3, "style": 1, "histogram": 0.1, "variation": 2, "ssim": 6}
_GAINS = 0.7, 1.4
"""With a gain in this range, smooth over a few pixels, no legend can be lost."""


def blending_gain(picture: Array, inside: Array) -> Array:
    """The factor for each pixel that fits what is `inside` (0 to 1) to the scene around it."""
    with one_thread(), torch.enable_grad():
        start, mask = as_tensor(picture), torch.tensor(inside, dtype=torch.float32)[None, None]
        maps = perceived(start, 3)
        masks = [functional.adaptive_avg_pool2d(mask, one.shape[2:]).flatten() > 0.5 for one in maps]
        if any(part.all() or not part.any() for part in masks):
            return np.ones(picture.shape, np.float32)
        scene = [one.flatten(2)[0][:, ~part] for one, part in zip(maps, masks, strict=True)]
        # As in Poisson blending, the seam itself asks for no step.
        edge = functional.avg_pool2d(mask, 3, 1, 1, count_include_pad=False)
        wanted = _laplacian(start) * ((edge < 0.01) | (edge > 0.99))
        change = torch.zeros_like(start, requires_grad=True)
        optimiser = torch.optim.Adam([change], _RATE)
        for _ in range(_STEPS):
            blended = start + change * mask
            seen = perceived(blended, 3)
            ours = [one.flatten(2)[0][:, part] for one, part in zip(seen, masks, strict=True)]
            losses = {
                "gradient": functional.mse_loss(_laplacian(blended), wanted),
                "content": functional.mse_loss(seen[1], maps[1]),
                "style": sum(map(functional.mse_loss, map(_gram, ours), map(_gram, scene))) / len(ours),
                "histogram": functional.mse_loss(ours[0], _matched(ours[0].detach(), scene[0])),
                "variation": sum(blended.diff(dim=axis).abs().mean() for axis in (2, 3)),
                "ssim": 1 - _ssim(blended, start),
            }
            optimiser.zero_grad()
            _backward(torch.stack([_WEIGHTS[name] * loss for name, loss in losses.items()]).sum())
            optimiser.step()
    gain = (1 + change.detach() * mask / (start + 1.1))[0].permute(1, 2, 0).contiguous().numpy()
    return cv2.GaussianBlur(gain.clip(*_GAINS), (0, 0), 1.5)


def _backward(loss: Tensor) -> None:
    try:
        loss.backward()
    except RuntimeError as error:
        if "fork" not in str(error):
            raise
        raise SpecimenError(
            "deep blending cannot run in a process that was forked after a training on a GPU; "
            'give the DataLoader multiprocessing_context="spawn"'
        ) from error


def _laplacian(images: Tensor) -> Tensor:
    return images - functional.avg_pool2d(images, 3, 1, 1, count_include_pad=False)


def _gram(features: Tensor) -> Tensor:
    return features @ features.T / features.shape[1]


def _matched(features: Tensor, like: Tensor) -> Tensor:
    """Each channel with the other's histogram."""
    quantiles = like.sort().values[:, torch.linspace(0, like.shape[1] - 1, features.shape[1]).long()]
    return torch.empty_like(features).scatter_(1, features.argsort(), quantiles)


def _ssim(first: Tensor, second: Tensor) -> Tensor:
    a, b = (first + 1) / 2, (second + 1) / 2
    ma, mb, aa, bb, ab = (functional.avg_pool2d(x, 7, 1) for x in (a, b, a * a, b * b, a * b))
    structure = (2 * (ab - ma * mb) + 0.03**2) / (aa - ma**2 + bb - mb**2 + 0.03**2)
    return (structure * (2 * ma * mb + 0.01**2) / (ma**2 + mb**2 + 0.01**2)).mean()
