"""Reads DATA: a batch, a public data set in its own layout, or a user's folder of images."""

from specimen.datasets.labels import read_label
from specimen.datasets.layouts import as_dataset, read_dataset
from specimen.datasets.model import Dataset, Item, Label, LeftOut, Notes, Region

__all__ = [
    "Dataset",
    "Item",
    "Label",
    "LeftOut",
    "Notes",
    "Region",
    "as_dataset",
    "read_dataset",
    "read_label",
]
