"""Reads users' image files, and encodes ours. Pixels are RGB uint8."""

import io
import struct
import zlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import IO

import cv2
import numpy as np
from imagecodecs import jpeg8_encode
from PIL import Image, ImageOps, JpegImagePlugin

from specimen.core.errors import InputError, TooLargeError
from specimen.core.geometry import Array

IMAGE_SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".webp", ".tif", ".tiff", ".bmp"})
MAX_PIXELS = 80_000_000

XMP = (
    b'<?xpacket begin="\xef\xbb\xbf" id="W5M0MpCehiHzreSzNTczkc9d"?>'
    b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    b'<rdf:Description rdf:about="" xmlns:Iptc4xmpExt="http://iptc.org/std/Iptc4xmpExt/2008-02-29/">'
    b"<Iptc4xmpExt:DigitalSourceType>http://cv.iptc.org/newscodes/digitalsourcetype/compositeSynthetic"
    b'</Iptc4xmpExt:DigitalSourceType></rdf:Description></rdf:RDF></x:xmpmeta><?xpacket end="r"?>'
)
_XMP_NAME = b"http://ns.adobe.com/xap/1.0/\0"
_XMP_SEGMENT = b"\xff\xe1" + struct.pack(">H", 2 + len(_XMP_NAME + XMP)) + _XMP_NAME + XMP
_JFIF_DENSITY, _JFIF_END = 13, 20
_PNG_HEADER_END = 33  # the signature and the IHDR chunk


def image_files(folder: Path) -> list[Path]:
    """Every image below a folder, in a fixed order, without hidden files and folders."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in IMAGE_SUFFIXES
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )


def open_image(file: Path | IO[bytes]) -> Image.Image:
    """By its header alone. EXIF that cannot be parsed is dropped, as viewers drop it."""
    image = Image.open(file, formats=["JPEG", "PNG", "WEBP", "TIFF", "BMP"])
    try:
        Image.Exif().load(image.info.get("exif", b""))
    except (SyntaxError, struct.error):
        del image.info["exif"]
    return image


def read_rgba(path: Path) -> Array:
    """An image file, upright, as 8-bit RGBA."""
    try:
        with open_image(path) as file:
            if file.width * file.height > MAX_PIXELS:
                raise TooLargeError(f"{path.name} has more than {MAX_PIXELS:,} pixels; scale it down")
            image = ImageOps.exif_transpose(file)
            if image.mode.startswith("I"):  # Pillow clips 16-bit grey instead of scaling it
                image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
            return np.array(image.convert("RGBA"))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"{path.name} cannot be read as an image") from error


def read_rgb(path: Path) -> Array:
    """An image file, upright, as RGB; what is transparent lies on white."""
    rgba = read_rgba(path)
    if rgba[..., 3].min() < 255:
        image = Image.fromarray(rgba)
        rgba = np.asarray(Image.alpha_composite(Image.new("RGBA", image.size, "white"), image))
    return cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB)


def encode_jpeg(
    pixels: Array,
    quality: int = 90,
    subsampling: str = "4:2:0",
    tables: Sequence[Sequence[int]] | None = None,
    dpi: float | None = None,
) -> bytes:
    """A JPEG file, marked as synthetic. Given tables are scaled by `quality`; 50 leaves them as they are."""
    if tables:  # only Pillow takes tables; it is a fifth slower
        buffer = io.BytesIO()
        Image.fromarray(pixels).save(buffer, "JPEG", quality=quality, subsampling=subsampling, qtables=tables)
        file = buffer.getvalue()
    else:  # libjpeg's very bytes: detectors notice the rounding of an encoder with a quicker transform
        layout = subsampling.replace(":", "") if pixels.ndim == 3 else "444"
        file = bytes(jpeg8_encode(np.ascontiguousarray(pixels), quality, subsampling=layout, optimize=False))
    density = struct.pack(">BHH2x", bool(dpi), *(round(dpi or 1),) * 2)
    return b"".join((file[:_JFIF_DENSITY], density, _XMP_SEGMENT, memoryview(file)[_JFIF_END:]))


def jpeg_settings(image: JpegImagePlugin.JpegImageFile) -> tuple[int, str | None, list[int] | None]:
    """The nearest standard quality, the subsampling if it is a usual one, and the steps if not standard."""
    steps = _steps(image)
    misses = np.abs(_standard_steps()[:, : len(steps)] - steps).sum(axis=1)
    subsampling = {0: "4:4:4", 1: "4:2:2", 2: "4:2:0"}.get(JpegImagePlugin.get_sampling(image))
    return int(misses.argmin()) + 1, subsampling, steps if misses.min() else None


def _steps(image: JpegImagePlugin.JpegImageFile) -> list[int]:
    """Of brightness, and then of colour if there is any."""
    tables = [image.quantization.get(table, [1] * 64) for *_, table in image.layer[:2]]
    return [min(max(step, 1), 255) for table in tables for step in table]


@cache
def _standard_steps() -> Array:
    files = (io.BytesIO(encode_jpeg(np.zeros((8, 8, 3), np.uint8), quality)) for quality in range(1, 101))
    return np.array([_steps(JpegImagePlugin.JpegImageFile(file)) for file in files])


def encode_png(pixels: Array, dpi: float | None = None) -> bytes:
    """A PNG file of grey, RGB or RGBA pixels, marked as synthetic."""
    if pixels.ndim == 3:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR if pixels.shape[2] == 3 else cv2.COLOR_RGBA2BGRA)
    file = cv2.imencode(".png", pixels)[1].tobytes()  # six times Pillow's speed, but it writes no XMP
    chunks = _png_chunk(b"iTXt", b"XML:com.adobe.xmp\0\0\0\0\0" + XMP)
    if dpi:
        per_metre = round(dpi / 0.0254)
        chunks += _png_chunk(b"pHYs", struct.pack(">IIB", per_metre, per_metre, 1))
    return file[:_PNG_HEADER_END] + chunks + file[_PNG_HEADER_END:]


def decode(file: bytes) -> Array:
    """The RGB pixels of a file that we encoded."""
    pixels = cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_COLOR_RGB)
    if pixels is None:
        raise ValueError("not an image")
    return pixels


def _png_chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def write_picture(path: Path, pixels: Array) -> None:
    """A JPEG or a PNG, by the file's suffix."""
    if path.suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise InputError(f"{path.name} should end in .png or .jpg")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encode_png(pixels) if path.suffix.lower() == ".png" else encode_jpeg(pixels, 88))
