"""Trains a detector on a data set, and stores it."""

import hashlib
import shutil
from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock, Timeout

from specimen.core.errors import SpecimenError
from specimen.core.extra import TORCH, require
from specimen.core.library import Library, check_name
from specimen.core.permissions import FOLDER
from specimen.core.progress import Progress
from specimen.datasets import Dataset
from specimen.detectors.catalogue import open_detector, store
from specimen.detectors.examples import Example, split_examples
from specimen.detectors.interface import Detector
from specimen.detectors.settings import PATCHES, TrainingSettings
from specimen.detectors.training_set import TrainingSet


def train(
    dataset: Dataset,
    settings: TrainingSettings,
    name: str,
    library: Library,
    work: Path | None = None,
    progress: Progress | None = None,
    *,
    weights: Path | None = None,
) -> Detector:
    """The same call goes on where a killed or cancelled one stopped; `progress` cancels by raising.

    A given `work` folder keeps the cached features afterwards, for other trainings to use.
    `weights` is a safetensors file that stands in for the backbone's published weights.
    """
    check_name(name)
    require("training a detector", (*TORCH, "onnx"))
    from specimen.detectors.nets.trainer import Trainer
    from specimen.detectors.patches.trainer import PatchTrainer

    training, validation = split_examples(dataset, settings.validation_share, settings.seed)
    kind = PatchTrainer if settings.arch == PATCHES else Trainer
    trainer = kind(settings, weights, training, validation, _data_hash(training, validation))
    folder = work or library.home / "training" / library.owner / trainer.key
    folder.mkdir(FOLDER, parents=True, exist_ok=True)
    try:
        with FileLock(folder / "lock", timeout=0), library.staging() as staged:
            examples = [*training, *validation]
            TrainingSet.of(dataset, [e.item for e in examples], [e.digest for e in examples]).save(staged)
            asset = store(trainer.run(folder, staged, progress), staged, name, library)
            trainer.forget(folder)
    except Timeout as error:
        raise SpecimenError(f"another training is at work in {folder}; wait for it, or stop it") from error
    if work is None:
        shutil.rmtree(folder, ignore_errors=True)
    return open_detector(asset.reference, library)


def _data_hash(*parts: Sequence[Example]) -> str:
    digest = hashlib.sha256()
    for number, part in enumerate(parts):
        for example in part:
            digest.update(example.digest + bytes([number, example.attack]))
    return digest.hexdigest()[:16]
