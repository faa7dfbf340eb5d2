"""A phone photo of the card on a table, or in the place of a document in the user's own photo."""

import math
from collections.abc import Callable
from dataclasses import replace as changed

import cv2
import numpy as np

from specimen.capture import sensor
from specimen.capture.deep_blend import blend_deeply
from specimen.capture.framing import reframe
from specimen.capture.light import DIMMEST, illumination, light_at
from specimen.capture.moire import sample_grid
from specimen.capture.phone import DECIDED_BY_PHOTO, MobileParameters
from specimen.capture.placement import Stage, arrange, legible, reflect
from specimen.capture.pose import Pose, aim
from specimen.capture.replacement import replace
from specimen.capture.subject import Picture, Subject, magnification
from specimen.core.geometry import Array, Box, Size, bounds, frame, project, scaling, translation, warp
from specimen.core.pixels import resized
from specimen.core.randomness import stream
from specimen.scenes import Photo, Surface

Backdrops = Callable[[Size], Surface | Photo]
"""Gives a document's scene, for a picture of some size."""
_MOST_TILES = 12
_MOST_SHARPENED_NOISE = 55


def photograph(subject: Subject, settings: MobileParameters, seed: int, backdrops: Backdrops) -> Picture:
    backdrop = backdrops((settings.width, settings.height))
    if isinstance(backdrop, Photo) and backdrop.slot:
        stage = replace(subject, backdrop.pixels, backdrop.slot, settings, seed)
        picture = _photographed_again(subject, stage, settings, seed)
    else:
        picture = _photographed(subject, _on_table(subject, backdrop, settings, seed), settings, seed)
    if settings.blend == "deep":
        blend_deeply(
            picture.pixels, project(picture.homography @ np.linalg.inv(subject.to_table()), subject.outline)
        )
    return picture


def _on_table(subject: Subject, backdrop: Surface | Photo, settings: MobileParameters, seed: int) -> Stage:
    pose = aim(subject, settings)
    if isinstance(backdrop, Surface):
        pixels, sheen = _table(backdrop, pose), backdrop.gloss
    else:
        closeness, turn, *place = stream(seed, "framing").random(4)
        pixels, sheen = (
            reframe(backdrop.pixels, pose.size, None, closeness, 10 * turn - 5, np.array(place))[0],
            0,
        )
    return Stage(pixels, pose, arrange(pixels, subject, pose, settings, seed), sheen)


def _photographed_again(subject: Subject, stage: Stage, settings: MobileParameters, seed: int) -> Picture:
    """A user's photo has been through a phone already, so it gains noise only from dim light."""
    noise = {} if settings.condition == "low-light" else {"noise": 0, "colour_noise": 0}
    picture = _photographed(subject, stage, changed(settings, vignette=0, sharpening=0, **noise), seed)
    applied = dict.fromkeys(DECIDED_BY_PHOTO) | picture.applied | {"replaced": True}
    return changed(picture, applied=applied, decided=DECIDED_BY_PHOTO | {"defocus", "roll"})


def _photographed(subject: Subject, stage: Stage, settings: MobileParameters, seed: int) -> Picture:
    pixels, pose, hidden, sheen = stage.pixels, stage.pose, stage.hidden, stage.gloss
    shadow = min(settings.cast_shadow, round(max(0, 1 - DIMMEST / settings.exposure / stage.light), 4))
    gain = illumination(pose, changed(settings, cast_shadow=shadow), sheen, stream(seed, "light"))
    light = stage.light * light_at(gain, pose.size, pose.legend_quad(subject))
    lift = max(1, DIMMEST / light)
    gain, light = gain * np.float32(lift), light * lift
    if subject.display:  # a screen makes its own light, and the phone meters on that
        gain = 0.35 * gain + 0.65 * min(1, max(0.8, settings.exposure + 0.08))
    sensor.expose(pixels, gain, settings.colour_noise, stream(seed, "colour noise"))
    reflect(pixels, subject, pose, settings, seed)
    defocus, motion, noise = legible(
        pose,
        max(settings.defocus, stage.defocus),
        settings.motion_blur,
        max(settings.noise, stage.noise),
        settings.exposure * stage.light,
    )
    noise = min(noise, round(_MOST_SHARPENED_NOISE / (1 + settings.sharpening), 3))
    pixels = sensor.smear(pixels, _beyond(defocus, stage.defocus), motion, settings.motion_angle)
    eased = sample_grid(pixels, subject, pose, stream(seed, "grid"))
    if (more := _beyond(noise, stage.noise)) or settings.sharpening:
        sensor.develop(pixels, more, settings.sharpening, stream(seed, "noise"))
    applied = pose.applied | {"defocus": defocus, "motion_blur": motion, "noise": noise}
    applied |= {"exposure": round(settings.exposure * lift, 4), "cast_shadow": shadow}
    applied |= {"finger": 0} if hidden is None else {}
    return Picture(
        pixels, pose.camera @ subject.to_table(), hidden=hidden, applied=applied, eased=eased, light=light
    )


def _beyond(wanted: float, had: float) -> float:
    """Blurs add up by their squares, and so do noises."""
    return math.sqrt(max(0, wanted**2 - had**2))


def _table(surface: Surface, pose: Pose) -> Array:
    to_photo = pose.camera @ surface.placement
    texture = surface.texture
    scale = magnification(pose.camera, np.zeros(2)) * surface.mm_per_pixel
    if scale < 0.55:
        half = texture.shape[1] // 2, texture.shape[0] // 2
        to_photo = to_photo @ scaling(texture.shape[1] / half[0], texture.shape[0] / half[1])
        texture = resized(texture, half)
    # Warping costs ten times as much as enlarging, so it makes no more pixels than the texture has.
    width, height = (round(side * min(1, 1.1 / scale)) for side in pose.size)
    to_small = scaling(width / pose.size[0], height / pose.size[1]) @ to_photo
    small = _tiled(texture, to_small, Box(0, 0, width, height))
    return resized(cv2.transform(small, np.diag(surface.gain)), pose.size)


def _tiled(texture: Array, homography: Array, region: Box) -> Array:
    """OpenCV wraps around five times slower than it warps, so the tiles in view are laid out first."""
    corners = np.c_[region.quad, np.ones(4)] @ np.linalg.inv(homography).T
    tiles = bounds(np.vstack([corners[:, :2] / corners[:, 2:] + by for by in (-1, 1)]) / frame(texture).size)
    if np.ptp(np.sign(corners[:, 2])) or tiles.width * tiles.height > _MOST_TILES:  # towards the horizon
        return warp(texture, homography, region, cv2.BORDER_WRAP)
    start = translation(*np.multiply((tiles.x, tiles.y), frame(texture).size))
    return warp(cv2.repeat(texture, tiles.height, tiles.width), homography @ start, region)
