"""A TD2 identity card like a share certificate: forest green and copper, framed, over the rings of an oak."""

import numpy as np
from scripts.artwork.curves import braid, circle, leaf, offset, rounded, spline, wave
from scripts.artwork.devices import acorn
from scripts.artwork.emblem import badge, seal
from scripts.artwork.labels import translated
from scripts.artwork.plate import Type
from scripts.artwork.screens import blurred, iris, ramp, ruling, terrain
from scripts.artwork.sheet import Sheet

from specimen.core.geometry import Array, Box

FOREST, MOSS, COPPER, STRAW = "#1c4428", "#6f9a58", "#b4662e", "#f6f3df"
MICROTEXT = "KÖNIGREICH RURITANIEN · KINGDOM OF RURITANIA · "
MICRO = Type("Tinos", 7.5, 700, spacing=0.4)


def front(sheet: Sheet) -> None:
    x, y = sheet.x, sheet.y
    frame = Box(16, 16, sheet.width - 32, sheet.legend.bottom - 24)
    portrait = sheet.boxes["portrait"]
    sheet.print(1, STRAW)
    _wood(sheet, sheet.area(rounded(frame.padded(-30), 14)) * ramp(y, 156, 157))
    _title(sheet)
    _frame(sheet, frame)
    sheet.fill(portrait.padded(7).quad, FOREST)
    sheet.fill(portrait.padded(4).quad, STRAW)
    sheet.fill(portrait.padded(2).quad, COPPER)
    sheet.frame_legend(FOREST, 4)
    sheet.frame_legend(COPPER)
    names = translated(sheet.boxes.keys() - {"signature"}, "German")
    sheet.label(names, Type("Tinos", 19, 700), Type("Tinos", 18), "#7c3f14")

    centre = (portrait.right + 4, portrait.bottom - 130)
    stamp = seal(sheet.plate(), centre, 104, "Tinos", acorn, MICROTEXT)
    sheet.foil(0.9 * stamp.coverage(), (x - y) / 260)
    fall = sheet.plate()
    for index in range(6):
        left, top = 120 + 176 * index, 226 + 36 * (index % 2)
        spine = spline([(left, top + 30), (left + 44, top), (left + 100, top - 8)])
        fall.stroke([leaf(spine, 24, 5), spine], 1.3)
    sheet.foil(0.85 * fall.coverage(), x / 380)


def _wood(sheet: Sheet, panel: Array) -> None:
    x, y = sheet.x, sheet.y
    reach = sheet.distance((1010, 330))
    rings = reach + terrain(x, y, 520, 5) * np.minimum(reach / 12, 20)
    growth = (rings + 9 * np.sin(rings / 17)) / 7
    ink = iris(reach / 1000, [COPPER, "#c49a45", MOSS, "#3f8562"])
    sheet.print(0.15 * panel, ink)
    sheet.print(0.75 * panel * sheet.calm(0.36) * ruling(growth, 0.8), ink)


def _title(sheet: Sheet) -> None:
    lace = braid(wave(46, sheet.width - 46, 50), wave(46, sheet.width - 46, 146), 9, 16)
    sheet.engrave(lace, MOSS, 0.5, 0.42)
    large, small = Type("Tinos", 48, 700, spacing=5), Type("Tinos", 19, 700, spacing=4)
    for centre, name, english in (
        (296, "RURITANIEN", "KINGDOM OF RURITANIA"),
        (945, "STAMMKARTE", "IDENTITY CARD"),
    ):
        sheet.write(name, (centre, 104), large, FOREST, "centre")
        sheet.write(english, (centre, 133), small, "#8f4a1a", "centre")
    sheet.engrave([wave(44, sheet.width - 44, y) for y in (147, 158)], FOREST, 1.2)
    sheet.microtext(MICROTEXT, [wave(46, sheet.width - 46, 155)], MICRO, FOREST)


def _frame(sheet: Sheet, frame: Box) -> None:
    outer = rounded(frame, 40)
    band = sheet.plate().fill(outer).fill(offset(outer, 26), erase=True)
    band.stroke(braid(offset(outer, 3), offset(outer, 23), 72, 4), 0.75, erase=True)
    sheet.paint(band.coverage(), iris(sheet.x / sheet.width, [FOREST, "#3c6a30", FOREST]))
    sheet.engrave([offset(outer, 29)], COPPER, 1.5)
    centre = (sheet.width / 2, 88)
    sheet.paint(np.clip(3 * blurred(sheet.area(circle(centre, 78)), 1) - 1, 0, 1), STRAW)
    sheet.fill(circle(centre, 72, 28, 2.5), COPPER)
    sheet.fill(circle(centre, 65), FOREST)
    sheet.paint(badge(sheet.plate(), centre, 60, acorn).coverage(), "#f1dfae")
