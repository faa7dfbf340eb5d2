"""Whether each generator learns, with its small preset, from generated prints.

    python -m benchmarks.learned [pix2pix pix2pixhd cyclegan cut diffusion] [--steps N] [--sheets FOLDER]

Needs the ml extra and Tesseract. A GAN is judged on other people's cards, by its mean distance in levels from
their prints once both are blurred, since no one can foresee a dither. Diffusion is judged by FID.
"""

import argparse
import os
import tempfile
import time
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from benchmarks.ocr import read_lines, rectified

import specimen
from specimen.core.images import encode_png
from specimen.core.process import prepare_process
from specimen.detectors import Probe
from specimen.detectors.features import embed
from specimen.evaluation.statistics.distances import fid
from specimen.learning.cards import aligned, card_of
from specimen.studies.augmentation import GANS

PRINTER = {"colour_mode": "colour", "gamut": 1, "dot_gain": 0.16, "finish": "matte", "paper": "#f4f1ea"}
PRINTS = {
    "views": ["scan"],
    "attacks": {"print": 1},
    "paired": True,
    "parameters": {"scan.page": "card", **{f"print.{name}": value for name, value in PRINTER.items()}},
}
UNTRAINED = {"steps": 1, "learning_rate": 1e-12}


def distance(cards: list[np.ndarray], prints: list[np.ndarray]) -> float:
    gaps = (card - target.astype(np.float32) for card, target in zip(cards, prints, strict=True))
    return float(np.mean([np.abs(cv2.GaussianBlur(gap, (0, 0), 2)).mean() for gap in gaps]))


def legible_share(name: str) -> float:
    values, lines = [], []
    for image in specimen.images(count=12, seed=3, attacks={name: 1}):
        for field in image.annotation["fields"].values():
            if field["kind"] in ("text", "date"):
                values.append(field["value"])
                lines.append(rectified(image.pixels, field["quad"]))
    return float(np.mean(np.equal(values, read_lines(lines))))


def gans(kinds: list[str], folder: Path, steps: int | None, sheets: Path | None) -> None:
    training = specimen.generate(folder / "training", PRINTS, count=60, seed=1, workers=1).folder
    held = specimen.read_dataset(
        specimen.generate(folder / "held", PRINTS, count=12, seed=2, workers=1).folder
    )
    cards, prints = (
        [card_of(i) for i in held.items if i.label == label] for label in ("bona_fide", "attack")
    )
    prints = [aligned(target, card) for card, target in zip(cards, prints, strict=True)]
    print("| Method | Input | Untrained | Trained | Fields read | CPU s | Crops a second | s a card |")
    for kind in kinds:
        before = specimen.learn(kind, training, "untrained", preset="small", **UNTRAINED)
        start, sheet = time.process_time(), sheets and sheets / f"{kind}.jpg"
        after = specimen.learn(kind, training, kind, preset="small", steps=steps, sheet=sheet)
        seconds = time.process_time() - start
        made = [[one.apply(card, 0.5, np.random.default_rng(0)) for card in cards] for one in (before, after)]
        each = (time.process_time() - start - seconds) / 2 / len(cards)
        figures = " | ".join(f"{distance(some, prints):.1f}" for some in (cards, *made))
        speed = f"{seconds:.0f} | {after.index.steps / seconds:.0f} | {each:.2f}"
        print(f"| {kind} | {figures} | {legible_share(kind):.1%} | {speed} |", flush=True)


def diffusion(folder: Path, steps: int | None, sheets: Path | None, drawn: int = 16) -> None:
    from specimen.generators.diffusion import DiffusionLearner, load_vae
    from specimen.generators.learner import started, train
    from specimen.generators.settings import VAE, LearningSettings
    from specimen.generators.stored import working_size

    settings = LearningSettings(kind="diffusion", preset="small", steps=steps).filled()
    images = [image.pixels for image in specimen.images(count=64 + 2 * drawn, seed=1)]
    size = working_size(images[0].shape[1::-1], settings)
    cards = [cv2.resize(pixels, size, interpolation=cv2.INTER_AREA) for pixels in images]
    for number, card in enumerate(cards[:64]):
        np.save(folder / f"{number}.npy", card)

    def features(some: list[np.ndarray]) -> np.ndarray:
        return embed((Probe(encode_png(card)) for card in some), "inception-v3").astype(float)

    wanted, start = features(cards[64:-drawn]), time.process_time()
    print(f"FID of {drawn} other generated cards: {fid(features(cards[-drawn:]), wanted):.0f}")
    paths = [partial(np.load, path) for path in sorted(folder.glob("*.npy"))]
    learner = started(lambda: DiffusionLearner(settings, paths, load_vae(VAE), lambda: None), 0)

    def look(done: int) -> None:
        if done in (0, settings.steps // 10, settings.steps):
            tries = (learner.model.draw(25, np.random.default_rng(seed)) for seed in range(drawn))
            made = [card for card in tries if card is not None]
            spent = time.process_time() - start
            print(
                f"step {done}: FID {fid(features(made), wanted):.0f} of {len(made)}; {spent:.0f} s",
                flush=True,
            )
            if sheets:
                (sheets / f"diffusion-{done}.png").write_bytes(encode_png(np.hstack(made[:6])))

    look(0)
    train(learner, settings, folder / "checkpoint.pt", look)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("kinds", nargs="*", default=[*GANS, "diffusion"])
    parser.add_argument("--steps", type=int)
    parser.add_argument("--sheets", type=Path)
    asked = parser.parse_args()
    prepare_process()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SPECIMEN_HOME"] = scratch
        if kinds := [kind for kind in asked.kinds if kind in GANS]:
            gans(kinds, Path(scratch), asked.steps, asked.sheets)
        if "diffusion" in asked.kinds:
            diffusion(Path(scratch), asked.steps, asked.sheets)


if __name__ == "__main__":
    main()
