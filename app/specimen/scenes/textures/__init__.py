"""The styles of generated surface. Each makes an RGB tile, SIZE pixels square, from a random stream."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

from specimen.core.geometry import Array
from specimen.scenes.textures import desk, fabric, keyboard, newsprint, paper, stone, wood
from specimen.scenes.textures.layers import SIZE, Rng

__all__ = ["SIZE", "STYLES", "Style"]

_INDOOR = {"indoor": 1.0}
_OUTDOOR = {"outdoor": 1.0}
_PORTABLE = {"indoor": 1.0, "outdoor": 0.15}
_KEYS = ((0.28, 0.2), (0.72, 0.5))  # away from where one keyboard runs into the next


@dataclass(frozen=True)
class Style:
    surface: str
    name: str
    make: Callable[[Rng], Array]
    mm_per_pixel: float
    gloss: float
    places: Mapping[str, float] = field(default_factory=_INDOOR.copy)
    """How often it is chosen for each place where it is found."""
    tint: float = 0.04
    """The spread of one scene's colour from another's."""
    lettered: bool = False
    """It has a right way up and a true size, and is never mirrored."""
    room: tuple[tuple[float, float], tuple[float, float]] = ((0, 0), (1, 1))
    """The corners of the part of the tile where a document may lie, as fractions."""


STYLES: Mapping[str, Style] = {
    style.name: style
    for style in (
        Style("wood", "mahogany", partial(wood.veneer, wood.MAHOGANY), 0.17, 0.8),
        Style("wood", "beech", partial(wood.veneer, wood.BEECH), 0.17, 0.5),
        Style("wood", "oak", partial(wood.veneer, wood.OAK), 0.17, 0.3),
        Style("wood", "walnut", partial(wood.veneer, wood.WALNUT), 0.17, 0.55),
        Style("wood", "bench", wood.bench, 0.22, 0.05, _OUTDOOR),
        Style("wood", "painted", wood.painted, 0.22, 0.25, _OUTDOOR, tint=0.08),
        Style("fabric", "linen", fabric.linen, 0.16, 0, tint=0.1),
        Style("fabric", "denim", fabric.denim, 0.13, 0, _PORTABLE),
        Style("fabric", "gingham", fabric.gingham, 0.14, 0.05, _PORTABLE, tint=0.02),
        Style("fabric", "blanket", fabric.blanket, 0.18, 0, _OUTDOOR),
        Style("fabric", "leather", fabric.leather, 0.13, 0.45, tint=0.08),
        Style("paper", "office", paper.office, 0.2, 0.08, {"indoor": 2.0}, tint=0.015),
        Style("paper", "squared", paper.squared, 5 / 32, 0.08, tint=0.015, lettered=True),
        Style("paper", "cardboard", paper.cardboard, 0.17, 0.04, _PORTABLE),
        Style("stone", "marble", stone.marble, 0.22, 0.85, tint=0.015),
        Style("stone", "granite", stone.granite, 0.15, 0.7, {"indoor": 0.7, "outdoor": 0.4}),
        Style("stone", "concrete", stone.concrete, 0.18, 0, _OUTDOOR, tint=0.025),
        Style("stone", "paving", stone.paving, 0.25, 0, _OUTDOOR),
        Style("stone", "asphalt", stone.asphalt, 0.18, 0.08, _OUTDOOR, tint=0.02),
        Style("keyboard", "laptop", keyboard.laptop, 0.208, 0.3, _PORTABLE, 0.015, True, _KEYS),
        Style("keyboard", "desktop", keyboard.desktop, 0.208, 0.25, _INDOOR, 0.015, True, _KEYS),
        Style("clutter", "newspaper", newsprint.newspaper, 0.16, 0.03, _PORTABLE, 0.025, lettered=True),
        Style("clutter", "magazine", newsprint.magazine, 0.16, 0.55, _PORTABLE, 0.015, lettered=True),
        Style("clutter", "desk", desk.desk, 0.22, 0.15, _INDOOR, 0.015, True, ((0, 0.49), (1, 0.51))),
    )
}
