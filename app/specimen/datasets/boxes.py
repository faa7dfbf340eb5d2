"""Boxes and values from VIA 2 and COCO files, and from a batch's annotations."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from specimen.core.errors import InputError
from specimen.core.files import decode_text, parse_json, read_limited
from specimen.core.geometry import Array
from specimen.core.tables import column_name
from specimen.core.via import via_images
from specimen.datasets.model import Notes, Region
from specimen.datasets.paths import Folder

MAX_BYTES = 256 * 2**20
_DOCUMENT = ("doc_quad", "document", "document_quad", "card")

_Mark = tuple[str, Array, Mapping[str, Any]]


def read_json(folder: Folder, name: str) -> Any:
    """None if there is no such file."""
    path = folder.find(name)
    return path and parse_json(decode_text(read_limited(path, MAX_BYTES), name), name)


class Boxes:
    """JSON files that many images share, read on first use. Files of another kind count as empty."""

    def __init__(self, folder: Folder, names: Sequence[str]) -> None:
        self._folder, self._names = folder, names

    def notes(self, *names: str) -> Notes:
        """Of an image, by the first of its names that the files know."""
        return next((_notes(self._marks[name]) for name in names if name in self._marks), Notes())

    @cached_property
    def _marks(self) -> dict[str, list[_Mark]]:
        marks: dict[str, list[_Mark]] = {}
        for name in self._names:
            content = read_json(self._folder, name)
            if not isinstance(content, dict):
                continue
            try:
                found = _coco(content) if {"images", "annotations"} <= set(content) else _via(content)
                marks |= {image.replace("\\", "/").removeprefix("./"): its for image, its in found}
            except (AttributeError, LookupError, TypeError, ValueError):
                # Without its cause, which can quote a value.
                raise InputError(f"{name} has malformed regions; export it again as VIA 2 or COCO") from None
        # A tool may keep the path that an image had on the annotator's computer.
        bases = {image: image.rpartition("/")[2] for image in marks if _foreign(image)}
        counts = Counter(bases.values())
        return {base: marks[image] for image, base in bases.items() if counts[base] == 1} | marks


def batch_notes(content: Any, name: str) -> Notes:
    try:
        return Notes(
            np.array(content["document_quad"], float).reshape(4, 2),
            {
                field: Region(
                    np.array(entry["quad"], float).reshape(4, 2), entry["value"] or "", entry["kind"]
                )
                for field, entry in content["fields"].items()
            },
            tuple(dict.fromkeys(change["field"] for change in content["tampered"])),
        )
    except (AttributeError, LookupError, TypeError, ValueError):
        raise InputError(f"the annotation {name} is damaged") from None


def _foreign(image: str) -> bool:
    return image.startswith(("/", "../")) or ":/" in image


def _keyed(attributes: Mapping[str, Any] | None) -> dict[str, Any]:
    return {column_name(key): value for key, value in (attributes or {}).items()}


def _via(content: Mapping[str, Any]) -> Iterator[tuple[str, list[_Mark]]]:
    for image in via_images(content):
        yield image.filename, [(mark.name, mark.quad(), mark.attributes) for mark in image.marks()]


def _coco(content: Mapping[str, Any]) -> Iterator[tuple[str, list[_Mark]]]:
    categories = {
        str(category["id"]): str(category["name"]).strip() for category in content.get("categories", ())
    }
    marks = defaultdict(list)
    for entry in content["annotations"]:
        outline = entry.get("segmentation")
        if isinstance(outline, list) and len(outline) == 1 and len(outline[0]) == 8:
            quad = _quad(np.array(outline[0], float).reshape(4, 2))
        else:
            quad = _upright(*entry["bbox"])
        attributes = entry | _keyed(entry.get("attributes"))
        marks[str(entry["image_id"])].append((categories[str(entry["category_id"])], quad, attributes))
    return ((image["file_name"], marks[str(image["id"])]) for image in content["images"])


def _notes(marks: Iterable[_Mark]) -> Notes:
    document, fields, tampered = None, dict[str, Region](), []
    for given, quad, attributes in marks:
        if given.lower() in _DOCUMENT:
            document = quad.copy()
        elif given:
            name, number = given, 1
            while name in fields:  # such as a ghost portrait beside the main one
                number += 1
                name = f"{given}_{number}"
            value, kind = attributes.get("value", attributes.get("text")), attributes.get("kind")
            fields[name] = Region(
                quad.copy(), "" if value is None else str(value), str(kind) if kind else None
            )
            if str(attributes.get("tampered")).lower() == "true":
                tampered.append(name)
    return Notes(document, fields, tuple(tampered))


def _upright(*box: Any) -> Array:
    x, y, width, height = map(float, box)
    return _quad(np.array([[x, y], [x + width, y], [x + width, y + height], [x, y + height]]))


def _quad(points: Array) -> Array:
    """Four corners as they were drawn; of any other polygon, its bounds."""
    if not np.isfinite(points).all():
        raise ValueError("not a number")
    if len(points) == 4 or (len(points) == 5 and (points[0] == points[4]).all()):
        return points[:4]
    return _upright(*points.min(axis=0), *np.ptp(points, axis=0))
