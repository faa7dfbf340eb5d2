"""Reads users' image files, and encodes ours. Pixels are RGB uint8."""

import io
import struct
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import IO

import cv2
import numpy as np
from imagecodecs import jpeg8_encode
from PIL import ExifTags, Image, ImageCms, ImageOps, JpegImagePlugin, TiffImagePlugin, UnidentifiedImageError

from specimen.core.deep_samples import FloatTiffFile, eight_bit
from specimen.core.errors import InputError, TooLargeError
from specimen.core.files import read_limited
from specimen.core.geometry import Array, Box, Size, between

IMAGE_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".jif", ".mpo", ".png", ".webp", ".heic", ".heif", ".hif", ".avif"}
    | {".tif", ".tiff", ".bmp", ".gif", ".jp2", ".pnm", ".ppm", ".pgm", ".pbm", ".pdf"}
)
FORMATS_READ = "JPEG, PNG, HEIC, AVIF, WebP, TIFF, BMP, GIF, JPEG 2000, PNM or PDF"
UNREADABLE = (OSError, ValueError, SyntaxError, EOFError, RuntimeError, Image.DecompressionBombError)
"""What the decoders raise for a damaged file."""
_PILLOW_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "JPEG2000", "PPM", "AVIF")
_MAX_BYTES = 512 * 2**20
# For each EXIF orientation, where the stored corners lie in the upright image, clockwise from the top left.
_CORNERS = {
    1: (0, 1, 2, 3),
    2: (1, 0, 3, 2),
    3: (2, 3, 0, 1),
    4: (3, 2, 1, 0),
    5: (0, 3, 2, 1),
    6: (1, 2, 3, 0),
    7: (2, 1, 0, 3),
    8: (3, 0, 1, 2),
}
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


@dataclass(frozen=True)
class Orientation:
    """How an image's stored pixels lie, against the upright image that we read."""

    stored: Size
    upright: Size
    turn: Array
    """From the stored frame to the upright one."""

    def for_points(self, points: Array) -> Array:
        """For points in an unknown frame: the turn if they fit only the stored one, and else no change."""
        reach = points.max(axis=0)
        only_stored = (reach <= self.stored).all() and (reach > np.multiply(self.upright, 1.05)).any()
        return self.turn if only_stored else np.eye(3)


def image_files(folder: Path) -> list[Path]:
    """Every picture below a folder, in a fixed order, without hidden files and folders.

    Among portraits, scenes or textures, a PDF is a licence or a paper.
    """
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in IMAGE_SUFFIXES - {".pdf"}
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )


def open_image(file: Path | IO[bytes]) -> Image.Image:
    """By its header alone. EXIF that cannot be parsed is dropped, as viewers drop it."""
    try:
        image: Image.Image = Image.open(file, formats=_PILLOW_FORMATS)
    except UnidentifiedImageError:
        image = _open_other(file)
    try:
        Image.Exif().load(image.info.get("exif") or b"")
    except (SyntaxError, struct.error):
        del image.info["exif"]
    return image


def _open_other(file: Path | IO[bytes]) -> Image.Image:
    """What Pillow does not read by itself. The readers load on first use, and change nothing in Pillow."""
    if isinstance(file, Path):
        file = io.BytesIO(read_limited(file, min(file.stat().st_size, _MAX_BYTES)))
    file.seek(0)
    start = file.read(1024)
    file.seek(0)
    if start[4:8] == b"ftyp":
        from pi_heif import HeifImageFile

        return HeifImageFile(file)
    if start[:2] in (b"II", b"MM"):
        return FloatTiffFile(file)
    if b"%PDF-" in start:
        from specimen.core.pdf import PdfImageFile

        return PdfImageFile(file)
    raise UnidentifiedImageError("not an image")


def orientation_of(path: Path) -> Orientation | None:
    """None if the file cannot be read."""
    try:
        with open_image(path) as image:
            # Asking a PNG for EXIF that its header lacks would decode it.
            exif = image.getexif() if "exif" in image.info or image.format == "TIFF" else Image.Exif()
            code, size = exif.get(ExifTags.Base.Orientation), image.size
            upright_already = isinstance(image, TiffImagePlugin.TiffImageFile)
    except UNREADABLE:
        return None
    turned = (size[1], size[0]) if code in (5, 6, 7, 8) else size
    stored, upright = (turned, size) if upright_already else (size, turned)
    corners = Box(0, 0, *upright).quad[list(_CORNERS.get(code or 1, _CORNERS[1]))]
    return Orientation(stored, upright, between(Box(0, 0, *stored).quad, corners).round(6))


def page_count(path: Path) -> int:
    """Of a PDF or a TIFF, of which we read the first page; 1 if the file cannot be read."""
    try:
        with open_image(path) as image:
            return getattr(image, "n_frames", 1)
    except (*UNREADABLE, TypeError):
        return 1


def read_rgba(path: Path) -> Array:
    """An image file, upright, as 8-bit sRGB with alpha."""
    try:
        with open_image(path) as file:
            if file.width * file.height > MAX_PIXELS:
                raise TooLargeError(f"{path.name} has more than {MAX_PIXELS:,} pixels; scale it down")
            image, profile = ImageOps.exif_transpose(file), file.info.get("icc_profile")
            if image.mode[0] in "IF":  # Pillow clips these instead of scaling them
                image = eight_bit(np.asarray(image))
            rgba = np.array(image.convert("RGBA"))
            mode = {"CMYK": "CMYK", "L": "L", "LA": "L", "1": "L"}.get(image.mode, "RGB")
            if to_srgb := profile_transform(profile, mode):
                rgba[..., :3] = to_srgb.apply(image.convert(mode))
            return rgba
    except UNREADABLE as error:
        raise InputError(f"{path.name} cannot be read as an image") from error


@lru_cache(16)
def profile_transform(profile: bytes | None, mode: str) -> ImageCms.ImageCmsTransform | None:
    """From an ICC profile to sRGB. None where it changes nothing, or is damaged: viewers then ignore it."""
    if not isinstance(profile, bytes):
        return None
    try:
        source, srgb = ImageCms.getOpenProfile(io.BytesIO(profile)), ImageCms.createProfile("sRGB")
        transform = ImageCms.buildTransform(source, srgb, mode, "RGB", flags=ImageCms.Flags.NOCACHE)
    except ImageCms.PyCMSError:
        return None
    colours = Image.fromarray(np.mgrid[:256:51, :256:51, :256:51].T.reshape(6, 36, 3).astype(np.uint8))
    before = colours.convert(mode)
    change = np.asarray(transform.apply(before), int) - np.asarray(before.convert("RGB"))
    return transform if np.abs(change).max() > 1 else None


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
