"""Trains the bundled detector, `baseline`, and writes it into the package.

    python -m scripts.baseline WORK [--documents N] [--epochs N]

It learns from random weights, on documents that are generated here from the bundled templates, illustrated
portraits and generated scenes alone. WORK keeps the batches and the checkpoint, so a run can be resumed.
"""

import argparse
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import specimen
from specimen.core.library import BASELINE, Library, bundled
from specimen.core.process import prepare_process
from specimen.core.progress import progress_bar
from specimen.datasets import Dataset, read_dataset
from specimen.detectors import TrainingSettings, train
from specimen.detectors.record import ONNX_FILE, RECORD_FILE
from specimen.template.fonts import bundled_fonts

_SEED = 7_400_100  # far from any that a person or a suite would choose
_TWO_SIDED = ["erewhon-licence", "herland-permit", "meropis-id", "utopia-id", "utopia-licence"]
_TAMPERING = {
    "inpaint-rewrite": 0.34,
    "crop-replace": 0.22,
    "copy-move": 0.18,
    "portrait-swap": 0.12,
    "portrait-morph": 0.08,
    "crafted-template": 0.06,
}
# For each view: its share of the documents, and the shares of those that are tampered with and recaptured.
_VIEWS = {
    "template": (0.45, 0.75, {}),
    "scan": (0.17, 0.45, {"print": 0.25}),
    "mobile": (0.38, 0.3, {"print": 0.2, "screen": 0.2}),
}
_WEAR = {"wear.level": {"choice": {"none": 7, "light": 2, "heavy": 1}}}
_PARAMETERS: dict[str, dict[str, Any]] = {
    "template": {},
    "scan": {"scan.page": "a5", "scan.dpi": {"choice": [200, 300, 300]}},
    "mobile": {"mobile.condition": {"choice": {"normal": 7, "low-light": 1, "glare": 1, "blur": 1}}},
}


def requests(documents: int) -> Iterator[dict[str, Any]]:
    templates = sorted(path.name for path in bundled("templates").iterdir() if path.is_dir())
    # Other issuers print in other type, so an unknown font or ink alone must not look forged.
    fonts = bundled_fonts().of_kind("humanist", "grotesque", "condensed", "serif", "mono")
    foreign = {
        "text.font": {"choice": [font.name for font in fonts]},
        "text.ink": {"choice": ["#000000", "#202020", "#383838", "#484850", "#1b2452"]},
        "text.weight": {"choice": [400, 500, 700]},
    }
    for view, (share, tampered, recaptured) in _VIEWS.items():
        attacks = {kind: tampered * part for kind, part in _TAMPERING.items()} | recaptured
        front = _WEAR | _PARAMETERS[view] | {"attack.strength": {"uniform": [0.15, 1]}}
        for part, keys in (
            (0.62, {"templates": templates, "attacks": attacks, "parameters": front}),
            (0.3, {"templates": templates, "attacks": attacks, "parameters": front | foreign}),
            (
                0.08,
                {
                    "templates": _TWO_SIDED,
                    "sides": ["back"],
                    "attacks": recaptured,
                    "parameters": _PARAMETERS[view],
                },
            ),
        ):
            yield keys | {
                "count": round(documents * share * part),
                "views": [view],
                "splits": {"train": 0.93, "validation": 0.07},
                "masks": True,
            }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--documents", type=int, default=6000)
    parser.add_argument("--epochs", type=int, default=20)
    parser.add_argument("--batch-size", type=int, default=256)
    asked = parser.parse_args()
    prepare_process()
    library, items = Library(asked.work / "home"), []
    for number, request in enumerate(requests(asked.documents)):
        batch = specimen.generate(asked.work / f"batch-{number}", request, seed=_SEED + number)
        items += read_dataset(batch.folder).items
    settings = TrainingSettings(pretrained=False, size=1024, epochs=asked.epochs, batch_size=asked.batch_size)
    with progress_bar("Training") as progress:
        detector = train(Dataset(asked.work, "batch", items), settings, BASELINE, library, progress=progress)
    target = Path(specimen.__file__).parent / "detectors" / BASELINE
    target.mkdir(exist_ok=True)
    for name in (ONNX_FILE, RECORD_FILE):
        shutil.copy(library.find("detectors", BASELINE).folder / name, target)
    print(detector.record.model_dump_json(indent=2))


if __name__ == "__main__":
    main()
