"""The speed of scoring files, as a share of the bare model's forward speed at the same size and batch size.

    python -m benchmarks.scoring [ARCH...] [--images N] [--rounds N]

Needs the ml extra, and no download: weights are random.
Scoring reads, decodes and resizes each file and writes scores.csv. The bare model is
timm's in its fastest plain form: channels last, inference mode, one tensor ready on the device.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from statistics import median

import timm
import torch

import specimen
from specimen.compute.device import check_device
from specimen.core.library import Library
from specimen.core.process import prepare_process
from specimen.datasets import Dataset, read_dataset
from specimen.detectors import TrainingSettings, score_items, train, write_scores
from specimen.detectors.nets.detector import TorchDetector


def compare(arch: str, data: Dataset, folder: Path, rounds: int, clock: Callable[[], float]) -> str:
    settings = TrainingSettings(arch=arch, pretrained=False, epochs=1, cover=False)
    detector = train(replace(data, items=data.items[:64]), settings, "timed", Library(folder / "home"))
    assert isinstance(detector, TorchDetector)
    runner, (width, height), size = detector.runner, detector.steps.input_size, detector.batch_size
    bare = runner.place(timm.create_model(detector.record.arch, num_classes=2))
    inputs = torch.randn(size, 3, height, width, device=runner.device).to(memory_format=torch.channels_last)
    count = len(data.items)

    def forward() -> None:
        with torch.inference_mode(), runner.mixed_precision():
            for start in range(0, count, size):
                bare(inputs[: count - start]).cpu()

    def score() -> None:
        write_scores(folder / "scores.csv", data, detector, score_items(detector, data.items))

    def timed(work: Callable[[], None]) -> float:
        start = clock()
        work()
        return (clock() - start) / count * 1000

    times = [(timed(forward), timed(score)) for _ in range(rounds + 1)][1:]  # the first round warms up
    bare_ms, scoring_ms = map(median, zip(*times, strict=True))
    share = median(first / second for first, second in times)
    return f"| {arch} | {width} | {size} | {bare_ms:.2f} | {scoring_ms:.2f} | {share:.0%} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("arch", nargs="*", default=["resnet18", "resnet50", "vit"])
    parser.add_argument("--images", type=int, default=64)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine, with OMP_NUM_THREADS=1")
    asked = parser.parse_args()
    prepare_process()
    clock = time.process_time if asked.cpu_time else time.perf_counter
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        specimen.generate(folder / "batch", count=asked.images, attacks={"crop-replace": 0.5})
        data = read_dataset(folder / "batch")
        print(f"{check_device().description}, {torch.get_num_threads()} threads")
        print("| Model | Pixels | Batch | Bare, ms an image | Scoring, ms an image | Share |")
        for arch in asked.arch:
            print(compare(arch, data, folder, asked.rounds, clock), flush=True)


if __name__ == "__main__":
    main()
