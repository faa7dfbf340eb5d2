"""Compares a line of text in a sample with the same line as the renderer sets it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np
from scipy.optimize import approx_fprime, least_squares

from specimen.core.geometry import Array, Box, frame
from specimen.core.parameters import Parameter, rgb
from specimen.core.pixels import grey
from specimen.render.document import Renderer
from specimen.render.layer import clipped
from specimen.template.glyphs import base_letter
from specimen.template.parameters import (
    OWN_ADVANCES,
    WIDEST_ADVANCE,
    TextParameters,
    advances_text,
    read_advances,
)
from specimen.template.spec import FieldSpec
from specimen.template.template import Blank
from specimen.tuning.choices import hex_of
from specimen.tuning.fits.flat_field import Developed

STEPS = {
    "size": 0.25,
    "width": 0.004,
    "spacing": 0.04,
    "stroke": 0.06,
    "offset_x": 0.2,
    "offset_y": 0.2,
    "softness": 0.08,
}
"""A change in each that moves the ink by a small part of a pixel."""
_ADVANCE_STEP = 0.006
_STIFFNESS = 1.0
"""What an advance of one em costs, in crops' worth of ink. It settles what spacing could explain as well."""
_REMEMBERED = 24
_MARGIN = 6
LUMA = np.array([0.299, 0.587, 0.114])


class Crop:
    """One value in one sample. Ink of level k changes the blank by coverage × (k × keep + under)."""

    def __init__(self, value: str, box: Box, sample: Developed, blank: Blank) -> None:
        self.value, self.seen = value, sample.seen
        self.window = box.padded(_MARGIN).intersection(frame(blank.pixels))
        area = self.window.slices
        paper = blank.pixels[area].astype(np.float32)
        keep, add = (blank.overlay.keep[area] / 255, blank.overlay.add[area]) if blank.overlay else (1, 0)
        self.keep, self.under = np.full_like(paper, keep), add - paper
        self.change = sample.pixels[area] - sample.seen(paper)
        self.grey_keep, self.grey_under, change = grey(self.keep), grey(self.under), grey(self.change)
        # What the light's estimate missed here shows in the paper, which is most of the crop.
        self.grey_change = change - np.median(change[np.abs(change) <= np.percentile(np.abs(change), 60)])
        marked = box.padded(2).intersection(self.window)
        ink = np.abs(self.grey_change[marked.within(self.window).slices])
        self.edges = _edges(ink, marked.x, marked.y)
        self.drawn: dict[TextParameters, Array] = {}
        self.characters = frozenset(map(base_letter, value))

    @property
    def shows_ink(self) -> bool:
        return bool(np.abs(self.grey_change).max() > 25)


@dataclass(frozen=True)
class Match:
    style: TextParameters
    miss: float
    """The share of the ink's energy that the style leaves unexplained."""


