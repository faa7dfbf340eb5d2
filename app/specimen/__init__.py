"""Labelled identity documents of invented people, for testing fraud detectors."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from specimen.batch.dataset import DocumentDataset as DocumentDataset
    from specimen.batch.folder import Batch as Batch
    from specimen.batch.interface import Image as Image
    from specimen.batch.interface import generate as generate
    from specimen.batch.interface import images as images
    from specimen.client import Client as Client
    from specimen.core.errors import InputError as InputError
    from specimen.core.errors import SpecimenError as SpecimenError
    from specimen.core.library import Library as Library
    from specimen.datasets import read_dataset as read_dataset
    from specimen.detectors import from_callable as from_callable
    from specimen.detectors.shortcuts import score as score
    from specimen.detectors.shortcuts import train_detector as train_detector
    from specimen.evaluation import compare as compare
    from specimen.evaluation import evaluate as evaluate
    from specimen.evaluation.audit import audit as audit
    from specimen.exports import export as export
    from specimen.importer import import_template as import_template
    from specimen.learning import learn as learn
    from specimen.plan.request import Request as Request
    from specimen.tuning.interface import consistency as consistency
    from specimen.tuning.interface import tune as tune

# Imported on first use, so that `specimen --help` does not wait for NumPy.
_HOMES = {
    "batch.dataset": ("DocumentDataset",),
    "batch.folder": ("Batch",),
    "batch.interface": ("Image", "generate", "images"),
    "plan.request": ("Request",),
    "client": ("Client",),
    "core.errors": ("InputError", "SpecimenError"),
    "core.library": ("Library",),
    "datasets": ("read_dataset",),
    "detectors": ("from_callable",),
    "detectors.shortcuts": ("score", "train_detector"),
    "evaluation": ("compare", "evaluate"),
    "evaluation.audit": ("audit",),
    "exports": ("export",),
    "learning": ("learn",),
    "importer": ("import_template",),
    "tuning.interface": ("consistency", "tune"),
}
__all__ = sorted(name for names in _HOMES.values() for name in names)


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"specimen.{module}"), name)
    raise AttributeError(f"module 'specimen' has no attribute '{name}'")
