"""Compares a line of text in a sample with the same line as the renderer sets it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np
from scipy.optimize import approx_fprime, least_squares

from specimen.core.geometry import Array, Box, frame
from specimen.core.parameters import Parameter
from specimen.core.pixels import grey
from specimen.render.document import Press
from specimen.render.layer import clipped
from specimen.template.parameters import TextParameters
from specimen.template.spec import FieldSpec
from specimen.template.template import Blank
from specimen.tuning.choices import hex_of
from specimen.tuning.fitting.developing import Developed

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
_MARGIN = 6
_LUMA = np.array([0.299, 0.587, 0.114])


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
        self.moments = _moments(
            np.abs(self.grey_change[box.padded(2).intersection(self.window).within(self.window).slices])
        )
        self.moments[:2] += box.padded(2).intersection(self.window)[:2]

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
    press: Press

    def first(self, count: int) -> "Lines":
        return replace(self, crops=self.crops[:count])

    def placed(self, style: TextParameters, by_spacing: float) -> TextParameters:
        """A style with the samples' place, height and length; a share of the length comes from spacing."""
        if self.field.kind == "mrz":  # its grid decides all three
            return style
        theirs = np.mean([crop.moments for crop in self.crops], axis=0)
        gaps = np.mean([len(crop.value) for crop in self.crops]) - 1
        for step in ("size", "size", "place"):
            ours = np.mean([self._moments(crop, style) for crop in self.crops], axis=0)
            if step == "place":
                dx, dy = theirs[:2] - ours[:2]
                return self._within(style, offset_x=style.offset_x + dx, offset_y=style.offset_y + dy)
            taller = theirs[3] / ours[3]
            longer = theirs[2] / (ours[2] * taller) - 1
            share = by_spacing if gaps >= 1 and "spacing" in self.free else 0
            pitch = ours[2] * taller * 12**0.5 / (gaps + 1)
            style = self._within(
                style,
                size=style.size * taller,
                width=style.width * (1 + (1 - share) * longer),
                spacing=style.spacing * taller + share * longer * pitch,
            )
        raise AssertionError

    def roughly(self, style: TextParameters) -> Match:
        """Judged out of focus, so that a pixel's misplacement does not count."""
        misses = self._misses(style)[1]
        energy = sum(np.square(cv2.blur(crop.grey_change, (3, 3))).sum() for crop in self.crops)
        return Match(style, float(sum(np.square(cv2.blur(miss, (3, 3))).sum() for miss in misses) / energy))

    def refined(self, style: TextParameters, rounds: int) -> Match:
        several = any(len(crop.value) > 1 for crop in self.crops)
        names = [name for name in STEPS if name in self.free and (several or name != "spacing")]
        steps = np.array([STEPS[name] for name in names])
        low, high = np.array([self.free[name].extremes for name in names], float).reshape(-1, 2).T

        def styled(values: Array) -> TextParameters:
            return replace(style, **dict(zip(names, values.tolist(), strict=True)))

        def misses(values: Array) -> Array:
            return np.concatenate([miss.ravel() for miss in self._misses(styled(values))[1]])

        values = np.clip([getattr(style, name) for name in names], low + steps / 9, high - steps / 9)
        missed = misses(values)
        # Only pixels near ink can change, and they are a third of all.
        near = np.concatenate(
            [cv2.dilate(self._coverage(c, style), np.ones((7, 7))).ravel() > 0 for c in self.crops]
        )
        if names and near.sum() > len(names):
            start = values

            def moved(by: Array) -> Array:
                return misses(start + by * steps)[near]

            found = least_squares(
                moved,
                np.zeros(len(names)),
                lambda by: approx_fprime(by, moved, 1.0),
                ((low - start) / steps, (high - start) / steps),
                x_scale=8,
                max_nfev=rounds,
                ftol=2e-3,
            )
            values = start + found.x * steps
            missed = misses(values)
        energy = sum(np.square(crop.grey_change).sum() for crop in self.crops)
        return Match(styled(values), float(np.square(missed).sum() / energy))

    def ink(self, style: TextParameters) -> str:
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
        return hex_of(colour - colour @ _LUMA + self._misses(style)[0])

    def _coverage(self, crop: Crop, style: TextParameters) -> Array:
        layer = clipped(self.press.draw(self.field, crop.value, style, 0), crop.window)
        coverage = np.zeros(crop.grey_change.shape, np.float32)
        if layer.coverage is not None and not layer.box.empty:
            coverage[layer.box.within(crop.window).slices] = layer.coverage * np.float32(1 / 255)
        return crop.seen(coverage)

    def _moments(self, crop: Crop, style: TextParameters) -> Array:
        layer = self.press.draw(self.field, crop.value, style, 0)
        if layer.coverage is None or layer.box.empty:
            return crop.moments
        spread = crop.seen(np.pad(layer.coverage.astype(np.float32), _MARGIN))
        return _moments(spread) + np.array([layer.box.x - _MARGIN, layer.box.y - _MARGIN, 0, 0])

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


def _moments(ink: Array) -> Array:
    """The middle of the ink, and its spread across and down. What is faint is taken for paper."""
    found = cv2.moments(np.maximum(ink - 0.3 * ink.max(), 0) + np.float32(1e-6))
    sums = np.array([found[key] for key in ("m10", "m01", "mu20", "mu02")]) / found["m00"]
    return np.concatenate([sums[:2], np.sqrt(sums[2:] + 0.1)])
