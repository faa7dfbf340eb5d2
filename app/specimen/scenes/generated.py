"""The default scenes, which need no download.

An id reads `place-surface-style-split-number`. The style and the split decide the texture, so splits share
none; the whole id decides how it is turned, scaled, shifted and tinted.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from specimen.core.distributions import pick
from specimen.core.errors import InputError
from specimen.core.geometry import Array, Size, rotation, scaling, translation
from specimen.core.randomness import derive, stream, unit
from specimen.scenes.cache import backdrops
from specimen.scenes.scene import Scene, Surface, plain_tags, tag_values, unmet
from specimen.scenes.textures import SIZE, STYLES, Style

GENERATED = "generated"
_ID = re.compile(r"([a-z]+)-([a-z]+)-([a-z]+)-(.+)-([0-9]{1,9})")


def _tags(style: Style, place: str) -> dict[str, str]:
    return {"place": place, "surface": style.surface, "style": style.name}


@dataclass(frozen=True)
class GeneratedScenes:
    @property
    def reference(self) -> str:
        return GENERATED

    @property
    def tags(self) -> Mapping[str, tuple[str, ...]]:
        return tag_values(_tags(style, place) for style in STYLES.values() for place in style.places)

    def get(self, id: str) -> Scene:
        style, place, _ = _read_id(id)
        return Scene(id, _tags(style, place))

    def choose(self, wish: Mapping[str, str], seed: int, split: str) -> Scene:
        wish = plain_tags(wish)
        options = [
            (tags, weight)
            for style in STYLES.values()
            for place, weight in style.places.items()
            if wish.items() <= (tags := _tags(style, place)).items()
        ]
        if not options:
            raise unmet(wish, f"'{GENERATED}'", self.tags)
        index, _ = pick(list(accumulate(weight for _, weight in options)), unit(seed, "scene"))
        tags = options[index][0]
        return Scene("-".join([*tags.values(), split, str(derive(seed, "scene number") % 10**8)]), tags)

    def divided(self, shares: Mapping[str, float], pinned: Mapping[str, str]) -> "GeneratedScenes":
        for id, split in pinned.items():
            own = _read_id(id)[2]
            if own != split and shares.get(own):
                raise InputError(
                    f"the scene '{id}' shows a texture of the {own} split, so it cannot be in {split}; "
                    f"write '{split}' in its id"
                )
        return self

    def backdrop(self, id: str, size: Size | None = None) -> Surface:  # noqa: ARG002
        style, _, split = _read_id(id)
        texture = backdrops.get(
            (style.name, split), lambda: style.make(stream(0, "texture", style.name, split))
        )
        rng = stream(0, "scene", id)
        warmth, green = rng.normal(0, style.tint, 2) * (1, 0.15)
        red, green, blue = (rng.uniform(0.86, 1.04) * np.exp([warmth, green, -warmth])).tolist()
        return Surface(texture, style.mm_per_pixel, style.gloss, _placement(style, rng), (red, green, blue))


def _read_id(id: str) -> tuple[Style, str, str]:
    """The style, place and split."""
    if match := _ID.fullmatch(id):
        place, surface, name, split, _ = match.groups()
        style = STYLES.get(name)
        if style and style.surface == surface and place in style.places:
            return style, place, split
    raise InputError(f"'{id[:100]}' is not a generated scene; their ids read like indoor-wood-oak-test-7")


def _placement(style: Style, rng: np.random.Generator) -> Array:
    # People mostly lay a card along the table's edge, or along the lines of what lies under it.
    quarter = rng.choice(4, p=[0.7, 0.12, 0.06, 0.12] if style.lettered else [0.35, 0.15, 0.35, 0.15])
    angle = 90 * quarter + (rng.normal(0, 5) if rng.random() < 0.75 else rng.uniform(-45, 45))
    scale = style.mm_per_pixel * np.exp(rng.uniform(-1, 1) * (0.06 if style.lettered else 0.2))
    mirror = 1 if style.lettered or rng.random() < 0.5 else -1
    x, y = rng.uniform(*np.array(style.room)) * SIZE
    return rotation(angle) @ scaling(mirror * scale, scale) @ translation(-x, -y)
