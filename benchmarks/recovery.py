"""Whether tuning finds the hidden parameters of generated samples, in each view.

    python -m benchmarks.recovery [--seed N]

Blur and noise are compared with the values that the samples drew: their mean, and their standard deviation.
"""

import argparse
import json
import os
import tempfile
from pathlib import Path

import numpy as np

import specimen
from specimen.core.distributions import Distribution
from specimen.core.process import prepare_process
from specimen.plan.profile import open_profile

EXAMPLES = Path(__file__).parents[1] / "examples"
HIDDEN = {view: EXAMPLES / f"hidden-{view}.json" for view in ("template", "scan", "mobile")}
Found = dict[str, tuple[object, object]]


def recovered(view: str, folder: Path, seed: int) -> Found:
    """Each hidden figure, and what tuning makes of it."""
    request = json.loads(HIDDEN[view].read_text())
    batch = specimen.generate(folder / view, request, seed=seed, workers=1)
    notes = [
        json.loads((batch.folder / split / row["annotation"]).read_text()) for split, row in batch.rows()
    ]
    tuning = specimen.tune(batch.folder, template="utopia-id", name=view, trials=0, hold_out=0)
    tuned, found = open_profile(tuning.profile, specimen.Library()).profile.parameters, {}
    for key, hidden in request["parameters"].items():
        scope, _, name = key.rpartition(".")
        if isinstance(hidden, dict):
            drawn, fitted = [one["parameters"][scope][name] for one in notes], tuned[key]
            values = (
                [fitted.draw(u) for u in np.linspace(0.005, 0.995, 100)]
                if isinstance(fitted, Distribution)
                else [fitted]
            )
            found |= {
                f"{key} mean": (np.mean(drawn), np.mean(values)),
                f"{key} sd": (np.std(drawn), np.std(values)),
            }
        elif name in ("font", "offset_x", "offset_y"):
            found[key] = hidden, tuned.get(key)
    return found


def misses(found: Found) -> Found:
    """Another font, a position off by 0.5 px, or blur or noise off by 15%."""

    def missed(key: str, hidden: object, tuned: object) -> bool:
        if key.endswith("font"):
            return hidden != tuned
        return abs(tuned - hidden) > (0.5 if "offset" in key else 0.15 * hidden)

    return {key: pair for key, pair in found.items() if missed(key, *pair)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("views", nargs="*", default=list(HIDDEN))
    parser.add_argument("--seed", type=int, default=2027)
    asked = parser.parse_args()
    prepare_process()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SPECIMEN_HOME"] = scratch
        for view in asked.views:
            found = recovered(view, Path(scratch), asked.seed)
            for key, pair in found.items():
                shown = " | ".join(value if isinstance(value, str) else f"{value:.2f}" for value in pair)
                print(f"| {view} | {key} | {shown} |{' missed' * (key in misses(found))}", flush=True)


if __name__ == "__main__":
    main()
