"""A set matched on a parameter must differ in it: a curve over levels that collapsed shows nothing."""

from collections.abc import Iterator, Sequence
from itertools import combinations, islice

from specimen.batch.pipeline import Shot, shots
from specimen.core.errors import InputError, Problem
from specimen.plan.record import Record
from specimen.plan.records import Plan
from specimen.plan.splits import Unit
from specimen.plan.stages import stages_for

_TRIED = 3


class CollapsedSetError(InputError):
    """The batch can never be finished as it was asked for."""


def documents_of(plan: Plan, records: Sequence[Record]) -> Iterator[tuple[Record, Iterator[Shot]]]:
    """A unit's records with their images. Of a matched set that collapses, none is given."""
    if not ((key := plan.matched_parameter) and plan.refuses_collapse):
        return ((record, shots(plan, record)) for record in records)
    made = [(record, list(shots(plan, record))) for record in records]
    members = [own for record, own in made if _uses(plan, record, key)]
    for first, second in combinations(members, 2):
        if bool(first[0].record.attack) == bool(second[0].record.attack) and (
            why := _alike(first, second, key)
        ):
            one, other = (plan.design.matched[key][own[0].record.member] for own in (first, second))
            problem = Problem(f"{one} and {other} {why}", column=f"matched.{key}")
            raise CollapsedSetError(f"the matched set of document {records[0].number} collapses", [problem])
    return ((record, iter(own)) for record, own in made)


def sets_to_try(plan: Plan) -> Iterator[Unit]:
    return islice(plan.layout, _TRIED if plan.matched_parameter else 0)


def try_sets(plan: Plan) -> Plan:
    """Makes the first few sets, so that most such requests are refused at once."""
    for unit in sets_to_try(plan):
        documents_of(plan, plan.records(unit))
    return plan


def _uses(plan: Plan, record: Record, key: str) -> bool:
    """A bona fide document, for one, has no use for an attack's parameter."""
    attacks = [plan.assets.attacks[kind] for kind in record.attack]
    group, _, name = key.rpartition(".")
    if group == "tamper":
        return any(name in getattr(attack, "uses", ()) for attack in attacks)
    fields = plan.assets.templates[record.template].scopes
    scopes = [*stages_for(plan.request.views, attacks), *(fields[n] for n in record.holder.content.styles)]
    return any(key in scope.keys(name) for scope in scopes)


def _alike(first: Sequence[Shot], second: Sequence[Shot], key: str) -> str:
    name = key.rpartition(".")[2]
    for one, other in zip(first, second, strict=True):
        for scope, applied in one.applied.items():
            held = [f"{scope}.{name}" in shot.held_back for shot in (one, other)]
            same = applied.get(name) == other.applied[scope].get(name)
            if key in (f"{scope}.{name}", f"{scope.partition('.')[0]}.{name}") and (
                all(held) or (any(held) and same)
            ):
                return (
                    f"both become about {str(applied[name])[:20]}, to keep a legend or an attack in sight; "
                    "use milder levels, or make the card larger in the image"
                )
    if all(one.file == other.file for one, other in zip(first, second, strict=True)):
        return "give the same image; use other levels, or set the parameter that this one depends on"
    return ""
