"""Folds batch normalisation into the convolution before it. The time saved pays for decoding the images."""

from collections import Counter
from typing import Any

import torch
from timm.layers import BatchNormAct2d, Conv2dSame
from torch import nn
from torch.nn.utils import fuse_conv_bn_weights

# Exact types: a subclass may standardise its weights, which would undo the folding.
_CONVOLUTIONS = (nn.Conv2d, Conv2dSame)
_NORMS = (nn.BatchNorm2d, BatchNormAct2d)


def fold_norms(network: nn.Module, image: torch.Tensor) -> None:
    """For inference only. One pass shows which convolutions feed a norm and nothing else."""
    made: dict[Any, nn.Conv2d] = {}
    taken: dict[nn.Module, Any] = {}
    calls: Counter[nn.Module] = Counter()

    def note(module: nn.Module, inputs: tuple[torch.Tensor, ...], output: torch.Tensor) -> None:
        calls[module] += 1
        if type(module) in _CONVOLUTIONS:
            made[output.grad_fn] = module
        else:
            taken[module] = inputs[0].grad_fn

    hooks = [
        one.register_forward_hook(note) for one in network.modules() if type(one) in _CONVOLUTIONS + _NORMS
    ]
    with torch.enable_grad():
        readers = _readers(network(image.requires_grad_()).grad_fn)
    for hook in hooks:
        hook.remove()
    for name, norm in list(network.named_modules()):
        node = taken.get(norm)
        if (
            node in made
            and readers[node] == calls[norm] == calls[made[node]] == 1
            and norm.track_running_stats
        ):
            convolution = made[node]
            convolution.weight, convolution.bias = fuse_conv_bn_weights(
                convolution.weight,
                convolution.bias,
                norm.running_mean,
                norm.running_var,
                norm.eps,
                norm.weight,
                norm.bias,
            )
            network.set_submodule(name, getattr(norm, "act", nn.Identity()))


def _readers(last: Any) -> Counter[Any]:
    """For each step of an autograd graph, how many others read its result."""
    readers: Counter[Any] = Counter()
    pending = [last] if last else []
    while pending:
        for node, _ in pending.pop().next_functions:
            readers[node] += 1
            if node and readers[node] == 1:
                pending.append(node)
    return readers
