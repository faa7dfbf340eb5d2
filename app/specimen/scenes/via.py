"""Reads a photo's corners and tags from VGG Image Annotator (VIA) 2 files, saved as projects or exported."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from specimen.core.files import decode_text, parse_json, read_limited
from specimen.core.geometry import Array

_MAX_BYTES = 200 * 2**20


@dataclass(frozen=True)
class Annotation:
    filename: str
    regions: Any
    attributes: Mapping[str, str]

    def corners(self) -> Array | None:
        """The region `doc_quad`, or else the only one with four corners. Raises ValueError if unclear."""
        try:
            regions = list(self.regions.values() if isinstance(self.regions, dict) else self.regions)
            named = [r for r in regions if "doc_quad" in r.get("region_attributes", {}).values()]
            # A region that is named as a field, such as the face, is not the document.
            others = [r for r in regions if not r.get("region_attributes", {}).get("field_name")]
            shapes = [_points(region["shape_attributes"]) for region in named or others]
        except (AttributeError, KeyError, TypeError, ValueError):
            raise ValueError("its VIA regions are malformed") from None
        quads = [points for points in shapes if len(points) == 4]
        if len(named) > 1:
            raise ValueError("VIA marks several documents in it; a scene holds one")
        if len(quads) == 1:
            return quads[0]
        if named:
            raise ValueError("its doc_quad in VIA does not have four corners")
        if quads:
            raise ValueError("VIA gives it several four-cornered regions; name the document's doc_quad")
        return None


def read_via(path: Path) -> Iterator[Annotation]:
    """Nothing, if the file is JSON of another kind."""
    content = parse_json(decode_text(read_limited(path, _MAX_BYTES), path.name), path.name)
    entries = content.get("_via_img_metadata", content) if isinstance(content, dict) else None
    for entry in entries.values() if isinstance(entries, dict) else ():
        if isinstance(entry, dict) and isinstance(entry.get("filename"), str) and "regions" in entry:
            given = entry.get("file_attributes")
            attributes = {k: _text(v) for k, v in given.items()} if isinstance(given, dict) else {}
            yield Annotation(entry["filename"], entry["regions"], attributes)


def _text(value: Any) -> str:
    if isinstance(value, dict):  # check boxes
        return "+".join(sorted(key for key, ticked in value.items() if ticked))
    return "" if value is None else str(value)


def _points(shape: Mapping[str, Any]) -> Array:
    if shape["name"] == "rect":
        x, y, width, height = (float(shape[key]) for key in ("x", "y", "width", "height"))
        return np.array([[x, y], [x + width, y], [x + width, y + height], [x, y + height]])
    if shape["name"] not in ("polygon", "polyline"):
        return np.empty((0, 2))
    points = np.array([shape["all_points_x"], shape["all_points_y"]], float).T
    return points[:4] if len(points) == 5 and (points[0] == points[4]).all() else points
