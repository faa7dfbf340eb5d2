"""A residence permit: lime and walnut, with the portrait at the heart of a sunflower, and honeycomb."""

import numpy as np
from scripts.artwork.curves import TAU, blend, circle, leaf, rounded, seeds, wave
from scripts.artwork.devices import sunflower
from scripts.artwork.emblem import seal
from scripts.artwork.labels import english
from scripts.artwork.plate import Point, Type
from scripts.artwork.screens import honeycomb, iris, ramp, ruling
from scripts.artwork.sheet import Sheet

from specimen.core.geometry import Array, Box

WALNUT, LIME, OLIVE, HONEY = "#43301c", "#b5d334", "#6f8a1c", "#f0b81e"
MICROTEXT = "HERLAND · RESIDENCE PERMIT · COUNCIL FOR GUESTS · "
MICRO = Type("Hind", 7, 700, spacing=0.4)
LABEL = Type("Hind", 15, 700, spacing=1.2), Type("Hind", 15), "#4f6610"


def front(sheet: Sheet) -> None:
    x, y = sheet.x, sheet.y
    portrait = sheet.boxes["portrait"]
    heart = (sheet.width / 2, portrait.y + portrait.height / 2)
    _ground(sheet, ramp(sheet.distance(heart), 330, 420))
    _flower(sheet, heart, 150, 400)
    sheet.fill(rounded(portrait.padded(7), 10), WALNUT)
    sheet.fill(rounded(portrait.padded(3), 5), LIME)

    _band(sheet, 0, 84)
    sheet.write("HERLAND", (442, 61), Type("Hind", 52, 700, spacing=7), WALNUT, "right")
    sheet.write("RESIDENCE PERMIT", (570, 53), Type("Hind", 29, 700, spacing=1), WALNUT)
    sheet.fill(circle((heart[0], 57), 44), WALNUT)
    sheet.paint(sunflower(sheet.plate(), (heart[0], 57), 38).coverage(), HONEY)
    _band(sheet, sheet.legend.y - 12, sheet.height)
    sheet.frame_legend(WALNUT)
    sheet.label(english(sheet.boxes), *LABEL)

    stamp = seal(sheet.plate(), (portrait.x - 4, portrait.bottom - 92), 76, "Hind", sunflower, MICROTEXT)
    comb = honeycomb(x, y, 44)
    patch = ruling(comb * 1.1, 1.3) * (comb > 0.5) * ramp(sheet.distance((portrait.right + 30, 240)), 130, 70)
    sheet.foil(0.95 * np.maximum(stamp.coverage(), patch), (x + y) / 220)


def back(sheet: Sheet) -> None:
    heart, foot = (850, 180), sheet.boxes["mrz"].y - 12
    _ground(sheet, ramp(sheet.distance(heart), 190, 260))
    _flower(sheet, heart, 92, 240)
    dots = sheet.plate()
    for point in seeds(260) * 92:
        dots.fill(circle(tuple(point + heart), 2 + np.hypot(*point) / 46)[::60])
    sheet.paint(0.85 * dots.coverage(), WALNUT)
    _band(sheet, sheet.legend.y - 12, foot)
    sheet.fill(Box(0, foot + 9, sheet.width, sheet.height).quad, "#fafbf0")
    sheet.frame_legend(WALNUT)
    sheet.label(english(sheet.boxes), *LABEL)
    sheet.foil(0.7 * sunflower(sheet.plate(), (470, 190), 80).coverage(), (sheet.x - sheet.y) / 180)


def _ground(sheet: Sheet, panel: Array) -> None:
    x, y = sheet.x, sheet.y
    sheet.print(1, iris(x / sheet.width, ["#eef6d2", "#fdfbe4", "#eef6d2"]))
    comb = honeycomb(x - sheet.width / 2, y, 54)
    sheet.print(0.6 * panel * sheet.calm(0.4) * ruling(comb * 4.5, 0.3 + 0.6 * comb), OLIVE)


def _flower(sheet: Sheet, heart: Point, inner: float, outer: float) -> None:
    """Two rounds of petals, each engraved as outlines within outlines."""
    gain = sheet.calm(0.36)
    for turn, reach, ink in ((0.5, outer, "#93b526"), (0, 0.84 * outer, HONEY)):
        petals, veins = sheet.plate(), []
        for angle in (np.arange(18) + turn) * TAU / 18:
            out = np.array([np.sin(angle), -np.cos(angle)])
            spine = np.linspace(inner * out, reach * out, 80) + heart
            outline = leaf(spine, 0.115 * reach)
            petals.fill(outline)
            veins += blend(outline, leaf(spine, 1), round(reach / 46))
        area = petals.coverage()
        sheet.paint(area, "#fffdea")
        sheet.print(0.2 * gain * area, ink)
        sheet.engrave(veins, ink, 0.75, 0.9 * gain)


def _band(sheet: Sheet, top: int, bottom: int) -> None:
    band = sheet.fill(
        Box(0, top, sheet.width, bottom - top).quad,
        iris(sheet.x / sheet.width, ["#9cc42a", "#d3e45c", "#9cc42a"]),
    )
    comb = honeycomb(sheet.x - sheet.width / 2, sheet.y, 22)
    sheet.paint(0.4 * band * ramp(comb, 0.84, 0.96), "#f6fbcf")
    sheet.microtext(
        MICROTEXT, [wave(0, sheet.width, top - 3), wave(0, sheet.width, bottom + 7)], MICRO, WALNUT
    )
