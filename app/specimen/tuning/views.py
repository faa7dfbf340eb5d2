"""For each view, what a sample tells of its parameters: how the card lay, and what the device did to it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import least_squares

from specimen.capture.phone import MAX_PIXELS, RAW
from specimen.capture.pose import aim
from specimen.capture.scan import PAGES_MM
from specimen.capture.subject import Subject
from specimen.core.distributions import Scalar
from specimen.core.geometry import Array, Box, project
from specimen.core.scopes import Choices
from specimen.plan.stages import STAGES
from specimen.scenes.quads import side_lengths
from specimen.tuning.choices import hex_of, usual
from specimen.tuning.fits.response import Response, sigma_of
from specimen.tuning.samples import Sample, around

_CAMERA = ("focal_length", "distance", "pitch", "yaw", "roll", "x", "y")
_BY_CHANCE = ("glare", "finger", "obstacle", "sunlight", "cast_shadow", "coloured_light", "motion_blur")
_EDGE_MM = 3
POSE = (
    *(f"scan.{name}" for name in ("dpi", "page", "rotation", "x", "y")),
    *(f"mobile.{name}" for name in ("width", "height", *_CAMERA)),
)
Traits = Mapping[str, float]
Settings = dict[str, Scalar]
_DARKEST_PAPER = 0x99
_WHITE_BALANCE = 0.4
"""A photo shows only what this left of the light's colour, so it is held and the colour fitted."""
_WARMTH_TO_MIRED = 1 / 2000


@dataclass(frozen=True)
class Device:
    pose: Callable[[Sample, Subject], Settings]
    """The parameters that put a twin where its sample lay."""
    sharpener: int
    traits: Callable[[Response], Traits]
    settings: Callable[[Traits, float], Settings]
    """From traits, and the artwork's mean level."""
    blur: str
    calm: Choices
    """For a twin that is measured: nothing that falls at random."""
    completed: Callable[[Array, Array, Callable[[], Settings]], Settings]
    """From the sample's pixels, the card's quad, and a function that gives the settings that match it."""
    shakes: bool = False


def _scan_pose(sample: Sample, subject: Subject) -> Settings:
    template = subject.document.template
    quad = project(sample.homography, Box(0, 0, *template.size).quad)
    dpi = float(side_lengths(quad).sum() / (2 * sum(template.spec.size_mm)) * 25.4)
    # Of another kind of document the size is unknown, so there the file is believed.
    told = sample.dpi or round(dpi / 25) * 25
    if abs(told / dpi - 1) < (0.02 if sample.card is not None else 0.6):
        dpi = told
    page, extent = np.array(sample.size) / dpi * 25.4, np.ptp(quad, axis=0) / dpi * 25.4
    name = min(PAGES_MM, key=lambda name: np.abs(np.sort(page) - PAGES_MM[name]).sum())
    x, y = ((quad.min(axis=0) / dpi * 25.4 - _EDGE_MM) / np.maximum(page - extent - 2 * _EDGE_MM, 1)).clip(
        0, 1
    )
    return {
        "scan.dpi": int(np.clip(round(dpi), 72, 1200)),
        "scan.page": "card" if (page < 1.4 * extent).all() else name,
        "scan.rotation": round(_turn(quad), 3),
        "scan.x": round(float(x), 4),
        "scan.y": round(float(y), 4),
    }


def _phone_pose(sample: Sample, subject: Subject) -> Settings:
    scope, size = STAGES["mobile"], np.array(sample.size)
    scale = min(1, 4096 / size.max(), 0.999 * np.sqrt(MAX_PIXELS / size.prod()))
    width, height = np.clip(size * scale, 480, 4096).round().astype(int).tolist()
    corners = Box(0, 0, *subject.document.template.size).quad
    quad = project(sample.homography, corners) * (width, height) / size
    start = replace(usual(scope), width=width, height=height, roll=_turn(quad))

    def misses(values: Array) -> Array:
        camera = aim(subject, replace(start, **dict(zip(_CAMERA, values, strict=True)))).camera
        # A card that is seen square on says nothing of the lens, so a usual one is preferred.
        lens = 0.1 * (values[0] - start.focal_length)
        return np.append(project(camera @ subject.to_table(), corners) - quad, lens)

    low, high = np.array([scope.parameters[name].extremes for name in _CAMERA], float).T
    first = [getattr(start, name) for name in _CAMERA]
    found = least_squares(misses, first, bounds=(low, high), x_scale=high - low, max_nfev=20, ftol=1e-3).x
    camera = {f"mobile.{name}": round(float(value), 4) for name, value in zip(_CAMERA, found, strict=True)}
    return {"mobile.width": width, "mobile.height": height, **camera}


