"""Tells the layouts apart."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from specimen.core.errors import InputError
from specimen.core.files import PathLike
from specimen.core.images import FORMATS_READ, page_count
from specimen.core.tables import TABLE_SUFFIXES
from specimen.datasets.batches import read_batch
from specimen.datasets.folders import read_folders
from specimen.datasets.listed import find_tables, open_table, read_listed
from specimen.datasets.midv import read_dlc, read_midv
from specimen.datasets.model import Dataset, LeftOut
from specimen.datasets.paths import Folder, is_image, stem, suffix
from specimen.datasets.people import people_of
from specimen.datasets.sidtd import read_sidtd

_PAGED = (".pdf", ".tif", ".tiff")
_NO_PICTURES = TABLE_SUFFIXES | {".md", ".xml", ".yaml", ".yml", ".toml", ".html", ".py", ".db", ".ini"}
_UNPLACED = {
    "csv": "no row names them",
    "folders": "they are in no class's folder",
    "sidtd": "they are outside Images/reals and Images/fakes",
}


def as_dataset(data: PathLike | Dataset) -> Dataset:
    return data if isinstance(data, Dataset) else read_dataset(data)


def read_dataset(data: PathLike) -> Dataset:
    """The images in a folder, or those that a table lists in its own folder. No image is decoded."""
    path = Path(data)
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if not path.is_dir() and path.suffix.lower() not in TABLE_SUFFIXES:
        raise InputError(f"{path} is a file; name a folder of images (unpack an archive first)")
    if path.is_dir() and (batch := read_batch(path)):
        return batch
    folder = Folder(path if path.is_dir() else path.parent)
    files = folder.files()
    images = [name for name in files if is_image(name)]
    if not images:
        raise InputError(f"{folder.root} holds no {FORMATS_READ} images")
    if path.is_dir():
        dataset = _read_folder(folder, images, files)
    else:
        dataset = read_listed(folder, {path.name: open_table(folder, path.name)}, images, files)
    links = [LeftOut(name, "links to folders are not followed") for name in folder.linked]
    return _with_overlap(dataset.without([*_left_out(dataset, files), *links]))


def _read_folder(folder: Folder, images: list[str], files: list[str]) -> Dataset:
    if sidtd := read_sidtd(folder, images, files):
        return sidtd
    tables, remarks = find_tables(folder, files)
    if tables:
        return read_listed(folder, tables, images, files)
    public = read_dlc(folder, images, files) or read_midv(folder, images)
    return public or replace(read_folders(folder, images, files), remarks=tuple(remarks))


def _with_overlap(dataset: Dataset) -> Dataset:
    """The data's own splits hold, but a figure on them flatters if they share people."""
    items = [item for item in dataset.items if item.split]
    if len({item.split for item in items}) < 2:
        return dataset
    seen = set(zip(people_of(items).tolist(), (item.split for item in items), strict=True))
    shared = sum(splits > 1 for splits in Counter(person for person, _ in seen).values())
    remark = f"people who are in more than one split, which flatters a detector trained here: {shared:,}"
    return replace(dataset, remarks=(*dataset.remarks, remark)) if shared else dataset


def _left_out(dataset: Dataset, files: list[str]) -> list[LeftOut]:
    """Every file that may hold a picture and gave no item, and the pages after a scan's first."""
    read, left_out = {item.file_name for item in dataset.items}, []
    for name in files:
        if name in read:
            if suffix(name) in _PAGED and (pages := page_count(dataset.root / name)) > 1:
                later = "page 2" if pages == 2 else f"pages 2 to {pages}"
                left_out.append(LeftOut(f"{name}, {later}", "only a scan's first page is read"))
        elif is_image(name):
            left_out.append(LeftOut(name, _UNPLACED.get(dataset.layout, "they are not named as the rest")))
        elif suffix(name) not in _NO_PICTURES and not stem(name).lower().startswith(("readme", "licen")):
            left_out.append(LeftOut(name, f"they are not {FORMATS_READ}"))
    return left_out
