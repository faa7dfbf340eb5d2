"""The first page of a PDF as an image, at the resolution that it was scanned at."""

import math
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import pypdfium2 as pdfium
from PIL import Image, ImageFile

_DPI, _POINTS = 300, 72
_LEAST_DPI, _MOST_DPI = 50, 2400
_LEAST_SHARE = 0.05  # of the page; a smaller picture is a logo, and not the scan
_ONE_THREAD = threading.Lock()  # PDFium is not thread-safe


class PdfImageFile(ImageFile.ImageFile):
    """Like Pillow's own readers, it knows its size before it has any pixels."""

    format = "PDF"
    format_description = "Portable Document Format"

    def _open(self) -> None:
        assert self.fp
        self._content, self._rendered = self.fp.read(), False
        with self._document() as document:
            self.n_frames, page = len(document), document[0]
            self._scale = _scale_of(page)
            width, height = (max(1, round(side * self._scale)) for side in page.get_size())
        self._size, self._mode = (width, height), "RGB"
        self.info["dpi"] = (round(self._scale * _POINTS, 1),) * 2

    def load(self) -> Any:
        if not self._rendered:
            with self._document() as document:
                page = document[0]
                # PDFium rounds a size up, and one pixel too many would resample the whole scan.
                scale = min((self.width - 1e-3) / page.get_width(), (self.height - 1e-3) / page.get_height())
                with closing(page.render(scale=scale)) as bitmap:
                    image = bitmap.to_pil().convert("RGB")
            self.im, self._rendered = (image if image.size == self.size else image.resize(self.size)).im, True
        return Image.Image.load(self)

    @contextmanager
    def _document(self) -> Iterator[Any]:
        try:
            with _ONE_THREAD, closing(pdfium.PdfDocument(self._content)) as document:
                yield document
        except pdfium.PdfiumError as error:
            raise OSError("the PDF is damaged, or has a password") from error


def _scale_of(page: Any) -> float:
    """Pixels to a point. Scanners often store the print finer than the background, so the finest counts."""
    scales = []
    for picture in page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE], max_depth=1):
        a, b, c, d, _, _ = picture.get_matrix().get()
        if (area := abs(a * d - b * c)) > _LEAST_SHARE * math.prod(page.get_size()):
            scales.append(math.sqrt(math.prod(picture.get_px_size()) / area))
    return min(max(max(scales, default=_DPI / _POINTS), _LEAST_DPI / _POINTS), _MOST_DPI / _POINTS)
