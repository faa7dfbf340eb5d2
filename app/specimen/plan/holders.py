"""Finds people whose values a template can print."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from typing import Any

from specimen.core.errors import InputError, Problem
from specimen.core.randomness import derive
from specimen.people.person import AttributeConflict, Population, invent, life_of
from specimen.people.portraits import Portrait, Portraits
from specimen.people.shapes import invent_shaped
from specimen.people.values import template_values
from specimen.render.document import Content
from specimen.render.fields import FIELD_KINDS
from specimen.render.text import Room, fit, line_of
from specimen.template.fonts import Fonts
from specimen.template.spec import DATES, FieldSpec, LineField, Side
from specimen.template.template import Template

_TRIES = 30
_FOLLOWS = {
    "sex": ("given_names", "surname"),
    "age": ("birth_date", "height", "weight", "issue_date", "expiry_date"),
    "birth_date": ("age", "height", "weight", "issue_date", "expiry_date"),
    "locale": ("surname", "given_names", "birth_place"),
    "portrait": ("sex", "age", "group", "eye_colour", "given_names", "surname", "height", "weight", *DATES),
    "issue_date": ("expiry_date",),
}
"""What a matched set cannot hold fixed. It comes from the same seed, so it changes only as it must."""
_SHOWN_BY_FACE = ("sex", "age", "birth_date", "group", "eye_colour")


@dataclass(frozen=True)
class Holder:
    attributes: dict[str, Any]
    portrait: Portrait
    content: Content


@dataclass(frozen=True)
class Role:
    """What is asked of one document's holder."""

    template: Template
    styles: Mapping[str, Any]
    given: Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Holders:
    """Methods raise InputError, whose problems name attributes as their columns."""

    portraits: Portraits
    fonts: Fonts
    today: date
    sides: Sequence[Side]
    usual_styles: Mapping[Template, Mapping[str, Any]]

    def holder(self, role: Role, split: str, seed: int) -> Holder:
        spec = role.template.spec
        among = Population(spec.holder, self.portraits, split, self.today)
        fields = {name: field for name, field in spec.fields.items() if field.side in self.sides}
        retries: Counter[str] = Counter()
        for _ in range(_TRIES):
            try:
                if spec.imported:
                    person = invent_shaped(role.given, among, seed, retries, spec.imported)
                else:
                    person = invent(role.given, among, seed, retries)
                attributes = person.attributes | template_values(spec, person.attributes, seed, retries)
            except AttributeConflict as error:
                raise InputError("no such person", [Problem(str(error), column=error.attribute)]) from error
            problems: dict[str, Problem] = {}
            values, again = {}, set()
            for name, field in fields.items():
                try:
                    values[name] = self._printable(name, field, role, attributes)
                except ValueError as error:
                    used = FIELD_KINDS[field.kind].sources(name, field)
                    blamed = [key for key in used if key in str(error)] or used
                    column = next((key for key in blamed if key in role.given), name)
                    problems.setdefault(column, Problem(str(error), column=column))
                    again |= set(used) - role.given.keys()
            if not problems:
                return Holder(attributes, person.portrait, Content(values, role.styles, seed))
            if not again:
                break
            retries.update(again)
        raise InputError("a value cannot be printed", list(problems.values()))

    def surely_holds(
        self, template: Template, given: Mapping[str, Any], split: str, seed: int, like: Holder
    ) -> bool:
        """A quick look at only what `given` can spoil. `like` was given the same attributes."""
        spec, attributes = template.spec, {**like.attributes, **given}
        try:
            life_of(given, Population(spec.holder, self.portraits, split, self.today), seed)
            for name, field, room in _exposed(self, template, tuple(given)):
                value = FIELD_KINDS[field.kind].value(attributes, field, name, spec)
                if room and not room.surely_takes(value):
                    return False
        except ValueError:
            return False
        return True

    def matched(self, roles: Sequence[Role], key: str, split: str, seed: int) -> list[Holder]:
        """Holders who differ in `key` and in what must follow from it, and in nothing else."""
        free = {key, *_FOLLOWS.get(key, ()), *(("portrait",) if key in _SHOWN_BY_FACE else ())}
        for attempt in range(_TRIES):
            again = derive(seed, attempt) if attempt else seed
            try:  # the first face may be of an age at which the collection has no match
                first = self.holder(roles[0], split, again)
                held = {name: value for name, value in first.attributes.items() if name not in free}
                if key in ("age", "birth_date") and all(_adult(role.given.get("age")) for role in roles):
                    held |= {name: first.attributes[name] for name in ("height", "weight")}
                if key == "template":
                    held = {
                        name: value
                        for name, value in held.items()
                        if name not in roles[0].template.spec.values
                    }
                rest = [Role(role.template, role.styles, held | dict(role.given)) for role in roles[1:]]
                return [first, *(self.holder(role, split, again) for role in rest)]
            except InputError:
                if attempt == _TRIES - 1 or not self.portraits.realistic:
                    raise
        raise AssertionError

    def lookalike(self, holder: Holder, role: Role, split: str, seed: int) -> Holder:
        """Someone else of the same sex, as near in age and group as the portraits allow."""
        age, same = (
            holder.attributes["age"],
            {key: holder.attributes[key] for key in ("sex", "group", "locale")},
        )
        wishes = [same | {"age": age}, same | {"age": (max(0, age - 15), age + 15)}, same]
        if "group" not in role.given:  # a group that was asked for is never given up
            wishes.append({"sex": same["sex"], "locale": same["locale"]})
        for wish in wishes:
            for attempt in range(8):
                try:
                    other = self.holder(Role(role.template, role.styles, wish), split, derive(seed, attempt))
                except InputError:
                    break
                if other.portrait.id != holder.portrait.id:
                    return other
        lacking = (
            f"the {split} split has no second portrait of sex {same['sex']} in the group {same['group']}"
        )
        raise InputError("no donor", [Problem(f"{lacking}, for this attack to use", column="portrait")])

    def _printable(self, name: str, field: FieldSpec, role: Role, attributes: Mapping[str, Any]) -> str:
        value = FIELD_KINDS[field.kind].value(attributes, field, name, role.template.spec)
        if isinstance(field, LineField) and not _room(self, role.template, name).surely_takes(value):
            # The limits hold for the template's own typography; unusual parameters only narrow more.
            styles = role.styles[name], self.usual_styles[role.template][name]
            if not any(fit(line_of(value, style, self.fonts), style, field).allowed for style in styles):
                shown = value if len(value) < 50 else f"{value[:45]}…"
                raise ValueError(
                    f"'{shown}' is too long for the field {name} of {role.template.name}; shorten it"
                )
        return value


@lru_cache(64)
def _exposed(
    holders: Holders, template: Template, given: tuple[str, ...]
) -> list[tuple[str, FieldSpec, Room | None]]:
    """The fields that print any of these attributes. A date that is given is as long as one that is drawn."""
    return [
        (name, field, _room(holders, template, name) if isinstance(field, LineField) else None)
        for name, field in template.spec.fields.items()
        if field.side in holders.sides
        and field.kind != "date"
        and not set(given).isdisjoint(FIELD_KINDS[field.kind].sources(name, field))
    ]


@lru_cache(256)
def _room(holders: Holders, template: Template, name: str) -> Room:
    field = template.spec.fields[name]
    assert isinstance(field, LineField)
    return Room(field, holders.usual_styles[template][name], holders.fonts)


def _adult(age: Any) -> bool:
    return age is not None and (age[0] if isinstance(age, tuple) else age) >= 18
