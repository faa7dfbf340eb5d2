"""A flatbed scanner."""

from dataclasses import dataclass
from typing import ClassVar

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from specimen.capture.noise import normal_levels, random_bytes
from specimen.capture.subject import Picture, Subject, fill, lay, plain, seen, shade
from specimen.core.distributions import Distribution, uniform
from specimen.core.geometry import Array, Box, Size, bounds, frame, project, rotation, scaling, translation
from specimen.core.parameters import IdleWhile, colour, integer, number, option, pale, rgb
from specimen.core.pixels import LEVELS, as_uint8, blend, blur, grey, reach
from specimen.core.randomness import stream

PAGES_MM = {"a4": (210, 297), "letter": (215.9, 279.4), "legal": (215.9, 355.6), "a5": (148, 210)}
_EDGE_MM = 3
_POOL = 2**17


@dataclass(frozen=True)
class ScanParameters:
    IDLE_WHILE: ClassVar[IdleWhile] = {"x": {"page": "card"}, "y": {"page": "card"}}

    dpi: int = integer(300, 72, 1200, "dpi", "Resolution; the card keeps its true size")
    page: str = option("a4", (*PAGES_MM, "card"), "Page size; `card` crops to the card")
    colour_mode: str = option("colour", ("colour", "grey", "black-and-white"), "Colour mode")
    x: float = number(uniform(0.0, 1.0), 0, 1, "", "Place on the page, from the left edge to the right")
    y: float = number(uniform(0.0, 0.6), 0, 1, "", "Place on the page, from the top to the bottom")
    rotation: float = number(uniform(-4.0, 4.0), -180, 180, "°", "Clockwise")
    noise: float = number(uniform(0.8, 2.5), 0, 25, "levels", "Standard deviation of sensor noise")
    blur: float = number(uniform(0.4, 0.9), 0, 2.5, "px", "Gaussian blur; overlays get less")
    brightness: float = number(uniform(0.94, 1.04), 0.6, 1.3, "×", "Gain")
    contrast: float = number(uniform(0.95, 1.12), 0.6, 1.5, "×", "Gain about mid grey")
    sharpness: float = number(uniform(1.0, 1.5), 0.5, 3, "×", "Above 1 sharpens, below 1 softens")
    mrz_sharpness: float = number(0.4, 0, 2, "", "Further sharpening of the machine-readable zone")
    shadow: float = number(uniform(0.25, 0.6), 0, 1, "", "Depth of the shadow along the card's edge")
    lid: str = colour(Distribution(choice=["#f4f4f2", "#eceef0", "#f7f6f1", "#e8e8e6"]), "Tone of the lid")
    paper: str = pale(Distribution(choice=["#ffffff", "#fdfbf6", "#fafcff"]), "What white scans as")


def scan(subject: Subject, settings: ScanParameters, seed: int) -> Picture:
    rng = stream(seed)
    size, camera = _placement(subject, settings)
    per_mm = settings.dpi / 25.4
    artwork = camera @ subject.to_table()
    capitals = (
        max(legend.capitals for legend in subject.document.legends)
        * settings.dpi
        / subject.document.template.dpi
    )
    sigma, noise, sharpness = _legible(settings, capitals)
    tones = _tones(settings)
    lid = tuple(map(float, rgb(settings.lid)))
    outlines = [
        project(camera, outline) for outline in (*(p.outline for p in subject.panels), subject.outline)
    ]
    # Beyond the card, and a sheet that it may be printed on, the page is only the lid's tone and noise.
    region = (
        bounds(np.vstack(outlines))
        .padded(round(1.6 * per_mm) + reach(sigma) + 4)
        .intersection(Box(0, 0, *size))
    )
    local = translation(-region.x, -region.y) @ camera
    pixels = plain(lid, region.size)
    white = np.array(rgb(settings.paper)) / 255
    for panel, outline in zip((*subject.panels, None), outlines, strict=True):
        outline = outline - (region.x, region.y)
        if thickness := (panel or subject).thickness:
            drop = (0.1 + 0.4 * min(thickness, 1)) * per_mm
            shade(pixels, outline + np.array([0.3, 1]) * drop, max(0.5, 0.6 * drop), settings.shadow)
        if panel:
            fill(pixels, outline, tuple(panel.colour * white))
    card = lay(
        pixels, subject, local, None if white.min() == 1 else cv2.transform(subject.pixels, np.diag(white))
    )
    area = card.padded(round(1.6 * per_mm) + reach(sigma) + 4).intersection(frame(pixels))
    pixels[area.slices] = _optics(
        pixels[area.slices],
        subject,
        translation(-area.x, -area.y) @ local,
        sigma,
        sharpness,
        settings.mrz_sharpness,
    )
    pixels = cv2.LUT(pixels, tones)
    ground = tones[np.array(lid, int)]
    if settings.colour_mode != "colour":
        pixels, ground = grey(pixels), grey(ground.reshape(1, 1, 3))[0]
    page = _page(size, ground, noise, rng)
    speckle = _page(region.size, np.full_like(ground, 128), noise, rng)
    cv2.addWeighted(pixels, 1, speckle, 1, -128, dst=page[region.slices])
    if settings.colour_mode == "black-and-white":
        cv2.threshold(
            page,
            _threshold(pixels, subject, translation(-region.x, -region.y) @ artwork),
            255,
            cv2.THRESH_BINARY,
            page,
        )
    applied = {"blur": sigma, "noise": noise, "sharpness": sharpness}
    return Picture(
        page, artwork, settings.dpi, applied=applied, light=settings.contrast * settings.brightness
    )


