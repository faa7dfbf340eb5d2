"""The head as a lit relief, and what changes its light: sex, age, noses and marks."""

from collections.abc import Iterator
from functools import cache

import cv2
import numpy as np
from brush import (
    X,
    Y,
    blob,
    blur,
    both,
    fill,
    layer,
    lit,
    mix,
    noise,
    pair,
    relief,
    shrunk,
    spline,
    step,
    stroke,
    whole,
)
from scipy import sparse
from scipy.sparse.linalg import spsolve

from specimen.core.geometry import Array
from specimen.core.randomness import stream
from specimen.people.portraits.illustration.parts import LIT

_SKULL = [(0, 40), (28, 44), (53, 59), (69, 86), (75, 118), (75, 148), (75, 175), (72, 202), (66, 229)]
_JAW = [(54, 253), (36, 271), (18, 279.5), (0, 281.5)]
_EAR = [(72, 163), (77, 151), (84, 149), (88, 158), (87, 174), (83, 188), (79, 199), (73, 203), (69, 196)]
_NECK = [(54, 215), (52, 250), (51, 275), (54, 295), (68, 311), (100, 326), (141, 343)]

HEAD = fill(whole(spline(_SKULL + _JAW, 120)), 0.25)
EARS = both(fill(spline(_EAR), 0.25))
TRUNK = fill(whole([*spline(_NECK), (141, 361)]), 0.25)
BODY = np.maximum.reduce([HEAD, EARS, TRUNK])


@cache
def _dome() -> Array:
    """The head's outline inflated like a membrane, which leaves no crease along its middle."""
    inside = shrunk(blur(HEAD, 1.5)) > 12
    rows, columns = (sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (n, n)) for n in inside.shape)
    at = np.flatnonzero(inside)
    height = np.zeros(inside.shape, np.float32)
    height[inside] = spsolve(sparse.kronsum(columns, rows).tocsr()[at][:, at], np.ones(len(at)))
    smooth = blur(cv2.resize(height / height.max(), X.shape[::-1]), 1.5)
    return 68 * (1 - (1 - smooth) ** 1.25) ** 0.5


def _depth(bone: float, fat: float) -> Array:
    return (
        _dome()
        + pair((2 + 2.5 * bone) * blob(32, 135, 27, 9, 6))
        - pair((5.5 + 2.5 * bone) * blob(29, 153, 21, 12))
        + pair(4.2 * blob(35, 154, 14, 8.5))
        - pair(1.5 * bone * blob(66, 125, 10, 18))
        + pair((3 + bone) * blob(52, 181, 19, 15, -20))
        + pair((2 + 3.5 * fat) * blob(39, 199, 19, 21))
        - pair(2.2 * bone * blob(54, 218, 12, 20, 20))
        + 5.5 * blob(0, 227, 27, 19)
        - (1 + bone) * blob(0, 249, 17, 5)
        + (6 + 2 * bone) * blob(0, 264, 19 + 6 * bone, 14)
        + pair(2.5 * bone * blob(46, 250, 22, 10, -48))
    )


def _light(depth: Array) -> Array:
    hollow = np.clip(blur(depth, 6) - depth, 0, 4)
    return lit(depth, gloss=0.075) - 0.035 * hollow


@cache
def shade(bone: float = 0.5, fat: float = 0.5) -> Array:
    face = _light(_depth(bone, fat))
    face -= pair((0.07 + 0.04 * bone) * blob(19, 152, 8, 10) + 0.045 * blob(36, 150, 20, 10))
    face += 0.09 * step(Y, 255, 282)  # light thrown back from the chest sets the jaw off from the neck
    face -= pair(0.03 * stroke([(20, 196), (29, 210), (35, 228)], 6, 2.5))
    neck = 0.9 - 0.27 * step(np.abs(X + 4), 10, 62) * step(Y, 325, 285) + 0.07 * step(Y, 295, 335)
    neck *= 1 - 0.4 * blur(np.roll(HEAD, (30, 6), (0, 1)), 5)
    neck += pair(0.045 * stroke([(42, 268), (27, 300), (10, 330)], 10, 4)) - 0.08 * blob(0, 328, 8, 8)
    neck += pair(0.06 * stroke([(12, 337), (40, 333), (80, 331)], 5, 2.5))
    neck -= pair(0.06 * stroke([(22, 329), (44, 322), (70, 323)], 7, 3))
    ear = 0.88 - 0.38 * pair(blob(77.5, 181, 3.8, 8) + 0.4 * blob(74, 170, 3, 30))
    ear -= 0.34 * pair(stroke([(76, 162), (81, 153.5), (84.5, 161), (83.5, 176), (79, 192)], 2.6, 0.5))
    ear += 0.1 * pair(stroke([(79, 160), (81, 169), (80.5, 183)], 2.5, 0.7))
    behind = mix(neck, ear, step(blur(EARS, 2), 0, 0.2))
    # Beyond the outline the head's own light goes on, so that its soft edge takes no other colour.
    return mix(mix(face, behind, step(blur(np.maximum(EARS, TRUNK), 1), 0, 0.2)), face, HEAD)


