"""Chooses the samples to import, finds their card's size, and lines them up."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import cv2
import numpy as np

from specimen.capture.views import VIEWS
from specimen.core.alignment import Design, cropped, is_whole, rectify, snapped
from specimen.core.errors import InputError, TooLargeError, hint
from specimen.core.geometry import Array, Box, Size, between, bounds, frame, project
from specimen.core.images import read_rgb
from specimen.datasets import Dataset, Item, Region
from specimen.importer.field_names import bare, gathered, kind_of
from specimen.importer.orientation import upside_down
from specimen.scenes.quads import proportions, side_lengths
from specimen.template.checks import MIN_DPI
from specimen.template.spec import Side

MAX_SAMPLES = 10_000
MAX_FIELDS = 45
"""On one side."""
MAX_PICTURES = 48
"""Of one side, for its blank."""
_MAX_SIDE, _LEAST_SIDE = 2400, 300
_PIXEL_BUDGET = 60_000_000
_FORMATS_MM = ((85.6, 53.98), (125.0, 88.0))  # ID-1 and ID-3 of ISO/IEC 7810; ID-2 has the shape of ID-3

Millimetres = tuple[float, float]


@dataclass(frozen=True)
class Sample:
    number: int
    """Its place among the genuine images. Messages give this, since a file's name may be a person's."""
    item: Item = field(repr=False)
    corners: Array | None
    regions: dict[str, Region]
    document: str = field(default="", repr=False)
    """The same for both sides of one document, where the data says which those are."""

    @cached_property
    def values(self) -> dict[str, str]:
        texts = ((name, region) for name, region in self.regions.items() if region.value)
        return {name: region.value for name, region in texts if kind_of(name, [region]) in ("text", "mrz")}


@dataclass(frozen=True)
class Card:
    """A sample in the template's frame."""

    pixels: Array = field(repr=False)
    boxes: dict[str, Box]
    """By annotated name."""
    values: dict[str, str] = field(repr=False)
    exact: bool
    """Whether its pixels are the file's own."""


@dataclass(frozen=True)
class Format:
    size: Size
    size_mm: Millimetres


def side_of(item: Item) -> Side:
    return "back" if str(item.columns.get("side", "")).strip().lower() == "back" else "front"


def choose_samples(
    dataset: Dataset, only: str | None, remark: Callable[[str], None]
) -> dict[Side, list[Sample]]:
    """The annotated genuine images of each side, one for each document, with the flattest views first."""
    items = [item for item in dataset.items if item.label != "attack"]
    designs = {str(item.columns["template"]) for item in items if "template" in item.columns}
    if only is not None and only not in designs:
        raise InputError(f"the samples have no design '{only[:80]}'; {hint(only, designs)}")
    if only is None and len(designs) > 1:
        raise InputError(
            f"the samples show several designs; name one with --only: {', '.join(sorted(designs))}"
        )
    numbered = [pair for pair in enumerate(items, 1) if only in (None, pair[1].columns.get("template"))]
    if len(numbered) > MAX_SAMPLES:
        raise TooLargeError(f"there are more than {MAX_SAMPLES:,} samples; 40 are plenty")
    sides: dict[Side, dict[frozenset[str], Sample]] = {"front": {}, "back": {}}
    subjects: Counter[tuple[Side, str]] = Counter()
    spellings: dict[str, str] = {}
    unmarked = 0
    for number, item in sorted(numbered, key=lambda pair: _view_rank(pair[1])):
        notes = item.notes()
        regions = {
            spellings.setdefault(bare(name), name): one for name, one in gathered(notes.fields).items()
        }
        sample = Sample(number, item, notes.document_quad, regions)
        shown, seen = frozenset(map(str.casefold, sample.values.values())), sides[side_of(item)]
        if not shown:
            unmarked += 1
        elif shown not in seen:
            subject = side_of(item), str(item.columns.get("subject", number))
            subjects[subject] += 1
            seen[shown] = replace(sample, document=f"{subject[1]}/{subjects[subject]}")
    if len(sides["front"]) < 2:
        raise InputError(
            "a template needs genuine samples of at least 2 different documents, with a box and a value for "
            f"each field of the front (VIA or COCO); found {len(sides['front'])}"
            + (", and the boxes have no attribute `value`" if spellings and unmarked == len(numbered) else "")
        )
    if unmarked:
        remark(f"{unmarked} genuine images have no boxes with values, and are left out")
    if len(sides["back"]) == 1:
        remark("the back is left out: it needs samples of at least 2 different documents")
    chosen = {side: list(seen.values()) for side, seen in sides.items() if len(seen) >= 2}
    for side, samples in chosen.items():
        if len({name for sample in samples for name in sample.regions}) > MAX_FIELDS:
            raise TooLargeError(
                f"the {side} has over {MAX_FIELDS} field names; name a field alike in every sample"
            )
    return chosen


