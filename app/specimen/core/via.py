"""Reads the files of the VGG Image Annotator (VIA): projects, and exports as JSON or CSV."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import orjson

from specimen.core.marks import DOCUMENT_NAMES, MALFORMED, Mark, outline, rectangle
from specimen.core.tables import Table, column_name

SHAPE_COLUMN = "region_shape_attributes"
"""Tells a CSV export from other tables."""
_NAME_KEYS = ("field_name", "field", "name", "label", "class", "category", "type")
_BOX = ("x", "y", "width", "height")
_RECTANGLE, _POLYLINE, _POLYGON = 2, 6, 7  # as VIA 3 numbers its shapes


@dataclass(frozen=True)
class ViaImage:
    filename: str
    regions: Any = field(repr=False)
    attributes: Mapping[str, str] = field(repr=False)

    def marks(self) -> list[Mark]:
        """Rectangles and polygons. Raises ValueError, whose text never quotes the file."""
        try:
            regions = list(self.regions.values() if isinstance(self.regions, dict) else self.regions)
            return [mark for region in regions if (mark := _mark(region, alone=len(regions) == 1))]
        except MALFORMED:
            raise ValueError("its VIA regions are malformed") from None


def via_images(content: Any) -> Iterator[ViaImage]:
    """Nothing, if the JSON is of another kind."""
    if not isinstance(content, dict):
        return
    if {"project", "attribute", "file", "metadata", "view"} <= content.keys():
        yield from _version_3(content)
        return
    entries = content.get("_via_img_metadata", content)
    for entry in entries.values() if isinstance(entries, dict) else ():
        if isinstance(entry, dict) and isinstance(entry.get("filename"), str) and "regions" in entry:
            yield ViaImage(entry["filename"], entry["regions"], _attributes(entry.get("file_attributes")))


def via_rows(table: Table) -> Iterator[ViaImage]:
    """A CSV export has a row for each region, with JSON in its cells."""
    regions, attributes = defaultdict(list), {}
    for row in table.rows:
        shape, own, common = (
            orjson.loads(row.cells.get(column, "{}"))
            for column in (SHAPE_COLUMN, "region_attributes", "file_attributes")
        )
        attributes[row.cells["filename"]] = _attributes(common)
        if shape:
            regions[row.cells["filename"]].append({"shape_attributes": shape, "region_attributes": own})
    return (ViaImage(name, regions[name], its) for name, its in attributes.items())


def _version_3(project: Mapping[str, Any]) -> Iterator[ViaImage]:
    """Shapes, attributes and their options go by number, and a file by the view that shows it."""
    regions, common = defaultdict(list), defaultdict[str, dict[str, str]](dict)
    for entry in project["metadata"].values():
        attributes = {}
        for number, value in entry["av"].items():
            declared = project["attribute"][number]
            attributes[declared["aname"]] = (declared.get("options") or {}).get(value, value)
        file = str(project["view"][str(entry["vid"])]["fid_list"][0])
        form, *numbers = entry["xy"] or [None]
        if form is None:
            common[file] |= _attributes(attributes)
        elif form in (_RECTANGLE, _POLYLINE, _POLYGON):
            points = rectangle(*numbers) if form == _RECTANGLE else outline(numbers)
            shape = {"name": "polygon", "all_points_x": points[:, 0], "all_points_y": points[:, 1]}
            regions[file].append({"shape_attributes": shape, "region_attributes": attributes})
    return (ViaImage(file["fname"], regions[key], common[key]) for key, file in project["file"].items())


def _mark(region: Mapping[str, Any], alone: bool) -> Mark | None:
    shape, attributes = region["shape_attributes"], _attributes(region.get("region_attributes"))
    name = next(filter(None, map(attributes.get, _NAME_KEYS)), "")
    if DOCUMENT_NAMES[0] in attributes.values():
        name = DOCUMENT_NAMES[0]
    form = column_name(shape["name"])
    if form == "rect":
        return Mark(name, outline(rectangle(*(shape[key] for key in _BOX))), attributes)
    if form in ("polygon", "polyline"):
        points = outline(np.array([shape["all_points_x"], shape["all_points_y"]], float).T)
        return Mark(name or (DOCUMENT_NAMES[0] if alone else ""), points, attributes)
    if form not in ("circle", "ellipse", "point"):
        raise ValueError("not a shape")
    return None


def _attributes(given: Any) -> dict[str, str]:
    return {column_name(k): _text(v) for k, v in given.items()} if isinstance(given, dict) else {}


def _text(value: Any) -> str:
    if isinstance(value, dict):  # check boxes
        return "+".join(sorted(key for key, ticked in value.items() if ticked))
    return "" if value is None else str(value).strip()
