"""Gives each field a box of its own, and the long legend a place that hides none."""

from collections.abc import Collection, Mapping
from itertools import combinations

import cv2
import numpy as np

from specimen.core.errors import InputError
from specimen.core.geometry import Array, Box, frame
from specimen.core.pixels import grey, solid
from specimen.render.legend import print_legend
from specimen.template import legend
from specimen.tuning.importing.slots import area
from specimen.tuning.importing.typography import SHARES, Setting

_ASCENT, _DESCENT = 1.08, 0.34  # in ems: an accented capital, and a descender
_ROOM = 12
"""Ems that a value of changing length may run to, if nothing is in its way."""
_LEAST_BOX = 10


def line_box(setting: Setting, ink: Box) -> Box:
    """The least box for a line whose samples' ink lies in `ink`."""
    size, share = setting.style.size, SHARES[setting.align]
    before = (setting.anchor - ink.x) / share if share else 0
    after = (ink.right - setting.anchor) / (1 - share) if share < 1 else 0
    width = max(round(max(before, after)) + 2, _LEAST_BOX)
    top, bottom = round(setting.baseline - _ASCENT * size), round(setting.baseline + _DESCENT * size)
    return Box(round(setting.anchor - share * width), top, width, bottom - top)


def at_least(box: Box, side: int, card: Box) -> Box:
    """Grown about its middle, and moved back inside the card."""
    width, height = min(max(box.width, side), card.width), min(max(box.height, side), card.height)
    x, y = box.x - (width - box.width) // 2, box.y - (height - box.height) // 2
    return Box(min(max(x, 0), card.width - width), min(max(y, 0), card.height - height), width, height)


def separated(boxes: Mapping[str, Box], cores: Mapping[str, Box]) -> dict[str, Box]:
    """The boxes, cut back where they overlap. A box gives up its core last."""
    boxes = dict(boxes)
    for first, second in combinations(boxes, 2):
        if not boxes[first].intersection(boxes[second]).empty:
            boxes[first], boxes[second] = _parted(
                (boxes[first], boxes[second]), (cores[first], cores[second])
            )
            if min(*boxes[first].size, *boxes[second].size) < _LEAST_BOX:
                raise InputError(f"the boxes of {first} and {second} cover each other; keep one of the two")
    return boxes


def _parted(boxes: tuple[Box, Box], cores: tuple[Box, Box]) -> tuple[Box, Box]:
    """The cut, across or down, that costs the cores least."""
    options = []
    for axis in (0, 1):
        low, high = sorted((0, 1), key=lambda i: 2 * cores[i][axis] + cores[i][axis + 2])
        core_end, box_end = (one[low][axis] + one[low][axis + 2] for one in (cores, boxes))
        core_start, box_start = cores[high][axis], boxes[high][axis]
        for wanted in ((core_end + core_start) // 2, core_end, core_start):
            cut = min(max(wanted, box_start), box_end)
            parts = {
                low: _clipped(boxes[low], axis, -(2**20), cut),
                high: _clipped(boxes[high], axis, cut, 2**20),
            }
            loss = sum((1 - area(parts[i].intersection(cores[i])) / max(area(cores[i]), 1)) for i in (0, 1))
            options.append(
                (round(loss, 3), -area(parts[0]) - area(parts[1]) if loss else 0, (parts[0], parts[1]))
            )
    return min(options, key=lambda option: option[:2])[2]


def _clipped(box: Box, axis: int, start: int, end: int) -> Box:
    far = 2**20
    return box.intersection(
        Box(start, -far, end - start, 2 * far) if axis == 0 else Box(-far, start, 2 * far, end - start)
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
    """The free place that hides the least print. Failing one, the place that takes least of the `soft` boxes."""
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
    far = 2**20
    ends = ((0, -far, plate.x), (0, plate.right, far), (1, -far, plate.y), (1, plate.bottom, far))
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
