"""Gives each field a box of its own, and the long legend a place that hides none."""

from collections.abc import Collection, Iterator, Mapping
from itertools import combinations

import cv2
import numpy as np

from specimen.core.errors import InputError
from specimen.core.geometry import Array, Box, frame
from specimen.core.pixels import grey, solid
from specimen.importer.slots import area
from specimen.importer.typography import SHARES, Setting
from specimen.render.legend import print_legend
from specimen.template import legend

_ASCENT, _DESCENT = 1.08, 0.34  # in ems: an accented capital, and a descender
_ROOM = 12
"""Ems that a value of changing length may run to, if nothing is in its way."""
LEAST_BOX = 10
_FAR = 2**20


def line_box(setting: Setting, ink: Box) -> Box:
    """The least box for a line whose samples' ink lies in `ink`."""
    size, share = setting.style.size, SHARES[setting.align]
    before = (setting.anchor - ink.x) / share if share else 0
    after = (ink.right - setting.anchor) / (1 - share) if share < 1 else 0
    width = max(round(max(before, after)) + 2, LEAST_BOX)
    top, bottom = round(setting.baseline - _ASCENT * size), round(setting.baseline + _DESCENT * size)
    return Box(round(setting.anchor - share * width), top, width, bottom - top)


def at_least(box: Box, side: int, card: Box) -> Box:
    """Grown about its middle, and moved back inside the card."""
    width, height = min(max(box.width, side), card.width), min(max(box.height, side), card.height)
    x, y = box.x - (width - box.width) // 2, box.y - (height - box.height) // 2
    return Box(min(max(x, 0), card.width - width), min(max(y, 0), card.height - height), width, height)


def separated(
    boxes: Mapping[str, Box], cores: Mapping[str, Box], worth: Mapping[str, float]
) -> dict[str, Box]:
    """The boxes, cut back where they overlap. A box gives up its core last, and the lesser box first."""
    boxes = dict(boxes)
    for pair in combinations(boxes, 2):
        if not boxes[pair[0]].intersection(boxes[pair[1]]).empty:
            boxes |= min(
                _cuts(pair, boxes, cores),
                key=lambda cut: sum(
                    worth[n] * (1 - area(cut[n].intersection(cores[n])) / area(cores[n])) for n in cut
                ),
            )
    return boxes


def _cuts(
    pair: tuple[str, str], boxes: Mapping[str, Box], cores: Mapping[str, Box]
) -> Iterator[dict[str, Box]]:
    """Ways to part two boxes, down or across."""
    for axis in (1, 0):
        low, high = sorted(pair, key=lambda name: 2 * cores[name][axis] + cores[name][axis + 2])
        core_end, box_end = (one[low][axis] + one[low][axis + 2] for one in (cores, boxes))
        for wanted in ((core_end + cores[high][axis]) // 2, core_end, cores[high][axis]):
            cut = min(max(wanted, boxes[high][axis]), box_end)
            yield {low: _clipped(boxes[low], axis, -_FAR, cut), high: _clipped(boxes[high], axis, cut, _FAR)}


def _clipped(box: Box, axis: int, start: int, end: int) -> Box:
    return box.intersection(
        Box(start, -_FAR, end - start, 2 * _FAR) if axis == 0 else Box(-_FAR, start, 2 * _FAR, end - start)
    )


def widened(box: Box, setting: Setting, fixed_length: bool, others: Collection[Box], detail: Array) -> Box:
    """With room for longer values: up to the next field, the next label or the card's edge."""
    size, share, card = setting.style.size, SHARES[setting.align], frame(detail)
    top = max(0, round(setting.baseline - 0.6 * size))
    blocked = detail[top : max(top + 1, round(setting.baseline))].mean(axis=0) > 0.2
    blocked[: card.height // 30] = blocked[-(card.height // 30) :] = True
    for other in others:
        if other.y < box.bottom and other.bottom > box.y:
            blocked[max(0, other.x - 4) : other.right + 4] = True
    left, right = (
        int(np.argmax(np.append(way, True))) for way in (blocked[: box.x][::-1], blocked[box.right :])
    )
    wanted = 0.25 * box.width + size if fixed_length else max(0.3 * box.width, _ROOM * size - box.width)
    more = int(min(wanted, left / share if share else wanted, right / (1 - share) if share < 1 else wanted))
    more -= more % 2
    return Box(box.x - int(share * more), box.y, box.width + more, box.height)


def place_legend(blank: Array, detail: Array, fields: Collection[Box], soft: Collection[Box]) -> Box:
    """The place that covers no field, the least of the `soft` boxes, and then the least print."""
    card = frame(blank)
    plate, margin = legend.long_box(card.size, None), round(legend.MARGIN * card.height)
    cost = detail.astype(np.float64) + np.linspace(0.01, 0, card.height)[:, None]
    taken = np.zeros(detail.shape)
    for box in soft:
        cost[box.slices] = 1000 * area(plate) / area(box)
    for box in fields:
        taken[box.slices] = 1
    cost, taken = (
        _sums(one, plate)[margin : -margin or None, margin : -margin or None] for one in (cost, taken)
    )
    if not (taken == 0).any():
        raise InputError(
            f"no strip of {plate.width}×{plate.height} pixels is free of fields, so the legend has no place; "
            "draw the boxes tighter"
        )
    own = _printed_legend(blank, plate)
    if own and card.padded(-margin).intersection(own) == own and taken[own.y - margin, own.x - margin] == 0:
        return own
    y, x = np.unravel_index(np.where(taken > 0, np.inf, cost).argmin(), cost.shape)
    return Box(int(x) + margin, int(y) + margin, *plate.size)


def beside(box: Box, plate: Box) -> Box:
    """The largest part of a box that the plate leaves free."""
    if box.intersection(plate).empty:
        return box
    ends = ((0, -_FAR, plate.x), (0, plate.right, _FAR), (1, -_FAR, plate.y), (1, plate.bottom, _FAR))
    return max((_clipped(box, *end) for end in ends), key=area)


def _sums(values: Array, plate: Box) -> Array:
    """The sum under the plate, for each place of its top left corner."""
    total, (width, height) = cv2.integral(values), plate.size
    return (
        total[height:, width:] - total[:-height, width:] - total[height:, :-width] + total[:-height, :-width]
    )


def _printed_legend(blank: Array, plate: Box) -> Box | None:
    """Samples that Specimen made bear the legend already, and one is enough."""
    picture = solid((0, 0, 0), plate.size)
    print_legend(picture, legend.LONG_TEXT, frame(picture))
    _, score, _, corner = cv2.minMaxLoc(cv2.matchTemplate(grey(blank), grey(picture), cv2.TM_CCOEFF_NORMED))
    return Box(corner[0], corner[1], *plate.size) if score > 0.6 else None
