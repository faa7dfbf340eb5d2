"""Whether generated batches have shortcuts, how often the audit cries wolf, and how it scales.

python -m benchmarks.audit [batches] [shuffles] [scale] [--seed N]
"""

import argparse
import resource
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from specimen import generate, images
from specimen.core.images import encode_jpeg
from specimen.core.process import prepare_process
from specimen.datasets import read_dataset
from specimen.evaluation.audit import audit
from specimen.evaluation.audit.auditor import separations
from specimen.evaluation.audit.survey import survey
from specimen.evaluation.statistics.metrics import measure

TWO = ("inpaint-rewrite", "crop-replace")
SIX = (*TWO, "copy-move", "portrait-swap", "portrait-morph", "crafted-template")
BATCHES = {
    "two kinds": {"count": 2000, "attacks": dict.fromkeys(TWO, 0.25)},
    "six kinds": {"count": 2000, "attacks": dict.fromkeys(SIX, 0.5 / 6)},
    "photos": {"count": 400, "attacks": {"print": 0.25, "screen": 0.25}, "views": ["mobile"]},
}
SHUFFLES = (("photos", 20, 200), ("photos", 60, 200), ("photos", 400, 100), ("two kinds", 2000, 100))


def made(name: str, work: Path, seed: int) -> Path:
    if not (work / name).exists():
        generate(work / name, BATCHES[name], seed=seed, workers=1)
    return work / name


def batches(work: Path, seed: int) -> None:
    for name in BATCHES:
        dataset = read_dataset(made(name, work, seed))
        start = time.process_time()
        found = audit(dataset)
        each = 1000 * (time.process_time() - start) / found.images
        print(f"{name}: {found.verdict} ({each:.1f} ms of CPU an image)")
        for probe in found.probes:
            if probe.interval and probe.interval[0] < probe.interval[1]:
                low, high = probe.interval
                print(f"  {probe.probe:20} {probe.auc:.3f} ({low:.3f}–{high:.3f})  {probe.verdict}")
        sizes = np.array([item.path.stat().st_size for item in dataset.items], float)
        kinds = np.array([item.attack for item in dataset.items])
        print(f"  bytes as the score: AUC {measure(sizes, kinds != 'none').auc:.3f}")
        for kind in BATCHES[name]["attacks"]:
            rows = np.isin(kinds, (kind, "none"))
            print(f"    {kind:18} {measure(sizes[rows], kinds[rows] == kind).auc:.3f}")


def shuffles(work: Path, seed: int) -> None:
    """Labels dealt at random to some of a batch's images, in their order."""
    rng = np.random.default_rng(seed)
    for name, count, times in SHUFFLES:
        dataset = read_dataset(made(name, work, seed))
        readings, _ = survey(dataset.items, None)
        alarms, covered = 0, []
        for _ in range(times):
            chosen = [readings[at] for at in np.sort(rng.choice(len(readings), count, replace=False))]
            kinds = rng.permutation(np.resize(["none", TWO[0], "none", TWO[1]], count)).tolist()
            dealt = [
                replace(
                    r, item=replace(r.item, attack=kind, label="bona_fide" if kind == "none" else "attack")
                )
                for r, kind in zip(chosen, kinds, strict=True)
            ]
            findings = separations(dataset, dealt, np.arange(count), np.arange(count))
            alarms += any(finding.verdict == "leak" for finding in findings)
            intervals = [finding.interval for finding in findings if finding.interval]
            covered += [low <= 0.5 <= high for low, high in intervals if low < high]
        print(f"{count} of {name}: {alarms} alarms in {times}; {np.mean(covered):.1%} of intervals hold 0.5")


def scale(work: Path, seed: int) -> None:
    """Small cards of one template, each joined from strips of three, so that decoding hides nothing."""
    rng = np.random.default_rng(seed)
    cards = [cv2.resize(made.pixels, (128, 80), interpolation=cv2.INTER_AREA) for made in images(count=400)]
    for count in (10_000, 100_000):
        folder = work / str(count)
        folder.mkdir()
        rows = ["file_name,attack,subject"]
        for number, choice in enumerate(rng.choice(len(cards) ** 3, count, replace=False)):
            a, b, c = (cards[at] for at in np.unravel_index(choice, [len(cards)] * 3))
            (folder / f"{number}.jpg").write_bytes(
                encode_jpeg(np.hstack([a[:, :22], b[:, 22:60], c[:, 60:]]))
            )
            rows.append(f"{number}.jpg,{rng.choice(['none', 'none', *TWO])},{number}")
        (folder / "labels.csv").write_text("\n".join(rows))
        start = time.process_time()
        found = audit(folder)
        seconds, peak = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        leaks = [leak.text for leak in found.leaks]
        print(f"{count:,} small images: {seconds:.0f} s of CPU, {peak / 1024:.0f} MB at most; leaks: {leaks}")


def main() -> None:
    parts = {part.__name__: part for part in (batches, shuffles, scale)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    prepare_process()
    with tempfile.TemporaryDirectory() as work:
        for name in arguments.parts or parts:
            parts[name](Path(work), arguments.seed)


if __name__ == "__main__":
    main()
