"""Draws one side of a document."""

import dataclasses
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial
from threading import Lock
from typing import Any

from cachetools import LRUCache, cached

from specimen.core.geometry import Array, Box, frame
from specimen.people.portraits import Portraits
from specimen.render.fields import FIELD_KINDS
from specimen.render.layer import Layer, clipped, paint
from specimen.render.legend import Legend, print_legend
from specimen.render.portrait import draw_portrait
from specimen.render.text import draw_text
from specimen.template import legend
from specimen.template.fonts import Fonts
from specimen.template.spec import FieldSpec, LineField, Side
from specimen.template.template import Template

INK_MARGIN = 3
"""Pixels between a field's ink and its quad."""
_TEXT_BYTES = 32 * 2**20
FACES = tuple(name for name, kind in FIELD_KINDS.items() if kind.draw is None)


@dataclass(frozen=True)
class Content:
    """All that differs between two documents of one template."""

    values: Mapping[str, str]
    """By field: the text as printed, a portrait's id, or the name that is signed."""
    styles: Mapping[str, Any]
    """By field: its parameters."""
    seed: int
    """Decides the handwriting and the barcode."""


@dataclass(frozen=True)
class Printed:
    """One field on the card."""

    kind: str
    value: str
    layer: Layer
    style: Any

    @property
    def box(self) -> Box:
        return self.layer.box if self.kind in FACES else self.layer.box.padded(INK_MARGIN)


@dataclass(frozen=True)
class Document:
    """One side of a flat card, at its artwork's size. Stages before capture change `pixels` in place."""

    template: Template
    side: Side
    pixels: Array
    fields: Mapping[str, Printed]
    legends: tuple[Legend, ...] = ()
    """The long one first."""


@dataclass(frozen=True, eq=False)
class Renderer:
    """What drawing needs besides a template."""

    fonts: Fonts
    portraits: Portraits
    _ahead: dict[tuple[Template, Side, int], dict[str, Layer]] = dataclasses.field(default_factory=dict)

    def render(self, template: Template, side: Side, content: Content) -> Document:
        """The side without its legends, which `with_legends` adds after tampering and wear."""
        layers = self._ahead.pop((template, side, id(content)), None)
        layers = layers or self._layers(template, side, [content])[0]
        blank = template.blank(side)
        pixels, fields = blank.pixels.copy(), {}
        card = frame(pixels)
        for name, field in template.fields_on(side).items():
            layer = clipped(layers[name], card)
            fields[name] = Printed(field.kind, content.values[name], layer, content.styles[name])
            paint(pixels, layer, blank.overlay)
        return Document(template, side, pixels, fields)

    @contextmanager
    def expecting(self, template: Template, side: Side, contents: Sequence[Content]) -> Iterator[None]:
        """Draws these documents' fields now, for `render` to use within the block.

        Each pass over a card's pixels empties the processor's caches, so small work costs half as much when
        it is done for many cards in a row.
        """
        keys = [(template, side, id(content)) for content in contents]
        self._ahead.update(zip(keys, self._layers(template, side, contents), strict=True))
        try:
            yield
        finally:
            for key in keys:
                self._ahead.pop(key, None)

    def _layers(self, template: Template, side: Side, contents: Sequence[Content]) -> list[dict[str, Layer]]:
        drawn: list[dict[str, Layer]] = [{} for _ in contents]
        face = cache(partial(self.face, template))
        for name, field in template.fields_on(side).items():
            for layers, content in zip(drawn, contents, strict=True):
                value, style = content.values[name], content.styles[name]
                if field.kind in FACES:
                    layers[name] = draw_portrait(face(value), field.box, style)
                elif field.kind == "text":
                    layers[name] = _text_layer(template, name, value, style, self.fonts)
                else:
                    layers[name] = self.draw(field, value, style, content.seed)
        return drawn

    def face(self, template: Template, portrait: str) -> Array:
        box = next(field.box for field in template.spec.fields.values() if field.kind == "portrait")
        return self.portraits.image(portrait, box.size)

    def draw(self, field: FieldSpec, value: str, style: Any, seed: int) -> Layer:
        """Any field but a face."""
        draw = FIELD_KINDS[field.kind].draw
        assert draw
        return draw(value, field, style, self.fonts, seed)


@cached(LRUCache[Any, Layer](_TEXT_BYTES, lambda layer: 1000 + 2 * math.prod(layer.box.size)), lock=Lock())
def _text_layer(template: Template, name: str, value: str, style: Any, fonts: Fonts) -> Layer:
    """Names, places and sexes come again and again."""
    field = template.spec.fields[name]
    assert isinstance(field, LineField)
    layer = draw_text(value, field, style, fonts)
    assert layer.coverage is not None
    layer.coverage.flags.writeable = False
    return layer


def with_legends(document: Document) -> Document:
    size = document.template.size
    plates = [(legend.LONG_TEXT, document.template.legend_box(document.side))]
    for field in document.fields.values():
        if field.kind in FACES and legend.serves_as_portrait(size, field.box):
            plates.append((legend.SHORT_TEXT, legend.short_box(size, field.box)))
    # The long legend goes on last, in case a portrait was moved against it.
    printed = [print_legend(document.pixels, text, box) for text, box in reversed(plates)]
    return replace(document, legends=tuple(reversed(printed)))
