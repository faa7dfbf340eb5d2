"""The driving licence: navy and signal yellow, over a contour map with a road and a compass rose."""

import numpy as np
from scripts.artwork.curves import between, braid, circle, offset, rosette, rounded, spline, star, wave
from scripts.artwork.emblem import badge, lighthouse
from scripts.artwork.labels import labels
from scripts.artwork.plate import Plate, Point, Type
from scripts.artwork.screens import iris, ramp, ruling, terrain
from scripts.artwork.sheet import Sheet

from specimen.core.geometry import Array, Box

NAVY, YELLOW, GREEN, BLUE = "#17285c", "#ffc425", "#5fa552", "#4f8fd0"
MICROTEXT = "UTOPIA DRIVING LICENCE · UTOPIO STIRPERMESILO · "
MICRO = Type("Barlow", 6.5, 700, spacing=0.4)
LABEL = Type("Barlow", 16, 700, spacing=0.3), Type("Barlow", 16, 500, spacing=0.2)


def front(sheet: Sheet) -> None:
    x, y = sheet.x, sheet.y
    gain = sheet.calm(0.55)
    _map(sheet, gain, seed=3)
    _road(sheet, gain, spline([(430, 660), (560, 560), (610, 450), (540, 330), (570, 200), (720, 90)]))

    bar = sheet.area(_slanted(-60, 700, 0, 100))
    sheet.paint(
        sheet.area(Box(0, 0, sheet.width, 100).quad), iris(x / sheet.width, [YELLOW, YELLOW, "#ffd95e"])
    )
    sheet.print(0.55 * (y < 100) * _lattice(sheet), "#d98a00")
    sheet.paint(bar, NAVY)
    sheet.paint(0.4 * bar * _lattice(sheet) * ramp(x, 100, 700), BLUE)
    for left, width in ((712, 14), (736, 8), (754, 4)):
        sheet.paint(sheet.area(_slanted(left, left + width, 0, 100)), NAVY)
    title = sheet.plate()
    title.text("DRIVING LICENCE", (34, 56), Type("Barlow", 48, 700, spacing=2))
    sheet.paint(title.coverage(), "#ffffff")
    subtitle = sheet.plate()
    subtitle.text("STIRPERMESILO", (36, 84), Type("Barlow", 19, 600, spacing=6))
    sheet.paint(subtitle.coverage(), YELLOW)
    issuer = badge(sheet.plate(), (942, 50), 35)
    issuer.text("UTOPIA", (894, 53), Type("Barlow", 34, 700, spacing=1), "right")
    issuer.text("UTOPIO", (893, 76), Type("Barlow", 17, 600, spacing=5), "right")
    sheet.paint(issuer.coverage(), NAVY)
    sheet.print(sheet.plate().text_along(MICROTEXT, wave(0, sheet.width, 108), MICRO).coverage(), NAVY)

    _foot(sheet)
    portrait, signature = sheet.boxes["portrait"], sheet.boxes["signature"]
    sheet.paint(0.7 * sheet.area(rounded(portrait.union(signature).padded(8), 4)), "#ffffff")
    sheet.paint(sheet.area(portrait.padded(3).quad), NAVY)
    sheet.paint(sheet.area(portrait.padded(1).quad), "#ffffff")
    categories = sheet.boxes["categories"]
    tab = _slanted(-60, categories.right + 46, categories.y - 26, categories.bottom + 3)
    sheet.paint(0.62 * sheet.area(tab), "#ffe07a")
    sheet.label(labels(sheet.boxes), *LABEL, NAVY)

    centre = (portrait.x - 14, portrait.bottom - 134)
    sheet.foil(0.9 * _compass(sheet.plate(), centre, 104).coverage(), sheet.bearing(centre) / 2 + x / 300)
    marks = sheet.plate()
    for index in range(4):
        lighthouse(marks, (330 + 200 * index, 196 - 6 * index), 27)
    sheet.foil(0.75 * marks.coverage(), (x + y) / 120)


