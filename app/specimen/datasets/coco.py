"""Reads COCO files, with the habits of CVAT, Label Studio, Roboflow, coco-annotator and VIA."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import cv2
import numpy as np

from specimen.core.geometry import Array, Size, project
from specimen.core.images import Orientation
from specimen.core.marks import Mark, outline, rectangle
from specimen.core.tables import column_name

_SAME_SHAPE = 0.02


class OtherSizeError(Exception):
    """The boxes were drawn on an image of another shape."""


@dataclass(frozen=True)
class CocoImage:
    filename: str
    size: Size | None
    entries: Sequence[Mapping[str, Any]] = field(repr=False)
    categories: Mapping[str, str]
    label_studio: bool
    ignores_exif: bool
    """coco-annotator shows a photo as it is stored, even where the size does not betray that."""

    def marks(self, orientation: Orientation | None) -> list[Mark]:
        """In the upright image."""
        marks = []
        for entry in self.entries:
            attributes = dict(entry)
            for nested in ("metadata", "extra", "attributes"):
                if isinstance(entry.get(nested), dict):
                    attributes |= {column_name(key): value for key, value in entry[nested].items()}
            polygon = None if entry.get("isbbox") else _segmentation(entry.get("segmentation"))
            if polygon is None and ("keypoints" in entry and not any(entry.get("bbox", ())[2:])):
                continue  # a point
            points = _box(entry["bbox"], attributes.get("rotation")) if polygon is None else polygon
            if self.label_studio and polygon is not None and orientation and self.size == orientation.stored:
                # It draws on the upright image, but scales its polygons' percentages by the stored size.
                points = points * np.divide(orientation.upright, orientation.stored)
            name = self.categories[str(entry["category_id"])] if "category_id" in entry else ""
            marks.append(Mark(name, points, attributes))
        if orientation is None or not marks:
            return marks
        change = self._to_upright(marks, orientation)
        return [replace(mark, points=project(change, mark.points)) for mark in marks]

    def _to_upright(self, marks: Sequence[Mark], orientation: Orientation) -> Array:
        if self.size is None:
            return orientation.for_points(np.vstack([mark.points for mark in marks]))
        if self.label_studio and self.size in (orientation.stored, orientation.upright):
            return np.eye(3)
        frames = [(orientation.upright, np.eye(3)), (orientation.stored, orientation.turn)]
        for size, turn in frames[:: -1 if self.ignores_exif else 1]:
            across, down = np.divide(size, self.size)
            if abs(across / down - 1) < _SAME_SHAPE:  # the images may have been scaled since
                return turn @ np.diag([across, down, 1])
        raise OtherSizeError("{}×{} pixels, but it has {}×{}".format(*self.size, *orientation.upright))


def is_coco(content: Any) -> bool:
    return isinstance(content, dict) and {"images", "annotations"} <= content.keys()


def coco_images(content: Mapping[str, Any]) -> Iterator[CocoImage]:
    categories = {str(one["id"]): str(one["name"]).strip() for one in content.get("categories", ())}
    entries = defaultdict(list)
    for entry in content["annotations"]:
        entries[str(entry["image_id"])].append(entry)
    info = content.get("info")
    label_studio = isinstance(info, dict) and info.get("contributor") == "Label Studio"
    for image in content["images"]:
        width, height = (round(float(image.get(key) or 0)) for key in ("width", "height"))
        size, own = (width, height) if min(width, height) > 0 else None, entries[str(image["id"])]
        annotator = "path" in image and ("dataset_id" in image or any("isbbox" in one for one in own))
        name = image["path"] if annotator else image["file_name"]
        yield CocoImage(name.strip(), size, own, categories, label_studio, annotator)


def _box(box: Sequence[Any], degrees: Any) -> Array:
    """CVAT gives a turned rectangle as the unturned one, and its clockwise angle about the centre."""
    corners = outline(rectangle(*box))
    if not degrees:
        return corners
    turn = cv2.getRotationMatrix2D(tuple(corners.mean(axis=0)), -float(degrees), 1)
    return outline(corners @ turn[:, :2].T + turn[:, 2])


def _segmentation(given: Any) -> Array | None:
    if isinstance(given, dict):
        return _mask_edge(given["counts"], int(given["size"][0]))
    if not given or not (parts := [part for part in given if part != []]):
        return None
    points = outline(np.hstack(parts))  # VIA has written the numbers without a list around them
    return points if len(points) > 2 else None


def _mask_edge(counts: str | Sequence[int], height: int) -> Array | None:
    """Where the runs of a run-length mask start and end. They go down each column, background first."""
    ends = np.cumsum(_unpacked(counts) if isinstance(counts, str) else counts, dtype=np.int64)
    if len(ends) < 6 or height < 1:
        return None
    columns, rows = np.divmod(ends - np.arange(len(ends)) % 2, height)
    return outline(np.c_[columns, rows][: len(ends) // 2 * 2] + 0.5)


def _unpacked(text: str) -> list[int]:
    """Five bits a character, a sixth for "more follow"; from the fourth on, each count is a difference."""
    counts: list[int] = []
    value = bits = 0
    for code in (ord(character) - 48 for character in text):
        value, bits = value | (code & 31) << bits, bits + 5
        if bits > 60:
            raise ValueError("not a count")
        if not code & 32:
            value -= (1 << bits) if code & 16 else 0
            counts.append(value + (counts[-2] if len(counts) > 2 else 0))
            value = bits = 0
    return counts
