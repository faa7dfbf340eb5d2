from collections import Counter
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import specimen
from specimen.core import segmenter
from specimen.core.errors import InputError
from specimen.core.images import read_rgba
from specimen.core.segmenter import OnDemand
from specimen.people.portraits import Portrait, Wish, open_portraits
from specimen.people.portraits.collection import STORED_SIZE, divide
from specimen.people.portraits.illustrated import Illustrated
from specimen.people.portraits.index import read_index
from specimen.people.portraits.intake import add_portraits, prepare
from specimen.people.portraits.matte import off_plain_ground
from specimen.people.portraits.skin_tone import SKIN_TONES, skin_tone

FACES = Illustrated()
FACE = FACES.image("m-35-medium-brown-0000000007", STORED_SIZE)
BACKGROUND = (90, 160, 210)


def snapshot(face=FACE, turn=0):
    """A face off the middle of a wide picture, on a plain background."""
    move = cv2.getRotationMatrix2D((210, 270), turn, 0.7) + np.array([[0, 0, 150], [0, 0, -20]])
    placed = Image.fromarray(cv2.warpAffine(face, move, (600, 430), borderMode=cv2.BORDER_REPLICATE))
    return Image.alpha_composite(Image.new("RGBA", placed.size, BACKGROUND), placed).convert("RGB")


def likeness(first, second):
    faces = (cv2.cvtColor(face, cv2.COLOR_RGBA2GRAY)[170:400, 130:290].ravel() for face in (first, second))
    return np.corrcoef(*faces)[0, 1]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, rows = tmp_path_factory.mktemp("faces"), ["file,sex,age,group", "wall.png,F,30,North"]
    Image.new("RGB", (200, 200), BACKGROUND).save(folder / "wall.png")
    for n, (sex, group) in enumerate([("F", "North")] * 2 + [("M", "North")] * 2 + [("F", "South")]):
        Image.fromarray(FACES.image(f"{sex.lower()}-30-light-brown-{n:010}", (280, 360))).save(
            folder / f"{n}.png"
        )
        rows.append(f"{n}.png,{sex},{30 + n},{group}")
    (folder / "index.csv").write_text("\n".join(rows))
    return folder


@given(st.sampled_from("FMX"), st.integers(0, 120), st.sampled_from(FACES.groups), st.integers(0, 2**63))
def test_any_wish_has_an_illustrated_face(sex, age, group, seed):
    wish = Wish(sex, (age, age), group.title())
    portrait = FACES.choose(wish, seed, "test")
    assert wish.matches(portrait) and FACES.get(portrait.id) == portrait
    assert portrait != FACES.choose(wish, seed, "train")
    pixels = FACES.image(portrait.id, (140, 180))
    assert pixels.shape == (180, 140, 4) and pixels[90, 70, 3] == 255 and pixels[0, 0, 3] == 0


def test_illustrated_faces_show_their_group_age_and_sex():
    def drawn(sex="M", age=35, group="medium"):
        return np.array(
            [FACES.image(f"{sex.lower()}-{age}-{group}-brown-{n:010}", (280, 360)) for n in range(24)]
        )

    cheeks = [drawn(group=group)[:, 180:200, 95:115, :3].mean() for group in FACES.groups]
    assert (np.diff(cheeks) < -10).all()
    assert drawn("F", 80)[:, 45:60, 120:160, :3].mean() > drawn("F", 25)[:, 45:60, 120:160, :3].mean() + 50
    assert drawn("F")[:, 200:270, :, 3].mean() > 1.1 * drawn("M")[:, 200:270, :, 3].mean()
    assert len({face.tobytes() for face in drawn()}) == 24


@pytest.mark.parametrize("turn", [0, 10])
def test_a_face_is_brought_to_the_passport_framing_without_its_background(turn):
    result = prepare(np.array(snapshot(turn=turn).convert("RGBA")), OnDemand())
    assert likeness(result, FACE) > 0.6
    ours, true = result[..., 3] > 128, FACE[..., 3] > 128
    assert (ours & true).sum() / (ours | true).sum() > 0.85
    assert (np.abs(result[ours, :3].astype(int) - BACKGROUND).max(axis=1) < 15).mean() < 0.03


