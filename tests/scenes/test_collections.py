import json
from collections import Counter

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import specimen
from scenes.composites import marked, photo, save, via
from specimen.core.errors import InputError, SpecimenError
from specimen.core.geometry import overlap
from specimen.core.library import Asset
from specimen.people.portraits.illustrated import Illustrated
from specimen.scenes import Scene, open_scenes
from specimen.scenes.generated import GeneratedScenes
from specimen.scenes.intake import add_scenes
from specimen.scenes.photos import PhotoScenes, StoredPhoto
from specimen.scenes.sources import read_sources
from specimen.scenes.textures import STYLES

SMALL = {"mobile.width": 540, "mobile.height": 960}


def bare(folder, *files):
    for number, file in enumerate(files):
        save(folder / file, np.full((240, 160, 3), 60 + 9 * number, np.uint8))
    return folder


def reasons(added):
    return {skip.file: skip.reason for skip in added.skipped}


def test_the_command_adds_what_it_can_and_lists_the_rest(tmp_path, library, cli):
    folder = tmp_path / "in"
    pixels, quad = photo(0, "walnut")
    save(folder / "Outdoor/card.jpg", pixels)
    save(folder / "same.jpg", pixels)
    save(folder / "nothing.jpg", photo(1, "oak", document=False)[0])
    save(folder / "two.jpg", np.vstack([photo(seed, "walnut")[0][120:840] for seed in (0, 2)]))
    (folder / "broken.jpg").write_bytes(b"\xff\xd8 no more")
    (folder / "phone.heic").write_bytes(b"")

    added = cli("scenes", "add", folder, "--name", "mine", "--tag", "Phone=Old", "--no-refine")

    why = {skip["file"]: skip["reason"] for skip in added["skipped"]}
    assert added["added"] == 1
    assert why.keys() == {"same.jpg", "nothing.jpg", "two.jpg", "broken.jpg", "phone.heic"}
    assert "same photo" in why["same.jpg"] and "--empty" in why["nothing.jpg"]
    assert "more than one" in why["two.jpg"]
    assert cli("scenes", "list")["scenes"][1]["tags"] == {"phone": ["old"], "place": ["outdoor"]}
    assert overlap(open_scenes("mine", library).backdrop("Outdoor/card").slot.quad, quad) > 0.95


def test_empty_does_not_let_a_document_through(tmp_path, library):
    save(tmp_path / "in/card.jpg", photo(0, "walnut")[0])
    added = add_scenes(bare(tmp_path / "in", "table.jpg"), "mine", library, empty=True)
    assert added.added == 1 and "seems to hold a document" in reasons(added)["card.jpg"]


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda quad: quad + np.array([0, 130]), "miss a document"),
        (lambda quad: quad / 2, "miss a document"),
        (lambda quad: quad * 4, "outside"),
        (lambda quad: quad[[0, 2, 1, 3]], "do not go round"),
        (lambda quad: quad[:3], "four corners"),
    ],
)
def test_wrong_corners_store_nothing(tmp_path, library, spoil, reason):
    pixels, quad = photo(0, "walnut")
    with pytest.raises(InputError, match=reason):
        add_scenes(marked(tmp_path / "in", {"a.jpg": (pixels, spoil(quad))}), "mine", library)
    assert library.names("scenes") == []


def test_a_marked_face_is_not_taken_for_the_document(tmp_path):
    content = via({"a.jpg": np.array([[0, 0], [90, 0], [90, 90], [0, 90]])})
    content["a.jpg"]["regions"][0]["region_attributes"] = {"field_name": "face"}
    (bare(tmp_path, "a.jpg") / "via.json").write_text(json.dumps({"_via_img_metadata": content}))
    assert read_sources(tmp_path, {})[0].corners() is None


def test_a_turned_photo_is_read_upright(tmp_path, library):
    pixels, quad = photo(0, "walnut")
    folder = marked(tmp_path / "in", {"a.jpg": (pixels, quad)})
    exif = Image.Exif()
    exif[0x112] = 6
    Image.fromarray(np.rot90(pixels)).save(folder / "a.jpg", exif=exif)
    add_scenes(folder, "mine", library)
    assert open_scenes("mine", library).backdrop("a").pixels.shape == pixels.shape


