"""Labelled identity documents of invented people, for testing fraud detectors."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from specimen.operations.registry import FUNCTIONS

if TYPE_CHECKING:
    from specimen.batch.dataset import DocumentDataset as DocumentDataset
    from specimen.batch.folder import Batch as Batch
    from specimen.batch.interface import Image as Image
    from specimen.batch.interface import images as images
    from specimen.client import Client as Client
    from specimen.core.errors import InputError as InputError
    from specimen.core.errors import SpecimenError as SpecimenError
    from specimen.core.library import Library as Library
    from specimen.datasets import read_dataset as read_dataset
    from specimen.detectors import from_callable as from_callable
    from specimen.plan.request import Request as Request

# Imported on first use, so that `specimen --help` does not wait for NumPy.
_HOMES = {
    "batch.dataset": ("DocumentDataset",),
    "batch.folder": ("Batch",),
    "batch.interface": ("Image", "images"),
    "plan.request": ("Request",),
    "client": ("Client",),
    "core.errors": ("InputError", "SpecimenError"),
    "core.library": ("Library",),
    "datasets": ("read_dataset",),
    "detectors": ("from_callable",),
}
__all__ = sorted([*FUNCTIONS, *(name for names in _HOMES.values() for name in names)])


def __getattr__(name: str) -> Any:
    if name in FUNCTIONS:
        function = import_module("specimen.operations.function").function_of(FUNCTIONS[name])
        return globals().setdefault(name, function)
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"specimen.{module}"), name)
    raise AttributeError(f"module 'specimen' has no attribute '{name}'")