@pytest.mark.parametrize("kind", ["turned", "cmyk", "16-bit", "alpha"])
def test_files_of_any_kind_give_the_same_face(tmp_path, kind):
    picture, path = snapshot(), tmp_path / ("a.jpg" if kind in ("turned", "cmyk") else "a.png")
    if kind == "turned":
        exif = Image.Exif()
        exif[0x112] = 6
        picture.transpose(Image.Transpose.ROTATE_90).save(path, exif=exif)
    elif kind == "cmyk":
        picture.convert("CMYK").save(path)
    elif kind == "16-bit":
        cv2.imwrite(str(path), np.array(picture)[..., ::-1].astype(np.uint16) * 257)
    else:
        Image.fromarray(np.where(FACE[..., 3:] > 0, FACE, np.uint8([255, 0, 255, 0]))).save(path)
    result = prepare(read_rgba(path), OnDemand())
    assert likeness(result, FACE) > 0.6 and result[5, 5, 3] == 0
    assert result[270:310, 130:170].mean(axis=(0, 1)) == pytest.approx(
        FACE[270:310, 130:170].mean(axis=(0, 1)), abs=12
    )


def test_a_collection_from_the_command_to_a_batch(folder, library, cli):
    added = cli("portraits", "add", folder, "--name", "mine")
    assert (added["added"], [skip["file"] for skip in added["skipped"]]) == (5, ["wall.png"])
    assert cli("portraits", "list")["portraits"][1]["groups"] == {"North": 4, "South": 1}
    rows = [
        image.row for image in specimen.images(portraits="mine", count=30, splits={"train": 1, "test": 1})
    ]
    faces = open_portraits("mine", library)
    for row in rows:
        face = faces.get(row["portrait"])
        assert (row["sex"], row["group"]) == (face.sex, face.group) and abs(row["age"] - face.age) <= 10
    assert (
        len({(row["portrait"], row["split"]) for row in rows}) == len({row["portrait"] for row in rows}) == 5
    )
    assert add_portraits(folder, "again", library).version == added["version"]


def test_a_request_that_no_portrait_meets_writes_nothing(folder, library, tmp_path):
    add_portraits(folder, "mine", library)
    for keys in (
        {"people": {"sex": "M", "group": "South"}},
        {"people": {"age": 75}},
        {"people": {"group": "West"}},
        {"people": {"group": "South"}, "splits": {"train": 1, "test": 1}},
        {"people": {"group": "South"}, "portraits": "illustrated"},
    ):
        with pytest.raises(InputError, match=r"portrait|group"):
            specimen.generate(tmp_path / "out", {"portraits": "mine"} | keys)
        assert not (tmp_path / "out").exists()


def test_a_request_cannot_bring_a_face_of_its_own(folder, library):
    add_portraits(folder, "mine", library)
    for face in (str(folder / "0.png"), "../faces/0", "data:image/png;base64,iVBORw0KGgo="):
        for collection in ("illustrated", "mine"):
            with pytest.raises(InputError, match="portrait"):
                specimen.images(portraits=collection, rows=[{"portrait": face}])
    with pytest.raises(InputError, match="not among the portraits"):
        specimen.images(portraits=str(folder))


@given(st.lists(st.integers(3, 40), min_size=1, max_size=4))
def test_every_split_has_every_group_and_about_its_share(sizes):
    faces = [
        Portrait(f"{g}-{n}", "F", 20 + n, str(g), None) for g, size in enumerate(sizes) for n in range(size)
    ]
    splits = divide(faces, {"train": 2, "validation": 1, "test": 1}, {"0-0": "test"})
    assert splits["0-0"] == "test"
    assert len({(splits[face.id], face.group) for face in faces}) == 3 * len(sizes)
    assert abs(Counter(splits.values())["train"] - len(faces) / 2) <= len(sizes) + 1


def test_an_index_as_a_spreadsheet_saves_it(tmp_path):
    (tmp_path / "pics").mkdir()
    (tmp_path / "pics/e\u0301.jpg").touch()
    text = "Our faces\r\n\r\nFile Name;Gender;Age;Group;ID\r\npics\\é.jpg;Female;34;Süd;007\r\n"
    (tmp_path / "faces.csv").write_text(text, "cp1252")
    (entry,) = read_index(tmp_path)
    assert (entry.file, entry.portrait) == ("pics/e\u0301.jpg", Portrait("007", "F", 34, "Süd", None))


