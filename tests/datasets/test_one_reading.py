"""Labels, splits and people mean the same to every command."""

import io
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from specimen import InputError, audit, evaluate
from specimen.datasets import Item, read_dataset
from specimen.datasets.people import people_of
from specimen.detectors.examples import split_examples
from specimen.tuning.holdout import divide


def pictures(names):
    files, rng = {}, np.random.default_rng(0)
    for name in names:
        Image.fromarray(rng.integers(0, 256, (16, 16), np.uint8)).save(file := io.BytesIO(), "PNG")
        files[name] = file.getvalue()
    return files


def in_folders(*splits):
    return pictures(f"{s}/{label}/{n}.png" for s in splits for label in ("real", "fake") for n in range(5))


def folders_of(examples):
    return {one.item.file_name.rsplit("/", 2)[0] for one in examples}


@pytest.mark.parametrize(
    "names",
    [
        ("training", "val", "testing"),
        ("Train", "valid", "unseen"),
        ("trainset", "dev", "eval"),
        ("train2017", "val2017", "test2017"),
        ("test_data/train", "test_data/validation", "test_data/test"),
    ],
)
def test_only_the_train_split_is_trained_on(tree, names):
    training, validation = split_examples(read_dataset(tree(files=in_folders(*names))), None, 0)
    assert (folders_of(training), folders_of(validation)) == ({names[0]}, {names[1]})


def test_a_copy_of_a_test_image_is_not_trained_on(tree):
    files = in_folders("train", "val", "test")
    dataset = read_dataset(tree(files=files | {"train/real/copy.png": files["test/real/0.png"]}))
    assert len(split_examples(dataset, None, 0)[0]) == 10
    assert len(dataset.of_split("Testing").items) == 10


def test_splits_for_judging_alone_are_not_trained_on(tree):
    with pytest.raises(InputError, match="has no train split"):
        split_examples(read_dataset(tree(files=in_folders("val", "test"))), None, 0)


@pytest.mark.parametrize("header", ["file,label,ctype,identity,subset", "image,class,pai,person_id,notes"])
def test_a_folder_and_its_table_are_the_same_key(tree, tmp_path, header):
    rows, scores = [header], ["file_name,score"]
    for n in range(80):
        split, attack, missed = "training" if n < 40 else "Testing", n % 2, n % 20 == 1
        kind = ("Crop_and_Replace" if missed else "printed") if attack else "n/a"
        rows.append(f"{split}/{n}.jpg,{'fake' if attack else 'real'},{kind},{'pP'[attack]}{n // 2},{split}")
        scores.append(f"{n}.jpg,{attack and not missed:d}.0{n}")
    root = tree([row.partition(",")[0] for row in rows[1:]], {"labels.csv": "\n".join(rows)})
    (tmp_path / "s.csv").write_text("\n".join(scores))
    keys = (root, root / "labels.csv")
    first, second = (evaluate(tmp_path / "s.csv", key=key, threshold=0.5, resamples=200) for key in keys)
    assert (first.apcer, first.data.people, first.data.split) == (1, 20, "test")
    assert (second.apcer, second.intervals, second.data.people) == (1, first.intervals, 20)


def test_a_table_of_bare_names_takes_kinds_from_its_images_folders(tree, tmp_path):
    images = ["real/a.jpg", "fake/print/b.jpg", "fake/screen/c.jpg"]
    root = tree(images, {"labels.csv": "file,label\na,real\nb,fake\nc,fake"})
    (tmp_path / "s.csv").write_text("file_name,score\na.jpg,0.1\nb.jpg,0.2\nc.jpg,0.9")
    for key in (root, root / "labels.csv"):
        assert evaluate(tmp_path / "s.csv", key=key, threshold=0.5, resamples=200).apcer == 1


def test_every_command_counts_the_same_people(tree, tmp_path):
    files = pictures(f"{n}.png" for n in range(48))
    rows = [f"{n}.png,{('real', 'fake')[n % 2]},s{n // 2},face{n // 4}" for n in range(48)]
    root = tree(files=files | {"labels.csv": "\n".join(["file,label,subject,portrait", *rows])})
    (tmp_path / "s.csv").write_text("\n".join(["file,score", *(f"{n}.png,{n}" for n in range(48))]))
    dataset = read_dataset(root)
    assert audit(root).people == evaluate(tmp_path / "s.csv", key=root, resamples=200).data.people == 12
    tuned = [[dataset.items[place] for place in part] for part in divide(dataset.items, 40, 0.25, 0)]
    trained = [[one.item for one in part] for part in split_examples(dataset, None, 0)]
    for parts in (tuned, trained):
        used, held = ({item.columns["portrait"] for item in part} for part in parts)
        assert used and held and not used & held


