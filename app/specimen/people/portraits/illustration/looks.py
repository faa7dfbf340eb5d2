"""Decides what one person looks like.

Each trait has a draw of its own, which sex, age and group only interpret. So faces of one seed are as alike
as their attributes allow.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from hashlib import blake2b
from typing import TypeVar

import numpy as np

from specimen.core.geometry import Array
from specimen.people.portraits.illustration.parts import Colour
from specimen.people.portraits.illustration.shape import MODES, proportions
from specimen.people.portraits.model import Portrait

T = TypeVar("T")

SKIN = {  # the lightest and the darkest of each band
    "light": ((232, 194, 174), (222, 178, 152)),
    "medium": ((214, 167, 136), (197, 149, 116)),
    "tan": ((182, 133, 101), (156, 109, 80)),
    "dark": ((134, 92, 68), (98, 68, 54)),
}
_IRIS = {
    "brown": (72, 44, 28),
    "blue": (76, 108, 142),
    "green": (78, 104, 74),
    "hazel": (106, 84, 50),
    "grey": (104, 112, 118),
}
_HAIR = (  # from dark to fair
    *((30, 27, 28), (38, 31, 29), (48, 36, 31), (62, 44, 34), (78, 54, 39), (98, 68, 46)),
    *((112, 62, 38), (124, 94, 64), (156, 88, 48), (162, 128, 84), (184, 154, 108)),
)
_FAIREST = {"light": 1.0, "medium": 0.72, "tan": 0.42, "dark": 0.27}
_WHITE_HAIR = (178, 176, 173)
_CLOTH = (
    *((36, 46, 74), (38, 38, 42), (72, 76, 84), (110, 38, 50), (48, 82, 66), (66, 98, 142), (140, 140, 144)),
    *(
        (112, 88, 68),
        (40, 96, 108),
        (168, 70, 60),
        (98, 102, 68),
        (92, 66, 112),
        (196, 156, 82),
        (190, 132, 140),
    ),
)
_SUITING = ((36, 46, 74), (38, 38, 42), (72, 76, 84), (50, 62, 88), (84, 70, 60), (108, 110, 116))
_SHIRTING = (
    (232, 232, 232),
    (228, 226, 216),
    (184, 204, 228),
    (150, 176, 208),
    (226, 200, 200),
    (196, 200, 204),
)
_FRAMES = ((28, 26, 28), (70, 44, 32), (120, 120, 126), (150, 122, 76), (40, 48, 76), (96, 36, 44))

_MEN = (
    *("crew", "crew", "quiff", "quiff", "side-part", "side-part", "tousled", "caesar"),
    *("buzz", "coils", "coils", "curls"),
)
_WOMEN = (
    *("straight", "swept", "wavy", "waves", "bob", "fringed-bob", "fringed", "braids"),
    *("ringlets", "afro", "curls", "pixie", "bun", "ponytail"),
)
_SHORTER = {"straight": "bun", "swept": "bob", "wavy": "waves", "fringed": "pixie", "ringlets": "curls"}
_BALDING = (
    ("receding", "thinning", "bald"),
    ("high-part", "high-part", "thinning"),
    ("receding", "shaved", "shaved"),
)
_BEARDS = (*[None] * 10, "stubble", "stubble", "stubble", "short", "short", "full", "goatee", "moustache")
_MENSWEAR = ("crew", "crew", "vee", "roll-neck", "shirt", "polo", "jumper", "jacket", "suit", "suit")
_WOMENSWEAR = ("crew", "scoop", "vee", "roll-neck", "shirt", "scoop", "jumper", "jacket", "blazer", "blazer")
_TAILORED = ("jacket", "suit", "blazer")


@dataclass(frozen=True, slots=True)
class Looks:
    man: bool
    childhood: float  # from 1 at birth to 0 when grown
    folds: float
    wrinkles: float
    proportions: Array
    mirrored: bool
    skin: Colour
    flush: Colour
    marks: int
    nose: int
    eyes: int
    lashes: bool
    iris: Colour
    brows: int
    brow_colour: Colour
    mouth: int
    lips: Colour
    hair: str
    hair_colour: Colour
    beard: str | None
    glasses: int | None
    frames: Colour
    clothes: str
    cloths: tuple[Colour, Colour, Colour]  # outer, inner, tie


@lru_cache(64)  # a face is drawn, and a little later its row asks for the skin
def looks_of(portrait: Portrait, seed: int) -> Looks:
    # 64 draws of a byte each: making a generator would cost a twentieth of the whole face.
    draws = np.frombuffer(blake2b(seed.to_bytes(8)).digest(), np.uint8) / 256
    draw = iter(draws[len(MODES) :].tolist()).__next__
    age = portrait.age
    man = {"M": True, "F": False}.get(portrait.sex, draw() < 0.5)
    childhood = _rise(age, 19, 0) ** 1.4
    manliness = (1 if man else -1) * _rise(age, 6, 20) * (0.4 if portrait.sex == "X" else 1)
    seems = age * (0.9 + 0.2 * draw())

    # Colours move in steps, so that their ramps can be kept.
    skin = _mix(*SKIN[portrait.group], round(draw() * 7) / 7)
    skin = _times(skin, _pick(((1, 1, 1), (1, 0.98, 0.99), (0.99, 1.005, 0.97)), draw()))
    natural = _pick(_HAIR, draw() * _FAIREST[portrait.group])
    greying = 34 + 24 * draw()
    grey = round(_rise(age, greying, greying + 32) * 8) / 8
    made_up = draw() < 0.4 and not man and age >= 17
    lipstick = _pick(((0.86, 0.52, 0.58), (0.92, 0.64, 0.7), (0.8, 0.56, 0.62)), draw())
    bare = (0.9, 0.75, 0.78) if man and age > 14 else (0.92, 0.71, 0.75)

    beard = _pick(_BEARDS, draw())
    wears_glasses, glasses = draw() < (age >= 6) * (0.1 + 0.25 * _rise(age, 35, 70)), int(draw() * 4)
    clothes = _pick(_MENSWEAR if man else _WOMENSWEAR, draw())
    if age < 16 and clothes in _TAILORED:
        clothes = "polo"
    return Looks(
        man=man,
        childhood=childhood,
        folds=1.15 * _rise(seems, 24, 68),
        wrinkles=1.5 * _rise(seems, 44, 105),
        proportions=proportions(draws[: len(MODES)], manliness, childhood, _rise(seems, 35, 90)),
        mirrored=draw() < 0.5,
        skin=skin,
        flush=_times(
            skin, _pick(((1, 0.9, 0.92), (1, 0.84, 0.88), (1, 0.77, 0.83)), draw() * (0.7 if man else 1))
        ),
        marks=int(draw() ** 1.5 * 6),
        nose=int(draw() * 6),
        eyes=int(draw() * 6),
        lashes=not man and age >= 13,
        iris=_times(_IRIS[portrait.eye_colour or "brown"], (_pick((0.8, 0.95, 1.1), draw()),) * 3),
        brows=int(draw() * 5 + 3 * max(manliness, 0)),
        brow_colour=_mix(_mix(natural, _WHITE_HAIR, grey * grey * 0.8), skin, _rise(age, 8, 0) * 0.7),
        mouth=int(draw() * 7 + (not man)),
        lips=_times(skin, lipstick if made_up else bare),
        hair=_hair(man, age, draw(), draw(), draw()),
        hair_colour=_mix(natural, _WHITE_HAIR, grey),
        beard=beard if portrait.sex == "M" and age >= 19 else None,
        glasses=glasses if wears_glasses else None,
        frames=_pick(_FRAMES, draw()),
        clothes=clothes,
        cloths=(
            _pick(_SUITING if clothes in _TAILORED else _CLOTH, draw()),
            _pick(_SHIRTING, draw()),
            _pick(_CLOTH, draw()),
        ),
    )


def _hair(man: bool, age: int, style: float, onset: float, pattern: float) -> str:
    if age < 2:
        return "baby"
    if not man:
        name = _pick(_WOMEN, style)
        return _SHORTER.get(name, name) if age > 50 + 40 * onset or age < 5 else name
    years = age - (27 + 75 * onset)
    return _pick(_MEN, style) if years < 0 else _pick(_BALDING, pattern)[min(2, int(years / 11))]


def _pick(choices: Sequence[T], draw: float) -> T:
    return choices[int(draw * len(choices))]


def _rise(value: float, start: float, end: float) -> float:
    return min(1.0, max(0.0, (value - start) / (end - start)))


def _mix(first: Colour, second: Colour, share: float) -> Colour:
    (r, g, b), (r2, g2, b2) = first, second
    return round(r + (r2 - r) * share), round(g + (g2 - g) * share), round(b + (b2 - b) * share)


def _times(colour: Colour, by: Sequence[float]) -> Colour:
    return round(colour[0] * by[0]), round(colour[1] * by[1]), round(colour[2] * by[2])
