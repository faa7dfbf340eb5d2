import io
import tomllib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageFont
from scripts.artwork.designs import DESIGNS, draw
from scripts.artwork.plate import Plate, Type
from scripts.artwork.sheet import Sheet, read_spec

from specimen.template.catalogue import bundled_names

ROOT = Path(__file__).parents[1]
FONTS, TEMPLATES = ROOT / "fonts", ROOT / "templates"
FAMILIES = tomllib.loads((FONTS / "fonts.toml").read_text("utf-8"))
KINDS = {"humanist", "grotesque", "condensed", "serif", "mono", "ocr", "handwriting"}


def short(path):
    return f"{path.parent.name}/{path.name}"


@pytest.mark.parametrize("folder", sorted(path for path in FONTS.iterdir() if path.is_dir()), ids=short)
def test_a_font_has_its_own_licence_beside_it(folder):
    (licence,) = (path for path in folder.iterdir() if path.name in ("OFL.txt", "LICENSE.txt"))
    text = licence.read_text("utf-8")
    assert "Copyright" in text
    assert "MIT License" not in text  # that would be a packager's licence, not the font's


def test_the_font_list_matches_the_files():
    listed = [face["file"] for family in FAMILIES.values() for face in family["faces"]]
    assert sorted(listed) == sorted(map(short, FONTS.glob("*/*.[ot]tf")))
    assert {family["kind"] for family in FAMILIES.values()} == KINDS


@pytest.mark.parametrize("name", FAMILIES)
def test_a_face_is_what_the_list_says(name):
    for face in FAMILIES[name]["faces"]:
        family, style = ImageFont.truetype(FONTS / face["file"]).getname()
        assert family.replace("-", " ").startswith(name.replace("-", " "))
        assert ("Italic" in style) == face["italic"]
        assert (style == "Bold") == (face["weight"] == 700)


@pytest.mark.parametrize("path", sorted(TEMPLATES.glob("*/*.png")), ids=short)
def test_artwork_is_marked_as_synthetic(path):
    file = path.read_bytes()
    assert b"digitalsourcetype/compositeSynthetic" in file
    Image.open(io.BytesIO(file)).verify()


@pytest.mark.parametrize("path", sorted(TEMPLATES.glob("*/*-overlay.png")), ids=short)
def test_an_overlay_is_faint_and_sparse(path):
    with Image.open(path) as overlay:
        alpha = np.asarray(overlay)[..., 3] / 255
    assert 0.2 < alpha.max() < 0.36
    assert (alpha == 0).mean() > 0.85


def test_every_bundled_template_has_a_design():
    assert sorted(DESIGNS) == list(bundled_names())


def test_arabic_is_joined_and_runs_from_the_right():
    plate = Plate((300, 80))
    plate.text("آ سلسبيل", (10, 55), Type("Noto Sans Arabic", 40, 700))
    inked = (plate.coverage() > 0.3).any(axis=0)
    edges = np.flatnonzero(np.diff(inked))
    word, letter = edges[1::2] - edges[::2]
    assert word > 4 * letter


def test_a_label_with_no_room_is_an_error():
    sheet, face = Sheet(read_spec("lilliput-licence"), "front"), Type("Inter", 60)
    with pytest.raises(ValueError, match="label of given_names runs into surname"):
        sheet.label({"given_names": ("Given names", "")}, face, face, "#000000")


@pytest.mark.parametrize("name", DESIGNS)
@pytest.mark.slow
def test_the_script_redraws_the_committed_artwork(name):
    drawn = draw(name)
    assert sorted(drawn) == sorted(path.name for path in (TEMPLATES / name).glob("*.png"))
    for file_name, file in drawn.items():
        with Image.open(TEMPLATES / name / file_name) as old, Image.open(io.BytesIO(file)) as new:
            difference = np.abs(np.asarray(old, int) - np.asarray(new, int))
        # Another FreeType or OpenCV may shade edges differently, but must not move a label.
        assert difference.mean() < 0.5
        assert (difference > 96).mean() < 2e-4
