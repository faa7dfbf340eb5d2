"""What makes a well-formed spec wrong."""

import re
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path

from PIL import Image

from specimen.core.errors import Problem, hint
from specimen.core.geometry import Box, Size
from specimen.template import legend
from specimen.template.artwork import line_of, texts_on
from specimen.template.spec import (
    DATES,
    PERSON_ATTRIBUTES,
    PLACEHOLDER,
    DateField,
    GhostField,
    Lettering,
    LineField,
    MrzField,
    PortraitField,
    Side,
    Spec,
    TextField,
)

MIN_DPI, _USUAL_DPI = 150, 300
MAX_PIXELS = 25_000_000


def artwork_size(spec: Spec, folder: Path, problems: list[Problem]) -> Size | None:
    """The size that all of a template's pictures share; without any, that of its millimetres."""
    if not any(files.pictures for files in spec.sides.values()):
        width, height = (round(mm / 25.4 * (spec.dpi or _USUAL_DPI)) for mm in spec.size_mm)
        return width, height
    if spec.dpi:
        problems.append(Problem("follows from the pictures and size_mm; leave it out", column="dpi"))
    sizes: dict[str, Size] = {}
    for side, files in spec.sides.items():
        for role, name in files.pictures.items():
            key = f"sides.{side}.{role}"
            if (folder / name).is_symlink() or not (folder / name).is_file():
                problems.append(Problem(f"{name} is not a plain file in the template's folder", column=key))
                continue
            try:
                with Image.open(folder / name) as image:
                    sizes[key] = image.size
                    if role == "overlay" and not image.has_transparency_data:
                        problems.append(Problem("has no transparency, so it would hide all", column=key))
            except (OSError, Image.DecompressionBombError):
                problems.append(Problem(f"{name} cannot be read as an image", column=key))
    size = next(iter(sizes.values()), None)
    for key, other in sizes.items():
        if size and other != size:
            problems.append(Problem(f"is {other[0]}×{other[1]}, not {size[0]}×{size[1]}", column=key))
    return size


def layout_problems(spec: Spec, size: Size) -> Iterator[Problem]:
    yield from _scale_problems(spec, size)
    card = Box(0, 0, *size)
    for name, field in spec.fields.items():
        key, box = f"fields.{name}", field.box
        if field.side not in spec.sides:
            yield Problem(f"there is no [sides.{field.side}]", column=f"{key}.side")
        if min(box.size) < 10:
            yield Problem("is x, y, width and height; make it at least 10×10", column=f"{key}.box")
        elif card.intersection(box) != box:
            yield Problem(f"reaches outside the {size[0]}×{size[1]} artwork", column=f"{key}.box")
        if isinstance(field, LineField) and not box.y + 5 <= (field.baseline or box.bottom) <= box.bottom:
            yield Problem(f"must lie between {box.y + 5} and {box.bottom}", column=f"{key}.baseline")
        least = round(legend.MIN_PORTRAIT_WIDTH * size[1])
        if isinstance(field, PortraitField) and min(box.size) < least:
            yield Problem(f"must be at least {least} px each way, to bear its legend", column=f"{key}.box")
    for (first, a), (second, b) in combinations(spec.fields.items(), 2):
        if a.side == b.side and not a.box.intersection(b.box).empty:
            yield Problem(f"overlaps the box of {first}", column=f"fields.{second}.box")
    inside = card.padded(-round(legend.MARGIN * size[1]))
    for side, files in spec.sides.items():
        plate, key = legend.long_box(size, files.legend), f"sides.{side}.legend"
        described = f"the legend ({plate.width}×{plate.height} px at {plate.x}, {plate.y})"
        if inside.intersection(plate) != plate:
            yield Problem(f"{described} must be at least {inside.x} px inside the card", column=key)
        for name, field in spec.fields.items():
            if field.side == side and not plate.intersection(field.box).empty:
                yield Problem(f"{described} covers {name}; move one of them", column=key)
        yield from _lettering_problems(spec, side, card, plate)


