"""Heat maps: how surely each pixel was tampered with, from 0 to 1. In a file, 255 stands for 1."""

import base64
import zipfile
from collections import Counter
from collections.abc import Generator, Iterable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path, PurePosixPath
from typing import Any

import cv2
import numpy as np

from specimen.core.errors import InputError
from specimen.core.geometry import Array
from specimen.core.images import encode_png
from specimen.core.permissions import FOLDER
from specimen.datasets import Item
from specimen.detectors.interface import Outcome
from specimen.detectors.transforms import decode

_GREY_WITHIN = 8
_PATIENCE = 200  # a vendor may send a map only with an attack


def file_names(items: Sequence[Item]) -> list[str]:
    """STEM.png for each image; where stems repeat, each keeps its folders."""
    paths = [PurePosixPath(item.file_name).with_suffix(".png") for item in items]
    repeated = len({path.name for path in paths}) < len(paths)
    names = [str(path) if repeated else path.name for path in paths]
    if twice := next((name for name, count in Counter(names).items() if count > 1), None):
        raise InputError(f"two images would both have the heat map {twice}; rename one")
    return names


def heat_of(answer: Any) -> Array | None:
    """From a grey image file, its text in base64, or a table of numbers from 0 to 1; otherwise None."""
    with suppress(ValueError, TypeError):
        if isinstance(answer, str):
            answer = base64.b64decode(answer.rpartition(",")[2])
        if isinstance(answer, bytes):
            if (pixels := decode(answer)) is None:
                return None
            red, answer, blue = cv2.split(pixels)
            if max(cv2.norm(answer, other, cv2.NORM_INF) for other in (red, blue)) > _GREY_WITHIN:
                return None
        values = np.asarray(answer)
        heat = np.squeeze(values).astype(np.float32) / (255 if values.dtype == np.uint8 else 1)
        if heat.ndim == 2 and heat.size and 0 <= heat.min() <= heat.max() <= 1:
            return heat
    return None


def saved(outcomes: Iterable[Outcome], items: Sequence[Item], out: Path) -> Generator[Outcome, None, None]:
    """Passes the outcomes on, and writes their maps into the folder or the zip `out`."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} is not empty; name a new or empty folder for the heat maps")
    names, zipped, written, bare = file_names(items), out.suffix.lower() == ".zip", 0, 0
    (out.parent if zipped else out).mkdir(FOLDER, parents=True, exist_ok=True)
    with ExitStack() as stack:
        archive = stack.enter_context(zipfile.ZipFile(out, "w")) if zipped else None
        for name, outcome in zip(names, outcomes, strict=True):
            if outcome.heat is not None:
                file, written = encode_png(np.rint(255 * outcome.heat).astype(np.uint8)), written + 1
                if archive:
                    archive.writestr(name, file)
                else:
                    (out / name).parent.mkdir(parents=True, exist_ok=True)
                    (out / name).write_bytes(file)
            elif (
                outcome.score is not None and not written and (bare := bare + 1) == min(len(names), _PATIENCE)
            ):
                raise InputError(
                    "the detector's answers hold no heat map: a grey image, or numbers from 0 to 1"
                )
            yield outcome
