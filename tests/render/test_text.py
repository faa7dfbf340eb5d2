import cv2
import numpy as np
import pytest
from benchmarks.ocr import read_lines, rectified
from hypothesis import given
from hypothesis import strategies as st

import specimen
from making import made, refusal
from specimen.core.geometry import Box
from specimen.core.parameters import sample
from specimen.render.text import draw_text, fit, line_of
from specimen.template.fonts import add_fonts, bundled_fonts, open_fonts
from specimen.template.glyphs import shape
from specimen.template.parameters import TextParameters
from specimen.template.spec import TextField

FONTS = bundled_fonts()
FIELD = TextField(kind="text", box=Box(100, 100, 300, 50))
FAMILIES = [family.name for family in FONTS.families.values()]


def style(**choices):
    return sample(TextParameters, choices=choices)


def test_the_bundled_families_span_the_kinds_and_have_licences():
    kinds = {family.kind for family in FONTS.families.values()}
    assert len(FAMILIES) >= 20
    assert kinds >= {"humanist", "grotesque", "condensed", "serif", "mono", "handwriting"}
    for family in FONTS.families.values():
        assert [path for path in family.faces[0].path.parent.iterdir() if path.suffix not in (".ttf", ".otf")]


@given(
    st.text("jÅfWgQ ŁÿЖΩ.1", min_size=1, max_size=40),
    st.sampled_from(FAMILIES),
    st.sampled_from(["upright", "italic"]),
    st.floats(10, 80),
    st.floats(-1, 8),
    st.sampled_from(["left", "centre", "right"]),
)
def test_text_stays_in_its_box(text, font, slant, size, spacing, align):
    field = FIELD.model_copy(update={"align": align})
    layer = draw_text(text, field, style(font=font, slant=slant, size=size, spacing=spacing), FONTS)
    assert layer.box.empty or FIELD.box.padded(2).intersection(layer.box) == layer.box


@pytest.mark.parametrize("template", ["utopia-id", "utopia-passport", "utopia-licence"])
@pytest.mark.parametrize("parameters", [{}, {"text.slant": "italic", "text.stroke": 1.5, "text.softness": 2}])
def test_no_ink_falls_outside_a_quad(template, parameters):
    rows = [{"surname": "jÅf", "given_names": "Ẫŷ Qj"}, {"surname": "الحداد"}, {"sex": "M"}]
    sides = ["front"] if template == "utopia-passport" else ["front", "back"]
    for shot, described in made(templates=[template], rows=rows, parameters=parameters, sides=sides):
        changed = (shot.document.pixels != shot.document.template.blank(shot.document.side).pixels).any(
            axis=2
        )
        for part in (*described["fields"].values(), *described["legends"]):
            (left, top), _, (right, bottom), _ = np.array(part["quad"], int)
            assert not part.get("value") or changed[top:bottom, left:right].any()
        for part in (*described["fields"].values(), *described["legends"]):
            changed[Box(*part["bbox"]).slices] = False
        assert not changed.any()


def test_position_is_finer_than_a_pixel():
    def centre(offset):
        layer = draw_text("Sample", FIELD, style(offset_x=offset), FONTS)
        moments = cv2.moments(layer.coverage)
        return layer.box.x + moments["m10"] / moments["m00"]

    assert centre(0.3) - centre(0) == pytest.approx(0.3, abs=0.05)


def test_a_long_value_is_narrowed_then_shrunk_then_refused():
    narrowed, shrunk, refused = (fit(line_of("M" * n, style(), FONTS), style(), FIELD) for n in (13, 19, 30))
    assert narrowed.squeeze < 1 == narrowed.shrink
    assert shrunk.shrink < 1 and shrunk.allowed and not refused.allowed
    assert "row 1, column surname" in refusal(rows=[{"surname": "W" * 80}])


def test_a_missing_glyph_comes_from_another_font_or_is_named():
    layer = draw_text("AΩЖ", FIELD, style(font="OCR-B"), FONTS)
    assert layer.applied["fallback_fonts"]
    assert all(glyph.id for glyph in shape("AΩЖễ", FONTS, "OCR-B", 400, False).glyphs)
    message = refusal(rows=[{"surname": "Li"}, {"surname": "李"}])
    assert "row 2, column surname" in message and "U+674E" in message


def test_arabic_is_joined_and_runs_from_the_right():
    def pieces(text):
        coverage = draw_text(text, FIELD, style(size=40, spacing=6), FONTS).coverage
        return cv2.connectedComponents((coverage > 100).astype(np.uint8))[0] - 1

    assert (pieces("محمد"), pieces("م ح م د")) == (1, 4)
    word, alef = (shape(text, FONTS, "Noto Sans", 400, False).glyphs for text in ("احمد", "ا"))
    assert word[-1].id == alef[0].id


@pytest.mark.parametrize(
    ("name", "language"), [("ΝΙΚΟΛΑΟΥ", "ell"), ("ЖУКОВА", "rus"), ("محمد الحداد", "ara")]
)
def test_tesseract_reads_other_scripts(tesseract, name, language):
    (image,) = specimen.images(rows=[{"given_names": name, "sex": "M"}])
    line = rectified(image.pixels, image.annotation["fields"]["given_names"]["quad"])
    assert read_lines([line], language)[0].strip("\u200e\u200f") == name


def test_signatures_differ_between_namesakes_and_repeat_for_one_person():
    name = {"surname": "Stone", "given_names": "Ada"}
    rows = [name | {"subject": "a"}, name | {"subject": "a"}, name | {"subject": "b"}]
    first, again, other = (shot.document.fields["signature"].layer.coverage for shot, _ in made(rows=rows))
    assert np.array_equal(first, again) and not np.array_equal(first, other)


def test_the_operator_adds_fonts(tmp_path, library):
    original = FONTS.family("Roboto Mono").faces[0].path.read_bytes()
    (tmp_path / "fonts").mkdir()
    renamed = original.replace("Roboto Mono".encode("utf-16-be"), "Custom Mono".encode("utf-16-be"))
    (tmp_path / "fonts/a.TTF").write_bytes(renamed)
    asset = add_fonts(tmp_path / "fonts", "own", library)
    (image,) = specimen.images(count=1, parameters={"text.font": "custom mono"})
    assert image.annotation["fields"]["surname"]["typography"]["font"] == "Custom Mono"
    assert asset.reference in open_fonts(library).references
    (tmp_path / "fonts/b.otf").write_text("no")
    with pytest.raises(specimen.InputError, match=r"b\.otf is not"):
        add_fonts(tmp_path / "fonts", "own", library)