@given(st.lists(st.tuples(*[st.sampled_from(["", "n/a", "1", "2", "3", "4"])] * 3), min_size=1, max_size=9))
def test_people_are_what_chains_of_ties_join(rows):
    item = Item(None, "", None, "")
    columns = [dict(zip(("subject", "pair", "portrait"), row, strict=True)) for row in rows]
    people, cells = people_of([replace(item, columns=one) for one in columns]), np.array(rows)
    tied = ((cells[:, None] == cells) & np.char.isdigit(cells)).any(axis=2) | np.eye(len(rows), dtype=bool)
    assert np.array_equal(people[:, None] == people, np.linalg.matrix_power(tied, len(rows)))


def test_splits_that_share_people_are_remarked_on(tree):
    table = "file,label,subject,split\na.jpg,real,7,train\nb.jpg,fake,7.0,test"
    assert "more than one split" in read_dataset(tree(["a.jpg", "b.jpg"], {"labels.csv": table})).remarks[0]


def test_what_is_left_out_is_listed(tree):
    page, scan = Image.new("L", (9, 9)), io.BytesIO()
    page.save(scan, "PDF", save_all=True, append_images=[page])
    read = ["fake/a.HEIC", "fake/b.avif", "real/c.jfif"]
    others = ["paper.pdf", "real/Quimby.dng", "real/clip.mov", "README", "notes.txt", "real/Thumbs.db"]
    dataset = read_dataset(tree(read + others, {"real/d.pdf": scan.getvalue()}))
    assert [item.file_name for item in dataset.labelled().items] == [*read, "real/d.pdf"]
    assert [one.file for one in dataset.left_out] == [*others[:3], "real/d.pdf, page 2"]
    assert len(dataset.remarks) == 3 and "Quimby" not in f"{dataset.remarks} {dataset}"


def test_the_audit_reads_every_format_and_lists_the_rest(tree):
    root, rng = tree(["real/raw.dng", "fake/empty.heic"]), np.random.default_rng(0)
    for label in ("real", "fake"):
        for suffix in ("pdf", "avif", "jfif", "jp2", "gif"):
            Image.fromarray(rng.integers(0, 256, (48, 64, 3), np.uint8)).save(root / label / f"a.{suffix}")
        tifffile.imwrite(root / label / "a.tif", rng.random((48, 64, 3), np.float32), photometric="rgb")
    shutil.copy(Path(__file__).parents[1] / "core/turned.heic", root / "real")
    found = audit(root)
    assert (found.images, [one.file for one in found.left_out]) == (13, ["real/raw.dng", "fake/empty.heic"])


def test_a_linked_folder_is_listed_as_left_out(tree, tmp_path):
    (root := tree(["real/a.jpg"])).joinpath("fake").symlink_to(tmp_path)
    assert [one.file for one in read_dataset(root).left_out] == ["fake"]


def test_sidtd_frames_and_generated_forgeries(tree, via):
    told = {"type_transformation": "Inpaint_and_Rewrite", "src": "images/uto/id/14.jpg", "field": "name"}
    images = [
        "SIDTD_Generated/uto/uto_id_03_fake_0_1.jpg",
        "clips/Images/fakes/uto_id_14_fake_6_5_frame_00.jpg",
        "clips/Images/reals/uto_id_14_frame_00.jpg",
        "clips_cropped/Images/fakes/uto_id_14_fake_7_1_frame_00_dewarped.jpg",
        "templates/Images/reals/uto_id_14.jpg",
    ]
    files = {
        "SIDTD_Generated/uto/uto_id_03_fake_0_1.json": told,
        "templates/Annotations/fakes/uto_id_14_fake_6_5.json": told,
        "clips_cropped/annotations/fakes/uto_id_14_fake_7_1_frame_00_info.json": told,
        "templates/Annotations/reals/uto_id.json": via({"14.jpg": {"name": (1, 2, 30, 10, "Ada")}}),
        "test_split_SIDTD.csv": f"label_name,label,image_path,class\nreals,0,/home/x/{images[-1]},0",
    }
    root = tree(images, files)
    items = read_dataset(root).items
    assert {item.columns["subject"] for item in items} == {"uto_id_14"}
    assert [bool(item.notes().fields) for item in items] == [True, False, False, False, True]
    assert {(i.attack, i.notes().tampered) for i in items if i.label == "attack"} == {
        ("inpaint-rewrite", ("name",))
    }
    assert [item.split for item in items] == [None] * 4 + ["test"]
    assert [item.attack for item in read_dataset(root / "SIDTD_Generated").items] == ["inpaint-rewrite"]
