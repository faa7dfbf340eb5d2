"""Adds a folder of synthetic faces to the library."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from specimen.core.additions import Added, Skipped, nothing_usable
from specimen.core.errors import InputError
from specimen.core.geometry import Array
from specimen.core.images import read_rgba
from specimen.core.library import Library, check_name
from specimen.core.progress import Progress
from specimen.people.portraits.collection import STORED_SIZE, write_image, write_index
from specimen.people.portraits.frame import find_face, framed
from specimen.people.portraits.index import IndexRow, read_index
from specimen.people.portraits.matte import cut_out
from specimen.people.portraits.model import ILLUSTRATED

_MOST_THREADS = 8  # each may hold a very large picture


def add_portraits(folder: Path, name: str, library: Library, progress: Progress | None = None) -> Added:
    """Frames and cuts out each face in the folder's index, and stores them as the collection `name`."""
    check_collection_name(name)
    entries = read_index(folder)
    portraits, skipped = [], []
    with library.staging() as staged:
        pool = ThreadPoolExecutor(min(_MOST_THREADS, os.cpu_count() or 1))
        try:
            reasons = pool.map(partial(_store, folder, staged), entries)
            for done, (entry, reason) in enumerate(zip(entries, reasons, strict=True), 1):
                if reason:
                    skipped.append(reason)
                else:
                    portraits.append(entry.portrait)
                if progress:
                    progress(done, len(entries))
        finally:
            pool.shutdown(cancel_futures=True)
        if not portraits:
            raise nothing_usable(folder, skipped)
        write_index(staged, portraits)
        return Added(name, library.add("portraits", name, staged).version, len(portraits), skipped)


def check_collection_name(name: str) -> None:
    if check_name(name) == ILLUSTRATED:
        raise InputError(f"'{ILLUSTRATED}' is the name of the built-in faces; choose another")


def prepare(picture: Array) -> Array | None:
    """The face in an RGBA picture, in the passport framing and without its background."""
    alpha = cv2.extractChannel(picture, 3)
    # A few clear pixels, such as rounded corners, do not make a cut-out.
    is_cut_out = np.mean(alpha < 128) > 0.1
    # Premultiplied, so that whatever colour lies under the clear parts neither misleads nor bleeds in.
    pixels = cv2.cvtColor(picture, cv2.COLOR_RGBA2mRGBA)
    on_white = cv2.add(cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB), cv2.merge([255 - alpha] * 3))
    face = find_face(on_white)
    if face is None:
        return None
    if is_cut_out:
        pixels, _ = framed(pixels, face, STORED_SIZE)
        return cv2.cvtColor(np.minimum(pixels, pixels[..., 3:]), cv2.COLOR_mRGBA2RGBA)
    pixels, reach = framed(on_white, face, STORED_SIZE)
    return np.dstack([pixels, cut_out(pixels, reach)])


def _store(folder: Path, staged: Path, entry: IndexRow) -> Skipped | None:
    """Why the picture was skipped, if it was."""
    try:
        pixels = prepare(read_rgba(folder / entry.file))
    except InputError as error:
        return Skipped.because(entry.file, error)
    if pixels is None:
        return Skipped(entry.file, "no frontal face was found")
    write_image(staged, entry.portrait.id, _background_wiped(pixels))
    return None


def _background_wiped(pixels: Array) -> Array:
    """Colour under the clear parts carries on the figure's edge: JPEG cannot ring there, and reads faster."""
    solid = pixels[..., 3:].astype(np.float32) / 255
    spread = cv2.blur(np.dstack([pixels[..., :3] * solid, solid]), (25, 25))
    around = (spread[..., :3] + 0.2) / (spread[..., 3:] + 0.001)
    colour = np.where(solid > 0, pixels[..., :3], np.clip(around, 0, 255).round().astype(np.uint8))
    return np.dstack([colour, pixels[..., 3]])
