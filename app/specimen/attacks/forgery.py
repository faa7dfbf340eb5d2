"""A forger's tools, and the record of what they changed."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import cv2
import numpy as np

from specimen.core.geometry import Array, Box, frame
from specimen.core.parameters import custom, hex_colour, integer, number, option, rgb
from specimen.core.pixels import blend, blur
from specimen.render.document import Content, Document, Printed, Renderer
from specimen.render.layer import Layer, clipped, paint
from specimen.template.fonts import bundled_fonts
from specimen.template.parameters import OWN_ADVANCES, TextParameters, font_name

ANY, SAME = "any", "same"


def _ink(text: str) -> str:
    return SAME if text.lower() == SAME else hex_colour(text)


@dataclass(frozen=True)
class AttackParameters:
    strength: float = number(0.5, 0, 1, "", "How plain an attack's traces are: 1 is crude, 0 subtle")


@dataclass(frozen=True)
class TamperParameters:
    field: str = custom(ANY, ("surname", "birth_date"), str.lower, "The text field to change, or `any`")
    prefer: str = custom(
        ANY, ("surname", "birth_date"), str.lower, "With `any`, the field to change where the side allows it"
    )
    font: str = custom(ANY, ("Noto Serif", "Roboto Mono"), font_name, "The forger's font, or `any` other")
    weight: int = integer(0, 0, 900, "", "Its weight; 0 is the field's own")
    slant: str = option(SAME, (SAME, "upright", "italic"), "Its slant")
    size: float = number(1, 0.6, 1.4, "×", "Its size before any error, against the field's")
    width: float = number(1, 0.6, 1.4, "×", "Stretches its letters")
    stroke: float = number(0, -0.5, 2, "px", "Added to each side of its stems")
    softness: float = number(0, -2.5, 2.5, "px", "Added to the field's blur")
    ink: str = custom(SAME, ("#000000", "#606060"), _ink, "Its colour before any error, or `same`")
    tone: float = number(0, -80, 80, "levels", "Lightens the ink, or a cut-out, before any error")
    offset_x: float = number(0, -16, 16, "px", "Moves what the forger puts in right, before any error")
    offset_y: float = number(0, -16, 16, "px", "Moves it down, before any error")
    cut_shift: float = number(0, 0, 12, "px", "How far a cut runs into the top and left of its text")
    size_error: float = number(0.22, 0, 0.5, "", "Greatest error of font size, at full strength")
    position_error: float = number(6, 0, 12, "px", "Greatest error of position, at full strength")
    tone_error: float = number(30, 0, 80, "levels", "Greatest error of ink or paper tone, at full strength")
    same_field: float = number(0.95, 0, 1, "", "How often `crop-replace` takes the donor's same field")
    morph: float = number(0.5, 0.1, 0.9, "", "The donor's share of a `portrait-morph`")


@dataclass(frozen=True)
class Change:
    attack: str
    field: str
    box: Box
    """No pixel outside it was touched."""
    before: str
    after: str
    details: dict[str, Any]


@dataclass(frozen=True)
class Donor:
    """Another person's document of the same template and split."""

    subject: str
    content: Content


