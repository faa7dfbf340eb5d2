"""Ways to paint hair, strand by strand."""

from dataclasses import dataclass, field

import cv2
import numpy as np
from brush import SHIFT, ZOOM, Points, X, Y, blob, blur, fixed, layer, lit, mix, shrunk, spline, step
from skin import BODY, HEAD

from specimen.core.geometry import Array


@dataclass
class Strands:
    """Two planes: the tone of the strands times their cover, and their cover."""

    planes: Array = field(default_factory=lambda: np.zeros((*X.shape, 3), np.uint8))

    def draw(self, points: Array, tone: float, thickness: int = 1) -> None:
        colour = (min(255.0, max(0.0, tone * 128)), 255, 0)
        cv2.polylines(self.planes, [fixed(points)], False, colour, thickness, cv2.LINE_AA, SHIFT)

    @property
    def cover(self) -> Array:
        return self.planes[..., 1].astype(np.float32) / 255

    @property
    def tone(self) -> Array:
        return self.planes[..., 0].astype(np.float32) / 128


def _between(first: Points, second: Points, share: float) -> Array:
    return spline(first, 90) * (1 - share) + spline(second, 90) * share


def _across(curve: Array) -> Array:
    along = np.gradient(curve, axis=0)
    return along[:, ::-1] * (1, -1) / (np.linalg.norm(along, axis=1, keepdims=True) + 1e-6)


def comb(
    strands: Strands,
    rng: np.random.Generator,
    first: Points,
    second: Points,
    wave: float = 0,
    ragged: float = 0.08,
    tone: float = 1,
    locks: int = 46,
) -> None:
    """Locks of long hair that run between two guide curves."""
    t = np.linspace(0, 1, 90)
    for share in np.linspace(0.06, 0.94, 40):
        strands.draw(_between(first, second, share)[: round(90 * (1 - ragged))], 0.6 * tone, 7)
    for share in rng.permutation(np.linspace(0, 1, locks)):
        lock = _between(first, second, share)
        across = _across(lock)
        phase = (
            t * np.linalg.norm(np.diff(lock, axis=0), axis=1).sum() / 9.5 + 2.5 * share + rng.normal(0, 0.45)
        )
        swing = wave * step(t, 0.15, 0.5)
        lock += (
            across
            * (swing * np.sin(phase) + rng.normal(0, 1.6) * t * np.sin(5 * t + rng.uniform(0, 6)))[:, None]
        )
        gleam = 1 + 0.055 * swing * np.cos(phase) + 0.1 * np.sin(9 * t + rng.uniform(0, 6))
        lock_tone = tone * rng.normal(0.95, 0.12)
        for _ in range(20):
            stray = rng.normal(0, 3) * np.sin(4 * t + rng.uniform(0, 3)) * (rng.random() < 0.05)
            strand = lock + across * (rng.normal(0, 1.3) * (1.1 - 0.6 * t) + stray)[:, None]
            end, own = round(90 * (1 - ragged * rng.random())), lock_tone * rng.normal(1, 0.13)
            for start in range(0, end - 1, 3):
                strands.draw(strand[start : min(start + 4, end)], own * gleam[start])


def plait(strands: Strands, rng: np.random.Generator, first: Points, second: Points, count: int = 13) -> None:
    """Thin braids between two guide curves."""
    comb(strands, rng, first, second, tone=0.5, locks=12)
    for share in rng.permutation(np.linspace(0, 1, count)):
        guide = _between(first, second, share)[: rng.integers(80, 91)]
        guide[:, 0] += rng.normal(0, 3) * np.linspace(0, 1, len(guide)) ** 2
        braid = spline(guide, 130)
        strands.draw(braid, 0.35, 15)
        along = np.gradient(braid, axis=0) * 0.5
        for at, (point, across) in enumerate(zip(braid, _across(braid), strict=True)):
            knot = np.array([point + across * 1.5 * (-1) ** at - along[at], point + along[at]])
            strands.draw(knot, rng.normal(1.05, 0.17), 4)


def _roots(rng: np.random.Generator, mask: Array, count: int) -> Array:
    at = rng.choice(mask.size, count, p=(mask / mask.sum(dtype=float)).ravel())
    return np.column_stack([X.ravel()[at], Y.ravel()[at]]).astype(float)


def _underlay(strands: Strands, mask: Array, tone: float) -> None:
    strands.planes[:] = mix(strands.planes, np.array([tone * 128, 255, 0]), mask[..., None])


