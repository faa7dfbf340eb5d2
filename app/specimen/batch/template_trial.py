"""Shows and tries out templates."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np

from specimen.batch.interface import images_of
from specimen.core.errors import InputError, Problem
from specimen.core.geometry import Array
from specimen.core.library import Library
from specimen.people.names import read_locale
from specimen.plan.reference import describe
from specimen.plan.request import Request
from specimen.plan.resolve import make_plan
from specimen.template.catalogue import SPEC_FILE, add_template, open_template, template_names
from specimen.template.fonts import open_fonts
from specimen.template.template import Template

_BOX, _INK = (0, 110, 255), (255, 0, 140)


def find_template(name_or_path: str, library: Library) -> Template:
    path = Path(name_or_path)
    folder = path.parent if path.name == SPEC_FILE else path
    if name_or_path not in template_names(library) and folder.is_dir():
        return add_template(folder, library, named=False)
    return open_template(name_or_path, library)


def summary(template: Template) -> dict[str, Any]:
    spec = template.spec
    return {
        "name": template.name,
        "version": template.asset.version,
        "title": spec.title,
        "size": list(template.size),
        "size_mm": list(spec.size_mm),
        "dpi": round(template.dpi),
        "sides": list(spec.sides),
        "fields": {
            name: {"kind": f.kind, "side": f.side, "box": list(f.box)} for name, f in spec.fields.items()
        },
    }


def details(template: Template) -> dict[str, Any]:
    return summary(template) | {
        "parameters": {scope.name: describe(scope) for scope in template.scopes.values()}
    }


def try_out(template: Template, library: Library) -> None:
    """Finds the faults that show only in use: unknown fonts and locales, and values that do not fit."""
    fonts, problems = open_fonts(library), []
    for locale in template.spec.holder.locales:
        try:
            if read_locale(locale) != locale:
                raise ValueError(f"write '{locale}' as '{read_locale(locale)}'")
        except ValueError as error:
            problems.append(Problem(str(error), column="holder.locales"))
    for name, scope in template.scopes.items():
        if font := scope.parameters.get("font"):
            for family in [font.default] if isinstance(font.default, str) else font.default.extremes():  # type: ignore[union-attr]
                try:
                    fonts.family(str(family))
                except ValueError as error:
                    problems.append(Problem(str(error), column=f"fields.{name}.font"))
    if problems:
        raise InputError(f"the template {template.name} has faults", problems)
    try:
        list(images_of(make_plan(_sample(template, 24), library)))
    except InputError as error:
        first = {problem.column: problem for problem in reversed(error.problems)}
        raise InputError(
            f"the template {template.name} has faults: {error.message}", list(first.values())
        ) from error


def with_boxes(template: Template, library: Library) -> Array:
    """A sample of each side, with each field's box in blue and its ink's in pink."""
    sides = []
    for image in images_of(make_plan(_sample(template, 1), library)):
        pixels, scale = image.pixels, template.size[1] / 1500
        for name, field in image.annotation["fields"].items():
            box = template.spec.fields[name].box
            cv2.polylines(pixels, [np.array(field["quad"], np.int32)], True, _INK, 1)
            cv2.rectangle(pixels, box, _BOX, 2)
            (width, height), _ = cv2.getTextSize(name, cv2.FONT_HERSHEY_SIMPLEX, scale, 1)
            cv2.rectangle(pixels, (box.right - width - 6, box.y, width + 6, height + 6), _BOX, cv2.FILLED)
            corner = box.right - width - 3, box.y + height + 1
            cv2.putText(
                pixels, name, corner, cv2.FONT_HERSHEY_SIMPLEX, scale, (255, 255, 255), 1, cv2.LINE_AA
            )
        sides.append(cv2.copyMakeBorder(pixels, 10, 10, 10, 10, cv2.BORDER_CONSTANT, value=(58, 60, 66)))
    return np.vstack(sides)


def _sample(template: Template, count: int) -> Request:
    return Request(templates=[template.asset.reference], count=count, sides=list(template.spec.sides))