@dataclass
class Forgery:
    """One attack on one side of a document, as it goes on."""

    attack: str
    document: Document
    renderer: Renderer
    donor: Donor | None
    settings: TamperParameters
    strength: float
    rng: np.random.Generator
    changes: list[Change] = field(default_factory=list)

    def error(self, greatest: float) -> float:
        """A signed error that grows with strength, and is never quite nothing."""
        share = 1.2 * self.rng.random() - 0.6
        return greatest * (0.08 + 0.92 * self.strength) * (share + math.copysign(0.4, share))

    def erase(self, name: str) -> Box:
        """Removes a field's ink, and tells where it worked.

        Subtle work redraws most of the artwork; middling work fills the strokes in from around them; crude
        work wipes the whole box.
        """
        pixels, layer = self.document.pixels, self.document.fields[name].layer
        region = layer.box.padded(4).intersection(frame(pixels))
        if layer.box.empty:
            return layer.box
        hole: Array = np.zeros((region.height, region.width), np.uint8)
        hole[layer.box.within(region).slices] = 255 if layer.coverage is None else layer.coverage
        side = 3 + 2 * round(max(0, self.strength - 0.5) * 24)
        hole = cv2.dilate(cv2.compare(hole, np.zeros_like(hole), cv2.CMP_GT), np.ones((side, side), np.uint8))
        hole[[0, -1]] = hole[:, [0, -1]] = 0
        area = pixels[region.slices]
        filled = inpaint(area, hole)
        if (guessed := 0.15 + 1.7 * self.strength) < 1:
            blank = self.document.template.blank(self.document.side).pixels
            filled = cv2.addWeighted(filled, guessed, blank[region.slices], 1 - guessed, 0)
        cv2.copyTo(filled, hole, area)
        return region

    def imitate(self, style: TextParameters, font: str) -> TextParameters:
        """The typography of someone who matches a field by eye."""
        asked = self.settings
        shift, scale = self.error(asked.tone_error), asked.size * (1 + self.error(asked.size_error))
        levels = [max(0, level + asked.tone) for level in rgb(style.ink if asked.ink == SAME else asked.ink)]
        if asked.font.lower() != ANY:  # a font that is named is set as it comes
            font, style = asked.font, replace(style, width=1, spacing=0, stroke=0)
        return replace(
            self.misplaced(style),
            font=font,
            advances=OWN_ADVANCES,
            weight=asked.weight or style.weight,
            slant=style.slant if asked.slant == SAME else asked.slant,
            size=round(style.size * scale, 2),
            width=round(style.width * asked.width, 3),
            stroke=round(style.stroke + asked.stroke, 3),
            softness=round(max(0, style.softness + asked.softness), 3),
            ink="#{:02x}{:02x}{:02x}".format(*(min(255, abs(round(level + shift))) for level in levels)),
        )

    def displacement(self) -> tuple[float, float]:
        asked = self.settings
        dx, dy = self.error(asked.position_error), 0.6 * self.error(asked.position_error)
        return asked.offset_x + dx, asked.offset_y + dy

    def misplaced(self, style: Any) -> Any:
        dx, dy = self.displacement()
        return replace(style, offset_x=round(style.offset_x + dx, 2), offset_y=round(style.offset_y + dy, 2))

    def other_font(self, font: str) -> str:
        """Any other family; a subtle forger finds one of the same kind."""
        kinds = ("humanist", "grotesque", "condensed", "serif", "mono")
        kind = self.renderer.fonts.family(font).kind
        if self.rng.random() > 2 * self.strength - 0.3:
            kinds = (kind,) if kind in kinds else ("mono",)  # type: ignore[assignment]
        names = [f.name for f in bundled_fonts().of_kind(*kinds) if f.name.lower() != font.lower()]
        return names[self.rng.integers(len(names))]

    def print(self, name: str, value: str, layer: Layer, style: Any, erased: Box, **details: Any) -> None:
        """Prints a new value. Only the subtlest work gets it under the overlay."""
        overlay = self.document.template.blank(self.document.side).overlay
        paint(self.document.pixels, layer, overlay if self.strength < 0.2 else None)
        self.note(name, value, layer, style, erased, **details)

    def paste(self, patch: Array, box: Box) -> None:
        """Sticks a cut-out on, a little off in tone; subtle work feathers its edge."""
        seen = box.intersection(frame(self.document.pixels))
        tone = self.settings.tone + self.error(self.settings.tone_error) * 0.6
        patch = cv2.convertScaleAbs(patch, alpha=1 + tone / 220)
        edge = np.zeros(patch.shape[:2], np.uint8)
        edge[1:-1, 1:-1] = 255
        part = seen.within(box).slices
        blend(self.document.pixels[seen.slices], patch[part], blur(edge, 0.9 * (1 - self.strength))[part])

    def note(self, name: str, value: str, layer: Layer, style: Any, touched: Box, **details: Any) -> None:
        card, before = frame(self.document.pixels), self.document.fields[name]
        layer = clipped(layer, card)
        box = (layer.box if touched.empty else touched.union(layer.box)).intersection(card)
        if self.donor:
            details["donor"] = self.donor.subject
        self.changes.append(Change(self.attack, name, box, before.value, value, details))
        after = Printed(before.kind, value, layer, style)
        self.document = replace(self.document, fields={**self.document.fields, name: after})


def inpaint(pixels: Array, hole: Array) -> Array:
    """Fills a hole from its surroundings, coarse to fine. It costs a tenth of OpenCV's marching methods."""
    known = cv2.cvtColor(pixels, cv2.COLOR_RGB2RGBA)
    known = cv2.bitwise_and(known, known, mask=cv2.bitwise_not(hole)).astype(np.float32)
    # Each level holds colour × weight and weight; a finer level outweighs a coarser one where it has any.
    levels = [cv2.pyrDown(known)]
    while min(levels[-1].shape[:2]) > 1:
        levels.append(cv2.pyrDown(levels[-1]))
    total = levels.pop()
    for level in reversed(levels):
        total = cv2.scaleAdd(cv2.resize(total, level.shape[1::-1]), 0.03, level)
    colour = cv2.convertScaleAbs(total[..., :3] * (255 / np.maximum(total[..., 3:], 1e-30)))
    return cv2.resize(colour, frame(pixels).size)
