"""Features of images, to compare two sets by."""

from collections.abc import Iterable
from pathlib import Path

from specimen.core.extra import require
from specimen.core.geometry import Array
from specimen.detectors.interface import Probe
from specimen.detectors.settings import SHORT_NAMES


def network_name(network: str) -> str:
    """The timm name that a short name stands for."""
    return SHORT_NAMES.get(network, network)


def embed(images: Iterable[Probe | Path], network: str, weights: Path | None = None) -> Array:
    """A float32 row for each whole image: the pooled features of a pretrained timm network at its own size.

    `weights` is a safetensors file that stands in for the published weights.
    """
    require("comparing images by their features")
    from specimen.detectors.nets.pooled_features import pooled_features

    return pooled_features(images, network_name(network), weights)
