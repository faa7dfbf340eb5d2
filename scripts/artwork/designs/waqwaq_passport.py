"""An Arabic passport, laid out from the right: lapis, turquoise and gold, with star tiles and an arch."""

import numpy as np
from scripts.artwork.curves import braid, circle, offset, rosette, spline, star, wave
from scripts.artwork.devices import tree
from scripts.artwork.emblem import badge
from scripts.artwork.labels import translated
from scripts.artwork.plate import Type
from scripts.artwork.screens import blurred, iris, ramp, ruling, star_tiles
from scripts.artwork.sheet import Sheet

from specimen.core.geometry import Array, Box

LAPIS, TURQUOISE, GOLD, IVORY = "#1b3a9c", "#23aeb4", "#e3b955", "#fcfaf1"
MICROTEXT = "جزر الواق واق • جواز سفر • "
MICRO = Type("Noto Sans Arabic", 8, 700)
WALL, HEADER = 984, 168


def front(sheet: Sheet) -> None:
    x, y = sheet.x, sheet.y
    portrait, foot = sheet.boxes["portrait"], sheet.legend.y - 12
    sheet.print(1, IVORY)
    _tiles(sheet, ((y > HEADER) & (y < foot)).astype(np.float32))
    _title(sheet)
    _wall(sheet, foot)
    sheet.fill(Box(0, foot, sheet.width, sheet.legend.height + 24).quad, "#15858f")
    chain = braid(wave(0, sheet.width, foot + 6), wave(0, sheet.width, sheet.legend.bottom + 6), 24, 4)
    sheet.engrave(chain, "#d9f4f0")
    sheet.engrave([wave(0, sheet.width, at) for at in (foot, sheet.legend.bottom + 12)], GOLD, 3)
    sheet.frame_legend(GOLD, 3)
    sheet.label(
        translated(sheet.boxes, "Arabic"), Type("Noto Sans Arabic", 20, 700), Type("Hind", 18, 500), LAPIS
    )

    marks = sheet.plate()
    for left, top, radius in ((portrait.x - 6, portrait.bottom - 150, 128), (720, 330, 66), (400, 560, 66)):
        marks.stroke(
            [star((left, top), radius * share, radius * share * 0.8, 12) for share in (1, 0.93, 0.86)], 1.3
        )
        tree(marks, (left, top), 0.62 * radius)
    sheet.foil(0.8 * marks.coverage(), (x + 2 * y) / 330)


def _tiles(sheet: Sheet, panel: Array) -> None:
    x, y = sheet.x, sheet.y
    ghost = blurred(sheet.area(sheet.boxes["ghost"].quad), 12)
    gain, tiles = panel * sheet.calm(0.36) * (1 - 0.7 * ghost), star_tiles(x - WALL, y - HEADER, 123)
    ink = iris(x / WALL, ["#d7a93c", "#6dbf9a", TURQUOISE, "#5a86d8"])
    sheet.print(0.09 * panel, ink)
    sheet.print(gain * (0.55 * ruling(tiles * 7, 0.6) + 0.08 * ramp(tiles, 0.99, 1.01)), ink)
    sheet.print(0.55 * gain * ruling(tiles, 2) * (tiles > 0.5), ink)


def _title(sheet: Sheet) -> None:
    above = (sheet.y < HEADER - 14).astype(np.float32)
    for ring, ink in zip(rosette((506, HEADER - 14), 124, 12, 4), (GOLD, TURQUOISE) * 2, strict=True):
        sheet.engrave(ring, ink, 0.75, 0.85 * above)
    sheet.write("جزر الواق واق", (950, 86), Type("Aref Ruqaa", 64, 700), LAPIS, "right")
    sheet.write("جواز سفر", (950, 136), Type("Noto Sans Arabic", 30, 700), "#11757e", "right")
    sheet.write("WAQWAQ ISLANDS", (62, 82), Type("Hind", 32, 600, spacing=1), LAPIS)
    sheet.write("PASSPORT", (62, 126), Type("Hind", 26, 600, spacing=9), "#11757e")
    sheet.engrave([wave(0, WALL, HEADER - 14), wave(0, WALL, HEADER)], GOLD, 2)
    sheet.microtext(MICROTEXT, [wave(0, WALL, HEADER - 5)], MICRO, LAPIS, 1)


def _wall(sheet: Sheet, foot: int) -> None:
    """A tiled wall, with the portrait standing in its arch."""
    x, y = sheet.x, sheet.y
    portrait = sheet.boxes["portrait"]
    middle, half = portrait.x + portrait.width / 2, portrait.width / 2
    wall = sheet.fill(Box(WALL, 0, sheet.width, foot).quad, iris(y / foot, ["#12276f", LAPIS, "#1c55b0"]))
    tiles = star_tiles(x - middle, y - 30, 62)
    sheet.paint(0.45 * wall * ramp(tiles, 0.56, 0.5), TURQUOISE)
    sheet.paint(0.85 * wall * ruling(tiles, 1.3) * (tiles > 0.5), GOLD)
    sheet.engrave([np.array([[WALL, 0], [WALL, foot]])], GOLD, 5)

    rise = spline([(-half, 400), (-half + 8, 336), (-half + 56, 262), (-56, 204), (0, 166)])
    side = np.concatenate([np.linspace((-half, portrait.bottom), (-half, 401), 300), rise])
    arch = np.concatenate([side, side[::-1] * (-1, 1)]) + np.array([middle, 0])
    for ink, width in ((GOLD, 36), ("#12276f", 29), (GOLD, 7)):
        sheet.engrave([np.concatenate([arch, arch[:1]])], ink, width)
    niche = sheet.fill(arch, iris((y - 166) / 600, ["#cdeceb", "#f4faf6"]))
    sheet.print(0.5 * niche * ruling(sheet.bearing((middle, portrait.bottom + 80)) * 60, 0.7), TURQUOISE)
    sheet.microtext(MICROTEXT, [offset(arch[: len(side)], -7), offset(arch[len(side) :], -7)], MICRO, GOLD, 1)

    centre = (middle, 78)
    sheet.fill(star(centre, 72, 61, 12), GOLD)
    sheet.fill(circle(centre, 56), "#12276f")
    sheet.paint(badge(sheet.plate(), centre, 52, tree).coverage(), GOLD)
