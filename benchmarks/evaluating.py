"""Times `specimen evaluate` on 1,000,000 scores.

python -m benchmarks.evaluating [--rows N]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy.special import expit

KINDS = np.array(["none", "inpaint-rewrite", "crop-replace", "portrait-swap", "print"])
MEANS = np.array([-1.0, 1.0, 1.3, 1.6, 2.5])
SPREAD_OF_PEOPLE = 0.7


def columns_of(rows: int, images_each: int, seed: int) -> dict[str, np.ndarray]:
    """All columns of a scores file. A person's images err together, and no slice differs from another."""
    rng, person = np.random.default_rng(seed), np.arange(rows) // images_each
    people = person[-1] + 1

    def personal(values):
        return rng.choice(values, people)[person]

    kind = personal([0, 0, 0, 0, 1, 2, 3, 4])
    own = rng.normal(0, SPREAD_OF_PEOPLE, people)[person]
    noise = rng.normal(0, (1 - SPREAD_OF_PEOPLE**2) ** 0.5, rows)
    return {
        "file_name": np.array([f"{i // 1000:04}/{i:06}-front-template.jpg" for i in range(rows)]),
        "label": np.where(kind, "attack", "bona_fide"),
        "attack": KINDS[kind],
        "score": expit(MEANS[kind] + own + noise).astype(np.float32),
        "detector": np.full(rows, "resnet50"),
        "status": np.full(rows, "ok"),
        "threshold": np.full(rows, 0.5),
        "split": np.full(rows, "test"),
        "view": rng.choice(["template", "scan", "mobile"], rows),
        "side": np.full(rows, "front"),
        "template": personal(["utopia-id", "utopia-passport", "utopia-licence"]),
        "subject": np.array([f"{i * 2654435761 % 2**48:012x}" for i in person.tolist()]),
        "pair": np.full(rows, ""),
        "portrait": np.array([f"synthetic-faces/{i:010}" for i in person.tolist()]),
        "scene": np.full(rows, ""),
        "sex": personal(["F", "M"]),
        "age": personal(np.arange(18, 90)),
        "group": personal(["light", "medium", "tan", "dark"]),
    }


def write(path: Path, columns: dict[str, np.ndarray], names=None) -> Path:
    names = names or list(columns)
    rows = zip(*(columns[name].astype(str).tolist() for name in names), strict=True)
    path.write_text("\n".join(map(",".join, (names, *rows))) + "\n")
    return path


def timed(title: str, *arguments: object) -> None:
    start = time.perf_counter()
    command = [sys.executable, "-m", "specimen", "evaluate", *map(str, arguments), "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        usage = os.wait4(process.pid, 0)[2]
    print(
        f"{title:46}{time.perf_counter() - start:6.1f} s, CPU {usage.ru_utime + usage.ru_stime:5.1f} s, "
        f"EER {json.loads(output)['eer']:.4f}",
        flush=True,
    )


def speed(folder: Path, rows: int) -> None:
    columns = columns_of(rows, 1, 0)
    four = write(folder / "four.csv", columns, ["file_name", "label", "attack", "score"])
    whole = write(folder / "whole.csv", columns)
    key = write(folder / "key.csv", columns, ["file_name", "label", "attack", "subject", "sex", "age"])
    order = np.random.default_rng(0).permutation(rows)
    vendor = write(folder / "vendor.csv", {name: columns[name][order] for name in ("file_name", "score")})
    print(f"{rows:,} scores, through the command line, with intervals")
    timed("four columns", four)
    timed(f"all {len(columns)} columns, with slices", whole)
    timed("the same, with the HTML report", whole, "--report", folder / "report.html")
    timed("a vendor's shuffled file and a key", vendor, "--key", key)
    moved = columns["score"] + np.random.default_rng(1).normal(0, 0.02, rows).astype(np.float32)
    older = write(folder / "older.csv", columns | {"score": moved}, ["file_name", "score", "threshold"])
    timed("all columns, against a baseline of as many", whole, "--baseline", older)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        speed(Path(scratch), asked.rows)
