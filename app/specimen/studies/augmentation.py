"""Whether synthetic images can stand in for most of the real ones in training a detector."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

from specimen.attacks.registry import BUILT_IN, Presentation
from specimen.core.errors import InputError, hint
from specimen.core.files import write_whole
from specimen.core.geometry import Array
from specimen.core.library import Library
from specimen.core.options import read_settings
from specimen.core.pages import PALETTE, render_page
from specimen.core.progress import Progress
from specimen.datasets import Dataset, Item
from specimen.detectors import TrainingSettings, score_items, train, write_scores
from specimen.detectors.features import embed, network_name
from specimen.detectors.settings import GAN_ATTACKS
from specimen.evaluation.evaluator import evaluate
from specimen.evaluation.report.charts import det_chart
from specimen.evaluation.statistics.distances import fid
from specimen.generators.settings import PAIRED, Kind, LearningSettings
from specimen.learning.trainer import attacks_of
from specimen.studies.table import Study, counter
from specimen.studies.training_sets import Cards, Patches
from specimen.tuning.captures.samples import form_of

GANS = ("pix2pix", "pix2pixhd", "cyclegan", "cut")
_MOST_COMPARED = 200
"""Patches in each set that a FID is taken of."""
_PARTS = {0.5: "half", 0.25: "a quarter", 0.1: "a tenth"}


def augmentation(
    data: Dataset,
    generators: Sequence[str] = (),
    *,
    attack: str | None = None,
    share: float = 0.5,
    learning: Mapping[str, Any] | None = None,
    detector: Mapping[str, Any] | None = None,
    network: str = "inception-v3",
    seed: int = 0,
    report: Path | None = None,
    library: Library | None = None,
    progress: Progress | None = None,
) -> Study:
    """`generators` are kinds to learn, and simulators or textures; by default the attack's own and the GANs.

    `share` of the real training data is at hand. `learning` and `detector` are settings.
    Images are made in a temporary folder, and none is kept.
    """
    items = data.labelled().items
    attacks, learning = attacks_of(items, attack), {**(learning or {}), "seed": seed}
    if not attacks:
        raise InputError("the data holds no attacks")
    simulators = [
        *(k for k, a in BUILT_IN.items() if isinstance(a, Presentation)),
        *(own := library or Library()).names("textures"),
    ]
    items = [*(item for item in items if item.label == "bona_fide"), *attacks]
    form = form_of(items)
    gans = [kind for kind in GANS if not (form.is_patch and kind in PAIRED)]
    generators = list(dict.fromkeys(generators)) or [*({attacks[0].attack} & set(simulators)), *gans]
    for name in generators:
        if name in get_args(Kind):
            read_settings(LearningSettings, {"kind": name, **learning})
        elif name not in simulators:
            raise InputError(f"'{name[:80]}' is no generator; {hint(name, [*get_args(Kind), *simulators])}")
    given = {key: value for key, value in (detector or {}).items() if value is not None}
    usual = {"arch": "resnet18", "size": max(form.size), "rectify": False, "cover": False}
    asked = {"seed": seed, **(usual if form.is_patch else {"arch": GAN_ATTACKS}), **given}
    settings, part = read_settings(TrainingSettings, asked), _PARTS.get(share, f"{share:.0%}")
    tick = counter(progress, 2 + 2 * len(generators))

    def features(compared: Sequence[Item]) -> Array:
        own_attacks = [item.path for item in compared if item.label == "attack"]
        step = -(-len(own_attacks) // _MOST_COMPARED) if form.is_patch else 1
        return embed(own_attacks[::step], network).astype(float)

    with tempfile.TemporaryDirectory() as scratch:
        folder, library = Path(scratch), Library(Path(scratch))
        source = (
            Patches.of(items, share, seed, folder, form)
            if form.is_patch
            else Cards.of(items, share, seed, folder)
        )
        first, second, test, validation = vars(source.parts).values()
        sets = {f"{part} of the real data": (first, []), "all of it": (first + second, validation or second)}
        for name in generators:
            made = source.simulated(name, seed, own) if name in simulators else source.learned(name, learning)
            sets[f"{part}, and {name}"] = first + made, made
            tick()
        wanted, rows = features(test), []
        files: dict[str, Path] = {}
        tested = Dataset(folder, "csv", test)
        for name, (training, compared) in sets.items():
            both = [
                replace(i, split=s)
                for s, its in (("train", training), ("validation", validation))
                for i in its
            ]
            trained = train(Dataset(folder, "csv", both), settings, "studied", library, folder / "features")
            files[name] = folder / f"{len(files)}.csv"
            write_scores(files[name], tested, trained, score_items(trained, test))
            distance = fid(features(compared), wanted) if compared else None
            rows.append({"trained on": name, "images": len(training), "fid": distance})
            tick()
        judged = evaluate(files, check_images=0, slices=[], seed=seed)
    for row, one in zip(rows, judged.detectors, strict=True):
        row |= {"eer": one.eer, "eer from": one.intervals["eer"][0], "eer to": one.intervals["eer"][1]}
        row |= {name: getattr(one, name) for name in ("bpcer10", "bpcer20", "bpcer100")}
    remarks = [
        f"Tested on {(genuine := judged.data.bona_fide)} bona fide images and {len(test) - genuine} attacks, "
        "of other people.",
        f"FID is to the test attacks, by {network_name(network)}.",
        "For all of the data, it is that of other real attacks.",
        *(
            ["The data is generated: these are results on simulated attacks."]
            if data.layout == "batch"
            else []
        ),
    ]
    study = Study(keys=["trained on"], rows=rows, remarks=remarks)
    if report:
        curves, points = zip(*((one.det, (one.eer, one.eer)) for one in judged.detectors), strict=True)
        det = det_chart(curves, points, len(test))
        page = render_page("specimen.studies", "augmentation.html", study=study, det=det, palette=PALETTE)
        report.parent.mkdir(parents=True, exist_ok=True)
        write_whole(report, page.encode())
    return study
