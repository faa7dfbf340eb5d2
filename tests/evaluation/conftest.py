import csv
import io

import numpy as np
import pytest
from PIL import Image

import specimen
from specimen.datasets import read_dataset
from specimen.detectors import score_items, write_scores


@pytest.fixture
def sheet(tmp_path):
    """Writes columns as a CSV file. Unless they are given, file names count up."""

    def write(name="scores.csv", /, **columns):
        length = len(next(iter(columns.values())))
        columns = {"file_name": [f"{i}.jpg" for i in range(length)], **columns}
        with (tmp_path / name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])
        return tmp_path / name

    return write


@pytest.fixture(scope="session")
def small_batch(tmp_path_factory):
    folder = tmp_path_factory.mktemp("evaluated") / "batch"
    specimen.generate(
        folder,
        count=24,
        attacks={"inpaint-rewrite": 0.25, "copy-move": 0.25},
        workers=1,
        parameters={"flat.brightness": 1},
    )
    return read_dataset(folder)


@pytest.fixture(scope="session")
def private_cards(tmp_path_factory):
    """Outside data with a shortcut: the genuine cards are JPEG 95 4:4:4, the forged ones 75 4:2:0."""
    folder, rng = tmp_path_factory.mktemp("private"), np.random.default_rng(0)
    for name, quality, subsampling in (("real", 95, 0), ("fake", 75, 2)):
        (folder / name).mkdir()
        for number in range(12):
            image = Image.fromarray(rng.integers(60, 160, (210, 330, 3), np.uint8))
            file = io.BytesIO()
            image.save(file, "JPEG", quality=quality, subsampling=subsampling)
            (folder / name / f"jane-doe-{number}.jpg").write_bytes(file.getvalue())
    return read_dataset(folder)


@pytest.fixture
def scored(tmp_path):
    def score(dataset, detector):
        path = tmp_path / f"{detector.name}.csv"
        write_scores(path, dataset, detector, score_items(detector, dataset.items))
        return path

    return score
