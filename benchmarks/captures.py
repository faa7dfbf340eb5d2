"""Whether our photos and screens carry over to real ones, by a linear probe on ResNet-18's early features.

    python -m benchmarks.captures PATCHES [--photos 400] [--split test] [--profile NAME] [--sheet FILE]

PATCHES holds real patches across a card's edge, with a `labels.csv` whose splits share no document type.
With `--split train` the test types are not looked at: each training type is held out in turn.
Needs the ml extra.
"""

import argparse
import csv
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from benchmarks.ocr import TEMPLATES
from scipy.optimize import minimize
from scipy.special import expit
from scipy.stats import mannwhitneyu

import specimen
from specimen.core.geometry import Array
from specimen.core.images import decode, encode_jpeg, read_rgb, write_picture
from specimen.core.process import prepare_process
from specimen.core.randomness import stream
from specimen.detectors.nets.backbones import pretrained
from specimen.scenes.edge_patches import edge_patches

_SIDE, _QUALITY, _PER_PHOTO = 96, 95, 5
_MEAN, _STD = np.float32([123.7, 116.3, 103.5]), np.float32([58.4, 57.1, 57.4])
_PENALTY = 0.01


class Patches(NamedTuple):
    features: Array
    attack: Array

    def part(self, chosen: Array) -> "Patches":
        return Patches(self.features[chosen], self.attack[chosen])


@cache
def _network() -> Any:
    return pretrained("resnet18.a1_in1k", (_SIDE, _SIDE), None).eval().to(memory_format=torch.channels_last)


def features(patches: Sequence[Array]) -> Array:
    """The mean and spread of each map of the stem and the first two stages."""
    net, rows = _network(), []
    with torch.inference_mode():
        for start in range(0, len(patches), 16):
            batch = torch.from_numpy((np.array(patches[start : start + 16]) - _MEAN) / _STD)
            stem = net.maxpool(net.act1(net.bn1(net.conv1(batch.permute(0, 3, 1, 2)))))
            stages = stem, (first := net.layer1(stem)), net.layer2(first)
            moments = [(one.mean((2, 3)), one.square().mean((2, 3))) for one in stages]
            parts = [(mean, (square - mean**2).clamp(0).sqrt()) for mean, square in moments]
            rows.append(torch.cat([one for pair in parts for one in pair], 1).numpy())
    return np.concatenate(rows)


class LinearProbe:
    """Logistic regression on standardised features, with both classes weighted alike."""

    def __init__(self, patches: Patches) -> None:
        self._mean, self._sd = patches.features.mean(axis=0), patches.features.std(axis=0) + 1e-4
        rows, sign = self._rows(patches.features), 2.0 * patches.attack - 1
        share = 0.5 / np.bincount(patches.attack)[patches.attack.astype(int)]

        def loss(weights: Array) -> tuple[float, Array]:
            margin = sign * (rows @ weights)
            slope = -rows.T @ (share * sign * expit(-margin)) + _PENALTY * weights
            return share @ np.logaddexp(0, -margin) + _PENALTY / 2 * weights @ weights, slope

        self._weights = minimize(loss, np.zeros(rows.shape[1]), jac=True, method="L-BFGS-B").x

    def _rows(self, values: Array) -> Array:
        return np.c_[(values - self._mean) / self._sd, np.ones(len(values))]

    def __call__(self, values: Array) -> Array:
        """Above 0 means attack."""
        return self._rows(values) @ self._weights


def rates(scores: Array, attack: Array) -> str:
    auc = mannwhitneyu(scores[attack], scores[~attack]).statistic / (attack.sum() * (~attack).sum())
    return f"{auc:.3f} | {(scores[~attack] > 0).mean():.1%} | {(scores[attack] <= 0).mean():.1%}"


def real_patches(folder: Path, kept: Path | None) -> tuple[Patches, list[dict[str, str]]]:
    rows = list(csv.DictReader((folder / "labels.csv").read_text("utf-8").splitlines()))
    if kept and kept.exists():
        values = np.load(kept)
    else:
        values = features([read_rgb(folder / row["file_name"]) for row in rows])
        if kept:
            np.save(kept, values)
    return Patches(values, np.array([row["label"] == "attack" for row in rows])), rows


def our_patches(photos: int, seed: int, **request: Any) -> tuple[list[Array], Array]:
    """Cut and saved as the real ones were, without those that hold a legend."""
    patches, attack, rng = [], [], stream(seed, "patches")
    asked = {"templates": TEMPLATES, "views": ["mobile"], "attacks": {"screen": 0.5}} | request
    for image in specimen.images(asked, count=photos, seed=seed):
        legends = [np.array(legend["quad"]) for legend in image.annotation["legends"]]
        cut = edge_patches(image.pixels, np.array(image.annotation["document_quad"]), _SIDE, legends)
        for index in rng.permutation(len(cut))[:_PER_PHOTO]:
            patches.append(decode(encode_jpeg(cut[index], _QUALITY)))
            attack.append(image.row["label"] == "attack")
    return patches, np.array(attack)


def report(real: Patches, rows: Sequence[dict[str, str]], ours: Patches, split: str) -> None:
    splits, kinds = (np.array([row[key] for row in rows]) for key in ("split", "document_type"))
    train, tested = splits == "train", splits == split
    on_real, scores = LinearProbe(real.part(train)), np.zeros(len(rows))
    for kind in np.unique(kinds[tested]):
        probe = LinearProbe(real.part(train & (kinds != kind))) if split == "train" else on_real
        scores[kinds == kind] = probe(real.features[kinds == kind])
    judged = real.part(tested)
    print("| Trained on | Tested on | AUC | BPCER | APCER |")
    print(f"| Real | Real, other document types | {rates(scores[tested], judged.attack)} |")
    print(f"| Ours | The same real ones | {rates(LinearProbe(ours)(judged.features), judged.attack)} |")
    print(f"| Real | Ours | {rates(on_real(ours.features), ours.attack)} |")


def sheet(groups: Sequence[Sequence[Array]]) -> Array:
    """Two rows of each group."""
    rng = stream(0, "sheet")
    rows = [[group[i] for i in row] for group in groups for row in rng.choice(len(group), (2, 14), False)]
    return np.vstack([np.hstack([np.pad(one, ((1, 1), (1, 1), (0, 0))) for one in row]) for row in rows])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--photos", type=int, default=400)
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--split", choices=("train", "test"), default="test")
    parser.add_argument("--profile")
    parser.add_argument("--features", type=Path, help="A .npy file that keeps the real patches' features")
    parser.add_argument("--sheet", type=Path, help="Real originals, ours, real screens and ours")
    asked = parser.parse_args()
    prepare_process()
    real, rows = real_patches(asked.folder, asked.features)
    patches, attack = our_patches(asked.photos, asked.seed, profile=asked.profile)
    report(real, rows, Patches(features(patches), attack), asked.split)
    if asked.sheet:
        groups = []
        for label in (False, True):
            own = [row for row, is_attack in zip(rows, real.attack, strict=True) if is_attack == label]
            shown = [read_rgb(asked.folder / r["file_name"]) for r in own if r["split"] == asked.split]
            groups += [shown, [patches[i] for i in np.flatnonzero(attack == label)]]
        write_picture(asked.sheet, sheet(groups))


if __name__ == "__main__":
    main()
