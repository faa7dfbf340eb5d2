"""Checks a request whole, before anything is written, and resolves it."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any

from specimen.attacks.registry import NONE
from specimen.core.errors import InputError, Problem
from specimen.core.library import Library
from specimen.core.tables import Table, table_of
from specimen.plan import rules
from specimen.plan.assets import at_hand, open_assets
from specimen.plan.columns import Columns
from specimen.plan.design import Design
from specimen.plan.idle import idle_settings
from specimen.plan.profile import open_profiles
from specimen.plan.profile_defaults import profile_problems, with_mix
from specimen.plan.record import Record
from specimen.plan.records import Plan
from specimen.plan.request import DEFAULT_COUNT, MAX_COUNT, Request
from specimen.plan.rows import MetadataRow, Rows, Tick, read_rows
from specimen.plan.splits import Layout, Unit, drawn_layout, row_layout

TRIED = 3000
"""Drawn units that are made in advance in each split, where the request can ask for the impossible."""
_TRIED_WHEN_PLAIN = 24
_COUNTED, _COUNTED_IN_A_STEP = 16, 8
"""Units whose counterparts are counted between two ticks, and in the time that making one record takes."""
_ENOUGH_PROBLEMS = 10_000


def make_plan(
    request: Request,
    library: Library,
    table: Table | None = None,
    *,
    check: bool = True,
    tries: int = TRIED,
    tick: Tick = lambda _: None,
) -> Plan:
    """`table` stands for the request's rows. A request that was resolved before needs no `check`.

    The long part of the check makes records: each row's, or `tries` drawn ones. With 0 it is left out.
    """
    if request.encoding or request.sheet:
        raise InputError("encoding and sheet say how to read a metadata file; give one, or leave them out")
    if request.rows:
        table = table_of(enumerate(request.rows, 1), "rows")
    stored = open_profiles(request.profile, library) if request.profile else None
    if stored and stored.profile.template and "templates" not in request.model_fields_set:
        request = request.model_copy(update={"templates": [at_hand(stored.profile.template, library)]})
    count = request.count or (len(table.rows) if table else DEFAULT_COUNT)
    request = with_mix(request, stored.profile if stored else None, count)
    assets = open_assets(request, library, _templates_named(request, table), stored)
    columns = Columns(assets, request.reference_date)
    problems = list(profile_problems(request, assets, columns))
    design = Design(request, assets, columns, problems)
    if problems:
        raise InputError("the request has faults", problems)
    rows = read_rows(table, columns, request.date_order, tick) if table else Rows([], {}, [])
    problems += rows.problems
    if table and not rows.entries:
        raise InputError(f"{table.name} has faults", problems)
    entries, layout = _layout(request, design, rows.entries, problems)
    plan = Plan(request, assets, columns, design, layout, entries)
    if check:
        problems += idle_settings(plan, columns.parameters)
        problems += _unsuited(plan)
        problems += _empty(plan)
    if check and tries:
        problems += islice(_impossible(plan, rows, tries, tick), _ENOUGH_PROBLEMS)
    if problems:
        ordered = sorted(dict.fromkeys(problems), key=lambda problem: problem.row or 0)
        raise InputError(f"{table.name if table else 'the request'} has faults; nothing was written", ordered)
    for index in range(0, plan.units, _COUNTED) if check and tries and request.paired else ():
        tick(_COUNTED * design.members // _COUNTED_IN_A_STEP)
        plan.number_of(index)
    return plan


def checked_records(plan: Plan, unit: Unit) -> list[Record]:
    """Of a plan that was made with no tries: an error names the row."""
    try:
        return plan.records(unit)
    except InputError as error:
        raise InputError("the request has faults", list(_located(error, plan, unit, {}))) from error


def resolved(plan: Plan) -> dict[str, Any]:
    """The request as JSON, with every default, clean rows, and each asset at its version."""
    request, assets, design = plan.request, plan.assets, plan.design
    content = request.model_dump(mode="json", exclude={"rows"}, exclude_none=True)
    references = [assets.templates[name].asset.reference for name in request.templates]
    weights = request.templates
    content["templates"] = (
        dict(zip(references, weights.values(), strict=True)) if isinstance(weights, dict) else references
    )
    for part, levels in (("balance", design.balance), ("matched", design.matched)):
        if "template" in levels:
            content[part] = dict(zip(levels, content[part].values(), strict=True)) | {
                "template": levels["template"]
            }
    content |= {
        "count": plan.units * design.members,
        "portraits": assets.portraits.reference,
        "scenes": assets.scenes.reference,
        "fonts": list(assets.fonts.references),
        "textures": [reference for name, reference in assets.textures.items() if name in plan.attacked],
        "generators": [generator.asset.reference for generator in plan.generators],
    }
    if assets.profile:
        content["profile"] = (
            assets.profile.references if assets.profile.under else assets.profile.asset.reference
        )
    if plan.entries:
        content["rows"] = [entry.as_json() for entry in plan.entries]
    return content


def _templates_named(request: Request, table: Table | None) -> list[str]:
    names = [row.cells["template"] for row in table.rows if "template" in row.cells] if table else []
    names += [str(name) for part in (request.balance, request.matched) for name in part.get("template", ())]
    return sorted({name.lower() for name in names})[:200]


def _layout(
    request: Request, design: Design, entries: list[MetadataRow], problems: list[Problem]
) -> tuple[list[MetadataRow], Layout]:
    members = design.members
    step = members * (1 if entries else design.cells)
    if step > MAX_COUNT:
        raise InputError(f"balance and matched give more than {MAX_COUNT:,} combinations")
    count = request.count or len(entries) * members or -(-DEFAULT_COUNT // step) * step
    if count % step:
        nearest = " or ".join(str(n) for n in (count // step * step, (count // step + 1) * step) if n)
        raise InputError(
            f"a count of {count} cannot be balanced or matched in rounds of {step}; use {nearest}"
        )
    if not entries:
        layout = drawn_layout(count // members, design.cells, request.splits, request.seed)
        for key in ("portrait", "scene", "subject"):
            if key in (*design.people, *design.balance, *design.matched) and (
                key == "subject" or len(layout.indices) > 1
            ):
                problems.append(
                    Problem("can be set only by rows here, so that no two splits share one", column=key)
                )
        return [], layout
    if count > len(entries) * members:
        raise InputError(f"the rows give {len(entries) * members} documents, not {count}; leave count out")
    entries = entries[: count // members]
    for key in {key for entry in entries for key in entry.given} & {*design.balance, *design.matched}:
        problems.append(Problem("is both a column and balanced or matched; remove one", column=key))
    layout = row_layout(entries, request.splits, request.seed, problems)
    for split, indices in layout.indices.items():
        if len(indices) % design.cells:
            uneven = (
                f"the {split} split's {len(indices)} rows do not divide among {design.cells} combinations"
            )
            problems.append(Problem(uneven, column="balance"))
    return entries, layout


def _empty(plan: Plan) -> Iterator[Problem]:
    design, in_rows = plan.design, {key for entry in plan.entries for key in entry.given}
    yield from design.empty_shares(plan.units, {*in_rows, *design.balance, *design.matched})
    for split, weight in plan.request.splits.items() if "splits" in plan.request.model_fields_set else ():
        if weight and split not in plan.layout.indices and "split" not in in_rows:
            yield Problem(f"{split} would get no document; ask for more documents or people", column="splits")


def _unsuited(plan: Plan) -> Iterator[Problem]:
    sides = plan.request.sides
    if not any(side in t.spec.sides for t in plan.assets.distinct_templates for side in sides[1:] or sides):
        yield Problem(f"no template here has a {sides[-1]}", column="sides")
    # A rare attack may not be among the units that are tried.
    for chain in plan.design.attacks.keys() - {NONE}:
        kinds = {kind: plan.assets.attacks[kind] for kind in chain.split("+")}
        for name in plan.request.templates if "template" not in plan.keys else ():
            yield from rules.document_problems(plan.request, plan.assets.templates[name], kinds, {})


def _impossible(plan: Plan, rows: Rows, tries: int, tick: Tick) -> Iterator[Problem]:
    """Makes records, though no pictures, to find those that cannot be made."""
    for unit in _to_try(plan, tries):
        tick(plan.design.members)
        try:
            if unit.position < _TRIED_WHEN_PLAIN or not plan.surely_makes(unit):
                plan.try_out(unit)
        except InputError as error:
            yield from _located(error, plan, unit, rows.headers)


def _located(error: InputError, plan: Plan, unit: Unit, headers: Mapping[str, str]) -> Iterator[Problem]:
    entry = plan.entries[unit.index] if plan.entries else None
    for problem in error.problems or [Problem(error.message)]:
        column = problem.column
        if entry is None or (column in ("attack", "sides", "mobile.width") and column not in entry.given):
            yield problem
        else:
            yield replace(problem, row=entry.number, column=headers.get(column or "", column))


def _to_try(plan: Plan, tries: int) -> Iterator[Unit]:
    request = plan.request
    if plan.entries:
        yield from plan.layout
        return
    plain = not (plan.keys or request.scene_tags or plan.assets.portraits.realistic)
    for split, indices in plan.layout.indices.items():
        for position in range(min(len(indices), tries, _TRIED_WHEN_PLAIN if plain else tries)):
            yield plan.layout.unit(split, position)
