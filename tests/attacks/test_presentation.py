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
    images = list(
        specimen.images(count=6, templates=TEMPLATES, views=[view], attacks={f"copy-move+{kind}": 1})
    )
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
    parameters |= {"screen.surround": "#c0c0c0", "screen.bands": 0, "mobile.y": 0.2}
    ((shot, described),) = made(count=1, views=["mobile"], attacks={"screen": 1}, parameters=parameters)
    quad = np.array(described["document_quad"])
    cycles = 700 / (quad[1, 0] - quad[0, 0])
    assert peak(shot.picture.pixels[-512:, 300:812, 1].astype(float))[0] == pytest.approx(
        abs(cycles - round(cycles)), abs=0.005
    )
