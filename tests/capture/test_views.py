import io

import cv2
import numpy as np
import pytest
from benchmarks.ocr import TEMPLATES, readings
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import specimen
from making import made, refusal
from specimen.capture.sensor import UNPROCESSED, develop
from specimen.core.geometry import Box
from specimen.core.randomness import stream

OFF = (
    "defocus",
    "motion_blur",
    "noise",
    "sharpening",
    "denoise",
    "compression",
    "finger",
    "obstacle",
    "glare",
)
CLEAR = {f"mobile.{name}": 0 for name in OFF}


@pytest.mark.parametrize(
    ("view", "count", "least"), [("template", 36, 0.98), ("scan", 24, 0.95), ("mobile", 24, 0.85)]
)
def test_tesseract_reads_the_fields_in_their_quads(tesseract, view, count, least):
    pairs = readings(specimen.images(templates=TEMPLATES, views=[view], count=count))
    assert np.mean([value == read for value, read in pairs]) >= least


def ink_beyond_quads(view, parameters):
    """How far, in pixels, the text's ink lies outside its quads: the ink is what changes with its colour."""
    (black, described), (red, _) = (
        next(made(count=1, views=[view], parameters=parameters | {"text.ink": ink}))
        for ink in ("#000", "#f00")
    )
    inked = np.argwhere(cv2.absdiff(black.picture.pixels, red.picture.pixels).max(axis=2) > 16)[:, ::-1] + 0.5
    quads = np.array([f["quad"] for f in described["fields"].values() if f["kind"] in ("text", "date")])
    edges = np.roll(quads, -1, axis=1) - quads
    outward = edges[..., ::-1] * (1, -1) / np.linalg.norm(edges, axis=2, keepdims=True)
    beyond = np.einsum("pqed,qed->pqe", inked[:, None, None] - quads, outward)
    assert len(inked) > 100
    return beyond.max(axis=2).min(axis=1).max()


@settings(max_examples=12)
@given(st.floats(-45, 45), st.floats(-45, 45), st.floats(-180, 180), st.floats(0.8, 3), st.floats(18, 80))
def test_ink_lies_within_a_pixel_of_its_quad_under_any_pose(pitch, yaw, roll, distance, focal):
    pose = {"pitch": pitch, "yaw": yaw, "roll": roll, "distance": distance, "focal_length": focal}
    assert ink_beyond_quads("mobile", CLEAR | {f"mobile.{name}": value for name, value in pose.items()}) <= 1


@settings(max_examples=8)
@given(st.floats(-180, 180), st.sampled_from([72, 100, 150, 200, 400]))
def test_ink_lies_within_a_pixel_of_its_quad_on_any_scan(rotation, dpi):
    parameters = {
        "scan.rotation": rotation,
        "scan.dpi": dpi,
        "scan.page": "a5",
        "scan.blur": 0,
        "scan.sharpness": 1,
    }
    assert ink_beyond_quads("scan", parameters) <= 1


@pytest.mark.parametrize(("dpi", "page", "size"), [(300, "a4", (2480, 3508)), (200, "letter", (1700, 2200))])
def test_a_scan_has_true_physical_size(dpi, page, size):
    (image,) = specimen.images(count=1, views=["scan"], parameters={"scan.dpi": dpi, "scan.page": page})
    file, quad = Image.open(io.BytesIO(image.data)), np.array(image.annotation["document_quad"])
    assert (file.size, file.info["dpi"]) == (size, (dpi, dpi))
    sides = np.linalg.norm(quad[[1, 3]] - quad[0], axis=1) / dpi * 25.4
    assert sides == pytest.approx([85.6, 53.98], abs=0.02)


def test_scan_modes_and_the_crop_to_the_card():
    def scanned(mode):
        parameters = {
            "scan.colour_mode": mode,
            "scan.page": "card",
            "scan.rotation": 90,
            "file.format": "png",
        }
        return Image.open(
            io.BytesIO(next(specimen.images(count=1, views=["scan"], parameters=parameters)).data)
        )

    assert (scanned("colour").mode, scanned("grey").mode, scanned("grey").size) == ("RGB", "L", (638, 1011))
    assert set(np.unique(scanned("black-and-white"))) == {0, 255}


def test_an_overlay_is_shielded_from_a_scanners_blur():
    def detail(blur):
        parameters = {
            "scan.page": "card",
            "scan.rotation": 0,
            "scan.noise": 0,
            "scan.sharpness": 1,
            "scan.blur": blur,
        }
        ((shot, _),) = made(count=1, views=["scan"], parameters=parameters)
        return shot.picture.pixels[..., 1].astype(float), shot.document.template.blank("front").overlay.alpha

    (sharp, alpha), (soft, _) = detail(0), detail(1.5)
    alpha, change = cv2.resize(alpha, sharp.shape[::-1]), np.abs(sharp - soft)
    would = np.abs(sharp - cv2.GaussianBlur(sharp, (0, 0), 1.5))
    assert change[alpha > 80].mean() < 0.5 * would[alpha > 80].mean()
    assert change[alpha == 0].mean() > 0.9 * would[alpha == 0].mean()


def test_no_two_scans_share_their_noise():
    first, second = (
        shot.picture.pixels[-400:, :, 1].astype(np.float32) for shot, _ in made(count=2, views=["scan"])
    )
    assert cv2.matchTemplate(first, second[:32, :32], cv2.TM_CCOEFF_NORMED).max() < 0.3
    assert np.sort(cv2.matchTemplate(first, first[:32, :32], cv2.TM_CCOEFF_NORMED).ravel())[-2] < 0.3


def test_fields_out_of_frame_or_under_a_finger_are_flagged():
    cut = {"mobile.overhang": 0.45, "mobile.x": 1, "mobile.y": 0.5, "mobile.finger": 0}
    ((_, described),) = made(count=1, views=["mobile"], parameters=cut)
    for field in described["fields"].values():
        assert field["visible"] == (np.array(field["quad"])[:, 0].max() <= 1080.5)
        assert Box(*field["bbox"]).right <= 1080
    assert described["fields"]["document_number"]["visible_share"] == 0
    assert described["fields"]["portrait"]["visible"]
    held = [a for _, a in made(count=4, views=["mobile"], parameters={"mobile.finger": 1})]
    assert any(a["occluder"] and not all(f["visible"] for f in a["fields"].values()) for a in held)


def test_sensor_noise_grows_with_the_signal():
    spreads = []
    for level in (20, 128, 220):
        pixels = np.full((200, 200, 3), level, np.uint8)
        develop(pixels, 4, UNPROCESSED, stream(0))
        spreads.append(pixels.std())
    assert spreads == sorted(spreads)
    assert spreads[1] == pytest.approx(4, rel=0.05)


def test_photos_reach_twelve_megapixels():
    size = {"mobile.width": 3024, "mobile.height": 4032}
    assert next(specimen.images(count=1, views=["mobile"], parameters=size)).pixels.shape == (4032, 3024, 3)
    assert "more than" in refusal(views=["mobile"], parameters=size | {"mobile.width": 4000})


def test_a_view_does_not_depend_on_the_others_that_are_asked_for():
    parameters = {"wear.level": "heavy"}
    together = [
        i.data for i in specimen.images(count=1, views=["template", "scan", "mobile"], parameters=parameters)
    ]
    alone = [
        next(specimen.images(count=1, views=[v], parameters=parameters)).data
        for v in ("template", "scan", "mobile")
    ]
    assert together == alone
