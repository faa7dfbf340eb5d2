"""Whether synthetic attacks can stand in for half of the real ones in training a detector."""

import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

from specimen.attacks.registry import BUILT_IN, Presentation
from specimen.batch.interface import plan_for
from specimen.batch.pipeline import recaptured
from specimen.core.alignment import rectify
from specimen.core.errors import InputError, hint
from specimen.core.files import write_whole
from specimen.core.geometry import Array, Box
from specimen.core.images import encode_png, read_rgb
from specimen.core.library import Library
from specimen.core.options import read_settings
from specimen.core.pages import PALETTE, render_page
from specimen.core.pixels import resized
from specimen.core.progress import Progress
from specimen.core.randomness import stream
from specimen.datasets import Dataset, Item
from specimen.datasets.people import person_names
from specimen.detectors import TrainingSettings, score_items, train, write_scores
from specimen.detectors.features import embed, network_name
from specimen.detectors.settings import GAN_ATTACKS
from specimen.evaluation.evaluator import evaluate
from specimen.evaluation.report.charts import det_chart
from specimen.evaluation.statistics.distances import fid
from specimen.generators.settings import Kind, LearningSettings
from specimen.learning import learn
from specimen.learning.cards import card_of
from specimen.learning.trainer import attacks_of
from specimen.studies.table import Study, counter

GANS = ("pix2pix", "pix2pixhd", "cyclegan", "cut")
_CARD = 744, 464
# The real card has been through a camera already, so ours adds as little as it can.
_PLAIN_CAMERA = {
    **dict.fromkeys(("light_unevenness", "coloured_light", "cast_shadow", "glare", "finger", "vignette"), 0),
    **dict.fromkeys(("motion_blur", "colour_noise", "sharpening"), 0),
    "exposure": 1,
    "white_balance": 1,
    "noise": 1,
    "defocus": 0.4,
}
Maker = Callable[[Array, int], Array]


