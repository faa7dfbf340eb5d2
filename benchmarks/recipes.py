"""Both papers' recipes, trained on one generated batch and evaluated on another.

    python -m benchmarks.recipes FOLDER [--train N] [--test N]

Needs the ml extra. FOLDER takes the batches, the cached features and the results; a second run goes on there.
"""

import argparse
import json
import time
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

import specimen
from specimen.core.library import Library
from specimen.core.process import prepare_process
from specimen.datasets import Dataset, Item, read_dataset
from specimen.detectors import TrainingSettings, score_items, train
from specimen.detectors.settings import RECIPES
from specimen.evaluation.statistics.metrics import measure

ATTACKS = {"print": 0.14, "screen": 0.14, "crop-replace": 0.11, "portrait-swap": 0.11}
REQUEST = {
    "templates": ["utopia-id", "utopia-passport", "utopia-licence"],
    "views": ["mobile"],
    "attacks": ATTACKS,
}


@dataclass(frozen=True)
class Run:
    """What is left out of training. That is what the run is evaluated on."""

    name: str
    template: str | None = None
    kinds: tuple[str, ...] = ()

    def trains_on(self, item: Item) -> bool:
        return item.columns["template"] != self.template and item.attack not in self.kinds

    def tests_on(self, item: Item) -> bool:
        if self.template:
            return item.columns["template"] == self.template
        return not self.kinds or item.label == "bona_fide" or item.attack in self.kinds


RUNS = (
    Run("nothing"),
    Run("licence", template="utopia-licence"),
    Run("screen", kinds=("screen",)),
    Run("tampering", kinds=("crop-replace", "portrait-swap")),
)


def batch(folder: Path, **keys: object) -> Dataset:
    if not (folder / "manifest.json").exists():
        specimen.generate(folder, {**REQUEST, **keys}, workers=1)
    return read_dataset(folder)


def scores_of(recipe: str, run: Run, training: Dataset, items: list[Item], folder: Path) -> np.ndarray:
    name = f"{recipe}-without-{run.name}"
    path = folder / f"{name}.json"
    if not path.exists():
        part = replace(training, items=[item for item in training.items if run.trains_on(item)])
        detector = train(part, TrainingSettings(arch=recipe), name, Library(folder / "home"), folder / "work")
        path.write_text(json.dumps([outcome.score for outcome in score_items(detector, items)]))
    return np.array(json.loads(path.read_text()), float)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--train", type=int, default=800, help="images, of which a fifth validate")
    parser.add_argument("--test", type=int, default=720)
    asked = parser.parse_args()
    prepare_process()
    folder = asked.folder / f"{asked.train}-{asked.test}"
    training = batch(folder / "train", count=asked.train, seed=1, splits={"train": 4, "validation": 1})
    test = batch(folder / "test", count=asked.test, seed=2)
    for column in ("subject", "portrait", "scene"):
        seen, new = ({item.columns[column] for item in data.items} for data in (training, test))
        assert not seen & new, f"the batches share a {column}"
    print("| Recipe | Left out | Trained on | Attack | Bona fides | Attacks | EER | BPCER10 | BPCER20 |")
    for recipe in RECIPES:
        for run in RUNS:
            items = [item for item in test.items if run.tests_on(item)]
            scores = scores_of(recipe, run, training, items, folder)
            kinds = np.array([item.attack for item in items])
            size = sum(run.trains_on(item) and item.split == "train" for item in training.items)
            for kind in run.kinds or ATTACKS:
                chosen = (kinds == kind) | (kinds == "none")
                found = measure(scores[chosen], kinds[chosen] == kind)
                rates = [f"{rate:.1%}" for rate in (found.eer, found.bpcer10, found.bpcer20)]
                counts = (kinds == "none").sum(), (kinds == kind).sum()
                print(
                    "|",
                    " | ".join(map(str, (recipe, run.name, size, kind, *counts, *rates))),
                    "|",
                    flush=True,
                )
    print(f"{time.process_time() / 60:.0f} CPU minutes")


if __name__ == "__main__":
    main()
