"""Settings that nothing in a batch would use. They are refused, since whoever set one expects an effect."""

from collections.abc import Iterator, Mapping
from typing import Any

from specimen.attacks.registry import Tampering
from specimen.capture.phone import DECIDED_BY_PHOTO
from specimen.capture.views import VIEWS
from specimen.core.errors import Problem
from specimen.core.scopes import Scope
from specimen.plan.records import Plan
from specimen.plan.request import Request
from specimen.plan.stages import STAGES, stages_for
from specimen.scenes.photos import PhotoScenes
from specimen.template.template import Template

IDLE = "would have no effect"
_Scopes = list[tuple[Template | None, Scope]]


def idle_settings(plan: Plan, parameters: Mapping[str, Any]) -> Iterator[Problem]:
    """`parameters` are all that can be set."""
    for key, why in (*_idle_parameters(plan, parameters), *_idle_keys(plan)):
        yield Problem(IDLE + why, column=key)


def _idle_keys(plan: Plan) -> Iterator[tuple[str, str]]:
    request, design = plan.request, plan.design

    def changed(key: str) -> bool:
        return bool(getattr(request, key) != Request.model_fields[key].default)

    if not request.has_scenes:
        yield from ((key, " without the mobile view") for key in ("scenes", "scene_tags") if changed(key))
        yield from [("scene", " without the mobile view")] * ("scene" in design.people)
    if request.paired and not plan.attacked:
        yield "paired", " without attacks"
    in_rows = set.intersection(*(set(entry.given) for entry in plan.entries)) if plan.entries else set()
    for column, key in (("attack", "attacks"), ("scene", "scene_tags")):
        if changed(key) and column in (*in_rows, *design.balance, *design.matched, *design.people):
            yield key, f": {'every row' if column in in_rows else 'another key'} sets the {column}"
    for key in sorted(in_rows & {*design.people, *design.parameters}):
        yield key, ": every row sets it"


def _idle_parameters(plan: Plan, parameters: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    attacks = [plan.assets.attacks[kind] for kind in plan.attacked]
    scopes: _Scopes = [(None, scope) for scope in stages_for(plan.request.views, attacks)]
    for template in plan.assets.distinct_templates:
        scopes += [(template, template.scopes[n]) for s in plan.request.sides for n in template.fields_on(s)]
    for key in sorted({*plan.design.parameters, *plan.keys} & parameters.keys()):
        name = key.rpartition(".")[2]
        reasons = [_why(plan, template, scope, name) for template, scope in scopes if key in scope.keys(name)]
        if all(reasons):
            yield key, reasons[0] if reasons else ": the batch has no such view, side or attack"


def _why(plan: Plan, template: Template | None, scope: Scope, name: str) -> str:
    """Why a parameter is idle in a scope that takes part; nothing if it is not."""
    attacks = plan.assets.attacks
    if scope.name == "tamper":
        users = {kind for kind, a in attacks.items() if isinstance(a, Tampering) and name in a.uses}
        return "" if users & plan.attacked else f" without the attack {' or '.join(sorted(users))}"
    photos = plan.scenes.photos.values() if isinstance(plan.scenes, PhotoScenes) else ()
    if scope.name == "mobile" and name in DECIDED_BY_PHOTO and photos and all(p.slot for p in photos):
        return ": a scene that holds a document decides it"
    if (scope.name, name) == ("scan", "mrz_sharpness"):
        fields = (f for t in plan.assets.distinct_templates for f in t.spec.fields.values())
        shown = any(field.kind == "mrz" and field.side in plan.request.sides for field in fields)
        return "" if shown else ": no side here has a machine-readable zone"
    near = [scope, *(view.scope for view in VIEWS.values() if view.file is scope), STAGES["attack"]]
    for other, idle in getattr(scope.type, "IDLE_WHILE", {}).get(name, {}).items():
        if owner := next((one for one in near if other in one.parameters), None):
            values = plan.possible(template, owner, other)
            if all(idle(value) if callable(idle) else value == idle for value in values):
                return f" while {owner.name}.{other} is {str(min(values))[:20]}"
    return ""
