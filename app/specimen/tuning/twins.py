"""A sample's twin: its values, attack and pose, through the same pipeline as any batch."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import cv2
import numpy as np

from specimen.attacks.forgery import ANY, Donor
from specimen.attacks.registry import BUILT_IN, Tampering
from specimen.batch.pipeline import Shot, shots
from specimen.capture.subject import Subject
from specimen.core.errors import InputError
from specimen.core.geometry import Array, Box, frame
from specimen.core.library import Library
from specimen.core.pixels import grey
from specimen.core.randomness import derive, unit
from specimen.core.scopes import Choices, Sampler, Scope
from specimen.people import mrz
from specimen.people.portraits import Wish
from specimen.plan.record import Record
from specimen.plan.records import Plan
from specimen.plan.request import Request
from specimen.plan.resolve import make_plan
from specimen.plan.stages import stages_for
from specimen.render.document import FACES, Renderer, with_legends
from specimen.render.layer import paint
from specimen.render.portrait import draw_portrait
from specimen.template.spec import FieldSpec, LineField, Side
from specimen.template.template import Template
from specimen.tuning.choices import usual
from specimen.tuning.samples import Sample
from specimen.tuning.views import DEVICES

_PEOPLE = 100_000
"""Invented people, who lend a twin all that its sample's annotation does not give."""
_FACES = 96
_THUMBNAIL = (18, 24)
_INVENTED_ZONE = re.compile(r"..(UTO|QZ[A-Z])")


@dataclass(frozen=True)
class Cast:
    """All of a twin that tuning does not change."""

    record: Record
    pose: Choices


class Twins:
    def __init__(self, template: Template, portraits: str, library: Library, seed: int) -> None:
        self.template, self._library, self._seed = template, library, seed
        self._request = Request(
            templates=[template.asset.reference], count=_PEOPLE, seed=seed, portraits=portraits
        )
        self._plans: dict[tuple[str, Side], Plan] = {}
        self._casts: WeakKeyDictionary[Sample, Cast] = WeakKeyDictionary()
        self.renderer: Renderer = self._plan("template", next(iter(template.spec.sides))).renderer

    def cast(self, sample: Sample) -> Cast:
        if sample not in self._casts:
            record = self._person(sample)
            document = with_legends(self.renderer.render(self.template, sample.side, record.holder.content))
            pose = DEVICES[sample.view].pose(sample, Subject.card(document))
            self._casts[sample] = Cast(record, pose)
        return self._casts[sample]

    def record(self, sample: Sample, parameters: Choices, pinned: Choices | None = None) -> Record:
        """Each sample draws the same quantiles in every trial. `pinned` outranks even the sample's pose."""
        cast, fields = self.cast(sample), self.template.fields_on(sample.side)
        line = next((name for name in sample.tampered if isinstance(fields[name], LineField)), ANY)
        layers = parameters, cast.pose, {"tamper.field": line}, pinned or {}

        def drawn(scope: Scope) -> Any:
            return Sampler(scope, layers).draw(lambda key, _: unit(cast.record.seed, key))

        styles = {name: drawn(self.template.scopes[name]) for name in fields}
        stages = stages_for([sample.view], [BUILT_IN[kind] for kind in sample.attack])
        holder = cast.record.holder
        return replace(
            cast.record,
            holder=replace(holder, content=replace(holder.content, styles=styles)),
            donors={
                kind: replace(donor, content=replace(donor.content, styles=styles))
                for kind, donor in cast.record.donors.items()
            },
            settings={scope.name: drawn(scope) for scope in stages},
        )

    def shot(self, sample: Sample, record: Record) -> Shot:
        plan = self._plan(sample.view, sample.side)
        try:
            return next(shots(plan, record))
        except InputError:
            if "tamper" not in record.settings or record.settings["tamper"].field == ANY:
                raise
        # Our copy-move needs another value on the card that fits the field; the sample's forger did not.
        anywhere = {**record.settings, "tamper": replace(record.settings["tamper"], field=ANY)}
        return next(shots(plan, replace(record, settings=anywhere)))

    def _plan(self, view: str, side: Side) -> Plan:
        if (view, side) not in self._plans:
            request = self._request.model_copy(update={"views": [view], "sides": [side]})
            self._plans[view, side] = make_plan(request, self._library, check=False)
        return self._plans[view, side]

    def _person(self, sample: Sample) -> Record:
        plan, fields = self._plan(sample.view, sample.side), self.template.fields_on(sample.side)
        own, other = (
            plan.records(plan.layout.unit("test", derive(self._seed, role, sample.person) % _PEOPLE))[0]
            for role in ("holder", "donor")
        )
        shown = {name: value for name, value in sample.values.items() if _may_show(fields[name], value)}
        if face := self._face(sample):
            shown |= {name: face for name, field in fields.items() if field.kind in FACES}
        needs = {a.donor for kind in sample.attack if isinstance(a := BUILT_IN[kind], Tampering) and a.donor}
        # What a sample shows in a tampered field is what its forger put there.
        forged = {name: shown.pop(name) for name in sample.tampered if needs and name in shown}
        values, donated = {**own.holder.content.values, **shown}, {**other.holder.content.values, **forged}
        for name in sample.tampered:
            if isinstance(fields[name], LineField):
                # A forger needs a value to change. The old one is unknown, and the new one is most like it.
                values[name] = forged.get(name, values[name]) + " "
        donor = Donor(other.subject, replace(other.holder.content, values=donated))
        return replace(
            own,
            number=sample.number,
            seed=derive(self._seed, "twin", sample.number),
            holder=replace(own.holder, content=replace(own.holder.content, values=values)),
            attack=sample.attack,
            donors=dict.fromkeys(needs, donor),
        )

    def _face(self, sample: Sample) -> str | None:
        """The synthetic face that the sample names, or else the one that is most like its own."""
        name = next(
            (n for n, f in self.template.fields_on(sample.side).items() if f.kind == "portrait"), None
        )
        if name is None or sample.card is None:
            return None
        try:
            return self.renderer.portraits.get(sample.values.get(name, "")).id
        except InputError:
            seen = _thumbnail(sample.card, self.template.spec.fields[name].box)
            return max(self._faces, key=lambda face: float(np.vdot(self._faces[face], seen)))

    @cached_property
    def _faces(self) -> Mapping[str, Array]:
        name, field = next((n, f) for n, f in self.template.spec.fields.items() if f.kind == "portrait")
        style, thumbnails = usual(self.template.scopes[name]), {}
        for face in dict.fromkeys(
            self.renderer.portraits.choose(Wish(), n, "test").id for n in range(_FACES)
        ):
            card = self.template.blank(field.side).pixels.copy()
            paint(card, draw_portrait(self.renderer.face(self.template, face), field.box, style))
            thumbnails[face] = _thumbnail(card, field.box)
        return thumbnails


def _thumbnail(card: Array, box: Box) -> Array:
    """Without the portrait's foot, where a legend may lie; of unit length, so that tone does not count."""
    head = box._replace(height=round(0.88 * box.height)).intersection(frame(card))
    small = cv2.resize(grey(card[head.slices]), _THUMBNAIL, interpolation=cv2.INTER_AREA).astype(float)
    return (small - small.mean()) / max(small.std() * np.sqrt(small.size), 1e-9)


def _may_show(field: FieldSpec, value: str) -> bool:
    """A twin bears no zone of a real state, and no face but ours."""
    if field.kind == "mrz":
        return bool(_INVENTED_ZONE.match(value)) and len(set(map(len, value.split("\n")))) == 1
    return field.kind == "signature" or (isinstance(field, LineField) and not mrz.resembles(value))
