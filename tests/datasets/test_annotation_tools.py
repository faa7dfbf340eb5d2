"""COCO and VIA, as each tool writes them."""

import csv
import io
import json

import cv2
import numpy as np
import pytest
from PIL import Image
from pycocotools import mask as masks

from specimen import InputError
from specimen.core.geometry import Box
from specimen.datasets import read_dataset

TURN = cv2.getRotationMatrix2D((200, 150), -15, 1)
CARD = (Box(100, 90, 200, 120).quad @ TURN[:, :2].T + TURN[:, 2]).round(2)
FIELD = [150, 130, 80, 20]


def photo(orientation=1, size=(400, 300)):
    exif, file = Image.Exif(), io.BytesIO()
    exif[0x0112] = orientation
    Image.new("L", size[::-1] if orientation > 4 else size).save(file, "JPEG", exif=exif)
    return file.getvalue()


def coco(card=None, field=None, top=None, **image):
    return {
        "images": [{"id": 0, "file_name": "a.jpg", "width": 400, "height": 300, **image}],
        "categories": [{"id": 0, "name": "document"}, {"id": 1, "name": "surname"}],
        "annotations": [
            {"image_id": 0, "category_id": 0, "bbox": [0, 0, 9, 9], **(card or polygon(CARD))},
            {"image_id": 0, "category_id": 1, "bbox": FIELD, "segmentation": [], **(field or {})},
        ],
        **(top or {}),
    }


def polygon(points):
    return {"segmentation": [np.ravel(points).tolist()]}


def card_mask():
    return cv2.fillPoly(np.zeros((300, 400), np.uint8), [(CARD - 0.5).round().astype(np.int32)], 1)


def runs():
    flat = card_mask().ravel("F")
    return np.diff([0, *np.flatnonzero(np.diff(flat)) + 1, flat.size]).tolist()


def rounded():
    """As a tool's automatic outline has it."""
    sides = np.roll(CARD, -1, axis=0) - CARD
    return np.roll(np.stack([CARD + 0.04 * sides, CARD + 0.96 * sides], axis=1).reshape(-1, 2), 3, axis=0)


def notes_of(tree, content, image=None, at="a.jpg", sheet="boxes.json"):
    return read_dataset(tree(files={at: image or photo(), sheet: content})).items[0].notes()


@pytest.mark.parametrize(
    "card",
    [
        polygon([*CARD, CARD[0]]),
        polygon([*CARD, CARD[3]]),
        polygon(CARD[[0, 3, 2, 1]]),
        polygon(rounded()),
        {"segmentation": CARD.ravel().tolist()},
        {"bbox": [100, 90, 200, 120], "segmentation": [], "attributes": {"rotation": 15.0}},
        {"segmentation": {"size": [300, 400], "counts": runs()}},
        {
            "segmentation": {
                "size": [300, 400],
                "counts": masks.encode(np.asfortranarray(card_mask()))["counts"].decode(),
            }
        },
    ],
    ids=["closed", "double-click", "anticlockwise", "rounded", "flat", "cvat-turned", "mask", "packed-mask"],
)
def test_a_tilted_card_keeps_its_corners(tree, card):
    assert notes_of(tree, coco(card)).document_quad == pytest.approx(CARD, abs=2)


@pytest.mark.parametrize(
    "listed",
    [
        "images/7/a.jpg",
        "images\\A.JPG",
        "..\\..\\label-studio\\media\\upload\\4\\a.jpg",
        "images/cb0618f6-a.jpg",
        "/data/local-files/?d=cards%2Fa.jpg",
    ],
)
def test_an_image_is_found_by_its_unique_name(tree, listed):
    assert list(notes_of(tree, coco(file_name=listed), at="images/a.jpg").fields) == ["surname"]


def test_namesakes_get_their_own_boxes_or_none(tree):
    sheets = {
        f"annotations/instances_{name}.json": coco(field={"attributes": {"value": name}})
        for name in ("Train", "Test")
    }
    items = read_dataset(tree([f"images/{name}/a.jpg" for name in ("Test", "Train", "x")], sheets)).items
    assert [[one.value for one in item.notes().fields.values()] for item in items] == [
        ["Test"],
        ["Train"],
        [],
    ]


@pytest.mark.parametrize(("code", "tool"), [(6, {}), (3, {"path": "/datasets/x/a.jpg", "dataset_id": 1})])
def test_boxes_in_the_stored_frame_turn_with_the_image(tree, code, tool):
    stored = np.c_[CARD[:, 1], 400 - CARD[:, 0]] if code == 6 else (400, 300) - CARD
    size = {"width": 300, "height": 400} if code == 6 else {}
    notes = notes_of(tree, coco(polygon(stored), {"metadata": {"value": "Ada"}}, **size, **tool), photo(code))
    assert notes.document_quad == pytest.approx(CARD, abs=0.01)
    assert notes.fields["surname"].value == "Ada"


def test_boxes_in_the_upright_frame_stay(tree):
    assert notes_of(tree, coco(), photo(6)).document_quad == pytest.approx(CARD)


def test_label_studio_states_the_stored_size_of_an_upright_photo(tree):
    top = {"info": {"contributor": "Label Studio"}}
    content = coco(polygon(CARD * (300 / 400, 400 / 300)), top=top, width=300, height=400)
    notes = notes_of(tree, content, photo(6))
    assert notes.document_quad == pytest.approx(CARD)
    assert notes.fields["surname"].quad == pytest.approx(Box(*FIELD).quad)


def test_boxes_follow_a_scaled_image_but_not_a_cropped_one(tree):
    assert notes_of(tree, coco(), photo(size=(200, 150))).document_quad == pytest.approx(CARD / 2)
    with pytest.raises(InputError, match="400×300 pixels, but it has 300×300"):
        notes_of(tree, coco(), photo(size=(300, 300)))


def test_each_form_of_via_gives_the_same_notes(tree):
    shape = {"name": "rect", **dict(zip(("x", "y", "width", "height"), FIELD, strict=True))}
    ticked = {"field_name": {"surname": True, "sex": False}, "value": "Ada"}
    table = io.StringIO()
    csv.writer(table).writerows(
        [
            ("filename", "file_attributes", "region_shape_attributes", "region_attributes"),
            ("a.jpg", "{}", json.dumps(shape), json.dumps(ticked)),
            ("a.jpg", "{}", json.dumps({"name": "point", "cx": 1, "cy": 1}), "{}"),
        ]
    )
    regions = {"0": {"shape_attributes": shape, "region_attributes": ticked}}
    third = {
        "project": {},
        "attribute": {"1": {"aname": "field_name", "options": {"0": "surname"}}, "2": {"aname": "value"}},
        "file": {"5": {"fname": "a.jpg"}},
        "view": {"1": {"fid_list": ["5"]}},
        "metadata": {"x": {"vid": "1", "xy": [2, *FIELD], "av": {"1": "0", "2": "Ada"}}},
    }
    forms = [{"a": {"filename": "a.jpg", "regions": regions}}, third, table.getvalue()]
    for form in forms:
        root = tree(["a.jpg"], {(name := "via.csv" if isinstance(form, str) else "via.json"): form})
        ((field, region),) = read_dataset(root).items[0].notes().fields.items()
        assert (field, region.value, region.quad.tolist()) == ("surname", "Ada", Box(*FIELD).quad.tolist())
        (root / name).unlink()
