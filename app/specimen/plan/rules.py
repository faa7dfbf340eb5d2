"""Requests that are well formed, but would not give what they ask for."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from specimen.attacks.forgery import ANY
from specimen.attacks.registry import Attack, Presentation
from specimen.capture.phone import MAX_PIXELS
from specimen.core.errors import Problem, hint
from specimen.generators.stored import Generator
from specimen.plan.request import Request
from specimen.template.spec import LineField
from specimen.template.template import Template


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
        for side in sides:
            fields = template.fields_on(side).values()
            lines = sum(isinstance(field, LineField) for field in fields)
            has = {
                "text": lines > (attack.donor is None),
                "portrait": any(f.kind == "portrait" for f in fields),
                "fields": bool(fields),
            }
            if not has[attack.needs]:
                yield Problem(
                    f"{kind} would leave the {side} of {template.name} untouched, yet labelled an attack; "
                    "leave that side out",
                    column="attack",
                )
        wanted = settings["tamper"].field if "tamper" in settings else ANY
        printed = [n for n, f in template.spec.fields.items() if isinstance(f, LineField) and f.side in sides]
        if attack.needs == "text" and wanted not in (ANY, *printed):
            yield Problem(
                f"{template.name} has no such text here; {hint(wanted, printed)}", column="tamper.field"
            )
    if (mobile := settings.get("mobile")) and mobile.width * mobile.height > MAX_PIXELS:
        yield Problem(
            f"{mobile.width}×{mobile.height} is more than {MAX_PIXELS:,} pixels", column="mobile.width"
        )


def _generator_problems(
    generator: Generator, template: Template, sides: Collection[str]
) -> Iterator[Problem]:
    name, index = generator.asset.name, generator.index
    if index.private:
        yield Problem(f"{name} can reproduce private samples, so no batch can use it", column="attack")
    elif index.design and any((template.name, side) != index.design for side in sides):
        yield Problem(f"{name} draws only the {index.design[1]} of {index.design[0]}", column="attack")
