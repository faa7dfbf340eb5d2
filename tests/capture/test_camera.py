import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from making import made
from specimen.capture.light import in_sunlight
from specimen.capture.sensor import Processing, develop
from specimen.core.geometry import Box, project
from specimen.core.randomness import stream
from specimen.scenes.edge_patches import edge_patches

CHANCE = ("finger", "obstacle", "glare", "sunlight", "cast_shadow", "coloured_light", "motion_blur")
CALM = {f"mobile.{name}": 0 for name in CHANCE} | {"mobile.width": 720, "mobile.height": 1280}


def developed(levels, noise=0, **processing):
    pixels = np.repeat(np.uint8(levels)[..., None], 3, axis=2)
    develop(pixels, noise, Processing(**processing), stream(0))
    return pixels[..., 1].astype(float)


def photo(parameters, **request):
    shot, described = next(made(count=1, views=["mobile"], parameters=CALM | parameters, **request))
    return shot.picture, described


def at(picture, x, y):
    """The colour at a point in the artwork's pixels."""
    column, row = project(picture.homography, np.array([x, y])).astype(int)
    return picture.pixels[row - 4 : row + 5, column - 4 : column + 5].mean(axis=(0, 1))


def test_denoising_smooths_grain_and_keeps_an_edge():
    step = np.tile(np.repeat([60, 190], 64), (128, 1))
    raw, smooth = (developed(step, 3, denoise=amount) for amount in (0, 1))
    assert smooth[:, 80:].std() < 0.45 * raw[:, 80:].std()
    assert (smooth[:, 64] - smooth[:, 63]).mean() > 120


def test_sharpening_leaves_halos_as_wide_as_asked():
    step = np.tile(np.repeat([80, 170], 32), (8, 1))
    narrow, wide = (developed(step, sharpening=1, halo=radius)[0] for radius in (0.8, 2.5))
    assert narrow.max() > 185 and narrow.min() < 65
    assert (wide > 172).sum() > 2 * (narrow > 172).sum()


@settings(max_examples=20)
@given(st.floats(0, 1), st.floats(0, 0.25), st.floats(0.35, 1.95))
def test_tones_keep_their_order_and_grey_stays_grey(contrast, haze, saturation):
    curve = developed(np.arange(256)[None], contrast=contrast, haze=haze, saturation=saturation)[0]
    assert np.diff(curve).min() >= -1 and curve[-1] >= 254
    assert curve[0] == pytest.approx(255 * haze, abs=1.5)


def test_a_video_frame_has_a_codecs_blocks():
    texture = cv2.GaussianBlur(stream(1).normal(128, 40, (256, 256)), (0, 0), 2.5)

    def seams(compression):
        steps = np.abs(np.diff(developed(texture, compression=compression), axis=1))
        return steps[:, 7::8].mean() / steps[:, 3::8].mean()

    assert seams(0) < 1.1 < 1.3 < seams(24)


def test_strong_glare_blows_out_but_not_the_legend():
    picture, described = photo({"mobile.glare": 0.9, "mobile.glare_size": 0.2, "mobile.exposure": 0.7})
    assert (picture.pixels.min(axis=2) >= 250).sum() > 1500
    assert picture.pixels[Box(*described["legends"][0]["bbox"]).slices][..., 1].min() < 110


@settings(max_examples=15)
@given(st.integers(0, 10**6))
def test_sunlight_has_hard_edges_that_miss_the_legend(seed):
    legend = Box(120, 600, 360, 24)
    gain = in_sunlight(np.ones((96, 54, 3), np.float32), legend.quad, (720, 1280), 1, stream(seed))[..., 1]
    assert np.ptp(gain[100:104, 20:80]) < 0.1
    assert np.ptp(gain) < 0.01 or max(np.abs(np.diff(gain, axis=axis)).max() for axis in (0, 1)) > 0.15


def test_an_obstacle_is_annotated_and_leaves_a_legend():
    seen = [a for _, a in made(count=4, views=["mobile"], parameters=CALM | {"mobile.obstacle": 1})]
    assert any(not all(field["visible"] for field in a["fields"].values()) for a in seen)
    assert all(any(legend["visible"] for legend in a["legends"]) for a in seen)


def test_the_room_behind_a_held_card_is_out_of_focus():
    quiet = {"mobile.finger": 0.3, "mobile.noise": 0, "mobile.colour_noise": 0, "mobile.y": 0.9}
    room, table = (
        photo(quiet | {"mobile.behind": behind}, scene_tags={"style": "granite"})[0].pixels[:250]
        for behind in ("room", "table")
    )
    assert cv2.Laplacian(room, cv2.CV_32F).std() < 0.3 * cv2.Laplacian(table, cv2.CV_32F).std()


def test_a_passport_lies_open_and_a_card_does_not():
    request = {"scene_tags": {"style": "denim"}}
    for name, is_open in (("utopia-passport", True), ("utopia-id", False)):
        picture, _ = photo({"mobile.y": 0.8, "mobile.light_unevenness": 0}, templates=[name], **request)
        assert (at(picture, 500, -250).mean() > 140) == is_open


def test_patches_cross_the_edge_with_the_card_below():
    pixels, card = np.zeros((400, 500, 3), np.uint8), Box(100, 100, 300, 200)
    pixels[card.slices] = 255
    patches = edge_patches(pixels, card.quad, 32)
    assert len(patches) == 26
    assert all(not patch[:16].any() and patch[16:].all() for patch in patches)
    assert len(edge_patches(pixels, card.quad, 32, [Box(100, 290, 300, 5).quad])) == 18
