"""The document shown on a screen. The camera samples the screen's grid, in `capture.moire`.

Lengths are millimetres of the card as it is shown, from its middle.
"""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import cv2
import numpy as np

from specimen.capture.subject import Display, Panel, Replay, Subject, rounded
from specimen.core.distributions import mixed, sometimes, uniform, weighted
from specimen.core.geometry import Array
from specimen.core.parameters import IdleWhile, colour, integer, number, option, pale, rgb
from specimen.core.pixels import LEVELS, as_uint8, resized

# Width and height of the lit area as shares of the card's width as shown; the bezel's width; the corners.
_DEVICES = {
    "monitor": (2.6, 1.46, 0.06, 0.002),
    "tablet": (1.3, 1.73, 0.075, 0.03),
    "phone": (1.62, 0.75, 0.028, 0.08),
}
_BAR = 0.07
"""The height of a viewer's toolbar, as a share of the card's width."""
_ASKEW = 0.71
"""A card at 45° to the screen reaches this share of half its width plus half its height."""
# Fitted to patches of DLC-2021 (Polevoy et al.): most real grids are fine and faint.
_GRID = mixed((0.5, 0.05, 0.18), (0.35, 0.18, 0.45), (0.15, 0.45, 1))
_PERIOD = mixed((0.05, 0, 0), (0.8, 2, 3.2), (0.15, 3.2, 4.9))


@dataclass(frozen=True)
class ScreenParameters:
    IDLE_WHILE: ClassVar[IdleWhile] = {
        "margin": {"content": "artwork"},
        "softness": {"content": "artwork"},
        "rows": {"grid": 0},
    }
    PRESETS: ClassVar[dict[str, Any]] = {
        "device": {
            "tablet": {"pixels": uniform(560, 1000)},
            "phone": {"pixels": uniform(760, 1400), "period": 0},
        }
    }

    device: str = option(
        weighted({"monitor": 20, "tablet": 4, "phone": 1}), tuple(_DEVICES), "Its shape, and a preset"
    )
    content: str = option(
        weighted({"photo": 6, "artwork": 1}), ("photo", "artwork"), "A photo in its scene, or the flat card"
    )
    margin: float = number(uniform(0.1, 1.0), 0.03, 2, "×", "How far the photo reaches, in card widths")
    viewer: str = option(
        weighted({"window": 2, "plain": 1}), ("window", "plain"), "Whether toolbars frame the picture"
    )
    pixels: int = integer(uniform(440, 700), 420, 2000, "px", "Screen pixels across the card")
    softness: float = number(uniform(0.8, 2.0), 0, 2, "px", "Blur of the photo, in the screen's pixels")
    period: float = number(
        _PERIOD, 0, 8, "px", "Of the grid in the photo; 0 is as `pixels` and the pose give"
    )
    grid: float = number(_GRID, 0, 1, "", "Depth of the pixel grid, where resolved")
    rows: float = number(
        sometimes(0.3, 0.3, 1.0, 0.05), 0, 1, "", "Depth of the grid's rows, against its columns"
    )
    fringes: float = number(sometimes(0.4, 0.05, 0.4), 0, 1, "", "Coloured moiré")
    brightness: float = number(uniform(0.95, 1.2), 0.7, 1.4, "×", "Of the screen; above 1, whites clip")
    gamma: float = number(uniform(0.8, 1.15), 0.6, 1.6, "", "Of the screen, against a correct one")
    saturation: float = number(uniform(0.7, 1.0), 0.5, 1.3, "×", "Of the screen's colours")
    backlight: float = number(uniform(0.0, 0.16), 0, 0.25, "", "Light that leaks through black")
    white: str = pale(weighted({"#eaf2ff": 2, "#f6f9ff": 3, "#fff8ee": 1}), "The screen's white")
    surround: str = colour(weighted({"#000000": 2, "#26282c": 2, "#f2f2f2": 1}), "The viewer's background")
    bands: float = number(sometimes(0.3, 0.05, 0.4), 0, 1, "", "Refresh bands from the rolling shutter")
    reflection: float = number(sometimes(0.35, 0.1, 0.5), 0, 1, "", "The room, mirrored in the glass")
    bezel: str = option(weighted({"seen": 1, "unseen": 1}), ("seen", "unseen"), "Whether the edge shows")


