import io
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import specimen
from scenes.composites import WORDS, marked, photo, read
from specimen.capture.framing import reframe
from specimen.core.alignment import rectify_quad
from specimen.core.geometry import Box, between, frame, overlap, project
from specimen.evaluation.audit.pixels import saved_before
from specimen.scenes import Slot, open_scenes
from specimen.scenes.conditions import measure
from specimen.scenes.fingers import find_fingers
from specimen.scenes.intake import add_scenes
from specimen.scenes.removal import erase

FULL = (1080, 1920)
PLAIN = {
    f"mobile.{name}": value
    for name, value in {
        **dict.fromkeys(("finger", "glare", "roll", "light_unevenness", "coloured_light", "cast_shadow"), 0),
        **dict.fromkeys(("motion_blur", "sunlight", "obstacle"), 0),
        "defocus": 0,
        "distance": 1.5,
        "exposure": 1,
        "white_balance": 1,
    }.items()
} | {"file.quality": 90}


@pytest.fixture
def replaced(tmp_path, library):
    """Makes one photo a scene, and gives images of it."""

    def make(pixels, quad, **keys):
        add_scenes(marked(tmp_path / "in", {"a.jpg": (pixels, quad)}), "mine", library)
        return list(
            specimen.images({"views": "mobile", "scenes": "mine", "count": 1, "parameters": PLAIN} | keys)
        )

    return make


def quad_of(image, key="document_quad"):
    return np.array(image.annotation[key])


def pieces_of_old(text):
    return {
        word[i : i + 5] for word in WORDS for i in range(len(word) - 4) if word[i : i + 5] in text.upper()
    }


def test_nothing_of_the_old_document_can_be_read(replaced, library, tesseract):
    pixels, quad = photo(0, "office", size=FULL, noise=0.5)

    def seen(picture):
        return pieces_of_old(read(tesseract, rectify_quad(picture, quad, (900, 570), 60)))

    assert len(seen(pixels)) >= 12
    rows = [{"template": "utopia-id", "attack": "none"}, {"template": "utopia-passport", "attack": "print"}]
    images = replaced(pixels, quad, rows=rows, count=2)
    for picture in (open_scenes("mine", library).backdrop("a").pixels, *(image.pixels for image in images)):
        assert not seen(picture)


@settings(max_examples=3)
@given(st.integers(0, 1000))
def test_erasing_reads_no_pixel_of_the_document_even_from_loose_corners(seed):
    rng = np.random.default_rng(seed)
    pixels, quad = photo(seed, "oak", size=(270, 480))
    other = cv2.fillConvexPoly(pixels.copy(), quad.round().astype(np.int32), (255, 0, 255))
    slot = Slot(quad + rng.uniform(-3, 3, (4, 2)), np.ones((1, 1, 3)), 0.7, 2)
    first, second = (erase(picture, slot, np.random.default_rng(0)) for picture in (pixels, other))
    assert np.array_equal(first, second)


def test_the_erased_place_continues_the_surface():
    pixels, quad = photo(3, "beech", light=(1, 1, 1))
    bare, _ = photo(3, "beech", light=(1, 1, 1), document=False)
    erased = erase(pixels, measure(pixels, quad), np.random.default_rng(0))
    difference = rectify_quad(erased, quad, (6, 4)).astype(int) - rectify_quad(bare, quad, (6, 4))
    assert np.abs(difference).mean() < 12


@pytest.mark.parametrize(("blur", "noise"), [(0.8, 2), (1.6, 6), (2.6, 1.5)])
def test_light_blur_and_noise_are_measured(blur, noise):
    light = (0.9, 0.7, 0.5)
    slot = measure(*photo(0, "walnut", size=FULL, blur=blur, noise=noise, light=light, paper=(230,) * 3))
    assert np.median(slot.light, axis=(0, 1)) == pytest.approx(light, abs=0.06)
    assert (slot.blur, slot.noise) == pytest.approx((blur, noise), rel=0.3)


def test_ours_takes_the_light_blur_and_noise_of_the_photo(replaced):
    def ours(**conditions):
        (image,) = replaced(*photo(0, "walnut", size=FULL, paper=(230,) * 3, **conditions))
        return measure(image.pixels, quad_of(image))

    clean, poor = ours(light=(1, 1, 1), blur=0.6, noise=0.5), ours(light=(0.9, 0.7, 0.5), blur=1.4, noise=6)
    assert np.median(poor.light / clean.light, axis=(0, 1)) == pytest.approx((0.9, 0.7, 0.5), abs=0.07)
    assert poor.blur > 1.4 * clean.blur and poor.noise > 2 * clean.noise


