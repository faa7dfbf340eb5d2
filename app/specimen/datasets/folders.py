"""A user's folder of images, whose subfolders may name classes, kinds of attack and splits."""

from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial

from specimen.datasets.boxes import Boxes, batch_notes, read_json
from specimen.datasets.labels import class_named, known_kind, split_named
from specimen.datasets.model import NONE, UNKNOWN, Dataset, Item, Label, Notes
from specimen.datasets.paths import Folder, stem, suffix


def read_folders(folder: Folder, images: list[str], files: list[str]) -> Dataset:
    folder.check(images)
    notes = NotesBeside(folder, images, files)
    items = [Item(folder.root / name, name, *told_by_path(name), {}, notes.of(name)) for name in images]
    return Dataset(folder.root, "folders", items)


def told_by_path(name: str) -> tuple[Label | None, str, str | None]:
    """The label, attack and split. A path that names both classes has no label."""
    parts = name.split("/")[:-1]
    labels = {label for part in parts if (label := class_named(part))}
    label = labels.pop() if len(labels) == 1 else None
    kind = next(filter(None, map(known_kind, parts)), UNKNOWN) if label else UNKNOWN
    return label, NONE if label == "bona_fide" else kind, next(filter(None, map(split_named, parts)), None)


class NotesBeside:
    """VIA or COCO files in an image's folder, in one above it, or in an `annotations` folder there.

    A file with an image's own name holds that image's notes alone, and may be a batch's annotation.
    """

    def __init__(self, folder: Folder, images: list[str], files: list[str]) -> None:
        sheets, shown = defaultdict(list), {_place(name) + stem(name) for name in images}
        self._folder, self._own = folder, dict[str, str]()
        for name in files:
            if suffix(name) == ".json" and (key := _place(name) + stem(name)) in shown:
                self._own[key] = name
            elif suffix(name) == ".json":
                sheets[_place(name, ("annotations",))].append(name)
        self._boxes = [(at, Boxes(folder, sheets[at])) for at in sorted(sheets, key=len, reverse=True)]
        self._names, self._counts = images, dict[str, Counter[str]]()

    def of(self, name: str) -> Callable[[], Notes]:
        return partial(self._read, name)

    def _read(self, name: str) -> Notes:
        base = name.rpartition("/")[2]
        if own := self._own.get(_place(name) + stem(name)):
            content = read_json(self._folder, own)
            if isinstance(content, dict) and {"document_quad", "fields"} <= content.keys():
                return batch_notes(content, own)
            if _any(notes := Boxes(self._folder, [own]).notes(name, base)):
                return notes
        for at, boxes in self._boxes:
            if name.startswith(at):
                # VIA keeps no folders, so a bare name counts only if one image has it.
                notes = boxes.notes(name.removeprefix(at), *([base] if self._count(at)[base] == 1 else []))
                if _any(notes):
                    return notes
        return Notes()

    def _count(self, at: str) -> Counter[str]:
        if at not in self._counts:
            self._counts[at] = Counter(name.rpartition("/")[2] for name in self._names if name.startswith(at))
        return self._counts[at]


def _place(name: str, levels: tuple[str, ...] = ("annotations", "images")) -> str:
    """A file's folder, without the levels that only keep images and annotations apart."""
    parts = name.split("/")[:-1]
    return "".join(f"{part}/" for part in parts if part.lower() not in levels)


def _any(notes: Notes) -> bool:
    return bool(notes.fields) or notes.document_quad is not None