def crop(
    strands: Strands,
    rng: np.random.Generator,
    mask: Array,
    source: tuple[float, float],
    length: float,
    mess: float = 0.15,
    fall: float = 1.0,
    density: float = 1.0,
    tuft: int = 7,
) -> None:
    """Short hair that grows away from `source`. It is shorter, and hangs, lower down the head."""
    _underlay(strands, step(blur(mask, 1.2), 0.4, 1) * min(1, density) ** 2, 0.68)
    count = round(mask.sum() / ZOOM**2 * 3.2 * density / (length * tuft))
    t = np.linspace(-0.5, 0.5, 5)[:, None]
    for root in _roots(rng, mask**2, count):
        low = float(step(root[1], 62, 112)) * fall
        away = (root - source) / (np.linalg.norm(root - source) + 1e-6)
        heading = away * (1 - low) + np.array([0.1 * np.sign(root[0]), 1]) * low + rng.normal(0, mess, 2)
        heading *= length * (1 - 0.55 * low) * rng.uniform(0.7, 1.2) / np.linalg.norm(heading)
        bend = np.array([0, 0.35 * length]) + rng.normal(0, mess * length, 2)
        tone = rng.normal(0.97, 0.13)
        for _ in range(tuft):
            strand = root + heading * t + bend * t**2 + rng.normal(0, 1.2, 2) * (0.8 - t)
            strands.draw(strand, tone * rng.normal(1, 0.14))


def curl(strands: Strands, rng: np.random.Generator, mask: Array, radius: float, tone: float = 1) -> None:
    """Curls, or with a small radius tight coils."""
    _underlay(strands, step(blur(mask, 1.5), 0.4, 0.95), 0.5 * tone)
    for root in _roots(rng, mask**2, round(mask.sum() / ZOOM**2 * 0.75 / radius**1.7)):
        turn = rng.uniform(0, 6.3) + np.linspace(0, rng.uniform(2.5, 4.6), 9)
        arc = np.column_stack([np.cos(turn), np.sin(turn) * rng.uniform(0.7, 1.2)])
        own = tone * rng.normal(0.88, 0.14)
        for _ in range(round(radius * 1.5)):
            strand = root + arc * radius * rng.uniform(0.6, 1.2)
            for start in range(0, 8, 2):
                strands.draw(
                    strand[start : start + 3], own * (1 - 0.25 * arc[start + 1, 1]) * rng.normal(1, 0.1)
                )


def dressed(front: Strands, back: Strands, gloss: float = 1, sheer: Array | float = 1) -> Array:
    """A lit head of hair as planes to store: cover, light, and the outline of head and hair together."""
    near, far = blur(front.cover, 0.2) * sheer, blur(back.cover, 0.2) * (1 - BODY)
    cover = near + far * (1 - near)
    mass = np.maximum(cover, HEAD)
    form = lit(26 * blur(mass, 12) + 5 * blur(near, 3)) ** 1.5
    ring = np.hypot(X / 0.9, Y - 128) + 45 * (blur(front.tone, 0.5) - blur(front.tone, 4))
    form += (
        gloss
        * 0.34
        * np.exp(-(((ring - 74) / 12) ** 2))
        * (blob(-40, 70, 32, 50) + 0.6 * blob(45, 72, 25, 45))
    )
    form *= 1 - 0.3 * blur(HEAD * (1 - near), 5) - 0.3 * blob(0, 255, 75, 60)
    light = (blur(front.tone, 0.2) * sheer + 0.8 * blur(back.tone, 0.2) * (1 - BODY) * (1 - near)) * form
    shadow = 0.36 * blur(np.roll(near, 7, 0), 3) * BODY * step(blur(near, 2), 0, 0.2) ** 0.2
    outline = np.maximum(BODY, np.clip(cover + BODY * (1 - cover), 0, 1))
    # Stored colour is straight: off the body, hair hides all that is under it, and the outline softens it.
    halo = (
        step(blur(cover, 1), 0, 0.02)
        * (1 - BODY)
        * (1 - step(blur(BODY, 1), 0, 0.02) * (1 - step(blur(cover, 0.5), 0, 0.2)))
    )
    tone = (light + 0.05 * blur(light, 1.5)) / (cover + 0.05 * blur(cover, 1.5) + 1e-5)
    share = np.maximum(cover, halo)
    planes = layer(1 - (1 - share) * (1 - shadow), tone * share)
    return np.concatenate([planes, shrunk(outline)[None]])
