import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import specimen
from scenes.composites import read, save
from specimen.attacks.textures import add_textures, extract
from specimen.core.alignment import rectify_quad
from specimen.core.errors import InputError
from specimen.core.pixels import as_uint8

PERIOD = 12


def patch(depth=8, colour=(200, 190, 170), slope=30):
    """A photo of upright stripes, in light that falls off."""
    x = np.arange(500) + np.zeros((400, 1))
    level = depth * np.sin(2 * np.pi * x / PERIOD) - slope * x / 500
    return as_uint8(colour + (level + np.random.default_rng(0).normal(0, 1, x.shape))[..., None])


def written(ink, rows=(200,)):
    pixels = patch(2)
    for y in rows:
        cv2.putText(pixels, "Marigold 4821 Thornbury", (30, y), cv2.FONT_HERSHEY_SIMPLEX, 1, ink, 2)
    return pixels


def add(tmp_path, library, medium="print", depth=8):
    save(tmp_path / "in/a.png", patch(depth))
    add_textures(tmp_path / "in", "stripes", medium, library)


@settings(max_examples=12)
@given(st.tuples(*[st.integers(90, 235)] * 3), st.floats(0, 60))
def test_the_residual_holds_the_grain_without_the_colour_or_the_light(colour, slope):
    residual = extract(patch(8, colour, slope))
    assert np.abs(residual.astype(int) - extract(patch(8, (128,) * 3, 0))).max() <= 3
    assert residual.std() / 2 == pytest.approx(8 / 2**0.5, rel=0.1)


@pytest.mark.parametrize(
    ("pixels", "reason"),
    [
        (written((20, 20, 20)), "writing"),
        (written((140, 130, 110)), "writing"),
        (written((20, 20, 20), range(20, 400, 30)), "writing"),
        (np.vstack([patch(), patch() // 3]), "edge"),
        (np.full((300, 300, 3), 255, np.uint8), "no texture"),
        (patch()[:100], "smaller"),
    ],
)
def test_what_is_not_a_blank_patch_is_refused(pixels, reason):
    with pytest.raises(InputError, match=reason):
        extract(pixels)


def test_the_commands(tmp_path, library, cli):
    save(tmp_path / "in/a.jpg", patch())
    save(tmp_path / "in/b.jpg", written((0, 0, 0)))
    added = cli("textures", "add", tmp_path / "in", "--name", "office", "--medium", "Print")
    assert (added["added"], [skip["file"] for skip in added["skipped"]]) == (1, ["b.jpg"])
    cli("textures", "add", tmp_path / "in", "--name", "copy_move", "--medium", "print", status=2)
    assert [(t["name"], t["medium"]) for t in cli("textures", "list")["textures"]] == [("office", "print")]


@pytest.mark.parametrize("scale", [1, 2])
def test_a_scan_shows_the_grain_at_its_size_and_strength(tmp_path, library, scale):
    add(tmp_path, library)

    def spectrum(strength):
        parameters = {"texture.scale": scale, "attack.strength": strength}
        request = {"views": "scan", "count": 1, "attacks": {"stripes": 1}, "parameters": parameters}
        images = {image.row["attack"]: image for image in specimen.images(request, paired=True)}
        attacked, twin = (
            rectify_quad(images[kind].pixels, np.array(images[kind].annotation["document_quad"]), (1011, 638))
            for kind in ("stripes", "none")
        )
        return np.abs(np.fft.rfft((attacked.astype(float) - twin).mean(axis=(0, 2)) * np.hanning(1011)))[10:]

    crude, subtle = spectrum(1), spectrum(0)
    assert 1011 / (crude.argmax() + 10) == pytest.approx(PERIOD * scale, rel=0.08)
    assert crude.max() > 3 * subtle.max()


def test_a_screens_texture_cannot_be_scanned(tmp_path, library):
    add(tmp_path, library, "screen")
    with pytest.raises(InputError, match="mobile"):
        specimen.images(views="scan", attacks={"stripes": 0.5})


@pytest.mark.parametrize("medium", ["print", "screen"])
def test_the_strongest_texture_after_tampering_leaves_the_legend_legible(
    tmp_path, library, tesseract, medium
):
    add(tmp_path, library, medium, depth=50)
    request = {"views": "mobile", "count": 1, "parameters": {"attack.strength": 1}}
    (image,) = specimen.images(request, attacks={"copy-move+stripes": 1})
    assert image.row["attack"] == "copy-move+stripes" and image.annotation["tampered"]
    legend = rectify_quad(image.pixels, np.array(image.annotation["legend_quad"]), (900, 44), 3)
    assert "SPECIMEN" in read(tesseract, legend, 7)
