"""The parameters of a phone photo.

The default ranges lean towards what tuning finds on DLC-2021 (Polevoy et al.), and stay broader than that.
The device presets are our own approximations, not measurements.
"""

from dataclasses import dataclass
from typing import Any, ClassVar

from specimen.core.distributions import mixed, sometimes, uniform, weighted
from specimen.core.parameters import IdleWhile, colour, integer, number, option

_ANY_WAY = uniform(-180.0, 180.0)
_GLARE = mixed((0.67, 0, 0), (0.28, 0.08, 0.35), (0.05, 0.55, 0.9))
_SKIN = weighted(dict.fromkeys(("#e9bfa6", "#dba98a", "#c48f6b", "#9c6a4a", "#6f4a34"), 1))


@dataclass(frozen=True)
class MobileParameters:
    IDLE_WHILE: ClassVar[IdleWhile] = {
        "light_temperature": {"white_balance": 1},
        "light_colour": {"coloured_light": 0},
        "glare_size": {"glare": 0},
        "finger_colour": {"finger": 0},
        "behind": {"finger": 0},
        "motion_angle": {"motion_blur": 0},
    }
    PRESETS: ClassVar[dict[str, Any]] = {
        "device": {
            "old": {
                "focal_length": uniform(29.0, 35.0),
                "defocus": uniform(0.8, 1.5),
                "noise": uniform(2.5, 5.0),
                "colour_noise": uniform(1.2, 3.0),
                "sharpening": uniform(0.8, 1.5),
                "vignette": uniform(0.25, 0.45),
                "white_balance": uniform(0.3, 0.7),
            },
            "flagship": {
                "focal_length": uniform(23.0, 26.0),
                "defocus": uniform(0.3, 0.9),
                "noise": uniform(0.6, 1.6),
                "colour_noise": uniform(0.0, 0.8),
                "sharpening": uniform(0.2, 0.8),
                "vignette": uniform(0.03, 0.15),
                "white_balance": uniform(0.5, 0.95),
            },
        },
        "mode": {"video": {"denoise": uniform(0.7, 1.0), "compression": uniform(6.0, 28.0)}},
        "condition": {
            "low-light": {
                "exposure": uniform(0.4, 0.62),
                "light_temperature": uniform(2500.0, 3400.0),
                "noise": uniform(5.0, 9.0),
                "colour_noise": uniform(4.0, 8.0),
                "motion_blur": uniform(0.0, 4.0),
            },
            "glare": {"glare": uniform(0.7, 1.0), "glare_size": uniform(0.14, 0.32)},
            "blur": {"defocus": uniform(1.3, 2.2), "motion_blur": uniform(3.0, 8.0)},
        },
    }

    device: str = option(
        weighted({"old": 1, "mid-range": 3, "flagship": 2}), ("old", "mid-range", "flagship"), "Preset"
    )
    mode: str = option(weighted({"still": 1, "video": 2}), ("still", "video"), "Preset")
    condition: str = option("normal", ("normal", "low-light", "glare", "blur"), "Preset")
    width: int = integer(1080, 480, 4096, "px", "Of the photo; width × height is at most 12.6 million")
    height: int = integer(1920, 480, 4096, "px", "Of the photo")
    focal_length: float = number(uniform(25.0, 29.0), 18, 80, "mm", "35 mm equivalent")
    distance: float = number(
        uniform(1.02, 1.55), 0.8, 3, "×", "Of the distance at which the card fills the frame"
    )
    pitch: float = number(uniform(-14.0, 18.0), -45, 45, "°", "Tilt; positive puts the top edge further away")
    yaw: float = number(uniform(-10.0, 10.0), -45, 45, "°", "Turn; positive puts the right edge further away")
    roll: float = number(uniform(-6.0, 6.0), -180, 180, "°", "Clockwise")
    x: float = number(uniform(0.25, 0.75), 0, 1, "", "Place in the frame, from the left edge to the right")
    y: float = number(uniform(0.25, 0.65), 0, 1, "", "Place in the frame, from the top to the bottom")
    overhang: float = number(0, 0, 0.6, "", "Share of the card pushed out over the nearest edge of the frame")
    thickness: float = number(1, 0, 3, "×", "Of the template's thickness")
    contact_shadow: float = number(uniform(0.15, 0.65), 0, 1, "", "Depth of the shadow under the card")
    exposure: float = number(uniform(0.75, 1.08), 0.3, 1.3, "×", "Brightness at the card")
    light_angle: float = number(_ANY_WAY, -180, 180, "°", "Where the light comes from; 0 is the right")
    light_unevenness: float = number(uniform(0.15, 0.7), 0, 1, "", "How much the light falls off")
    light_temperature: float = number(uniform(3000.0, 9500.0), 2200, 10000, "K", "Colour of the main light")
    coloured_light: float = number(sometimes(0.4, 0.1, 0.8), 0, 1, "", "Strength of a second, coloured lamp")
    light_colour: str = colour(
        weighted(dict.fromkeys(("#ff50d0", "#ffa040", "#60a0ff", "#50e0ff", "#b070ff"), 1)),
        "Of the second lamp",
    )
    cast_shadow: float = number(sometimes(0.4, 0.1, 0.4), 0, 0.7, "", "Depth of the shadow of a phone or arm")
    sunlight: float = number(sometimes(0.06, 0.3, 0.9), 0, 1, "", "Depth of hard-edged bands of shade")
    glare: float = number(_GLARE, 0, 1, "", "Reflection of a lamp in the laminate; above 0.55 it blows out")
    glare_size: float = number(
        uniform(0.06, 0.24), 0.04, 0.6, "", "Its radius, as a share of the card's width"
    )
    finger: float = number(sometimes(0.15, 0.15, 0.35), 0, 1, "", "How far a thumb reaches in; 0 is no hand")
    finger_colour: str = colour(_SKIN, "Its skin; drawn without regard to the holder")
    behind: str = option(weighted({"room": 2, "table": 1}), ("room", "table"), "What is behind a held card")
    obstacle: float = number(sometimes(0.05, 0.1, 0.55), 0, 1, "", "How far something out of focus juts in")
    defocus: float = number(uniform(0.5, 1.25), 0, 6, "px", "Gaussian blur of the lens")
    motion_blur: float = number(sometimes(0.12, 1.5, 3.0), 0, 25, "px", "Length of the smear")
    motion_angle: float = number(_ANY_WAY, -180, 180, "°", "Its direction")
    vignette: float = number(uniform(0.12, 0.3), 0, 0.7, "", "Darkening of the corners")
    noise: float = number(
        uniform(1.0, 3.0), 0, 25, "levels", "Sensor noise at mid grey; it grows with signal"
    )
    colour_noise: float = number(uniform(0.3, 1.5), 0, 15, "levels", "Coloured blotches")
    white_balance: float = number(
        uniform(0.3, 0.9), 0, 1, "", "Share of the light's colour that is corrected"
    )
    denoise: float = number(
        uniform(0.45, 1.0), 0, 1, "", "How much noise, and faint detail, is smoothed away"
    )
    sharpening: float = number(uniform(0.3, 1.2), 0, 2.5, "", "Unsharp mask")
    halo: float = number(uniform(1.0, 1.7), 0.6, 3, "px", "Radius of denoising and sharpening")
    contrast: float = number(
        uniform(0.2, 0.95), 0, 1, "", "Strength of the tone curve, which clips both ends"
    )
    haze: float = number(
        sometimes(0.4, 0.02, 0.16), 0, 0.25, "", "Stray light in the lens, which lifts black"
    )
    saturation: float = number(uniform(0.85, 1.35), 0.7, 1.5, "×", "Of colours")
    compression: float = number(0, 0, 40, "levels", "Quantiser step of a video's blocks; 0 is none")
    blend: str = option(
        "plain", ("plain", "deep"), "`deep` fits the card to its scene by a network, in seconds"
    )


RAW = {"denoise": 0, "halo": 1, "contrast": 0, "haze": 0, "saturation": 1, "compression": 0}
"""No processing but sharpening. Blur and noise that are measured on a photo include the rest already."""
MAX_PIXELS = 12_600_000
DECIDED_BY_PHOTO = frozenset(
    {
        *("focal_length", "pitch", "yaw", "overhang", "behind", "device", "mode", "vignette", "noise"),
        *("colour_noise", "denoise", "sharpening", "halo", "contrast", "haze", "saturation", "compression"),
    }
)
"""Where our document takes the place of one in the user's photo."""
