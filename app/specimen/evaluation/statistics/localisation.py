"""How well heat maps show where a document was tampered with."""

import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

import cv2
import numpy as np

from specimen.core.errors import InputError
from specimen.core.files import read_limited
from specimen.core.geometry import Array, bounds, frame
from specimen.core.images import read_rgb
from specimen.core.progress import Progress
from specimen.datasets import Item
from specimen.datasets.model import Notes
from specimen.detectors.heat_maps import file_names, heat_of
from specimen.evaluation.results import Localisation, Located
from specimen.evaluation.statistics.bootstrap import Resampler

_MAX_BYTES = 256 * 2**20
_SURE = 128
_FIGURES = ("f1", "iou", "auc", "right_field")
_SHIFT = 4


def localisation_of(
    maps: Path, items: Sequence[Item], people: Array, resamples: int, seed: int, progress: Progress | None
) -> Localisation:
    """Each figure is taken for each tampered image, and averaged. An image without a map has an empty one."""
    rows, found, flagged, missing, highest = [], [], [], 0, 0
    with _reader(maps) as read:
        for row, (item, name) in enumerate(zip(items, file_names(items), strict=True)):
            notes, file = item.notes(), read(name.lower())
            if progress:
                progress(row + 1, len(items))
            if not (notes.changes or (item.label == "bona_fide" and file)):
                continue  # a print or a screen has no place to find
            if (heat := np.zeros((1, 1)) if file is None else heat_of(file)) is None:
                raise InputError(f"the heat map {name} should be a grey PNG, 255 where it is surely tampered")
            levels = cv2.convertScaleAbs(heat, alpha=255)
            missing, highest = missing + (file is None), max(highest, int(levels.max()))
            if notes.changes:
                mask = _mask(item, notes)
                found.append(_compared(cv2.resize(levels, frame(mask).size), mask, notes))
                rows.append(row)
            else:
                flagged.append((row, levels.max() >= _SURE))
    if not rows:
        raise InputError("heat maps are judged on tampered images, and the batch has none")
    if missing == len(rows):
        raise InputError(f"{maps.name} has no map of a tampered image, such as {file_names(items)[rows[0]]}")
    if highest == 1:
        raise InputError("the heat maps hold only 0 and 1; scale them so that 255 is surely tampered")

    def located(chosen: Array) -> Located:
        own, resampler = values[chosen], Resampler(_numbered(people[rows][chosen]), resamples, seed)
        figures = dict(zip(_FIGURES, own.mean(axis=0).tolist(), strict=True))
        intervals = {name: resampler.mean(own[:, place]) for place, name in enumerate(_FIGURES)}
        intervals["right_field"] = resampler.share(np.arange(len(own)), own[:, -1] > 0).interval
        return Located(images=len(own), intervals=intervals, **figures)

    values, kinds = np.array(found), np.array([items[row].attack for row in rows])
    marked = np.zeros(len(items), bool)
    marked[[row for row, alarm in flagged if alarm]] = True
    genuine = np.array([row for row, _ in flagged], int)
    return Localisation(
        **dict(located(np.ones(len(rows), bool))),
        kinds={kind: located(kinds == kind) for kind in sorted(set(kinds.tolist()))},
        false_alarms=Resampler(people, resamples, seed).share(genuine, marked) if flagged else None,
        missing=missing,
    )


def _numbered(people: Array) -> Array:
    return np.unique(people, return_inverse=True)[1]


@contextmanager
def _reader(maps: Path) -> Iterator[Callable[[str], bytes | None]]:
    """Finds a map by its name in any letter case, however deep it lies in the folder or the zip."""
    if maps.is_dir():
        files = {path.name.lower(): path for path in maps.rglob("*") if path.is_file()}
        yield lambda name: read_limited(files[name], _MAX_BYTES) if name in files else None
    elif zipfile.is_zipfile(maps):
        with zipfile.ZipFile(maps) as archive:
            small = (entry for entry in archive.infolist() if entry.file_size <= _MAX_BYTES)
            entries = {PurePosixPath(entry.filename).name.lower(): entry for entry in small}
            yield lambda name: archive.read(entries[name]) if name in entries else None
    else:
        raise InputError(f"{maps} is not a folder of heat maps")


def _mask(item: Item, notes: Notes) -> Array:
    """The batch's own tamper mask if it has one; else the same from the annotation's quads."""
    name = PurePosixPath(str(item.columns.get("tamper_mask_file_name", ""))).name
    if name and (path := item.path.with_name(name)).is_file():
        return read_rgb(path)[..., 0] // 255
    mask = np.zeros(notes.size[::-1], np.uint8)
    for quads, value in ((notes.changes, 1), (notes.covers, 0)):
        for quad in quads:
            _fill(mask, quad, value)
    return mask


def _fill(mask: Array, quad: Array, value: int) -> None:
    """A quad's corners are pixels' edges, and OpenCV fills through their centres, ends included."""
    inwards = np.sign(quad.mean(axis=0) - quad) / 2
    cv2.fillPoly(mask, [np.rint((quad + inwards - 0.5) * 2**_SHIFT).astype(np.int32)], value, shift=_SHIFT)


def _compared(levels: Array, mask: Array, notes: Notes) -> tuple[float, ...]:
    every, inside = (
        cv2.calcHist([levels], [0], one, [256], [0, 256]).ravel().astype(float) for one in (None, mask)
    )
    outside = every - inside
    hits, wrong = inside[_SURE:].sum(), outside[_SURE:].sum() + inside[:_SURE].sum()
    auc = inside @ (outside.cumsum() - outside / 2) / max(inside.sum() * outside.sum(), 1)
    heats = {name: _mean_within(levels, field.quad) for name, field in notes.fields.items()}
    hottest = [name for name, heat in heats.items() if heat == max(heats.values()) > 0]
    right = bool(hottest) and set(hottest) <= set(notes.tampered)
    return 2 * hits / max(2 * hits + wrong, 1), hits / max(hits + wrong, 1), auc, right


def _mean_within(levels: Array, quad: Array) -> float:
    box = bounds(quad).intersection(frame(levels))
    if box.width <= 0 or box.height <= 0:
        return 0
    _fill(within := np.zeros((box.height, box.width), np.uint8), quad - (box.x, box.y), 1)
    return round(cv2.mean(levels[box.slices], within)[0], 3)
