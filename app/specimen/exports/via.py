"""VIA 2, with the attributes that MIDV-2020 uses; and SIDTD, which holds such a file."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import orjson

from specimen.core.spreadsheets import csv_line
from specimen.exports.source import BatchReader, ExportFile, File, joined

_SIDTD_SPLITS = {"train": "train", "validation": "val", "test": "test"}


def via(source: BatchReader) -> Iterator[File]:
    yield "via.json", _project(source, source.entries(), "images/")
    for entry in source.entries():
        yield source.copy(entry.path(), f"images/{entry.name}")


def sidtd(source: BatchReader) -> Iterator[File]:
    classes = sorted({entry.row["template"] for entry in source.entries()})
    header = csv_line(("label_name", "label", "image_path", "class", "class_name"))
    for split in source.splits:
        lines = (
            csv_line(
                (_side(e), int(e.attacked), _place(e), classes.index(e.row["template"]), e.row["template"])
            )
            for e in source.entries(split)
        )
        yield f"{_SIDTD_SPLITS[split]}_split_SIDTD.csv", chain([header], lines)
    for split in source.splits:
        genuine = (entry for entry in source.entries(split) if not entry.attacked)
        yield f"{split}/Annotations/reals/via.json", _project(source, genuine, "../../Images/reals/")
    for entry in source.entries():
        yield source.copy(entry.path(), _place(entry))
        if entry.attacked:
            fields = [change["field"] for change in source.annotation(entry)["tampered"]]
            told = {"name": entry.stem, "ctype": entry.row["attack"], "field": next(iter(fields), "None")}
            yield f"{entry.split}/Annotations/fakes/{entry.stem}.json", [orjson.dumps(told)]


def _side(entry: ExportFile) -> str:
    return "fakes" if entry.attacked else "reals"


def _place(entry: ExportFile) -> str:
    return f"{entry.split}/Images/{_side(entry)}/{entry.name}"


def _project(source: BatchReader, entries: Iterable[ExportFile], folder: str) -> Iterator[bytes]:
    text = {"type": "text", "description": "", "default_value": ""}
    head = {
        "_via_settings": {
            "ui": {
                "annotation_editor_height": 25,
                "annotation_editor_fontsize": 0.8,
                "leftsidebar_width": 18,
                "image_grid": {"img_height": 80, "show_region_shape": True, "show_image_policy": "all"},
                "image": {"region_label": "field_name", "region_label_font": "10px Sans"},
            },
            "core": {"buffer_size": 18, "filepath": {}, "default_filepath": folder},
            "project": {"name": "specimen"},
        },
        "_via_attributes": {
            "region": dict.fromkeys(("field_name", "value", "kind", "tampered"), text),
            "file": dict.fromkeys(("split", "label", "attack", "template", "view", "side"), text),
        },
    }
    images = (orjson.dumps({f"{entry.name}-1": _image(source, entry)})[1:-1] for entry in entries)
    return joined(orjson.dumps(head)[:-1] + b',"_via_img_metadata":{', images, b"}}")


def _image(source: BatchReader, entry: ExportFile) -> dict[str, Any]:
    """A size of -1 is VIA's own mark of a file that it loads by name."""
    notes = source.annotation(entry)
    tampered = {change["field"] for change in notes["tampered"]}
    regions = [_region(notes["document_quad"], field_name="doc_quad")] + [
        _region(f["quad"], field_name=name, value=f["value"] or "", kind=f["kind"], tampered=name in tampered)
        for name, f in notes["fields"].items()
    ]
    attributes = entry.labels | {"split": entry.split}
    return {"filename": entry.name, "size": -1, "regions": regions, "file_attributes": attributes}


def _region(quad: list[list[float]], **attributes: Any) -> dict[str, Any]:
    xs, ys = zip(*quad, strict=True)
    shape = {"name": "polygon", "all_points_x": xs, "all_points_y": ys}
    return {"shape_attributes": shape, "region_attributes": attributes}
