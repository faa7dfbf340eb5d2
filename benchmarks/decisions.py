"""Counts how often `evaluate` decides rightly, on simulated scores whose truth is known.

python -m benchmarks.decisions [gate] [fairness] [coverage] [--runs 200]
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from benchmarks.evaluating import KINDS, MEANS, columns_of, write
from scipy.special import ndtr, ndtri

from specimen import evaluate
from specimen.evaluation.options import Options
from specimen.evaluation.scores.answers import Answers
from specimen.evaluation.scores.columns import Column
from specimen.evaluation.scores.truth import Truth
from specimen.evaluation.statistics.gate import gate_of
from specimen.evaluation.statistics.metrics import choose_threshold
from specimen.evaluation.statistics.slices import Slicing

# Each class's mean score. The threshold is 0, and an image's own spread is 1.
CLASSES = {
    "none": -1.6,
    "screen": 6,
    "print": 2,
    "inpaint-rewrite": 0,
    "crop-replace": 0.5,
    "copy-move": 0.3,
    "portrait-swap": 1,
    "portrait-morph": 0.5,
    "crafted-template": 1.5,
}
GROUPS = np.array(["a", "b", "c", "d"])
FALLEN = 7 / 15
SPREAD_OF_FACES = 0.5


def line(*cells: object) -> None:
    print("|", " | ".join(f"{c:.1%}" if isinstance(c, float) else str(c) for c in cells), "|", flush=True)


def release(seed: int, each: int, views: int, noise: float, fall: str, threshold: bool):
    """Two versions of a detector, each with noise of its own. A person's views share half of it."""
    rng = np.random.default_rng(seed)
    kinds = np.repeat(list(CLASSES), [8 * each, *[each] * 8])
    people = len(kinds)
    person = np.repeat(np.arange(people), views)

    def spread() -> np.ndarray:
        return (rng.normal(size=people)[person] + rng.normal(size=len(person))) / 2**0.5

    truth = np.array([CLASSES[kind] for kind in kinds])[person] + spread()
    old, new = truth + noise * spread(), truth + noise * spread()
    screens = np.flatnonzero(kinds == "screen")
    chosen = {"": [], "exact": screens[: round(FALLEN * each)], "chance": screens[rng.random(each) < FALLEN]}
    new[np.isin(person, chosen[fall])] = -1
    attack, classes = kinds[person] != "none", Column.of(kinds[person].tolist())
    columns = {
        "view": np.tile(["mobile", "scan", "template"][:views], people),
        "template": rng.choice(["id", "passport", "licence"], people)[person],
        "sex": rng.choice(["F", "M"], people)[person],
        "age": rng.choice(["young", "adult", "middle-aged", "old"], people)[person],
        "group": rng.choice(GROUPS, people)[person],
    }
    slicing = Slicing({name: Column.of(cells.tolist()) for name, cells in columns.items()}, {}, False)
    cut = 0 if threshold else choose_threshold(old, attack, classes.codes)
    rows = np.arange(len(person)) + 2
    both = (Answers("", scores, classes, "attack", cut, False, None, rows) for scores in (new, old))
    known = Truth("", None, attack, classes, {})
    return gate_of(*both, (cut, cut), known, slicing, person, Options(seed=seed), True)


def gate(_: Path, runs: int) -> None:
    """The gate alone is called, which is fast enough for four times as many runs without a fall."""
    line("Attacks a kind", "Views", "Noise", "Flipped", "False alarms", "Exactly 47%", "47% by chance")
    for each, views, noise, threshold in (
        (15, 1, 0.05, True),
        (15, 1, 0.3, True),
        (30, 1, 0.3, True),
        (30, 3, 0.7, True),
        (30, 1, 0.3, False),
    ):
        quiet = [release(seed, each, views, noise, "", threshold) for seed in range(4 * runs)]
        changed = np.mean([(one.worse + one.better) / one.images for one in quiet])
        alarms = np.mean([any(change.regression for change in one.changes) for one in quiet])
        caught = []
        for fall in ("exact", "chance"):
            fallen = (release(4 * runs + seed, each, views, noise, fall, threshold) for seed in range(runs))
            screens = [change for one in fallen for change in one.changes if change.name == "screen"]
            caught.append(np.mean([change.regression for change in screens]))
        line(each, views, f"{noise}{'' if threshold else ', no threshold'}", changed, alarms, *caught)


