"""Requests that are well formed, but would not give what they ask for."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from specimen.attacks.forgery import ANY
from specimen.attacks.registry import Attack, Presentation, Tampering
from specimen.capture.phone import MAX_PIXELS
from specimen.core.errors import Problem, hint
from specimen.generators.stored import Generator
from specimen.plan.request import Request
from specimen.template.spec import LineField, Side
from specimen.template.template import Template

PARAMETERS = ("mobile.width", "mobile.height", "tamper.field")
"""Those that the rules look at."""


def document_problems(
    request: Request, template: Template, attacks: Mapping[str, Attack], settings: Mapping[str, Any]
) -> Iterator[Problem]:
    """`attacks` is one document's chain."""
    sides = [side for side in request.sides if side in template.spec.sides]
    if not sides:
        yield Problem(f"{template.name} has no {request.sides[0]}", column="sides")
    for kind, attack in attacks.items():
        if isinstance(attack, Generator):
            yield from _generator_problems(attack, template, sides)
            continue
        if isinstance(attack, Presentation):
            if wrong := [view for view in request.views if view not in attack.views]:
                yield Problem(
                    f"{kind} has no {wrong[0]} view, and every class must get the same views; "
                    f"ask only for the view {' or '.join(attack.views)}",
                    column="attack",
                )
            continue
        if not any(tampers(attack, template, side, request, ANY) for side in sides):
            yield Problem(
                f"{kind} would leave the {' and '.join(sides)} of {template.name} untouched, "
                "yet labelled an attack; ask for a side that it can change",
                column="attack",
            )
        open_sides = set(sides).intersection(request.tampered_sides or sides)
        wanted = settings["tamper"].field if "tamper" in settings else ANY
        printed = [
            n for n, f in template.spec.fields.items() if isinstance(f, LineField) and f.side in open_sides
        ]
        if attack.needs == "text" and wanted not in (ANY, *printed):
            yield Problem(
                f"{template.name} has no such text here; {hint(wanted, printed)}", column="tamper.field"
            )
    if (mobile := settings.get("mobile")) and mobile.width * mobile.height > MAX_PIXELS:
        yield Problem(
            f"{mobile.width}×{mobile.height} is more than {MAX_PIXELS:,} pixels", column="mobile.width"
        )


def tampers(attack: Tampering, template: Template, side: Side, request: Request, wanted: str) -> bool:
    """Whether the attack changes this side. `wanted` is the parameter tamper.field."""
    fields = template.fields_on(side)
    lines = [name for name, field in fields.items() if isinstance(field, LineField)]
    has = {
        "text": len(lines) > (attack.donor is None) and wanted in (ANY, *lines),
        "portrait": any(field.kind == "portrait" for field in fields.values()),
        "fields": bool(fields),
    }
    return has[attack.needs] and side in (request.tampered_sides or request.sides)


def _generator_problems(
    generator: Generator, template: Template, sides: Collection[str]
) -> Iterator[Problem]:
    name, index = generator.asset.name, generator.index
    if index.private:
        yield Problem(f"{name} can reproduce private samples, so no batch can use it", column="attack")
    elif index.design and any((template.name, side) != index.design for side in sides):
        yield Problem(f"{name} draws only the {index.design[1]} of {index.design[0]}", column="attack")
