"""Every attack kind, by name."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from specimen.attacks import faces, text
from specimen.attacks.forgery import Forgery
from specimen.attacks.printer import PrintParameters, printed
from specimen.attacks.screen import ScreenParameters, displayed
from specimen.attacks.textures import TextureParameters, Textures
from specimen.capture.subject import Subject
from specimen.capture.views import VIEWS, Medium
from specimen.core.errors import InputError, hint
from specimen.core.library import Library, check_name
from specimen.core.scopes import Scope
from specimen.generators.stored import Generator

NONE = "none"
NO_ATTACK = (NONE, "bona-fide", "genuine")
MIX = "profile"
"""As an attack's name, it stands for the kinds in the profile's samples, each at its share."""


@dataclass(frozen=True)
class Tampering:
    """Changes what the flat card shows."""

    apply: Callable[[Forgery], None]
    needs: Literal["text", "portrait", "fields"]
    """What a side must have for the attack to show on it."""
    donor: Literal["stranger", "lookalike"] | None
    """A lookalike has the holder's sex, age and group, so that slices by those stay true."""
    uses: tuple[str, ...]
    """The `tamper` parameters that it reads."""


@dataclass(frozen=True)
class Presentation:
    """Puts a copy before the scanner or camera, in place of the card."""

    apply: Callable[[Subject, Any, float, np.random.Generator], Subject]
    scope: Scope
    medium: Medium

    @property
    def views(self) -> list[str]:
        return [name for name, view in VIEWS.items() if self.medium in view.media]


Attack = Tampering | Presentation | Generator
"""A learned generator redraws the flat card, after any tampering and before the legends."""

_PLACING = ("offset_x", "offset_y", "position_error", "tone_error")
_LETTERS = ("font", "weight", "slant", "size", "width", "stroke", "softness")
_TYPESETTING = (*_LETTERS, "ink", "tone", "size_error", *_PLACING)
_PICKING = ("field", "prefer")
_CUTTING = (*_PICKING, "cut_shift", "tone", *_PLACING)
BUILT_IN: dict[str, Attack] = {
    "inpaint-rewrite": Tampering(text.inpaint_rewrite, "text", "stranger", (*_PICKING, *_TYPESETTING)),
    "crop-replace": Tampering(text.crop_replace, "text", "stranger", ("same_field", *_CUTTING)),
    "copy-move": Tampering(text.copy_move, "text", None, _CUTTING),
    "portrait-swap": Tampering(faces.portrait_swap, "portrait", "lookalike", _PLACING),
    "portrait-morph": Tampering(faces.portrait_morph, "portrait", "lookalike", ("morph", *_PLACING)),
    "crafted-template": Tampering(faces.crafted_template, "fields", "lookalike", _TYPESETTING),
    "print": Presentation(printed, Scope.of("print", PrintParameters), "print"),
    "screen": Presentation(displayed, Scope.of("screen", ScreenParameters), "screen"),
}
TEXTURE = Scope.of("texture", TextureParameters)


def with_added(textures: Iterable[Textures], generators: Iterable[Generator]) -> dict[str, Attack]:
    added: dict[str, Attack] = {t.asset.name: Presentation(t.apply, TEXTURE, t.medium) for t in textures}
    return added | {generator.asset.name: generator for generator in generators} | BUILT_IN


def check_new_name(name: str, kind: Literal["textures", "generators"], library: Library) -> None:
    """Textures and generators are attack kinds, so their names must be free as such."""
    other = library.names("generators" if kind == "textures" else "textures")
    if check_name(name).replace("_", "-") in (*BUILT_IN, *NO_ATTACK, MIX) or name in other:
        raise InputError(f"'{name}' already has a meaning as an attack; choose another name")


def read_chain(chain: str, attacks: Mapping[str, Attack]) -> tuple[str, ...]:
    """The kinds in `a+b`; none for a bona fide document. Raises ValueError."""
    typed = [kind.strip().lower().replace(" ", "-") for kind in chain.split("+")]
    kinds = [kind if kind in attacks else kind.replace("_", "-") for kind in typed]
    if len(kinds) == 1 and kinds[0] in NO_ATTACK:
        return ()
    for kind in kinds:
        if kind not in attacks:
            raise ValueError(f"'{kind[:80]}' is not an attack; {hint(kind, [NONE, *attacks])}")
    if len(set(kinds)) < len(kinds):
        raise ValueError("a chain names each attack once")
    stages = [(Tampering, Generator, Presentation).index(type(attacks[kind])) for kind in kinds]
    if stages != sorted(stages):
        raise ValueError("in a chain, tampering comes before a learned attack, printing or showing")
    if any(isinstance(late := attacks[kind], Generator) and late.kind == "diffusion" for kind in kinds[1:]):
        raise ValueError("a diffusion model draws a whole new card, so it comes first in a chain")
    return tuple(kinds)
