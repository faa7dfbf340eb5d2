"""Charts and pictures as data URIs."""

import base64
import io
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import cv2

from specimen.core.geometry import Array
from specimen.core.images import encode_jpeg

PALETTE = ("#0b6aa8", "#d55e00", "#009e73", "#a34e9b", "#c99700", "#56b4e9", "#7a4b2a", "#5b6675")
_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "text.parse_math": False,  # a dollar sign in a name stays text
    "text.color": "#1b2430",
    "axes.labelcolor": "#465263",
    "axes.edgecolor": "#b9c1cc",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e9ecf1",
    "xtick.color": "#5b6675",
    "ytick.color": "#5b6675",
    "legend.frameon": False,
    "svg.hashsalt": "specimen",  # the same chart gives the same bytes
}
_styling = threading.Lock()  # Matplotlib's settings are global


@dataclass
class Chart:
    axes: Any
    """Matplotlib's."""
    format: str
    data: bytes = b""
    """The file, once the block has ended."""

    @property
    def uri(self) -> str:
        return _uri("image/svg+xml" if self.format == "svg" else f"image/{self.format}", self.data)


@contextmanager
def chart(width: float = 5.2, height: float = 3.6, format: str = "svg") -> Iterator[Chart]:
    """One pair of axes to draw on. Sizes are in inches; the format is `svg` or `png`."""
    import matplotlib
    from matplotlib.figure import Figure

    with _styling, matplotlib.rc_context(_STYLE):
        figure = Figure((width, height), layout="constrained")
        drawn = Chart(figure.add_subplot(), format)
        drawn.axes.set_prop_cycle(color=PALETTE)
        yield drawn
        file = io.BytesIO()
        figure.savefig(file, format=format, dpi=160, metadata={"Date": None})
        drawn.data = file.getvalue()


def picture_uri(pixels: Array, width: int = 560) -> str:
    """RGB pixels as a JPEG that is at most this wide."""
    if pixels.shape[1] > width:
        height = max(1, round(pixels.shape[0] * width / pixels.shape[1]))
        pixels = cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA)
    return _uri("image/jpeg", encode_jpeg(pixels, 82))


def _uri(media_type: str, data: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"
