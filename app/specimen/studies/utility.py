"""Detectors that have seen only generated documents, tested on the user's own."""

import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from specimen.attacks.registry import BUILT_IN
from specimen.batch.interface import generate
from specimen.core.errors import InputError
from specimen.core.library import Library
from specimen.core.options import read_settings
from specimen.core.progress import Progress
from specimen.datasets import Dataset, read_dataset
from specimen.detectors import Detector, TrainingSettings, score_items, train, verdict_threshold
from specimen.evaluation.statistics.metrics import measure
from specimen.plan.profile import open_profile
from specimen.studies.table import Study, counter
from specimen.tuning.profiles import template_of


def utility(
    target: Dataset,
    profile: str,
    archs: Sequence[str] = ("resnet50",),
    *,
    count: int = 200,
    view: str = "template",
    portraits: str = "illustrated",
    pretrained: bool = True,
    seeds: int = 1,
    library: Library | None = None,
    progress: Progress | None = None,
) -> Study:
    """Half of each batch is attacks, of the target's kinds. Equalised, every image is re-saved alike."""
    kinds = Counter(item.attack for item in target.labelled().items if item.label == "attack")
    if not 0 < kinds.total() < len(target.items):
        raise InputError("the target needs both bona fide images and attacks")
    known = Counter({kind: n for kind, n in kinds.items() if kind in BUILT_IN}) or Counter(
        ["inpaint-rewrite"]
    )
    shares = {kind: 0.5 * n / known.total() for kind, n in known.items()}
    stored = open_profile(profile, library := library or Library())
    request = {
        "templates": [template_of(stored.profile, library).asset.reference],
        "attacks": {kind: share for kind, share in shares.items() if share * count >= 1},
        "count": count,
        "views": [view],
        "portraits": portraits,
        "splits": {"train": 4, "validation": 1},
    }
    tuned: dict[str, Any] = {"profile": stored.asset.reference}
    ways = {
        ("untuned", "as published"): {},
        ("tuned", "as published"): tuned | {"match_artifacts": bool(stored.profile.artifacts)},
        ("untuned", "equalised"): {},
        ("tuned", "equalised"): tuned,
    }
    rows, tick = [], counter(progress, seeds * len(ways) * len(archs))
    for seed in range(seeds):
        for (documents, compression), keys in ways.items():
            with tempfile.TemporaryDirectory() as scratch:
                data = read_dataset(
                    generate(
                        Path(scratch, "batch"), request | keys, seed=seed, workers=1, library=library
                    ).folder
                )
                for arch in archs:
                    asked = {
                        "arch": arch,
                        "pretrained": pretrained,
                        "equalise_compression": compression == "equalised",
                    }
                    settings = read_settings(TrainingSettings, asked | {"seed": seed})
                    detector = train(data, settings, "studied", Library(Path(scratch)))
                    names = {"compression": compression, "arch": arch, "documents": documents, "seed": seed}
                    rows.append(names | _tested(detector, target))
                    tick()
    rows.sort(key=lambda row: (row["compression"], archs.index(row["arch"])))
    always = max(share := kinds.total() / len(target.items), 1 - share)
    remarks = [f"On {len(target.items)} images, of which one verdict for all gets {always:.3f} right."]
    return Study(keys=["compression", "arch", "documents"], rows=rows, remarks=remarks)


def _tested(detector: Detector, target: Dataset) -> dict[str, Any]:
    scores = np.array([outcome.score for outcome in score_items(detector, target.items)], float)
    attack = np.array([item.label == "attack" for item in target.items])
    threshold = verdict_threshold(detector, scores)
    right = np.where(attack, scores >= threshold, scores < threshold)
    found = measure(scores, attack)
    return {"accuracy": float(right.mean()), "auc": found.auc, "eer": found.eer}
