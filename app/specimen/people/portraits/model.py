"""What every source of portraits offers, and the framing that they share."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Protocol

from specimen.core.geometry import Array, Size

ILLUSTRATED = "illustrated"
EYE_COLOURS = ("brown", "blue", "green", "hazel", "grey")
OLDEST = 120

# Every face lies in the same place, so that two portraits can be morphed. Heights are shares of the frame.
ASPECT = 35 / 45
EYE_LINE = 0.43
CHIN_LINE = 0.78


@dataclass(frozen=True)
class Portrait:
    id: str
    sex: str
    age: int
    group: str
    eye_colour: str | None


@dataclass(frozen=True)
class Wish:
    """What a portrait has to show. None leaves an attribute open; `ages` includes both its ends."""

    sex: str | None = None
    ages: tuple[int, int] | None = None
    group: str | None = None
    eye_colour: str | None = None

    def matches(self, portrait: Portrait) -> bool:
        """Sex X takes any face, and a face of unknown eye colour meets any wish for one."""
        return (
            self.sex in (None, "X", portrait.sex)
            and (self.ages is None or self.ages[0] <= portrait.age <= self.ages[1])
            and (self.group is None or self.group.casefold() == portrait.group.casefold())
            and (self.eye_colour is None or portrait.eye_colour in (None, self.eye_colour.casefold()))
        )

    def __str__(self) -> str:
        ages = self.ages and span(self.ages)
        named = {"sex": self.sex, "age": ages, "group": self.group, "eye colour": self.eye_colour}
        return ", ".join(f"{name} {value}" for name, value in named.items() if value) or "any face"


class Portraits(Protocol):
    @property
    def reference(self) -> str:
        """`illustrated`, or a collection's `name@version`."""

    @property
    def realistic(self) -> bool: ...

    @property
    def groups(self) -> tuple[str, ...]: ...

    def get(self, id: str) -> Portrait:
        """The portrait of that id, or an InputError."""

    def choose(self, wish: Wish, seed: int, split: str) -> Portrait:
        """A portrait that meets the wish, or an InputError. The same arguments give the same portrait."""

    def divided(self, shares: Mapping[str, float], pinned: Mapping[str, str]) -> "Portraits":
        """A view in which each portrait belongs to one split. `pinned` maps ids to their splits."""

    def skin_tone(self, id: str) -> str:
        """One of `SKIN_TONES`, measured on the picture; empty for a grey one."""

    def image(self, id: str, size: Size) -> Array:
        """Read-only RGBA pixels with straight alpha, covering `size` from the centre of the framing."""


def span(ages: Iterable[int]) -> str:
    ordered = sorted(set(ages))
    return str(ordered[0]) if len(ordered) == 1 else f"{ordered[0]} to {ordered[-1]}"


def visible_part(size: Size) -> tuple[float, float]:
    """The shares of the framing's width and height that an image of this size shows."""
    if min(size) < 1:
        raise ValueError(f"a portrait cannot be {size[0]}×{size[1]} pixels")
    wider = size[0] / size[1] / ASPECT
    return min(1.0, wider), min(1.0, 1 / wider)