def augmentation(
    data: Dataset,
    generators: Sequence[str] = (),
    *,
    attack: str | None = None,
    learning: Mapping[str, Any] | None = None,
    detector: Mapping[str, Any] | None = None,
    network: str = "inception-v3",
    seed: int = 0,
    report: Path | None = None,
    library: Library | None = None,
    progress: Progress | None = None,
) -> Study:
    """`generators` are kinds to learn, and simulators or textures; by default the attack's own and the GANs.

    `learning` and `detector` are settings. Images are made in a temporary folder, and none is kept.
    """
    items = data.labelled().items
    attacks, learning = attacks_of(items, attack), {**(learning or {}), "seed": seed}
    if not attacks:
        raise InputError("the data holds no attacks")
    simulators = [
        *(k for k, a in BUILT_IN.items() if isinstance(a, Presentation)),
        *(own := library or Library()).names("textures"),
    ]
    generators = list(dict.fromkeys(generators)) or [*({attacks[0].attack} & set(simulators)), *GANS]
    for name in generators:
        if name in get_args(Kind):
            read_settings(LearningSettings, {"kind": name, **learning})
        elif name not in simulators:
            raise InputError(f"'{name[:80]}' is no generator; {hint(name, [*get_args(Kind), *simulators])}")
    settings = read_settings(TrainingSettings, {"arch": GAN_ATTACKS, "seed": seed, **(detector or {})})
    parts = _divided([*(item for item in items if item.label == "bona_fide"), *attacks], seed)
    tick = counter(progress, 2 + 2 * len(generators))
    with tempfile.TemporaryDirectory() as scratch:
        folder, library = Path(scratch), Library(Path(scratch))
        first, second, validation, test = (
            [_saved(card_of(item), item, folder / split / f"{n}.png") for n, item in enumerate(part)]
            for split, part in parts.items()
        )
        kept = [item for item in second if item.label == "bona_fide"]
        sets = {
            "half of the real data": (first, None),
            "all of it": (first + second, attacks_of(validation, None)),
        }
        for name in generators:
            make = (
                _simulator(name, len(kept), seed, own)
                if name in simulators
                else _learned(name, first, library, learning)
            )
            made = [
                _saved(
                    make(read_rgb(item.path), n),
                    replace(item, label="attack", attack=name),
                    folder / name / f"{n}.png",
                )
                for n, item in enumerate(kept)
            ]
            sets[f"half, and {name}"] = first + kept + made, made
            tick()
        wanted, rows = embed((i.path for i in attacks_of(test, None)), network), []
        files: dict[str, Path] = {}
        tested = Dataset(folder, "csv", test)
        for name, (training, compared) in sets.items():
            both = [
                replace(i, split=s)
                for s, part in (("train", training), ("validation", validation))
                for i in part
            ]
            trained = train(Dataset(folder, "csv", both), settings, "studied", library, folder / "features")
            files[name] = folder / f"{len(files)}.csv"
            write_scores(files[name], tested, trained, score_items(trained, test))
            distance = (
                fid(embed((i.path for i in compared), network).astype(float), wanted.astype(float))
                if compared
                else None
            )
            rows.append({"trained on": name, "images": len(training), "fid": distance})
            tick()
        judged = evaluate(files, check_images=0, slices=[], seed=seed)
    for row, one in zip(rows, judged.detectors, strict=True):
        row |= {"eer": one.eer, "eer from": one.intervals["eer"][0], "eer to": one.intervals["eer"][1]}
        row |= {name: getattr(one, name) for name in ("bpcer10", "bpcer20", "bpcer100")}
    remarks = [
        f"Tested on {judged.data.bona_fide} bona fide images and {len(wanted)} attacks, of other people.",
        f"FID is to the test attacks, by {network_name(network)}.",
        "For all of the data, it is that of the validation attacks.",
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


def _divided(items: Sequence[Item], seed: int) -> dict[str, list[Item]]:
    """By person: the two halves for training, validation and test. The data's own three splits hold."""
    own = {item.split for item in items} == {"train", "validation", "test"}
    names = ("first", "second") if own else ("first", "second", "validation", "test")
    classes: dict[str, set[str]] = {}
    named = list(zip(items, person_names(items), strict=True))
    for item, person in named:
        if item.split == "train" or not own:
            classes.setdefault(person, set()).add(str(item.label))
    # People who are in the same classes take turns, so that each part gets its share of both.
    people = sorted(
        stream(seed, "halves").permutation(sorted(classes)).tolist(), key=lambda p: sorted(classes[p])
    )
    places = {person: names[turn % len(names)] for turn, person in enumerate(people)}
    parts: dict[str, list[Item]] = {name: [] for name in ("first", "second", "validation", "test")}
    for item, person in named:
        parts[places[person] if item.split == "train" or not own else str(item.split)].append(item)
    if any(
        sum(i.label == label for i in part) < 2
        for part in parts.values()
        for label in ("bona_fide", "attack")
    ):
        raise InputError(
            "there are too few people: two halves, validation and test each need two of each class"
        )
    return parts


def _saved(card: Array, item: Item, path: Path) -> Item:
    """Without loss, so that real and synthetic attacks do not differ by one more compression."""
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(encode_png(resized(card, _CARD)))
    return Item(path, f"{path.parent.name}/{path.name}", item.label, item.attack, None, item.columns)


def _learned(kind: str, items: Sequence[Item], library: Library, settings: Mapping[str, Any]) -> Maker:
    generator = learn(kind, Dataset(library.home, "csv", items), kind, library=library, **settings)
    return lambda card, number: generator.apply(card, 0.5, stream(settings["seed"], kind, number))


def _simulator(kind: str, count: int, seed: int, library: Library) -> Maker:
    parameters = {f"mobile.{name}": value for name, value in _PLAIN_CAMERA.items()}
    plan = plan_for(
        {"count": count, "seed": seed, "views": ["mobile"], "attacks": {kind: 1}},
        None,
        {"parameters": parameters},
        library,
    )
    artwork = Box(0, 0, *plan.assets.distinct_templates[0].size)

    def make(card: Array, number: int) -> Array:
        picture = recaptured(plan, plan.records(plan.layout.unit("test", number))[0], card)
        return rectify(picture.pixels, picture.homography, artwork)

    return make
