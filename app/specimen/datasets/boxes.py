"""Boxes and values from VIA and COCO files, and from a batch's annotations."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from specimen.core.errors import InputError
from specimen.core.files import decode_text, parse_json, read_limited
from specimen.core.geometry import project
from specimen.core.images import orientation_of
from specimen.core.marks import MALFORMED, Mark
from specimen.core.tables import parse_table
from specimen.core.via import SHAPE_COLUMN, ViaImage, via_images, via_rows
from specimen.datasets.coco import CocoImage, OtherSizeError, coco_images, is_coco
from specimen.datasets.labels import told_by_folder
from specimen.datasets.model import Notes, Region
from specimen.datasets.paths import Folder, folded, stem, suffix

MAX_BYTES = 256 * 2**20
_VALUE_KEYS = ("value", "text", "transcription")
_UPLOAD_PREFIX = re.compile(r"(?<![^/])[0-9a-f]{8}(-|__)(?=[^/]+$)")  # Label Studio's
_DEEPEST = 8


def read_json(folder: Folder, name: str) -> Any:
    """None if there is no such file."""
    path = folder.find(name)
    return path and parse_json(decode_text(read_limited(path, MAX_BYTES), name), name)


@dataclass(frozen=True)
class _Listed:
    """An image as one file lists it."""

    file: str
    path: str
    image: ViaImage | CocoImage

    def notes(self, image: Path) -> Notes:
        orientation = orientation_of(image)
        try:
            if isinstance(self.image, CocoImage):
                return _notes(self.image.marks(orientation))
            if (marks := self.image.marks()) and orientation:
                turn = orientation.for_points(np.vstack([mark.points for mark in marks]))
                marks = [replace(mark, points=project(turn, mark.points)) for mark in marks]
            return _notes(marks)
        except OtherSizeError as error:
            raise InputError(
                f"{self.file} gives an image {error}; use the images that the boxes were drawn on"
            ) from None
        except MALFORMED:
            raise _malformed(self.file) from None


class Boxes:
    """Files that many images share, read on first use. Files of another kind count as empty.

    Tools keep an image's bare name, or its path on another computer. So an image is found by its path, or
    else by the longest ending of that path which a file lists, if no other of `images` ends that way.
    """

    def __init__(self, folder: Folder, files: Sequence[str], images: Sequence[str] = ()) -> None:
        self._folder, self._files, self._images = folder, files, images

    def notes(self, image: Path, *names: str) -> Notes:
        """Of an image, by the first of its names that the files know."""
        found = next(filter(None, map(self._find, map(_plain, names))), [])
        # A VIA project may lie beside its own COCO export, which has lost the values.
        return max((one.notes(image) for one in reversed(found)), key=_worth, default=Notes())

    def _find(self, name: str) -> list[_Listed]:
        if exact := self._listed.get(f"/{name}"):
            return exact
        for ending in _endings(name):
            if found := self._listed.get(ending):
                uses = Counter(one.file for one in found)
                alone = self._namesakes[ending] < 2
                return [one for one in found if alone and uses[one.file] == 1 and _agree(one.path, name)]
        return []

    @cached_property
    def _namesakes(self) -> Counter[str]:
        return Counter(ending for name in self._images for ending in _endings(_plain(name)))

    @cached_property
    def _listed(self) -> dict[str, list[_Listed]]:
        """By each ending of the path, and by the whole path after a slash."""
        listed = defaultdict(list)
        for file in self._files:
            # CVAT's instances_Train.json lists the images of the folder Train.
            subset = folded(stem(file)).removeprefix("instances_")
            for image in self._read(file):
                one = _Listed(file, _plain(image.filename), image)
                spellings = {
                    one.path,
                    unquote(one.path).rpartition("?d=")[2],
                    _UPLOAD_PREFIX.sub("", one.path),
                }
                endings = {ending for path in spellings for ending in _endings(f"{subset}/{path}")}
                for key in (f"/{one.path}", *endings):
                    listed[key].append(one)
        return listed

    def _read(self, file: str) -> Sequence[ViaImage | CocoImage]:
        try:
            if suffix(file) != ".csv":
                content = read_json(self._folder, file)
                return list(coco_images(content) if is_coco(content) else via_images(content))
            if (path := self._folder.find(file)) is None:
                return []
            with path.open("rb") as table:
                if SHAPE_COLUMN.encode() not in table.read(1024):
                    return []
            return list(via_rows(parse_table(read_limited(path, MAX_BYTES), file, [SHAPE_COLUMN])))
        except MALFORMED:
            raise _malformed(file) from None


def batch_notes(content: Any, name: str) -> Notes:
    try:
        return Notes(
            np.array(content["document_quad"], float).reshape(4, 2),
            {
                field: Region(
                    np.array(entry["quad"], float).reshape(4, 2),
                    entry["value"] or "",
                    entry["kind"],
                    entry["visible"],
                )
                for field, entry in content["fields"].items()
            },
            tuple(dict.fromkeys(change["field"] for change in content["tampered"])),
            content.get("parameters", {})
            | {
                f"{'text' if key == 'typography' else entry['kind']}.{field}": entry[key]
                for field, entry in content["fields"].items()
                for key in ("typography", "appearance")
                if key in entry
            },
            (content["width"], content["height"]),
            tuple(np.array(change["quad"], float) for change in content["tampered"]),
            tuple(
                np.array(outline, float)
                for outline in (*(legend["quad"] for legend in content["legends"]), content["occluder"])
                if outline
            ),
        )
    except (AttributeError, LookupError, TypeError, ValueError):
        raise InputError(f"the annotation {name} is damaged") from None


def _malformed(file: str) -> InputError:
    """To be raised without its cause, which can quote a value."""
    return InputError(f"{file} has malformed regions; export it again as VIA or COCO")


def _plain(path: str) -> str:
    return folded(path.replace("\\", "/").removeprefix("./"))


def _endings(path: str) -> list[str]:
    """The longest first."""
    parts = list(filter(None, path.split("/")))[-_DEEPEST:]
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _agree(listed: str, name: str) -> bool:
    """`real/a.jpg` is not `fake/a.jpg`, though it may be the only `a.jpg` left."""
    labels = {told_by_folder(path.rpartition("/")[0].rpartition("/")[2]).label for path in (listed, name)}
    return len(labels - {None}) < 2


def _worth(notes: Notes) -> tuple[int, int, bool]:
    values = sum(bool(region.value) for region in notes.fields.values())
    return values, len(notes.fields), notes.document_quad is not None


def _notes(marks: Iterable[Mark]) -> Notes:
    document, fields, tampered = None, dict[str, Region](), []
    for mark in marks:
        if mark.is_document:
            document = mark.quad()
        elif mark.name:
            name, number = mark.name, 1
            while name in fields:  # such as a ghost portrait beside the main one
                number += 1
                name = f"{mark.name}_{number}"
            values = (mark.attributes.get(key) for key in _VALUE_KEYS)
            value, kind = next((v for v in values if v not in (None, "")), ""), mark.attributes.get("kind")
            # CVAT gives a number attribute as a float.
            text = str(value).removesuffix(".0") if isinstance(value, float) else str(value)
            fields[name] = Region(mark.quad(), text, str(kind) if kind else None)
            if str(mark.attributes.get("tampered")).lower() == "true":
                tampered.append(name)
    return Notes(document, fields, tuple(tampered))