def back(sheet: Sheet) -> None:
    x, y = sheet.x, sheet.y
    gain = sheet.calm(0.55)
    _map(sheet, gain, seed=8)
    _road(sheet, gain, spline([(1040, 560), (900, 470), (880, 350), (770, 250), (790, 110), (900, -20)]))
    _foot(sheet)

    spine = (x < 200).astype(np.float32)
    sheet.paint(spine, NAVY)
    sheet.paint(0.4 * spine * _lattice(sheet) * ramp(y, 180, 640), BLUE)
    sheet.paint(sheet.area(Box(200, 0, 9, sheet.height).quad), YELLOW)
    edge = np.array([[213, 0], [213, sheet.legend.y - 11]], float)
    sheet.print(sheet.plate().text_along(MICROTEXT, edge, MICRO).coverage(), NAVY)
    sheet.paint(badge(sheet.plate(), (100, 104), 60).coverage(), YELLOW)
    title = sheet.plate()
    title.text("UTOPIA", (100, 212), Type("Barlow", 36, 700, spacing=2), "centre")
    title.text("UTOPIO", (100, 238), Type("Barlow", 17, 600, spacing=6), "centre")
    sheet.paint(title.coverage(), "#ffffff")
    sheet.paint(sheet.area(circle((100, 526), 78, 10, 4)), NAVY)
    for ring, ink in zip(rosette((100, 526), 82, 10, 3), (YELLOW, "#9cc8f5") * 2, strict=True):
        sheet.paint(sheet.plate().stroke(ring, 0.75).coverage(), ink)

    rules = sheet.plate()
    for name in labels(sheet.boxes):
        box = sheet.boxes[name]
        rules.text_along(MICROTEXT, wave(box.x, box.right, box.bottom + 9), MICRO)
    sheet.print(0.6 * rules.coverage(), NAVY)
    barcode = sheet.boxes["barcode"]
    sheet.paint(0.92 * sheet.area(rounded(barcode.padded(8), 4)), "#ffffff")
    note = sheet.plate()
    note.text(
        "Issued by a state that does not exist, for roads that lead nowhere.", (barcode.x, 416), LABEL[0]
    )
    note.text("Eldonita de ŝtato neekzistanta, por vojoj kondukantaj nenien.", (barcode.x, 438), LABEL[1])
    sheet.paint(note.coverage(), NAVY)
    sheet.print(0.7 * _compass(sheet.plate(), (890, 490), 78).coverage(), NAVY)
    sheet.label(labels(sheet.boxes), *LABEL, NAVY)
    sheet.foil(0.8 * badge(sheet.plate(), (600, 200), 84).coverage(), (x + y) / 200)


def _slanted(left: float, right: float, top: float, bottom: float) -> Array:
    lean = 0.42 * (bottom - top)
    return np.array([[left, top], [right, top], [right - lean, bottom], [left - lean, bottom]])


def _lattice(sheet: Sheet) -> Array:
    """Three crossing rulings whose lines swell and thin, so that stars appear where they meet."""
    x, y = sheet.x, sheet.y
    phases = (y, 0.866 * x + 0.5 * y, 0.866 * x - 0.5 * y)
    return np.max([ruling(phase / 8, 0.8 + 0.5 * np.cos(phase * np.pi / 20)) for phase in phases], axis=0)


def _map(sheet: Sheet, gain: Array, seed: int) -> None:
    x, y = sheet.x, sheet.y
    height = terrain(x, y, 620, seed)
    across = (x + 0.4 * y) / (sheet.width + 0.4 * sheet.height)
    sheet.print(1, iris(across, ["#fbf7d8", "#eef6d9", "#e0f2e6", "#d9e9f8"]))
    ink = iris(across, ["#c9a21c", GREEN, "#3aa596", BLUE])
    sheet.print(0.03 * np.clip(np.floor(height * 3) + 2, 0, 5), ink)
    sheet.print(0.7 * gain * np.maximum(ruling(height * 18, 0.6), ruling(height * 3, 1.3)), ink)
    grid = np.maximum(ruling(x / 92, 0.6), ruling(y / 92, 0.6))
    sheet.print(0.35 * gain * grid, BLUE)


def _road(sheet: Sheet, gain: Array, middle: Array) -> None:
    """A road of guilloche, with microtext for its centre line."""
    left, right = offset(middle, -34), offset(middle, 34)
    sheet.paint(0.7 * sheet.area(between(left, right)), "#ffffff")
    road = sheet.plate().stroke([left, right], 1.2).text_along(MICROTEXT, offset(middle, 2), MICRO)
    for side in (-1, 1):
        road.stroke(braid(offset(middle, 6 * side), offset(middle, 31 * side), 9, 6))
    sheet.print(0.75 * gain * road.coverage(), BLUE)


def _foot(sheet: Sheet) -> None:
    top = sheet.legend.y - 11
    band = (sheet.y > top).astype(np.float32)
    sheet.paint(band, NAVY)
    lace = braid(wave(0, sheet.width, top + 3), wave(0, sheet.width, sheet.height - 3), 11, 10)
    sheet.paint(0.6 * band * sheet.plate().stroke(lace).coverage(), BLUE)
    sheet.frame_legend(YELLOW)


def _compass(plate: Plate, centre: Point, radius: float) -> Plate:
    plate.stroke(braid(circle(centre, 0.82 * radius), circle(centre, 0.66 * radius), 16, 4), radius / 130)
    plate.stroke([circle(centre, 0.85 * radius)], radius / 70)
    for outline in (star(centre, 0.62 * radius, 0.24 * radius, 8), star(centre, radius, 0.2 * radius, 4)):
        plate.fill(outline, erase=True).stroke([outline], radius / 90)
        for tip, notch in zip(outline[:-1:2], outline[1::2], strict=True):
            plate.fill(np.array([centre, tip, notch]))
    return plate
