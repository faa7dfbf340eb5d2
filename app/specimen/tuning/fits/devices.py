"""Finds the blur, noise and colour of the device behind each sample.

JPEG, resampling and clipping bias any direct measure of these. So a twin is captured, encoded and measured
in the same way, and its settings are corrected until it measures as the sample does.
"""

import numpy as np

from specimen.capture.views import VIEWS
from specimen.core.geometry import Array, Box, project
from specimen.core.images import decode
from specimen.core.scopes import Choices
from specimen.scenes.conditions import measure
from specimen.tuning.artwork import artwork_of
from specimen.tuning.fits.compression import compression_of, file_parameters
from specimen.tuning.fits.response import Tiles, sigma_of
from specimen.tuning.samples import Sample
from specimen.tuning.twins import Twins
from specimen.tuning.views import DEVICES, Settings, Traits, root

_ROUNDS = 3
_LEAST_MOTION = 1.3


def fit_device(sample: Sample, twins: Twins, parameters: Choices) -> Settings:
    """One sample's capture parameters, by their full names."""
    pixels, device = sample.pixels(), DEVICES[sample.view]
    quad = project(sample.homography, Box(0, 0, *twins.template.size).quad)
    settings = device.completed(pixels, quad, lambda: _matched(sample, pixels, twins, parameters))
    return dict(twins.cast(sample).pose) | _named(sample, settings)  # type: ignore[return-value]


def _matched(sample: Sample, pixels: Array, twins: Twins, parameters: Choices) -> Settings:
    device, artwork = DEVICES[sample.view], artwork_of(twins.template, sample.side)
    level = float(artwork.grey[artwork.static > 0].mean()) if artwork.static.any() else 128
    tiles = None if sample.card is None else Tiles.of(pixels, sample.homography, artwork)
    if tiles is None and VIEWS[sample.view].flat:
        return {}
    moves = bool(tiles and device.shakes and np.hypot(*tiles.response(5, True).motion) > _LEAST_MOTION**2)

    def traits(image: Array, homography: Array) -> Traits | None:
        if tiles is None:
            slot = measure(image, project(homography, Box(0, 0, *twins.template.size).quad))
            return {"blur": slot.blur**2, "noise": slot.noise**2}
        own = tiles if image is pixels else Tiles.of(image, homography, artwork)
        return device.traits(own.response(device.sharpener, moves)) if own else None

    def settings(state: Traits) -> Settings:
        if tiles is None:
            return {device.blur: sigma_of(state["blur"]), "noise": root(state["noise"])}
        return device.settings(state, level)

    wanted = traits(pixels, sample.homography)
    assert wanted
    file = compression_of(sample.item.path.read_bytes())
    state, pinned = dict(wanted), {**device.calm, **file_parameters(sample.view, [file])}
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
    scope, named = VIEWS[sample.view].scope, Settings()
    for name, value in settings.items():
        parameter = scope.parameters[name]
        inside = (
            value
            if isinstance(value, str)
            else round(float(np.clip(value, parameter.low, parameter.high)), 4)
        )
        named[f"{scope.name}.{name}"] = inside
    return named
