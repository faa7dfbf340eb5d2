"""What phones and scanners write."""

import io
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms, ImageOps

from specimen.core.errors import InputError, TooLargeError
from specimen.core.geometry import project
from specimen.core.images import open_image, orientation_of, read_rgb
from specimen.detectors.transforms import as_upload, decode

PICTURE = np.zeros((64, 96, 3), np.uint8)
PICTURE[:32], PICTURE[32:], PICTURE[:, :32] = (200, 40, 40), (40, 40, 200), (40, 200, 40)
HEIC = Path(__file__).with_name("turned.heic")  # PICTURE, stored on its side as a phone does


def assert_reads_as(path, expected, within=6):
    """Away from the edges, and by every way in."""
    data = path.read_bytes()
    sent = np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(as_upload(data)[1]))).convert("RGB"))
    assert sent.shape == expected.shape
    for pixels in (read_rgb(path), decode(data)):
        assert pixels.shape == expected.shape
        assert np.abs(pixels.astype(int) - expected)[8::16, 8::16].max() <= within


@pytest.mark.parametrize("suffix", ["jfif", "avif", "pdf", "jp2", "gif", "ppm", "webp", "tif"])
def test_a_format_gives_the_picture(tmp_path, suffix):
    Image.fromarray(PICTURE).save(tmp_path / f"a.{suffix}")
    assert_reads_as(tmp_path / f"a.{suffix}", PICTURE)


def test_heic_is_read_upright():
    assert_reads_as(HEIC, PICTURE)
    assert as_upload(HEIC.read_bytes())[::2] == ("image.png", "image/png")


@pytest.mark.parametrize("dpi", [96, 150, 300, 600])
def test_a_pdf_gives_its_scan_unscaled_on_any_thread(tmp_path, dpi):
    noise = Image.fromarray(np.random.default_rng(0).integers(0, 256, (131, 207), np.uint8))
    noise.save(tmp_path / "a.pdf", resolution=dpi)
    noise.save(tmp_path / "a.jpg")
    with ThreadPoolExecutor(4) as pool:
        for pixels in pool.map(read_rgb, [tmp_path / "a.pdf"] * 8):
            assert np.array_equal(pixels, read_rgb(tmp_path / "a.jpg"))
    assert open_image(tmp_path / "a.pdf").info["dpi"] == (dpi, dpi)


def test_a_huge_page_is_refused_before_it_is_drawn(tmp_path):
    Image.new("L", (8, 8)).save(tmp_path / "a.pdf", resolution=0.01)
    with pytest.raises(TooLargeError):
        read_rgb(tmp_path / "a.pdf")


@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
@pytest.mark.parametrize("suffix", ["heic", "avif", "pdf", "jp2", "tif"])
def test_a_file_that_is_cut_short_is_named(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    path.write_bytes(HEIC.read_bytes()) if suffix == "heic" else Image.fromarray(PICTURE).save(path)
    whole = path.read_bytes()
    for length in (12, 60, len(whole) // 2):
        path.write_bytes(whole[:length])
        with pytest.raises(InputError, match=f"a.{suffix} cannot be read"):
            read_rgb(path)
        assert decode(whole[:length]) is None


@pytest.mark.parametrize("white", [1, 255, 65535])
@pytest.mark.parametrize("grey", [True, False])
def test_a_float_tiff(tmp_path, white, grey):
    picture = PICTURE[..., [0, 0, 0]] if grey else PICTURE
    samples = (picture * (white / 255)).astype(np.float32)
    tifffile.imwrite(
        tmp_path / "a.tif", samples[..., 0] if grey else samples, photometric=1 if grey else "rgb"
    )
    assert np.array_equal(read_rgb(tmp_path / "a.tif"), picture)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp", "avif"])
def test_a_colour_profile_is_applied(tmp_path, suffix):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    Image.fromarray(PICTURE).save(tmp_path / f"a.{suffix}", icc_profile=profile)
    Image.fromarray(PICTURE).save(tmp_path / f"b.{suffix}", icc_profile=b"damaged")
    assert np.array_equal(read_rgb(tmp_path / f"a.{suffix}"), read_rgb(tmp_path / f"b.{suffix}"))
    swapped = profile.replace(b"rXYZ", b"....").replace(b"bXYZ", b"rXYZ")
    Image.fromarray(PICTURE).save(tmp_path / f"c.{suffix}", icc_profile=swapped.replace(b"....", b"bXYZ"))
    assert_reads_as(tmp_path / f"c.{suffix}", PICTURE[..., ::-1])


@pytest.mark.parametrize("code", range(1, 9))
@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_a_stored_point_turns_with_the_image(tmp_path, code, suffix):
    image, exif = Image.new("L", (30, 20)), Image.Exif()
    image.putpixel((4, 7), 255)
    exif[0x0112] = code
    image.save(tmp_path / f"a.{suffix}", exif=exif)
    orientation, upright = orientation_of(tmp_path / f"a.{suffix}"), read_rgb(tmp_path / f"a.{suffix}")
    x, y = project(orientation.turn, np.array([[4.5, 7.5]]))[0].astype(int)
    assert (orientation.stored, orientation.upright, upright[y, x, 0]) == (
        (30, 20),
        upright.shape[1::-1],
        255,
    )
