"""The identity card: sea green and coral, with a swell of waves and one large rosette."""

import numpy as np
from scripts.artwork.curves import between, blend, braid, circle, offset, rosette, rounded, spline, wave
from scripts.artwork.emblem import badge, lighthouse, seal
from scripts.artwork.labels import labels
from scripts.artwork.plate import Point, Type
from scripts.artwork.screens import blurred, iris, ramp, relief, ruling
from scripts.artwork.sheet import Sheet

from specimen.core.geometry import Array, Box

DEEP, TEAL, CORAL, GOLD = "#0a4a55", "#1d9c9c", "#ee7a5c", "#f2cf8a"
MICROTEXT = "UTOPIA IDENTITY CARD · UTOPIO IDENTIGILO · "
MICRO = Type("Noto Sans", 6, 700, spacing=0.3)
LABEL = Type("Noto Sans", 15, 700), Type("Noto Sans", 15, italic=True)


def front(sheet: Sheet) -> None:
    x, y = sheet.x, sheet.y
    portrait, ghost = sheet.boxes["portrait"], sheet.boxes["ghost"]
    window = blurred(sheet.area(rounded(portrait.padded(2), 14)), 9)
    gain = sheet.calm(0.4) * (1 - 0.9 * window) * (1 - 0.6 * blurred(sheet.area(ghost.quad), 10))
    _ground(sheet, gain, np.zeros_like(x))
    _rosette(sheet, (742, 352), 286, 14, gain)

    head = (portrait.x + portrait.width / 2, portrait.y + 0.45 * portrait.height)
    ripples = sheet.distance(head) + 3 * np.cos(18 * sheet.bearing(head))
    sheet.paint(0.55 * window, "#ffffff")
    sheet.print(0.42 * window * ruling(ripples / 6.5, 0.6), TEAL)

    crest = spline([(-10, 538), (120, 544), (300, 563), (520, 573), (780, 552), (1022, 496)])
    trough = spline([(-10, 660), (120, 622), (260, 626), (480, 660), (760, 664), (1022, 610)])
    sheet.print(0.2 * sheet.area(between(crest, crest + np.array([0, 200]))), _lines(sheet))
    sheet.print(0.8 * sheet.plate().stroke(braid(crest, trough, 5.5, 16)).coverage(), _lines(sheet))
    sheet.print(0.75 * sheet.plate().text_along(MICROTEXT, offset(crest, -3), MICRO).coverage(), DEEP)

    shore = spline([(-10, 122), (160, 116), (380, 104), (560, 94), (660, 60), (730, -10)])
    _header(sheet, shore)
    sheet.paint(badge(sheet.plate(), (78, 58), 42).coverage(), GOLD)
    title = sheet.plate()
    title.text("UTOPIA", (140, 62), Type("Source Sans 3", 50, 700, spacing=7))
    title.text("IDENTITY CARD", (392, 46), Type("Source Sans 3", 23, 600, spacing=2.6))
    sheet.paint(title.coverage(), "#ffffff")
    subtitle = sheet.plate().stroke([np.array([[368, 28], [368, 73]])], 1.2)
    subtitle.text("UTOPIO", (142, 88), Type("Source Sans 3", 18, 600, spacing=9))
    subtitle.text("IDENTIGILO", (392, 71), Type("Source Sans 3", 19, spacing=3.4))
    sheet.paint(subtitle.coverage(), GOLD)
    sheet.frame_legend(DEEP)
    sheet.label(labels(sheet.boxes), *LABEL, DEEP)

    centre = (portrait.right - 12, portrait.bottom - 112)
    sheet.foil(seal(sheet.plate(), centre, 92, "Source Sans 3").coverage(), (x + 0.6 * y) / 210)
    swell = spline([(20, 196), (150, 168), (330, 214), (560, 268), (800, 236), (992, 150)])
    ribbon = sheet.plate().stroke(braid(offset(swell, -9), offset(swell, 9), 7, 3), 1.2)
    sheet.foil(0.9 * ribbon.coverage() * ramp(np.abs(x - 506), 486, 400), x / 330)


