"""An upright driving licence: a violet dusk over mountains, with everything centred on a cogwheel."""

from itertools import pairwise

import numpy as np
from scripts.artwork.curves import between, circle, cog, offset, rosette, rounded, wave
from scripts.artwork.devices import peaks
from scripts.artwork.emblem import seal
from scripts.artwork.labels import english
from scripts.artwork.plate import Point, Type
from scripts.artwork.screens import iris, ramp, ruling
from scripts.artwork.sheet import Sheet

from specimen.core.geometry import Array, Box

NIGHT, VIOLET, MAGENTA, AMBER, SNOW = "#2c1260", "#6a35c2", "#d63f9a", "#ffab5c", "#f8f4fd"
MICROTEXT = "EREWHON · LICENCE TO DRIVE A MACHINE · "
MICRO = Type("Inter", 6.5, 700, spacing=0.4)
LABEL = Type("Inter", 14, 700, spacing=1.4), Type("Inter", 14), VIOLET
_RIDGES = (
    (
        (0, 60),
        (46, 0),
        (92, 52),
        (130, 26),
        (240, 110),
        (420, 96),
        (512, 22),
        (548, 54),
        (590, -14),
        (640, 44),
    ),
    ((0, 92), (34, 118), (104, 66), (190, 150), (450, 160), (540, 92), (580, 124), (640, 84)),
    ((0, 186), (70, 150), (170, 206), (320, 220), (480, 196), (566, 160), (640, 192)),
)


def front(sheet: Sheet) -> None:
    x, y = sheet.x, sheet.y
    middle, portrait = sheet.width / 2, sheet.boxes["portrait"]
    _ground(sheet, (middle, 740))
    _dusk(sheet, 290)
    sheet.paint(peaks(sheet.plate(), (96, 78), 48).coverage(), AMBER)
    sheet.write("EREWHON", (168, 84), Type("Inter", 66, 700, spacing=8), "#ffffff")
    sheet.write("DRIVING LICENCE", (171, 120), Type("Inter", 23, 700, spacing=12.9), AMBER)
    sheet.fill(rounded(portrait.padded(9), 14), "#ffffff")
    sheet.engrave([rounded(portrait.padded(9), 14)], VIOLET, 1.2)
    _foot(sheet)
    sheet.label(english(sheet.boxes), *LABEL)

    wheels = seal(sheet.plate(), (portrait.right - 6, portrait.bottom - 92), 84, "Inter", peaks, MICROTEXT)
    wheels.stroke([cog((190, 570), radius, 16, 7) for radius in (104, 96, 88)], 1.2)
    sheet.foil(0.85 * wheels.coverage(), (x - y) / 240)


def back(sheet: Sheet) -> None:
    middle = sheet.width / 2
    _ground(sheet, (middle, 520))
    _dusk(sheet, 40)
    sheet.fill(circle((middle, 104), 76), NIGHT)
    sheet.paint(seal(sheet.plate(), (middle, 104), 74, "Inter", peaks, MICROTEXT).coverage(), AMBER)
    signature = sheet.boxes["signature"]
    panel = signature.union(signature.moved(0, -16)).union(sheet.boxes["barcode"]).padded(12)
    sheet.fill(rounded(panel, 12), "#ffffff", 0.85)
    _foot(sheet)
    sheet.label(english(sheet.boxes), *LABEL)
    sheet.foil(0.7 * peaks(sheet.plate(), (470, 470), 84).coverage(), (sheet.x + sheet.y) / 200)


def _ground(sheet: Sheet, centre: Point) -> None:
    sheet.print(1, iris(sheet.y / sheet.height, [SNOW, SNOW, "#f3ebfc", "#fdeef3"]))
    gain, ink = sheet.calm(0.4), iris(sheet.distance(centre) / 420, [AMBER, MAGENTA, VIOLET])
    wheels = [cog(centre, radius, 28, radius / 38) for radius in range(150, 760, 7)]
    sheet.engrave(wheels, ink, 0.5, 0.62 * gain)
    for ring in rosette(centre, 140, 14, 4):
        sheet.engrave(ring, ink, 0.75, 0.9 * gain)


def _dusk(sheet: Sheet, summit: float) -> None:
    """The sky and three ranges, the nearest of which is the edge of the card's pale ground."""
    x, y = sheet.x, sheet.y
    ridges = [np.array(ridge, float) + np.array([0, summit]) for ridge in _RIDGES]
    far = sheet.area(_above(ridges[-1]))
    sheet.paint(far, iris(y / (summit + 70), [NIGHT, "#4a1f96", "#a5329f", "#f0728a", AMBER]))
    sheet.paint(0.22 * far * ruling(sheet.distance((sheet.width / 2, summit + 90)) / 7, 0.8), "#ffffff")
    for ridge, ink in zip(ridges, ("#7a3cb8", NIGHT), strict=False):
        rock = far * (1 - sheet.area(_above(ridge)))
        sheet.paint(rock, ink)
        sheet.paint(
            0.5 * rock * ruling((y - np.interp(x, *ridge.T)) / 6, 0.8) * ramp(y, summit + 260, summit),
            "#f3a6d8",
        )
    sheet.engrave(ridges[-1:], AMBER, 3)
    slopes = [offset(np.linspace(start, end, 40), 10)[1:-1] for start, end in pairwise(ridges[-1])]
    sheet.microtext(MICROTEXT, slopes, MICRO, NIGHT)


def _above(ridge: Array) -> Array:
    return between(ridge, ridge * (1, 0))


def _foot(sheet: Sheet) -> None:
    top = sheet.legend.y - 12
    sheet.fill(Box(0, top, sheet.width, 100).quad, iris(sheet.x / sheet.width, [NIGHT, VIOLET, MAGENTA]))
    sheet.microtext(MICROTEXT, [wave(0, sheet.width, top - 3)], MICRO, NIGHT)
    sheet.frame_legend(AMBER)
