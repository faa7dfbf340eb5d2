"""What an image file says of itself, read without decoding it."""

import sys
from dataclasses import dataclass
from typing import Any

from PIL import ExifTags, Image, JpegImagePlugin

from specimen.core.images import jpeg_settings

_STANDARD_HUFFMAN = bytes([0x10, 0, 2, 1, 3, 3, 2, 4, 3, 5, 5, 4, 4, 0, 0, 1, 0x7D])
_ENDS = {"JPEG": b"\xff\xd9", "PNG": b"IEND\xaeB`\x82"}
_DEVICE = (ExifTags.Base.Make, ExifTags.Base.Model, ExifTags.Base.Software, ExifTags.Base.Orientation)


@dataclass(frozen=True, slots=True)
class Header:
    """The whole numbers from `keys` on are hashes, since a header can hold a person's name."""

    format: str
    mode: str
    width: int
    height: int
    compression: str
    coding: str
    trailer: bool
    metadata_bytes: int
    keys: int
    tables: int
    device: int
    text: int
    profile: int
    resolution: int


def read_header(image: Image.Image, data: bytes) -> Header:
    info: dict[Any, Any] = image.info
    jpeg = image if isinstance(image, JpegImagePlugin.JpegImageFile) else None
    segments = jpeg.applist if jpeg else [(k, v) for k, v in info.items() if isinstance(v, str | bytes)]
    exif = image.getexif() if "exif" in info or image.format == "TIFF" else Image.Exif()
    return Header(
        format=str(image.format),
        mode=sys.intern(image.mode),
        width=image.width,
        height=image.height,
        compression=sys.intern(_compression(jpeg)) if jpeg else "not JPEG",
        coding=_coding(jpeg, data) if jpeg else "not JPEG",
        trailer=not data.endswith(_ENDS.get(str(image.format), b"")),
        metadata_bytes=sum(len(content) for _, content in segments),
        keys=_hash([[name for name, _ in segments], sorted(map(str, info)), sorted(exif)]),
        tables=_hash(jpeg.quantization if jpeg else info.get("compression")),
        device=_hash([exif.get(tag) for tag in _DEVICE]),
        text=_hash([info.get("comment"), info.get("xmp"), [v for v in info.values() if isinstance(v, str)]]),
        profile=_hash(info.get("icc_profile")),
        resolution=_hash([info.get("dpi"), info.get("jfif_density")]),
    )


def _compression(image: JpegImagePlugin.JpegImageFile) -> str:
    quality, subsampling, _ = jpeg_settings(image)
    return f"JPEG {quality} {subsampling or 'other'}"


def _coding(image: JpegImagePlugin.JpegImageFile, data: bytes) -> str:
    if image.info.get("progressive"):
        return "progressive"
    return "baseline" if _STANDARD_HUFFMAN in data else "optimised"


def _hash(value: Any) -> int:
    # Only ever compared within one process.
    return hash(repr(value))
