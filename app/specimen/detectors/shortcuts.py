"""The Python API for training and scoring, on the user's own library."""

import os
from pathlib import Path
from typing import Any

from specimen.core.library import Library
from specimen.core.progress import Progress
from specimen.datasets import Dataset, as_dataset
from specimen.detectors.catalogue import open_detector
from specimen.detectors.interface import Detector
from specimen.detectors.record import checked
from specimen.detectors.scorer import score_items
from specimen.detectors.scores_file import write_scores
from specimen.detectors.settings import TrainingSettings
from specimen.detectors.train import train

PathLike = str | os.PathLike[str]


def train_detector(
    data: PathLike | Dataset, name: str, *, progress: Progress | None = None, **settings: Any
) -> Detector:
    """`settings` are the keys of TrainingSettings."""
    asked = checked(TrainingSettings, "the settings", **settings)
    return train(as_dataset(data).labelled(), asked, name, Library(), progress=progress)


def score(
    data: PathLike | Dataset, detector: str | Detector, out: PathLike, *, progress: Progress | None = None
) -> dict[str, int]:
    """Writes a scores file, and gives the number of images with each status."""
    dataset = as_dataset(data)
    opened = open_detector(detector, Library()) if isinstance(detector, str) else detector
    return write_scores(Path(out), dataset, opened, score_items(opened, dataset.items, progress))
