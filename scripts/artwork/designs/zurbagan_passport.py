"""A Cyrillic passport: scarlet and graphite, ruled like a ledger, over a sea chart with a ship."""

import numpy as np
from scripts.artwork.curves import TAU, between, blend, braid, circle, offset, rosette, spline, star, wave
from scripts.artwork.devices import ship
from scripts.artwork.emblem import badge, seal
from scripts.artwork.labels import translated
from scripts.artwork.plate import Type
from scripts.artwork.screens import iris, ramp, ruling
from scripts.artwork.sheet import Sheet

from specimen.core.geometry import Array, Box

SCARLET, GRAPHITE, STEEL, PAPER = "#d8232a", "#272c33", "#6f8796", "#f4f6f7"
MICROTEXT = "ВОЛЬНЫЙ ГОРОД ЗУРБАГАН · FREE CITY OF ZURBAGAN · "
MICRO = Type("Roboto Condensed", 7.5, 700, spacing=0.5)
HEADER, LABELS = 160, 190
SHIP = (1262, 476)


def front(sheet: Sheet) -> None:
    x, y = sheet.x, sheet.y
    portrait, foot = sheet.boxes["portrait"], sheet.legend.y - 10
    sheet.print(1, PAPER)
    _chart(sheet, ((y > HEADER) & (y < foot)).astype(np.float32))
    _header(sheet)
    sheet.fill(Box(0, foot, sheet.width, sheet.legend.height + 20).quad, GRAPHITE)
    rope = braid(wave(0, sheet.width, foot + 5), wave(0, sheet.width, sheet.legend.bottom + 5), 20, 6)
    sheet.engrave(rope, "#ff6a5e")
    sheet.frame_legend(SCARLET, 3)
    sheet.fill(portrait.padded(2).quad, GRAPHITE)
    sheet.fill(Box(portrait.x - 22, portrait.y - 2, 12, portrait.height + 4).quad, SCARLET)

    names = translated(sheet.boxes.keys() - {"document_number"}, "Russian")
    rows = [sheet.boxes[name] for name in names if name != "signature"]
    rules = [wave(box.x - LABELS, box.right, box.bottom + 6) for box in rows]
    sheet.microtext(MICROTEXT, rules, MICRO._replace(size=6), STEEL)
    sheet.label(names, Type("Roboto Condensed", 21, 700), Type("Roboto Condensed", 17), "#a5161c", LABELS)

    centre = (portrait.right - 40, portrait.bottom - 150)
    stamp = seal(sheet.plate(), centre, 110, "Roboto Condensed", ship, MICROTEXT)
    sheet.foil(0.85 * stamp.coverage(), sheet.bearing(centre) / 2.5)
    gust = spline([(40, 330), (260, 236), (620, 300), (900, 470), (1130, 660)])
    wind = sheet.plate().stroke(
        blend(gust, spline([(40, 250), (300, 270), (660, 270), (960, 470), (1100, 700)]), 5), 1.2
    )
    for left, top in ((130, 240), (400, 226), (860, 290), (1040, 420)):
        wind.fill(star((left, top), 22, 5, 4))
    sheet.foil(0.8 * wind.coverage(), (x + y) / 420)


def _chart(sheet: Sheet, panel: Array) -> None:
    x, y = sheet.x, sheet.y
    gain = panel * sheet.calm(0.4)
    ink = iris(x / sheet.width, [STEEL, "#7fa3b5", STEEL, "#d9827e"])
    sheet.print(0.11 * panel, ink)
    clear = 1 - sheet.area(circle(SHIP, 171, 16, 9))
    chop = y + 7 * np.abs(np.sin(x / 19 + y / 60)) + 12 * np.sin(x / 210)
    sheet.print(0.5 * gain * clear * ruling(chop / 7, 0.6), ink)
    headings = [np.array([np.sin(turn), np.cos(turn)]) for turn in np.arange(32) * TAU / 32]
    rhumbs = [np.array([SHIP, SHIP + 1500 * heading]) for heading in headings]
    sheet.engrave(rhumbs[::2], GRAPHITE, 0.75, 0.3 * gain * clear)
    sheet.engrave(rhumbs[1::2], SCARLET, 0.75, 0.4 * gain * clear)
    sheet.paint(0.6 * (1 - clear), "#ffffff")
    sheet.engrave(rosette(SHIP, 180, 16, 5)[0], STEEL, 0.75, 0.9)
    vessel = ship(sheet.plate(), SHIP, 128).coverage()
    hatched = 0.25 + 0.75 * ruling((y + 5 * np.sin(x / 16)) / 4, 2)
    sheet.paint(vessel * hatched, iris(ramp(y, SHIP[1] + 43, SHIP[1] + 46), [SCARLET, GRAPHITE]))


def _header(sheet: Sheet) -> None:
    """A scarlet sail fills its right-hand end."""
    above = (sheet.y < HEADER).astype(np.float32)
    luff = spline([(690, -80), (800, -10), (880, 60), (910, 120), (914, HEADER + 10)])
    sail = sheet.fill(between(luff, luff * (0, 1) + (sheet.width + 9, 0)), SCARLET, above) * above
    lace = braid(wave(780, sheet.width, -30, 20, 500), wave(780, sheet.width, HEADER + 30, 20, 400), 3, 26)
    sheet.engrave(lace, "#8f0d16", 0.75, 0.7 * sail)
    for index in range(1, 9):
        sheet.engrave([offset(luff, 9 * index)], SCARLET, 6.6 - 0.75 * index, above)
    sheet.paint(badge(sheet.plate(), (112, 82), 56, ship).coverage(), SCARLET)
    sheet.write("ЗУРБАГАН", (192, 100), Type("Roboto Condensed", 86, 700, spacing=9), GRAPHITE)
    sheet.write(
        "ВОЛЬНЫЙ ГОРОД · FREE CITY OF ZURBAGAN",
        (196, 133),
        Type("Roboto Condensed", 21, 500, spacing=2.5),
        GRAPHITE,
    )
    sheet.write("ПАСПОРТ", (1416, 94), Type("Roboto Condensed", 68, 700, spacing=14), "#ffffff", "right")
    sheet.write("PASSPORT", (1416, 131), Type("Roboto Condensed", 24, 500, spacing=12), "#ffffff", "right")
    sheet.engrave([wave(0, sheet.width, HEADER)], GRAPHITE, 3)
    sheet.microtext(MICROTEXT, [wave(0, sheet.width, HEADER + 10)], MICRO, GRAPHITE)
