"""One test over all declared parameters: each changes the pixels, and at no extreme are both legends lost."""

import difflib
import re
from importlib.util import find_spec

import cv2
import numpy as np
import pytest
from benchmarks.ocr import read_lines, rectified

import specimen
from specimen.attacks.forgery import SAME
from specimen.attacks.textures import add_textures
from specimen.core.library import Library
from specimen.plan.stages import STAGES
from specimen.template.catalogue import open_template

SMALL_SCAN = {"scan.page": "a5", "scan.dpi": 150}
SMALL_PHOTO = {"mobile.width": 720, "mobile.height": 960}
PHOTO = {"views": ["mobile"], "parameters": SMALL_PHOTO}
SCAN = {"views": ["scan"], "parameters": SMALL_SCAN}
BY_SCOPE = {
    "attack": {"attacks": {"inpaint-rewrite": 1}},
    "tamper": {"attacks": {"inpaint-rewrite": 1}},
    "print": PHOTO | {"attacks": {"print": 1}},
    "screen": PHOTO | {"attacks": {"screen": 1}},
    "texture": PHOTO | {"attacks": {"weave": 1}},
    "scan": SCAN,
    "mobile": PHOTO,
    "file.scan": SCAN,
    "file.mobile": PHOTO,
    "mrz.mrz": {"sides": ["back"]},
    "barcode.barcode": {"sides": ["back"]},
}
# What must be in the picture for a parameter to have something to act on.
BY_PARAMETER = {
    "tamper.same_field": {"attacks": {"crop-replace": 1}},
    "tamper.morph": {"attacks": {"portrait-morph": 1}},
    "scan.mrz_sharpness": {"sides": ["back"]},
}
BESIDE = {
    "mrz.mrz.weight": {"mrz.font": "Roboto Mono"},
    "resave.quality": {"resave.times": 1},
    "print.ruling": {"print.process": "halftone"},
    "mobile.light_colour": {"mobile.coloured_light": 1},
    "mobile.glare_size": {"mobile.glare": 1},
    "mobile.finger_colour": {"mobile.finger": 1},
    "mobile.motion_angle": {"mobile.motion_blur": 6},
    "portrait.portrait.background": {"portrait.background_opacity": 1},
    "ghost.ghost.background": {"ghost.background_opacity": 1},
}


def _scopes():
    fields = open_template("utopia-id", Library()).scopes
    one_of_each = {scope.group: scope for scope in reversed(fields.values())}
    return {scope.name: scope for scope in (*one_of_each.values(), *STAGES.values())}


SCOPES = _scopes()


@pytest.fixture(scope="module", autouse=True)
def weave(tmp_path_factory):
    folder = tmp_path_factory.mktemp("patches")
    y, x = np.mgrid[:512, :512]
    patch = 170 + 14 * np.sin(x / 1.5) * np.sin(y / 1.5) + np.random.default_rng(0).normal(0, 3, x.shape)
    cv2.imwrite(str(folder / "patch.png"), patch.astype(np.uint8))
    add_textures(folder, "weave", "print", Library())


def image_with(scope, key, value):
    request = BY_SCOPE.get(scope, {}) | BY_PARAMETER.get(key, {})
    parameters = request.get("parameters", {}) | BESIDE.get(key, {}) | {key: value}
    if key == "scan.dpi":
        parameters["scan.page"] = "card"
    return next(specimen.images(request | {"parameters": parameters, "count": 2}))


def legibility(images):
    """For each image, how near Tesseract comes to the wording of its best legend."""
    lines, wanted = [], []
    for number, image in enumerate(images):
        pixels = image.pixels
        for legend in image.annotation["legends"]:
            if legend["visible_share"] > 0.95:
                line = rectified(pixels, legend["quad"])
                lines += [line, cv2.GaussianBlur(line, (0, 0), 1.5)]  # an eye looks past a screen's grid
                wanted += [(number, legend["text"])] * 2
    best = [0.0] * len(images)
    for (number, text), read in zip(wanted, read_lines(lines), strict=True):
        letters = (re.sub("[^A-Z]", "", one.upper()) for one in (text, read))
        best[number] = max(best[number], difflib.SequenceMatcher(None, *letters).ratio())
    return best


@pytest.mark.parametrize("scope", SCOPES)
def test_each_parameter_changes_the_pixels_and_leaves_a_legend(tesseract, scope):
    images, idle = {}, []
    for name, parameter in SCOPES[scope].parameters.items():
        key, values = f"{scope}.{name}", parameter.extremes
        if values == (-180, 180):  # the same direction
            values = (-180, 75)
        if key == "mobile.blend" and not find_spec("torch"):
            continue
        made = [image_with(scope, key, value) for value in values]
        if len({image.pixels.tobytes() for image in made}) < len(set(values) - {SAME}):
            idle.append(key)
        images |= {f"{key}={value}": image for value, image in zip(values, made, strict=True)}
    assert not idle
    assert not {
        key: near for key, near in zip(images, legibility(images.values()), strict=True) if near < 0.9
    }


@pytest.mark.parametrize(
    ("view", "attack", "worst"),
    [
        ("scan", "none", {"dpi": 72, "blur": 2.5, "noise": 25, "contrast": 0.6, "sharpness": 0.5}),
        ("scan", "print", {"dpi": 100, "blur": 2.5, "noise": 25, "colour_mode": "black-and-white"}),
        ("mobile", "none", {"distance": 3, "defocus": 6, "motion_blur": 25, "noise": 25, "exposure": 0.3}),
        ("mobile", "none", {"width": 480, "height": 480, "distance": 3, "defocus": 6, "pitch": 45}),
        ("mobile", "none", {"overhang": 0.6, "finger": 1, "glare": 1, "glare_size": 0.6, "exposure": 1.3}),
        ("mobile", "screen", {"overhang": 0.6, "glare": 1, "defocus": 6}),
        ("mobile", "print", {"exposure": 0.3, "noise": 25, "print.paper": "#999", "print.dot_gain": 0.3}),
        ("mobile", "screen", {"exposure": 0.3, "noise": 25, "screen.white": "#999", "attack.strength": 1}),
    ],
)
def test_the_worst_settings_together_leave_a_legend(tesseract, view, attack, worst):
    parameters = {name if "." in name else f"{view}.{name}": value for name, value in worst.items()} | {
        "file.quality": 20
    }
    images = list(specimen.images(count=6, views=[view], attacks={attack: 1}, parameters=parameters))
    assert min(legibility(images)) >= 0.8
