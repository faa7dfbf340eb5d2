import json

import pytest

from specimen import InputError
from specimen.datasets import read_dataset

PERSON = "Zarabella Quimby"
CORNERS = [[10, 20], [110, 22], [108, 80], [9, 78]]
COCO = {
    "images": [{"id": 4, "file_name": "real/a.jpg"}],
    "categories": [{"id": 1, "name": "surname"}, {"id": 2, "name": "document"}],
    "annotations": [
        {"image_id": 4, "category_id": 1, "bbox": [12, 30, 40, 10], "attributes": {"value": PERSON}},
        {
            "image_id": 4,
            "category_id": 2,
            "bbox": [9, 20, 101, 60],
            "segmentation": [[n for xy in CORNERS for n in xy]],
        },
    ],
}


@pytest.fixture
def project(via):
    return via({"a.jpg": {"surname": (12, 30, 40, 10, PERSON), "doc_quad": CORNERS}})


def test_via_and_coco_give_the_same_notes(tree, project):
    forms = [
        project,
        project["_via_img_metadata"],
        json.dumps(project).encode("utf-16"),
        json.dumps(project).replace("field_name", "Field Name").replace("value", "Value"),
        COCO,
        json.dumps(COCO).replace("real/", "C:\\\\scans\\\\"),
        json.dumps(COCO).replace('"image_id": 4', '"image_id": "4"'),
    ]
    for form in forms:
        notes = read_dataset(tree(["real/a.jpg"], {"annotations/boxes.json": form})).items[0].notes()
        assert notes.document_quad.tolist() == CORNERS
        assert {name: (field.value, field.quad.tolist()) for name, field in notes.fields.items()} == {
            "surname": (PERSON, [[12, 30], [52, 30], [52, 40], [12, 40]])
        }


def test_a_file_for_each_image(tree, project):
    item = read_dataset(tree(["real/a.jpg"], {"real/a.json": project})).items[0]
    assert item.notes().fields["surname"].value == PERSON


def test_a_bare_name_gives_no_boxes_to_its_namesake(tree, project):
    fake, real = read_dataset(tree(["real/a.jpg", "fake/a.jpg"], {"real/via.json": project})).items
    assert (list(real.notes().fields), fake.notes().fields) == (["surname"], {})


def test_values_are_in_no_repr(tree, project):
    files = {"via.json": project, "labels.csv": f"file,label,holder\na.jpg,real,{PERSON}"}
    dataset = read_dataset(tree(["a.jpg"], files))
    assert dataset.items[0].notes().fields["surname"].value == dataset.items[0].columns["holder"] == PERSON
    assert PERSON not in repr((dataset, dataset.items, dataset.items[0].notes()))


@pytest.mark.parametrize(
    ("good", "bad"),
    [
        ('"x": 12', f'"x": "{PERSON}"'),
        ('"x": 12', '"x": NaN'),
        ('"rect"', '"blob"'),
        ('"regions": [', '"regions": [,'),
    ],
)
def test_a_damaged_file_is_refused_without_showing_a_value(tree, project, good, bad):
    root = tree(["real/a.jpg"], {"via.json": json.dumps(project).replace(good, bad)})
    with pytest.raises(InputError, match=r"via\.json") as raised:
        read_dataset(root).items[0].notes()
    assert PERSON not in f"{raised.value} {raised.value.__cause__}"
