"""Measures what a device did to known artwork, from the spectra of small tiles."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft
from scipy.optimize import least_squares

from specimen.core.alignment import Design, rectify
from specimen.core.geometry import Array, bounds, frame, project, warp
from specimen.core.pixels import reach

_TILES = (20, 900)
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
_NOISE_BAND, _BLOTCH_BAND = (0.11, 0.24), (0.03, 0.09)
"""Cycles per pixel: above blotches of colour, and below what JPEG throws away."""
_SIGMAS = np.linspace(0.2, 8, 391)


@dataclass(frozen=True)
class Response:
    """Blur is a variance, in which small amounts add up."""

    blur: float
    sharpening: float
    motion: tuple[float, float]
    """The smear's squared length, times the cosine and the sine of twice its angle."""
    contrast: float
    noise: float
    """A variance, before sharpening."""
    shot_noise: float
    """The same at mid grey, if noise grows with the signal."""
    colour_noise: float
    gains: tuple[float, float, float]


@dataclass(frozen=True)
class Tiles:
    """Where an image shows only artwork, and that artwork as a perfect device would show it."""

    theirs: Array
    ours: Array

    @classmethod
    def of(cls, pixels: Array, homography: Array, artwork: Design) -> "Tiles | None":
        region = bounds(project(homography, frame(artwork.pixels).quad)).intersection(frame(pixels))
        ideal = rectify(artwork.pixels, np.linalg.inv(homography), region)
        static = cv2.integral((warp(artwork.static, homography, region) < 255).view(np.uint8))
        for side in (32, 16):
            covered = (
                static[side:, side:] - static[:-side, side:] - static[side:, :-side] + static[:-side, :-side]
            )
            places = np.argwhere(covered[:: side // 2, :: side // 2] == 0) * (side // 2)
            if len(places) >= _TILES[0]:
                y, x = places[:: -(-len(places) // _TILES[1])].T
                windows = (
                    sliding_window_view(p, (side, side), (0, 1)) for p in (pixels[region.slices], ideal)
                )
                return cls(*(window[y, x].astype(np.float32) for window in windows))
        return None

    def response(self, sharpener: int, moves: bool) -> Response:
        """`sharpener` is the width of the device's unsharp mask, or 0 if it has none."""
        side = self.ours.shape[-1]
        across, down = np.meshgrid(fft.rfftfreq(side), fft.fftfreq(side))
        radius = np.hypot(across, down)
        gains = (self.theirs.mean(axis=(2, 3)) + 1) / (self.ours.mean(axis=(2, 3)) + 1)
        lit = self.ours * gains[..., None, None]
        theirs, ours = (np.tensordot(_LUMA, tiles, (0, 1)) for tiles in (self.theirs, lit))
        level = theirs.mean(axis=(1, 2))
        theirs, ours = _spectra(theirs), _spectra(ours)
        detail, kept = _power(ours).mean(axis=(1, 2)), np.ones(len(ours), bool)
        for _ in range(3):  # each time without the tiles that glare, a finger or wear has changed
            energy = _power(ours[kept]).sum(axis=0) + 1
            transfer = (theirs[kept] * ours[kept].conj()).sum(axis=0) / energy
            left = _power(theirs - transfer * ours)
            missed = left.mean(axis=(1, 2))
            kept = missed < 3 * np.median(missed) + 0.01 * detail + 1e-6

        def passed(values: Array) -> Array:
            blur, contrast, sharpening, *motion = values
            length, angle = np.hypot(*motion) ** 0.5, np.arctan2(motion[1], motion[0]) / 2
            smear = np.abs(np.sinc(length * (across * np.cos(angle) + down * np.sin(angle))))
            return contrast * _gaussian(blur, across) * _gaussian(blur, down) * smear * sharpened(sharpening)

        def sharpened(amount: float) -> Array:
            return 1 + amount * (1 - (np.cos(np.pi * across) * np.cos(np.pi * down)) ** max(sharpener - 1, 0))

        used, weights = (radius > 0.04) & (radius < 0.42), energy**0.4
        start, low, high = np.array(
            [[0.4, 0, 50], [1, 0.3, 2], [0.3, -0.8, 4], [0.5, -600, 600], [0.5, -600, 600]]
        ).T
        free = np.array([True, True, sharpener > 0, moves, moves])

        def filled(values: Array) -> Array:
            whole = np.zeros(len(free))
            whole[free] = values
            return whole

        def misses(values: Array) -> Array:
            return ((passed(filled(values)) - np.abs(transfer)) * weights)[used]

        found = filled(least_squares(misses, start[free], bounds=(low[free], high[free]), max_nfev=40).x)
        # Noise shows best where the artwork is calm.
        calm = detail <= np.percentile(detail, 60)
        noise = (left / sharpened(found[2]) ** 2)[:, _between(radius, _NOISE_BAND)].mean(axis=1)
        hue = _power(_spectra((self.theirs - lit)[:, 0] - (self.theirs - lit)[:, 1]))
        blotches = hue[:, _between(radius, _BLOTCH_BAND)].mean(axis=1) * (128 / (level + 1)) ** 2
        return Response(
            blur=found[0],
            sharpening=found[2],
            motion=(found[3], found[4]),
            contrast=found[1],
            noise=_typical(noise[calm]),
            shot_noise=_typical((noise / (0.2 + 0.8 * level / 128))[calm]),
            # Two channels, each with blotches of 36 pixels, of which this band passes about a third.
            colour_noise=_typical(blotches[calm]) / 24,
            gains=tuple(np.median(gains, axis=0).tolist()),
        )


def sigma_of(variance: float) -> float:
    """The width to ask of `blur`, whose kernel is narrower than its name where that is under a pixel."""
    return float(np.interp(variance, _variances(), _SIGMAS))


@cache
def _variances() -> Array:
    return np.array([weights @ places**2 for places, weights in map(_kernel, _SIGMAS)])


def _kernel(sigma: float) -> tuple[Array, Array]:
    places = np.arange(-reach(sigma) - 1, reach(sigma) + 2)
    weights = np.exp(-0.5 * (places / sigma) ** 2)
    return places, weights / weights.sum()


def _gaussian(variance: float, frequencies: Array) -> Array:
    places, weights = _kernel(sigma_of(variance))
    return np.cos(2 * np.pi * frequencies[..., None] * places) @ weights


def _spectra(tiles: Array) -> Array:
    """Scaled so that white noise has its variance as the power at every frequency."""
    line = np.hanning(tiles.shape[-1] + 2)[1:-1].astype(np.float32)
    window = np.outer(line, line) / (line @ line)
    mean = (tiles * window).sum(axis=(1, 2), keepdims=True) / window.sum()
    return fft.rfft2((tiles - mean) * window)


def _power(spectra: Array) -> Array:
    return spectra.real**2 + spectra.imag**2


def _between(radius: Array, band: tuple[float, float]) -> Array:
    return (radius >= band[0]) & (radius <= band[1])


def _typical(values: Array) -> float:
    """The mean without the highest fifth."""
    return float(np.sort(values)[: max(1, len(values) * 4 // 5)].mean())