def displayed(
    subject: Subject, settings: ScreenParameters, strength: float, rng: np.random.Generator
) -> Subject:
    card, photo = np.array(subject.size_mm), settings.content == "photo"
    plain, width = min(1, 0.25 + 1.5 * strength), card[0]
    level = ((LEVELS / 255) ** (settings.gamma**plain) * settings.brightness**plain).clip(0, 1)
    white = 255 + (np.array(rgb(settings.white)) - 255) * plain
    leak = settings.backlight * plain
    tones = as_uint8((leak + (1 - leak) * level)[:, None] * white)
    picture = card
    if photo:  # it holds the whole card, however that is turned
        picture = np.maximum(card, _ASKEW * card.sum()) + 2 * settings.margin * width * np.array([0.6, 1])
    across, down, bezel, radius = (share * width for share in _DEVICES[settings.device])
    window = picture + width * np.array([0.04, 2.6 * _BAR if settings.viewer == "window" else 0.04])
    lit = np.maximum((across, down), window) * (1 if settings.bezel == "seen" else 12)
    x, y = rng.uniform(-0.8, 0.8, 2) * (lit - window) / 2 * (settings.bezel == "seen")
    glass = rounded((lit[0], lit[1]), radius, (x, y))
    body = rounded((lit[0] + 2 * bezel, lit[1] + 2 * bezel), radius + bezel, (x, y))
    red, green, blue = (float(tones[value, channel]) for channel, value in enumerate(rgb(settings.surround)))
    case = float(rng.uniform(10, 34))
    panels = (Panel(body, (case, case, case + 2), 7), Panel(glass, (red, green, blue)))
    bars = _toolbars(window, _BAR * width, rng) if settings.viewer == "window" else ()
    depth = 0.15 + 1.7 * strength
    display = Display(
        glass,
        width / settings.pixels,
        settings.period,
        settings.grid * depth,
        settings.rows,
        settings.fringes * depth,
        settings.bands * plain,
        settings.reflection * plain,
        settings.saturation**plain,
    )
    if photo:
        outline, turn = rounded((picture[0], picture[1]), 0.01), float(rng.normal(0, 2))
        replay = Replay(outline, (*panels, *bars), tones[None], settings.softness * plain, turn)
        return replace(subject, display=replace(display, replay=replay))
    shown = resized(subject.pixels, (settings.pixels, round(settings.pixels * card[1] / width)))
    return replace(
        subject,
        pixels=cv2.LUT(shown, tones[None]),
        thickness=0,
        gloss=0.5,
        panels=(*panels, *bars),
        display=display,
        booklet=None,
    )


def _toolbars(window: Array, height: float, rng: np.random.Generator) -> tuple[Panel, ...]:
    """A title bar with its buttons above the picture, and a row of tools below."""
    ground, mark = (228.0, 90.0) if rng.random() < 0.5 else (48.0, 190.0)
    edge, middle = window[0] / 2 - 0.7 * height, (window[1] - height) / 2
    bars = [rounded((window[0], height), 0.1, (0, side * middle)) for side in (-1, 1)]
    marks = [
        rounded((0.36 * height,) * 2, 0.17 * height, (0.6 * height * n - edge, -middle)) for n in range(3)
    ]
    marks.append(rounded((rng.uniform(2, 5) * height, 0.16 * height), 0.05 * height, (0, -middle)))
    marks += [
        rounded((0.45 * height,) * 2, rng.uniform(0.02, 0.22) * height, (1.2 * height * n, middle))
        for n in range(-3, 4)
    ]
    tones = ((bars, ground), (marks, mark))
    return tuple(Panel(outline, (tone, tone, tone + 4)) for outlines, tone in tones for outline in outlines)
