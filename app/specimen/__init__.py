"""Labelled identity documents of invented people, for testing fraud detectors."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from specimen.batch.folder import Batch
    from specimen.batch.interface import Image, generate, images
    from specimen.batch.request import Request
    from specimen.core.errors import InputError, SpecimenError

__all__ = ["Batch", "Image", "InputError", "Request", "SpecimenError", "generate", "images"]

# Imported on first use, so that `specimen --help` does not wait for NumPy.
_HOMES = {
    "batch.folder": ("Batch",),
    "batch.interface": ("Image", "generate", "images"),
    "batch.request": ("Request",),
    "core.errors": ("InputError", "SpecimenError"),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"specimen.{module}"), name)
    raise AttributeError(f"module 'specimen' has no attribute '{name}'")
