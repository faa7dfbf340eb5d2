"""What a scene is, and what every collection of scenes offers."""

import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Protocol

from specimen.core.errors import InputError
from specimen.core.geometry import Array, Size


@dataclass(frozen=True)
class Scene:
    id: str
    tags: Mapping[str, str]
    """`place` (indoor or outdoor), `surface`, `light`, `phone` or any others, in lower case."""


@dataclass(frozen=True)
class Surface:
    """An endless, unlit table top. The document lies at its origin."""

    texture: Array
    """RGB that tiles without a seam; read-only."""
    mm_per_pixel: float
    gloss: float
    """From 0, matt, to 1, polished."""
    placement: Array
    """The homography from texture pixels to millimetres on the table; it includes `mm_per_pixel`."""
    gain: tuple[float, float, float]
    """This scene's own tint: a factor near 1 for each channel."""


@dataclass(frozen=True)
class Slot:
    """Where a photo held a document, and how the camera saw it."""

    quad: Array
    """In the photo's pixels, clockwise from the top left, long side first."""
    light: Array
    """A small float32 RGB map over the rectified document: what a white card shows there, 1 being white."""
    blur: float
    """A Gaussian's sigma, in pixels."""
    noise: float
    """A standard deviation, in grey levels."""
    fingers: tuple[Array, ...] = ()
    """The outlines of those that held the document, which are still in the photo."""

    def scaled(self, by: Array) -> "Slot":
        """In a smaller copy of the photo, where the noise is averaged down too."""
        mean = float(by.mean())
        fingers = tuple(outline * by for outline in self.fingers)
        return Slot(self.quad * by, self.light, self.blur * mean, self.noise * mean, fingers)


@dataclass(frozen=True)
class Photo:
    pixels: Array
    """RGB with the old document erased; read-only."""
    slot: Slot | None
    """None where the photo held no document."""


class Scenes(Protocol):
    @property
    def reference(self) -> str:
        """`generated`, or the asset's `name@version`."""

    @property
    def tags(self) -> Mapping[str, tuple[str, ...]]:
        """Each tag's values."""

    def get(self, id: str) -> Scene: ...

    def choose(self, wish: Mapping[str, str], seed: int, split: str) -> Scene:
        """A scene of the split that has every tag value in `wish`, in any case."""

    def divided(self, shares: Mapping[str, float], pinned: Mapping[str, str]) -> "Scenes":
        """A view in which each scene belongs to one split only. `pinned` maps a scene's id to its split."""

    def backdrop(self, id: str, size: Size | None = None) -> Surface | Photo:
        """`size` is that of the picture to be made: a photo need be no larger."""


def plain_tags(tags: Mapping[str, object]) -> dict[str, str]:
    """Tags in their one right form, without the blank ones."""
    pairs = ((_plain(key), _plain(str(value))) for key, value in tags.items())
    return {key: value for key, value in pairs if key and value}


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).lower().split())


def tag_values(tagged: Iterable[Mapping[str, str]]) -> dict[str, tuple[str, ...]]:
    values: dict[str, list[str]] = {}
    for key, value in sorted({pair for tags in tagged for pair in tags.items()}):
        values.setdefault(key, []).append(value)
    return {key: tuple(listed) for key, listed in values.items()}


def unmet(wish: Mapping[str, str], where: str, values: Mapping[str, tuple[str, ...]]) -> InputError:
    """The error for a wish that no scene meets."""
    wanted = " and ".join(f"{key[:80]}={value[:80]}" for key, value in wish.items())
    there = "; ".join(f"{key}: {', '.join(listed[:30])}" for key, listed in values.items())
    ending = f"the tags there are {there}" if there else "the scenes there have no tags"
    return InputError(f"no scene in {where} has {wanted}; {ending}")
