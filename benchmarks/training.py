"""The speed of training, as a share of the bare model's at the same size and batch size.

    python -m benchmarks.training [ARCH...] [--images N] [--generators]

Needs the ml extra, and no download: weights are random. A fine-tuning reads, decodes and resizes each file,
and validates after each epoch. The bare model takes the same optimiser's steps on one tensor that is ready on
the device. The first epoch warms up, and is left out. --generators adds the time of a generator's step.
"""

import argparse
import math
import tempfile
import time
from pathlib import Path

import timm
import torch

import specimen
from specimen.compute.device import check_device
from specimen.core.library import Library
from specimen.core.process import prepare_process
from specimen.datasets import Dataset, read_dataset
from specimen.detectors import TrainingSettings, train

_EPOCHS, _STEPS = 3, 40


def compare(arch: str, data: Dataset, library: Library, size: int) -> str:
    settings = TrainingSettings(arch=arch, pretrained=False, fine_tune=True, epochs=_EPOCHS, batch_size=size)
    ticks: list[float] = []
    detector = train(data, settings, "timed", library, progress=lambda *_: ticks.append(time.perf_counter()))
    part, runner, (width, height) = detector.record.training.train, detector.runner, detector.steps.input_size
    count = part.attack + part.bona_fide
    steps = math.ceil(count / size)
    ours = (ticks[-1] - ticks[steps - 1]) / (_EPOCHS - 1) / count

    model = runner.place(timm.create_model(detector.record.arch, num_classes=1)).train()
    inputs = torch.randn(size, 3, height, width, device=runner.device).to(memory_format=torch.channels_last)
    optimiser, scaler = (
        torch.optim.AdamW(model.parameters(), fused=True),
        torch.amp.GradScaler(enabled=runner.gpu),
    )
    for _ in range(2):
        start = time.perf_counter()
        for _ in range(steps):
            optimiser.zero_grad()
            with runner.mixed_precision():
                loss = model(inputs).float().square().mean()
            scaler.scale(loss).backward()
            scaler.step(optimiser)
            scaler.update()
        loss.item()
        bare = (time.perf_counter() - start) / steps / size
    return f"| {arch} | {width} | {size} | {bare * 1000:.2f} | {ours * 1000:.2f} | {bare / ours:.0%} |"


def step_time(kind: str, data: Path, library: Library, **settings: object) -> str:
    ticks: dict[int, float] = {}

    def note(done: int, _total: int) -> None:
        ticks[done] = time.perf_counter()

    specimen.learn(kind, data, "learned", library=library, steps=_STEPS, progress=note, **settings)
    return f"| {kind} | {(ticks[_STEPS] - ticks[10]) / (_STEPS - 10) * 1000:.0f} |"


def generators(folder: Path, library: Library) -> None:
    from diffusers import AutoencoderKL

    request = {"count": 16, "views": ["scan"], "attacks": {"print": 1}, "paired": True}
    data = specimen.generate(folder / "prints", request, parameters={"scan.page": "card"}).folder
    blocks = {"down_block_types": ["DownEncoderBlock2D"] * 4, "up_block_types": ["UpDecoderBlock2D"] * 4}
    AutoencoderKL(block_out_channels=[32] * 4, **blocks).save_pretrained(folder / "vae")  # no step runs it
    own = {"pix2pixhd": {"perceptual": False}, "diffusion": {"vae": folder / "vae"}}
    print("| Generator, `paper` preset | ms a step |")
    for kind in ("pix2pix", "pix2pixhd", "cyclegan", "cut", "diffusion"):
        print(step_time(kind, data, library, **own.get(kind, {})), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("arch", nargs="*", default=["resnet18", "resnet50", "vit"])
    parser.add_argument("--images", type=int, default=80)
    parser.add_argument("--batch-size", type=int, default=16)
    parser.add_argument("--generators", action="store_true")
    asked = parser.parse_args()
    prepare_process()
    with tempfile.TemporaryDirectory() as scratch:
        folder, library = Path(scratch), Library(Path(scratch, "home"))
        specimen.generate(folder / "batch", count=asked.images, attacks={"crop-replace": 0.5})
        print(check_device().description)
        print("| Model | Pixels | Batch | Bare, ms an image | Training, ms an image | Share |")
        for arch in asked.arch:
            print(compare(arch, read_dataset(folder / "batch"), library, asked.batch_size), flush=True)
        if asked.generators:
            generators(folder, library)


if __name__ == "__main__":
    main()
