"""Real captures to tune on, and ours made in the same form: whole photos, or patches across a card's edge."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest

import numpy as np

from specimen.attacks.registry import BUILT_IN, Presentation
from specimen.batch.interface import images_of
from specimen.capture.image_file import FileParameters, encode
from specimen.capture.phone import MAX_PIXELS
from specimen.capture.subject import Picture
from specimen.core.errors import InputError
from specimen.core.geometry import Size, frame
from specimen.core.library import Library
from specimen.core.randomness import stream
from specimen.core.scopes import Choices
from specimen.datasets import Dataset, Item
from specimen.datasets.people import people_of
from specimen.detectors.transforms import decode
from specimen.plan.request import Request
from specimen.plan.resolve import make_plan
from specimen.scenes.edge_patches import edge_patches
from specimen.tuning.fits.compression import compression_of
from specimen.tuning.holdout import ENOUGH

KINDS = tuple(kind for kind, attack in BUILT_IN.items() if isinstance(attack, Presentation))
PATCHES_A_PHOTO = 5
_TEMPLATES = ["utopia-id", "utopia-passport", "utopia-licence"]
_PATCH_SIDES, _PHOTO_SIDES = (32, 256), (480, 4096)
_PATCHES_A_SAMPLE = 20
_LEAST = 3
_LOOKED_AT = 9


@dataclass(frozen=True)
class Capture:
    file: bytes = field(repr=False)
    attack: str
    """Its kind; empty for bona fide."""


@dataclass(frozen=True)
class Form:
    """What the samples are like as files."""

    size: Size
    compression: FileParameters

    @property
    def is_patch(self) -> bool:
        return max(self.size) <= _PATCH_SIDES[1]

    @property
    def parameters(self) -> dict[str, int]:
        """For photos as large as the samples, as far as the phone goes."""
        if self.is_patch:
            return {}
        scale = min(1, _PHOTO_SIDES[1] / max(self.size), 0.999 * (MAX_PIXELS / np.prod(self.size)) ** 0.5)
        width, height = (max(_PHOTO_SIDES[0], round(side * scale)) for side in self.size)
        return {"mobile.width": width, "mobile.height": height}


def read_captures(
    data: Dataset, most: int, hold_out: float, seed: int
) -> tuple[list[Capture], list[Capture], Form]:
    """Those to tune on, and those of other people that are held out. A test split is not looked at."""
    items = Dataset(data.root, data.layout, data.for_training()).labelled().items
    kinds = Counter(map(_kind, items))
    if (other := kinds.keys() - {"", *KINDS}) or kinds[""] < _LEAST or kinds.total() - kinds[""] < _LEAST:
        fault = f"hold `{min(other)[:40]}` attacks" if other else f"hold fewer than {_LEAST} of one class"
        raise InputError(
            f"without a template, the samples must be bona fide photos and `{'` or `'.join(KINDS)}` attacks, "
            f"but these {fault}; name the template that they show, or label each attack with its kind"
        )
    order = stream(seed, "captures").permutation(len(items)).tolist()
    form = form_of(items)
    person, held, left = people_of(items), set[int](), kinds
    for one in dict.fromkeys(person[order].tolist()) if len(items) >= ENOUGH else ():
        places = np.flatnonzero(person == one).tolist()
        rest = left - Counter(_kind(items[place]) for place in places)
        if len(held) < hold_out * len(items) and all(rest[k] >= min(_LEAST, n) for k, n in kinds.items()):
            held, left = held | set(places), rest

    def read(is_held: bool) -> list[Capture]:
        own = [items[place] for place in order if (place in held) == is_held]
        turns = chain(
            *zip_longest(*([item for item in own if _kind(item) == kind] for kind in sorted(kinds)))
        )
        chosen = [item for item in turns if item][: most * (_PATCHES_A_SAMPLE if form.is_patch else 1)]
        return [Capture(item.path.read_bytes(), _kind(item)) for item in chosen]

    return read(False), read(True), form


def our_captures(
    kind: str, photos: int, parameters: Choices, form: Form, portraits: str, seed: int, library: Library
) -> Iterator[Capture]:
    """Every call with one seed shows the same people, poses and scenes, so that trials differ in little."""
    asked = {"templates": _TEMPLATES, "views": ["mobile"], "attacks": {kind: 1} if kind else {}}
    own = {k: v for k, v in parameters.items() if k.partition(".")[0] not in set(KINDS) - {kind}}
    request = Request.model_validate(
        asked | {"count": photos, "seed": seed, "portraits": portraits, "parameters": form.parameters | own}
    )
    for number, image in enumerate(images_of(make_plan(request, library, check=False))):
        if not form.is_patch:
            yield Capture(image.data, kind)
            continue
        legends = [np.array(legend["quad"]) for legend in image.annotation["legends"]]
        cut = edge_patches(image.pixels, np.array(image.annotation["document_quad"]), min(form.size), legends)
        for place in stream(seed, "patches", number).permutation(len(cut))[:PATCHES_A_PHOTO]:
            yield Capture(encode(Picture(cut[place], np.eye(3)), form.compression, np.inf)[0], kind)


def _kind(item: Item) -> str:
    return item.attack if item.label == "attack" else ""


def form_of(items: Sequence[Item]) -> Form:
    """That of the middle one by size, among a few from all over the list."""
    files = [item.path.read_bytes() for item in items[:: -(-len(items) // _LOOKED_AT)]]
    seen = [(frame(pixels).size, file) for file in files if (pixels := decode(file)) is not None]
    if not seen:
        raise InputError("the samples cannot be read as images")
    size, file = sorted(seen, key=lambda one: np.prod(one[0]))[len(seen) // 2]
    if min(size) < _PATCH_SIDES[0]:
        raise InputError(f"the samples are too small: a patch needs {_PATCH_SIDES[0]} pixels on each side")
    return Form(size, compression_of(file))
