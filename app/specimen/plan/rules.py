"""Requests that are well formed, but would not give what they ask for."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from specimen.attacks.forgery import ANY
from specimen.attacks.registry import Attack, Presentation
from specimen.capture.image_file import STANDARD
from specimen.capture.phone import DECIDED_BY_PHOTO, MAX_PIXELS
from specimen.core.errors import Problem, hint
from specimen.core.scopes import targets
from specimen.generators.stored import Generator
from specimen.plan.request import Request
from specimen.plan.stages import stages_for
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
                    f"ask only for --view {' or '.join(attack.views)}",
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


def idle_settings(
    request: Request,
    keys: Collection[str],
    templates: Collection[Template],
    attacks: Collection[Attack],
    replaces: bool,
) -> Iterator[Problem]:
    """Settings that nothing in the batch would use. `replaces` tells whether every scene holds a document."""
    drawn = [
        t.scopes[name] for t in templates for name, f in t.spec.fields.items() if f.side in request.sides
    ]
    used = targets([*drawn, *stages_for(request.views, attacks)])
    for key in keys:
        scope, _, name = key.rpartition(".")
        if key not in used:
            yield Problem("would have no effect: the batch has no such view, side or attack", column=key)
        elif scope == "mobile" and replaces and name in DECIDED_BY_PHOTO:
            yield Problem("would have no effect: a scene that holds a document decides it", column=key)
        elif scope.startswith("file") and name != "format":
            png = request.parameters.get(f"{scope}.format") == "png"
            if png or (name == "quality" and request.parameters.get(f"{scope}.tables", STANDARD) != STANDARD):
                yield Problem(f"would have no effect beside {'PNG' if png else 'given tables'}", column=key)
    if not request.has_scenes:
        for key in ("scenes", "scene_tags"):
            if getattr(request, key) != Request.model_fields[key].default:
                yield Problem("would have no effect without the mobile view", column=key)
    if request.paired and not attacks:
        yield Problem("would have no effect without attacks", column="paired")
    if not any(
        side in template.spec.sides for template in templates for side in request.sides[1:] or request.sides
    ):
        yield Problem(f"no template here has a {request.sides[-1]}", column="sides")
