"""Brings one sample into a template's frame."""

from dataclasses import dataclass, field, replace
from functools import lru_cache

from specimen.core.errors import InputError
from specimen.core.geometry import Array, between, frame, project
from specimen.core.images import read_rgb
from specimen.datasets import Item, Region
from specimen.template.spec import Side
from specimen.template.template import Template
from specimen.tuning.importing.alignment import Reference, clockwise, is_whole, rectify, snapped
from specimen.tuning.importing.naming import bare, gathered
from specimen.tuning.importing.samples import side_of


@dataclass(frozen=True)
class Aligned:
    pixels: Array = field(repr=False)
    """At the template's size."""
    homography: Array
    """From the sample's pixels to the template's."""
    regions: dict[str, Region]
    """By the template's field names, in its frame."""
    side: Side
    exact: bool
    """Whether `pixels` are the sample's own, cut out without resampling."""


def align_sample(
    template: Template, item: Item, side: Side | None = None, *, pixels: Array | None = None
) -> Aligned:
    """`pixels` saves reading the item's file. Without annotated corners, the whole image is the card.

    Where the artwork cannot be matched, the corners are taken as they are.
    """
    side = side or side_of(item)
    if side not in template.spec.sides:
        raise InputError(f"a sample shows the {side}, which the template {template.name} does not have")
    pixels = read_rgb(item.path) if pixels is None else pixels
    notes, reference = item.notes(), _reference(template, side)
    corners = frame(pixels).quad if notes.document_quad is None else clockwise(notes.document_quad)
    found = reference.locate(pixels, corners)
    homography = snapped(between(corners, reference.card.quad) if found is None else found, reference.card)
    marked = {bare(name): region for name, region in gathered(notes.fields).items()}
    regions = {
        name: replace(region, quad=project(homography, region.quad))
        for name, spec in template.fields_on(side).items()
        if (region := marked.get(bare(spec.annotated_as or ("mrz" if spec.kind == "mrz" else name))))
    }
    return Aligned(
        rectify(pixels, homography, template.size), homography, regions, side, is_whole(homography)
    )


@lru_cache(8)
def _reference(template: Template, side: Side) -> Reference:
    boxes = [spec.box for spec in template.fields_on(side).values()]
    return Reference(template.blank(side).pixels, [*boxes, template.legend_box(side)])
