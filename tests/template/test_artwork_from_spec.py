"""A template that is one text file."""

import subprocess

import numpy as np
import pytest

import specimen
from making import edited_template, made
from specimen.core.geometry import Box
from specimen.core.images import encode_png
from specimen.operations.operation import Context
from specimen.operations.templates import CheckTemplates, NewTemplate
from specimen.template.catalogue import add_template, read_template


@pytest.fixture
def begin(tmp_path):
    def begin(*replacements, name="My Card"):
        spec = NewTemplate(folder=tmp_path / name).run(Context())["spec"]
        text = spec.read_text("utf-8")
        for old, new in replacements:
            assert old in text
            text = text.replace(old, new, 1)
        spec.write_text(text, "utf-8")
        return spec.parent

    return begin


def test_a_new_template_works_and_its_captions_can_be_read(begin, library, tesseract):
    folder = begin()
    assert [path.name for path in folder.iterdir()] == ["template.toml"]
    assert CheckTemplates(template=str(folder)).run(Context(library))["templates"] == ["my-card"]
    add_template(folder, library)
    ((shot, _),) = made(templates=["my-card"], count=1)
    read = subprocess.run(
        [tesseract, "-", "-", "--psm", "11"], input=encode_png(shot.picture.pixels), capture_output=True
    ).stdout.decode()
    for text in ("Given names", "Date of birth", "NOT A VALID DOCUMENT"):
        assert text in read
    with pytest.raises(specimen.InputError, match="there already"):
        NewTemplate(folder=folder).run(Context())


def test_a_caption_follows_its_field_and_can_go_over_a_picture(begin, tmp_path):
    here = read_template(begin(('pattern = "#c5dad8"', ""))).blank("front").pixels
    moved = begin(('pattern = "#c5dad8"', ""), ("[370, 384, 600, 44]", "[400, 386, 570, 44]"), name="moved")
    caption = Box(370, 358, 160, 26)
    assert np.ptp(here[caption.slices]) > 100
    assert np.array_equal(
        here[caption.slices], read_template(moved).blank("front").pixels[caption.moved(30, 2).slices]
    )
    heading = (
        'artwork = "front.png"\ntexts = [{ text = "نموذج", box = [400, 20, 200, 50], fill = "#00ff00" }]'
    )
    over = read_template(edited_template(tmp_path / "own", ('artwork = "front.png"', heading)))
    assert np.ptp(over.blank("front").pixels[20:70, 400:600, 1]) > 100


def test_nothing_that_the_spec_draws_hides_a_legend(begin, library):
    add_template(begin(), library)
    add_template(begin(("[0, 0, 1011, 104]", "[0, 0, 1011, 638]"), name="covered"), library)
    ((plain, _),), ((covered, _),) = (made(templates=[name], count=1) for name in ("my-card", "covered"))
    assert len(covered.document.legends) == 2
    for legend in covered.document.legends:
        assert legend.capitals >= 0.02 * 638
        assert np.array_equal(*(one.document.pixels[legend.box.slices] for one in (plain, covered)))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[370, 236, 600, 44]", "[370, 210, 600, 44]", "given_names.caption: runs into the box of surname"),
        ('"Sex"', '"The sex of the holder"', "birth_date.caption: runs into fields.sex.caption"),
        ("[40, 20, 400, 64]", "[200, 580, 400, 40]", "runs into the legend"),
        ("[0, 0, 1011, 104]", "[0, 0, 1100, 104]", "inside the 1011×638 card"),
        ('"Surname"', '"姓"', "no font has"),
        ("size = 19", 'font = "Noto Snas"', "did you mean 'Noto Sans'"),
        ('"#eef4f2"', '"pale"', "sides.front.background"),
        ('code = "UTO"', 'code = "FRA"', "no real state"),
    ],
)
def test_what_cannot_be_drawn_is_refused(begin, old, new, message):
    with pytest.raises(specimen.InputError, match=message):
        read_template(begin((old, new)))
