"""Photos of a made-up card on a generated surface, with everything about them known."""

import json
import subprocess

import cv2
import numpy as np
from PIL import Image

from specimen.core.geometry import Box, frame, project, rotation, scaling, translation, warp
from specimen.core.images import encode_png
from specimen.core.randomness import stream
from specimen.scenes.generated import GeneratedScenes
from specimen.scenes.textures.letters import SANS, SANS_BOLD, TYPEWRITER, fill, ink, phrase, stamp
from specimen.scenes.textures.sprites import rounded

WORDS = ("MARIGOLD", "THORNBURY", "WINTERHAVEN", "48210937")
SIZES = ((85.6, 54.0), (125.0, 88.0))  # millimetres: a card, and a passport's page


def card(rng, size=SIZES[0], paper=None):
    """RGB at 10 pixels a millimetre, bearing WORDS."""
    width, height = int(size[0] * 10), int(size[1] * 10)
    pixels = np.empty((height, width, 3), np.uint8)
    paper = (rng.uniform(185, 235) + rng.normal(0, 7, 3)).clip(0, 245) if paper is None else np.array(paper)
    fill(pixels, frame(pixels), paper.tolist())
    x = np.arange(0, width, 4)
    for y in range(0, height, 14):
        wave = np.c_[x, y + 12 * np.sin(x / 50 + y / 90)].astype(np.int32)
        cv2.polylines(pixels, [wave], False, (paper * 0.93).tolist(), 1, cv2.LINE_AA)
    banded = rng.random() < 0.3
    if banded:
        fill(pixels, Box(0, 0, width, height // 7), rng.uniform(40, 170, 3).tolist())
    stamp(
        pixels, ink(phrase(rng, 28), SANS_BOLD, height // 13), 40, 18, (235,) * 3 if banded else (40, 44, 80)
    )
    left, top, wide, tall = width // 22, height // 5, width // 4, height // 2
    portrait = pixels[top : top + tall, left : left + wide]
    fill(portrait, frame(portrait), (paper * rng.uniform(0.8, 1)).tolist())
    for y, axes, colour in (
        (1, (0.5, 0.25), (40, 44, 60)),
        (0.38, (0.34, 0.32), (36, 28, 24)),
        (0.48, (0.27, 0.29), (176, 134, 110)),
    ):
        cv2.ellipse(
            portrait,
            (wide // 2, int(y * tall)),
            (int(axes[0] * wide), int(axes[1] * tall)),
            0,
            0,
            360,
            colour,
            -1,
        )
    for row, text in enumerate(WORDS):
        x, y = left + wide + 36, top + row * height // 7
        stamp(pixels, ink(phrase(rng, 30), SANS, height // 32), x, y, (70, 70, 90))
        stamp(pixels, ink(text, SANS_BOLD, height // 15), x, y + height // 26, (24, 24, 28))
    foot = ink(phrase(rng, 24).upper().replace(" ", "<").ljust(44, "<"), TYPEWRITER, width // 29)
    for row in range(rng.integers(1, 3)):
        stamp(pixels, foot, left, height - (2 + row) * len(foot) + 10, (30, 30, 30))
    return pixels


def photo(
    seed,
    style=None,
    *,
    document=True,
    size=(540, 960),
    blur=0.7,
    noise=2.0,
    light=None,
    paper=None,
    millimetres=None,
):
    """The pixels, and the card's quad. `light` is a gain for each channel; left out, it is uneven."""
    rng = stream(seed, "composite")
    scenes = GeneratedScenes()
    surface = scenes.backdrop(scenes.choose({"style": style} if style else {}, seed, "test").id)
    millimetres = millimetres or SIZES[rng.random() < 0.35]
    region, scale = Box(0, 0, *size), min(size) * rng.uniform(0.55, 0.82) / millimetres[0]
    focal, tilt = 0.8 * max(size), cv2.Rodrigues(np.r_[rng.normal(0, 0.12, 2), 0])[0]
    centre = np.array(size) * rng.uniform(-1, 1, 2) * (0.04, 0.15)
    pinhole = np.c_[tilt[:, :2], np.r_[centre, focal] / scale] @ rotation(rng.normal(0, 7))
    camera = translation(*np.array(size) / 2) @ scaling(focal, focal) @ pinhole
    pixels = warp(surface.texture, camera @ surface.placement, region, cv2.BORDER_WRAP).astype(np.float32)
    face = card(rng, millimetres, paper)
    pose = camera @ scaling(0.1, 0.1) @ translation(-face.shape[1] / 2, -face.shape[0] / 2)
    if document:
        cover = warp((rounded(*frame(face).size, 30) + 0.5).clip(0, 1), pose, region)[..., None]
        shadow = np.roll(cv2.GaussianBlur(cover, (0, 0), 2), 2, axis=0)[..., None] * rng.uniform(0.1, 0.5)
        pixels += cover * (warp(face, pose, region, cv2.BORDER_REPLICATE) - pixels)
        pixels *= 1 - shadow * (1 - cover)
    if light is None:
        uneven = rng.uniform(0.65, 1.05, (3, 2, 1)) * rng.uniform(0.85, 1, 3)
        light = cv2.resize(uneven.astype(np.float32), size, interpolation=cv2.INTER_CUBIC)
    pixels = cv2.GaussianBlur(pixels * np.float32(light), (0, 0), blur)
    pixels += rng.standard_normal(pixels.shape[:2], np.float32)[..., None] * noise
    return pixels.round().clip(0, 255).astype(np.uint8), project(pose, frame(face).quad)


def save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, quality=95)


def via(quads, **attributes):
    """A VIA 2 export with a `doc_quad` for each file name."""
    return {
        name: {
            "filename": name,
            "file_attributes": attributes,
            "regions": [
                {
                    "shape_attributes": {
                        "name": "polygon",
                        "all_points_x": quad[:, 0].round().tolist(),
                        "all_points_y": quad[:, 1].round().tolist(),
                    },
                    "region_attributes": {"field_name": "doc_quad"},
                }
            ],
        }
        for name, quad in quads.items()
    }


def marked(folder, photos):
    """A folder of photos, given as name → (pixels, quad), with their corners in VIA."""
    for name, (pixels, _) in photos.items():
        save(folder / name, pixels)
    (folder / "via.json").write_text(json.dumps(via({name: quad for name, (_, quad) in photos.items()})))
    return folder


def read(tesseract, pixels, mode=11):
    command = [tesseract, "-", "-", "--psm", str(mode)]
    return subprocess.run(command, input=encode_png(pixels), capture_output=True, check=True).stdout.decode()
