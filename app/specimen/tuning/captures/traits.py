"""What a camera, a screen or a printer leaves in an image, measured so as to say little of what it shows."""

import cv2
import numpy as np

from specimen.core.geometry import Array, frame
from specimen.core.pixels import blur, grey
from specimen.detectors import Detector, from_callable
from specimen.detectors.transforms import decode
from specimen.evaluation.statistics.metrics import choose_threshold, measure

TRAITS = ("grain", "texture", "steepness", "overshoot", "pattern", "period", "blotches", "white", "colour")
GUIDE = "built-in traits"
_TILE, _TILES_ACROSS, _CELL = 96, 4, 16
_FINE = 0.15
"""Cycles a pixel, above which a pattern is a grid or a halftone."""
_LEAST_AUC = 0.6
_RIDGE = 0.05


def traits_of(pixels: Array) -> Array:
    """In the order of TRAITS. Of a photo, they are the medians of tiles from its middle."""
    size = np.array(frame(pixels).size)
    side = min(_TILE, *size)
    reach = np.where(size >= _TILE * _TILES_ACROSS, 0.35 * size.min() - side / 2, 0)
    xs, ys = (
        np.unique(np.linspace(-far, far, _TILES_ACROSS) + (whole - side) / 2).astype(int)
        for far, whole in zip(reach, size, strict=True)
    )
    return np.median([_of_tile(pixels[y : y + side, x : x + side]) for x in xs for y in ys], axis=0)


def traits_in(file: bytes) -> Array | None:
    return None if (pixels := decode(file)) is None else traits_of(pixels)


def _of_tile(tile: Array) -> Array:
    luma = grey(tile).astype(np.float32)
    colour = cv2.cvtColor(tile, cv2.COLOR_RGB2YCrCb)[..., 1:].astype(np.float32) - 128
    fine, soft = blur(luma, 0.8), blur(luma, 2.5)
    cells = (max(2, len(tile) // _CELL),) * 2

    def calm(change: Array) -> float:
        """In the plainer cells, which hold no letters."""
        levels = cv2.resize(np.abs(change), cells, interpolation=cv2.INTER_AREA)
        return float(np.log(0.1 + np.quantile(levels, 0.25)))

    slopes = [float(np.quantile(np.hypot(*np.gradient(one)), 0.99)) for one in (fine, soft)]
    beyond = np.abs(fine - cv2.medianBlur(fine, 5))
    window = np.outer(*(np.hanning(len(tile)),) * 2)
    spectrum = np.abs(np.fft.rfft2((luma - soft) * window)) * 2 / window.sum()
    frequency = np.hypot(np.fft.fftfreq(len(tile))[:, None], np.fft.rfftfreq(len(tile)))
    spectrum[frequency < _FINE] = 0
    spectrum[:, :2] *= 0.3  # where the card's straight edge has its own energy
    return np.array([
        calm(luma - fine),
        calm(fine - soft),
        np.log((slopes[0] + 0.5) / (slopes[1] + 0.5)),
        np.log((np.quantile(beyond, 0.99) + 0.2) / (slopes[1] + 1)),
        np.log(spectrum.max() + 0.1),
        frequency.flat[spectrum.argmax()],
        calm(np.abs(colour - blur(colour, 3)).sum(axis=2)),
        np.quantile(soft, 0.9),
        np.log(np.hypot(colour[..., 0], colour[..., 1]).mean() + 2),
    ])  # fmt: skip


def built_in_guide(traits: Array, attack: Array) -> list[Detector]:
    """A linear discriminant of the traits; none if it hardly tells the samples' classes apart."""
    middle, spread = traits.mean(axis=0), traits.std(axis=0) + 1e-6
    rows, target = (traits - middle) / spread, attack - attack.mean()
    weights = np.linalg.solve(rows.T @ rows / len(rows) + _RIDGE * np.eye(len(TRAITS)), target @ rows)
    weights *= 10 / len(rows)
    if measure(scores := rows @ weights, attack).auc < _LEAST_AUC:
        return []

    def score(pixels: Array) -> float:
        return float((traits_of(pixels) - middle) / spread @ weights)

    threshold = choose_threshold(scores, attack)
    return [from_callable(score, name=GUIDE, higher_means="attack", threshold=threshold)]
