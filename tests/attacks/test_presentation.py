import cv2
import numpy as np
import pytest
from benchmarks.ocr import TEMPLATES, readings

import specimen
from making import made
from specimen.attacks.printer import PrintParameters, printed
from specimen.capture.subject import Subject
from specimen.core.parameters import sample
from specimen.core.randomness import stream


@pytest.mark.parametrize(("kind", "view"), [("print", "scan"), ("print", "mobile"), ("screen", "mobile")])
def test_annotations_survive_a_chain(tesseract, kind, view):
    request = {"parameters": {"screen.grid": 0.1}} if kind == "screen" else {}  # a deep grid blinds Tesseract
    request |= {"templates": TEMPLATES, "views": [view], "attacks": {f"copy-move+{kind}": 1}}
    images = list(specimen.images(request, count=6))
    for image in images:
        assert image.row["attack"] == f"copy-move+{kind}"
        assert image.annotation["tampered"] and image.annotation["parameters"][kind]
    assert np.mean([value == read for value, read in readings(images)]) > 0.6


def copy_of(card, **choices):
    return printed(card, sample(PrintParameters, choices=choices), 0.5, stream(0)).pixels


def peak(pixels):
    """The frequency, in cycles a pixel, and the prominence of the strongest fine pattern."""
    spectrum = np.abs(np.fft.fft2(pixels - pixels.mean()))
    frequency = np.hypot(*np.meshgrid(*map(np.fft.fftfreq, pixels.shape[::-1])))
    fine = spectrum * (frequency > 0.03)
    return frequency.flat[fine.argmax()], fine.max() / np.median(spectrum)


def test_a_print_has_its_screen_ruling_and_a_narrower_gamut():
    ((shot, _),) = made(count=1)
    card = Subject.card(shot.document)
    grey = Subject(shot.document, np.full_like(card.pixels, 128), card.outline, 0)
    dots = copy_of(grey, process="halftone", ruling=120, colour_mode="grey", banding=0)[:512, :512, 0]
    assert peak(dots.astype(float))[0] * 600 == pytest.approx(120, abs=3)
    assert peak(copy_of(grey, process="inkjet", banding=0)[:512, :512, 0].astype(float))[1] < 30
    assert copy_of(grey, dot_gain=0.3).mean() < copy_of(grey, dot_gain=0).mean() - 20

    def chroma(pixels):
        return np.ptp(cv2.resize(pixels, (200, 126), interpolation=cv2.INTER_AREA).astype(int), axis=2).mean()

    assert chroma(copy_of(card, colour_mode="colour", gamut=1)) < 0.75 * chroma(card.pixels)
    assert chroma(copy_of(card, colour_mode="grey", paper="#ffffff")) < 0.2


@pytest.mark.parametrize("distance", [1.05, 1.15, 1.3])
def test_moire_is_the_alias_that_the_geometry_predicts(distance):
    parameters = {f"mobile.{name}": 0 for name in ("pitch", "yaw", "roll", "noise", "colour_noise", "finger")}
    parameters |= {"mobile.distance": distance, "screen.pixels": 700, "screen.bezel": "unseen"}
    parameters |= {
        "screen.content": "artwork",
        "screen.viewer": "plain",
        "screen.period": 0,
        "screen.grid": 1,
    }
    parameters |= {"screen.fringes": 0, "mobile.denoise": 0, "mobile.compression": 0, "mobile.obstacle": 0}
    parameters |= {"screen.surround": "#c0c0c0", "screen.bands": 0, "mobile.y": 0.2}
    ((shot, described),) = made(count=1, views=["mobile"], attacks={"screen": 1}, parameters=parameters)
    quad = np.array(described["document_quad"])
    cycles = 700 / (quad[1, 0] - quad[0, 0])
    assert peak(shot.picture.pixels[-512:, 300:812, 1].astype(float))[0] == pytest.approx(
        abs(cycles - round(cycles)), abs=0.005
    )


def shot_of(attack, **parameters):
    quiet = ("finger", "obstacle", "glare", "sunlight", "motion_blur", "denoise", "compression")
    given = {f"mobile.{name}": 0 for name in quiet} | {
        k.replace("_", ".", 1): v for k, v in parameters.items()
    }
    request = {"count": 1, "views": ["mobile"], "scene_tags": {"style": "granite"}, "parameters": given}
    return next(made(**request, attacks={attack: 1}))[0].picture


def test_a_replay_shows_the_photo_of_the_card_on_its_table():
    card, replay = shot_of("none"), shot_of("screen", screen_content="photo", screen_margin=2)
    assert np.array_equal(card.homography, replay.homography)
    first, second = (cv2.resize(p.pixels[:300, :, 1], (216, 60), interpolation=3) for p in (card, replay))
    assert np.corrcoef(first.ravel(), second.ravel())[0, 1] > 0.9


def test_a_replays_grid_is_upright_however_the_card_is_turned():
    pose = {"mobile_roll": 20, "mobile_pitch": 0, "mobile_yaw": 0}
    screen = {"screen_content": "photo", "screen_margin": 2, "screen_period": 4, "screen_grid": 0.8}
    part = shot_of("screen", **pose, **screen, screen_rows=0).pixels[:256, :256, 1].astype(float)
    spectrum = np.abs(np.fft.rfft2(part))[:, 32:]
    down, across = np.unravel_index(spectrum.argmax(), spectrum.shape)
    assert across + 32 == pytest.approx(64, abs=2) and min(down, 256 - down) < 8


def test_a_print_is_cut_square_with_slivers_and_loses_its_fine_lines():
    ((shot, _),) = made(count=1)
    card = Subject.card(shot.document)
    copies = [
        printed(card, sample(PrintParameters, choices={"mount": "cut"}), 0.5, stream(n)) for n in range(3)
    ]
    for copy in copies:
        paper, face = (cv2.contourArea(np.float32(one.outline)) for one in (copy.panels[0], copy))
        assert len(copy.panels[0].outline) <= 8 and face + 5 < paper < 1.08 * face
    x = np.arange(card.pixels.shape[1])
    lined = np.broadcast_to(np.uint8(200 + 12 * np.sin(x * np.pi / 2.5))[:, None], card.pixels.shape).copy()
    kept, lost = (
        copy_of(Subject(shot.document, lined, card.outline, 0), process="inkjet", detail_loss=loss)
        for loss in (0, 1)
    )
    assert lost[..., 1].mean(axis=0).std() < 0.45 * kept[..., 1].mean(axis=0).std()
