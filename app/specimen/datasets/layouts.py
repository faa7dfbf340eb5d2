"""Tells the layouts apart."""

from dataclasses import replace
from pathlib import Path

from specimen.core.errors import InputError
from specimen.core.files import PathLike
from specimen.core.tables import TABLE_SUFFIXES
from specimen.datasets.batches import read_batch
from specimen.datasets.folders import read_folders
from specimen.datasets.listed import find_tables, open_table, read_listed
from specimen.datasets.midv import read_dlc, read_midv
from specimen.datasets.model import Dataset
from specimen.datasets.paths import Folder, is_image
from specimen.datasets.sidtd import read_sidtd


def as_dataset(data: PathLike | Dataset) -> Dataset:
    return data if isinstance(data, Dataset) else read_dataset(data)


def read_dataset(data: PathLike) -> Dataset:
    """The images in a folder, or those that a table lists in its own folder. No image is opened."""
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
        raise InputError(f"{folder.root} holds no JPEG, PNG, WebP, TIFF or BMP images")
    if not path.is_dir():
        return read_listed(folder, {path.name: open_table(folder, path.name)}, images, files)
    if sidtd := read_sidtd(folder, images):
        return sidtd
    tables, remarks = find_tables(folder, files)
    if tables:
        return read_listed(folder, tables, images, files)
    public = read_dlc(folder, images, files) or read_midv(folder, images)
    return public or replace(read_folders(folder, images, files), remarks=tuple(remarks))
