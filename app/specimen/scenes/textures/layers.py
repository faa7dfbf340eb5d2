"""Square layers that tile, and ways to combine them.

A layer is grey uint8 around 128, since OpenCV handles bytes several times faster than floats. Noise has a
standard deviation of 32. Counts of columns and rows divide SIZE.
"""

from collections.abc import Iterator, Sequence
from typing import TypeAlias

import cv2
import numpy as np

from specimen.core.geometry import Array

SIZE = 1280
Rng: TypeAlias = np.random.Generator
Colour: TypeAlias = Sequence[float]


def wrapped(pixels: Array, by: int) -> Array:
    return cv2.copyMakeBorder(pixels, by, by, by, by, cv2.BORDER_WRAP)


def enlarged(small: Array, interpolation: int = cv2.INTER_LINEAR) -> Array:
    x, y = SIZE // small.shape[1], SIZE // small.shape[0]
    large = cv2.resize(wrapped(small, 2), None, fx=x, fy=y, interpolation=interpolation)
    return large[2 * y : -2 * y, 2 * x : -2 * x]


def blurred(layer: Array, sigma: float) -> Array:
    reach = int(2.5 * sigma) + 1
    return cv2.GaussianBlur(wrapped(layer, reach), (2 * reach + 1,) * 2, sigma)[reach:-reach, reach:-reach]


def to_layer(values: Array, gain: float = 32, level: float = 128) -> Array:
    return cv2.addWeighted(values, gain, values, 0, level, dtype=cv2.CV_8U)


def spectral(rng: Rng, columns: int, rows: int, slope: float, stretch: float = 1) -> Array:
    """Float noise of unit variance whose amplitude falls as frequency to the power `slope`."""
    frequency = np.hypot(
        np.fft.rfftfreq(columns, 1 / columns) * stretch, np.fft.fftfreq(rows, 1 / rows)[:, None]
    )
    frequency[0, 0] = np.inf
    amplitude = np.maximum(frequency, 2).astype(np.float32) ** -slope
    waves = rng.standard_normal((*amplitude.shape, 2), np.float32).view(np.complex64)[..., 0] * amplitude
    values = np.fft.irfft2(waves, (rows, columns))
    return (values / values.std()).astype(np.float32)


def clouds(rng: Rng, columns: int = 160, rows: int = 160, slope: float = 1.2, stretch: float = 1) -> Array:
    """Noise with detail at every scale, `stretch` times as long as it is high."""
    return enlarged(to_layer(spectral(rng, columns, rows, slope, stretch)))


def grain(rng: Rng, columns: int = SIZE, rows: int = SIZE) -> Array:
    """Noise with detail at one scale."""
    first, second = np.frombuffer(rng.bytes(2 * rows * columns), np.uint8).reshape(2, rows, columns)
    if columns == rows == SIZE:
        return cv2.addWeighted(first, 0.31, second, 0.31, 49)
    return enlarged(cv2.addWeighted(first, 0.42, second, 0.42, 21))


def mix(*parts: tuple[Array, float]) -> Array:
    """The weighted sum of two or more layers' departures from 128."""
    (total, share), *rest = parts
    for layer, weight in rest:
        total, share = cv2.addWeighted(total, share, layer, weight, 128 * (1 - share - weight)), 1
    return total


def curve(layer: Array, inputs: Sequence[float], outputs: Sequence[float]) -> Array:
    return cv2.LUT(layer, np.interp(np.arange(256), inputs, outputs).round().clip(0, 255).astype(np.uint8))


def ramp(layer: Array, dark: Colour, middle: Colour, light: Colour) -> Array:
    """RGB that runs through three colours as the layer runs from 0 to 255."""
    return cv2.merge(
        [curve(layer, (0, 128, 255), levels) for levels in zip(dark, middle, light, strict=True)]
    )


def dyed(layer: Array, colour: Colour) -> Array:
    """RGB of one colour, as bright as the layer says."""
    return ramp(layer, (0, 0, 0), colour, [2 * level for level in colour])


def shaded(pixels: Array, layer: Array) -> Array:
    return cv2.multiply(pixels, cv2.cvtColor(layer, cv2.COLOR_GRAY2RGB), scale=1 / 128)


def relief(height: Array, strength: float = 1) -> Array:
    """How a height map looks under slanting light."""
    return cv2.addWeighted(height, strength, np.roll(height, (2, 1), (0, 1)), -strength, 128)


def displaced(pixels: Array, dx: Array, dy: Array, interpolation: int = cv2.INTER_LINEAR) -> Array:
    """Pixels moved by two small float maps, in pixels."""
    steps = np.arange(SIZE, dtype=np.float32)
    x, y = enlarged(dx) + steps, enlarged(dy) + steps[:, None]
    return cv2.remap(pixels, x, y, interpolation, borderMode=cv2.BORDER_WRAP)


def varied(rng: Rng, colour: Colour, by: float = 0.04) -> list[float]:
    """Nearly the same colour: lighter or darker, warmer or cooler."""
    return (
        (np.array(colour) * np.exp(rng.normal(0, by) + rng.normal(0, by / 3) * np.array([1, 0, -1])))
        .clip(0, 255)
        .tolist()
    )


def one_of(rng: Rng, colours: Sequence[Colour]) -> list[float]:
    return varied(rng, colours[int(rng.integers(len(colours)))])


def copies(points: Array) -> Iterator[Array]:
    """A shape at each of its places that touch the tile, in sixteenths of a pixel as OpenCV draws them."""
    (left, top), (right, bottom) = (points.min(axis=0) - 8) // SIZE, (points.max(axis=0) + 8) // SIZE
    for x in range(int(left), int(right) + 1):
        for y in range(int(top), int(bottom) + 1):
            yield ((points - (x * SIZE, y * SIZE)) * 16).astype(np.int32)


def strokes(rng: Rng, count: int, length: float, bend: float, levels: tuple[int, int]) -> Array:
    """Thin wandering lines on a flat layer: scratches, fibres or cracks."""
    layer = np.full((SIZE, SIZE), 128, np.uint8)
    angles = rng.uniform(0, 2 * np.pi, (count, 1)) + rng.normal(0, bend, (count, 16)).cumsum(axis=1)
    steps = np.stack([np.cos(angles), np.sin(angles)], -1) * rng.exponential(length / 16, (count, 1, 1))
    paths = rng.uniform(0, SIZE, (count, 1, 2)) + steps.cumsum(axis=1)
    for path, level in zip(paths, rng.integers(*levels, count).tolist(), strict=True):
        cv2.polylines(layer, list(copies(path)), False, level, 1, cv2.LINE_AA, 4)
    return layer


def cells(rng: Rng, spacing: float, size: int = SIZE // 2) -> tuple[Array, Array]:
    """Irregular cells: each pixel's distance from the middle of its cell, and a random level for the cell."""
    count, margin = int((size / spacing) ** 2), int(3 * spacing)
    seeds = np.zeros((size, size), np.uint8)
    seeds[rng.integers(size, size=count), rng.integers(size, size=count)] = rng.integers(1, 256, count)
    seeds = wrapped(seeds, margin)
    distance, labels = cv2.distanceTransformWithLabels(
        (seeds == 0).view(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
    )
    inner = np.s_[margin:-margin, margin:-margin]
    return to_layer(distance[inner], 200 / spacing, 0), seeds[seeds > 0].take(labels[inner] - 1)
