"""Writes scores.csv, and beside it what the scores are of."""

import csv
import hashlib
import json
import os
import threading
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from specimen.core.errors import InputError
from specimen.core.files import PARTIAL_SUFFIX, write_whole
from specimen.core.spreadsheets import defused
from specimen.datasets import Dataset
from specimen.detectors.faults import require_a_score
from specimen.detectors.interface import Detector, Outcome, StreamingDetector
from specimen.detectors.scorer import probe_of

COLUMNS = ("file_name", "label", "attack", "score", "detector", "status", "threshold")
_OVERLAP = ("trained_on", "trained_on_people")


def meta_path(scores: Path) -> Path:
    """scores.csv has scores.meta.json."""
    return scores.with_suffix(".meta.json")


def write_scores(
    path: Path, dataset: Dataset, detector: Detector, outcomes: Iterable[Outcome], *, shard: bool = False
) -> dict[str, int]:
    """One row for each item. The file appears only when it is whole. Returns the count of each status.

    It fails if no image got a score, unless the data set is only a `shard` of what is scored.
    """
    refuse_other_file(path)
    seen = dict.fromkeys(key for item in dataset.items for key in item.columns)
    vendor = detector.record.vendor
    timed = ["outcome"] * bool(vendor and (vendor.outcome_path or vendor.verdicts)) + ["seconds"] * bool(
        vendor
    )
    others = ["split", *(key for key in seen if key not in (*COLUMNS, "split", *timed))]
    statuses: Counter[str] = Counter()
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.{os.getpid()}-{threading.get_ident()}{PARTIAL_SUFFIX}")
    try:
        with partial.open("w", newline="", encoding="utf-8", errors="backslashreplace") as file:
            writer = csv.writer(file)
            writer.writerow(map(defused, (*COLUMNS, *others, *timed)))
            for item, outcome in zip(dataset.items, outcomes, strict=True):
                statuses[outcome.status] += 1
                row = (item.file_name, item.label, item.attack, outcome.score, detector.name, outcome.status)
                rest = (item.split if key == "split" else item.columns.get(key) for key in others)
                more = (outcome.action if key == "outcome" else outcome.seconds for key in timed)
                writer.writerow(map(defused, (*row, detector.threshold, *rest, *more)))
        if not shard:
            require_a_score(detector.name, statuses)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    meta = {
        "format_version": 1,
        "data": str(dataset.root.resolve()),
        "detector": detector.reference,
        "profile": (dataset.manifest or {}).get("profile"),
        "verdict_only": detector.record.verdict_only,
        "higher_means": detector.record.higher_means,
        "threshold": detector.threshold,
        **_trained_on(dataset, detector),
    }
    write_whole(meta_path(path), json.dumps(meta, indent=2).encode())
    return dict(statuses)


def joined_meta(shards: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """The meta file of a scoring that was done in shards. It names no folder."""
    meta = {key: value for key, value in shards[0].items() if key != "data"}
    for key in _OVERLAP:
        if meta.get(key) is not None:
            splits = dict.fromkeys(split for shard in shards for split in shard[key])
            meta[key] = {split: sum(shard[key].get(split, 0) for shard in shards) for split in splits}
    return meta


def _trained_on(dataset: Dataset, detector: Detector) -> dict[str, dict[str, int] | None]:
    known = detector.training_set if isinstance(detector, StreamingDetector) else None
    if known is None:
        return dict.fromkeys(_OVERLAP)
    overlap = known.overlap(dataset.items, [hashlib.sha256(probe_of(i).data).digest() for i in dataset.items])
    return dict(zip(_OVERLAP, (overlap.images, overlap.people), strict=True))


def refuse_other_file(path: Path) -> None:
    """A slip in the name must not cost the user their table of labels."""
    if path.is_file():
        with path.open("rb") as file:
            start = file.read(200).lower()
        if start.strip() and b"score" not in start.partition(b"\n")[0]:
            raise InputError(f"{path} exists and is not a scores file; choose another name, or remove it")