def _nose(bridge: float, tip: float, wings: float, rise: float, droop: float) -> Array:
    tip_y = 193 + droop
    profile = np.interp(Y, [134, 150, 170, tip_y - 2, tip_y + 5, 207], [0, 0.14, 0.5, 0.95, 0.8, 0])
    width = np.interp(Y, [135, 152, 172, 194], [bridge + 4, bridge, bridge + 2, tip + 2.5])
    ridge = blur((rise * profile * np.exp(-(np.abs(X / width) ** 2.1))).astype(np.float32), 1.5)
    ridge += 2.6 * blob(0, tip_y, tip * 0.8, 7) + 3 * blob(0, 186, wings, 17)
    wing = both(6.5 * blob(wings - 7, 197, 7, 6.8) ** 1.2)
    depth = _depth(0.5, 0.5)
    change = 0.85 * (_light(depth + (ridge**2 + wing**2) ** 0.5) - _light(depth))
    crease = [(wings - 5, 188), (wings - 0.5, 194), (wings, 200), (wings - 4.5, 204)]
    change -= pair(0.19 * stroke(crease, 2, 0.9))
    change -= pair(0.52 * blob(wings * 0.47, 202.3, wings * 0.23, 2.0 - droop * 0.2, 12) ** 0.9)
    return change - 0.1 * blob(1.5, 207, wings * 0.75, 3.6)


def _crease(points: list[tuple[float, float]], width: float, soft: float) -> Array:
    """A groove, with the lit edge that lies below it."""
    line = stroke(points, width, soft)
    return 0.45 * blur(np.roll(line, round(4 * width), 0), soft) - line


def _folds() -> Array:
    """What middle age brings."""
    return pair(
        0.15 * _crease([(19, 193), (28, 206), (35, 221), (37, 238)], 2.8, 1.3)
        - 0.05 * stroke([(24, 192), (34, 206), (41, 226)], 8, 3)
        + 0.11 * _crease([(20, 162), (29, 169), (41, 170.5), (52, 165)], 2, 1.1)
        - 0.04 * blob(32, 166, 15, 5)
        + 0.07 * _crease([(6, 126), (5, 134), (6.5, 143)], 1.5, 0.8)
    ) + 0.07 * sum(
        _crease([(-w, y + 2), (-w / 2, y - 1.5), (0, y + 0.5), (w / 2, y - 2), (w, y + 1)], 1.6, 0.8)
        for w, y in ((46, 107), (50, 117))
    )


def _wrinkles() -> Array:
    """What old age adds."""
    rng = stream(0, "wrinkles")
    side = 0.12 * _crease([(29, 234), (33, 247), (33, 263)], 2.6, 1.3)
    side += 0.09 * _crease([(23, 168), (35, 178), (50, 179), (59, 172)], 2.2, 1.3)
    side += 0.07 * _crease([(52, 198), (51, 220), (44, 248)], 2.4, 1.4)
    side += 0.07 * _crease([(42, 208), (43, 224), (40, 240)], 1.4, 0.8)
    side += 0.09 * _crease([(24, 145), (38, 143), (54, 153)], 1.6, 0.9)
    side -= 0.06 * blob(57, 208, 9, 18, 15) + 0.04 * blob(33, 155, 22, 14)
    for slope in (-5, 0.5, 6, 11):
        side += 0.11 * _crease(
            [(53, 156 + slope * 0.3), (60, 156 + slope * 0.6), (67, 157 + slope * 1.2)], 1, 0.5
        )
    for x in (8, 13, 18):
        side -= 0.06 * stroke([(x, 216), (x - 1, 225)], 0.9, 0.5)
    side -= 0.1 * stroke([(17, 283), (15, 300), (10, 322)], 4, 1.8) + 0.07 * stroke(
        [(38, 276), (27, 312)], 3, 1.6
    )
    lines = 0.09 * _crease([(-16, 254), (0, 250), (16, 254)], 2, 1)
    for w, y in ((38, 91), (45, 99), (52, 108), (54, 116), (40, 123), (9, 149)):
        xs = np.linspace(-w, w, 6)
        lines += 0.09 * _crease([(x, y + 3 * (x / 50) ** 2 + rng.normal(0, 0.8)) for x in xs], 1.2, 0.55)
    for y in (292, 303):
        lines += 0.07 * _crease([(-46, y - 10), (-22, y), (0, y + 2), (22, y), (46, y - 10)], 1.4, 0.8)
    return pair(side) + lines + (0.009 * noise(rng, 1.6) + 0.007 * noise(rng, 0.5)) * BODY


def _marks(number: int) -> Array:
    """Uneven skin; the last ones have freckles."""
    rng = stream(number, "marks")
    change = 0.005 * noise(rng, 3) + 0.008 * noise(rng, 0.45)
    if number % 2:
        change -= 0.3 * blob(rng.choice([-1, 1]) * rng.uniform(32, 52), rng.uniform(180, 240), 1.3, 1.3)
    if number >= 5:
        change -= 0.13 * step(noise(rng, 0.7), 1, 2.2) * blob(0, 183, 56, 17)
    return change * step(Y, 100, 125) * step(Y, 270, 255) * step(np.abs(X), 70, 60)


_NOSES = (  # widths of the bridge, the tip and the wings; how far it stands out; how far its tip hangs
    (6.0, 7.5, 17.5, 11, -1),
    (6.5, 8.5, 19.0, 14, 0.5),
    (5.5, 7.0, 18.0, 16, 2),
    (8.0, 10.0, 21.0, 10, -0.5),
    (7.0, 9.5, 20.0, 14, 1.5),
    (9.0, 11.0, 23.0, 9, 0),
)


def parts() -> Iterator[tuple[str, Array]]:
    for name, bone, fat in (("woman", 0.25, 0.6), ("man", 1.0, 0.1), ("child", -0.2, 1.1)):
        yield f"head/{name}", shrunk(shade(bone, fat), LIT)[None]
    for number, nose in enumerate(_NOSES):
        yield f"nose/{number}", relief(_nose(*nose))
    for number in range(6):
        yield f"marks/{number}", relief(_marks(number))
    yield "age/folds", relief(_folds())
    yield "age/wrinkles", relief(_wrinkles())
    flush = np.clip(pair(0.27 * blob(45, 194, 17, 16)) + 0.2 * blob(0, 194, 14, 10) - 0.03, 0, 1)
    yield "flush/cheeks", layer(flush, flush * shade())
