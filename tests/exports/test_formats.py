"""Each export is read back by its own ecosystem's reader."""

import csv
import json
import tarfile

import numpy as np
import pytest
from filelock import FileLock

import specimen
from specimen.exports import FORMATS, webdataset
from specimen.exports.source import ExportFile

REQUEST = {
    "count": 12,
    "templates": ["utopia-id", "waqwaq-passport"],
    "views": ["template", "mobile"],
    "attacks": {"inpaint-rewrite": 0.5},
    "splits": {"train": 2, "test": 1},
    "masks": True,
    "people": {"note": "=1+1"},
    "parameters": {"mobile.width": 640, "mobile.height": 800},
}


@pytest.fixture(scope="module")
def batch(tmp_path_factory):
    return specimen.generate(tmp_path_factory.mktemp("exported") / "batch", REQUEST, workers=1)


@pytest.fixture(scope="module")
def truth(batch):
    """By image name: its entry, bytes and annotation."""
    entries = (ExportFile(split, row) for split, row in batch.rows())
    return {
        e.name: (
            e,
            (batch.folder / e.path()).read_bytes(),
            json.loads((batch.folder / e.path("annotation")).read_bytes()),
        )
        for e in entries
    }


@pytest.fixture
def exported(batch, tmp_path):
    return lambda format: specimen.export(batch.folder, format, tmp_path / format).out


def test_webdataset(exported, truth, monkeypatch):
    import webdataset as wds

    monkeypatch.setattr(webdataset, "IMAGES_A_SHARD", 5)
    shards = sorted(exported("webdataset").iterdir())
    assert [shard.name for shard in shards[:3]] == ["test-000000.tar", "test-000001.tar", "train-000000.tar"]
    samples = list(wds.WebDataset([str(shard) for shard in shards], shardshuffle=False).decode())
    assert len(samples) == len(truth) and len({tuple(sample) for sample in samples}) == 1
    for sample in samples:
        entry, data, notes = truth[sample["__key__"] + ".jpg"]
        assert (sample["jpg"], json.loads(sample["annotation.txt"]), sample["cls"]) == (
            data,
            notes,
            entry.attacked,
        )
        assert sample["json"] == entry.labels
    with tarfile.open(shards[0]) as shard:
        assert {member.mtime for member in shard} == {0}


def test_hugging_face_loads_a_webdataset_whose_annotations_differ(tmp_path):
    import datasets

    rows = [{"attack": "none"}] * 5 + [{"attack": "inpaint-rewrite", "template": "utopia-passport"}]
    rows.append({"attack": "portrait-swap", "file.format": "png"})
    specimen.generate(tmp_path / "batch", rows=rows, masks=True, workers=1)
    out = specimen.export(tmp_path / "batch", "webdataset", tmp_path / "out").out
    loaded = datasets.load_dataset("webdataset", data_dir=str(out), cache_dir=str(tmp_path / "cache"))["test"]
    assert [len(json.loads(text)["tampered"]) for text in loaded["annotation.txt"]] == [0] * 5 + [1, 1]
    assert all(sample["jpg"] for sample in loaded)


def test_coco(exported, truth):
    from pycocotools.coco import COCO

    out, seen = exported("coco"), 0
    for split in ("train", "test"):
        coco = COCO(out / "annotations" / f"instances_{split}.json")
        for image in coco.imgs.values():
            entry, data, notes = truth[image["file_name"].rpartition("/")[2]]
            assert (out / split / image["file_name"]).read_bytes() == data and image["label"] == entry.row[
                "label"
            ]
            marks = {coco.cats[mark["category_id"]]["name"]: mark for mark in coco.imgToAnns[image["id"]]}
            assert {name: marks[name]["bbox"] for name in notes["fields"]} == {
                n: f["bbox"] for n, f in notes["fields"].items()
            }
            assert marks["surname"]["attributes"]["value"] == notes["fields"]["surname"]["value"]
            assert any(mark["attributes"].get("tampered") for mark in marks.values()) == entry.attacked
            assert coco.annToMask(marks["document"]).sum() == pytest.approx(
                marks["document"]["area"], rel=0.02
            )
            seen += 1
    assert seen == len(truth)


def test_via_is_read_back_with_its_boxes(exported, truth):
    items = specimen.read_dataset(exported("via")).items
    assert len(items) == len(truth)
    for item in items:
        notes, read = truth[item.path.name][2], item.notes()
        assert np.allclose(read.document_quad, notes["document_quad"])
        assert read.fields["surname"].value == notes["fields"]["surname"]["value"]
        assert set(read.tampered) == {change["field"] for change in notes["tampered"]}


