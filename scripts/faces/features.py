"""Eyes, brows, mouths and glasses."""

from collections.abc import Iterator

import numpy as np
from brush import (
    X,
    Y,
    blob,
    blur,
    both,
    fill,
    layer,
    mix,
    noise,
    pair,
    reach,
    relief,
    spline,
    step,
    stroke,
)
from hair import Strands

from specimen.core.geometry import Array
from specimen.core.randomness import stream

_EYES = (  # upper lid's height, lower lid's depth, rise of the outer corner, height of the crease
    (5.6, 4.6, 1.0, 3.8),
    (6.2, 5.0, 0.2, 4.6),
    (4.7, 4.2, 1.8, 2.0),
    (5.0, 4.4, -0.6, 2.6),
    (4.4, 3.9, 2.4, 0.0),
    (5.5, 4.2, 2.2, 4.2),
)
_BROWS = (  # thickness, arch, fall of the tail, density; from the finest to the heaviest
    (3.2, 5.0, 2.0, 0.9),
    (4.0, 3.0, 1.0, 0.7),
    (4.8, 5.0, 1.0, 1.0),
    (5.5, 2.5, 2.0, 0.8),
    (6.0, 4.0, 3.0, 1.0),
    (6.5, 1.5, 2.0, 0.7),
    (7.5, 3.0, 4.0, 1.0),
    (8.5, 2.0, 2.5, 1.1),
)
_MOUTHS = (  # half width, upper lip, lower lip, lift of the corners; from the thinnest to the fullest
    (27, 4.0, 6.5, 0.0),
    (28, 4.8, 7.5, 2.0),
    (26, 6.0, 9.0, -0.6),
    (29, 6.0, 9.0, 3.0),
    (27, 7.2, 10.5, 1.0),
    (26, 8.2, 11.5, 0.0),
    (29, 8.0, 11.5, 2.2),
    (28, 9.8, 13.0, 0.6),
)


def _eyes(top: float, bottom: float, rise: float, crease: float, lashes: float) -> tuple[Array, Array]:
    inner, outer = (19.5, 157.0), (50.0, 155.8 - rise)
    upper = np.array(
        [inner, (25, 155.4 - top * 0.68), (34, 155.4 - top), (43.5, 155.3 - top * 0.75 - rise * 0.4), outer]
    )
    lower = np.array(
        [
            inner,
            (26, 155.5 + bottom * 0.7),
            (36, 155.5 + bottom),
            (44.5, 155.5 + bottom * 0.62 - rise * 0.4),
            outer,
        ]
    )
    opening = both(fill(np.vstack([spline(upper), spline(lower)[::-1]]), 0.3))

    skin = 0.07 * stroke(lower + np.array([0, 1.5]), 1.6, 0.5) - 0.06 * stroke(
        lower + np.array([0, 4.6]), 2.2, 1.3
    )
    skin -= 0.2 * stroke(lower, 1.4, 0.5) + 0.1 * blob(51, 156 - rise, 4, 3)
    skin -= (0.05 + 0.08 * lashes) * stroke(upper + np.array([2, -2]), 6, 1.8)
    if crease:
        fold = upper + np.array([(-1, -0.5), (-1, -0.95), (0, -1), (1.5, -1), (3, -0.4)]) * (1, crease)
        skin -= 0.24 * stroke(fold, 1.3, 0.55) + 0.06 * stroke(fold - (0, 1.5), 4, 1.5)

    line = stroke(
        [*(upper - (0, 0.3)), (51.5 + 1.5 * lashes, 155.8 - rise - lashes)], 1.4 + lashes, 0.35, 0.45
    )
    line = both(
        np.clip(line * (0.6 + 0.35 * step(X, 20, 34)) + 0.3 * lashes * stroke(lower[1:], 0.9, 0.4), 0, 1)
    )
    under_lid = 1 - 0.55 * both(stroke(upper, 5, 1.2, 0.2))
    radius = np.sqrt(np.minimum(reach(34.3, 154.6, 6.6, 6.6), reach(-34.3, 154.6, 6.6, 6.6)))
    iris = step(radius, 1.06, 0.94)
    fibres = (0.95 + 0.3 * step(Y, 153, 160) + 0.1 * noise(stream(0, "iris"), 0.35)) * step(radius, 0.3, 0.44)
    fibres *= 1 - 0.6 * step(radius, 0.7, 1)
    white = 0.98 - 0.4 * step(np.abs(np.abs(X) - 35), 6, 17)
    glint = blob(32.4, 152.9, 1.15, 1.0) + blob(-36.2, 152.9, 1.15, 1.0)
    ball = opening * (1 - line) * step(np.abs(X), 20, 23.5)
    cover = np.maximum(opening * mix(0.3, 1, step(np.abs(X), 20, 23.5)), line)
    paint = layer(
        cover, ball * ((1 - iris) * white * under_lid + 1.25 * glint), ball * iris * fibres * under_lid
    )
    return relief(pair(skin)), paint


