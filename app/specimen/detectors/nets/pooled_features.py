"""Pooled features of whole images."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from specimen.core.errors import InputError
from specimen.core.geometry import Array
from specimen.core.images import read_rgb
from specimen.detectors.interface import Probe
from specimen.detectors.local import prepared
from specimen.detectors.nets import backbones
from specimen.detectors.nets.runner import Runner
from specimen.detectors.record import Preprocessing
from specimen.detectors.streams import chunks
from specimen.detectors.transforms import decode, transform


def pooled_features(images: Iterable[Probe | Path], name: str, weights: Path | None) -> Array:
    # A filter that averages: with one that aliases, FID depends on the images' resolution.
    steps = Preprocessing(interpolation="pillow-bicubic", **backbones.own_input(name))
    runner = Runner(steps)
    model = runner.place(backbones.pretrained(name, steps.size, weights))
    batches = prepared(
        lambda image: transform(_pixels(image), steps),
        chunks(images, runner.batch_size),
        gpu=runner.gpu,
    )
    rows = [runner.infer(model, np.stack(batch)) for batch in batches]
    if not rows:
        raise InputError("there are no images to take features of")
    return np.concatenate(rows)


def _pixels(image: Probe | Path) -> Array:
    if isinstance(image, Path):
        return read_rgb(image)
    if (pixels := decode(image.data)) is None:
        raise InputError("one of the images cannot be read")
    return pixels
