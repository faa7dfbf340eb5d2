"""What the bundled suites can show at their sizes, on simulated scores whose truth is known.

python -m benchmarks.suites [--runs 200]
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from benchmarks.decisions import line, population, release

from specimen.suites.suite import read_suite


def sizes(name: str) -> tuple[int, int]:
    """The bona fides, and the attacks of each kind."""
    (request,) = read_suite(Path(name)).parts.values()
    count, shares = request["count"], request["attacks"].values()
    return round(count * (1 - sum(shares))), round(count * min(shares))


def gate(runs: int) -> None:
    line("Suite", "Attacks a kind", "False alarms", "Caught: exactly 47%", "47% by chance")
    each = sizes("quick")[1]
    quiet = (release(seed, each, 1, 0.3, "", True) for seed in range(2 * runs))
    alarms = np.mean([any(change.regression for change in one.changes) for one in quiet])
    caught = []
    for fall in ("exact", "chance"):
        fallen = (release(2 * runs + seed, each, 1, 0.3, fall, True) for seed in range(runs))
        caught.append(np.mean([c.regression for one in fallen for c in one.changes if c.name == "screen"]))
    line("quick", each, alarms, *caught)


def fairness(folder: Path, runs: int) -> None:
    line("Faces", "Documents", "Gap found", "Too little data", "Wrongly no gap")
    documents = sizes("fairness")[0]
    for faces in (20, 200, 400):
        found = (population(folder, seed, faces, documents, 0.15).attributes[0] for seed in range(runs))
        verdicts = Counter(one.verdict for one in found)
        line(faces, documents, *(verdicts[name] / runs for name in ("gap", "too-little-data", "no-gap")))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    asked = parser.parse_args()
    gate(asked.runs)
    with tempfile.TemporaryDirectory() as scratch:
        fairness(Path(scratch), asked.runs)
