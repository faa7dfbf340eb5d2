"""The passport's data page: claret and gold on cream, over an engraved seascape at sunrise."""

import numpy as np
from scripts.artwork.curves import between, braid, circle, offset, rosette, rounded, spline, wave
from scripts.artwork.emblem import badge, lighthouse, seal
from scripts.artwork.labels import labels
from scripts.artwork.plate import Type
from scripts.artwork.screens import blurred, iris, ramp, relief, ruling, terrain
from scripts.artwork.sheet import Sheet

from specimen.core.geometry import Array

CLARET, GOLD, PLUM, PAPER = "#6b1631", "#c0933c", "#8a6bb0", "#fbf6e9"
MICROTEXT = "UTOPIA PASSPORT · UTOPIO PASPORTO · "
MICRO = Type("Noto Serif", 7, 700, spacing=0.4)
HEADER, HORIZON = 172, 618
SUN = (1010, HORIZON)


def front(sheet: Sheet) -> None:
    foot = sheet.legend.bottom + 23
    sheet.print(1, PAPER)
    _seascape(sheet, ((sheet.y > HEADER) & (sheet.y < sheet.legend.y)).astype(np.float32))
    _header(sheet)
    _border(sheet, sheet.legend.y - 13, sheet.legend.bottom + 13)
    sheet.frame_legend(CLARET, 5)
    sheet.frame_legend(GOLD)
    rule = sheet.plate().text_along(MICROTEXT, wave(0, sheet.width, foot), MICRO)
    sheet.print(0.8 * rule.coverage(), CLARET)
    _portrait_frame(sheet)
    sheet.label(labels(sheet.boxes), Type("PT Serif", 19, 700), Type("PT Serif", 19, italic=True), CLARET)
    _hologram(sheet)


def _lines(sheet: Sheet) -> Array:
    return iris(sheet.x / sheet.width, [PLUM, "#b86f9a", "#d9806e", "#dba23e", "#c97a70", PLUM])


def _seascape(sheet: Sheet, panel: Array) -> None:
    x, y = sheet.x, sheet.y
    ghost = blurred(sheet.area(sheet.boxes["ghost"].quad), 12)
    gain, ink = panel * sheet.calm(0.4, 14) * (1 - 0.6 * ghost), _lines(sheet)
    sheet.print(0.1 * panel, ink)

    sky = (y < HORIZON).astype(np.float32)
    ridges = (
        [(-10, 560), (300, 570), (520, 590), (640, 574), (760, 606), (880, 626)],
        [(-10, 420), (200, 380), (470, 500), (570, 478), (690, 552), (800, 580), (900, 626)],
        [(1130, 626), (1230, 578), (1320, 556), (1410, 470), (1490, 490)],
    )
    for index, ridge in enumerate(ridges):
        line = spline(ridge)
        hill = sky * sheet.area(between(line, line * (1, 0) + (0, HORIZON + 20)))
        ground = terrain(x, y, 170, index + 2)
        hatch = (y - 0.6 * np.interp(x, *line.T) + 9 * ground) / 5
        sheet.print(0.6 * gain * hill * ruling(hatch, 1.2 + 0.7 * terrain(x + 30, y, 170, index + 2)), PLUM)
        sheet.print(0.6 * gain * sky * sheet.plate().stroke([line], 1).coverage(), PLUM)
        sky = sky * (1 - hill)

    reach = sheet.distance(SUN)
    beams = ramp(np.cos(36 * sheet.bearing(SUN)), -0.25, 0.25)
    rays = ruling((reach + relief(beams, 2.5, 1)) / 6, 0.55 + 0.6 * beams)
    sheet.print(0.6 * gain * sky * rays * ramp(reach, 236, 250), ink)
    for ring, colour in zip(rosette(SUN, 240, 18), ("#d9806e", GOLD, "#d9806e", GOLD), strict=True):
        sheet.print(0.8 * gain * sky * sheet.plate().stroke(ring, 0.75).coverage(), colour)

    depth = np.maximum(y - HORIZON, 0)
    swell = np.sin(x / 26 + depth / 9) * depth / 55 + np.sin(x / 83 - depth / 14) * depth / 40
    glitter = ramp(np.abs(x - SUN[0]) - 0.5 * depth + 40 * np.sin(depth / 3.1), 60, 260)
    sea = ruling((depth + swell) / 5.5, 0.5 + 0.9 * glitter) * (y > HORIZON)
    sheet.print(0.62 * gain * sea, iris(glitter, [GOLD, "#7f86b8"]))


