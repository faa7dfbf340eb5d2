"""Hair styles and beards."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from brush import Points, X, Y, blob, blur, both, disc, fill, layer, mix, spline, step, whole
from hair import Strands, comb, crop, curl, dressed, plait
from skin import BODY, shade

from specimen.core.geometry import Array
from specimen.core.randomness import stream

Style = Callable[[np.random.Generator], Array]

_SIDEBURN = [(64, 118), (68, 138), (70.5, 155), (72, 170)]
_HAIRLINES = {
    "round": [(0, 84), (22, 85), (42, 91), (56, 103), *_SIDEBURN[:3]],
    "square": [(0, 85), (24, 84), (46, 85), (57, 97), *_SIDEBURN],
    "receding": [(0, 74), (18, 71), (40, 65), (55, 78), (59, 100), *_SIDEBURN],
    "fringe": [(0, 97), (24, 96), (46, 97), (58, 105), *_SIDEBURN],
}


def _cap(hairline: str, top: float, side: float) -> Array:
    """Where short hair lies: `top` and `side` are its depth over the skull."""
    outer = [
        (0, 40 - top),
        (30 + side / 2, 44 - top),
        (54 + side, 59 - top * 0.75),
        (69 + side, 86 - top * 0.25),
    ]
    outer += [(75 + side, 118), (75 + side * 0.6, 142), (75.5, 154), (74, 170)]
    return both(fill(np.vstack([spline(outer), spline(_HAIRLINES[hairline])[::-1]]), 0.8))


def _faded(depth: float) -> Array:
    return 1 - depth * step(Y, 90, 165) * step(blur(BODY, 1), 0.3, 0.9)


def _short(
    hairline: str,
    top: float,
    side: float,
    source: tuple[float, float],
    length: float,
    mess: float,
    rng: np.random.Generator,
) -> Array:
    front = Strands()
    crop(front, rng, _cap(hairline, top, side), source, length, mess)
    return dressed(front, Strands(), 0.7, _faded(0.3))


def _shaved(hairline: str, strength: float, rng: np.random.Generator) -> Array:
    front = Strands()
    crop(front, rng, blur(_cap(hairline, 1.5, 1), 1), (0, 30), 3, density=0.9, tuft=1)
    return dressed(front, Strands(), 0.2, strength * _faded(0.35))


def _balding(wisps: float, rng: np.random.Generator) -> Array:
    front = Strands()
    sides = _cap("receding", 2, 4) * step(Y + 1.2 * np.abs(X), 150, 188)
    crop(front, rng, sides, (0, 30), 9, tuft=3)
    if wisps:
        crop(front, rng, blur(_cap("receding", -1, -2), 3), (-45, 45), 13, density=wisps, tuft=2)
    return dressed(front, Strands(), 0.2, 0.9 * _faded(0.15) * mix(0.6, 1, step(blur(sides, 3), 0, 0.6)))


def _baby(rng: np.random.Generator) -> Array:
    front = Strands()
    crop(
        front,
        rng,
        blur(_cap("receding", -1, -2) * step(Y, 150, 100), 4),
        (12, 30),
        13,
        0.2,
        density=0.8,
        tuft=2,
    )
    return dressed(front, Strands(), 0.3, 0.6 * step(Y, 115, 55) + 0.1)


def _curly(hairline: str, top: float, side: float, radius: float, rng: np.random.Generator) -> Array:
    front = Strands()
    curl(front, rng, _cap(hairline, top, side) * step(Y, 165 - 4 * radius, 155 - 4 * radius), radius)
    return dressed(front, Strands(), 0.3, _faded(0.3 if side < 6 else 0))


def _cloud(width: float, bottom: float, radius: float, rng: np.random.Generator) -> Array:
    """Curls that stand out all round the head."""
    outer = [(0, 19), (42, 25), (width - 22, 55), (width - 3, 105), (width, bottom * 0.5 + 50)]
    mass = fill(whole(spline([*outer, (width - 16, bottom - 14), (50, bottom)])), 2)
    face = fill(whole([*spline([*_HAIRLINES["round"], (76, 185), (74, 215)]), (70, 360)]), 1)
    front, back = Strands(), Strands()
    curl(back, rng, mass * step(Y, 140, 160), radius)
    curl(front, rng, mass * (1 - face) * (1 if bottom > 220 else step(Y, 160, 148)), radius)
    if bottom <= 220:
        curl(front, rng, mass * (1 - blur(BODY, 2)) * step(Y, 130, 140), radius)
    return dressed(front, back, 0.3)


def _guides(side: int, part: float, end: float, full: float) -> tuple[Points, Points]:
    """The inner and outer edge of the hair on one side of a parting at x = `part`."""
    own = part * side
    swept = max(-own, 0) * 0.42
    inner = [(own - 0.5, 84), (own * 0.55 + 27, 92 + swept), (56 + own * 0.15, 119 + swept), (70, 162)]
    outer = [(own * 0.7 - 1, 34), (own * 0.3 + 42, 39 - swept * 0.2), (73 + full * 0.5, 76), (85 + full, 138)]
    if end > 200:
        tuck = 9 * (end < 300)
        inner += [
            (70, 162 + (end - 162) * 0.4),
            (63 - tuck * 0.3, 162 + (end - 162) * 0.72),
            (60 - tuck, end),
        ]
        outer += [
            (90 + full, 138 + (end - 138) * 0.42),
            (93 + full, 138 + (end - 138) * 0.74),
            (98 + full - 2 * tuck, end - 8),
        ]
    else:
        inner[-1], outer[-1] = (73, end), (79 + full, end - 12)
        outer[2:3] = [(71 + full, 79)]
    return np.array(inner) * (side, 1), np.array(outer) * (side, 1)


def _long(
    part: float,
    end: float,
    full: float,
    wave: float,
    rng: np.random.Generator,
    fringe: bool = False,
    braids: bool = False,
) -> Array:
    front, back = Strands(), Strands()
    nape = min(end - 8, 325)
    for side in (-1, 1):
        comb(
            back,
            rng,
            [(30 * side, 180), (30 * side, nape)],
            [(80 * side, 180), (82 * side, nape - 5)],
            tone=0.75,
            locks=20,
        )
    crop(front, rng, _cap("round", 4, 3) * step(Y, 150, 130), (part, 60), 10)
    for side in (1, -1) if part > 0 else (-1, 1):
        if braids:
            plait(front, rng, *_guides(side, part, end, full))
        else:
            comb(front, rng, *_guides(side, part, end, full), wave, ragged=0.05 if end < 300 else 0.14)
    if fringe:
        for side in (-1, 1):
            edge = np.array([(6, 42), (40, 58), (62, 96), (69, 140)]) * (side, 1)
            comb(front, rng, [(0, 42), (0, 65), (0, 96), (-side, 130)], edge, ragged=0.13, locks=30)
    return dressed(front, back, 0.4 if braids else 1)


def _parted(
    part: float, full: float, rng: np.random.Generator, bun: bool = False, tail: bool = False
) -> Array:
    """Hair swept from a parting to behind the ears."""
    front, back = Strands(), Strands()
    if bun:
        for side in (-1, 1):
            edge = np.array([(22, 54), (37, 37), (26, 21), (-4, 18)]) * (side, 1)
            comb(back, rng, [(-8 * side, 48), (0, 38), (0, 30), (-8 * side, 20)], edge, tone=1.15, locks=14)
    if tail:
        comb(
            back,
            rng,
            [(40, 190), (42, 250), (48, 320)],
            [(72, 190), (79, 250), (88, 322)],
            1.5,
            0.15,
            locks=24,
        )
    crop(front, rng, _cap("round", 3, 2), (part, 60), 8)
    for side in (1, -1) if part > 0 else (-1, 1):
        comb(front, rng, *_guides(side, part, 156, full), ragged=0.12, locks=36)
    return dressed(front, back)


def _side_part(hairline: str, lift: float, rng: np.random.Generator) -> Array:
    front = Strands()
    crop(front, rng, _cap(hairline, 7, 5), (-38, 60), 12)
    brow = _HAIRLINES[hairline][0][1]
    first = [(-42, brow - 1), (-16, brow - lift), (22, brow + 3 - lift), (52, brow + 8), (68, 116)]
    comb(front, rng, first, [(-32, 40), (-6, 28 - lift), (32, 32 - lift), (64, 56), (80, 102)], ragged=0.25)
    comb(
        front,
        rng,
        [(-44, brow - 2), (-57, 94), (-67, 118)],
        [(-34, 40), (-63, 58), (-80, 104)],
        ragged=0.3,
        locks=22,
    )
    return dressed(front, Strands(), 0.9, _faded(0.25))


STYLES: dict[str, Style] = {
    "crew": partial(_short, "square", 8, 3, (0, 130), 9, 0.18),
    "quiff": partial(_short, "square", 15, 4, (-30, 115), 20, 0.1),
    "tousled": partial(_short, "fringe", 12, 7, (14, 34), 20, 0.24),
    "caesar": partial(_short, "fringe", 6, 4, (0, 20), 11, 0.1),
    "receding": partial(_short, "receding", 6, 4, (-20, 110), 12, 0.12),
    "side-part": partial(_side_part, "square", 1),
    "high-part": partial(_side_part, "receding", 0),
    "buzz": partial(_shaved, "square", 0.88),
    "shaved": partial(_shaved, "receding", 0.25),
    "thinning": partial(_balding, 0.55),
    "bald": partial(_balding, 0),
    "baby": _baby,
    "coils": partial(_curly, "square", 8, 3, 1.4),
    "curls": partial(_curly, "round", 12, 8, 4),
    "afro": partial(_cloud, 102, 192, 1.7),
    "ringlets": partial(_cloud, 102, 285, 4.6),
    "straight": partial(_long, 0, 362, 0, 0),
    "swept": partial(_long, -24, 350, 2, 0.8),
    "wavy": partial(_long, -12, 355, 7, 4),
    "waves": partial(_long, 20, 292, 7, 3.6),
    "bob": partial(_long, -20, 262, 3, 0),
    "fringed-bob": partial(_long, 0, 250, 2, 0, fringe=True),
    "fringed": partial(_long, 0, 345, 1, 1, fringe=True),
    "braids": partial(_long, 6, 360, 3, 0, braids=True),
    "pixie": partial(_parted, -30, 5),
    "bun": partial(_parted, 0, 0, bun=True),
    "ponytail": partial(_parted, -12, 0, tail=True),
}


def _beard(name: str, rng: np.random.Generator) -> Array:
    moustache = both(
        fill(spline([(0, 212), (10, 212), (23, 216), (31, 228), (22, 225), (9, 223), (0, 223)]), 1.2)
    )
    mouth = disc(0, 234, 27, 10.5, 1.5)
    cheek = [(0, 244), (22, 244), (31, 219), (48, 211), (63, 194), (70, 166)]
    jaw = [(75, 166), (73, 204), (68, 232), (56, 259), (36, 279), (0, 289)]
    full = blur(both(fill(np.vstack([spline(cheek), spline(jaw)]))), 3) * (
        1 - 0.7 * both(blob(15, 249, 8, 5))
    )
    goatee = disc(0, 250, 33, 34, 2.5) * step(Y, 222, 232) * (1 - 0.9 * both(blob(14, 248, 9, 7)))
    area = {"moustache": 0, "goatee": goatee}.get(name, full)
    mask = np.maximum(area * (1 - mouth), moustache)
    length, density, strength = {"stubble": (1.3, 0.3, 0.42), "short": (3, 0.55, 0.8)}.get(
        name, (5.5, 0.85, 0.95)
    )
    strands = Strands()
    crop(strands, rng, mask, (0, 150), length, 0.25, fall=0.4, density=density, tuft=1)
    cover = strength * (1 - (1 - strands.cover * 0.85) * (1 - 0.45 * blur(mask, 1)))
    tone = (strands.tone + 0.1) / (strands.cover + 0.14)
    return layer(cover, cover * tone * blur(shade(), 3) * 0.85)


def parts() -> Iterator[tuple[str, Array]]:
    for name, style in STYLES.items():
        yield f"hair/{name}", style(stream(0, "hair", name))
    for name in ("stubble", "short", "full", "goatee", "moustache"):
        yield f"beard/{name}", _beard(name, stream(0, "beard", name))
