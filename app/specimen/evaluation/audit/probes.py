"""The probes that try to tell the classes apart, and the traits that each may see."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata

from specimen.attacks.registry import BUILT_IN, Tampering
from specimen.core.geometry import Array
from specimen.core.randomness import stream
from specimen.core.splits import split_named
from specimen.datasets import Dataset, Item
from specimen.datasets.labels import class_named
from specimen.datasets.paths import stem, suffix
from specimen.evaluation.audit.pixels import HUES
from specimen.evaluation.audit.separation import Trait, category, numbered
from specimen.evaluation.audit.survey import Reading

_RECAPTURE = re.compile(
    r"print|screen|replay|display|paper|photoc|cop(y|ies)$|monitor|phone|tablet|recapt|laminat|pvc|plastic"
    r"|composite|inkjet|laser|physical",
    re.IGNORECASE,
)
_PERIODS = (2, 3, 4, 5, 6, 7, 8, 10)
_MOST_WORDS = 16
_SAVE_ALIKE = "Save both classes with one program and the same settings"


@dataclass(frozen=True)
class Probe:
    name: str
    traits: Sequence[Trait]
    advice: str
    least_auc: float = 0.52
    """Below this a difference is no shortcut, however sure it is."""
    for_copies: Sequence[Trait] | None = None
    """In place of `traits` for prints and screens, where those would see the attack itself."""
    why_copies_differ: str = ""
    known: Array | None = None
    """The images that the traits are known for, if not all."""
    why_skipped: str = ""


def is_copy(attack: str, data: Dataset) -> bool:
    """Whether the attack puts a print or a screen before the camera. A batch's added kinds all do."""
    if data.layout == "batch":
        return not all(isinstance(BUILT_IN.get(kind), Tampering) for kind in attack.split("+"))
    return any(_RECAPTURE.search(kind) for kind in attack.split("+"))


def probes(data: Dataset, readings: Sequence[Reading], people: Array) -> list[Probe]:
    items = [reading.item for reading in readings]
    listed = data.layout in ("batch", "csv")
    return [
        *_of_headers(readings),
        _history(readings),
        _file_size(readings),
        Probe(
            "names", _names(items, listed), "Name the files at random, or number them after a shuffle", 0.55
        ),
        Probe(
            "order",
            _order(items, people) if listed else (),
            "Shuffle the rows",
            0.6,
            why_skipped="no table gives the images an order",
        ),
        _of_columns("view", items, ("view", "side", "device"), "Capture both classes in the same ways"),
        _of_columns("template", items, ("template",), "Use each template for both classes, in equal shares"),
        _of_columns(
            "casting",
            items,
            ("portrait", "scene", "sex", "age", "group"),
            "Draw people, portraits and scenes for both classes from one pool",
        ),
        _background(readings),
    ]


def _of_headers(readings: Sequence[Reading]) -> list[Probe]:
    def each(name: str, key: str, shown: bool = False) -> Trait:
        return category(name, (getattr(reading.header, key) for reading in readings), shown=shown)

    def measured(name: str, measure: Callable[[Reading], float]) -> Trait:
        return Trait(name, np.array([measure(reading) for reading in readings], float))

    endings = (name[-len(suffix(name)) :] for name in (reading.item.file_name for reading in readings))
    formats = each("format", "format", True), each("colour mode", "mode", True)
    headers = (
        each("set of metadata fields", "keys"),
        each("camera, software or orientation in the EXIF", "device"),
        each("comment or XMP", "text"),
        each("colour profile", "profile"),
        each("stated resolution", "resolution"),
        each("data after the image's end", "trailer"),
        measured("length of the metadata", lambda reading: reading.header.metadata_bytes),
    )
    tables = (
        each("compression", "compression", True),
        each("JPEG coding", "coding", True),
        each("quantisation table", "tables"),
    )
    sizes = (
        category("size in pixels", (f"{r.header.width}×{r.header.height}" for r in readings), shown=True),
        measured("number of pixels", lambda reading: reading.header.width * reading.header.height),
        measured("shape of the image", lambda reading: reading.header.width / reading.header.height),
    )
    return [
        Probe(
            "format", (*formats, category("suffix", endings, shown=True)), "Save both classes in one format"
        ),
        Probe("headers", headers, "Strip the metadata of both classes"),
        Probe("jpeg-tables", tables, f"{_SAVE_ALIKE}, from originals with the same compression history"),
        Probe("pixel-size", sizes, "Capture and crop both classes at the same sizes"),
    ]


def _history(readings: Sequence[Reading]) -> Probe:
    saved = np.array([bool(reading.saved_before) for reading in readings], int)
    return Probe(
        "compression-history",
        [Trait("trace of an earlier JPEG save", saved, ("absent", "present"))],
        "Give the bona fide images the same saves as the attacks",
        0.55,
        known=np.array([reading.saved_before is not None for reading in readings]),
    )


