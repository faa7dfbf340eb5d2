"""Turns a request into records. Record *i* depends only on the request, its seed and *i*."""

from array import array
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import Any

from specimen.attacks.forgery import ANY, Donor, TamperParameters
from specimen.attacks.registry import NONE, Tampering
from specimen.core.distributions import Distribution
from specimen.core.errors import InputError, Problem
from specimen.core.randomness import derive
from specimen.core.scopes import Choices, Sampler, Scope
from specimen.generators.stored import Generator
from specimen.plan import rules
from specimen.plan.assets import Assets
from specimen.plan.columns import Columns
from specimen.plan.design import Design, draw
from specimen.plan.holders import Holder, Holders, Role
from specimen.plan.profile_defaults import tuned_choices
from specimen.plan.record import Record
from specimen.plan.request import Request
from specimen.plan.rows import MetadataRow
from specimen.plan.splits import Layout, Unit, identity
from specimen.plan.stages import STAGES, stages_for
from specimen.render.document import Renderer
from specimen.scenes import Scene
from specimen.template.template import Template

_DONORS_FROM_BATCH, _DONORS = 8, 40
_LEVELS_TRIED = 50
_KINDS_REMEMBERED = 2000
_DONOR_REACH = 24
"""A donor is one of the next few people, whose names and text are then still cached for their own card."""


