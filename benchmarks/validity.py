"""Whether results on generated documents predict results on real ones, and what a tuning costs.

    python -m benchmarks.validity sidtd HOME DATA    DATA holds sidtd-svk and faker-portraits
    python -m benchmarks.validity hidden HOME        scanned licences, by a forger whom tuning is not told of
    python -m benchmarks.validity detector HOME DATA the default detector, trained on 400 generated cards
    python -m benchmarks.validity cost HOME DATA     40 samples, guided by ResNet-50

This is `specimen study validity` with a tuning of its own for each seed. HOME keeps what was made, so that a
second run goes on from there.
"""

import argparse
import os
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from benchmarks import patches

import specimen
from specimen.core.process import prepare_process
from specimen.datasets import Dataset
from specimen.detectors import open_detector
from specimen.plan.profile import open_profile
from specimen.studies.panel import Bench, Panel, Scored
from specimen.studies.table import Study
from specimen.studies.validity import divided, requests_for, rows_of
from specimen.template.catalogue import open_template

HIDDEN = {
    "templates": ["utopia-licence"],
    "views": ["scan"],
    "attacks": {"inpaint-rewrite": 0.36, "crop-replace": 0.1, "copy-move": 0.08},
    "parameters": {
        "text.ink": "#303038",
        "text.softness": 0.5,
        "text.surname.font": "PT Serif",
        "scan.page": "card",
        "scan.dpi": 300,
        "scan.blur": {"uniform": [0.5, 1.0]},
        "scan.noise": {"uniform": [2.0, 5.0]},
        "attack.strength": {"uniform": [0.6, 1.0]},
        "tamper.font": {"choice": ["Arimo", "Tinos", "Roboto Condensed"]},
        "tamper.weight": {"choice": [400, 700]},
        "tamper.ink": "#101010",
        "tamper.size": 0.92,
        "tamper.size_error": 0.1,
        "tamper.position_error": 4,
        "tamper.tone_error": 15,
    },
}
"""The forger has only the settings of release 0.1.0, and none of those that tuning fits for each kind."""
Rows = list[dict[str, object]]


def studied(real: Dataset, samples: Dataset, template: str, asked: argparse.Namespace, **tuning: str) -> None:
    """Prints the table, and the same against the images of `check` alone where there are any."""
    library = specimen.Library()
    design = open_template(template, library)
    items, others, _ = divided(real.items, samples)
    bench = Bench(real, design, [], library, lambda: None)
    (examples, seen), floor = bench.examples(items), bench.real(others)
    last = np.array([item.file_name.startswith("check/") for item in items])
    tables: dict[str, tuple[np.ndarray, Rows]] = {"all": (np.ones_like(last), []), "check": (last, [])}
    for seed in range(asked.seeds):
        stored = []
        for way, trials in (("direct", 0), ("guided", None)):
            if (name := f"{template}-{way}-{seed}") not in library.names("profiles"):
                work = asked.home / "work" / f"{template}-{seed}"
                specimen.tune(
                    samples, template=template, name=name, trials=trials, seed=seed, work=work, **tuning
                )
            stored.append(open_profile(name, library))
        requests = requests_for(stored, design, items, asked.count, untuned=not seed)
        if "untuned" in requests and bench.view == "scan":  # a user knows the page, and it saves time
            requests["untuned"]["parameters"] = {"scan.page": "card"}
        panel = Panel(examples, seed)
        batches = {
            name.removeprefix(f"{template}-").partition("-")[0]: bench.generated(
                request | {"seed": seed}
            ).scored(panel)
            for name, request in requests.items()
        }
        truth, other = seen.held_out(panel), floor.scored(panel)
        for title, (kept, rows) in tables.items():
            if kept.any():
                part = Scored(
                    truth.attack[kept], {name: scores[kept] for name, scores in truth.scores.items()}
                )
                rows += rows_of(part, other, batches, seed)
                print(
                    f"\nAfter seed {seed}, against {title}: {kept.sum()} images; the floor has {len(others)}"
                )
                print(Study(keys=["tested on"], rows=rows).markdown(), flush=True)
        aucs = truth.figures(truth.thresholds)[0]
        print(f"The panel's AUCs: {np.sort(aucs).round(2).tolist()}")