def _file_size(readings: Sequence[Reading]) -> Probe:
    # A scan's size would drown a difference among cards.
    sorts = [tuple(r.item.columns.get(key) for key in ("view", "side", "template")) for r in readings]
    sizes = _ranks_within(np.array([reading.size for reading in readings], float), sorts)
    return Probe(
        "file-size",
        [Trait("file size", sizes)],
        _SAVE_ALIKE,
        0.6,
        for_copies=(),
        why_copies_differ="the texture of a print or a screen changes the file size",
    )


def _names(items: Sequence[Item], listed: bool) -> list[Trait]:
    """Folders count only where a table gives the labels: elsewhere they are the labels."""
    stems = [_without_split(stem(item.file_name)) for item in items]
    splits = [item.split for item in items]
    numbers = [[int(digits[-15:]) for digits in re.findall("[0-9]+", name)] or [0] for name in stems]
    last = np.array([found[-1] for found in numbers])
    words = [set(re.findall(r"[^\W\d_]+", name)) for name in stems]
    common = Counter(word for found in words for word in sorted(found)).most_common(_MOST_WORDS)
    traits = [
        Trait(
            f"word '{word}' in the name" if class_named(word) else "wording of the name",
            np.array([word in found for found in words], int),
            ("absent", "present") if class_named(word) else None,
        )
        for word, count in common
        if count > 2
    ]
    patterns = (re.sub("[0-9]+", "0", re.sub(r"[^\W\d_]+", "a", name)) for name in stems)
    traits += [
        category("pattern of the name", patterns),
        category("length of the name", map(len, stems)),
        Trait(
            "alphabetical place of the name", _ranks_within(np.unique(stems, return_inverse=True)[1], splits)
        ),
        Trait("number in the name", _ranks_within(last, splits)),
        *(Trait("number in the name", last % period) for period in (2, 3, 4, 10)),
    ]
    if listed:  # numbered folders only follow the order
        folders = (_without_split(item.file_name.rpartition("/")[0]) for item in items)
        traits.append(category("folder", (re.sub("[0-9]{3,}", "", folder) for folder in folders)))
    return traits


def _without_split(name: str) -> str:
    """Splits may differ in their share of attacks without that being a shortcut in any of them."""
    return re.sub("[A-Za-z]{3,}", lambda word: "" if split_named(word[0]) else word[0], name)


def _order(items: Sequence[Item], people: Array) -> list[Trait]:
    places = np.arange(len(items))
    attack = np.array([item.label == "attack" for item in items], int)
    first_of_person = np.maximum.accumulate(places * (np.diff(people, prepend=-1) != 0))
    return [
        Trait("place in the table", _ranks_within(places, [item.split for item in items])),
        Trait("class of the row before", attack[first_of_person - 1], ("bona fide", "attack")),
        *(Trait(f"place in each {period} rows", places % period) for period in _PERIODS),
    ]


def _of_columns(name: str, items: Sequence[Item], columns: Sequence[str], advice: str) -> Probe:
    traits = []
    for column in columns:
        cells = [item.columns.get(column, "") for item in items]
        if all(isinstance(cell, int | float) for cell in cells):
            traits.append(Trait(column, np.array(cells, float)))
        elif any(cells):
            traits.append(category(column, (cell or "empty" for cell in cells), shown=name != "casting"))
    return Probe(name, traits, advice, 0.55, why_skipped=f"there is no such column: {', '.join(columns)}")


def _background(readings: Sequence[Reading]) -> Probe:
    tones = np.array([reading.background.tones for reading in readings])
    # A grey level or so is what JPEG spills from the document, and must not sort the images.
    tones = (tones + stream(0, "audit dither").normal(0, 1, tones.shape)) * (np.ptp(tones, axis=0) > 2)
    names = ("brightness", "colour", "colour", "contrast", "texture")
    # A sheet or a screen can hide a colour of the scene, but adds none.
    colours = np.array([reading.background.colours for reading in readings], int)
    return Probe(
        "background",
        [Trait(f"background's {name}", values) for name, values in zip(names, tones.T, strict=True)],
        "Capture both classes on the same backgrounds",
        0.6,
        for_copies=[
            Trait("background", values, (f"not {hue}", hue), only_in_attacks=True)
            for hue, values in zip(HUES, colours.T, strict=True)
        ],
        why_copies_differ="a sheet or a screen hides the scene",
    )


def _ranks_within(values: Array, sorts: Sequence[Hashable]) -> Array:
    """From 0 to 1 among the images of the same sort."""
    codes = numbered(sorts)[0]
    ranks = np.zeros(len(values))
    for rows in np.split(codes.argsort(kind="stable"), np.bincount(codes).cumsum()[:-1]):
        ranks[rows] = (rankdata(values[rows]) - 0.5) / len(rows)
    return ranks
