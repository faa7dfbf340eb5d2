"""A Greek identity card like a painted vase: black and terracotta, with a key border and scales."""

import numpy as np
from scripts.artwork.curves import braid, circle, rosette, rounded, wave
from scripts.artwork.devices import amphora
from scripts.artwork.emblem import badge, seal
from scripts.artwork.labels import translated
from scripts.artwork.plate import Point, Type
from scripts.artwork.screens import blurred, iris, ramp, ruling, scales
from scripts.artwork.sheet import Sheet

from specimen.core.geometry import Array, Box

BLACK, CLAY, OCHRE, SLIP = "#221a17", "#cf6232", "#dfa348", "#fbeedb"
MICROTEXT = "ΜΕΡΟΠΙΣ · ΔΕΛΤΙΟ ΠΟΛΙΤΗ · MEROPIS · "
MICRO = Type("Noto Serif", 6.5, 700, spacing=0.3)
LABEL = Type("Noto Serif", 16, 700), Type("Noto Serif", 14), "#8a3412"
_KEY = np.array([(0, 4), (0, 0), (4, 0), (4, 3), (2, 3), (2, 2), (3, 2), (3, 1), (1, 1), (1, 4), (5, 4)])


def front(sheet: Sheet) -> None:
    x, y = sheet.x, sheet.y
    portrait, foot = sheet.boxes["portrait"], sheet.legend.y - 13
    ghost = blurred(sheet.area(sheet.boxes["ghost"].quad), 10)
    _ground(sheet, ((y > 126) | (x < 320)) * (y < foot - 11) * (1 - 0.75 * ghost))
    sheet.engrave(braid(wave(320, 940, 8), wave(320, 940, 112), 5, 14), OCHRE, 0.5, 0.55 * ramp(x, 420, 760))
    sheet.fill(Box(0, 0, 320, foot).quad, CLAY, 0.2)
    sheet.write("ΜΕΡΟΠΙΣ", (338, 70), Type("Noto Serif", 56, 700, spacing=9), BLACK)
    sheet.write(
        "ΔΕΛΤΙΟ ΠΟΛΙΤΗ · IDENTITY CARD", (340, 101), Type("Noto Serif", 19, 700, spacing=2.4), "#a8431a"
    )
    _tondo(sheet, (868, 62), 46)
    sheet.microtext(MICROTEXT, [wave(322, 934, 122), wave(0, 934, foot - 3)], MICRO, BLACK)

    _net(sheet, foot, sheet.height)
    sheet.fill(Box(936, 0, 80, sheet.height).quad, BLACK)
    sheet.engrave([line[:, ::-1] + (952, 0) for line in _frieze(sheet.height, 10.5)], CLAY, 4.5)
    sheet.fill(portrait.padded(5).quad, BLACK)
    sheet.frame_legend(BLACK, 3)
    sheet.label(translated(sheet.boxes, "Greek"), *LABEL)

    centre = (portrait.right + 6, portrait.bottom - 96)
    sheet.foil(0.9 * seal(sheet.plate(), centre, 84, "Noto Serif", amphora, MICROTEXT).coverage(), y / 170)
    keys = sheet.plate().stroke([line + np.array([0, 196]) for line in _frieze(920, 5)[:1]], 1.3)
    sheet.foil(0.7 * keys.coverage() * ramp(x, 10, 60), x / 300)


def back(sheet: Sheet) -> None:
    x, y = sheet.x, sheet.y
    foot, centre = sheet.boxes["mrz"].y - 10, (176, 232)
    _ground(sheet, ((y > 82) & (y < foot)) * ramp(sheet.distance(centre), 146, 150))
    for ring, ink in zip(rosette(centre, 146, 16, 4)[:2], (CLAY, BLACK), strict=True):
        sheet.engrave(ring, ink, 0.75, 0.75)
    _tondo(sheet, centre, 84)
    sheet.fill(Box(0, 0, sheet.width, 70).quad, BLACK)
    sheet.engrave([line + np.array([0, 16]) for line in _frieze(sheet.width, 9.5)], CLAY, 4)
    _net(sheet, sheet.legend.y - 13, foot - 2)
    sheet.microtext(MICROTEXT, [wave(0, sheet.width, 78), wave(0, sheet.width, foot + 6)], MICRO, BLACK)
    sheet.fill(rounded(sheet.boxes["barcode"].padded(7), 3), "#ffffff", 0.85)
    sheet.frame_legend(BLACK, 3)
    sheet.label(translated(sheet.boxes, "Greek"), *LABEL)
    sheet.foil(0.75 * badge(sheet.plate(), (600, 200), 76, amphora).coverage(), (x + y) / 190)


def _ground(sheet: Sheet, panel: Array) -> None:
    x, y = sheet.x, sheet.y
    sheet.print(1, iris(y / sheet.height, ["#fdf5e7", SLIP, "#fae3cb"]))
    ink, scale = iris((x + y) / 1500, [CLAY, OCHRE, CLAY]), scales(x, y, 46)
    sheet.print(panel * sheet.calm(0.35) * (0.7 * ruling(scale * 8, 0.4 + 0.7 * scale) + 0.1 * scale**4), ink)


def _net(sheet: Sheet, top: int, bottom: int) -> None:
    sheet.fill(Box(0, top, sheet.width, bottom - top).quad, CLAY)
    sheet.engrave(
        braid(wave(0, sheet.width, top + 4), wave(0, sheet.width, bottom - 4), 13, 7), SLIP, 0.75, 0.6
    )


def _frieze(length: float, step: float) -> list[Array]:
    """A running key from the origin, four steps high, and a rule on each side of it."""
    keys = np.concatenate([_KEY + np.array([5 * index, 0]) for index in range(int(length / step / 5) + 1)])
    return [keys * step, wave(0, length, -step), wave(0, length, 5 * step)]


def _tondo(sheet: Sheet, centre: Point, radius: float) -> None:
    sheet.fill(circle(centre, radius), BLACK)
    sheet.paint(badge(sheet.plate(), centre, 0.92 * radius, amphora).coverage(), "#ea8a4e")
