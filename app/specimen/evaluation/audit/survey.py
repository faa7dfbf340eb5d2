"""Reads each image of a set once."""

import io
import warnings
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256

import cv2
from PIL import ExifTags

from specimen.core.errors import InputError
from specimen.core.files import read_limited
from specimen.core.geometry import Array
from specimen.core.images import MAX_PIXELS, UNREADABLE, open_image
from specimen.core.process import cores
from specimen.core.progress import Progress
from specimen.core.randomness import stream
from specimen.datasets import Item
from specimen.evaluation.audit.headers import Header, read_header
from specimen.evaluation.audit.pixels import SIDE, Background, background, reduced, saved_before

_MAX_BYTES = 512 * 2**20
_CHUNK = 128
# Compression history needs the full image, so it is read from a sample.
_SAMPLE_OF_BONA_FIDE, _SAMPLE_OF_KIND, _SAMPLE_OF_ATTACKS = 150, 75, 600


@dataclass(frozen=True, slots=True)
class Reading:
    item: Item
    header: Header
    size: int
    digest: bytes
    thumbnail: Array
    """Grey."""
    background: Background
    saved_before: bool | None
    """None outside the sample."""


def survey(items: Sequence[Item], progress: Progress | None) -> tuple[list[Reading], list[Item]]:
    """The images that can be read, and those that cannot."""
    quads, sample = _quads(items), _sample(items)
    found: list[Reading | None] = []
    with ThreadPoolExecutor(cores()) as pool, warnings.catch_warnings(action="ignore"):  # of odd EXIF
        for start in range(0, len(items), _CHUNK):
            chunk = range(start, min(start + _CHUNK, len(items)))
            found += pool.map(lambda at: _read(items[at], quads[at], at in sample), chunk)
            if progress:
                progress(len(found), len(items))
    unread = [item for item, reading in zip(items, found, strict=True) if reading is None]
    return [reading for reading in found if reading], unread


def _read(item: Item, quad: Array | None, sampled: bool) -> Reading | None:
    try:
        data = read_limited(item.path, _MAX_BYTES)
        image = open_image(io.BytesIO(data))
        if image.width * image.height > MAX_PIXELS:
            return None
        header = read_header(image, data)
        turned = "exif" in image.info and image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
        shares = None if quad is None else quad / image.size[:: -1 if turned else 1]
        small = reduced(image, item.path, (SIDE, SIDE))
        history = saved_before(open_image(io.BytesIO(data)), item.path) if sampled else None
    except (InputError, *UNREADABLE):
        return None
    grey = cv2.cvtColor(small, cv2.COLOR_RGB2GRAY)
    return Reading(item, header, len(data), sha256(data).digest(), grey, background(small, shares), history)


def _quads(items: Sequence[Item]) -> Sequence[Array | None]:
    """Every document's corners, or none: corners for one class alone would make its background differ."""
    quads = []
    with suppress(InputError):
        for item in items:
            if (quad := item.notes().document_quad) is None:
                break
            quads.append(quad)
    return quads if len(quads) == len(items) else [None] * len(items)


def _sample(items: Sequence[Item]) -> set[int]:
    kinds = defaultdict(list)
    for at in stream(0, "audit sample").permutation(len(items)).tolist():
        kinds[items[at].attack if items[at].label == "attack" else None].append(at)
    bona_fide = kinds.pop(None, [])[:_SAMPLE_OF_BONA_FIDE]
    in_turn = sorted(
        (place, at) for kind in kinds.values() for place, at in enumerate(kind[:_SAMPLE_OF_KIND])
    )
    return {*bona_fide, *(at for _, at in in_turn[:_SAMPLE_OF_ATTACKS])}
