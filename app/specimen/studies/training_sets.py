"""The sets that the augmentation study trains on: part of the real data, alone and with synthetic images."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from specimen.batch.interface import plan_for
from specimen.batch.pipeline import recaptured
from specimen.capture.phone import RAW
from specimen.core.alignment import rectify
from specimen.core.errors import InputError
from specimen.core.geometry import Array, Box
from specimen.core.images import encode_jpeg, encode_png, read_rgb
from specimen.core.library import Library
from specimen.core.pixels import resized
from specimen.core.randomness import stream
from specimen.datasets import Dataset, Item
from specimen.datasets.people import person_names
from specimen.learning import learn
from specimen.learning.cards import card_of
from specimen.people.portraits import ILLUSTRATED
from specimen.tuning.captures.samples import PATCHES_A_PHOTO, Form, our_captures

_CARD = 744, 464
_LABELS = ("bona_fide", "attack")
_MOST_SIMULATED = 10_000
# The real card has been through a camera already, so ours adds as little as it can.
_PLAIN_CAMERA = {
    **dict.fromkeys(
        ("light_unevenness", "coloured_light", "cast_shadow", "sunlight", "glare", "vignette"), 0
    ),
    **dict.fromkeys(("finger", "obstacle", "motion_blur", "colour_noise", "sharpening"), 0),
    **{name: value for name, value in RAW.items() if name != "halo"},
    "exposure": 1,
    "white_balance": 1,
    "noise": 1,
    "defocus": 0.4,
}
Maker = Callable[[Array, int], Array]


@dataclass(frozen=True)
class Parts:
    """Of the real data. `first` is the share that is at hand, and `second` the rest of the training part."""

    first: list[Item]
    second: list[Item]
    test: list[Item]
    validation: list[Item] = field(default_factory=list)


@dataclass(frozen=True)
class Cards:
    """Whole documents. Synthetic attacks on the other bona fide ones stand in for their real attacks."""

    parts: Parts
    folder: Path

    @classmethod
    def of(cls, items: Sequence[Item], share: float, seed: int, folder: Path) -> "Cards":
        saved = {
            name: [_card(card_of(item), item, folder / name / f"{n}.png") for n, item in enumerate(part)]
            for name, part in vars(_divided(items, share, seed, validated=True)).items()
        }
        return cls(Parts(**saved), folder)

    def simulated(self, kind: str, seed: int, library: Library) -> list[Item]:
        count = sum(item.label == "bona_fide" for item in self.parts.second)
        request = {"count": count, "seed": seed, "views": ["mobile"], "attacks": {kind: 1}}
        parameters = {f"mobile.{name}": value for name, value in _PLAIN_CAMERA.items()}
        plan = plan_for(request, None, {"parameters": parameters}, library)
        artwork = Box(0, 0, *plan.assets.distinct_templates[0].size)

        def make(card: Array, number: int) -> Array:
            picture = recaptured(plan, plan.records(plan.layout.unit("test", number))[0], card)
            return rectify(picture.pixels, picture.homography, artwork)

        return self._with_attacks(kind, make)

    def learned(self, kind: str, settings: Mapping[str, Any]) -> list[Item]:
        return self._with_attacks(kind, _learned(kind, self.parts.first, self.folder, settings))

    def _with_attacks(self, name: str, make: Maker) -> list[Item]:
        kept = [item for item in self.parts.second if item.label == "bona_fide"]
        return kept + [
            _card(make(read_rgb(item.path), n), _as_attack(item, name), self.folder / name / f"{n}.png")
            for n, item in enumerate(kept)
        ]


@dataclass(frozen=True)
class Patches:
    """Patches across a card's edge. Nothing real is used beyond the share at hand, not even to validate."""

    parts: Parts
    folder: Path
    form: Form

    @classmethod
    def of(cls, items: Sequence[Item], share: float, seed: int, folder: Path, form: Form) -> "Patches":
        return cls(_divided(items, share, seed, validated=False), folder, form)

    def simulated(self, kind: str, seed: int, library: Library) -> list[Item]:
        """As many generated patches, of both classes, as there are real ones beyond the share."""
        photos, items = -(-min(len(self.parts.second), _MOST_SIMULATED) // (2 * PATCHES_A_PHOTO)), []
        for own in ("", kind):
            for n, one in enumerate(our_captures(own, photos, {}, self.form, ILLUSTRATED, seed, library)):
                name = f"{own}{n}{self.form.compression.suffix}"
                item = Item(self.folder / kind / name, name, "bona_fide", "none")
                item = replace(item, columns={"subject": f"generated {n // PATCHES_A_PHOTO}"})
                items.append(_saved(one.file, _as_attack(item, kind) if own else item, item.path))
        return items

    def learned(self, kind: str, settings: Mapping[str, Any]) -> list[Item]:
        """A learned attack on each bona fide patch at hand, saved as the real ones are."""
        sizes = {"size": max(64, *self.form.size), "crop": max(32, min(self.form.size) // 6 * 4)}
        make, file = (
            _learned(kind, self.parts.first, self.folder, sizes | dict(settings)),
            self.form.compression,
        )
        items = []
        for n, item in enumerate(one for one in self.parts.first if one.label == "bona_fide"):
            copy = make(read_rgb(item.path), n)
            data = (
                encode_png(copy)
                if file.format == "png"
                else encode_jpeg(copy, file.quality, file.subsampling)
            )
            items.append(_saved(data, _as_attack(item, kind), self.folder / kind / f"{n}{file.suffix}"))
        return items


def _divided(items: Sequence[Item], share: float, seed: int, *, validated: bool) -> Parts:
    """By person, where the data has no splits of its own. The share is one of clips, or else of people."""
    held = ("validation", "test") if validated else ("test",)
    people, parts = person_names(items), {name: list[Item]() for name in ("first", "second", *held)}
    if {item.split for item in items} >= {"train", *held}:
        splits = [str(item.split) for item in items]
    else:
        turns = _turns(items, people, seed)
        splits = [("train", "train", "test", held[0] if validated else "train")[turns[p] % 4] for p in people]
    training = [
        (item, who) for item, who, split in zip(items, people, splits, strict=True) if split == "train"
    ]
    units = [str(item.columns.get("clip") or who) for item, who in training]
    turns = _turns([item for item, _ in training], units, seed)
    for (item, _), unit in zip(training, units, strict=True):
        at_hand = int((turns[unit] + 1) * share) > int(turns[unit] * share)
        parts["first" if at_hand else "second"].append(item)
    for name in held:
        parts[name] = [item for item, split in zip(items, splits, strict=True) if split == name]
    if any(sum(i.label == label for i in part) < 2 for part in parts.values() for label in _LABELS):
        raise InputError(
            f"there are too few people: the share, the rest, {' and '.join(held)} each need two of each class"
        )
    return Parts(**parts)


def _turns(items: Sequence[Item], groups: Sequence[str], seed: int) -> dict[str, int]:
    """A random order in which groups of the same classes stand together, so that every nth is a fair part."""
    classes: dict[str, set[str]] = {}
    for item, group in zip(items, groups, strict=True):
        classes.setdefault(group, set()).add(str(item.label))
    shuffled = stream(seed, "halves").permutation(sorted(classes)).tolist()
    return {group: turn for turn, group in enumerate(sorted(shuffled, key=lambda g: sorted(classes[g])))}


def _as_attack(item: Item, kind: str) -> Item:
    return replace(item, label="attack", attack=kind)


def _card(card: Array, item: Item, path: Path) -> Item:
    """Without loss, so that real and synthetic attacks do not differ by one more compression."""
    return _saved(encode_png(resized(card, _CARD)), item, path)


def _saved(file: bytes, item: Item, path: Path) -> Item:
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(file)
    return Item(path, f"{path.parent.name}/{path.name}", item.label, item.attack, None, item.columns)


def _learned(kind: str, items: Sequence[Item], folder: Path, settings: Mapping[str, Any]) -> Maker:
    generator = learn(kind, Dataset(folder, "csv", items), kind, library=Library(folder), **settings)
    return lambda card, number: generator.apply(card, 0.5, stream(settings["seed"], kind, number))