@pytest.mark.parametrize(("template", "aspect"), [("utopia-id", 85.6 / 54), ("utopia-passport", 125 / 88)])
def test_ours_lies_in_the_old_plane_with_its_own_proportions(replaced, template, aspect):
    pixels, quad = photo(0, "walnut", size=FULL, millimetres=(85.6, 54))
    (image,) = replaced(pixels, quad, templates=[template])
    flat = project(between(quad, np.array([[0, 0], [85.6, 0], [85.6, 54], [0, 54]])), quad_of(image))
    (width, rise), (lean, height) = flat[1] - flat[0], flat[3] - flat[0]
    assert width / height == pytest.approx(aspect, rel=0.02) and max(abs(rise), abs(lean)) < 0.5
    assert overlap(quad_of(image), quad) > 0.8
    outside = np.s_[: int(quad_of(image)[:, 1].min()) - 60]
    assert np.abs(image.pixels[outside].mean(axis=(0, 1)) - pixels[outside].mean(axis=(0, 1))).max() < 2


@pytest.mark.parametrize("size", [(1280, 960), (960, 1280), (1000, 1000), (240, 320)])
def test_every_field_is_in_the_frame_whatever_the_photos_shape(replaced, size):
    (image,) = replaced(*photo(4, "walnut", size=size))
    assert image.pixels.shape == (1920, 1080, 3)
    assert all(field["visible"] for field in image.annotation["fields"].values())
    assert cv2.contourArea(quad_of(image).astype(np.float32), oriented=True) > 0, "it is mirrored"


@pytest.mark.parametrize(
    "conditions", [{"light": (0.08, 0.08, 0.08)}, {"light": (0.05, 0.05, 0.9)}, {"blur": 6}, {"noise": 30}]
)
def test_no_photo_makes_the_legend_illegible(replaced, tesseract, conditions):
    (image,) = replaced(*photo(0, "walnut", size=FULL, **conditions))
    legend = rectify_quad(image.pixels, quad_of(image, "legend_quad"), (900, 44), 3)
    assert "SPECIMEN" in read(tesseract, cv2.cvtColor(legend, cv2.COLOR_RGB2GRAY), 7)


@pytest.mark.parametrize("quarters", [1, 3])
def test_a_wide_photo_is_turned_so_that_ours_is_upright_on_the_old_place(replaced, quarters):
    pixels, quad = photo(0, "walnut", size=FULL)
    x, y = quad.T
    (image,) = replaced(
        np.rot90(pixels, quarters), np.c_[y, 1080 - x] if quarters == 1 else np.c_[1920 - y, x]
    )
    assert np.abs(quad_of(image) - quad).max() < 80


def test_a_screen_keeps_its_own_light(replaced):
    dim = photo(0, "walnut", size=FULL, light=(0.5, 0.3, 0.2))
    (card,) = replaced(*dim)
    (screen,) = replaced(*dim, attacks={"screen": 1}, parameters=PLAIN | {"screen.content": "artwork"})
    blue = [
        np.median(rectify_quad(image.pixels, quad_of(image), (90, 60))[..., 2]) for image in (card, screen)
    ]
    assert blue[1] > 2 * blue[0]


def test_a_photos_own_jpeg_leaves_no_trace_that_a_screen_would_lack(tmp_path, library):
    (tmp_path / "in").mkdir()
    clouds = cv2.resize(
        np.random.default_rng(0).integers(60, 200, (80, 60, 3), np.uint8),
        (480, 640),
        interpolation=cv2.INTER_CUBIC,
    )
    Image.fromarray(clouds).save(tmp_path / "in/a.jpg", quality=50)
    add_scenes(tmp_path / "in", "mine", library, empty=True)
    parameters = {"mobile.width": 480, "mobile.height": 640, "file.quality": 95, "mobile.exposure": 1}
    calm = ("noise", "colour_noise", "defocus", "sharpening", "vignette", "light_unevenness", "cast_shadow")
    calm += ("compression",)
    parameters |= {f"mobile.{name}": 0 for name in calm} | {"mobile.white_balance": 1}
    (image,) = specimen.images(views="mobile", scenes="mine", count=1, parameters=parameters)
    assert not saved_before(Image.open(io.BytesIO(image.data)), tmp_path)


def test_the_fill_is_shifted_and_never_mirrored():
    y, x = np.mgrid[:480, :480]
    teeth = np.repeat((60 + (x % 12 + y % 12) * 6).astype(np.uint8)[..., None], 3, axis=2)
    slot = Slot(Box(120, 170, 240, 150).quad, np.ones((1, 1, 3)), 0.7, 0)
    erased = erase(teeth, slot, np.random.default_rng(0))[..., 0].astype(int)
    assert (np.diff(erased[162:178, 130:350], axis=0) > 0).mean() > 0.8
    assert (np.diff(erased[180:310, 112:128], axis=1) > 0).mean() > 0.8


