"""Turns a folder of a user's photos into scenes."""

import hashlib
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path, PurePosixPath

import cv2
import numpy as np

from specimen.core.additions import Added, Skipped, listed, nothing_usable
from specimen.core.errors import InputError
from specimen.core.geometry import Array, Size, frame
from specimen.core.images import read_rgb
from specimen.core.library import Library, check_name
from specimen.core.progress import Progress
from specimen.core.randomness import stream
from specimen.core.segmenter import SAM, OnDemand, Segmenter, installed
from specimen.scenes.conditions import measure
from specimen.scenes.faces import shows_face
from specimen.scenes.finder import PLAIN, SEVERAL, Detection, best_guess
from specimen.scenes.fingers import find_fingers
from specimen.scenes.generated import GENERATED
from specimen.scenes.photos import StoredPhoto, write_index, write_photo
from specimen.scenes.quads import ordered, side_lengths
from specimen.scenes.removal import erase
from specimen.scenes.scene import Photo, Scene
from specimen.scenes.segment_anything import SecondOpinion
from specimen.scenes.sources import SourcePhoto, read_sources

MAX_PIXELS = 12_200_000  # a phone's "12 megapixels" are 4032×3024
_SHORTEST_SIDE = 128
_SHORTEST_SLOT = 40
_MARK_IT = "mark its corners in VIA"


def add_scenes(
    folder: Path,
    name: str,
    library: Library,
    *,
    tags: Mapping[str, str] | None = None,
    empty: bool = False,
    refine: bool | None = None,
    dino: str | None = None,
    sam: str | None = None,
    progress: Progress | None = None,
) -> Added:
    """Stores the photos under a name, each with its document measured and erased.

    `tags` are for all photos, and `empty` says that they hold no document. `refine` asks Segment Anything
    about every photo without corners; left out, about the doubtful ones, where the `ml` extra is installed.
    `dino` and `sam` are models' names or folders. `progress` is told the photos done, and their number.
    """
    if check_name(name) == GENERATED:
        raise InputError(f"'{GENERATED}' is the name of the built-in scenes; choose another")
    if (dino or sam) and refine is False:
        raise InputError("--no-refine uses no model: leave it out, or leave out --sam and --dino")
    folder = Path(folder)
    sources = read_sources(folder, tags or {})
    search = _Search(True if dino else refine, sam, dino)
    stems = Counter(_stem(source.file) for source in sources)
    stored: list[StoredPhoto] = []
    skipped: list[Skipped] = []
    faces: list[str] = []
    seen: dict[bytes, str] = {}
    with library.staging() as staged:
        for done, source in enumerate(sources, 1):
            try:
                pixels = read_rgb(folder / source.file)
                digest = hashlib.sha256(pixels.data).digest()
                if digest in seen:  # or two splits could show one scene
                    raise InputError(f"it is the same photo as {seen[digest]}")
                photo = _prepared(pixels, source, empty, search)
            except InputError as error:
                skipped.append(Skipped.because(source.file, error))
            else:
                seen[digest] = source.file
                stem = _stem(source.file)
                scene = Scene(stem if stems[stem] == 1 else source.file, source.tags)
                stored.append(write_photo(staged, len(stored), scene, photo))
                faces += [source.file] if shows_face(photo.pixels) else []
            if progress:
                progress(done, len(sources))
        if not stored:
            raise nothing_usable(folder, skipped)
        write_index(staged, stored)
        version = library.add("scenes", name, staged).version
    remark = f"These seem to show a face, which batches would show too: {listed(faces)}. Check the others."
    return Added(name, version, len(stored), skipped, [remark] if faces else [], faces)


