"""Brings a template that release 0.1.0 imported up to today's safeguards, in its own folder.

That release stored a `sieve` of the samples' values, against which a guessed person could be confirmed.
It also stored the blank with the long legend alone.
"""

import re
from typing import Any

from specimen.core.files import write_whole
from specimen.core.images import encode_png, read_rgb
from specimen.core.pixels import resized
from specimen.template.legend import short_box
from specimen.template.spec import Shape
from specimen.template.template import Template

_FIRST_TWO_WORDS = 0.46
"""Of the long legend's plate. They are the short legend, and drawing text is for the layers above."""


def is_outdated(spec_file: bytes) -> bool:
    return re.search(rb"\bsieve\W? *=", spec_file) is not None


def add_short_legends(template: Template) -> None:
    for field in template.spec.fields.values():
        if field.kind == "portrait":
            path = template.asset.folder / str(template.spec.sides[field.side].artwork)
            pixels, long = read_rgb(path).copy(), template.legend_box(field.side)
            words = long._replace(width=round(_FIRST_TWO_WORDS * long.width))
            short = short_box(template.size, field.box)
            pixels[short.slices] = resized(pixels[words.slices], short.size)
            write_whole(path, encode_png(pixels))


def without_sieve(spec_text: str) -> str:
    """The lengths of the samples' names are made coarse too. All else stays as it was written."""
    import tomlkit

    spec: Any = tomlkit.parse(spec_text)
    if spec.get("imported", {}).pop("sieve", None):
        for shape in spec["imported"].get("shapes", {}).values():
            exact = Shape.model_validate(shape.unwrap())
            shape["length"] = list(Shape.coarse(*exact.length, exact.words).length)
    return tomlkit.dumps(spec)
