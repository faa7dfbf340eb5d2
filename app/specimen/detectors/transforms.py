"""From an image file to the pixels that a network sees. Training and scoring both come through here."""

import io
from pathlib import Path
from typing import cast

import cv2
import numpy as np
from PIL import Image

from specimen.core import images
from specimen.core.errors import InputError
from specimen.core.geometry import Array, Box, between, frame, project, translation, warp
from specimen.core.images import open_image
from specimen.detectors.interface import Probe
from specimen.detectors.record import Interpolation, Preprocessing
from specimen.scenes.card import find_card
from specimen.scenes.quads import own_size

MAP_SIDE = 256
_SENT_AS_THEY_ARE = ("JPEG", "PNG", "WEBP", "TIFF", "BMP")
_END_OF_JPEG = b"\xff\xd9"


class _File(io.BytesIO):
    name = "image"


def image_format(data: bytes) -> str | None:
    """Such as JPEG or PNG, by the header alone."""
    header = _header(data)
    if header is None:
        return None
    return "JPEG" if header.format == "MPO" else header.format


def decode(data: bytes) -> Array | None:
    """Upright RGB pixels at full size: decoding at a smaller scale would erase traces of compression."""
    header = _header(data)
    if header is None or header.width * header.height > images.MAX_PIXELS:
        return None
    # OpenCV takes half the time, but would fill in a file that is cut short.
    plain = header.mode == "RGB" and not images.profile_transform(header.info.get("icc_profile"), "RGB")
    if header.format == "JPEG" and plain and data.endswith(_END_OF_JPEG):
        return cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR_RGB)
    try:
        return images.read_rgb(cast(Path, _File(data)))
    except InputError:
        return None


def as_upload(data: bytes) -> tuple[str, bytes, str] | None:
    """The name, content and media type to send to a service; None if the file cannot be read.

    The file's own name could tell its class. Few services take a format such as HEIC or PDF, so those go
    as a PNG of the pixels that our own detectors see.
    """
    kind = image_format(data)
    if kind in _SENT_AS_THEY_ARE:
        return f"image.{'jpg' if kind == 'JPEG' else kind.lower()}", data, f"image/{kind.lower()}"
    if (pixels := decode(data)) is None:
        return None
    return "image.png", cv2.imencode(".png", pixels[..., ::-1])[1].tobytes(), "image/png"


def prepare(probe: Probe, steps: Preprocessing) -> Array | None:
    """The network's input as uint8, before normalising; None if the file cannot be read."""
    pixels = decode(probe.data)
    return None if pixels is None else transform(pixels, steps)


def seen(pixels: Array, steps: Preprocessing) -> Array:
    """The quad of the image that the network sees: the card, if it rectifies and finds one."""
    quad = find_card(pixels) if steps.rectify else frame(pixels).quad
    if not steps.keep_aspect:
        return quad
    whole = Box(0, 0, *own_size(quad))
    scale = min(np.divide(whole.size, steps.size))
    width, height = (max(1, round(scale * side)) for side in steps.size)
    middle = Box((whole.width - width) // 2, (whole.height - height) // 2, width, height)
    return project(between(whole.quad, quad), middle.quad)


def transform(pixels: Array, steps: Preprocessing, corners: Array | None = None) -> Array:
    """A caller that has `seen(pixels, steps)` already passes it as `corners`."""
    corners = seen(pixels, steps) if corners is None else corners
    if steps.resave_quality:
        pixels = images.decode(images.encode_jpeg(pixels, steps.resave_quality))
    if not np.array_equal(corners, frame(pixels).quad):
        # The other filters average, so they start from the document at its own resolution.
        size = steps.size if steps.interpolation == "opencv-linear" else own_size(corners)
        pixels = warp(pixels, between(corners, Box(0, 0, *size).quad), Box(0, 0, *size))
    pixels = _resized(pixels, steps.size, steps.interpolation)
    if steps.mask:
        inside = pixels[frame(pixels).padded(-steps.mask).slices]
        pixels = np.pad(inside, ((steps.mask,) * 2, (steps.mask,) * 2, (0, 0)))
    pixels = pixels[_kept(steps).slices]
    return pixels[..., ::-1] if steps.channels == "bgr" else pixels


def over_image(
    heat: Array, pixels: Array, corners: Array, steps: Preprocessing, side: int = MAP_SIDE
) -> Array:
    """A map over the network's input, laid over the whole image at reduced size; 0 where it saw nothing."""
    whole, kept = frame(pixels), _kept(steps)
    scale = min(1, side / max(whole.size))
    reduced = Box(0, 0, max(1, round(whole.width * scale)), max(1, round(whole.height * scale)))
    to_image = between(Box(0, 0, *steps.size).quad, corners)
    homography = between(whole.quad, reduced.quad) @ to_image @ translation(kept.x, kept.y)
    return warp(cv2.resize(heat.astype(np.float32), kept.size), homography, reduced).clip(0, 1)


def _header(data: bytes) -> Image.Image | None:
    try:
        return open_image(io.BytesIO(data))
    except images.UNREADABLE:
        return None


def _kept(steps: Preprocessing) -> Box:
    width, height = steps.input_size
    return Box((steps.size[0] - width) // 2, (steps.size[1] - height) // 2, width, height)


def _resized(pixels: Array, size: tuple[int, int], interpolation: Interpolation) -> Array:
    if interpolation.startswith("opencv"):
        flag = cv2.INTER_AREA if interpolation == "opencv-area" else cv2.INTER_LINEAR
        return cv2.resize(pixels, size, interpolation=flag)
    kind = Image.Resampling.BICUBIC if interpolation == "pillow-bicubic" else Image.Resampling.BILINEAR
    return np.asarray(Image.fromarray(pixels).resize(size, kind))