def sidtd_parts(data: Path, *parts: Sequence[str]) -> list[Dataset]:
    """With the template `svk`, imported from `tune`, and the portraits `faker`."""
    library, whole = specimen.Library(), specimen.read_dataset(data / "sidtd-svk")
    if "svk" not in library.names("templates"):
        specimen.import_template(data / "sidtd-svk" / "tune", name="svk")
    if "faker" not in library.names("portraits"):
        specimen.add_portraits(data / "faker-portraits", name="faker")
    return [
        replace(
            whole, items=[replace(i, split=None) for i in whole.items if i.file_name.split("/")[0] in part]
        )
        for part in parts
    ]


def sidtd(asked: argparse.Namespace) -> None:
    real, samples = sidtd_parts(asked.data, ["train", "check"], ["tune"])
    studied(real, samples, "svk", asked, portraits="faker")


def hidden(asked: argparse.Namespace) -> None:
    real, samples = (
        specimen.read_dataset(specimen.generate(asked.home / name, HIDDEN, count=n, seed=n, workers=1).folder)
        for name, n in (("hidden-real", 150), ("hidden-samples", 50))
    )
    studied(real, samples, "utopia-licence", asked)


def detector(asked: argparse.Namespace) -> None:
    """Each seed has a profile, cards and a training of its own. Nothing was fitted to `train` or `check`."""
    (samples,), library = sidtd_parts(asked.data, ["tune"]), specimen.Library()
    print("| Set | Bona fide | Attacks | AUC | BPCER at 0.5 | APCER at 0.5 | CPU ms an image |")
    for seed in range(asked.seeds):
        if (profile := f"svk-guided-{seed}") not in library.names("profiles"):
            specimen.tune(samples, template="svk", name=profile, seed=seed, portraits="faker")
        if (name := f"patches-{seed}") not in library.names("detectors"):
            request = {"profile": profile, "portraits": "faker", "attacks": {"profile": 0.5}, "masks": True}
            batch = specimen.generate(asked.home / f"cards-{seed}", request, count=400, seed=seed, workers=1)
            specimen.train_detector(batch.folder, name=name, seed=seed)
        for split in asked.splits:
            patches.real(open_detector(name, library), asked.data, f"sidtd-svk/{split}")


def cost(asked: argparse.Namespace) -> None:
    """In units of one fixed JPEG encode, measured before and after."""
    train, samples = sidtd_parts(asked.data, ["train"], ["tune"])
    if "resnet50" not in specimen.Library().names("detectors"):
        specimen.train_detector(train, arch="resnet50", name="resnet50")
    card = cv2.imread(str(asked.data / "sidtd-svk/train/Images/reals/svk_id_00.jpg"))

    def unit() -> float:
        times = []
        for _ in range(100):
            start = time.process_time()
            cv2.imencode(".jpg", card, [cv2.IMWRITE_JPEG_QUALITY, 70])
            times.append(time.process_time() - start)
        return float(np.median(times))

    before, start = unit(), time.process_time()
    result = specimen.tune(samples, template="svk", name="timed", guides=["resnet50"], portraits="faker")
    seconds, units = time.process_time() - start, (before, unit())
    print(f"{result.samples} samples, {result.trials} trials, {result.calls} calls: {seconds:.0f} s of CPU")
    print(f"{seconds / np.mean(units):,.0f} units, of {units[0] * 1000:.2f} and {units[1] * 1000:.2f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", choices=["sidtd", "hidden", "detector", "cost"])
    parser.add_argument("home", type=Path)
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--count", type=int, default=200, help="Documents in each batch")
    parser.add_argument("--splits", nargs="+", default=["train", "check"], help="To test the detector on")
    asked = parser.parse_args()
    if asked.part != "hidden" and not asked.data:
        parser.error(f"{asked.part} needs DATA")
    prepare_process()
    os.environ["SPECIMEN_HOME"] = str(asked.home)
    {"sidtd": sidtd, "hidden": hidden, "detector": detector, "cost": cost}[asked.part](asked)


if __name__ == "__main__":
    main()