class _Search:
    """Finds documents, with models where they are asked for or may help."""

    def __init__(self, refine: bool | None, sam: str | None, dino: str | None) -> None:
        self._always = SecondOpinion(Segmenter(sam or SAM), dino) if refine else None
        self._spare = OnDemand(sam) if refine is None and installed() else None

    def corners(self, pixels: Array) -> Array:
        finding, note = best_guess(pixels), ""
        if self._always:
            finding = self._always.refine(pixels, finding)
        elif self._spare and finding and finding.doubt not in (None, SEVERAL):
            if segmenter := self._spare.get():
                finding = SecondOpinion(segmenter).refine(pixels, finding)
            else:  # unasked, a missing model is no reason to lose the other photos
                note = f". There was no second opinion: {self._spare.failure}"
        _check_single(finding)
        if finding is None or finding.doubt:
            reason = finding.doubt if finding else "no document was found"
            raise InputError(f"{reason}; {_MARK_IT}, or, if it holds none, pass --empty{note}")
        return finding.quad


def _stem(file: str) -> str:
    return str(PurePosixPath(file).with_suffix(""))


def _prepared(pixels: Array, source: SourcePhoto, empty: bool, search: _Search) -> Photo:
    size = frame(pixels).size
    if min(size) < _SHORTEST_SIDE:
        raise InputError(f"at {size[0]}×{size[1]} pixels it is too small; the least is {_SHORTEST_SIDE}")
    quad = _marked(source, size)
    if (scale := (MAX_PIXELS / (size[0] * size[1])) ** 0.5) < 1:
        pixels = cv2.resize(
            pixels, (int(size[0] * scale), int(size[1] * scale)), interpolation=cv2.INTER_AREA
        )
    if quad is not None:
        quad = quad * frame(pixels).size / size
        _check_marked(best_guess(pixels), quad)
    elif source.holds_document is False:
        return Photo(pixels, None)
    elif empty and not source.holds_document:
        _check_empty(best_guess(pixels))
        return Photo(pixels, None)
    else:
        quad = search.corners(pixels)
    slot = measure(pixels, quad)
    slot = replace(slot, fingers=find_fingers(pixels, slot))
    return Photo(erase(pixels, slot, stream(0, "erase", source.file)), slot)


def _check_empty(finding: Detection | None) -> None:
    """One photo in the wrong folder would put someone's document in every batch."""
    if finding and finding.score > PLAIN:
        raise InputError(
            "it seems to hold a document, which --empty would leave legible; say yes or no in the column "
            "`document` of tags.csv"
        )


def _check_single(finding: Detection | None) -> None:
    if finding and finding.doubt == SEVERAL:
        raise InputError(f"{SEVERAL}, and only one is erased; crop it to one")


def _check_marked(finding: Detection | None, quad: Array) -> None:
    """Corners marked on a turned or scaled copy of the photo would leave its document legible."""
    _check_single(finding)
    if finding and finding.score > PLAIN:
        found, marked = finding.quad.astype(np.float32), quad.astype(np.float32)
        # One outline within the other is no fault: a card may lie in a holder.
        if cv2.intersectConvexConvex(found, marked)[0] < 0.88 * min(map(cv2.contourArea, (found, marked))):
            raise InputError(f"its VIA corners miss a document that is plainly there; {_MARK_IT} again")


def _marked(source: SourcePhoto, size: Size) -> Array | None:
    """The corners from VIA, checked and in order."""
    try:
        quad = source.corners()
    except ValueError as error:
        raise InputError(str(error)) from None
    if quad is None:
        return None
    if not np.all(np.abs(quad / size - 0.5) < 0.65):
        raise InputError(f"its VIA corners lie outside its {size[0]}×{size[1]} pixels; {_MARK_IT} again")
    if not cv2.isContourConvex(quad.astype(np.float32)):
        raise InputError(f"its VIA corners do not go round the document; {_MARK_IT} again, clockwise")
    if cv2.contourArea(quad.astype(np.float32)) < _SHORTEST_SLOT * side_lengths(quad).max():
        raise InputError(f"its document is less than {_SHORTEST_SLOT} pixels high")
    return ordered(quad, size, keep_start=True)