def back(sheet: Sheet) -> None:
    x, y = sheet.x, sheet.y
    foot = sheet.boxes["mrz"].y - 8
    centre = (838, 182)
    above = (y < foot).astype(np.float32)
    clearing = ramp(sheet.distance(centre), 78, 84)
    gain = sheet.calm(0.4) * above
    _ground(sheet, gain * clearing, _raised_title(sheet))
    _rosette(sheet, centre, 210, 12, gain * clearing)
    sheet.paint(0.6 * (1 - clearing), "#ffffff")
    sheet.print(0.85 * seal(sheet.plate(), centre, 84, "Source Sans 3").coverage(), DEEP)

    _header(sheet, spline([(-10, 50), (200, 52), (420, 44), (560, 26), (660, -10)]))
    title = sheet.plate()
    title.text("UTOPIA · UTOPIO", (56, 32), Type("Source Sans 3", 21, 600, spacing=5))
    sheet.paint(title.coverage(), "#ffffff")

    band = braid(wave(0, sheet.width, foot - 62, 5, 126.5), wave(0, sheet.width, foot - 7), 16, 8)
    sheet.print(0.8 * sheet.plate().stroke(band).coverage(), _lines(sheet))
    sheet.print(0.8 * sheet.plate().text_along(MICROTEXT, wave(0, sheet.width, foot), MICRO).coverage(), DEEP)
    sheet.paint(ramp(y, foot + 1, foot + 2), "#f3f8f5")
    sheet.paint(0.9 * sheet.area(rounded(sheet.boxes["barcode"].padded(7), 6)), "#ffffff")
    sheet.frame_legend(DEEP)
    sheet.label(labels(sheet.boxes), *LABEL, DEEP)

    rings = sheet.plate().stroke(braid(circle((610, 170), 66, 8, 6), circle((610, 170), 44), 8, 4), 0.8)
    sheet.foil(0.8 * lighthouse(rings, (610, 170), 38).coverage(), (x - y) / 160)


def _lines(sheet: Sheet) -> Array:
    return iris(sheet.x / sheet.width, [TEAL, "#35a9b8", "#d9b04c", CORAL, "#c9759c"])


def _raised_title(sheet: Sheet) -> Array:
    plate = sheet.plate()
    plate.text("UTOPIA", (330, 276), Type("Source Sans 3", 170, 700, spacing=4), "centre")
    return plate.coverage()


def _ground(sheet: Sheet, gain: Array, raised: Array) -> None:
    x, y = sheet.x, sheet.y
    sheet.print(1, iris(x / sheet.width, ["#d5eeec", "#e4f4f0", "#fbf6e3", "#fdebdf", "#f3e3ea"]))
    swell = y + 9 * np.sin(x / 47 + y / 130) + 16 * np.sin(x / 171 - y / 90) + relief(raised, 2.5, 2.5)
    sheet.print(0.55 * gain * ruling(swell / 5.5, 0.6 + 0.6 * raised), _lines(sheet))


def _rosette(sheet: Sheet, centre: Point, radius: float, lobes: int, gain: Array) -> None:
    sheet.paint(0.75 * sheet.area(circle(centre, 0.95 * radius, lobes, 0.05 * radius)), "#fdf8ee")
    for ring, ink in zip(rosette(centre, radius, lobes), (CORAL, TEAL, "#e0a030", TEAL), strict=True):
        sheet.print(gain * sheet.plate().stroke(ring, 0.75).coverage() * 0.7, ink)


def _header(sheet: Sheet, shore: Array) -> None:
    """A dark wave that fills the top left corner, down to `shore`."""
    area = sheet.area(np.concatenate([shore, Box(-10, -10, 0, 0).quad]))
    sheet.paint(area, iris(sheet.x / 720, ["#083d4a", DEEP, "#127a7c"]))
    lace = sheet.plate().stroke(braid(shore - np.array([0, 130]), offset(shore, -12), 3.5, 18))
    sheet.paint(0.3 * area * lace.coverage(), "#5fd0c8")
    sheet.paint(0.9 * sheet.plate().text_along(MICROTEXT, offset(shore, -3), MICRO).coverage(), "#bfeee8")
    sheet.paint(sheet.area(between(offset(shore, 1.5), offset(shore, 4.5))), CORAL)
    wake = sheet.plate().stroke(blend(offset(shore, 7), offset(shore, 13), 3))
    sheet.print(wake.coverage() * ramp(sheet.x, 480, 640), CORAL)