def _lettering_problems(spec: Spec, side: Side, card: Box, plate: Box) -> Iterator[Problem]:
    files = spec.sides[side]
    if files.artwork and files.background:
        yield Problem("would be hidden by the artwork; leave one out", column=f"sides.{side}.background")
    wanted: list[tuple[str, str, Lettering]] = [
        (f"sides.{side}.texts.{place}", one.text, one) for place, one in enumerate(files.texts)
    ]
    own = {name: field for name, field in spec.fields.items() if field.side == side}
    wanted += [(f"fields.{name}.caption", f.caption, spec.captions) for name, f in own.items() if f.caption]
    for key, text, style in wanted:
        try:
            line_of(text, style)
        except ValueError as error:
            reason = str(error).partition("; add one")[0]
            yield Problem(f"{reason} (captions and fixed texts use the bundled fonts)", column=key)
            return
    taken = {f"the box of {name}": field.box for name, field in own.items()} | {"the legend": plate}
    for placed in texts_on(spec, side):
        box = placed.text.box
        if box.empty or card.intersection(box) != box:
            yield Problem(f"must lie inside the {card.width}×{card.height} card", column=placed.key)
        elif placed.text.text:
            if other := next((name for name, its in taken.items() if not its.intersection(box).empty), None):
                yield Problem(f"runs into {other}; move one of them", column=placed.key)
            taken[placed.key] = box


def _scale_problems(spec: Spec, size: Size) -> Iterator[Problem]:
    across, down = (pixels / mm * 25.4 for pixels, mm in zip(size, spec.size_mm, strict=True))
    if abs(across / down - 1) > 0.02:
        yield Problem(f"has other proportions than the {size[0]}×{size[1]} artwork", column="size_mm")
    elif round(across) < MIN_DPI:
        yield Problem(f"gives {across:.0f} dpi; the artwork needs at least {MIN_DPI}", column="size_mm")
    if size[0] * size[1] > MAX_PIXELS:
        yield Problem(f"the artwork has more than {MAX_PIXELS:,} pixels", column="sides")
    if size[0] < (legend.MIN_LONG_WIDTH + 2 * legend.MARGIN) * size[1]:
        yield Problem("is too narrow for the legend", column="size_mm")


def content_problems(spec: Spec) -> Iterator[Problem]:
    if "front" not in spec.sides:
        yield Problem("a template needs [sides.front]", column="sides")
    if spec.holder.ages[0] > spec.holder.ages[1]:
        yield Problem("takes the lowest age first", column="holder.ages")
    for name in spec.values.keys() & set(PERSON_ATTRIBUTES):
        yield Problem("every person has this already; a request sets it", column=f"values.{name}")
    known = {*PERSON_ATTRIBUTES, *spec.values}
    portraits = [field.box for field in spec.fields.values() if isinstance(field, PortraitField)]
    for name, field in spec.fields.items():
        key = f"fields.{name}"
        if isinstance(field, TextField):
            for used in PLACEHOLDER.findall(field.value) if field.value is not None else [name]:
                if used not in known:
                    yield Problem(
                        f"prints '{used}', which is not in [values]; {hint(used, known)}", column=key
                    )
        elif isinstance(field, DateField):
            if (field.source or name) not in {*DATES, *spec.values}:
                yield Problem(f"needs a source: {', '.join(DATES)} or a date in [values]", column=key)
            if not re.search("YY|MM|DD", field.format):
                yield Problem("has none of DD, MM, MMM, YY and YYYY", column=f"{key}.format")
        elif isinstance(field, MrzField) and "document_number" not in spec.values:
            yield Problem("needs document_number in [values]", column=key)
        elif isinstance(field, GhostField) and not any(field.box.width < box.width for box in portraits):
            yield Problem("a ghost needs a portrait that is wider than itself", column=key)
