"""A detector trained here, or a user's timm weights."""

from collections.abc import Callable

import numpy as np
import torch
from torch.nn import functional

from specimen.compute.device import needing_memory
from specimen.core.geometry import Array
from specimen.core.library import Asset
from specimen.detectors.local import LocalDetector
from specimen.detectors.nets import backbones
from specimen.detectors.nets.network import Backbone, Classifier, Network, as_map
from specimen.detectors.nets.norm_fusion import fold_norms
from specimen.detectors.nets.runner import Runner
from specimen.detectors.record import WEIGHTS_FILE, Record

_MAP_CELLS = 14


class TorchDetector(LocalDetector):
    def __init__(self, asset: Asset, record: Record, state: backbones.State | None = None) -> None:
        assert record.preprocessing
        self.runner = Runner(record.preprocessing)
        super().__init__(asset, record, gpu=self.runner.gpu)
        state = backbones.read_weights(asset.folder / WEIGHTS_FILE) if state is None else state
        self.network = self.runner.place(self._built(state)).requires_grad_(False)
        width, height = self.steps.input_size
        with needing_memory("the network"):
            fold_norms(self.network, self.runner.inputs(np.zeros((1, height, width, 3), np.uint8)))

    def _built(self, state: backbones.State) -> torch.nn.Module:
        arch, head, size = self.record.arch, self.record.head, self.steps.input_size
        assert arch
        if head is None:
            return backbones.with_classifier(arch, size, state)
        classifier = Classifier(len(state["classifier.centre"]), head)
        network = Network(Backbone(backbones.empty(arch, size), head), classifier)
        network.load_state_dict(state)
        return network

    def forward(self, pixels: Array) -> Array:
        return self.runner.infer(self.network, pixels)

    def _heat(self, pixels: Array) -> Array:
        network, image = self.network, self.runner.inputs(pixels[None].copy())
        if isinstance(network, Network):
            maps = network.backbone.maps(image)
            if maps[0].shape[2:].numel() > 1:
                return _shares(maps, lambda: network.classifier(network.backbone.pooled(maps))[0])
        else:
            last = network.forward_features(image)
            # A transformer's head may read its class token alone, which leaves the patches no gradient.
            if isinstance(last, torch.Tensor) and last.ndim == 4:
                return _shares([last], lambda: self._log_odds(network.forward_head(last)[0]), network)
        return super()._heat(pixels)

    def _log_odds(self, outputs: torch.Tensor) -> torch.Tensor:
        index = self.output.index % len(outputs)
        if self.output.kind == "score" or len(outputs) == 1:
            return outputs[index]
        return outputs[index] - torch.cat([outputs[:index], outputs[index + 1 :]]).logsumexp(0)


def _shares(
    maps: list[torch.Tensor], log_odds: Callable[[], torch.Tensor], model: torch.nn.Module | None = None
) -> Array:
    """Activation times gradient, summed over channels and stages, and shifted to average to the log odds."""
    with torch.enable_grad():
        for one in maps:
            one.requires_grad_()
        value = log_odds()
        gradients = torch.autograd.grad(value, maps)
    total = torch.zeros(_MAP_CELLS, _MAP_CELLS, device=value.device)
    for one, gradient in zip(maps, gradients, strict=True):
        product = one.detach() * gradient
        share = (product if model is None else as_map(product, model)).sum(1, keepdim=True)
        resized = functional.interpolate(share, total.shape, mode="bilinear", antialias=True)
        total += resized[0, 0] * share.numel()
    return (total - total.mean() + value.detach()).cpu().numpy()