def _view_rank(item: Item) -> int:
    view = item.columns.get("view")
    return list(VIEWS).index(str(view)) if view in VIEWS else 0


def pictured(samples: Sequence[Sample]) -> list[Sample]:
    """Those that the blank is made of: a worse view would only blur it."""
    worst = _view_rank(samples[1].item)
    return [sample for sample in samples if _view_rank(sample.item) <= worst][:MAX_PICTURES]


def card_format(samples: Sequence[Sample], size_mm: Millimetres | None) -> Format:
    """The samples' own resolution, and the standard format of their shape, unless `size_mm` is given."""
    lengths, shapes, flat = [], [], []
    for sample in pictured(samples)[:7]:
        pixels = _read(sample)
        corners = _corners(sample, pixels)
        sides = side_lengths(corners)
        lengths.append((sides[0] + sides[2]) / 2)
        shapes.append(proportions(corners, frame(pixels).size)[0])
        if np.array_equal(corners, bounds(corners).quad):
            flat.append(bounds(corners).size)
    shape = float(np.nanmedian(shapes))
    size = Counter(flat).most_common(1)[0][0] if len(flat) > len(lengths) / 2 else None
    if size_mm is None:
        size_mm = _standard(size[0] / size[1], 0.019) if size else _standard(shape, 0.05)
    elif abs(size_mm[0] / size_mm[1] / shape - 1) > 0.1:
        raise InputError(f"the size in mm has other proportions than the samples, which are {shape:.2f} to 1")
    aspect = size_mm[0] / size_mm[1]
    width = size[0] if size else float(np.quantile(lengths, 0.75))
    if max(width, width / aspect) < _LEAST_SIDE:
        raise InputError(f"the cards are too small to import; their long side needs {_LEAST_SIDE} pixels")
    kept = round(min(max(width, MIN_DPI * size_mm[0] / 25.4 + 1), _MAX_SIDE * min(1, aspect)))
    if not size or kept != size[0] or abs(size[0] / size[1] / aspect - 1) > 0.019:
        size = kept, round(kept / aspect)
    return Format(size, size_mm)


def _standard(shape: float, tolerance: float) -> Millimetres:
    if not 0.62 <= shape <= 2.8:
        raise InputError("the samples do not have a document's shape; mark its corners as a polygon doc_quad")
    formats = [*_FORMATS_MM, *((height, width) for width, height in _FORMATS_MM)]
    near = (one for one in formats if abs(one[0] / one[1] / shape - 1) < tolerance)
    long = _FORMATS_MM[0][0]
    return next(near, (long, round(long / shape, 2)) if shape > 1 else (round(long * shape, 2), long))