def _turn(quad: Array) -> float:
    x, y = quad[1] - quad[0] + quad[2] - quad[3]
    return float(np.degrees(np.arctan2(y, x)))


def _flat_traits(seen: Response) -> Traits:
    return {
        "blur": seen.blur,
        "noise": seen.noise,
        **dict(zip(("red", "green", "blue"), seen.gains, strict=True)),
    }


def _flat_settings(traits: Traits, _: float) -> Settings:
    # What two compressions of one card differ by is neither blur nor noise.
    return {
        "blur": sigma_of(traits["blur"]) if traits["blur"] > 0.03 else 0,
        "noise": root(traits["noise"]) if traits["noise"] > 0.6 else 0,
        "brightness": _or_one(traits["green"]),
        **{name: _or_one(traits[name] / traits["green"]) for name in ("red", "blue")},
    }


def _scan_traits(seen: Response) -> Traits:
    return {**_flat_traits(seen), "sharpening": seen.sharpening, "contrast": seen.contrast}


def _scan_settings(traits: Traits, level: float) -> Settings:
    gains = np.array([traits["red"], traits["green"], traits["blue"]])
    slope = traits["contrast"] * gains.max()
    brightness = max((gains.max() * level - slope * (level - 128)) / 128, 0.1)
    return {
        "blur": sigma_of(traits["blur"]),
        "noise": root(traits["noise"]),
        "sharpness": 1 + traits["sharpening"],
        "brightness": brightness,
        "contrast": slope / brightness,
        "paper": hex_of(np.maximum(255 * gains / gains.max(), _DARKEST_PAPER)),
    }


def _phone_traits(seen: Response) -> Traits:
    return {
        "blur": seen.blur,
        "noise": seen.shot_noise,
        "colour_noise": seen.colour_noise,
        "sharpening": seen.sharpening,
        "motion_x": seen.motion[0],
        "motion_y": seen.motion[1],
        "exposure": float(np.mean(seen.gains)),
        "warmth": float(np.log(seen.gains[0] / seen.gains[2])),
    }


def _phone_settings(traits: Traits, _: float) -> Settings:
    return {
        "defocus": sigma_of(traits["blur"]),
        "noise": root(traits["noise"]),
        "colour_noise": root(traits["colour_noise"]),
        "sharpening": traits["sharpening"],
        "motion_blur": root(np.hypot(traits["motion_x"], traits["motion_y"])),
        "motion_angle": float(np.degrees(np.arctan2(traits["motion_y"], traits["motion_x"])) / 2),
        "exposure": traits["exposure"],
        "white_balance": _WHITE_BALANCE,
        "light_temperature": 1 / max(1 / 5800 + traits["warmth"] * _WARMTH_TO_MIRED, 1e-4),
    }


def _scan_completed(pixels: Array, quad: Array, matched: Callable[[], Settings]) -> Settings:
    mode = _colour_mode(pixels[:: max(1, len(pixels) // 200)])
    settings = {} if mode == "black-and-white" else matched()
    if mode == "grey":
        settings.pop("paper", None)
    lid = np.median(around(pixels, quad), axis=0) / float(settings.get("brightness", 1))
    return settings | {
        "colour_mode": mode,
        "lid": hex_of((lid - 128) / float(settings.get("contrast", 1)) + 128),
    }


def _phone_completed(_pixels: Array, _quad: Array, matched: Callable[[], Settings]) -> Settings:
    # A hand shakes any way.
    return {**RAW, **{name: value for name, value in matched().items() if name != "motion_angle"}}


def _colour_mode(pixels: Array) -> str:
    if np.ptp(pixels, axis=2).max() > 6:
        return "colour"
    return "black-and-white" if ((pixels > 50) & (pixels < 205)).mean() < 0.001 else "grey"


def root(variance: float) -> float:
    return float(np.sqrt(max(variance, 0)))


def _or_one(gain: float) -> float:
    return gain if abs(gain - 1) > 0.005 else 1


DEVICES = {
    "template": Device(
        lambda *_: {}, 0, _flat_traits, _flat_settings, "blur", {}, lambda _, __, matched: matched()
    ),
    "scan": Device(
        _scan_pose,
        3,
        _scan_traits,
        _scan_settings,
        "blur",
        {"scan.page": "card", "scan.colour_mode": "colour"},
        _scan_completed,
    ),
    "mobile": Device(
        _phone_pose,
        5,
        _phone_traits,
        _phone_settings,
        "defocus",
        {f"mobile.{name}": value for name, value in (dict.fromkeys(_BY_CHANCE, 0) | RAW).items()},
        _phone_completed,
        shakes=True,
    ),
}
