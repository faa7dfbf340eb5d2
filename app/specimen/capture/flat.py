"""The template view: the flat card alone, as whatever made the picture left it."""

from dataclasses import dataclass

import cv2
import numpy as np

from specimen.capture.noise import grain
from specimen.capture.subject import Picture
from specimen.core.distributions import uniform
from specimen.core.geometry import frame
from specimen.core.parameters import number
from specimen.core.pixels import blur, three
from specimen.render.document import Document


@dataclass(frozen=True)
class FlatParameters:
    blur: float = number(0, 0, 1.6, "px", "Gaussian blur of the whole card")
    noise: float = number(0, 0, 12, "levels", "Standard deviation of noise")
    # Cards of one template are otherwise so alike that the detail an attack removes shows in the file's size.
    brightness: float = number(uniform(0.92, 1.0), 0.7, 1.3, "×", "Gain; it varies so that file sizes do")
    red: float = number(1, 0.7, 1.3, "×", "Gain of the red channel")
    green: float = number(1, 0.7, 1.3, "×", "Gain of the green channel")
    blue: float = number(1, 0.7, 1.3, "×", "Gain of the blue channel")


def flat(document: Document, settings: FlatParameters, seed: int) -> Picture:
    """Leaves the document's own pixels as they are, for the other views."""
    # The same limit as a scan's, for a template so small that its legend is a few pixels high.
    sigma = round(min(settings.blur, max(0.0, document.legends[0].capitals - 5) / 8), 3)
    pixels = blur(document.pixels, sigma)
    if (gains := (settings.red, settings.green, settings.blue)) != (1, 1, 1):
        pixels = cv2.transform(pixels, np.diag(gains) * settings.brightness)
    elif settings.brightness != 1:
        pixels = cv2.convertScaleAbs(pixels, alpha=settings.brightness)
    if settings.noise:
        rng = np.random.Generator(np.random.SFC64(seed))
        speckle = grain(rng, frame(pixels).size, settings.noise).view(np.uint8) ^ 128
        pixels = cv2.addWeighted(pixels, 1, three(speckle), 1, -128)
    return Picture(
        pixels, np.eye(3), document.template.dpi, applied={"blur": sigma}, light=settings.brightness
    )
