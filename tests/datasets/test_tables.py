import pytest
from hypothesis import given
from hypothesis import strategies as st

from specimen import InputError
from specimen.datasets import read_dataset
from specimen.datasets.paths import Folder

IMAGES = ["img/a.jpg", "img/é.png"]
PERSON = "Zarabella Quimby"


@pytest.mark.parametrize(
    "table",
    [
        "file_name,label,attack,subject\nimg/a.jpg,bona_fide,none,7\nimg/é.png,attack,print,8\n",
        "Set\nFile Name;Label;Attack Type;Subject\r\nimg\\a.jpg;Genuine;;7\r\n\r\nimg\\é.png;FAKE;Print;8",
        "image\tis_fraud\tpai\tsubject\na\t0\t\t7\ne\u0301.png\t1\tprinted\t8\n",
        "path,is_bona_fide,attack,subject\n./img/a.jpg,TRUE,N/A,7\nimg/e\u0301.png,FALSE,print,8\n",
        "file,attack,subject\nA.JPG,none,7\né.png,print,8\n",
        "file,label,subject\na.jpg,real,7\né.png,print,8\n".encode("utf-16"),
    ],
)
def test_a_table_reads_the_same_however_it_is_written(tree, table):
    items = read_dataset(tree(IMAGES, {"labels.csv": table})).items
    assert [(item.file_name, item.label, item.attack, item.columns) for item in items] == [
        ("img/a.jpg", "bona_fide", "none", {"subject": "7"}),
        ("img/é.png", "attack", "print", {"subject": "8"}),
    ]


def test_a_table_for_each_split_and_a_scores_file_beside_them(tree):
    files = {
        "train.csv": "file,label\na.jpg,real",
        "test.csv": "file,label\né.png,fake",
        "scores.csv": "file_name,label,score\na.jpg,attack,1",
    }
    root = tree([*IMAGES, "extra.jpg"], files)
    dataset = read_dataset(root)
    assert {item.split: item.label for item in dataset.items} == {"train": "bona_fide", "test": "attack"}
    assert dataset.remarks == ("files left out, since no row names them: 1",)
    assert [item.label for item in read_dataset(root / "train.csv").items] == ["bona_fide"]


@pytest.mark.parametrize(
    ("table", "said"),
    [
        ("file,label\na.jpg,0\né.png,1", "which class 1"),
        ("file,label\na.jpg,real\na.jpg,real", "row 3.*row 2 again"),
        ("file,label\nb.jpg,real", "row 2.*b.jpg is missing"),
        ("file,label,attack\na.jpg,real,print", "both bona fide and an attack"),
        (f"file,label\na.jpg,real\né.png,{PERSON}", "row 3, column label: is not a label"),
        (f"file,label\n{PERSON},real", "names no image"),
    ],
)
def test_a_doubtful_table_is_refused_without_showing_a_value(tree, table, said):
    with pytest.raises(InputError, match=said) as raised:
        read_dataset(tree(IMAGES, {"labels.csv": table}))
    assert PERSON not in str(raised.value)


def test_a_bare_name_that_two_images_have_is_refused(tree):
    with pytest.raises(InputError, match="any of 2 images"):
        read_dataset(tree(["x/a.jpg", "y/a.jpg"], {"labels.csv": "file,label\na.jpg,real"}))


@pytest.mark.parametrize(
    "name", ["../out.jpg", "..\\out.jpg", "img/../../out.jpg", "{}/out.jpg", "up/out.jpg", "link.jpg"]
)
def test_a_table_cannot_name_a_file_outside(tree, tmp_path, name):
    root = tree(IMAGES, {"labels.csv": f"file,label\n{name.format(tmp_path)},real"})
    (tmp_path / "out.jpg").touch()
    (root / "up").symlink_to(tmp_path)
    (root / "link.jpg").symlink_to(tmp_path / "out.jpg")
    with pytest.raises(InputError, match="outside the folder"):
        read_dataset(root)


@pytest.mark.parametrize("link", ["real/b.jpg", "labels.csv", "via.json"])
def test_a_link_that_leads_outside_is_not_read(tree, tmp_path, link):
    root = tree(["real/a.jpg"])
    (tmp_path / "out").write_text("file,label\na.jpg,fake")
    (root / link).symlink_to(tmp_path / "out")
    with pytest.raises(InputError, match="outside the folder"):
        read_dataset(root).items[0].notes()


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    top = tmp_path_factory.mktemp("top")
    (top / "data/img").mkdir(parents=True)
    for name in ("a.jpg", "data/a.jpg", "data/img/a.jpg"):
        (top / name).touch()
    (top / "data/up").symlink_to(top)
    return top / "data"


@given(st.lists(st.sampled_from(["..", ".", "", "img", "up", "data"]), max_size=5), st.sampled_from("/\\"))
def test_no_path_is_located_outside(guarded, parts, slash):
    try:
        name = Folder(guarded).locate(slash.join([*parts, "a.jpg"]))
    except (ValueError, FileNotFoundError):
        assert not set(parts) <= {"."}
    else:
        assert (guarded / name).resolve().is_relative_to(guarded)
