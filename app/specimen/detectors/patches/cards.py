"""The cards of a training: each found once, kept on disk, with what is known of where it was forged."""

import io
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import cv2
import numpy as np
from PIL.JpegImagePlugin import JpegImageFile

from specimen.attacks.registry import BUILT_IN, Presentation, Tampering
from specimen.core import images
from specimen.core.errors import InputError
from specimen.core.geometry import Array, Size, frame
from specimen.core.pixels import grey
from specimen.datasets import Item
from specimen.datasets.paths import Folder
from specimen.detectors.patches.evidence import card_of, cut_out
from specimen.detectors.record import Preprocessing
from specimen.detectors.scorer import probe_of
from specimen.detectors.transforms import decode

MASK_COLUMN = "tamper_mask_file_name"
MASK_STEP = 4  # pixels of the card in one of its mask
_KEPT_QUALITY = 96
_LOSSLESS = (101, "4:4:4")


@dataclass(frozen=True)
class Card:
    path: Path
    size: Size
    tampered: bool
    recaptured: bool
    """Both are true of an attack whose kind and place are unknown: validation tells which sign holds."""
    located: bool

    def pixels(self) -> Array:
        return images.decode(self.path.read_bytes())

    def mask(self) -> Array:
        """From 0 to 255, at a quarter of the card's size."""
        return np.load(self.path.with_suffix(".npy"))


def keep_card(item: Item, other: Item, steps: Preprocessing, path: Path) -> Card:
    """`other` is an image of the other class."""
    data = probe_of(item).data
    if (pixels := decode(data)) is None:
        raise InputError(f"{item.file_name} cannot be read as an image; mend or remove it")
    # With the coarser of the two files' settings, which are then distributed alike in both classes.
    own, others = _compression(data), _compression(probe_of(other).data)
    quality, subsampling = min(own[0], others[0]), min(own[1], others[1])
    if (quality, subsampling) != own:
        pixels = images.decode(images.encode_jpeg(pixels, quality, subsampling))
    card, corners = card_of(pixels, steps)
    path.write_bytes(images.encode_jpeg(card, _KEPT_QUALITY, "4:4:4"))
    if item.label != "attack":
        return Card(path, frame(card).size, tampered=False, recaptured=False, located=False)
    size = max(1, card.shape[1] // MASK_STEP), max(1, card.shape[0] // MASK_STEP)
    mask = cut_out(_tamper_mask(item, pixels), corners, size)
    if located := bool(mask.max() > 127):
        np.save(path.with_suffix(".npy"), mask)
    kinds = [BUILT_IN.get(kind) for kind in item.attack.split("+")]
    unknown = None in kinds and not located
    return Card(
        path,
        frame(card).size,
        tampered=located or unknown or any(isinstance(kind, Tampering) for kind in kinds),
        recaptured=unknown or any(isinstance(kind, Presentation) for kind in kinds),
        located=located,
    )


def _tamper_mask(item: Item, pixels: Array) -> Array:
    """The data's own mask, or else the boxes of the fields that it calls tampered. It may be empty."""
    if name := item.columns.get(MASK_COLUMN):
        path = Folder(item.path.parents[len(PurePosixPath(item.file_name).parts) - 1]).find(str(name))
        if path is None:
            raise InputError(f"the mask {name} of {item.file_name} is missing")
        levels = grey(images.read_rgb(path))
        if levels.shape != pixels.shape[:2]:
            raise InputError(f"the mask {name} has another size than its image, {item.file_name}")
        return (levels > levels.max() / 2).astype(np.uint8) * 255
    mask, notes = np.zeros(pixels.shape[:2], np.uint8), item.notes()
    for field in set(notes.tampered) & set(notes.fields):
        cv2.fillConvexPoly(mask, notes.fields[field].quad.round().astype(np.int32), (255,))
    return mask


def _compression(data: bytes) -> tuple[int, str]:
    """In each of the two, what is coarser sorts first."""
    header = images.open_image(io.BytesIO(data))
    if not isinstance(header, JpegImageFile):
        return _LOSSLESS
    quality, subsampling, _ = images.jpeg_settings(header)
    return quality, subsampling or _LOSSLESS[1]