def test_sidtd(exported, truth):
    out = exported("sidtd")
    rows = [
        row for name in ("train", "test") for row in csv.DictReader((out / f"{name}_split_SIDTD.csv").open())
    ]
    assert len(rows) == len(truth) and list(rows[0])[:4] == ["label_name", "label", "image_path", "class"]
    for row in rows:
        entry, data, _ = truth[row["image_path"].rpartition("/")[2]]
        assert (row["label_name"], row["label"]) == (("fakes", "1") if entry.attacked else ("reals", "0"))
        assert (out / row["image_path"]).read_bytes() == data
    for item in specimen.read_dataset(out).items:
        entry = truth[item.path.name][0]
        assert (item.label, item.attack, item.split) == (entry.row["label"], entry.row["attack"], entry.split)


def test_the_card_loads_by_datasets_and_croissant(exported, truth, tmp_path):
    import mlcroissant

    import datasets

    out = exported("card")
    loaded = datasets.load_dataset(str(out), cache_dir=str(tmp_path / "cache"))
    assert {split: len(rows) for split, rows in loaded.items()} == {"train": 16, "test": 8}
    assert loaded["test"][0]["image"].width > 600 and loaded["test"][0]["note"] == "=1+1"
    described = mlcroissant.Dataset(out / "croissant.json")
    records = list(described.records("test"))
    assert len(records) == 8 and len(list(described.records("train-rows"))) == 16
    for record in records:
        entry, _, notes = truth[record["test/file_name"].decode().rpartition("/")[2]]
        assert record["test/label"].decode() == entry.row["label"]
        assert record["test/image"].size == (notes["width"], notes["height"])
    assert "illustrations" in (out / "README.md").read_text("utf-8")


def test_a_blind_pack_tells_nothing_and_its_key_joins_the_scores(batch, truth, cli, tmp_path):
    done = cli("export", batch.folder, "--format", "BLIND", "--out", tmp_path / "pack")
    assert done["key"] == str(tmp_path / "pack-key.csv")
    assert sorted(path.name for path in (tmp_path / "pack").iterdir()) == ["README.txt", "images"]
    by_content = {data: entry for entry, data, _ in truth.values()}
    sent = {path.name: by_content[path.read_bytes()] for path in sorted((tmp_path / "pack/images").iterdir())}
    tested = [name for name, (entry, _, _) in truth.items() if entry.split == "test"]
    assert sorted(entry.name for entry in sent.values()) == sorted(tested) and done["images"] == len(tested)
    assert [entry.name for entry in sent.values()] != tested
    assert "'=1+1" in (tmp_path / "pack-key.csv").read_text()

    lines = [f"images/{name};{int(entry.attacked)},0" for name, entry in sent.items()]
    (tmp_path / "vendor.csv").write_text("\n".join(["File Name;Score", *lines]))
    found = cli("evaluate", tmp_path / "vendor.csv", "--key", done["key"])
    assert (found["eer"], found["data"]["images"], found["data"]["illustrated"]) == (0, 8, True)


def test_nothing_is_overwritten_and_only_batches_leave(batch, tmp_path):
    (tmp_path / "pack-key.csv").write_text("another pack's key")
    for arguments, told in (
        ((batch.folder, "coco", tmp_path), "not empty"),
        ((batch.folder, "blind", tmp_path / "pack"), "holds something else"),
        ((batch.folder, "cocoa", tmp_path / "out"), "did you mean 'coco'"),
        ((batch.folder / "test" / "0000", "coco", tmp_path / "out"), "not a batch"),
    ):
        with pytest.raises(specimen.InputError, match=told):
            specimen.export(*arguments)
    with pytest.raises(specimen.InputError, match="sent with the pack"):
        specimen.export(batch.folder, "blind", tmp_path / "out", key=tmp_path / "out" / "key.csv")
    assert [path.name for path in tmp_path.iterdir()] == ["pack-key.csv"]


@pytest.mark.parametrize("format", FORMATS)
def test_a_row_cannot_name_a_file_outside_the_batch(tmp_path, format):
    folder = specimen.generate(tmp_path / "batch", count=1, workers=1).folder
    (tmp_path / "private.jpg").write_bytes(b"private")
    rows = folder / "test" / "metadata.jsonl"
    rows.write_text(json.dumps(json.loads(rows.read_text()) | {"file_name": "../../private.jpg"}))
    with pytest.raises(specimen.InputError, match="outside"):
        specimen.export(folder, format, tmp_path / "out")


def test_what_a_killed_export_left_goes_with_the_next(tmp_path):
    batch = specimen.generate(tmp_path / "batch", count=1, workers=1).folder
    dead, busy, other = (tmp_path / f"{name}.0123abcd.partial" for name in ("dead", "busy", "other"))
    for folder in (dead / "specimen-export", busy / "specimen-export", other):
        folder.mkdir(parents=True)
    with FileLock(busy / "lock"):
        specimen.export(batch, "coco", tmp_path / "out")
    assert set(tmp_path.glob("*.partial")) == {busy, other}
