"""Trains the bundled detector, `baseline`, and writes it into the package.

    python -m scripts.baseline WORK [--scale N]

It starts from random weights, and learns from documents that are generated here from the bundled templates,
illustrated portraits and generated scenes alone. Flat cards with plain forgeries come first: among subtle
ones and photos, a young network learns only where the text is. WORK keeps the batches and the checkpoints,
so a run can be resumed. --scale multiplies the number of documents.
"""

import argparse
import shutil
from pathlib import Path
from typing import Any

import specimen
from specimen.core.library import BASELINE, Library, bundled
from specimen.core.process import prepare_process
from specimen.core.progress import progress_bar
from specimen.datasets import Dataset, read_dataset
from specimen.detectors import TrainingSettings, train
from specimen.detectors.record import ONNX_FILE, RECORD_FILE

_SEED = 7_400_100  # far from any that a person or a suite would choose
_TEMPLATES = {
    path.name: 4 if path.name.startswith("utopia") else 1
    for path in sorted(bundled("templates").iterdir())
    if path.is_dir()
}
_TAMPERING = {
    "inpaint-rewrite": 0.36,
    "crop-replace": 0.22,
    "copy-move": 0.18,
    "portrait-swap": 0.1,
    "portrait-morph": 0.06,
    "crafted-template": 0.08,
}


def request(count: int, view: str, tampered: float, least: float, **recaptured: float) -> dict[str, Any]:
    """`tampered` is a share of the documents; `least` is the lowest strength of an attack."""
    return {
        "templates": _TEMPLATES,
        "count": count,
        "views": [view],
        "attacks": {kind: tampered * share for kind, share in _TAMPERING.items()} | recaptured,
        "parameters": {
            "attack.strength": {"uniform": [least, 1]},
            "wear.level": {"choice": {"none": 17, "light": 2, "heavy": 1}},
        },
    }


def in_other_fonts(keys: dict[str, Any]) -> dict[str, Any]:
    """Genuine documents come in many fonts, so a font that our templates lack must not mean a forgery."""
    fonts = ["Source Sans 3", "Fira Sans", "Arimo", "Barlow", "Roboto Condensed", "Tinos", "IBM Plex Mono"]
    typography = {
        "text.font": {"choice": fonts},
        "text.weight": {"choice": [400, 700]},
        "text.ink": {"choice": ["#000000", "#202024", "#38383c", "#1c2448"]},
        "text.softness": {"uniform": [0, 0.9]},
    }
    templates = [name for name in _TEMPLATES if name.startswith("utopia")]
    return keys | {"templates": templates, "parameters": keys["parameters"] | typography}


# Each stage's name, its epochs and its batches.
STAGES = (
    ("flat", 4, [request(2500, "template", 0.8, 0.5), in_other_fonts(request(1000, "template", 0.8, 0.5))]),
    (
        BASELINE,
        8,
        [
            request(700, "template", 0.7, 0.3),
            in_other_fonts(request(700, "template", 0.6, 0.4)),
            request(300, "scan", 0.35, 0.4, print=0.3),
            request(1300, "mobile", 0.2, 0.4, print=0.2, screen=0.2),
            {"templates": ["utopia-id", "utopia-licence"], "count": 100, "sides": ["back"]},
        ],
    ),
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--batch-size", type=int, default=64)
    asked = parser.parse_args()
    prepare_process()
    library, weights = Library(asked.work / "home"), None
    for stage, (name, epochs, requests) in enumerate(STAGES):
        if not library.owns("detectors", name):
            items = []
            for number, keys in enumerate(requests, 10 * stage):
                more = {"count": round(keys["count"] * asked.scale), "seed": _SEED + number, "masks": True}
                splits = {"train": 0.88, "validation": 0.12}
                batch = specimen.generate(asked.work / f"batch-{number}", keys | more, splits=splits)
                items += read_dataset(batch.folder).items
            data = Dataset(asked.work, "batch", items)
            settings = TrainingSettings(
                pretrained=bool(weights), size=1024, epochs=epochs, batch_size=asked.batch_size
            )
            with progress_bar(f"Training {name}") as progress:
                train(data, settings, name, library, progress=progress, weights=weights)
        weights = library.find("detectors", name).folder / ONNX_FILE
    for file in (ONNX_FILE, RECORD_FILE):
        shutil.copy(weights.with_name(file), Path(specimen.__file__).parent / "detectors" / BASELINE)


if __name__ == "__main__":
    main()
