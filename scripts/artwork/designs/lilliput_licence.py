"""A driving licence set out as a form: numbered white cells on sky-blue dots, over a tangerine awning."""

import numpy as np
from scripts.artwork.curves import between, braid, circle, offset, rosette, rounded, wave
from scripts.artwork.devices import egg
from scripts.artwork.emblem import badge
from scripts.artwork.labels import english
from scripts.artwork.plate import Type
from scripts.artwork.screens import halftone, iris, ramp, ruling
from scripts.artwork.sheet import Sheet

from specimen.core.geometry import Box

TANGERINE, SKY, INK = "#f26a12", "#2fa8e0", "#0d5580"
MICROTEXT = "EMPIRE OF LILLIPUT · DRIVER'S PERMIT · "
MICRO = Type("PT Sans Narrow", 7.5, 700, spacing=0.5)
AWNING = 528


def front(sheet: Sheet) -> None:
    x, y = sheet.x, sheet.y
    portrait, names = sheet.boxes["portrait"], english(sheet.boxes)
    sheet.print(1, iris((x + y) / 1500, ["#a9def6", "#c4ebf7", "#ffe6c4"]))
    swell = 1.5 + 0.9 * np.sin(sheet.distance((850, 240)) / 24)
    sheet.print(0.6 * halftone(x, y, 7, swell), iris((x + y) / 1500, [SKY, SKY, "#ffa24d"]))

    cells = sheet.plate()
    outlines = [rounded(_cell(sheet.boxes[name]), 12) for name in names]
    for outline in outlines:
        cells.fill(outline)
    paper = cells.coverage()
    sheet.paint(paper, "#f7fcfe")
    gain = paper * sheet.calm(0.6)
    for ring, ink in zip(rosette((520, 286), 270, 9, 5), (SKY, TANGERINE) * 2, strict=True):
        sheet.engrave(ring, ink, 0.75, 0.4 * gain)
    sheet.print(
        0.25 * gain * ruling((x + 0.5 * y) / 6, 0.6) * ramp(sheet.distance((520, 286)), 270, 290), SKY
    )
    sheet.engrave(outlines, SKY, 1.5)
    sheet.fill(rounded(portrait.padded(5), 7), TANGERINE)
    sheet.fill(rounded(sheet.boxes["barcode"].padded(4), 5), "#ffffff")
    sheet.frame_legend(INK)
    _awning(sheet)
    numbered = {name: (f"{number}  {text}", "") for number, (name, (text, _)) in enumerate(names.items(), 1)}
    face = Type("PT Sans Narrow", 18, 700, spacing=0.8)
    sheet.label(numbered, face, face, INK)

    eggs = badge(sheet.plate(), (portrait.x - 8, portrait.bottom - 100), 70, egg)
    for index in range(5):
        egg(eggs, (150 + 196 * index, 214 - 24 * index), 24)
    sheet.foil(0.8 * eggs.coverage(), (x + y) / 150)


def _cell(box: Box) -> Box:
    """A field's box with room for its label."""
    return Box(box.x - 12, box.y - 27, box.width + 24, box.height + 30)


def _awning(sheet: Sheet) -> None:
    across = np.linspace(0, sheet.width, 2401)
    hem = np.column_stack([across, AWNING - 11 * np.abs(np.sin(np.pi * across / 46))])
    cloth = sheet.fill(
        between(hem, hem * (1, 0) + (0, sheet.height)),
        iris(sheet.x / sheet.width, ["#e8540c", TANGERINE, "#ff9526"]),
    )
    lace = braid(offset(wave(0, sheet.width, AWNING), 16), wave(0, sheet.width, sheet.height + 20), 5.5, 18)
    sheet.engrave(lace, "#ffe0b0", 0.5, 0.6 * cloth * ramp(sheet.x, 200, 600))
    sheet.microtext(MICROTEXT, [wave(0, sheet.width, AWNING + 11)], MICRO, "#ffffff", 1)
    sheet.fill(circle((76, 585), 39), "#ffffff")
    sheet.paint(egg(sheet.plate(), (76, 585), 33).coverage(), INK)
    sheet.write("Lilliput", (132, 608), Type("PT Sans Narrow", 74, 700, spacing=2), "#ffffff")
    sheet.write("DRIVER'S PERMIT", (980, 590), Type("PT Sans Narrow", 42, 700, spacing=3), "#ffffff", "right")
    sheet.write(
        "IMPERIAL OFFICE OF CARRIAGES",
        (980, 615),
        Type("PT Sans Narrow", 19, 700, spacing=3.2),
        "#5c2000",
        "right",
    )
