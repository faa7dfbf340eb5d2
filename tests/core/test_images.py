import io

import numpy as np
import pytest
from PIL import Image

from specimen.core.errors import InputError
from specimen.core.images import decode, encode_jpeg, encode_png, read_rgb


def test_a_photo_is_read_upright(tmp_path):
    pixels = np.zeros((20, 40, 3), np.uint8)
    pixels[:, :20] = 255
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(pixels).save(tmp_path / "a.jpg", exif=exif)
    upright = read_rgb(tmp_path / "a.jpg")
    assert upright.shape == (40, 20, 3)
    assert upright[:15].min() > 240 > 15 > upright[25:].max()


@pytest.mark.parametrize(
    ("name", "mode", "stored", "expected"),
    [
        ("a.jpg", "CMYK", (0, 255, 255, 0), (255, 0, 0)),
        ("a.png", "I;16", 32768, (128, 128, 128)),
        ("a.png", "RGBA", (0, 0, 0, 0), (255, 255, 255)),
        ("a.png", "L", 70, (70, 70, 70)),
    ],
)
def test_other_modes_become_rgb(tmp_path, name, mode, stored, expected):
    Image.new(mode, (16, 16), stored).save(tmp_path / name)
    assert read_rgb(tmp_path / name)[8, 8] == pytest.approx(expected, abs=2)


def test_a_file_that_is_no_image_is_named(tmp_path):
    (tmp_path / "a.jpg").write_text("no")
    with pytest.raises(InputError, match=r"a\.jpg cannot be read"):
        read_rgb(tmp_path / "a.jpg")


def test_files_hold_their_tables_subsampling_and_resolution():
    pixels = np.random.default_rng(0).integers(0, 256, (24, 32, 3), np.uint8)
    tables = [list(range(1, 65)), [9] * 64]
    file = Image.open(io.BytesIO(encode_jpeg(pixels, 50, "4:4:4", tables, 300)))
    assert list(file.quantization.values()) == tables
    assert (file.layer[0][1:3], file.info["dpi"]) == ((1, 1), (300, 300))
    assert Image.open(io.BytesIO(encode_jpeg(pixels, 80, "4:2:2"))).layer[0][1:3] == (2, 1)
    assert (decode(encode_png(pixels, 300)) == pixels).all()


@pytest.mark.parametrize("subsampling", ["4:2:0", "4:2:2", "4:4:4"])
def test_our_jpeg_has_the_pixels_of_libjpegs(subsampling):
    pixels = np.random.default_rng(0).integers(0, 256, (50, 70, 3), np.uint8)
    Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG", quality=75, subsampling=subsampling)
    assert np.array_equal(decode(encode_jpeg(pixels, 75, subsampling)), decode(file.getvalue()))
