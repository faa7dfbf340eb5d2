"""The GANs' networks, and the VGG features that perceptual losses compare."""

from functools import cache
from typing import Any

import torch
from torch import nn
from torch.nn import functional

from specimen.core.errors import SpecimenError

_VGG = "timm/vgg16.tv_in1k"
_VGG_BLOCKS = ((0, 2), (5, 7), (10, 12, 14), (17, 19, 21))


class Translator(nn.Module):  # type: ignore[misc]
    """The ResNet generator of Johnson et al. (2016). A residual one adds to its input, and has no norms."""

    def __init__(self, filters: int, blocks: int, residual: bool) -> None:
        super().__init__()
        norm = nn.Identity if residual else nn.InstanceNorm2d

        def layer(convolution: Any) -> Any:
            return nn.Sequential(convolution, norm(convolution.out_channels), nn.ReLU())

        def same(inputs: int, outputs: int, kernel: int) -> Any:
            return nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, padding_mode="reflect")

        wide, outer = 4 * filters, 3 if residual else 7
        self.residual = residual
        self.down = nn.ModuleList(
            [
                layer(same(3, filters, outer)),
                *(layer(nn.Conv2d(n, 2 * n, 3, 2, 1)) for n in (filters, 2 * filters)),
            ]
        )
        self.blocks = nn.ModuleList(
            nn.Sequential(layer(same(wide, wide, 3)), same(wide, wide, 3), norm(wide)) for _ in range(blocks)
        )
        self.up = nn.Sequential(
            *(layer(nn.ConvTranspose2d(n, n // 2, 3, 2, 1, 1)) for n in (wide, wide // 2))
        )
        self.last = same(filters, 3, outer)
        if not residual:
            self.apply(_start)

    def encoded(self, images: torch.Tensor, blocks: int | None = None) -> list[torch.Tensor]:
        """The input, and what each layer makes of it."""
        maps = [images]
        for layer in self.down:
            maps.append(layer(maps[-1]))
        for block in self.blocks[:blocks]:
            maps.append(maps[-1] + block(maps[-1]))
        return maps

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        maps = self.encoded(images)
        if self.residual:
            return images + self.last(self.up(maps[-1]) + maps[1])
        return torch.tanh(self.last(self.up(maps[-1])))


class Critic(nn.Module):  # type: ignore[misc]
    """The 70×70 PatchGAN of Isola et al. (2017). It gives each layer's maps; the last are its verdicts."""

    def __init__(self, channels: int, filters: int, normed: bool) -> None:
        super().__init__()
        widths = [channels, *(filters * 2**n for n in range(4))]
        self.layers = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(widths[n], widths[n + 1], 4, 2 if n < 3 else 1, 2),
                nn.InstanceNorm2d(widths[n + 1]) if n and normed else nn.Identity(),
                nn.LeakyReLU(0.2),
            )
            for n in range(4)
        ).append(nn.Conv2d(widths[-1], 1, 4, 1, 2))
        if normed:
            self.apply(_start)

    def forward(self, images: torch.Tensor) -> list[torch.Tensor]:
        maps = [images]
        for layer in self.layers:
            maps.append(layer(maps[-1]))
        return maps[1:]


def perceived(images: torch.Tensor, blocks: int) -> list[torch.Tensor]:
    """The last maps of VGG16's first blocks."""
    weights, maps = _vgg(images.device), list[torch.Tensor]()
    mean, spread = (
        images.new_tensor(v)[:, None, None] for v in ((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
    )
    seen = ((images + 1) / 2 - mean) / spread
    for block in _VGG_BLOCKS[:blocks]:
        seen = functional.max_pool2d(seen, 2) if maps else seen
        for n in block:
            seen = functional.conv2d(
                seen, weights[f"features.{n}.weight"], weights[f"features.{n}.bias"], padding=1
            ).relu()
        maps.append(seen)
    return maps


@cache
def _vgg(device: torch.device) -> dict[str, torch.Tensor]:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from safetensors import safe_open

    place = _VGG, "model.safetensors"
    try:
        path = (
            cached if isinstance(cached := try_to_load_from_cache(*place), str) else hf_hub_download(*place)
        )
    except Exception as error:  # the hub's client and its HTTP library each have their own
        raise SpecimenError(f"could not fetch {place[1]} of {_VGG} from the Hugging Face hub") from error
    keys = [f"features.{n}.{part}" for block in _VGG_BLOCKS for n in block for part in ("weight", "bias")]
    with safe_open(path, "pt") as file:
        return {key: file.get_tensor(key).to(device) for key in keys}


def _start(module: Any) -> None:
    if isinstance(module, nn.Conv2d | nn.ConvTranspose2d):
        nn.init.normal_(module.weight, 0, 0.02)
        nn.init.zeros_(module.bias)