def test_the_table_outranks_via_which_outranks_folders_and_the_option(tmp_path):
    bare(tmp_path, "indoors/a.jpg", "b.jpg")
    (tmp_path / "via.json").write_text(json.dumps(via({"b.jpg": np.eye(4, 2)}, light="Dim", phone="x")))
    (tmp_path / "Tags.csv").write_text(
        "My photos\n\nFile Name;Light;Document\nB.JPG;Día\xa0gris;No\n", "cp1252"
    )
    b, a = read_sources(tmp_path, {"place": "outdoor", "light": "lamp"})
    assert (b.tags, b.holds_document) == ({"place": "outdoor", "light": "día gris", "phone": "x"}, False)
    assert a.tags == {"place": "indoor", "light": "lamp"}


def test_all_bad_rows_are_reported(tmp_path):
    (bare(tmp_path, "a.jpg", "b.jpg") / "tags.csv").write_text(
        "file,document\na.jpg,no\nc.jpg,no\na.jpg,no\nb.jpg,perhaps\n"
    )
    with pytest.raises(InputError) as caught:
        read_sources(tmp_path, {})
    assert [(p.row, p.column) for p in caught.value.problems] == [(3, "file"), (4, "file"), (5, "document")]


def test_a_request_gets_its_shares_of_tags_from_splits_that_share_no_scene(tmp_path, library):
    files = [f"indoor/{n}.png" for n in range(6)] + ["outdoor/0.png", "outdoor/1.png"]
    add_scenes(bare(tmp_path / "in", *files), "mine", library, empty=True)
    request = {"views": "mobile", "scenes": "mine", "count": 12, "parameters": SMALL}
    halves = {"place": {"choice": ["Indoor", "outdoor"], "quota": True}}
    rows = [i.row for i in specimen.images(request, scene_tags=halves, splits={"train": 2, "test": 1})]
    assert Counter(row["scene"].split("/")[0] for row in rows) == {"indoor": 6, "outdoor": 6}
    assert len({(row["scene"], row["split"]) for row in rows}) == len({row["scene"] for row in rows})
    with pytest.raises(InputError, match="place=garden"):
        specimen.images(request, scene_tags={"place": "garden"})


@given(st.lists(st.integers(3, 12), min_size=1, max_size=3))
def test_a_tag_that_can_go_round_is_in_every_split(sizes):
    scenes = [Scene(f"{k}-{n}", {"light": str(k)}) for k, size in enumerate(sizes) for n in range(size)]
    photos = PhotoScenes(Asset("mine", "", None), {s.id: StoredPhoto(s, {}, None) for s in scenes})
    divided = photos.divided({"train": 8, "validation": 1, "test": 1}, {"0-0": "test"})
    assert divided.splits["0-0"] == "test"
    assert len({(divided.splits[s.id], s.tags["light"]) for s in scenes}) == 3 * len(sizes)


def test_a_large_photo_is_read_no_larger_than_the_picture_needs(tmp_path, library):
    pixels, quad = photo(0, "walnut")
    add_scenes(
        marked(tmp_path / "in", {"a.jpg": (cv2.resize(pixels, None, fx=3, fy=3), 3 * quad)}), "a", library
    )
    small, large = (open_scenes("a", library).backdrop("a", size) for size in ((1920, 1080), (1440, 2560)))
    assert (small.pixels.shape, large.pixels.shape) == ((1920, 1080, 3), (2880, 1620, 3))
    assert np.allclose(small.slot.quad, 2 * quad, atol=1)


def test_a_newer_or_damaged_collection_says_so(tmp_path, library):
    add_scenes(bare(tmp_path / "in", "a.png"), "mine", library, empty=True)
    index = library.find("scenes", "mine").folder / "index.json"
    index.write_text('{"format_version": 99}')
    with pytest.raises(InputError, match="upgrade"):
        open_scenes("mine", library)
    index.write_text('{"format_version": 1}')
    with pytest.raises(SpecimenError, match="damaged"):
        open_scenes("mine", library)


@pytest.mark.parametrize("style", STYLES)
def test_a_generated_surface_differs_between_splits(style):
    scenes = GeneratedScenes()
    chosen = [scenes.choose({"style": style}, 0, split) for split in ("test", "train")]
    assert [scenes.get(scene.id) for scene in chosen] == chosen
    assert not np.array_equal(*(scenes.backdrop(scene.id).texture for scene in chosen))


def test_photos_that_show_a_face_are_named(tmp_path, library):
    face = Illustrated().image("f-30-light-brown-0000000002", (140, 180))
    table = photo(0, "walnut", document=False)[0]
    save(tmp_path / "in/table.jpg", table)
    table[100:280, 60:200] = np.where(face[..., 3:] > 128, face[..., :3], 220)
    save(tmp_path / "in/magazine.jpg", table)
    added = add_scenes(tmp_path / "in", "mine", library, empty=True)
    assert added.to_review == ["magazine.jpg"] and "magazine.jpg" in added.remarks[0]
