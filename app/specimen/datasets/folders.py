"""A user's folder of images, whose subfolders may name classes, kinds of attack and splits."""

from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial

from specimen.datasets.boxes import Boxes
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
    """VIA or COCO files in an image's folder, in one above it, or in an `annotations` folder there."""

    def __init__(self, folder: Folder, images: list[str], files: list[str]) -> None:
        sheets, stems = defaultdict(list), {stem(name) for name in images}
        for name in files:
            if suffix(name) == ".json" and stem(name) not in stems:
                parts = name.split("/")[:-1]
                sheets["".join(f"{part}/" for part in parts if part.lower() != "annotations")].append(name)
        self._boxes = [(at, Boxes(folder, sheets[at])) for at in sorted(sheets, key=len, reverse=True)]
        self._names, self._counts = images, dict[str, Counter[str]]()

    def of(self, name: str) -> Callable[[], Notes]:
        return partial(self._read, name)

    def _read(self, name: str) -> Notes:
        base = name.rpartition("/")[2]
        for at, boxes in self._boxes:
            if name.startswith(at):
                # VIA keeps no folders, so a bare name counts only if one image has it.
                notes = boxes.notes(name.removeprefix(at), *([base] if self._count(at)[base] == 1 else []))
                if notes.fields or notes.document_quad is not None:
                    return notes
        return Notes()

    def _count(self, at: str) -> Counter[str]:
        if at not in self._counts:
            self._counts[at] = Counter(name.rpartition("/")[2] for name in self._names if name.startswith(at))
        return self._counts[at]
