"""A phone photo of the card: on a table, in a hand, or in the place of a document in the user's photo."""

import math
from collections.abc import Callable
from dataclasses import replace as changed
from typing import Any

import cv2
import numpy as np

from specimen.capture import sensor
from specimen.capture.deep_blend import blend_deeply
from specimen.capture.framing import reframe
from specimen.capture.hand import grip
from specimen.capture.light import DIMMEST, add_glare, illumination, in_sunlight, light_at
from specimen.capture.moire import add_reflection, sample_grid
from specimen.capture.phone import DECIDED_BY_PHOTO, MobileParameters
from specimen.capture.placement import Stage, arrange, legible, most_blur
from specimen.capture.pose import Pose, aim
from specimen.capture.replacement import replace
from specimen.capture.replay import show, softness
from specimen.capture.room import SHRINK, add_obstacle, room
from specimen.capture.subject import Picture, Subject, magnification
from specimen.core.geometry import Array, Box, Size, bounds, frame, project, scaling, translation, warp
from specimen.core.pixels import resized
from specimen.core.randomness import stream
from specimen.scenes import Photo, Surface

Backdrops = Callable[[Size], Surface | Photo]
"""Gives a document's scene, for a picture of some size."""
_MOST_TILES = 12
_FLOOR = 0.45
"""How large the scene looks behind a card that is held up."""
_MOST_SHARPENED_NOISE = 55


def photograph(subject: Subject, settings: MobileParameters, seed: int, backdrops: Backdrops) -> Picture:
    backdrop = backdrops((settings.width, settings.height))
    if isinstance(backdrop, Photo) and backdrop.slot:
        stage = replace(changed(subject, booklet=None), backdrop.pixels, backdrop.slot, settings, seed)
        picture = _photographed_again(subject, stage, settings, seed)
    else:
        picture = _photographed(subject, _staged(subject, backdrop, settings, seed), settings, seed)
    if settings.blend == "deep":
        blend_deeply(
            picture.pixels, project(picture.homography @ np.linalg.inv(subject.to_table()), subject.outline)
        )
    return picture


def _staged(subject: Subject, backdrop: Surface | Photo, settings: MobileParameters, seed: int) -> Stage:
    pose = aim(subject, settings)
    if settings.behind == "room" and grip(subject, pose, settings, seed) is not None:
        small = pose.shrunk(SHRINK)
        floor = _ground(backdrop, changed(small, camera=small.camera @ scaling(_FLOOR, _FLOOR)), seed)
        pixels = cv2.resize(room(floor, stream(seed, "room")), pose.size)
        return Stage(pixels, pose, arrange(pixels, subject, pose, changed(settings, contact_shadow=0), seed))
    pixels, gloss = _ground(backdrop, pose, seed), backdrop.gloss if isinstance(backdrop, Surface) else 0
    return Stage(pixels, pose, arrange(pixels, subject, pose, settings, seed), gloss)


def _ground(backdrop: Surface | Photo, pose: Pose, seed: int) -> Array:
    if isinstance(backdrop, Surface):
        return _table(backdrop, pose)
    closeness, turn, *place = stream(seed, "framing").random(4)
    return reframe(backdrop.pixels, pose.size, None, closeness, 10 * turn - 5, np.array(place))[0]


def _photographed_again(subject: Subject, stage: Stage, settings: MobileParameters, seed: int) -> Picture:
    """A user's photo has been through a phone already, so it gains noise only from dim light."""
    noise: dict[str, Any] = {} if settings.condition == "low-light" else {"noise": 0, "colour_noise": 0}
    settings = changed(settings, vignette=0, **vars(sensor.UNPROCESSED), **noise)
    picture = _photographed(subject, stage, settings, seed)
    applied = picture.applied | dict.fromkeys(DECIDED_BY_PHOTO - {"noise"}) | {"replaced": True}
    return changed(picture, applied=applied, decided=DECIDED_BY_PHOTO | {"defocus", "roll"})


def _photographed(subject: Subject, stage: Stage, settings: MobileParameters, seed: int) -> Picture:
    pixels, pose, hidden = stage.pixels, stage.pose, stage.hidden
    applied = pose.applied | ({"finger": 0} if hidden is None else {})
    light, lighting = _light(subject, stage, settings, seed)
    if settings.obstacle:
        held, rng = hidden is not None, stream(seed, "obstacle")
        obstacle, applied["obstacle"] = add_obstacle(pixels, subject, pose, settings.obstacle, held, rng)
        hidden = hidden if held else obstacle
    if display := subject.display:
        if display.replay:
            pixels = show(pixels, display, display.replay, pose, stream(seed, "viewer"))
        add_reflection(pixels, display, pose, stream(seed, "reflection"))
    defocus, motion, noise = legible(
        pose,
        max(settings.defocus, stage.defocus),
        settings.motion_blur,
        max(settings.noise, stage.noise),
        settings.exposure * stage.light,
    )
    noise = min(noise, round(_MOST_SHARPENED_NOISE / (1 + settings.sharpening), 3))
    compression = min(settings.compression, round(max(4, 2 * pose.capitals * light), 3))
    shaken = motion / math.sqrt(12)
    soft = max(defocus, min(math.hypot(defocus, softness(display, pose)), _beyond(most_blur(pose), shaken)))
    pixels = sensor.smear(pixels, _beyond(soft, stage.defocus), motion, settings.motion_angle)
    eased = sample_grid(pixels, subject, pose, math.hypot(defocus, shaken), stream(seed, "grid"))
    asked = {name: getattr(settings, name) for name in vars(sensor.UNPROCESSED)}
    saturation = settings.saturation * (display.saturation if display else 1)
    phone = sensor.Processing(**asked | {"compression": compression, "saturation": saturation})
    sensor.develop(pixels, _beyond(noise, stage.noise), phone, stream(seed, "noise"))
    applied |= lighting | {"defocus": defocus, "motion_blur": motion, "noise": noise}
    applied |= {"compression": compression}
    return Picture(
        pixels, pose.camera @ subject.to_table(), hidden=hidden, applied=applied, eased=eased, light=light
    )


def _light(
    subject: Subject, stage: Stage, settings: MobileParameters, seed: int
) -> tuple[float, dict[str, float]]:
    """Lights the stage in place; gives the light on the legend, and what was used."""
    pose, legend = stage.pose, stage.pose.legend_quad(subject)
    shadow = min(settings.cast_shadow, round(max(0, 1 - DIMMEST / settings.exposure / stage.light), 4))
    gain = illumination(pose, changed(settings, cast_shadow=shadow), stage.gloss, stream(seed, "light"))
    if settings.sunlight:
        gain = in_sunlight(gain, legend, pose.size, settings.sunlight, stream(seed, "sun"))
    light = stage.light * light_at(gain, pose.size, legend)
    lift = max(1, DIMMEST / light)
    gain = gain * np.float32(lift)
    if subject.glows:  # a screen makes its own light, and the phone meters on that
        gain = 0.35 * gain + 0.65 * min(1, max(0.8, settings.exposure + 0.08))
    elif subject.display:  # it brightens a dim photo on a screen, too
        gain *= max(1, 0.8 / settings.exposure) ** 0.5
    sensor.expose(stage.pixels, gain, settings.colour_noise, stream(seed, "colour noise"))
    add_glare(stage.pixels, subject, pose, settings, stream(seed, "glare"))
    return light * lift, {"exposure": round(settings.exposure * lift, 4), "cast_shadow": shadow}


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
