"""`import_template`: from annotated samples to a stored template."""

from collections.abc import Callable, Mapping, Sequence
from itertools import count
from typing import Any

import numpy as np
import tomlkit

from specimen.batch.template_trial import try_out
from specimen.core.errors import InputError
from specimen.core.geometry import Box
from specimen.core.images import encode_png
from specimen.core.library import Library, check_name
from specimen.core.progress import Progress
from specimen.datasets import Dataset
from specimen.importer.blank import Side
from specimen.importer.content import ISSUER, Column, Content, describe_content
from specimen.importer.faces import faceless_side
from specimen.importer.fields import name_slots, place_fields, printable
from specimen.importer.holders import one_for_each_holder
from specimen.importer.locales import likeliest_locale
from specimen.importer.samples import Sample, card_format, choose_samples, line_up, pictured
from specimen.importer.slots import Slot, annotated_slots
from specimen.people.names import read_locale
from specimen.render.legend import print_legend
from specimen.template.catalogue import SPEC_FILE, add_template, bundled_names
from specimen.template.fonts import open_fonts
from specimen.template.legend import LONG_TEXT, SHORT_TEXT, short_box
from specimen.template.spec import Side as SideName
from specimen.template.template import Template

_HEADER = "# Imported from samples. Boxes are x, y, width and height in pixels of the artwork.\n\n"
_ONE_HOLDER = (
    "these are not two documents of different people: the samples share their photo, or most of their names, "
    "birth date and numbers. Add another person's document, so that no face or signature stays in the blank"
)
_LATER_STEPS = 12
"""The work on a side after its samples are read, counted in samples."""


def import_template(
    dataset: Dataset,
    name: str,
    library: Library,
    *,
    title: str | None = None,
    size_mm: tuple[float, float] | None = None,
    locales: Sequence[str] = (),
    only: str | None = None,
    progress: Progress | None = None,
    remark: Callable[[str], None] = lambda _: None,
) -> Template:
    """Stores a template made from the data's annotated genuine images, under `name`.

    `only` picks one design from data that holds several. `remark` hears what was left out or erased.
    No error and no remark holds a sample's value or file name.
    """
    locales = _checked(name, title, size_mm, locales)
    samples = choose_samples(dataset, only, remark)
    total, done = sum(len(pictured(its)) + _LATER_STEPS for its in samples.values()), count(1)

    def step() -> None:
        if progress:
            progress(min(next(done), total - 1), total)

    card, fonts = card_format(samples["front"], size_mm), open_fonts(library)
    sides: dict[SideName, Side] = {}
    slots: dict[SideName, dict[str, Slot]] = {}
    for side, its in samples.items():
        lined_up = line_up(its, card.size, remark, step)
        cards = one_for_each_holder(lined_up, annotated_slots(its, lined_up))
        if len(cards) < 2:
            if side == "front":
                raise InputError(_ONE_HOLDER)
            remark("the back is left out: it needs samples of at least 2 different documents")
            continue
        if repeats := len(lined_up) - len(cards):
            remark(f"left out of the {side}, as they show a holder a second time: {repeats} of the samples")
        sides[side] = faceless_side(cards, annotated_slots(its, cards), front=side == "front")
        slots[side] = name_slots(
            printable(sides[side].slots, cards, remark), [key for named in slots.values() for key in named]
        )
        for box in sides[side].unknown:
            remark(f"erased {list(box)} on the {side}, as it may be personal; mark it if it is a field")
        for _ in range(_LATER_STEPS):
            step()
    content = describe_content(*(_columns(samples, slots, kind) for kind in ("text", "mrz")))
    spec: dict[str, Any] = {
        "format_version": 1,
        "name": name,
        "title": title or name,
        "size_mm": list(card.size_mm),
        "issuer": ISSUER,
        "holder": {
            "locales": locales or [likeliest_locale(content.names, fonts)],
            "validity_years": content.validity_years,
        },
        "imported": _imported(content, sides["front"]),
        "values": _inline(content.values),
        "sides": {},
        "fields": {},
    }
    with library.staging() as folder:
        for side, built in sides.items():
            fields, plate = place_fields(built, slots[side], content, fonts, remark)
            portraits = [Box(*field["box"]) for field in fields.values() if field["kind"] == "portrait"]
            for text, box in (
                *((SHORT_TEXT, short_box(card.size, one)) for one in portraits),
                (LONG_TEXT, plate),
            ):
                print_legend(built.pixels, text, box)
                built.inpainted[box.slices] = False
            files = {"artwork": f"{side}.png", "inpainted": f"{side}-inpainted.png"}
            (folder / files["artwork"]).write_bytes(encode_png(built.pixels))
            (folder / files["inpainted"]).write_bytes(encode_png(built.inpainted.astype(np.uint8) * 255))
            spec["sides"][side] = files | {"legend": [plate.x, plate.y]}
            spec["fields"] |= {key: _inline({"side": side} | field) for key, field in fields.items()}
        (folder / SPEC_FILE).write_text(_HEADER + tomlkit.dumps(spec), "utf-8")
        try:
            try_out(add_template(folder, library, named=False), library)
        except InputError as error:
            raise InputError(
                "the samples give no usable template; check their boxes", error.problems
            ) from None
        if progress:
            progress(total, total)
        return add_template(folder, library)


def _checked(
    name: str, title: str | None, size_mm: tuple[float, float] | None, locales: Sequence[str]
) -> list[str]:
    """The locales, as they are spelt in a spec."""
    if check_name(name) in bundled_names():
        raise InputError(f"'{name}' is a bundled template; choose another name")
    if len(title or "") > 200:
        raise InputError("a title has at most 200 characters")
    if size_mm and not all(30 <= side <= 210 for side in size_mm):
        raise InputError("a document's sides are 30 to 210 mm long")
    try:
        return [read_locale(locale) for locale in locales]
    except ValueError as error:
        raise InputError(str(error)) from None


def _columns(
    samples: Mapping[SideName, Sequence[Sample]], slots: Mapping[SideName, Mapping[str, Slot]], kind: str
) -> dict[str, Column]:
    """The values of all samples, also of those that the blank does not use."""
    return {
        name: {
            sample.document: value for sample in samples[side] if (value := sample.values.get(slot.source))
        }
        for side, named in slots.items()
        for name, slot in named.items()
        if slot.kind == kind
    }


def _imported(content: Content, front: Side) -> dict[str, Any]:
    return {
        "samples": len(front.cards),
        "identifying": content.identifying,
        "shapes": _inline({name: shape.model_dump(mode="json") for name, shape in content.shapes.items()}),
    }


def _inline(table: Mapping[str, Any]) -> dict[str, Any]:
    """With its own tables on one line each, as in the bundled templates."""
    return {key: _one_line(value) for key, value in table.items()}


def _one_line(value: Any) -> Any:
    if isinstance(value, dict):
        line = tomlkit.inline_table()
        line.update(_inline(value))
        return line
    if isinstance(value, list | tuple):
        items = tomlkit.array()
        items.extend(map(_one_line, value))
        return items
    return value
