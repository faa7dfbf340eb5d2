"""The built-in guides, for samples of both classes when the user names no detector.

Each measures one trace of forging in every text field, and scores a card by the field that is least like the
genuine samples'. They need no network. None is a member of the panel that measures validity.
"""

from collections.abc import Callable, Generator, Iterable, Sequence
from functools import lru_cache

import cv2
import numpy as np

from specimen.core.alignment import rectify
from specimen.core.geometry import Array, Box
from specimen.core.pixels import blur, grey
from specimen.detectors import Detector, Outcome, Probe, Record
from specimen.detectors.interface import StreamingDetector
from specimen.detectors.transforms import decode
from specimen.evaluation.statistics.metrics import choose_threshold, measure
from specimen.scenes.card import find_card
from specimen.template.spec import LineField, Side
from specimen.template.template import Template
from specimen.tuning.artwork import artwork_of
from specimen.tuning.fits.forger import LEAST
from specimen.tuning.ledger import digest
from specimen.tuning.samples import Sample

TRACES = {"ink": 0.02, "stems": 0.08, "edges": 0.01, "slant": 0.02, "foot": 0.7, "height": 0.7, "paper": 0.15}
"""Each with the least spread that it has on genuine cards, however alike the samples are."""
_USUAL = 2
"""Spreads within which a trace hardly moves a score."""
_LEAST_AUC = 0.6
_REMEMBERED = 32
Measured = tuple[Side, Array]
"""The side that an image shows, and its traces: a row for each field, and a column for each trace."""


def built_in_guides(samples: Sequence[Sample], template: Template) -> list[Detector]:
    """Those that tell these samples' classes apart; none if either class has too few."""
    samples = [sample for sample in samples if _boxes(template, sample.side)]
    attack = np.array([bool(sample.attack) for sample in samples], bool)
    if min(attack.sum(), (~attack).sum()) < LEAST:
        return []
    sides = sorted({sample.side for sample in samples if not sample.attack})

    @lru_cache(_REMEMBERED)  # the guides are asked in turn about the same images
    def measured(file: bytes) -> Measured | None:
        return None if (pixels := decode(file)) is None else _measured(pixels, template, sides)

    seen = [measured(sample.item.path.read_bytes()) for sample in samples]
    genuine = [one for one, forged in zip(seen, attack, strict=True) if one and not forged]
    usual = {side: _usual([traces for own, traces in genuine if own == side]) for side, _ in genuine}
    guides: list[Detector] = []
    for place, name in enumerate(TRACES):

        def score(one: Measured | None, place: int = place) -> float:
            if one is None or one[0] not in usual:
                return np.nan
            middle, spread = usual[one[0]]
            off = (one[1] - middle) / spread
            off[:, -1].clip(0, out=off[:, -1])  # paper that is more like the blank's is no trace
            return float(np.log(np.hypot(_USUAL, np.abs(off[:, place]).max())))

        scores = np.array([score(one) for one in seen])
        plain = scores.clip(np.log(np.hypot(_USUAL, 1)))  # within one spread lies only compression
        known = ~np.isnan(scores)
        if len(set(attack[known])) == 2 and measure(plain[known], attack[known]).auc >= _LEAST_AUC:
            version = digest(scores.tobytes())[:16]
            guides.append(_Guide(name, version, choose_threshold(scores, attack), measured, score))
    return guides


def sees_faces(guide: Detector) -> bool:
    return not isinstance(guide, _Guide)


class _Guide(StreamingDetector):
    def __init__(
        self,
        trace: str,
        version: str,
        threshold: float,
        measured: Callable[[bytes], Measured | None],
        score: Callable[[Measured | None], float],
    ) -> None:
        record = Record(kind="callable", higher_means="attack", threshold=threshold)
        super().__init__(f"built-in {trace}", f"built-in {trace}@{version}", record)
        self._measured, self._score = measured, score

    def stream(self, probes: Iterable[Probe]) -> Generator[Outcome, None, None]:
        return (self._outcome(self._score(self._measured(probe.data))) for probe in probes)


def _usual(cards: Sequence[Array]) -> tuple[Array, Array]:
    """Each field's median, and a spread that leans on the other fields', since the cards are few."""
    middle, spread = np.median(cards, axis=0), np.std(cards, axis=0)
    return middle, np.sqrt((spread**2 + np.median(spread, axis=0) ** 2) / 2 + np.square([*TRACES.values()]))


def _boxes(template: Template, side: Side) -> list[Box]:
    card = Box(0, 0, *template.size)
    return [f.box.intersection(card) for f in template.fields_on(side).values() if isinstance(f, LineField)]


def _measured(pixels: Array, template: Template, sides: Sequence[Side]) -> Measured | None:
    quad, image = find_card(pixels), grey(pixels)
    for side in sides:
        artwork = artwork_of(template, side)
        plain = len(sides) == 1 and image.shape == artwork.grey.shape  # it is the card, as it is
        if (homography := np.eye(3) if plain else artwork.locate(pixels, quad)) is not None:
            card = rectify(image, homography, artwork.card)
            return side, np.array(
                [_traces(card[b.slices], artwork.grey[b.slices]) for b in _boxes(template, side)]
            )
    return None


def _traces(shown: Array, blank: Array) -> Array:
    """In the order of TRACES. A slight blur keeps compression out of them."""
    seen, paper = (blur(levels.astype(np.float32) + 16, 0.7) for levels in (shown, blank))
    ratio = seen / paper
    change = ratio / np.median(ratio[::2, ::2]) - 1
    size = np.abs(change)
    marked = size[size >= 0.4 * size.max()]
    depth = float(np.quantile(marked, 0.9)) + 1e-6
    cover = np.clip(2 * size / depth - 0.5, 0, 1)
    across, down = (cv2.Sobel(cover, -1, *order, scale=1 / 8) for order in ((1, 0), (0, 1)))
    energy, outline = (
        np.vdot(across, across) + np.vdot(down, down) + 1e-6,
        cv2.magnitude(across, down).sum() + 1e-6,
    )
    rows = np.concatenate([[0], cover.sum(axis=1).cumsum()])
    top, foot = np.interp(rows[-1] * np.array([0.05, 0.95]), rows, np.arange(len(rows)))
    # Erasing smooths the paper beside the strokes, or leaves blots in it.
    ink = (cover > 0).astype(np.uint8)
    beside = cv2.dilate(ink, np.ones((17, 17), np.uint8)) > cv2.dilate(ink, np.ones((7, 7), np.uint8))
    blots = np.log(size[beside].mean() + 0.005) if beside.any() else 0
    stems, slant = 2 * cover.sum() / outline, np.vdot(across, down) / energy
    return np.array([depth, stems, energy / outline, slant, foot, foot - top, blots])