class Plan:
    """Made by `planning.make_plan`. Methods raise InputError for a unit that cannot be made."""

    def __init__(
        self,
        request: Request,
        assets: Assets,
        columns: Columns,
        design: Design,
        layout: Layout,
        entries: Sequence[MetadataRow],
    ) -> None:
        self.request, self.assets, self.layout, self.design = request, assets, layout, design
        self.entries = entries
        self._columns = columns
        self._samplers: dict[tuple[Template | None, str, tuple[str, ...]], Sampler] = {}
        shares: dict[str, float] = {
            split: request.splits.get(split) or len(units) / self.units
            for split, units in layout.indices.items()
        }
        pinned = {
            key: {
                row[key]: u.split
                for u in (layout if entries else ())
                if key in (row := entries[u.index].given)
            }
            for key in ("portrait", "scene")
        }
        self.scenes = assets.scenes.divided(shares, pinned["scene"])
        self.renderer = Renderer(assets.fonts, assets.portraits)
        usual = {
            template: {name: Sampler(scope).draw(lambda *_: 0.5) for name, scope in template.scopes.items()}
            for template in assets.distinct_templates
        }
        portraits = assets.portraits.divided(shares, pinned["portrait"])
        self._holders = Holders(portraits, assets.fonts, request.reference_date, request.sides, usual)
        self.keys = {*design.people, *design.balance, *design.matched, *(k for e in entries for k in e.given)}
        self.matched_parameter = next((key for key in design.matched if key in columns.parameters), None)
        self.refuses_collapse = True
        """Whether a matched set whose levels come out alike ends the batch."""
        self._labels = sorted(filter(columns.is_label, self.keys))
        self._numbers = array("q", [0])
        self._proven: dict[tuple[Any, ...], Holder] = {}
        self._first: dict[Any, Unit] = {}
        for unit in layout if entries else ():
            self._first.setdefault(identity(entries[unit.index]), unit)

    @property
    def units(self) -> int:
        return sum(map(len, self.layout.indices.values()))

    @property
    def documents(self) -> int:
        """With the counterparts of a paired batch."""
        return self.number_of(self.units)

    def __iter__(self) -> Iterator[Record]:
        return (record for unit in self.layout for record in self.records(unit))

    def records(self, unit: Unit) -> list[Record]:
        """One document; or a matched set; in a paired batch, each attack with its counterpart."""
        asked = self._asked(unit)
        roles = [self._role(unit, given) for given in asked]
        seed, subject = self._person(unit)
        key = next(iter(self.design.matched), None)
        if key:
            holders = self._holders.matched(roles, key, unit.split, seed)
        else:
            holders = [self._holders.holder(roles[0], unit.split, seed)]
        records: list[Record] = []
        for member, (given, role, holder) in enumerate(zip(asked, roles, holders, strict=True)):
            own = f"{subject}-{member}" if key in self._columns.attributes else subject
            record = replace(self._record(unit, given, role, holder, own), member=member)
            both = [record]
            if self.request.paired and record.attack:
                both.insert(unit.chance(f"twin {member}") < 0.5, self._counterpart(unit, given, record))
            pair = f"{derive(unit.seed, 'pair', unit.index):016x}"[:12] if key or len(both) > 1 else ""
            records += [replace(one, pair=pair) for one in both] if pair else both
        first = self.number_of(unit.index)
        return [replace(record, number=first + place) for place, record in enumerate(records)]

    def try_out(self, unit: Unit) -> None:
        """Makes the unit's records, and remembers that its kind of document can be made."""
        record = max(self.records(unit), key=lambda one: one.attack)
        # Whether there is a lookalike depends on the holder's own face.
        settled = not (self.assets.portraits.realistic and "lookalike" in record.donors)
        if settled and self._predictable and len(self._proven) < _KINDS_REMEMBERED:
            self._proven[self._kind(unit, self._asked(unit)[0])] = record.holder

    def surely_makes(self, unit: Unit) -> bool:
        """Ten times as quick as `try_out`, for a unit that differs from a tried one only in its person."""
        try:
            given = self._asked(unit)[0]
            if (like := self._proven.get(self._kind(unit, given))) is None:
                return False
            if self.design.scene_tags:
                self._scene(unit, given)
        except InputError:
            return False
        person = {key: value for key, value in given.items() if key in self._columns.attributes}
        template = self.assets.templates[given["template"]]
        return self._holders.surely_holds(template, person, unit.split, self._person(unit)[0], like)

    def _kind(self, unit: Unit, given: Mapping[str, Any]) -> tuple[Any, ...]:
        return unit.split, *given, *(given.get(key) for key in self._impersonal)

    @cached_property
    def _impersonal(self) -> list[str]:
        """The keys that bear on more than the fields that print them."""
        return ["template", "attack", "scene", "locale", *sorted(self.keys & self._columns.parameters.keys())]

    @cached_property
    def _predictable(self) -> bool:
        """No draw of a parameter can break a rule, and a unit is one person."""
        drawn = (self.design.parameters.get(key) for key in rules.PARAMETERS)
        return not (self.design.matched or any(isinstance(choice, Distribution) for choice in drawn))

    def forgeries(self, record: Record) -> Iterator[Record]:
        """The record with each tampering that the batch has, whatever its own class."""
        for chain, field in self._tamperings:
            given = self._asked(record.unit)[record.member] | {"attack": chain, "tamper.field": field}
            if field is None:
                del given["tamper.field"]
            with suppress(InputError):  # then this document could not have had it
                yield self._record(record.unit, given, self._role(record.unit, given), record.holder, "")

    def images_in(self, unit: Unit) -> int:
        """Without the cost of making its records."""
        request, sides = self.request, 0
        for given in self._asked(unit):
            shown = self.assets.templates[given["template"]].spec.sides.keys() & request.sides
            sides += len(shown) * (1 + (request.paired and given["attack"] != NONE))
        return sides * len(request.views)

    def _counterpart(self, unit: Unit, given: Mapping[str, Any], record: Record) -> Record:
        settings, own = record.settings, self._parameters(given)
        if self.request.match_artifacts:
            settings = {name: self._sample(unit, None, STAGES[name], own) for name in settings}
        return replace(record, attack=(), donors={}, settings=settings)

    def _asked(self, unit: Unit) -> list[dict[str, Any]]:
        """What is given for each member of a unit."""
        row, person = self.entries[unit.index].given if self.entries else {}, self._same_person(unit)
        if person is not unit:
            known = self.entries[person.index].given
            row = {key: value for key, value in known.items() if key in self._columns.attributes} | row
        try:
            given = self.design.given(unit, row, person)
        except ValueError as error:
            raise InputError("a draw gave a bad value", [Problem(str(error), column="people")]) from error
        return [given | {key: level} for key, levels in self.design.matched.items() for level in levels] or [
            given
        ]

    def _same_person(self, unit: Unit) -> Unit:
        who = identity(self.entries[unit.index]) if self.entries else None
        return self._first[who] if who and self._first[who].index != unit.index else unit

    def _person(self, unit: Unit) -> tuple[int, str]:
        """The seed and the name of a unit's person."""
        seed = derive(unit.seed, "person", self._same_person(unit).index)
        named = self.entries[unit.index].given.get("subject") if self.entries else None
        return seed, named or f"{seed:016x}"[:12]

    def _role(self, unit: Unit, given: Mapping[str, Any]) -> Role:
        template = self.assets.templates[given["template"]]
        own = self._parameters(given)
        styles = {
            name: self._sample(unit, template, template.scopes[name], own)
            for name, field in template.spec.fields.items()
            if field.side in self.request.sides
        }
        return Role(template, styles, {key: v for key, v in given.items() if key in self._columns.attributes})

    def _record(
        self, unit: Unit, given: Mapping[str, Any], role: Role, holder: Holder, subject: str
    ) -> Record:
        chain = () if given["attack"] == NONE else tuple(given["attack"].split("+"))
        attacks = {kind: self.assets.attacks[kind] for kind in chain}
        own = self._parameters(given)
        settings = {
            s.name: self._sample(unit, None, s, own, chain)
            for s in stages_for(self.request.views, attacks.values())
        }
        if self.attacked and "attack" not in settings:  # so that a slice by strength has both classes
            settings["attack"] = self._sample(unit, None, STAGES["attack"], own)
        if problems := list(rules.document_problems(self.request, role.template, attacks, settings)):
            raise InputError("this document cannot be made", problems)
        seed = derive(unit.seed, "document", unit.index)
        donors: dict[str, Donor] = {}
        for kind in {attack.donor for attack in attacks.values() if isinstance(attack, Tampering)}:
            if kind == "stranger":
                donors[kind] = self._stranger(unit, role, holder, settings["tamper"])
            elif kind == "lookalike":
                other = self._holders.lookalike(holder, role, unit.split, derive(seed, kind))
                donors[kind] = Donor(f"{other.content.seed:016x}"[:12], other.content)
        labels = {key: given.get(key, "") for key in self._labels}
        scene = self._scene(unit, given) if self.request.has_scenes else None
        return Record(
            0,
            unit.split,
            seed,
            given["template"],
            subject,
            "",
            holder,
            chain,
            donors,
            scene,
            settings,
            labels,
            unit,
        )

    def _stranger(self, unit: Unit, role: Role, holder: Holder, tamper: TamperParameters) -> Donor:
        """Another person of the split, on the same template; an invented one where it has none."""
        for attempt in range(_DONORS):
            given: Mapping[str, Any] = {}
            seed = derive(holder.content.seed, "stranger", attempt)
            subject = f"{seed:016x}"[:12]
            if attempt < _DONORS_FROM_BATCH and unit.among > 1:
                step = 1 + int(unit.chance(f"donor {attempt}") * min(unit.among - 1, _DONOR_REACH))
                other = self.layout.unit(unit.split, (unit.position + step) % unit.among)
                seed, subject = self._person(other)
                given = {k: v for k, v in self._asked(other)[0].items() if k in self._columns.attributes}
            try:
                content = self._holders.holder(
                    Role(role.template, role.styles, given), unit.split, seed
                ).content
            except InputError:
                continue
            # A field that is only preferred may be the same for everyone, so the search for it ends early.
            field = tamper.prefer if tamper.field == ANY and attempt < _DONORS_FROM_BATCH else tamper.field
            if seed != holder.content.seed and (
                field not in content.values or content.values[field] != holder.content.values[field]
            ):
                return Donor(subject, content)
        raise InputError(
            "no donor", [Problem("no other person has a different value for it", column="tamper.field")]
        )

    def _scene(self, unit: Unit, given: Mapping[str, Any]) -> Scene:
        if "scene" in given:
            return self.scenes.get(given["scene"])
        wish = {
            tag: str(draw(unit, f"scene {tag}", choice)) for tag, choice in self.design.scene_tags.items()
        }
        try:
            return self.scenes.choose(wish, derive(unit.seed, "scene", unit.index), unit.split)
        except InputError as error:
            raise InputError("no such scene", [Problem(error.message, column="scene_tags")]) from error

    def _parameters(self, given: Mapping[str, Any]) -> Choices:
        return {key: value for key, value in given.items() if key in self._columns.parameters}

    def _sample(
        self, unit: Unit, template: Template | None, scope: Scope, own: Choices, chain: tuple[str, ...] = ()
    ) -> Any:
        if own and any(key.partition(".")[0] == scope.group for key in own):
            return self._sampler(template, scope, own, chain).draw(unit.quantile)
        if (key := (template, scope.name, chain)) not in self._samplers:
            self._samplers[key] = self._sampler(template, scope, {}, chain)
        return self._samplers[key].draw(unit.quantile)

    def _sampler(
        self, template: Template | None, scope: Scope, own: Choices, chain: tuple[str, ...]
    ) -> Sampler:
        asked = self.design.parameters
        tuned = tuned_choices(self.request, self.assets, scope, template, chain, {*asked, *own})
        return Sampler(scope, (tuned, asked, own))

    def levels(self, key: str) -> set[Any]:
        """The values that rows, `balance` and `matched` give it."""
        listed = (*self.design.balance.get(key, ()), *self.design.matched.get(key, ()))
        return {*listed, *(entry.given[key] for entry in self.entries if key in entry.given)}

    def possible(self, template: Template | None, scope: Scope, name: str) -> set[Any]:
        """Values that a parameter can have in this batch: the ends of its range, and some between."""
        asked = [{}, *({key: value} for key in scope.keys(name) for value in self.levels(key))]
        if any(key in (*self.design.balance, *self.design.matched) for key in scope.keys(name)):
            del asked[0]
        return {
            getattr(sampler.draw(lambda *_, u=u: u), name)
            for own in asked[:_LEVELS_TRIED]
            for sampler in (
                self._sampler(template, scope, own, chain) for chain in ((), *map(tuple, self._chains))
            )
            for u in (1e-9, 0.25, 0.5, 0.75, 1 - 1e-9)
        }

    @cached_property
    def _chains(self) -> list[list[str]]:
        return [chain.split("+") for chain in {*self.design.attacks, *self.levels("attack")} - {NONE}]

    @cached_property
    def attacked(self) -> set[str]:
        """The attack kinds that the batch asks for."""
        return {kind for chain in self._chains for kind in chain}

    @cached_property
    def _tamperings(self) -> list[tuple[str, str | None]]:
        """The tampering that each chain begins with, and each field that is named for it."""
        tampers = {kind for kind in self.attacked if isinstance(self.assets.attacks[kind], Tampering)}
        chains = {"+".join(kind for kind in chain if kind in tampers) for chain in self._chains} - {""}
        named = self.levels("tamper.field")
        open_too = not named or any("tamper.field" not in entry.given for entry in self.entries)
        return list(product(sorted(chains), [*sorted(named), *[None] * open_too]))

    @property
    def generators(self) -> list[Generator]:
        attacks = (self.assets.attacks[kind] for kind in sorted(self.attacked))
        return [attack for attack in attacks if isinstance(attack, Generator)]

    @property
    def needs_torch(self) -> bool:
        blends = self.possible(None, STAGES["mobile"], "blend") if "mobile" in self.request.views else ()
        profile = self.assets.profile.profile.parameters if self.assets.profile else {}
        asked = (profile | self.design.parameters).get("mobile.blend")
        # A rare choice lies between the quantiles that `possible` looks at.
        return bool(self.generators) or "deep" in blends or (bool(blends) and isinstance(asked, Distribution))

    def number_of(self, index: int) -> int:
        """How many documents come before a unit. If paired, they must be counted, which is done once."""
        if not self.request.paired:
            return index * self.design.members
        while len(self._numbers) <= index:
            asked = self._asked(self.layout.numbered(len(self._numbers) - 1))
            self._numbers.append(self._numbers[-1] + sum(1 + (given["attack"] != NONE) for given in asked))
        return self._numbers[index]
