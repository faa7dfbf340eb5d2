"""One test over all declared parameters: each changes the pixels, and at no extreme are both legends lost."""

import difflib
import re
from importlib.util import find_spec

import cv2
import numpy as np
import pytest
from benchmarks.ocr import read_lines, rectified

import specimen
from making import plan_of, refusal
from specimen.attacks.forgery import SAME
from specimen.attacks.registry import BUILT_IN, Tampering
from specimen.attacks.textures import add_textures
from specimen.batch.interface import images_of
from specimen.core.library import Library
from specimen.plan.request import Request
from specimen.plan.resolve import make_plan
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
    "tamper.cut_shift": {"attacks": {"crop-replace": 1}},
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
    "mobile.behind": {"mobile.finger": 0.3},
    "screen.pixels": {"screen.softness": 0.5, "mobile.defocus": 0},
    "screen.device": {"screen.margin": 0.03, "screen.bezel": "seen", "mobile.distance": 2},
    "screen.margin": {"screen.content": "photo"},
    "screen.softness": {"screen.content": "photo", "mobile.defocus": 0},
    "screen.rows": {"screen.grid": 0.5, "screen.period": 4},
    "screen.grid": {"screen.period": 4},
    "screen.period": {"screen.grid": 0.5},
    **{
        f"screen.{name}": {"screen.margin": 0.03, "mobile.distance": 2}
        for name in ("viewer", "surround", "bezel")
    },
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


COARSE = {"file.tables": "255 " * 64}
SHADOWED = {"mobile.exposure": 0.3, "mobile.cast_shadow": 0.7, "mobile.vignette": 0.7}
WASHED_OUT = {"screen.backlight": 0.25, "screen.gamma": 0.6, "screen.reflection": 1, "screen.bands": 1}
TILTED = {"mobile.width": 480, "mobile.height": 480, "mobile.pitch": 45}
DULL = {"scan.contrast": 0.6, "scan.brightness": 0.6, "scan.sharpness": 0.5, "scan.page": "card"}


@pytest.mark.parametrize(
    ("view", "attack", "parameters", "held"),
    [
        ("mobile", "none", COARSE | SHADOWED | {"mobile.defocus": 6, "mobile.light_unevenness": 1}, "tables"),
        ("scan", "none", COARSE | DULL | {"scan.dpi": 175, "scan.blur": 2.5}, "tables"),
        ("mobile", "screen", TILTED | WASHED_OUT | {"screen.pixels": 420, "attack.strength": 1}, "strength"),
        ("mobile", "none", TILTED | {"mobile.yaw": 45, "mobile.roll": 40}, "pitch"),
    ],
)
def test_what_would_drown_the_legends_is_held_back(tesseract, view, attack, parameters, held):
    images = list(specimen.images(count=2, views=[view], attacks={attack: 1}, parameters=parameters))
    assert min(legibility(images)) >= 0.8
    assert all(any(key.endswith(held) for key in image.annotation["held_back"]) for image in images)


@pytest.mark.parametrize("kind", [kind for kind, attack in BUILT_IN.items() if isinstance(attack, Tampering)])
def test_a_tamper_parameter_changes_the_attack_or_is_refused(kind):
    for name, parameter in STAGES["tamper"].parameters.items():
        requests = [{"attacks": {kind: 1}, "parameters": {f"tamper.{name}": v}} for v in parameter.extremes]
        plans = (make_plan(Request(count=2, **request), Library(), check=False) for request in requests)
        differ = len({next(images_of(plan)).data for plan in plans}) > 1
        assert differ == (name in BUILT_IN[kind].uses), name
        assert differ or "no effect without the attack" in refusal(**requests[0])


@pytest.mark.parametrize(
    ("keys", "parameters", "message"),
    [
        ({}, {"resave.quality": 50}, "while resave.times is 0"),
        ({"balance": {"resave.quality": [40, 60]}}, {}, "while resave.times is 0"),
        ({}, {"ghost.background": "#fff"}, "background_opacity is 0"),
        ({}, {"file.format": "png", "file.template.quality": 50}, "format is png"),
        ({}, COARSE | {"file.template.quality": 50}, "tables is 255"),
        (SCAN, {"scan.page": "card", "scan.x": 0}, "scan.page is card"),
        (SCAN, {"scan.colour_mode": "grey", "file.subsampling": "4:4:4"}, "colour_mode is grey"),
        (SCAN, {"scan.mrz_sharpness": 2}, "no side here has"),
        (PHOTO, {"mobile.glare": 0, "mobile.glare_size": 0.2}, "mobile.glare is 0"),
        (BY_SCOPE["print"], {"print.process": "inkjet", "print.ruling": 90}, "process is inkjet"),
        (BY_SCOPE["print"], {"attack.strength": 0, "print.banding": 1}, "attack.strength is 0"),
        ({"rows": [{"attack": "none"}], "attacks": {"copy-move": 1}}, {}, "every row sets the attack"),
        ({"balance": {"attack": ["none", "copy-move"]}, "attacks": {"crop-replace": 1}}, {}, "another key"),
        ({"rows": [{"text.size": 28}]}, {"text.size": 30}, "every row sets it"),
    ],
)
def test_a_setting_that_another_leaves_idle_is_refused(keys, parameters, message):
    assert message in refusal(**keys | {"parameters": parameters})


@pytest.mark.parametrize(
    "keys",
    [
        {"parameters": {"resave.quality": 50, "resave.times": {"choice": [0, 1]}}},
        {"parameters": {"resave.quality": 50}, "rows": [{"resave.times": 1}, {"sex": "F"}]},
        {"parameters": {"mobile.finger_colour": "#c48f6b"}, "views": ["mobile"]},
    ],
)
def test_a_setting_that_some_documents_can_use_is_taken(keys):
    assert plan_of(**keys).documents