def _legible(settings: ScanParameters, capitals: float) -> tuple[float, float, float]:
    """Blur, noise and sharpness, held back where the legend is only a few pixels high."""
    room = max(0.0, capitals - 5)
    sharpness = max(settings.sharpness, 1.6) if capitals < 8 else settings.sharpness
    return round(min(settings.blur, room / 8), 3), round(min(settings.noise, 2 + 2 * room), 3), sharpness


def _placement(subject: Subject, settings: ScanParameters) -> tuple[Size, Array]:
    """The page's size, and the homography from the table to it."""
    turn = rotation(settings.rotation)
    extent = np.ptp(project(turn, subject.outline), axis=0)
    if settings.page == "card":
        page = np.ptp(project(turn, Box(0, 0, 1, 1).quad * subject.size_mm), axis=0)
        centre = page / 2
    else:
        page = np.maximum(PAGES_MM[settings.page], extent)  # a document larger than the page widens it
        edge = np.minimum(_EDGE_MM, (page - extent) / 2)
        centre = extent / 2 + edge + (page - extent - 2 * edge) * (settings.x, settings.y)
    per_mm = settings.dpi / 25.4
    width, height = np.round(page * per_mm).astype(int).tolist()
    return (width, height), scaling(per_mm, per_mm) @ translation(*centre) @ turn


def _tones(settings: ScanParameters) -> Array:
    return as_uint8(((LEVELS - 128) * settings.contrast + 128) * settings.brightness)


def _optics(
    pixels: Array, subject: Subject, camera: Array, sigma: float, sharpness: float, mrz: float
) -> Array:
    soft = blur(pixels, sigma)
    document = subject.document
    overlay = document.template.blank(document.side).overlay
    if overlay and soft is not pixels:
        shield = cv2.convertScaleAbs(seen(overlay.alpha, subject, camera, frame(pixels)), alpha=2)
        if not (part := Box(*cv2.boundingRect(shield))).empty:
            blend(soft[part.slices], pixels[part.slices], shield[part.slices])
    soft = _sharpened(soft, sharpness - 1)
    for field in document.fields.values():
        if field.kind == "mrz":
            zone = bounds(project(camera @ subject.to_table(), field.box.quad)).intersection(frame(soft))
            soft[zone.slices] = _sharpened(soft[zone.slices], mrz)
    return soft


def _sharpened(pixels: Array, amount: float) -> Array:
    if not amount:
        return pixels
    return cv2.addWeighted(pixels, 1 + amount, cv2.GaussianBlur(pixels, (3, 3), 0), -amount, 0)


def _page(size: Size, tone: Array, noise: float, rng: np.random.Generator) -> Array:
    """A tone with noise. Each row starts somewhere else in a fresh pool, so no two patches are alike."""
    width, height = size
    channels = len(tone)
    luma = normal_levels()[random_bytes(rng, _POOL + width, 1)] * np.float32(noise)
    pool = as_uint8(luma + tone.astype(np.float32)).ravel()
    rows = sliding_window_view(pool, width * channels)[::channels][rng.integers(0, _POOL, height)]
    return rows.reshape(height, width, 3) if channels == 3 else rows


def _threshold(pixels: Array, subject: Subject, artwork: Array) -> float:
    """The level that parts the legend's ink from its plate, as an automatic threshold would for any text."""
    box = subject.document.legends[0].box
    plate = cv2.warpPerspective(pixels, translation(-box.x, -box.y) @ np.linalg.inv(artwork), box.size)
    return cv2.threshold(plate, 0, 255, cv2.THRESH_OTSU)[0]
