import json
import shutil
from collections import Counter

import pytest

from specimen import InputError, generate
from specimen.datasets import read_dataset

CORNERS = [(10, 20), (110, 22), (108, 80), (9, 78)]


def told(dataset):
    return {item.file_name: (item.label, item.attack, item.split) for item in dataset.items}


@pytest.fixture(scope="module")
def batch(tmp_path_factory):
    request = {"count": 8, "attacks": {"inpaint-rewrite": 0.5}, "splits": {"train": 1, "test": 1}}
    return generate(tmp_path_factory.mktemp("batch") / "out", request, workers=1).folder


def test_a_batch_and_its_split_give_the_rows_and_annotations(batch):
    whole, part = read_dataset(batch), read_dataset(batch / "test")
    assert (whole.layout, whole.remarks, part.remarks) == ("batch", (), ())
    assert [item for item in whole.items if item.split == "test"] == list(part.items)
    rows = [json.loads(line) for line in (batch / "test/metadata.jsonl").read_text().splitlines()]
    for item, row in zip(part.items, rows, strict=True):
        annotation, notes = json.loads((batch / "test" / row["annotation"]).read_text()), item.notes()
        assert (item.file_name, item.label, item.attack) == (row["file_name"], row["label"], row["attack"])
        assert item.path.is_file() and item.columns["subject"] == row["subject"]
        assert notes.fields["surname"].value == annotation["fields"]["surname"]["value"]
        assert notes.document_quad.tolist() == annotation["document_quad"]
        assert len(notes.tampered) == (item.label == "attack")


def test_a_split_copied_out_of_its_batch_keeps_its_labels_and_boxes(batch, tmp_path):
    copy = read_dataset(shutil.copytree(batch / "test", tmp_path / "mine"))
    original = read_dataset(batch / "test")
    assert [(i.file_name, i.label, i.attack) for i in copy.items] == [
        (i.file_name, i.label, i.attack) for i in original.items
    ]
    assert copy.items[0].notes().fields.keys() == original.items[0].notes().fields.keys()


@pytest.mark.parametrize("key", ["file_name", "annotation"])
def test_a_batch_row_cannot_name_a_file_outside(batch, tmp_path, key):
    copy = shutil.copytree(batch, tmp_path / "copy")
    rows = [json.loads(line) for line in (copy / "test/metadata.jsonl").read_text().splitlines()]
    shutil.copy(copy / "test" / rows[0][key], tmp_path / "outside.jpg")
    rows[0][key] = "../../outside.jpg"
    (copy / "test/metadata.jsonl").write_text("\n".join(map(json.dumps, rows)))
    with pytest.raises(InputError, match="outside the folder"):
        read_dataset(copy / "test").items[0].notes()


def test_a_batch_with_a_missing_image_names_the_row(batch, tmp_path):
    copy = shutil.copytree(batch, tmp_path / "copy")
    read_dataset(copy / "test").items[1].path.unlink()
    with pytest.raises(InputError, match=r"row 2: .* is missing"):
        read_dataset(copy)


def test_sidtd_gives_a_forgery_the_person_and_boxes_of_its_source(tree, via):
    root = tree(
        ["Images/reals/uto_id_01.jpg", "Images/reals/uto_id_02.jpg", "Images/fakes/uto_id_01_fake_8_1.jpg"],
        {
            "Annotations/reals/uto_id.json": via(
                {"02.jpg": {"name": (1, 2, 30, 10, "Ada"), "number": (1, 20, 30, 10, "X1")}}
            ),
            "Annotations/fakes/uto_id_01_fake_8_1.json": {
                "ctype": "Crop_and_Replace",
                "src": "uto_id_02.jpg",
                "field": "number",
            },
        },
    )
    forged, _, source = read_dataset(root).items
    assert (forged.label, forged.attack, source.attack) == ("attack", "crop-replace", "none")
    assert forged.columns["subject"] == source.columns["subject"] == "uto_id_02"
    assert forged.columns["source"] == source.file_name
    assert forged.notes().tampered == ("number",)
    assert {name: field.value for name, field in forged.notes().fields.items()} == {
        "name": "Ada",
        "number": "",
    }
    assert source.notes().fields["number"].quad.tolist() == [[1, 20], [31, 20], [31, 30], [1, 30]]


