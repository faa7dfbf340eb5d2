"""Every view, by name."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from specimen.capture.flat import FlatParameters, flat
from specimen.capture.image_file import FileParameters
from specimen.capture.mobile import Backdrops, photograph
from specimen.capture.phone import MobileParameters
from specimen.capture.scan import ScanParameters, scan
from specimen.capture.subject import Picture, Subject
from specimen.core.distributions import uniform
from specimen.core.scopes import Scope

Medium = Literal["print", "screen"]


@dataclass(frozen=True)
class View:
    capture: Callable[[Subject, Any, int, Backdrops], Picture]
    """From the subject, the parameters of `scope`, a seed, and the document's scene."""
    scope: Scope
    file: Scope
    cost: int
    """The time that one image takes, in template views."""
    media: tuple[Medium, ...] = ()
    """What a copy may be on, if it is to be captured in the card's place."""
    flat: bool = False
    """Whether the picture is the artwork itself, pixel for pixel."""
    has_scene: bool = False


VIEWS = {
    "template": View(
        lambda subject, settings, seed, _: flat(subject.document, settings, seed),
        Scope.of("flat", FlatParameters),
        Scope.of("file.template", FileParameters, {"quality": uniform(78, 90)}),
        cost=1,
        flat=True,
    ),
    "scan": View(
        lambda subject, settings, seed, _: scan(subject, settings, seed),
        Scope.of("scan", ScanParameters),
        Scope.of("file.scan", FileParameters),
        cost=7,
        media=("print",),
    ),
    "mobile": View(
        photograph,
        Scope.of("mobile", MobileParameters),
        Scope.of("file.mobile", FileParameters, {"quality": uniform(75, 92)}),
        cost=7,
        media=("print", "screen"),
        has_scene=True,
    ),
}
"""From the plainest picture of a card to the least plain."""

if TYPE_CHECKING:
    ViewName = str
else:
    ViewName = Literal[*VIEWS]
