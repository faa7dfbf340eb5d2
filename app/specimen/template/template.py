"""A loaded template."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import cv2

from specimen.core.geometry import Array, Box, Size
from specimen.core.images import read_rgb, read_rgba
from specimen.core.library import Asset
from specimen.core.pixels import scaled, three
from specimen.core.scopes import Scope
from specimen.template.artwork import draw_on, paper
from specimen.template.legend import long_box
from specimen.template.spec import FieldSpec, Side, Spec


@dataclass(frozen=True)
class Overlay:
    """What lies over the print: a pixel under it is seen as `pixel × keep + add`."""

    alpha: Array
    keep: Array
    add: Array


@dataclass(frozen=True)
class Blank:
    pixels: Array
    """The artwork, seen through the overlay."""
    overlay: Overlay | None


@dataclass(frozen=True, eq=False)
class Template:
    asset: Asset
    spec: Spec
    size: Size
    scopes: Mapping[str, Scope]
    """Each field's parameters, with this template's defaults and ranges."""
    _blanks: dict[Side, Blank] = field(default_factory=dict, repr=False)

    @property
    def name(self) -> str:
        return self.asset.name

    @property
    def dpi(self) -> float:
        return self.size[0] / self.spec.size_mm[0] * 25.4

    def fields_on(self, side: Side) -> dict[str, FieldSpec]:
        return {name: spec for name, spec in self.spec.fields.items() if spec.side == side}

    def legend_box(self, side: Side) -> Box:
        return long_box(self.size, self.spec.sides[side].legend)

    def blank(self, side: Side) -> Blank:
        if side not in self._blanks:
            files = self.spec.sides[side]
            picture, overlay = files.artwork and self.asset.folder / files.artwork, None
            pixels = read_rgb(picture).copy() if picture else paper(self.spec, side, self.size)
            draw_on(pixels, self.spec, side)
            if files.overlay:
                rgba = read_rgba(self.asset.folder / files.overlay)
                alpha = cv2.extractChannel(rgba, 3)
                add = scaled(cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB), three(alpha))
                overlay = Overlay(alpha, three(255 - alpha), add)
                pixels = cv2.add(scaled(pixels, overlay.keep), add)
            pixels.flags.writeable = False
            self._blanks[side] = Blank(pixels, overlay)
        return self._blanks[side]
