"""The default collection: faces drawn by code. An id holds all that is needed to draw its face."""

import re
from collections.abc import Mapping
from functools import cache

import numpy as np

from specimen.core.errors import InputError
from specimen.core.geometry import Array, Size
from specimen.core.randomness import derive
from specimen.people.portraits.illustration import draw
from specimen.people.portraits.illustration.looks import looks_of
from specimen.people.portraits.model import EYE_COLOURS, ILLUSTRATED, OLDEST, Portrait, Wish
from specimen.people.portraits.skin_tone import skin_tone

GROUPS = ("light", "medium", "tan", "dark")
_ADULTS = (18, 80)
# The same in every group, so that a set matched on group keeps its eye colour.
_USUAL_EYES = ("brown",) * 13 + ("hazel", "hazel", "blue", "blue", "blue", "green", "grey")
_ID = re.compile(
    rf"([fmx])-(0|[1-9][0-9]{{0,2}})-({'|'.join(GROUPS)})-({'|'.join(EYE_COLOURS)})-[0-9a-f]{{10}}"
)


@cache
def _tone_of(skin: tuple[int, int, int]) -> str:
    return skin_tone(np.array(skin))


class Illustrated:
    reference = ILLUSTRATED
    realistic = False
    groups: tuple[str, ...] = GROUPS

    def get(self, id: str) -> Portrait:
        found = _ID.fullmatch(id)
        if not found or int(found[2]) > OLDEST:
            raise InputError(
                f"'{id[:80]}' is not an illustrated portrait; their ids are sex, age, group, eye colour "
                "and ten hexadecimal digits, such as f-34-tan-brown-9f3a2c11d0"
            )
        return Portrait(id, found[1].upper(), int(found[2]), found[3], found[4])

    def choose(self, wish: Wish, seed: int, split: str) -> Portrait:
        # Each attribute has bits of its own, so wishing for one leaves the others as they were.
        bits = derive(seed, "portrait", split)
        low, high = wish.ages or _ADULTS
        low, high = max(low, 0), min(high, OLDEST)
        sex = wish.sex or "FM"[bits & 1]
        group = (wish.group or GROUPS[bits >> 1 & 3]).casefold()
        eyes = (wish.eye_colour or _USUAL_EYES[(bits >> 3 & 0xFFFF) % len(_USUAL_EYES)]).casefold()
        if sex not in ("F", "M", "X") or low > high or group not in GROUPS or eyes not in EYE_COLOURS:
            raise InputError(
                f"no illustrated portrait has {wish}; they have sex F, M or X, ages 0 to {OLDEST}, "
                f"the groups {', '.join(GROUPS)} and the eye colours {', '.join(EYE_COLOURS)}"
            )
        age = low + ((bits >> 19 & 0xFFFF) * (high - low + 1) >> 16)
        person = derive(bits, "person") >> 24
        return Portrait(f"{sex.lower()}-{age}-{group}-{eyes}-{person:010x}", sex, age, group, eyes)

    def divided(self, shares: Mapping[str, float], pinned: Mapping[str, str]) -> "Illustrated":  # noqa: ARG002
        return self  # the split is part of the seed, so splits share no face as it is

    def skin_tone(self, id: str) -> str:
        return _tone_of(looks_of(self.get(id), int(id[-10:], 16)).skin)

    def image(self, id: str, size: Size) -> Array:
        return draw(self.get(id), int(id[-10:], 16), size)