@settings(max_examples=25)
@given(
    st.floats(0, 1), st.floats(-30, 30), st.floats(0, 1), st.sampled_from([(90, 160), (160, 90), (99, 99)])
)
def test_a_framing_stays_within_the_photo_and_keeps_the_document(closeness, roll, place, size):
    pixels, quad = np.zeros((320, 180, 3), np.uint8), Box(30, 60, 120, 76).quad
    picture, to_frame, turn = reframe(pixels, size, quad, closeness, roll, np.array([place, 1 - place]))
    for points, within in (
        (project(np.linalg.inv(to_frame), frame(picture).quad), (180, 320)),
        (project(to_frame, quad), size),
    ):
        assert (points > -0.01).all() and (points < np.add(within, 0.01)).all()
    assert abs(turn) <= abs(roll)


def test_each_use_of_a_scene_has_its_own_framing_and_light(replaced):
    images = replaced(*photo(0, "walnut"), count=5, parameters={"mobile.width": 540, "mobile.height": 960})
    assert np.ptp([quad_of(image) for image in images], axis=0).min() > 5
    assert np.ptp([image.pixels.mean() for image in images]) > 4


def test_a_request_adds_blur_or_dim_light_to_the_whole_photo(replaced):
    rows = [{"mobile.condition": condition} for condition in ("normal", "blur", "low-light")]
    even = {"mobile.cast_shadow": 0, "mobile.sunlight": 0, "mobile.obstacle": 0, "file.quality": 92}
    pixels, quad = photo(0, "office", size=FULL, light=(1, 1, 1))
    normal, blurred, dim = (
        image.pixels[:400] for image in replaced(pixels, quad, rows=rows, count=3, parameters=even)
    )
    detail = [cv2.Laplacian(part, cv2.CV_32F).std() / part.mean() for part in (normal, blurred, dim)]
    assert detail[1] < 0.6 * detail[0] and detail[2] > 2 * detail[0]
    assert dim.mean() < 0.8 * normal.mean()


def held(start, end):
    """A photo with a thumb over the card, between two points that are shares of the card's sides."""
    pixels, quad = photo(0, "denim", size=FULL, light=(1, 1, 1), paper=(225,) * 3, millimetres=(85.6, 54))
    ends = project(between(Box(0, 0, 1, 1).quad, quad), np.array([start, end])).astype(int).tolist()
    return cv2.line(pixels, *ends, (190, 120, 90), 120, cv2.LINE_AA), quad, ends[1]


def test_fingers_that_held_the_old_document_hold_ours(replaced):
    pixels, quad, (x, y) = held((1.5, 0.4), (0.97, 0.4))
    (image,) = replaced(pixels, quad)
    assert cv2.pointPolygonTest(quad_of(image).astype(np.float32), (x, y), False) > 0
    assert image.pixels[y, x].tolist() == pytest.approx((190, 120, 90), abs=8)
    assert cv2.pointPolygonTest(np.float32(image.annotation["occluder"]), (x, y), False) > 0


def test_fingers_leave_one_legend_whole(replaced):
    pixels, quad, _ = held((0.7, 1.8), (0.7, 0.985))
    (image,) = replaced(pixels, quad)
    assert [legend["visible"] for legend in image.annotation["legends"]] == [False, True]


def test_neither_print_nor_a_portrait_is_kept_as_a_finger():
    over_print, quad, (x, y) = held((1.5, 0.4), (0.97, 0.4))
    cv2.putText(over_print, "A 4 8 2 1", (x - 50, y + 5), cv2.FONT_HERSHEY_SIMPLEX, 0.8, (30, 20, 20), 2)
    for pixels in (over_print, held((-0.5, 0.45), (0.05, 0.45))[0]):
        for outline in find_fingers(pixels, measure(pixels, quad)):
            portrait = project(between(Box(0, 0, 1, 1).quad, quad), np.array([0.18, 0.44])).tolist()
            assert all(
                cv2.pointPolygonTest(np.float32(outline), p, False) < 0 for p in ((x - 20, y), portrait)
            )


@pytest.mark.parametrize("ink", [(255, 255, 255), (20, 20, 20)])
def test_print_that_passed_for_a_finger_is_not_kept(ink):
    pixels, quad, (x, y) = held((1.5, 0.4), (0.97, 0.4))
    slot = replace(measure(pixels, quad), fingers=(Box(x - 80, y - 40, 120, 80).quad,))
    cv2.putText(pixels, "A48", (x - 50, y + 5), cv2.FONT_HERSHEY_SIMPLEX, 0.8, ink, 2)
    written = (pixels == ink).all(axis=2)[y - 20 : y + 10, x - 50 : x]
    kept = erase(pixels, slot, np.random.default_rng(0))[y - 20 : y + 10, x - 50 : x]
    assert written.sum() > 100 and (np.abs(kept[written].astype(int) - ink).max(axis=1) > 60).all()
