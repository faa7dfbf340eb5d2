"""From the light that reaches a phone to its pixels: gain, blur, noise, and the phone's own processing."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from specimen.capture.noise import grain, random_bytes
from specimen.core.geometry import Array, frame
from specimen.core.images import encode_jpeg
from specimen.core.pixels import LEVELS, as_uint8, blur, grey, three

_UNIT = 160
"""What stands for a gain of 1 in a uint8 map."""
_BLOTCH = 6
"""Pixels across a blotch of colour noise."""
_READ_NOISE = 0.2
"""Its share of the variance at mid grey; the rest is shot noise."""
_STRONGEST_SMOOTHED, _STRONGEST_HALO = 16, 60  # levels


def expose(pixels: Array, gain: Array, colour_noise: float, rng: np.random.Generator) -> None:
    """Multiplies by a small gain map, in place. Colour noise rides on the map, since it is coarse too."""
    size = frame(pixels).size
    coarse = max(2, size[0] // _BLOTCH), max(2, size[1] // _BLOTCH)
    smooth = cv2.resize(gain * _UNIT, coarse)
    # Even without colour noise, a little of it dithers the steps of the map away.
    spread = max(colour_noise * _UNIT / 128 * 12**0.5, 1) / 256
    rough = cv2.addWeighted(
        smooth, 1, random_bytes(rng, *smooth.shape), spread, -127.5 * spread, dtype=cv2.CV_8U
    )
    cv2.multiply(pixels, cv2.resize(rough, size), dst=pixels, scale=1 / _UNIT)


def smear(pixels: Array, defocus: float, length: float, angle: float) -> Array:
    pixels = blur(pixels, defocus)
    if length < 0.5:
        return pixels
    half = int(length / 2) + 1
    y, x = np.mgrid[-half : half + 1, -half : half + 1]
    cos, sin = np.cos(np.radians(angle)), np.sin(np.radians(angle))
    kernel = np.clip(1 - np.abs(y * cos - x * sin), 0, 1) * np.clip(
        length / 2 + 0.5 - np.abs(x * cos + y * sin), 0, 1
    )
    return cv2.filter2D(
        pixels, -1, (kernel / kernel.sum()).astype(np.float32), borderType=cv2.BORDER_REPLICATE
    )


@dataclass(frozen=True)
class Processing:
    """What a phone does to its sensor's picture; by default, nothing."""

    denoise: float = 0
    sharpening: float = 0
    halo: float = 1
    contrast: float = 0
    haze: float = 0
    saturation: float = 1
    compression: float = 0


UNPROCESSED = Processing()


def develop(pixels: Array, noise: float, phone: Processing, rng: np.random.Generator) -> None:
    """Adds noise, then denoises, sharpens, maps tones and compresses, in place.

    Like a phone, it does all this to brightness alone.
    """
    if not noise and replace(phone, halo=1) == UNPROCESSED:
        return
    clean = luma = grey(pixels)
    if noise:
        sd = np.sqrt(_READ_NOISE + (1 - _READ_NOISE) * LEVELS / 128)
        speckle = cv2.multiply(
            grain(rng, frame(pixels).size, 32),
            cv2.LUT(clean, as_uint8(sd * 64).view(np.int8)),
            scale=noise / (32 * 64),
        )
        luma = cv2.addWeighted(clean, 1, speckle.view(np.uint8) ^ 128, 1, -128)
    if phone.denoise or phone.sharpening:
        faint = min(phone.denoise * (8 + 2 * noise), _STRONGEST_SMOOTHED)
        luma = with_detail(luma, phone.halo, faint, phone.sharpening)
    if phone.contrast or phone.haze:
        luma = cv2.LUT(luma, _tone_curve(phone.contrast, phone.haze))
    if phone.compression >= 1:
        luma = _as_video(luma, round(phone.compression))
    zero = round(128 * min(phone.saturation, 1.6))  # leaves a uint8 the most room either way
    change = cv2.addWeighted(luma, 1, clean, -phone.saturation, zero)
    cv2.addWeighted(pixels, phone.saturation, three(change), 1, -zero, dst=pixels)


def with_detail(pixels: Array, radius: float, faint: float, sharpening: float = 0) -> Array:
    """Fine detail of less than about `faint` levels is smoothed away, and the rest gains halos."""
    detail = LEVELS - 128
    kept = detail * (1 - 0.9 * np.exp(-((detail / faint) ** 2))) if faint else detail
    kept = kept + _STRONGEST_HALO * np.tanh(sharpening * kept / _STRONGEST_HALO)
    found = cv2.addWeighted(pixels, 1, blur(pixels, radius), -1, 128)
    return cv2.addWeighted(pixels, 1, cv2.LUT(found, as_uint8(kept - detail + 128)), 1, -128)


def _tone_curve(contrast: float, haze: float) -> Array:
    """Steeper in the middle, and clipped at both ends; haze then lifts the blacks."""
    level = (LEVELS / 255) ** (1 - 0.18 * contrast)
    level += 0.6 * contrast * (level**2 * (3 - 2 * level) - level)
    level = (level * (1 + 0.06 * contrast) - 0.03 * contrast).clip(0, 1)
    return as_uint8(255 * (level + haze * (1 - level) ** 2))


def _as_video(luma: Array, step: int) -> Array:
    """A video codec quantises the cosines of each block evenly, so that faint blocks go flat."""
    file = encode_jpeg(luma, 50, tables=[[min(step, 8), *[step] * 63]])
    decoded = cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_GRAYSCALE)
    assert decoded is not None
    return decoded
