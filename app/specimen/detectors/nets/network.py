"""The network of a detector trained here: a backbone, the means of its maps, and a head."""

import math
from typing import Any

import torch
from torch import nn
from torch.nn import functional

from specimen.detectors.record import Head, Transformer


class Backbone(nn.Module):  # type: ignore[misc]
    """Gives features as (images, tokens, channels), with one token unless an encoder follows."""

    def __init__(self, model: Any, head: Head) -> None:
        super().__init__()
        if isinstance(getattr(model, "pre_logits", None), nn.Module):
            model.pre_logits = nn.Identity()  # never run here, and nine tenths of VGG's weights
        self.model = model
        self._stages = head.stages == "all" and hasattr(model, "forward_intermediates")
        self._grid = head.transformer.grid if head.transformer else 1

    def maps(self, images: torch.Tensor) -> list[torch.Tensor]:
        if self._stages:
            return self.model.forward_intermediates(images, intermediates_only=True)
        last = self.model.forward_features(images)
        if not isinstance(last, torch.Tensor) or last.ndim == 2:  # several branches, or pooled already
            return [self.model.forward_head(last, pre_logits=True)[..., None, None]]
        return [as_map(last, self.model)]

    def pooled(self, maps: list[torch.Tensor]) -> torch.Tensor:
        means = [functional.adaptive_avg_pool2d(one.float(), self._grid) for one in maps]
        return torch.cat(means, dim=1).flatten(2).transpose(1, 2)

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        return self.pooled(self.maps(images))


def as_map(features: torch.Tensor, model: Any) -> torch.Tensor:
    """A model's last features as (images, channels, height, width)."""
    if features.ndim == 3:  # class and register tokens come before the patches
        side = math.isqrt(features.shape[1])
        return features[:, -side * side :].unflatten(1, (side, side)).permute(0, 3, 1, 2)
    return features.permute(0, 3, 1, 2) if features.shape[1] != model.num_features else features


class Encoder(nn.Module):  # type: ignore[misc]
    def __init__(self, channels: int, shape: Transformer, dropout: float) -> None:
        super().__init__()
        self.projection = nn.Linear(channels, shape.width)
        self.positions = nn.Parameter(torch.randn(shape.grid**2, shape.width) * 0.02)
        self.layers = nn.Sequential(
            *(
                nn.TransformerEncoderLayer(
                    shape.width, shape.heads, shape.feed_forward, dropout, batch_first=True
                )
                for _ in range(shape.depth)
            )
        )

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        return self.layers(self.projection(tokens) + self.positions)


class Classifier(nn.Module):  # type: ignore[misc]
    """From features to the log odds of an attack."""

    def __init__(self, channels: int, head: Head) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(channels))
        self.register_buffer("spread", torch.ones(channels))
        shape = head.transformer
        self.encoder = Encoder(channels, shape, head.dropout) if shape else nn.Dropout(head.dropout)
        self.linear = nn.Linear(shape.width if shape else channels, 1)
        nn.init.zeros_(self.linear.weight)  # random weights would stay as noise in a short training
        nn.init.zeros_(self.linear.bias)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        with torch.autocast(features.device.type, enabled=False):
            return self.linear(self.encoder((features - self.centre) / self.spread).mean(dim=1))[:, 0]


class Network(nn.Module):  # type: ignore[misc]
    def __init__(self, backbone: Backbone, classifier: Classifier) -> None:
        super().__init__()
        self.backbone = backbone
        self.classifier = classifier

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        return self.classifier(self.backbone(images))
