"""What all documents show on one side of a template."""

from functools import lru_cache

from specimen.core.alignment import Design
from specimen.template.spec import Side
from specimen.template.template import Template


@lru_cache(8)
def artwork_of(template: Template, side: Side) -> Design:
    boxes = [*(field.box for field in template.fields_on(side).values()), template.legend_box(side)]
    return Design(template.blank(side).pixels, (box.padded(3) for box in boxes))