def _header(sheet: Sheet) -> None:
    _border(sheet, -16, 42)
    lace = braid(wave(0, sheet.width, 50, 6, 211), wave(0, sheet.width, HEADER - 14, 6, 211, 0.5), 14, 14)
    sheet.print(0.4 * sheet.calm(0.5) * sheet.plate().stroke(lace).coverage(), GOLD)
    sheet.paint(sheet.area(circle((120, 102), 50)), CLARET)
    sheet.paint(badge(sheet.plate(), (120, 102), 45).coverage(), "#f0d79a")
    title = sheet.plate()
    title.text("UTOPIA", (200, 116), Type("Cinzel", 66, 700, spacing=5))
    title.text("UTOPIO", (204, 147), Type("Cinzel", 22, 700, spacing=13))
    title.text("PASSPORT", (570, 116), Type("Cinzel", 54, spacing=9))
    title.text("PASPORTO", (574, 147), Type("Cinzel", 22, 700, spacing=13))
    sheet.paint(title.coverage(), CLARET)
    rules = [
        np.array([[530, 68], [530, 148]]),
        wave(0, sheet.width, HEADER - 10),
        wave(0, sheet.width, HEADER),
    ]
    sheet.print(sheet.plate().stroke(rules, 1.2).coverage(), GOLD)
    micro = sheet.plate().text_along(MICROTEXT, wave(0, sheet.width, HEADER - 2.5), MICRO)
    sheet.print(0.9 * micro.coverage(), CLARET)


def _border(sheet: Sheet, top: float, bottom: float) -> None:
    """White-line guilloche, cut out of a scalloped band, as on a banknote."""
    upper, lower = wave(0, sheet.width, top + 3, 3, 42.2), wave(0, sheet.width, bottom - 3, 3, 42.2, 0.5)
    middle = wave(0, sheet.width, (top + bottom) / 2)
    band = sheet.plate().fill(between(upper, lower))
    for edge in (offset(upper, 3), offset(lower, -3)):
        band.stroke(braid(edge, middle + 0.3 * (middle - edge), 35, 5), 0.75, erase=True)
    sheet.paint(
        band.coverage(), iris(sheet.x / sheet.width, ["#4e2260", CLARET, "#9a3a2e", CLARET, "#4e2260"])
    )


def _portrait_frame(sheet: Sheet) -> None:
    portrait = sheet.boxes["portrait"]
    outer, inner = rounded(portrait.padded(24), 24), rounded(portrait.padded(10), 10)
    sheet.paint(sheet.area(outer), PAPER)
    frame = sheet.plate().stroke(braid(outer, offset(outer, 14), 64, 4), 0.75).stroke([outer, inner], 0.8)
    corners = portrait.padded(2).quad
    for start, end in zip(corners, np.roll(corners, -1, axis=0), strict=True):
        frame.text_along(MICROTEXT, np.array([start, end]), MICRO)
    sheet.print(0.8 * frame.coverage(), CLARET)


def _hologram(sheet: Sheet) -> None:
    portrait = sheet.boxes["portrait"]
    centre = (portrait.right - 22, portrait.bottom - 170)
    sheet.foil(seal(sheet.plate(), centre, 130).coverage(), sheet.distance(centre) / 150 + sheet.x / 500)
    arc = spline([(90, 300), (300, 244), (620, 290), (960, 372), (1400, 330)])
    ribbon = sheet.plate().stroke([offset(arc, 6), offset(arc, -17)], 1.2)
    ribbon.text_along("UTOPIA · UTOPIO · ", arc, Type("Cinzel", 15, 700, spacing=5), whole=True)
    sheet.foil(0.95 * ribbon.coverage(), sheet.x / 420)
    sheet.foil(0.8 * lighthouse(sheet.plate(), (1330, 268), 56).coverage(), sheet.y / 130)
