"""Changes an image in one way, to see whether a detector's verdict follows. Nothing is written to disk."""

import io
from dataclasses import replace
from typing import Any

import numpy as np
from PIL import Image, ImageOps, JpegImagePlugin

from specimen.core.geometry import Array, Box, between, bounds, frame, project, warp
from specimen.core.images import encode_jpeg, open_image
from specimen.datasets import Notes
from specimen.detectors import Probe
from specimen.detectors.transforms import decode
from specimen.render.legend import print_legend
from specimen.scenes.quads import own_size
from specimen.template.legend import LONG_TEXT, MIN_PORTRAIT_WIDTH, SHORT_TEXT, long_box, short_box

_PORTRAITS = ("portrait", "photo", "face")
_SMALLEST, _LARGEST = 200, 4000


def resaved(probe: Probe, quality: int, generated: bool) -> Probe:
    """As JPEG 4:2:0. Only a generated image is marked as synthetic, since a detector may read the mark."""
    if (pixels := decode(probe.data)) is None:
        return probe
    if generated:
        return replace(probe, data=encode_jpeg(pixels, quality))
    return replace(probe, data=_saved(pixels, "JPEG", quality=quality, subsampling="4:2:0"))


def with_legends(probe: Probe, notes: Notes) -> Probe:
    """With the legends that a generated card has, and saved as the file was, so that little else changes."""
    if (pixels := decode(probe.data)) is None:
        return probe
    marked = _print_legends(pixels, notes)
    with open_image(io.BytesIO(probe.data)) as file:
        if not isinstance(file, JpegImagePlugin.JpegImageFile):
            return replace(probe, data=_saved(marked, "PNG"))
        settings = {"qtables": file.quantization, "subsampling": JpegImagePlugin.get_sampling(file)}
        return replace(
            probe, data=_saved(marked, "JPEG", exif=ImageOps.exif_transpose(file).getexif(), **settings)
        )


def _print_legends(pixels: Array, notes: Notes) -> Array:
    """Without corners, the whole image is taken for the card."""
    whole = frame(pixels)
    given = notes.document_quad
    quad = given if given is not None and np.shape(given) == (4, 2) else whole.quad
    card = Box(0, 0, *own_size(quad, _SMALLEST, _LARGEST))
    layer, cover = np.zeros((card.height, card.width, 3), np.uint8), np.zeros(card.size[::-1], np.float32)
    plates = {LONG_TEXT: long_box(card.size, None)}
    faces = [region for name in _PORTRAITS if (region := notes.fields.get(name))]
    faces += (region for region in notes.fields.values() if region.kind == "portrait")
    if faces:
        face = bounds(project(between(quad, card.quad), faces[0].quad))
        width = min(card.width, max(face.width, round(MIN_PORTRAIT_WIDTH * card.height)))
        plates[SHORT_TEXT] = short_box(card.size, face._replace(width=width))
    for text, box in plates.items():
        cover[print_legend(layer, text, box).box.slices] = 1
    onto = between(card.quad, quad)
    kept = pixels * (1 - warp(cover, onto, whole))[..., None]
    return (kept + warp(layer, onto, whole)).round().clip(0, 255).astype(np.uint8)


def _saved(pixels: Array, format: str, **settings: Any) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, format, **settings)
    return file.getvalue()
