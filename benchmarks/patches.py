"""A detector on the real data sets, and on generated documents that it has not seen.

    python -m benchmarks.patches DATA [--detector NAME] [--sets NAME...]

DATA holds the outside data sets (see CONTRIBUTING.md). SIDTD's classes are compressed differently, so each of
its images is first saved again as JPEG 75, as its forgeries were.
"""

import argparse
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

import specimen
from specimen.core import images
from specimen.core.library import BASELINE, Library
from specimen.core.process import prepare_process
from specimen.datasets import Item, read_dataset
from specimen.detectors import Detector, Probe, open_detector, probe_of
from specimen.detectors.settings import EQUAL_QUALITY
from specimen.evaluation.statistics.metrics import measure

_TAMPERING = (
    "inpaint-rewrite",
    "crop-replace",
    "copy-move",
    "portrait-swap",
    "portrait-morph",
    "crafted-template",
)
_GENERATED = {
    "template": {"count": 200, "attacks": dict.fromkeys(_TAMPERING, 0.1)},
    "mobile": {"count": 120, "attacks": {"inpaint-rewrite": 0.2, "print": 0.2, "screen": 0.2}},
}
_REAL = ("sidtd-svk/train", "sidtd-svk/tune", "sidtd-svk/check", "dlc-patches", "dlc-photos", "dlc-photos-4k")


def scored(detector: Detector, items: Sequence[Item], equalise: bool = False) -> tuple[np.ndarray, float]:
    """With the CPU time of an image, in ms."""
    probes = [
        Probe(images.encode_jpeg(images.read_rgb(item.path), EQUAL_QUALITY)) if equalise else probe_of(item)
        for item in items
    ]
    start = time.process_time()
    scores = np.array([outcome.score for outcome in detector.score(probes)], float)
    return scores, (time.process_time() - start) / len(items) * 1000


def row(name: str, scores: np.ndarray, attack: np.ndarray, ms: float) -> None:
    auc = "" if attack.all() else f"{measure(scores, attack).auc:.3f}"
    bpcer = "" if attack.all() else f"{(scores[~attack] >= 0.5).mean():.0%}"
    apcer = (scores[attack] < 0.5).mean()
    print(
        f"| {name} | {(~attack).sum()} | {attack.sum()} | {auc} | {bpcer} | {apcer:.0%} | {ms:.0f} |",
        flush=True,
    )


def real(detector: Detector, folder: Path, name: str) -> None:
    items = read_dataset(folder / name).items
    if name == "dlc-patches":
        items = [item for item in items if item.split == "test"]
    scores, ms = scored(detector, items, equalise=name.startswith("sidtd"))
    row(
        name, scores, np.array([item.label != "bona_fide" for item in items]), ms
    )  # the photos are all prints


def generated(detector: Detector, view: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        templates = ["utopia-id", "utopia-licence", "utopia-passport"]
        batch = specimen.generate(scratch, _GENERATED[view], templates=templates, views=[view], workers=1)
        items = read_dataset(batch.folder).items
        (scores, ms), kinds = scored(detector, items), np.array([item.attack for item in items])
    for kind in sorted(set(kinds) - {"none"}):
        kept = np.isin(kinds, (kind, "none"))
        row(f"generated {view}, {kind}", scores[kept], kinds[kept] == kind, ms)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--detector", default=BASELINE)
    parser.add_argument("--sets", nargs="+", default=[*_REAL, *_GENERATED], choices=[*_REAL, *_GENERATED])
    asked = parser.parse_args()
    prepare_process()
    detector = open_detector(asked.detector, Library())
    print("| Set | Bona fide | Attacks | AUC | BPCER at 0.5 | APCER at 0.5 | CPU ms an image |")
    for name in asked.sets:
        generated(detector, name) if name in _GENERATED else real(detector, asked.data, name)


if __name__ == "__main__":
    main()
