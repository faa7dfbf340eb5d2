"""Clothes, each of an outer cloth, an inner cloth and a tie, any of which may be absent."""

from collections.abc import Iterator

import numpy as np
from brush import Points, X, Y, blur, both, fill, layer, mix, noise, pair, shrunk, spline, step, stroke, whole
from skin import BODY, HEAD

from specimen.core.geometry import Array
from specimen.core.randomness import stream

OUTER, INNER, TIE = range(3)
_SHOULDER = [(55, 291), (70, 305), (102, 320), (141, 337)]


class Outfit:
    def __init__(self) -> None:
        self.cover = np.zeros_like(X)
        self.shadow = np.zeros_like(X)
        self.lights = [np.zeros_like(X) for _ in range(3)]

    def put(self, cloth: int, mask: Array, light: Array | float = 1.0) -> "Outfit":
        """Lays a piece over what is there, and its shadow with it."""
        shadow = 0.42 * blur(np.roll(mask, 3, 0), 1.5)
        mask = mask * (1 - HEAD)
        self.lights = [plane * (1 - shadow) * (1 - mask) for plane in self.lights]
        self.lights[cloth] += mask * light
        self.shadow = np.maximum(self.shadow, shadow * (1 - HEAD))
        self.cover += mask * (1 - self.cover)
        return self

    def planes(self) -> Array:
        rng = stream(0, "cloth")
        form = 0.98 - 0.0006 * X - 0.22 * step(blur(np.maximum(self.cover, BODY), 5), 0.95, 0.45)
        form *= 1 - 0.3 * blur(np.roll(HEAD, 50, 0), 8)
        for fold in ([(72, 318), (80, 340), (79, 368)], [(108, 330), (113, 348), (112, 372)]):
            form += pair(0.04 * stroke(np.array(fold) - (5, 0), 6, 2.5) - 0.08 * stroke(fold, 4, 2))
        form += 0.012 * noise(rng, 0.4)
        # Stored colour is straight: cloth runs on past the shoulders, and the outline cuts it.
        halo = step(blur(self.cover, 1.2), 0, 0.02) * (1 - BODY) * (1 - self.cover)
        spread = blur(self.cover, 1.2) + 1e-5
        lights = [(plane + halo * blur(plane, 1.2) / spread) * form for plane in self.lights]
        cover = 1 - (1 - self.cover - halo) * (1 - self.shadow)
        return np.concatenate([layer(cover, *lights), shrunk(self.cover)[None]])


def _top(neckline: Points, lift: float = 0) -> Array:
    """Cloth from the shoulders down, below a neckline that runs from the midline outwards."""
    edge = spline(neckline)
    shoulder = spline(_SHOULDER) - (0, lift)
    return fill(whole([*edge, *shoulder[shoulder[:, 0] >= edge[-1, 0]], (141, 362)]), 0.25)


def _band(neckline: Points, width: float) -> Array:
    edge = spline(neckline)
    return fill(whole([*edge, *(edge[::-1] * (1 + width / 70, 1) + (0, width * 0.9))]), 0.25)


def _plain(neckline: Points, cloth: int = OUTER) -> Outfit:
    return Outfit().put(cloth, _top(neckline)).put(cloth, _band(neckline, 5.5), 0.95)


def _shirt(cloth: int, closed: bool, tie: bool = False) -> Outfit:
    meet, gap = (311, 1) if closed else (334, 15)
    outfit = Outfit().put(cloth, _top([(0, meet), (28, meet * 0.45 + 163), (53, 281)]))
    outfit.put(cloth, fill([(-4, meet + 2), (4, meet + 2), (4, 362), (-4, 362)]))
    if tie:
        stripes = 0.9 + 0.12 * np.sin((X + Y) * 0.8)
        outfit.put(TIE, fill([(-6, 327), (6, 327), (14, 362), (-14, 362)]), stripes)
        outfit.put(TIE, fill([(-12, 311), (12, 311), (6, 330), (-6, 330)]), 1.05 - np.abs(X) / 40)
    collar = [
        *spline([(52, 274), (36, 295), (gap, 311 + gap * 0.5)]),
        (27 + gap * 0.6, 337),
        *spline([(46, 318), (59, 297), (53, 274)]),
    ]
    return outfit.put(cloth, both(fill(collar, 0.25)), 1.06)


def _jacket(outfit: Outfit) -> Outfit:
    opening = [(22, 362), (43, 326), (58, 287)]
    outfit.put(OUTER, both(fill([*spline(opening), *(spline(_SHOULDER)[3:] - (0, 3)), (141, 362)], 0.25)))
    lapel = [*spline(opening), (68, 299), (77, 327), (66, 334), (75, 341), (62, 362)]
    return outfit.put(OUTER, both(fill(lapel, 0.25)), 1.07)


def parts() -> Iterator[tuple[str, Array]]:
    crew = [(0, 319), (24, 315.5), (44, 304), (54, 290)]
    scoop = [(0, 343), (30, 338), (54, 322), (66, 302)]
    vee = [(0, 346), (22, 330), (44, 310), (57, 293)]
    roll = fill(
        whole(
            [
                *spline([(0, 294), (30, 287), (52, 268)]),
                *spline([(54, 270), (56, 284), (57, 297)]),
                *spline([(57, 297), (32, 315), (0, 321)]),
            ]
        ),
        0.3,
    )
    ribs = mix(1.03, 0.8, step(np.abs(X), 15, 60)) + 0.035 * np.sin(X * 2)
    outfits = {
        "crew": _plain(crew),
        "scoop": _plain(scoop),
        "vee": _plain(vee),
        "roll-neck": _plain(crew).put(OUTER, roll, ribs),
        "shirt": _shirt(INNER, closed=False),
        "polo": _shirt(OUTER, closed=True),
        "jumper": _shirt(INNER, closed=True).put(OUTER, _top([(0, 350), (30, 339), (52, 317), (62, 296)], 1)),
        "jacket": _jacket(_shirt(INNER, closed=False)),
        "suit": _jacket(_shirt(INNER, closed=True, tie=True)),
        "blazer": _jacket(_plain([(0, 333), (26, 328), (47, 312), (57, 293)], INNER)),
    }
    for name, outfit in outfits.items():
        yield f"clothes/{name}", outfit.planes()
