"""The one way through: record → document → tampering → wear → legends → copy → capture → file."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from specimen.attacks.forgery import Change, Forgery
from specimen.attacks.registry import Presentation, Tampering
from specimen.capture.image_file import encode, resave
from specimen.capture.subject import Picture, Subject, magnification
from specimen.capture.views import VIEWS
from specimen.capture.wear import wear
from specimen.core.errors import InputError
from specimen.core.geometry import Array, Size
from specimen.core.pixels import resized
from specimen.core.randomness import derive, stream
from specimen.generators.stored import Generator
from specimen.plan.record import Record
from specimen.plan.records import Plan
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
    def stem(self) -> str:
        return f"{self.record.number:06}-{self.document.side}-{self.view}"

    @property
    def name(self) -> str:
        return self.stem + self.record.settings[f"file.{self.view}"].suffix


def shots(plan: Plan, record: Record) -> Iterator[Shot]:
    """Each side and view that the request asks for."""
    template = plan.assets.templates[record.template]
    for side in plan.request.sides:
        if side not in template.spec.sides:
            continue
        document, changes = _flat(plan, record, side)
        subject = _presented(plan, record, document)
        for view in plan.request.views:
            picture = _captured(plan, record, subject, view)
            scale = magnification(picture.homography, document.legends[0].box.quad[0])
            capitals = document.legends[0].capitals * scale
            file, applied = encode(picture.pixels, record.settings[f"file.{view}"], picture.dpi, capitals)
            yield Shot(record, view, document, changes, picture, file, applied)


def _flat(plan: Plan, record: Record, side: Side) -> tuple[Document, list[Change]]:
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
    wear(document.pixels, record.settings["wear"], derive(record.seed, "wear", side))
    # Placed by the genuine portrait, so that where a legend lies says nothing of the class.
    legends = with_legends(replace(genuine, pixels=document.pixels)).legends
    document = replace(document, legends=legends)
    resave(document.pixels, record.settings["resave"])
    return document, changes


def recaptured(plan: Plan, record: Record, card: Array) -> Picture:
    """Someone else's card in place of the record's, through its printing or showing and its first view."""
    document = _flat(plan, record, plan.request.sides[0])[0]
    document = replace(document, pixels=resized(card, document.template.size))
    return _captured(plan, record, _presented(plan, record, document), plan.request.views[0])


def _presented(plan: Plan, record: Record, document: Document) -> Subject:
    subject = Subject.card(document)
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