@dataclass(frozen=True)
class Lines:
    """One field in several samples."""

    crops: Sequence[Crop]
    field: FieldSpec
    free: Mapping[str, Parameter]
    """The parameters that may change, with their ranges."""
    renderer: Renderer

    def first(self, count: int) -> "Lines":
        return replace(self, crops=self.crops[:count])

    def placed(self, style: TextParameters, by_spacing: float) -> TextParameters:
        """A style with the samples' place, height and length; a share of the length comes from spacing."""
        if self.field.kind == "mrz":  # its grid decides all three
            return style
        theirs = np.array([crop.edges for crop in self.crops])
        gaps = np.mean([len(crop.value) for crop in self.crops]) - 1
        share = by_spacing if gaps >= 1 and "spacing" in self.free else 0
        for _ in range(2):
            ours = np.array([self._edges(crop, style) for crop in self.crops])
            wanted, got = ((edges[:, 1] - edges[:, 0]).sum(axis=0) for edges in (theirs, ours))
            taller = wanted[1] / got[1]
            longer = wanted[0] / (got[0] * taller) - 1
            style = self._within(
                style,
                size=style.size * taller,
                width=style.width * (1 + (1 - share) * longer),
                spacing=(style.spacing + share * longer * got[0] / len(ours) / max(gaps, 1)) * taller,
            )
        dx, dy = (theirs - [self._edges(crop, style) for crop in self.crops]).mean(axis=(0, 1))
        return self._within(style, offset_x=style.offset_x + dx, offset_y=style.offset_y + dy)

    def roughly(self, style: TextParameters) -> Match:
        """Judged out of focus, so that a pixel's misplacement does not count."""
        misses = self._misses(style)[1]
        energy = sum(np.square(cv2.blur(crop.grey_change, (3, 3))).sum() for crop in self.crops)
        return Match(style, float(sum(np.square(cv2.blur(miss, (3, 3))).sum() for miss in misses) / energy))

    def refined(self, style: TextParameters, rounds: int, characters: Sequence[str] = ()) -> Match:
        """By least squares. The `characters` get advances of their own."""
        several = any(len(crop.value) > 1 for crop in self.crops)
        names = [name for name in STEPS if name in self.free and (several or name != "spacing")]
        advances = read_advances(style.advances)
        steps = np.array([*(STEPS[name] for name in names), *(_ADVANCE_STEP for _ in characters)])
        ends = [
            *(self.free[n].extremes for n in names),
            *((-WIDEST_ADVANCE, WIDEST_ADVANCE) for _ in characters),
        ]
        low, high = np.array(ends, float).reshape(-1, 2).T
        now = [*(getattr(style, name) for name in names), *(advances.get(char, 0) for char in characters)]
        start = np.clip(now, low + steps / 9, high - steps / 9)
        # Only pixels near ink can change, and they are a third of all.
        near = [cv2.dilate(self._coverage(crop, style), np.ones((7, 7))) > 0 for crop in self.crops]
        energy = sum(np.square(crop.grey_change).sum() for crop in self.crops)
        stiffness = np.sqrt(_STIFFNESS * energy / len(self.crops))

        def styled(by: Array) -> TextParameters:
            values = (start + by * steps).tolist()
            own = advances | dict(zip(characters, values[len(names) :], strict=True))
            return replace(style, **dict(zip(names, values, strict=False)), advances=advances_text(own))

        def misses(by: Array) -> Array:
            pixels = [miss[mask] for miss, mask in zip(self._misses(styled(by))[1], near, strict=True)]
            return np.concatenate([*pixels, stiffness * (start + by * steps)[len(names) :]])

        by = np.zeros(len(steps))
        if len(steps) and any(mask.any() for mask in near):
            by = least_squares(
                misses,
                by,
                lambda by: approx_fprime(by, misses, np.where(start + (by + 1) * steps > high, -1, 1)),
                ((low - start) / steps, (high - start) / steps),
                x_scale=12,
                max_nfev=rounds,
                ftol=3e-3,
            ).x
        return Match(styled(by), float(sum(np.square(m).sum() for m in self._misses(styled(by))[1]) / energy))

    def toned(self, style: TextParameters, ink: str | None = None) -> TextParameters:
        """With the samples' ink, unless it is given, and the weight and crispness of their strokes.

        Least squares hedges over a font that is only similar, with pale and blurred letters. So these three
        are matched by sums that do not depend on where each stroke lies.
        """
        names = [name for name in ("stroke", "softness") if name in self.free]
        wanted = _texture([crop.grey_change for crop in self.crops])

        def styled(values: Array) -> TextParameters:
            return replace(style, **dict(zip(names, values[1:].tolist(), strict=True)))

        def misses(values: Array) -> Array:
            level, own = 255 * values[0] if ink is None else LUMA @ rgb(ink), styled(values)
            changes = [self._coverage(c, own) * (level * c.grey_keep + c.grey_under) for c in self.crops]
            return _texture(changes) / wanted - 1

        low, high = np.array([(0, 1), *(self.free[name].extremes for name in names)], float).T
        start = np.clip(
            [self._misses(style)[0] / 255, *(getattr(style, n) for n in names)], low + 0.01, high - 0.01
        )
        found = least_squares(
            misses,
            start,
            lambda values: approx_fprime(values, misses, 0.03),
            (low, high),
            max_nfev=10,
            xtol=0.01,
        ).x
        return replace(styled(found), ink=ink or self.ink(styled(found), 255 * found[0]))

    def ink(self, style: TextParameters, level: float | None = None) -> str:
        """Its brightness from the strokes; its hue from their surroundings too, where JPEG spreads it."""
        product, energy = np.zeros(3), np.zeros(3)
        for crop in self.crops:
            coverage = self._coverage(crop, style)[..., None]
            unit, rest = (
                cv2.GaussianBlur(values, (0, 0), 2.5)
                for values in (coverage * crop.keep, crop.change - coverage * crop.under)
            )
            product += (unit * rest).sum(axis=(0, 1))
            energy += (unit * unit).sum(axis=(0, 1))
        colour = product / np.maximum(energy, 1e-6)
        return hex_of(colour - colour @ LUMA + (self._misses(style)[0] if level is None else level))

    def _coverage(self, crop: Crop, style: TextParameters) -> Array:
        if style.advances != OWN_ADVANCES:  # so that another character's advance does not redraw this value
            style = replace(
                style, advances=" ".join(p for p in style.advances.split() if p[0] in crop.characters)
            )
        if style not in crop.drawn:
            if len(crop.drawn) > _REMEMBERED:
                crop.drawn.clear()
            crop.drawn[style] = self._drawn(crop, style)
        return crop.drawn[style]

    def _drawn(self, crop: Crop, style: TextParameters) -> Array:
        layer = clipped(self.renderer.draw(self.field, crop.value, style, 0), crop.window)
        coverage = np.zeros(crop.grey_change.shape, np.float32)
        if layer.coverage is not None and not layer.box.empty:
            coverage[layer.box.within(crop.window).slices] = layer.coverage * np.float32(1 / 255)
        return crop.seen(coverage)

    def _edges(self, crop: Crop, style: TextParameters) -> Array:
        layer = self.renderer.draw(self.field, crop.value, style, 0)
        if layer.coverage is None or layer.box.empty:
            return crop.edges
        spread = crop.seen(np.pad(layer.coverage.astype(np.float32), 3))
        return _edges(spread, layer.box.x - 3, layer.box.y - 3)

    def _misses(self, style: TextParameters) -> tuple[float, list[Array]]:
        """The best level of ink, and what is left in each crop with it."""
        coverages = [self._coverage(crop, style) for crop in self.crops]
        units = [cover * crop.grey_keep for cover, crop in zip(coverages, self.crops, strict=True)]
        rests = [c.grey_change - cover * c.grey_under for cover, c in zip(coverages, self.crops, strict=True)]
        product = sum(map(np.vdot, units, rests))
        level = min(max(float(product / (sum(map(np.vdot, units, units)) + 1e-6)), 0), 255)
        return level, [rest - level * unit for unit, rest in zip(units, rests, strict=True)]

    def _within(self, style: TextParameters, **wanted: float) -> TextParameters:
        allowed: dict[str, Any] = {
            name: float(min(max(value, self.free[name].low), self.free[name].high))
            for name, value in wanted.items()
            if name in self.free
        }
        return replace(style, **allowed)


def _edges(ink: Array, x: int, y: int) -> Array:
    """The top left and the bottom right of nearly all the ink, whose own top left is at (x, y)."""
    solid = np.clip(ink - 0.3 * ink.max(), 1e-6, 0.3 * ink.max() + 1e-6)
    ends = []
    for axis, outside in ((0, 0.01), (1, 0.05)):
        sums = np.concatenate([[0], solid.sum(axis=axis).cumsum()])
        ends.append(np.interp(sums[-1] * np.array([outside, 1 - outside]), sums, np.arange(len(sums))))
    return np.transpose(ends) + np.array([x, y])


def _texture(changes: Sequence[Array]) -> Array:
    """How much ink there is, how dark, and how steep its edges are."""
    sums = np.full(4, 1e-6)
    for change in changes:
        ink = np.maximum(np.abs(change) - 12, 0)  # less is paper
        slope = np.square(np.diff(ink, axis=0)).sum() + np.square(np.diff(ink, axis=1)).sum()
        sums += ink.sum(), np.square(ink).sum(), (ink**3).sum(), slope
    return sums ** (1, 1 / 2, 1 / 3, 1 / 2)
