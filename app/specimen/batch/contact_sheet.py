"""A contact sheet."""

import io
from collections.abc import Sequence

import numpy as np
from PIL import Image

from specimen.core.geometry import Array

_WIDTH, _GAP = 1680, 10
_GROUND = (58, 60, 66)


def contact_sheet(files: Sequence[bytes], row_height: int = 250) -> Array:
    """Our own image files, small, in rows."""
    places, x, y = [], _GAP, _GAP
    for file in files:
        image = Image.open(io.BytesIO(file))
        # With the true width, so that a JPEG is decoded no larger than it is needed.
        image.thumbnail(
            (min(_WIDTH // 2, -(-image.width * row_height // image.height)), row_height), reducing_gap=1.0
        )
        if x + image.width + _GAP > _WIDTH:
            x, y = _GAP, y + row_height + _GAP
        places.append((image, x, y))
        x += image.width + _GAP
    width = max(left + image.width for image, left, _ in places) + _GAP
    sheet = Image.new("RGB", (width, y + row_height + _GAP), _GROUND)
    for image, left, top in places:
        sheet.paste(image, (left, top))
    return np.asarray(sheet)
