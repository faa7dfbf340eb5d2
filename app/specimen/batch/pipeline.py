"""The one way through: record → document → tampering → wear → legends → copy → capture → file."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from specimen.attacks.forgery import Change, Forgery
from specimen.attacks.registry import Presentation, Tampering
from specimen.capture.image_file import encode, resave
from specimen.capture.subject import Picture, Subject, magnification
from specimen.capture.views import VIEWS
from specimen.capture.wear import wear
from specimen.core.errors import InputError
from specimen.core.geometry import Array, Box, Size
from specimen.core.pixels import resized
from specimen.core.randomness import derive, stream
from specimen.generators.stored import Generator
from specimen.plan.record import Record
from specimen.plan.records import Plan
from specimen.plan.rules import tampers
from specimen.render.document import Document, with_legends
from specimen.scenes import Photo, Scene, Surface
from specimen.template.spec import Side


@dataclass(frozen=True)
class Shot:
    """One view of one side of a document."""

    record: Record
    view: str
    document: Document
    changes: list[Change]
    picture: Picture
    file: bytes
    file_applied: dict[str, Any]

    @property
    def scene(self) -> Scene | None:
        return self.record.scene if VIEWS[self.view].has_scene else None

    @property
    def applied(self) -> dict[str, dict[str, Any]]:
        """By scope, what was used in place of the parameters asked for."""
        view = VIEWS[self.view]
        return {view.scope.name: self.picture.applied, view.file.name: self.file_applied}

    @property
    def held_back(self) -> list[str]:
        """The parameters that had to give way, so that a legend or an attack shows."""
        return [*self.picture.eased] + [
            f"{scope}.{name}"
            for scope, applied in self.applied.items()
            for name, asked in vars(self.record.settings[scope]).items()
            if name not in self.picture.decided and _differs(applied.get(name), asked)
        ]

    @property
    def stem(self) -> str:
        return f"{self.record.number:06}-{self.document.side}-{self.view}"

    @property
    def name(self) -> str:
        return self.stem + self.record.settings[f"file.{self.view}"].suffix


def _differs(used: Any, asked: Any) -> bool:
    return used is not None and (used != asked if isinstance(used, str) else abs(used - asked) > 0.001)


def shots(plan: Plan, whole: Record, sides: Sequence[Side] = (), views: Sequence[str] = ()) -> Iterator[Shot]:
    """Each side and view that the request asks for, or only some of them."""
    template = plan.assets.templates[whole.template]
    for side in sides or plan.request.sides:
        if side not in template.spec.sides:
            continue
        record = _on_side(plan, whole, side)
        document, changes = _flat(plan, record, side)
        subject = _presented(plan, record, document)
        for view in views or plan.request.views:
            picture = _captured(plan, record, subject, view)
            scale = magnification(picture.homography, document.legends[0].box.quad[0])
            capitals = document.legends[0].capitals * scale
            file, applied = encode(picture, record.settings[f"file.{view}"], capitals)
            yield Shot(record, view, document, changes, picture, file, applied)


def _on_side(plan: Plan, record: Record, side: Side) -> Record:
    """Without the tampering that leaves this side alone: the back of a forged card may be bona fide."""
    template, attacks = plan.assets.templates[record.template], plan.assets.attacks
    kept = tuple(
        kind
        for kind in record.attack
        if not isinstance(attack := attacks[kind], Tampering)
        or tampers(attack, template, side, plan.request, record.settings["tamper"].field)
    )
    return record if len(kept) == len(record.attack) else replace(record, attack=kept)


def _flat(plan: Plan, record: Record, side: Side) -> tuple[Document, list[Change]]:
    genuine, document, changes = _altered(plan, record, side)
    wear(document.pixels, record.settings["wear"], derive(record.seed, "wear", side))
    # Placed by the genuine portrait, so that where a legend lies says nothing of the class.
    legends = with_legends(replace(genuine, pixels=document.pixels)).legends
    resave(document.pixels, record.settings["resave"])
    return replace(document, legends=legends), changes


def _altered(plan: Plan, record: Record, side: Side) -> tuple[Document, Document, list[Change]]:
    """The document's fields before any attack, the document after, and what a forger changed."""
    document = genuine = plan.renderer.render(
        plan.assets.templates[record.template], side, record.holder.content
    )
    changes: list[Change] = []
    for kind in record.attack:
        if isinstance(attack := plan.assets.attacks[kind], Tampering):
            donor = record.donors[attack.donor] if attack.donor else None
            strength, rng = record.settings["attack"].strength, stream(record.seed, kind, side)
            forgery = Forgery(
                kind, document, plan.renderer, donor, record.settings["tamper"], strength, rng, changes
            )
            try:
                attack.apply(forgery)
            except ValueError as error:
                raise InputError(f"document {record.number}: {error}") from error
            document = forgery.document
        elif isinstance(attack, Generator):
            pixels = attack.apply(
                document.pixels, record.settings["attack"].strength, stream(record.seed, kind, side)
            )
            # What a diffusion model writes, and where, is not known.
            document = replace(
                document, pixels=pixels, fields={} if attack.kind == "diffusion" else document.fields
            )
    return genuine, document, changes


def _in_sight(plan: Plan, record: Record, side: Side) -> list[Box]:
    """Where each tampering of the batch would show most on this document.

    Were only a document's own attack kept in sight, its pose would tell its class.
    """
    boxes = []
    for forged in (_on_side(plan, one, side) for one in plan.forgeries(record)):
        with suppress(InputError):
            changes = _altered(plan, forged, side)[2]
            for kind in forged.attack:
                own = (change.box for change in changes if change.attack == kind)
                boxes.append(max(own, key=lambda box: box.width * box.height))
    return boxes


def recaptured(plan: Plan, record: Record, card: Array) -> Picture:
    """Someone else's card in place of the record's, through its printing or showing and its first view."""
    document = _flat(plan, record, plan.request.sides[0])[0]
    document = replace(document, pixels=resized(card, document.template.size))
    return _captured(plan, record, _presented(plan, record, document), plan.request.views[0])


def _presented(plan: Plan, record: Record, document: Document) -> Subject:
    subject = replace(Subject.card(document), in_sight=cache(lambda: _in_sight(plan, record, document.side)))
    for kind in record.attack:
        if isinstance(attack := plan.assets.attacks[kind], Presentation):
            settings, strength = record.settings[attack.scope.name], record.settings["attack"].strength
            subject = attack.apply(subject, settings, strength, stream(record.seed, kind, document.side))
    return subject


def _captured(plan: Plan, record: Record, subject: Subject, view: str) -> Picture:
    def backdrop(size: Size) -> Surface | Photo:
        assert record.scene
        return plan.scenes.backdrop(record.scene.id, size)

    seed = derive(record.seed, view, subject.document.side)
    return VIEWS[view].capture(subject, record.settings[VIEWS[view].scope.name], seed, backdrop)
