"""The document shown on a screen. The camera samples the screen's grid, in `capture.moire`."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import cv2
import numpy as np

from specimen.capture.subject import Display, Panel, Subject, rounded
from specimen.core.distributions import uniform, weighted
from specimen.core.parameters import colour, integer, number, option, pale, rgb
from specimen.core.pixels import LEVELS, as_uint8, resized

# Width and height of the lit area as shares of the card's width as shown; the bezel's width; the corners.
_DEVICES = {
    "monitor": (2.6, 1.46, 0.06, 0.002),
    "tablet": (1.3, 1.73, 0.075, 0.03),
    "phone": (1.62, 0.75, 0.028, 0.08),
}


@dataclass(frozen=True)
class ScreenParameters:
    PRESETS: ClassVar[dict[str, Any]] = {
        "device": {"tablet": {"pixels": uniform(760, 1150)}, "phone": {"pixels": uniform(880, 1400)}}
    }

    device: str = option(weighted(dict.fromkeys(_DEVICES, 1)), tuple(_DEVICES), "Its shape, and a preset")
    pixels: int = integer(uniform(520, 950), 420, 2000, "px", "Screen pixels across the card")
    gamma: float = number(uniform(0.85, 1.25), 0.6, 1.6, "", "Of the screen, against a correct one")
    backlight: float = number(uniform(0.02, 0.09), 0, 0.25, "", "Light that leaks through black")
    white: str = pale(weighted({"#eaf2ff": 2, "#f6f9ff": 2, "#fff8ee": 1}), "The screen's white")
    surround: str = colour(weighted({"#000000": 2, "#26282c": 1, "#f2f2f2": 2}), "The viewer's background")
    bands: float = number(uniform(0.0, 0.5), 0, 1, "", "Refresh bands from the rolling shutter")
    reflection: float = number(uniform(0.0, 0.6), 0, 1, "", "The room, mirrored in the glass")
    bezel: str = option(weighted({"seen": 1, "unseen": 1}), ("seen", "unseen"), "Whether the edge shows")


def displayed(
    subject: Subject, settings: ScreenParameters, strength: float, rng: np.random.Generator
) -> Subject:
    width, height = subject.size_mm
    plain = min(1, 0.25 + 1.5 * strength)
    level = (LEVELS / 255) ** (settings.gamma**plain)
    white = 255 + (np.array(rgb(settings.white)) - 255) * plain
    leak = settings.backlight * plain
    tones = as_uint8((leak + (1 - leak) * level)[:, None] * white)
    shown = resized(subject.pixels, (settings.pixels, round(settings.pixels * height / width)))
    pixels = cv2.LUT(shown, tones.reshape(1, 256, 3))
    across, down, bezel, radius = (share * width for share in _DEVICES[settings.device])
    lit = np.maximum((across, down), (1.04 * width, 1.06 * height)) * (1 if settings.bezel == "seen" else 12)
    x, y = rng.uniform(-0.8, 0.8, 2) * (lit - subject.size_mm) / 2 * (settings.bezel == "seen")
    glass = rounded((lit[0], lit[1]), radius, (x, y))
    body = rounded((lit[0] + 2 * bezel, lit[1] + 2 * bezel), radius + bezel, (x, y))
    red, green, blue = (float(tones[value, channel]) for channel, value in enumerate(rgb(settings.surround)))
    case = float(rng.uniform(10, 34))
    display = Display(
        glass,
        width / settings.pixels,
        0.15 + 0.85 * strength,
        settings.bands * plain,
        settings.reflection * plain,
    )
    panels = Panel(body, (case, case, case + 2), 7), Panel(glass, (red, green, blue))
    return replace(subject, pixels=pixels, thickness=0, gloss=0.5, panels=panels, display=display)