def _brows(number: int, thickness: float, arch: float, fall: float, density: float) -> Array:
    rng = stream(number, "brows")
    base = 139.5 + thickness * 0.15
    spine = spline(
        [(12.5, base), (26, base - 1.5 - arch * 0.55), (43, base - 2 - arch), (59, base - 1 + fall)], 100
    )
    girth = thickness * np.interp(np.arange(100), [0, 15, 60, 99], [0.85, 1, 0.85, 0.2])
    strands = Strands()
    for side in (-1, 1):
        for at in rng.integers(0, 97, round(34 * thickness * density)):
            offset = rng.uniform(-0.5, 0.5)
            angle = np.radians(
                np.interp(at, [0, 18, 60, 99], [-75, -25, -3, 28]) - 30 * offset + rng.normal(0, 7)
            )
            middle = spine[at] + (0, offset * girth[at])
            half = np.array([np.cos(angle), np.sin(angle)]) * rng.uniform(1.3, 2.6)
            strands.draw(np.array([middle - half, middle + half]) * (side, 1), rng.uniform(0.5, 0.9))
    edge = np.column_stack([np.zeros(100), girth / 2])
    under = both(fill(np.vstack([spine + edge, (spine - edge)[::-1]]), 1.1))
    cover = (1 - (1 - 0.62 * strands.cover) * (1 - 0.55 * density * under)) * mix(
        0.45, 1, step(np.abs(X), 10, 23)
    )
    return layer(cover, cover * 0.62)


def _mouth(half: float, upper: float, lower: float, lift: float) -> tuple[Array, Array]:
    y = 231.0
    corner = (half, y - lift)
    parting = spline([(0, y + 0.9), (half * 0.25, y - 0.1), (half * 0.62, y + 0.2 - lift * 0.25), corner])
    top = spline(
        [(0, y - upper + 1.3), (5.5, y - upper), (half * 0.58, y - upper * 0.66 - lift * 0.3), corner]
    )
    bottom = spline(
        [(0, y + lower), (half * 0.36, y + lower * 0.92), (half * 0.72, y + lower * 0.5 - lift * 0.4), corner]
    )
    above = both(fill(np.vstack([top, parting[::-1]]), 0.55))
    below = both(fill(np.vstack([parting, bottom[::-1]]), 0.8))
    across = np.vstack([(parting * (-1, 1))[::-6], parting[5::6]])
    gap = stroke(across * (1.04, 1), 1.3, 0.4, 0.15)
    light = mix(0.98 - 0.16 * step(Y, y + lower * 0.55, y + lower), 0.8, above)
    light += 0.24 * blob(-2, y + lower * 0.45, half * 0.4, lower * 0.2) - 0.16 * step(
        np.abs(X), half * 0.4, half
    )
    light += 0.02 * noise(stream(0, "lips"), 0.4)[700][None]
    light *= (1 - 0.25 * blur(gap, 1.3)) * (1 - 0.66 * gap)
    cover = np.clip(np.maximum((above + below) * 0.9, gap), 0, 1)

    skin = -0.14 * blob(0.5, y + lower + 3, half * 0.55, 3.4) - pair(
        0.17 * blob(half + 0.8, y - lift, 2.8, 2.6)
    )
    skin -= 0.055 * blob(0, y - upper - 5, 3, 7) - pair(0.035 * blob(5.5, y - upper - 6, 2.2, 7))
    skin += pair(0.05 * stroke(top[::12] - (0, 1.4), 1.8, 0.7))
    skin -= pair(0.022 * max(lift, 0) * stroke([(24, 203), (half + 4, 217), (half + 7, 232)], 4, 1.8))
    return relief(skin), layer(cover, cover * light)


def _glasses(width: float, height: float, squareness: float, rim: float) -> Array:
    turn = np.linspace(0, 2 * np.pi, 120)
    unit = np.column_stack([np.cos(turn), np.sin(turn)])
    unit = np.sign(unit) * np.abs(unit) ** (2 / squareness)
    unit[:, 0] *= 1 - 0.08 * unit[:, 1]
    centre = np.array([10 + width, 145 + height * 0.8])
    lens = both(fill(centre + unit * (width, height)))
    frame = both(fill(centre + unit * (width + rim, height + rim))) - lens
    frame += stroke([(-10, 152), (0, 149), (10, 152)], rim + 0.4, taper=0.05)
    frame += both(stroke([(9 + 2 * width, 150), (70, 149.5), (76, 151)], rim + 0.8, taper=0.05))
    frame = blur(np.clip(frame, 0, 1), 0.2)
    sheen = lens * (0.035 + 0.05 * step(Y + 0.4 * np.abs(X), 175, 155))
    shadow = 0.16 * blur(np.roll(frame, 10, 0), 1.4)
    light = 0.85 + 0.5 * (frame - np.roll(frame, 2, 0))
    return layer(1 - (1 - frame) * (1 - shadow) * (1 - sheen), frame * light, sheen * 1.1)


def parts() -> Iterator[tuple[str, Array]]:
    for number, eyes in enumerate(_EYES):
        for name, lashes in (("plain", 0.15), ("lashes", 1.0)):
            skin, paint = _eyes(*eyes, lashes)
            yield f"lids-{name}/{number}", skin
            yield f"eyes-{name}/{number}", paint
    for number, brows in enumerate(_BROWS):
        yield f"brows/{number}", _brows(number, *brows)
    for number, mouth in enumerate(_MOUTHS):
        skin, paint = _mouth(*mouth)
        yield f"muzzle/{number}", skin
        yield f"lips/{number}", paint
    for number, glasses in enumerate(
        [(26, 14, 4, 2.6), (25, 13, 3.4, 0.9), (24, 20, 2.2, 1.2), (26, 18, 3, 2.2)]
    ):
        yield f"glasses/{number}", _glasses(*glasses)
