"""Images with more than eight bits a sample, as scanners and raw converters write them."""

from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageFile

from specimen.core.geometry import Array

_MODES = {1: "L", 3: "RGB", 4: "RGBA"}


def eight_bit(samples: Array) -> Image.Image:
    """Nothing in a file says where white lies for 32 bits, so it is the first usual level that fits."""
    if samples.dtype.kind in "iu" and samples.dtype.itemsize == 2:
        return Image.fromarray((samples >> 8).astype(np.uint8))
    samples = np.nan_to_num(samples.astype(np.float32), posinf=0, neginf=0)
    bright = float(np.quantile(samples[::4, ::4], 0.99))
    white = next((level for level in (1, 255, 65535) if bright <= 2 * level), bright)
    return Image.fromarray((samples * (255 / white)).round().clip(0, 255).astype(np.uint8))


class FloatTiffFile(ImageFile.ImageFile):
    """Pillow reads floating-point samples only as grey."""

    format = "TIFF"
    format_description = "TIFF with floating-point samples"

    def _open(self) -> None:
        import tifffile

        assert self.fp
        try:
            page = tifffile.TiffFile(self.fp).pages.first
            if page.imagedepth != 1 or page.sampleformat != tifffile.SAMPLEFORMAT.IEEEFP:
                raise ValueError("not a picture of floats")
            self._size, self._mode = (page.imagewidth, page.imagelength), _MODES[page.samplesperpixel]
            self.info["icc_profile"] = page.tags.valueof("InterColorProfile")
            self.getexif()[ExifTags.Base.Orientation] = int(page.tags.valueof("Orientation", 1))
        except Exception as error:  # tifffile lets its parsers' and codecs' many errors through
            raise OSError("a damaged TIFF") from error
        self._page: Any = page

    def load(self) -> Any:
        if self._page is not None:
            try:
                samples = self._page.asarray()
                image = eight_bit(np.moveaxis(samples, 0, -1) if self._page.axes[0] == "S" else samples)
            except Exception as error:
                raise OSError("a damaged TIFF") from error
            self.im, self._mode, self._page = image.im, image.mode, None
        return Image.Image.load(self)
