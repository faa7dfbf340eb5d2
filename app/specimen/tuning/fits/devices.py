"""Finds the blur, noise and colour of the device behind each sample.

JPEG, resampling and clipping bias any direct measure of these. So a twin is captured, encoded and measured
in the same way, and its settings are corrected until it measures as the sample does.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from specimen.core.distributions import Scalar
from specimen.core.geometry import Array, Box, project
from specimen.core.images import decode
from specimen.core.scopes import Choices
from specimen.plan.stages import STAGES, view_scope
from specimen.scenes.conditions import measure
from specimen.tuning.artwork import artwork_of
from specimen.tuning.choices import hex_of
from specimen.tuning.fits.compression import file_of, file_parameters
from specimen.tuning.fits.response import Response, Tiles, sigma_of
from specimen.tuning.samples import Sample, around
from specimen.tuning.twins import Twins

Traits = Mapping[str, float]
Settings = dict[str, Scalar]
_ROUNDS = 3
_LEAST_MOTION = 1.3
_DARKEST_PAPER = 0x99
_WHITE_BALANCE = 0.4
"""A photo shows only what this left of the light's colour, so it is held and the colour fitted."""
_WARMTH_TO_MIRED = 1 / 2000


@dataclass(frozen=True)
class Device:
    sharpener: int
    traits: Callable[[Response], Traits]
    settings: Callable[[Traits, float], Settings]
    """From traits, and the artwork's mean level."""
    blur: str
    calm: Choices
    """For a twin that is measured: nothing that falls at random."""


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
        "noise": _root(traits["noise"]) if traits["noise"] > 0.6 else 0,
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
        "noise": _root(traits["noise"]),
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
        "noise": _root(traits["noise"]),
        "colour_noise": _root(traits["colour_noise"]),
        "sharpening": traits["sharpening"],
        "motion_blur": _root(np.hypot(traits["motion_x"], traits["motion_y"])),
        "motion_angle": float(np.degrees(np.arctan2(traits["motion_y"], traits["motion_x"])) / 2),
        "exposure": traits["exposure"],
        "white_balance": _WHITE_BALANCE,
        "light_temperature": 1 / max(1 / 5800 + traits["warmth"] * _WARMTH_TO_MIRED, 1e-4),
    }


_DEVICES = {
    "template": Device(0, _flat_traits, _flat_settings, "blur", {}),
    "scan": Device(
        3, _scan_traits, _scan_settings, "blur", {"scan.page": "card", "scan.colour_mode": "colour"}
    ),
    "mobile": Device(
        5,
        _phone_traits,
        _phone_settings,
        "defocus",
        {f"mobile.{name}": 0 for name in ("glare", "finger", "cast_shadow", "coloured_light", "motion_blur")},
    ),
}


def fit_device(sample: Sample, twins: Twins, parameters: Choices) -> Settings:
    """One sample's capture parameters, by their full names."""
    pixels, found = sample.pixels(), dict(twins.cast(sample).pose)
    quad = project(sample.homography, Box(0, 0, *twins.template.size).quad)
    mode = _colour_mode(pixels[:: max(1, len(pixels) // 200)]) if sample.view == "scan" else "colour"
    settings = {} if mode == "black-and-white" else _matched(sample, pixels, twins, parameters)
    if sample.view == "scan":
        lid = np.median(around(pixels, quad), axis=0) / float(settings.get("brightness", 1))
        settings |= {
            "colour_mode": mode,
            "lid": hex_of((lid - 128) / float(settings.get("contrast", 1)) + 128),
        }
        if mode == "grey":
            settings.pop("paper", None)
    settings.pop("motion_angle", None)  # a hand shakes any way
    return found | _named(sample, settings)  # type: ignore[return-value]


def _matched(sample: Sample, pixels: Array, twins: Twins, parameters: Choices) -> Settings:
    device, artwork = _DEVICES[sample.view], artwork_of(twins.template, sample.side)
    level = float(artwork.grey[artwork.static > 0].mean()) if artwork.static.any() else 128
    tiles = None if sample.card is None else Tiles.of(pixels, sample.homography, artwork)
    if tiles is None and sample.view == "template":
        return {}
    moves = bool(
        tiles and sample.view == "mobile" and np.hypot(*tiles.response(5, True).motion) > _LEAST_MOTION**2
    )

    def traits(image: Array, homography: Array) -> Traits | None:
        if tiles is None:
            slot = measure(image, project(homography, Box(0, 0, *twins.template.size).quad))
            return {"blur": slot.blur**2, "noise": slot.noise**2}
        own = tiles if image is pixels else Tiles.of(image, homography, artwork)
        return device.traits(own.response(device.sharpener, moves)) if own else None

    def settings(state: Traits) -> Settings:
        if tiles is None:
            return {device.blur: sigma_of(state["blur"]), "noise": _root(state["noise"])}
        return device.settings(state, level)

    wanted = traits(pixels, sample.homography)
    assert wanted
    state, pinned = dict(wanted), {**device.calm, **file_parameters(sample.view, [file_of(sample)])}
    for _ in range(_ROUNDS):
        record = twins.record(sample, parameters, pinned | _named(sample, settings(state)))
        shot = twins.shot(sample, record)
        if got := traits(decode(shot.file), shot.picture.homography):
            state = {name: value + wanted[name] - got[name] for name, value in state.items()}
            state |= {
                name: max(state[name], 0) for name in ("blur", "noise", "colour_noise") if name in state
            }
    return settings(state)


def _named(sample: Sample, settings: Settings) -> Settings:
    """With full names, and inside their ranges."""
    scope, named = STAGES[view_scope(sample.view)], Settings()
    for name, value in settings.items():
        parameter = scope.parameters[name]
        inside = (
            value
            if isinstance(value, str)
            else round(float(np.clip(value, parameter.low, parameter.high)), 4)
        )
        named[f"{scope.name}.{name}"] = inside
    return named


def _colour_mode(pixels: Array) -> str:
    if np.ptp(pixels, axis=2).max() > 6:
        return "colour"
    return "black-and-white" if ((pixels > 50) & (pixels < 205)).mean() < 0.001 else "grey"


def _root(variance: float) -> float:
    return float(np.sqrt(max(variance, 0)))


def _or_one(gain: float) -> float:
    return gain if abs(gain - 1) > 0.005 else 1
