"""Each field gets a box of its own, and the legend a place that hides none."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from specimen.core.errors import InputError
from specimen.core.geometry import Box
from specimen.core.parameters import sample
from specimen.core.pixels import solid
from specimen.importer import layout
from specimen.importer.slots import area
from specimen.importer.typography import SHARES, Setting
from specimen.render.legend import print_legend
from specimen.template import legend
from specimen.template.parameters import TextParameters

CARD = Box(0, 0, 320, 200)
PLAIN = np.zeros((200, 320), bool)
boxes = st.builds(Box, st.integers(0, 220), st.integers(0, 140), st.integers(10, 100), st.integers(10, 60))


def holds(outer, inner):
    return inner.empty or outer.intersection(inner) == inner


@given(st.lists(boxes, min_size=2, max_size=5))
def test_separated_boxes_only_shrink_and_never_overlap(given):
    named = dict(enumerate(given))
    parted = layout.separated(named, named, dict.fromkeys(named, 1))
    assert all(holds(named[name], box) for name, box in parted.items())
    assert all(a.intersection(b).empty for a, b in combinations(parted.values(), 2))


def test_the_lesser_box_gives_way():
    both = {"portrait": Box(0, 0, 100, 120), "signature": Box(60, 90, 120, 40)}
    assert layout.separated(both, both, {"portrait": 4, "signature": 0.2})["portrait"] == both["portrait"]


@given(boxes, st.integers(10, 250))
def test_a_box_grows_inside_the_card(box, side):
    grown = layout.at_least(box, side, CARD)
    assert holds(CARD, grown) and holds(grown, box) and min(grown.size) >= min(side, CARD.height)


@given(boxes, boxes)
def test_a_box_moves_out_from_under_the_plate(box, plate):
    free = layout.beside(box, plate)
    assert holds(box, free) and free.intersection(plate).empty
    assert area(free) >= (area(box) - area(box.intersection(plate))) / 4


@given(st.lists(boxes, max_size=2))
def test_the_legend_covers_no_field(fields):
    plate = layout.place_legend(solid((230,) * 3, CARD.size), PLAIN, fields, [])
    assert holds(CARD.padded(-3), plate) and plate.size == legend.long_box(CARD.size, None).size
    assert all(plate.intersection(field).empty for field in fields)


def test_a_legend_that_the_samples_bear_is_kept_and_a_full_card_is_refused():
    blank, own = solid((200,) * 3, CARD.size), legend.long_box(CARD.size, (20, 30))
    print_legend(blank, legend.LONG_TEXT, own)
    assert layout.place_legend(blank, PLAIN, [], []) == own
    with pytest.raises(InputError, match="legend has no place"):
        layout.place_legend(blank, PLAIN, [Box(150, 0, 20, 200)], [])


@pytest.mark.parametrize("align", SHARES)
def test_a_line_widens_about_its_anchor_up_to_a_label_or_a_field(align):
    ink, neighbour, detail = Box(130, 80, 60, 20), Box(250, 70, 40, 40), PLAIN.copy()
    detail[70:110, 40:60] = True
    setting = Setting(sample(TextParameters), align, ink.x + SHARES[align] * ink.width, 100)
    least = layout.line_box(setting, ink)
    wide = layout.widened(least, setting, False, [neighbour], detail)
    assert holds(least, ink) and holds(wide, least) and wide.width > least.width + 50
    assert wide.x >= 60 and wide.right < neighbour.x
    assert wide.x + SHARES[align] * wide.width == pytest.approx(setting.anchor, abs=1)