def population(folder: Path, seed: int, faces: int, documents: int, rate: float):
    """Bona fides of four groups. The first is rejected at this rate, the others at 5%. Faces differ."""
    rng = np.random.default_rng(seed)
    face = np.arange(documents) % faces
    mean = ndtri(np.where(face % 4 == 0, rate, 0.05))
    own = SPREAD_OF_FACES * rng.normal(size=faces)[face]
    columns = {
        "label": np.full(documents, "bona_fide"),
        "score": mean + own + (1 - SPREAD_OF_FACES**2) ** 0.5 * rng.normal(size=documents),
        "subject": np.arange(documents),
        "portrait": face,
        "group": GROUPS[face % 4],
        "sex": rng.choice(["F", "M"], faces)[face],
        "age": rng.integers(18, 75, faces)[face],
    }
    return (
        evaluate(write(folder / "people.csv", columns), threshold=0, slices=[], seed=seed)
        .detectors[0]
        .fairness
    )


def fairness(folder: Path, runs: int) -> None:
    line("Faces", "Documents", "Gap found", "Too little data", "Wrongly no gap",
         "Covered: difference", "Ratio", "With no gap: false gap", "No gap")  # fmt: skip

    def row(faces: int, documents: int) -> tuple[int, int]:
        planted = [population(folder, seed, faces, documents, 0.15).attributes[0] for seed in range(runs)]
        even = [population(folder, runs + seed, faces, documents, 0.05) for seed in range(runs)]
        verdicts, groups = Counter(one.verdict for one in planted), [one.groups[0] for one in planted]
        line(
            faces,
            documents,
            *(verdicts[name] / runs for name in ("gap", "too-little-data", "no-gap")),
            np.mean([one.difference_interval[0] <= 0.1 <= one.difference_interval[1] for one in groups]),
            np.mean([one.ratio_interval[0] <= 3 <= (one.ratio_interval[1] or np.inf) for one in groups]),
            np.mean([one.verdict == "gap" for one in even]),
            np.mean([one.attributes[0].verdict == "no-gap" for one in even]),
        )
        needs = [(need.faces, need.documents) for one in even if (need := one.attributes[0].needs)]
        return tuple(np.median(needs or [(0, 0)], axis=0).astype(int).tolist())

    advised = {
        size: row(*size) for size in ((12, 600), (60, 120), (200, 400), (200, 2000), (400, 1200), (800, 800))
    }
    print("What it advised for 200 faces on 400 documents:")
    row(*advised[200, 400])


def coverage(folder: Path, runs: int) -> None:
    bona_fide, worst, attacks = MEANS[0], MEANS[1], MEANS[1:]
    truth = {
        "apcer": ndtr(-worst),
        "bpcer": ndtr(bona_fide),
        "eer": ndtr((bona_fide - worst) / 2),
        "bpcer10": ndtr(bona_fide - worst - ndtri(0.1)),
        "bpcer20": ndtr(bona_fide - worst - ndtri(0.05)),
        "bpcer100": ndtr(bona_fide - worst - ndtri(0.01)),
        "apcer_at_bpcer1": ndtr(bona_fide + ndtri(0.99) - worst),
        "audet": ndtr((bona_fide - attacks) / 2**0.5).mean(),
    }
    line("People", "Images each", *truth, f"APCER of {KINDS[-1]}", "False gap")
    for people, images_each in ((400, 1), (200, 6), (2000, 1)):
        counts: Counter[str] = Counter()
        for seed in range(runs):
            found = evaluate(write(folder / "set.csv", columns_of(people * images_each, images_each, seed)))
            for name, value in truth.items():
                counts[name] += found.intervals[name][0] <= value <= found.intervals[name][1]
            low, high = found.detectors[0].kinds[KINDS[-1]].apcer.interval
            counts["rare"] += low <= ndtr(-MEANS[-1]) <= high
            counts["false gap"] += any(finding.code == "gap" for finding in found.findings)
        line(people, images_each, *(count / runs for count in counts.values()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["gate", "fairness", "coverage"])
    parser.add_argument("--runs", type=int, default=200)
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for part in asked.parts:
            {"gate": gate, "fairness": fairness, "coverage": coverage}[part](Path(scratch), asked.runs)
