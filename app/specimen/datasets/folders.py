"""A user's folder of images, whose subfolders may name classes, kinds of attack and splits."""

import re
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property, partial

from specimen.datasets.boxes import Boxes, batch_notes, read_json
from specimen.datasets.labels import told_by_folder
from specimen.datasets.midv import TEMPLATE
from specimen.datasets.model import Columns, Dataset, Item, Notes
from specimen.datasets.paths import Folder, stem, suffix

_SIDTD_NAME = re.compile(rf"{TEMPLATE}_\d\d(?=\.|_fake_|_frame)")


def read_folders(folder: Folder, images: list[str], files: list[str]) -> Dataset:
    told = {name: told_by_folder(name.rpartition("/")[0]) for name in images}
    if any(labels.label for labels in told.values()):  # a PDF outside the classes is a paper or a licence
        images = [name for name in images if told[name].label or suffix(name) != ".pdf"]
    folder.check(images)
    notes = NotesBeside(folder, images, files)
    items = [Item(folder.root / n, n, *told[n], told_by_name(n), notes.of(n)) for n in images]
    return Dataset(folder.root, "folders", items)


def told_by_name(name: str) -> Columns:
    """Who an image shows, where a data set's or a tool's way of naming files says it."""
    if card := _SIDTD_NAME.match(name.rpartition("/")[2]):
        return {"subject": card[0]}
    original, roboflow, _ = name.rpartition(".rf.")  # its augmented copies differ only in a hash
    return {"pair": original} if roboflow else {}


class NotesBeside:
    """VIA or COCO files in an image's folder, in one above it, or in an `annotations` folder there.

    A file with an image's own name holds that image's notes alone, and may be a batch's annotation.
    """

    def __init__(self, folder: Folder, images: list[str], files: list[str]) -> None:
        self._folder, self._images = folder, images
        self._sheets: dict[str, list[str]] = defaultdict(list)
        self._own: dict[str, str] = {}
        shown = {_place(name) + stem(name) for name in images}
        for name in files:
            if suffix(name) == ".json" and (key := _place(name) + stem(name)) in shown:
                self._own[key] = name
            elif suffix(name) in (".json", ".csv"):
                self._sheets[_place(name, ("annotations",))].append(name)

    def of(self, name: str) -> Callable[[], Notes]:
        return partial(self._read, name)

    def _read(self, name: str) -> Notes:
        path = self._folder.root / name
        if own := self._own.get(_place(name) + stem(name)):
            content = read_json(self._folder, own)
            if isinstance(content, dict) and {"document_quad", "fields"} <= content.keys():
                return batch_notes(content, own)
            if _any(notes := Boxes(self._folder, [own]).notes(path, name)):
                return notes
        for at in _folders_above(name):
            if at in self._boxes and _any(notes := self._boxes[at].notes(path, name.removeprefix(at))):
                return notes
        return Notes()

    @cached_property
    def _boxes(self) -> dict[str, Boxes]:
        below = defaultdict(list)
        for name in self._images:
            for at in self._sheets.keys() & _folders_above(name):
                below[at].append(name.removeprefix(at))
        return {at: Boxes(self._folder, self._sheets[at], images) for at, images in below.items()}


def _folders_above(name: str) -> list[str]:
    """The nearest first, each with its slash."""
    return [name[: start.end()] for start in re.finditer("^|/", name)][::-1]


def _place(name: str, levels: tuple[str, ...] = ("annotations", "images")) -> str:
    """A file's folder, without the levels that only keep images and annotations apart."""
    parts = name.split("/")[:-1]
    return "".join(f"{part}/" for part in parts if part.lower() not in levels)


def _any(notes: Notes) -> bool:
    return bool(notes.fields) or notes.document_quad is not None
