"""The parts that look at pictures, on small cards whose truth is known."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from specimen.core.geometry import Box
from specimen.core.parameters import sample
from specimen.core.pixels import as_uint8, solid
from specimen.importer.blank import build_side
from specimen.importer.fields import name_slots, printable
from specimen.importer.holders import one_for_each_holder
from specimen.importer.ink import is_light, writing_in
from specimen.importer.inpaint import inpaint
from specimen.importer.median import evenly_lit, median_of
from specimen.importer.orientation import upside_down
from specimen.importer.portraits import appearance, covered
from specimen.importer.samples import Card
from specimen.importer.slots import Slot, with_writing
from specimen.importer.typography import set_text
from specimen.render.layer import paint
from specimen.render.text import draw_text
from specimen.template.fonts import bundled_fonts
from specimen.template.parameters import TextParameters
from specimen.template.spec import TextField

STYLE = replace(sample(TextParameters), font="Arimo", weight=700, size=22, ink="#102060")
LINE, ELSEWHERE = Box(40, 60, 300, 30), Box(200, 200, 240, 30)
PAPER = solid((225, 220, 205), (480, 300))
NAMES = ("NOVAK", "LINDQVIST", "OKAFOR", "WHITFIELD", "BERG", "YAMAMOTO")


def write(pixels, value, box=LINE, style=STYLE, align="left"):
    """Gives the bounds of the ink."""
    layer = draw_text(value, TextField(kind="text", box=box, align=align), style, bundled_fonts())
    paint(pixels, layer)
    return layer.box


def card(align="left", **values):
    """With one line for each value."""
    pixels = PAPER.copy()
    boxes = {
        name: write(pixels, value, LINE.moved(0, 34 * row), align=align).padded(2)
        for row, (name, value) in enumerate(values.items())
    }
    return Card(pixels, boxes, values, True)


def slots_of(cards):
    return [
        with_writing(Slot("text", dict(enumerate(one.boxes[name] for one in cards)), name), cards)
        for name in cards[0].boxes
    ]


def error(pixels, true):
    return np.abs(pixels.astype(int) - true).max(axis=2)


@given(st.integers(1, 7), st.integers(0, 2**32))
def test_the_median_is_numpys_over_what_is_not_hidden(count, seed):
    rng = np.random.default_rng(seed)
    pictures, hidden = rng.integers(0, 256, (count, 30, 5, 3), np.uint8), rng.random((count, 30, 5)) < 0.4
    median, shown = median_of(list(pictures), list(hidden))
    true = np.ma.median(np.ma.array(pictures, mask=np.repeat(hidden[..., None], 3, axis=3)), axis=0)
    assert np.array_equal(shown, (~hidden).sum(axis=0))
    assert (np.abs(median - true).filled(0) <= 0.5).all()


def test_a_shaded_sample_is_relit_and_the_others_are_untouched():
    true = cv2.resize(np.random.default_rng(0).integers(90, 230, (10, 16, 3), np.uint8), (320, 200))
    shaded = as_uint8(true * np.linspace(0.6, 0.9, 320)[None, :, None])
    lit = evenly_lit([true, shaded, true], [np.zeros((200, 320), bool)] * 3)
    assert lit[0] is true and error(lit[1], true).mean() < 4 < 30 < error(shaded, true).mean()


def test_inpainting_carries_on_a_pattern_and_never_reads_the_hole():
    y, x = np.mgrid[:120, :200]
    true = as_uint8(np.dstack([190 + 14 * np.sin((x + y) / 1.3)] * 3))
    hole = np.zeros((120, 200), bool)
    hole[50:72, 60:140] = True
    one, other = (inpaint(np.where(hole[..., None], np.uint8(v), true), hole, ~hole, 2) for v in (0, 255))
    assert np.array_equal(one, other) and np.array_equal(one[~hole], true[~hole])
    assert error(one, true)[hole].mean() < 4  # a flat fill is 9 off


def test_writing_runs_on_past_a_short_box_but_not_into_a_label():
    pixels = PAPER.copy()
    ink, label = (
        write(pixels, "LINDQVIST"),
        write(pixels, "Surname", LINE.moved(0, -21), replace(STYLE, size=11)),
    )
    short = ink._replace(width=ink.width // 2).padded(2)
    writing = writing_in(pixels, short, short.height, False, runs_on=True)
    assert abs(writing.reach.right - ink.right) <= 2 and writing.reach.y > label.bottom - 2
    assert writing_in(pixels, short, short.height, False, runs_on=False).reach.right < short.right + 10
    assert not is_light([pixels], [short]) and is_light([255 - pixels], [short])


def test_a_card_upside_down_is_known_by_its_values():
    one = card(surname="LINDQVIST", given_names="Johanna", document_number="AB1234567")
    lines = [(one.boxes[name], value) for name, value in one.values.items()]
    turned = [(box._replace(x=480 - box.right, y=300 - box.bottom), value) for box, value in lines]
    assert not upside_down(one.pixels, lines) and upside_down(one.pixels[::-1, ::-1].copy(), turned)


@pytest.mark.parametrize("align", ["left", "centre", "right"])
def test_typography_is_recovered(align):
    cards = [card(align, surname=name) for name in NAMES[:2]]
    (setting,) = set_text({"surname": slots_of(cards)[0]}, cards, bundled_fonts()).values()
    assert (setting.align, setting.style.weight) == (align, 700)
    assert setting.style.size == pytest.approx(22, rel=0.08)
    assert error(solid([int(setting.style.ink[i : i + 2], 16) for i in (1, 3, 5)], (1, 1)), (16, 32, 96)) < 8


@pytest.mark.parametrize("count", [2, 6])
def test_marked_values_leave_the_blank_and_labels_stay(count):
    cards, true = [card(surname=name) for name in NAMES[:count]], PAPER.copy()
    for pixels in (true, *(one.pixels for one in cards)):
        write(pixels, "Surname", LINE.moved(0, -21), replace(STYLE, size=11))
    side = build_side(cards, slots_of(cards))
    assert error(side.pixels, true).max() < 30 and not side.unknown


def test_the_inpainted_part_does_not_give_the_width_of_a_name():
    def inpainted(*names):
        cards = [card(surname=name) for name in names]
        return build_side(cards, slots_of(cards)).inpainted.any(axis=0).sum()

    for other in ("HOLLINGSWORTH", "NEMEC"):
        assert len({inpainted("NOVAK" + "I" * more, other + "I" * more) for more in range(5)}) <= 2


def test_an_unmarked_copy_becomes_a_field_and_other_writing_is_erased():
    cards = [card(document_number=number) for number in ("AB1234567", "XY9081726", "KM5550312")]
    for one, name in zip(cards, NAMES, strict=False):
        write(one.pixels, one.values["document_number"], ELSEWHERE)
        write(one.pixels, name.title(), Box(30, 250, 140, 30))
    side = build_side(cards, slots_of(cards))
    assert error(side.pixels, PAPER).max() < 30 and len(side.unknown) == 1
    named = name_slots(side.slots, ())
    assert list(named) == ["document_number", "document_number_2"]
    assert named["document_number_2"].usual.x == pytest.approx(ELSEWHERE.x, abs=8)


def test_rare_and_upright_fields_are_left_out():
    cards, remarks = [Card(PAPER, {}, {"a": "WORDS", "b": "WORDS", "c": "WORDS"}, True)] * 5, []
    usual = Slot("text", dict.fromkeys(range(5), LINE), "a")
    others = [Slot("text", {0: LINE}, "b"), Slot("text", dict.fromkeys(range(5), Box(0, 0, 20, 90)), "c")]
    assert printable([usual, *others], cards, remarks.append) == [usual]
    assert "few samples" in remarks[0] and "up or down" in remarks[1]


def test_heads_are_hidden_whole_even_where_they_agree():
    paper, crops = PAPER[:150, :120], []
    for tone in (110, 170):
        crops.append(crop := paper.copy())
        cv2.ellipse(crop, ((60, 70), (84, 120), 0), (20, 20, 20), cv2.FILLED)  # the same black hair
        cv2.ellipse(crop, ((60, 80), (56, 80), 0), (tone + 40, tone, tone - 30), cv2.FILLED)
    for crop, hidden in zip(crops, covered(crops, paper, 1), strict=True):
        assert hidden[error(crop, paper) > 0].all() and not hidden[:6, :6].any()
    assert appearance(crops, paper) == {"saturation": 1, "background_opacity": 0}
    assert appearance([solid((90, 90, 90), (120, 150))], paper)["background"] == "#5a5a5a"


@pytest.mark.parametrize(
    ("changed", "holders"),
    [
        ({"document_number": "XY9081726"}, 1),
        ({"surname": "OKAFOR"}, 1),
        ({"given_names": "KARL", "document_number": "AB1234568"}, 1),
        ({"given_names": "KARL", "document_number": "XY9081726"}, 2),
    ],
    ids=["renewed", "one field changed", "too like a slip", "twins"],
)
def test_who_counts_as_one_holder(changed, holders):
    ann = {
        "surname": "BERG",
        "given_names": "ANN",
        "birth_date": "06.05.1980",
        "document_number": "AB1234567",
    }
    cards = [card(**ann), card(**ann | changed)]
    assert len(one_for_each_holder(cards, slots_of(cards))) == holders
