"""Adds a folder of synthetic faces to the library."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from specimen.core.additions import Added, Skipped, listed, nothing_usable
from specimen.core.errors import InputError
from specimen.core.geometry import Array
from specimen.core.images import read_rgba
from specimen.core.library import Library, check_name
from specimen.core.pixels import blur, resized
from specimen.core.progress import Progress
from specimen.core.segmenter import OnDemand
from specimen.people.portraits.collection import STORED_SIZE, write_image, write_index
from specimen.people.portraits.frame import find_face, framed, to_frame
from specimen.people.portraits.index import IndexRow, read_index
from specimen.people.portraits.matte import by_model, off_plain_ground
from specimen.people.portraits.model import ILLUSTRATED
from specimen.people.portraits.review import TILE, ReviewSheets

_MOST_THREADS = 8  # each may hold a very large picture


def add_portraits(
    folder: Path,
    name: str,
    library: Library,
    progress: Progress | None = None,
    *,
    keep_background: bool = False,
    sam: str | None = None,
) -> Added:
    """Frames and cuts out each face in the folder's index, and stores them as the collection `name`."""
    check_collection_name(name)
    if sam and keep_background:
        raise InputError("--keep-background uses no model: leave it out, or leave out --sam")
    entries, model = read_index(folder), None if keep_background else OnDemand(sam)
    portraits, skipped, uncut = [], [], []
    with library.staging() as staged:
        sheets, pool = ReviewSheets(staged), ThreadPoolExecutor(min(_MOST_THREADS, os.cpu_count() or 1))
        try:
            faces = pool.map(partial(_store, folder, staged, model), entries)
            for done, (entry, face) in enumerate(zip(entries, faces, strict=True), 1):
                if isinstance(face, Skipped):
                    skipped.append(face)
                else:
                    portraits.append(entry.portrait)
                    sheets.add(face, entry.portrait.id)
                    uncut += [entry.file] if model and face[..., 3].min() == 255 else []
                if progress:
                    progress(done, len(entries))
        finally:
            pool.shutdown(cancel_futures=True)
        if not portraits:
            raise nothing_usable(folder, skipped)
        write_index(staged, portraits)
        files, asset = sheets.finish(), library.add("portraits", name, staged)
    remarks = []
    if model and uncut:
        why = model.failure or f"the outline was in doubt in {listed(uncut)}"
        remarks = [f"{len(uncut)} keep their background, so that no head is cut: {why}."]
    paths = [str(asset.folder / file) for file in files]
    return Added(name, asset.version, len(portraits), skipped, remarks, uncut, paths)


def check_collection_name(name: str) -> None:
    if check_name(name) == ILLUSTRATED:
        raise InputError(f"'{ILLUSTRATED}' is the name of the built-in faces; choose another")


def prepare(picture: Array, model: OnDemand | None) -> Array | None:
    """The face in an RGBA picture, in the passport framing.

    Its background is removed where that is safe; with no `model` at all, it is kept.
    """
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
    cut = off_plain_ground(pixels, reach) if model else None
    if cut is None and model and (segmenter := model.get()):
        cut = by_model(on_white, to_frame(face, STORED_SIZE), pixels, reach, segmenter)
    # The picture's edge, carried on, would show as streaks.
    pixels = np.where(reach[..., None], pixels, blur(pixels, 8))
    return np.dstack([pixels, np.full(reach.shape, 255, np.uint8) if cut is None else cut])


def _store(folder: Path, staged: Path, model: OnDemand | None, entry: IndexRow) -> Skipped | Array:
    """The face, small; or why the picture was skipped."""
    try:
        pixels = prepare(read_rgba(folder / entry.file), model)
    except InputError as error:
        return Skipped.because(entry.file, error)
    if pixels is None:
        return Skipped(entry.file, "no frontal face was found")
    write_image(staged, entry.portrait.id, _background_wiped(pixels))
    return resized(pixels, TILE)


def _background_wiped(pixels: Array) -> Array:
    """Colour under the clear parts carries on the figure's edge: JPEG cannot ring there, and reads faster."""
    solid = pixels[..., 3:].astype(np.float32) / 255
    spread = cv2.blur(np.dstack([pixels[..., :3] * solid, solid]), (25, 25))
    around = (spread[..., :3] + 0.2) / (spread[..., 3:] + 0.001)
    colour = np.where(solid > 0, pixels[..., :3], np.clip(around, 0, 255).round().astype(np.uint8))
    return np.dstack([colour, pixels[..., 3]])
