"""Makes sure that a blank holds no face. One that most samples share does not show by their differences."""

from collections.abc import Sequence
from dataclasses import replace

from specimen.core.errors import InputError
from specimen.core.geometry import Array, Box, frame
from specimen.core.pixels import grey, zoomed
from specimen.importer.blank import Side, build_side
from specimen.importer.samples import Card
from specimen.importer.slots import Slot, head_around
from specimen.people.portraits.cascade import clearest_face

_WORKING = 300  # pixels along the card's longer side
_ROUNDS = ((1, (24, 200), 0), (-1, (24, 200), 0))
# The cascade's votes. Faces on cards get 13 to 85, and artwork up to 16.
_LIKELY, _PLAIN = 12, 25
_MOST_FACES = 3


def faceless_side(cards: Sequence[Card], slots: Sequence[Slot], *, front: bool) -> Side:
    """A face beside the portrait is erased. Raises InputError if the portrait itself is left."""
    erased: list[Slot] = []
    while True:
        side = build_side(cards, [*slots, *erased])
        missing = front and not any(slot.kind == "portrait" for slot in side.slots)
        head = _head_in(side.pixels, _LIKELY if missing else _PLAIN)
        if head is None:
            fields = [slot for slot in side.slots if not any(slot is other for other in erased)]
            return replace(side, slots=fields, unknown=[*side.unknown, *(slot.usual for slot in erased)])
        if missing or len(erased) == _MOST_FACES:
            raise InputError(
                f"most samples show the same face at {list(head)}, and it would stay in the template; use "
                "documents of different people, or draw boxes named portrait and signature on each sample"
            )
        erased.append(Slot("ghost", dict.fromkeys(range(len(cards)), head)))


def _head_in(pixels: Array, least_votes: int) -> Box | None:
    shrink = _WORKING / max(pixels.shape[:2])
    window, votes = clearest_face(zoomed(grey(pixels), shrink), _ROUNDS)
    x, y, side = window[:3] / shrink
    face = Box(round(x - side / 2), round(y - side / 2), round(side), round(side))
    return head_around(face).intersection(frame(pixels)) if votes >= least_votes else None
