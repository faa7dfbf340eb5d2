"""COCO: one file of boxes and polygons for each split."""

from collections.abc import Iterator
from itertools import count
from typing import Any

import cv2
import numpy as np
import orjson

from specimen.batch.annotation import LEGEND_CLASS
from specimen.core.geometry import Box, bounds
from specimen.exports.source import BatchReader, File, joined

_DOCUMENT = "document"


def coco(source: BatchReader) -> Iterator[File]:
    for split in source.splits:
        yield f"annotations/instances_{split}.json", _instances(source, split)
        for entry in source.entries(split):
            yield source.copy(entry.path(), f"{split}/{entry.name}")


def _instances(source: BatchReader, split: str) -> Iterator[bytes]:
    classes = dict(source.manifest["mask_classes"])  # so that a category's id is its value in the masks
    classes.setdefault(_DOCUMENT, max(classes.values()) + 1)
    images: list[bytes] = []
    ids = count(1)

    def marks() -> Iterator[bytes]:
        for image_id, entry in enumerate(source.entries(split), 1):
            notes = source.annotation(entry)
            size = {key: notes[key] for key in ("width", "height")}
            images.append(orjson.dumps(entry.labels | size | {"id": image_id, "file_name": entry.name}))
            for name, quad, attributes in _regions(notes):
                corners = np.array(quad, np.float32)
                box = bounds(corners).intersection(Box(0, 0, notes["width"], notes["height"]))
                if not box.empty:
                    yield orjson.dumps({
                        "id": next(ids),
                        "image_id": image_id,
                        "category_id": classes[name],
                        "bbox": list(box),
                        "segmentation": [[value for corner in quad for value in corner]],
                        "area": round(cv2.contourArea(corners), 1),
                        "iscrowd": 0,
                        "attributes": attributes,
                    })  # fmt: skip

    head = {
        "info": {"description": "Synthetic identity documents, made by Specimen"},
        "licenses": [],
        "categories": [{"id": id, "name": name, "supercategory": _DOCUMENT} for name, id in classes.items()],
    }
    yield from joined(orjson.dumps(head)[:-1] + b',"annotations":[', marks(), b"],")
    yield from joined(b'"images":[', images, b"]}")


def _regions(notes: dict[str, Any]) -> Iterator[tuple[str, list[list[float]], dict[str, Any]]]:
    yield _DOCUMENT, notes["document_quad"], {}
    for legend in notes["legends"]:
        yield LEGEND_CLASS, legend["quad"], {}
    tampered = {change["field"] for change in notes["tampered"]}
    for name, field in notes["fields"].items():
        known = {key: field[key] for key in ("value", "kind", "visible")}
        yield name, field["quad"], known | {"tampered": name in tampered}