def test_all_bad_rows_of_an_index_are_reported(tmp_path):
    (tmp_path / "in").mkdir()
    for file in ("in/a.jpg", "in/b.jpg", "c.jpg"):
        (tmp_path / file).touch()
    rows = ["file,sex,age,group", "a.jpg,F,30,x", "a.jpg,F,30,x", "../c.jpg,F,30,x", "b.jpg,Q,old,"]
    (tmp_path / "in/index.csv").write_text("\n".join(rows))
    with pytest.raises(InputError) as caught:
        read_index(tmp_path / "in")
    places = [(problem.row, problem.column) for problem in caught.value.problems]
    assert places == [(3, "file"), (4, "file"), (5, "sex"), (5, "age"), (5, "group")]


def cluttered():
    ground = np.random.default_rng(0).integers(0, 255, (12, 16, 3), np.uint8)
    ground = Image.fromarray(cv2.resize(ground, (600, 540), interpolation=cv2.INTER_NEAREST)).convert("RGBA")
    ground.alpha_composite(Image.fromarray(FACE), (90, 0))
    return ground.convert("RGB")


def test_without_the_extra_a_busy_background_is_kept_and_the_user_is_told(tmp_path, library, monkeypatch):
    monkeypatch.setattr(segmenter, "find_spec", lambda _: None)
    cluttered().save(tmp_path / "busy.png")
    snapshot().save(tmp_path / "plain.png")
    (tmp_path / "index.csv").write_text("file,sex,age,group\nbusy.png,M,35,x\nplain.png,M,35,x")
    added = add_portraits(tmp_path, "mine", library)
    assert added.to_review == ["busy.png"] and ".[ml]" in added.remarks[0]
    faces = open_portraits("mine", library)
    assert [faces.image(id, (70, 90))[..., 3].min() for id in ("busy", "plain")] == [255, 0]
    sheet = read_rgba(Path(*added.sheets))
    assert (
        sheet[2, 142, :3].tolist() == pytest.approx((120, 200, 150), abs=25) and sheet[:180, :140].std() > 30
    )
    add_portraits(tmp_path, "whole", library, keep_background=True)
    assert open_portraits("whole", library).image("plain", (70, 90))[..., 3].min() == 255


def test_hair_of_the_walls_colour_is_not_cut():
    face = FACE.copy()
    face[:130, :, :3] = BACKGROUND
    pixels = np.array(
        Image.alpha_composite(Image.new("RGBA", STORED_SIZE, BACKGROUND), Image.fromarray(face))
    )
    assert off_plain_ground(pixels[..., :3].copy(), np.ones(face.shape[:2], bool)) is None


@pytest.mark.slow
def test_the_model_keeps_long_hair_and_drops_a_seat(outside_data):
    pytest.importorskip("transformers")
    model, folder = OnDemand(), outside_data / "faker-portraits"
    if model.get() is None:
        pytest.skip(model.failure)
    woman, man = (
        prepare(read_rgba(folder / file), model)[..., 3] for file in ("female/512/71.jpg", "male/512/4.jpg")
    )
    assert woman[330:380, 70:100].mean() > 240 and woman[:30, :30].max() == 0
    assert man[300:360, 10:50].max() == 0 and man[200:400, 170:250].min() == 255


@pytest.mark.parametrize(
    ("colour", "tone"),
    [
        ((240, 208, 190), "very light"),
        ((190, 145, 115), "intermediate"),
        ((140, 95, 70), "brown"),
        ((70, 45, 35), "dark"),
        ((90, 90, 90), ""),
    ],
)
def test_skin_tone_is_the_band_of_the_typology_angle(colour, tone):
    assert skin_tone(np.array(colour)) == tone


def test_rows_have_the_measured_skin_tone_whatever_the_group_claims(tmp_path, library):
    for group in ("light", "dark"):
        Image.fromarray(FACES.image(f"m-30-{group}-brown-0000000001", (280, 360))).save(
            tmp_path / f"{group}.png"
        )
    (tmp_path / "index.csv").write_text("file,sex,age,group\nlight.png,M,30,x\ndark.png,M,30,x")
    add_portraits(tmp_path, "mine", library)
    for request in (
        {"portraits": "mine", "rows": [{"portrait": "light"}, {"portrait": "dark"}]},
        {"rows": [{"group": "light"}, {"group": "dark"}]},
    ):
        light, dark = (image.row["skin_tone"] for image in specimen.images(request))
        assert light in SKIN_TONES[-3:] and dark in SKIN_TONES[:2]