def test_midv_2020_is_all_bona_fide_with_a_view_for_each_part(tree, via):
    root = tree(
        [f"{part}/images/uto_id/00.jpg" for part in ("templates", "photo", "scan_upright")]
        + ["clips/images/uto_id/00/000001.jpg"],
        {
            "photo/annotations/uto_id.json": via({"00.jpg": {"doc_quad": CORNERS}}),
            "clips/annotations/uto_id/00.json": via({"000001.jpg": {"doc_quad": CORNERS}}),
            "templates/annotations/uto_id.json": via({"00.jpg": {"name": (1, 2, 3, 4, "Ada")}}),
        },
    )
    clip, photo, scan, flat = read_dataset(root).items
    assert [item.columns["view"] for item in (clip, photo, scan, flat)] == [
        "mobile",
        "mobile",
        "scan",
        "template",
    ]
    assert {(item.label, item.columns["subject"]) for item in (clip, photo, scan)} == {
        ("bona_fide", "uto_id_00")
    }
    assert (
        clip.notes().document_quad.tolist() == photo.notes().document_quad.tolist() == [*map(list, CORNERS)]
    )
    assert (flat.notes().fields["name"].value, scan.notes().fields) == ("Ada", {})
    assert read_dataset(root / "photo").items[0].columns["view"] == "mobile"


def test_dlc_2021_takes_the_attack_from_the_clip_name(tree, via):
    codes = {"or": "none", "cc": "print", "cg": "print", "re": "screen"}
    root = tree(
        [f"clips/images/uto_id/03.{code}0001/000001.jpg" for code in codes],
        {"clips/annotations/uto_id/03.re0001.json": via({"000001.jpg": {"doc_quad": CORNERS}})},
    )
    dataset = read_dataset(root)
    assert dataset.layout == "dlc-2021"
    assert {item.columns["clip"][-6:-4]: item.attack for item in dataset.items} == codes
    assert [item.notes().document_quad is not None for item in dataset.items] == [False, False, False, True]


def test_folder_names_give_classes_kinds_and_splits(tree):
    names = ["train/Real/a.JPG", "train/fakes/b.png", "test/attack/screen/c.jpg", "__MACOSX/train/._a.jpg"]
    assert told(read_dataset(tree(names))) == {
        "train/Real/a.JPG": ("bona_fide", "none", "train"),
        "train/fakes/b.png": ("attack", "unknown", "train"),
        "test/attack/screen/c.jpg": ("attack", "screen", "test"),
    }


def test_an_image_without_a_label_is_named(tree):
    with pytest.raises(InputError, match=r"(?s)1 of the 2 images.*other/b\.jpg"):
        read_dataset(tree(["real/a.jpg", "other/b.jpg"])).labelled()


@pytest.mark.parametrize(
    ("name", "said"), [("gone", "does not exist"), ("set.zip", "unpack"), (".", "holds no JPEG")]
)
def test_what_is_no_data_set_is_refused(tree, name, said):
    with pytest.raises(InputError, match=said):
        read_dataset(tree(["set.zip"]) / name)


def test_the_sidtd_sample(outside_data):
    whole = read_dataset(outside_data / "sidtd-svk")
    for split, counts in {"train": (35, 38), "tune": (20, 31), "check": (15, 22)}.items():
        part = read_dataset(outside_data / "sidtd-svk" / split).items
        assert (sum(i.label == "bona_fide" for i in part), sum(i.label == "attack" for i in part)) == counts
        assert [item.path for item in part] == [item.path for item in whole.items if item.split == split]
    assert Counter(i.attack for i in whole.items) == {"none": 70, "inpaint-rewrite": 83, "crop-replace": 8}
    for item in whole.items:
        notes = item.notes()
        assert len(notes.tampered) == (item.label == "attack")
        assert item.label == "attack" or notes.fields["surname"].value


def test_the_dlc_sample(outside_data):
    items = read_dataset(outside_data / "dlc-photos").items
    assert [(item.attack, item.notes().document_quad.shape) for item in items] == [("print", (4, 2))] * 30