def line_up(
    samples: Sequence[Sample], size: Size, remark: Callable[[str], None], step: Callable[[], None]
) -> list[Card]:
    card = Box(0, 0, *size)
    samples = pictured(samples)[: _PIXEL_BUDGET // (card.width * card.height)]
    parts = []
    for sample in samples:
        pixels = _read(sample)
        corners = _corners(sample, pixels)
        part, change = cropped(pixels, corners, size)
        regions = {name: replace(one, quad=project(change, one.quad)) for name, one in sample.regions.items()}
        parts.append((replace(sample, corners=project(change, corners), regions=regions), part))
        step()
    found: list[Array | None] = []
    for attempt in _attempts(parts, card):  # the first choice of reference may itself be the odd one out
        found = max(found, attempt, key=_count)
        if _count(found) > len(parts) / 2:
            break
    if _count(found) < 2:
        raise InputError("the samples do not show the same design; check their corners, and their sides")
    if odd := [str(sample.number) for sample, one in zip(samples, found, strict=True) if one is None]:
        remark(f"left out, as the artwork does not match the others': genuine image {', '.join(odd)}")
    placed = [
        (sample, part, one) for (sample, part), one in zip(parts, found, strict=True) if one is not None
    ]
    # Every sample's corners are a little off; together they say where the card's edges are.
    edges = np.median(
        [_nearest(project(np.linalg.inv(one), _known(s.corners)), card) for s, _, one in placed], axis=0
    )
    whole = sum(is_whole(one) for _, _, one in placed) > len(placed) / 2
    centring = np.eye(3) if whole else between(card.quad, edges)
    return [_card(sample, part, snapped(one @ centring, card), card) for sample, part, one in placed]


def _attempts(parts: Sequence[tuple[Sample, Array]], card: Box) -> Iterator[list[Array | None]]:
    for sample, pixels in sorted(parts, key=lambda part: -_share_seen(*part))[:3]:
        own = snapped(between(card.quad, _known(sample.corners)), card)
        first = _card(sample, pixels, own, card)
        if upside_down(
            first.pixels, [(first.boxes[n], v) for n, v in first.values.items() if n in first.boxes]
        ):
            own = snapped(between(card.quad, np.roll(_known(sample.corners), 2, axis=0)), card)
            first = _card(sample, pixels, own, card)
        reference = Design(first.pixels, first.boxes.values())
        yield [
            own if other is sample else reference.locate(its, _known(other.corners)) for other, its in parts
        ]


def _count(found: Sequence[Array | None]) -> int:
    return sum(one is not None for one in found)


def _known(corners: Array | None) -> Array:
    assert corners is not None
    return corners


def _nearest(corners: Array, card: Box) -> Array:
    return min((np.roll(corners, turns, 0) for turns in range(4)), key=lambda c: np.abs(c - card.quad).sum())


def _share_seen(sample: Sample, pixels: Array) -> float:
    corners = _known(sample.corners).astype(np.float32)
    seen = cv2.intersectConvexConvex(corners, frame(pixels).quad.astype(np.float32))[0]
    return round(seen / cv2.contourArea(corners), 2)


def _card(sample: Sample, pixels: Array, homography: Array, card: Box) -> Card:
    boxes = {
        name: bounds(project(np.linalg.inv(homography), region.quad).round(2).clip(0, card.size))
        for name, region in sample.regions.items()
    }
    boxes = {name: box for name, box in boxes.items() if min(box.size) >= 3}
    return Card(
        rectify(pixels, homography, card, cv2.INTER_CUBIC), boxes, sample.values, is_whole(homography)
    )


def _read(sample: Sample) -> Array:
    try:
        return read_rgb(sample.item.path)
    except InputError as error:
        message = error.message.replace(sample.item.path.name, f"genuine image {sample.number}")
        raise type(error)(message) from None


def _corners(sample: Sample, pixels: Array) -> Array:
    """Clockwise, and starting so that the lines of text run across."""
    picture = frame(pixels)
    corners = picture.quad if sample.corners is None else sample.corners
    if cv2.contourArea(corners.astype(np.float32), oriented=True) < 0:
        corners = corners[[0, 3, 2, 1]]
    sound = cv2.isContourConvex(corners.astype(np.float32)) and side_lengths(corners).min() >= 20
    if (
        not sound
        or np.abs(corners).max() > 3 * max(picture.size)
        or bounds(corners).intersection(picture).empty
    ):
        raise InputError(f"the corners of genuine image {sample.number} do not go round a card in the image")
    marked = np.ptp(np.vstack([region.quad for region in sample.regions.values()]), axis=0)
    if (
        sample.corners is None
        and side_of(sample.item) == "front"
        and (marked < 0.45 * np.array(picture.size)).all()
    ):
        raise InputError(
            f"genuine image {sample.number} seems to show more than the document; crop it, or mark the "
            "document's corners as a polygon named doc_quad"
        )
    upright = between(corners, Box(0, 0, *side_lengths(corners)[:2].astype(int).tolist()).quad)
    lines = [sample.regions[name].quad for name, value in sample.values.items() if len(value) > 3]
    across, down = sum((np.ptp(project(upright, quad), axis=0) for quad in lines), np.zeros(2))
    return corners if across >= down else np.roll(corners, 1 if corners[0, 0] > corners[3, 0] else -1, axis=0)
