"""Decoration that looks like a stacked barcode. It has no data, and no start, stop or finder pattern."""

import cv2
import numpy as np

from specimen.core.geometry import Box
from specimen.core.randomness import stream
from specimen.render.layer import Layer, inked
from specimen.template.parameters import BarcodeParameters


def draw_barcode(box: Box, style: BarcodeParameters, seed: int) -> Layer:
    columns, rows = max(1, box.width // style.module), max(1, box.height // (3 * style.module))
    bars = stream(seed, "barcode").random((rows, columns)) < 0.5
    # Random bars now and then spell a linear code. A bar wider than any symbology allows, every few
    # modules, leaves no stretch long enough for one.
    for row, start in enumerate(stream(seed, "breaks").integers(0, 28, rows)):
        bars[row, (np.arange(columns) + start) % 28 < 10] = True
    size = columns * style.module, min(box.height, rows * 3 * style.module)
    coverage = cv2.resize(bars.astype(np.uint8) * 255, size, interpolation=cv2.INTER_NEAREST)
    return inked(coverage, box.x + style.offset_x, box.y + style.offset_y, style.ink, style.softness)
