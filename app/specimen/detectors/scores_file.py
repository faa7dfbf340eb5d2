"""Writes scores.csv, and beside it what the scores are of."""

import csv
import json
import os
import threading
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from specimen.core.errors import InputError
from specimen.core.files import PARTIAL_SUFFIX, write_whole
from specimen.core.spreadsheets import defused
from specimen.datasets import Dataset
from specimen.detectors.interface import Detector, Outcome

COLUMNS = ("file_name", "label", "attack", "score", "detector", "status", "threshold")


def meta_path(scores: Path) -> Path:
    """scores.csv has scores.meta.json."""
    return scores.with_suffix(".meta.json")


def write_scores(
    path: Path, dataset: Dataset, detector: Detector, outcomes: Iterable[Outcome]
) -> dict[str, int]:
    """One row for each item. The file appears only when it is whole. Returns the count of each status."""
    refuse_other_file(path)
    seen = dict.fromkeys(key for item in dataset.items for key in item.columns)
    others = ["split", *(key for key in seen if key not in (*COLUMNS, "split"))]
    statuses: Counter[str] = Counter()
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.{os.getpid()}-{threading.get_ident()}{PARTIAL_SUFFIX}")
    try:
        with partial.open("w", newline="", encoding="utf-8", errors="backslashreplace") as file:
            writer = csv.writer(file)
            writer.writerow(map(defused, (*COLUMNS, *others)))
            for item, outcome in zip(dataset.items, outcomes, strict=True):
                statuses[outcome.status] += 1
                row = (item.file_name, item.label, item.attack, outcome.score, detector.name, outcome.status)
                rest = (item.split if key == "split" else item.columns.get(key) for key in others)
                writer.writerow(map(defused, (*row, detector.threshold, *rest)))
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    meta = {
        "format_version": 1,
        "data": str(dataset.root.resolve()),
        "detector": detector.reference,
        "profile": (dataset.manifest or {}).get("profile"),
        "verdict_only": detector.record.verdict_only,
    }
    write_whole(meta_path(path), json.dumps(meta, indent=2).encode())
    return dict(statuses)


def refuse_other_file(path: Path) -> None:
    """A slip in the name must not cost the user their table of labels."""
    if path.is_file():
        with path.open("rb") as file:
            start = file.read(200).lower()
        if start.strip() and b"score" not in start.partition(b"\n")[0]:
            raise InputError(f"{path} exists and is not a scores file; choose another name, or remove it")
