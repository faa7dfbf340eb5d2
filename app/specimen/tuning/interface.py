"""The Python API for tuning."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from specimen.core.errors import InputError
from specimen.core.library import Library
from specimen.core.options import read_settings
from specimen.core.progress import Progress
from specimen.datasets import Dataset, as_dataset
from specimen.detectors import Detector
from specimen.tuning.consistency import run_consistency
from specimen.tuning.results import Consistency, Tuning
from specimen.tuning.settings import ConsistencySettings, TuningSettings
from specimen.tuning.tuner import REPORT_FILE, opened, run_tuning

PathLike = str | os.PathLike[str]
Detectors = Sequence[str | Detector]


def tune(
    samples: PathLike | Dataset,
    *,
    template: str,
    name: str,
    guides: Detectors = (),
    report: PathLike | None = None,
    work: PathLike | None = None,
    progress: Progress | None = None,
    **settings: Any,
) -> Tuning:
    """Stores the profile `name`. `settings` are the keys of TuningSettings.

    `report` is the private HTML page, and the only file written that shows samples. With the same `work`
    folder, an interrupted tuning goes on without asking a detector anything twice.
    """
    library, asked = Library(), read_settings(TuningSettings, template=template, **settings)
    data, detectors = as_dataset(samples), opened(listed(guides), library)
    target = None if report is None else Path(report)
    if target and (target.is_dir() or not os.access(target.parent, os.W_OK)):
        raise InputError(
            f"the report cannot be written to {target}; name a file in a folder that you can write to"
        )
    with workplace(work) as folder:
        result = run_tuning(
            data, asked, name, library, folder, progress, own_guides=detectors, report=bool(target)
        )
        if target:
            shutil.move(folder / REPORT_FILE, target)
    return result


def consistency(
    samples: PathLike | Dataset,
    *,
    profile: str,
    detectors: Detectors = (),
    progress: Progress | None = None,
    **settings: Any,
) -> Consistency:
    """How well a profile's twins agree with samples. `settings` are the keys of ConsistencySettings."""
    library, asked = Library(), read_settings(ConsistencySettings, profile=profile, **settings)
    return run_consistency(
        as_dataset(samples), asked, library, progress, own_detectors=opened(listed(detectors), library)
    )


def listed(detectors: Detectors) -> Detectors:
    return [detectors] if isinstance(detectors, str) else detectors


@contextmanager
def workplace(work: PathLike | None) -> Iterator[Path]:
    if work is not None:
        yield Path(work)
        return
    with tempfile.TemporaryDirectory(prefix="specimen-tuning-") as folder:
        yield Path(folder)
