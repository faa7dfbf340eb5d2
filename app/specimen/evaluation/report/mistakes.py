"""A detector's worst errors, and their pictures. Only a generated batch may be passed here."""

from dataclasses import dataclass

import cv2
import numpy as np

from specimen.core.geometry import Array, bounds, frame
from specimen.core.pages import picture_uri
from specimen.datasets import Item, Notes
from specimen.detectors import Detector, probe_of
from specimen.detectors.transforms import decode
from specimen.evaluation.results import Mistake
from specimen.evaluation.scores.truth import Truth
from specimen.evaluation.statistics.performance import Judged

SHOWN = 4
"""Of each class."""
_OUTLINE = (213, 94, 0)
_MOST_COVER = 0.55  # the legend stays legible under the map


@dataclass(frozen=True)
class Picture:
    image: str
    activation: str | None


def worst_errors(judged: Judged, truth: Truth) -> list[Mistake]:
    """The bona fides that looked most like attacks, then the attacks that looked least like one."""
    assert truth.names
    scores, given = judged.answers.scores, judged.answers.as_given
    erred = judged.wrong & ~np.isnan(scores)
    worst: list[int] = []
    for members, sign in ((~truth.attack, -1), (truth.attack, 1)):
        rows = np.flatnonzero(erred & members)
        worst += rows[np.argsort(sign * scores[rows], kind="stable")[:SHOWN]].tolist()
    return [Mistake(file_name=truth.names.text(i), attack=truth.kinds.text(i), score=given[i]) for i in worst]


def picture_of(item: Item, detector: Detector | None) -> Picture | None:
    """The document with its tampered fields outlined; None if the file cannot be read."""
    probe, notes = probe_of(item), item.notes()
    if (pixels := decode(probe.data)) is None:
        return None
    heat = detector.activation_map(probe) if detector else None
    return Picture(_shown(pixels, notes), None if heat is None else _shown(_under(pixels, heat), notes))


def _under(pixels: Array, heat: Array) -> Array:
    heat = cv2.resize(heat, frame(pixels).size).clip(0, 1)
    colours = cv2.applyColorMap((heat * 255).astype(np.uint8), cv2.COLORMAP_TURBO)[..., ::-1]
    cover = _MOST_COVER * np.sqrt(heat)[..., None]
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)[..., None]
    return (grey * (1 - cover) + colours * cover).astype(np.uint8)


def _shown(pixels: Array, notes: Notes) -> str:
    whole, pixels = frame(pixels), pixels.copy()
    card = whole if notes.document_quad is None else bounds(notes.document_quad)
    quads = [
        notes.fields[name].quad.round().astype(np.int32) for name in notes.tampered if name in notes.fields
    ]
    cv2.polylines(pixels, quads, True, _OUTLINE, max(2, card.width // 200), cv2.LINE_AA)
    return picture_uri(pixels[card.padded(card.width // 20).intersection(whole).slices])
