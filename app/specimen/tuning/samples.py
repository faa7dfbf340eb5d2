"""A user's samples, each laid over the template. They are private: no message or repr shows a value."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from specimen.attacks.registry import BUILT_IN, Presentation, Tampering
from specimen.capture.views import VIEWS
from specimen.core.alignment import rectify
from specimen.core.errors import InputError, Problem
from specimen.core.geometry import Array, Box, Size, between, bounds, frame, project
from specimen.core.images import open_image, read_rgb
from specimen.core.pixels import grey
from specimen.datasets import Dataset, Item, Notes
from specimen.datasets.people import person_names
from specimen.plan.profile import Label
from specimen.scenes.finder import best_guess
from specimen.scenes.quads import ordered, side_lengths
from specimen.template.fonts import Fonts
from specimen.template.glyphs import shape
from specimen.template.spec import LineField, Side
from specimen.template.template import Template
from specimen.tuning.artwork import artwork_of

_LONGEST_VALUE = 300


@dataclass(frozen=True, eq=False)
class Sample:
    number: int
    """Its place in the data."""
    item: Item = field(repr=False)
    person: str = field(repr=False)
    view: str
    side: Side
    size: Size
    dpi: float | None
    homography: Array
    """From the artwork to the image."""
    card: Array | None = field(repr=False)
    """The image in the artwork's frame. None for another kind of document, which tells only of the device."""
    boxes: Mapping[str, Box]
    """What is annotated, by the template's field, in the artwork's frame."""
    values: Mapping[str, str] = field(repr=False)
    attack: tuple[str, ...]
    tampered: tuple[str, ...]

    @property
    def label(self) -> Label:
        return "attack" if self.attack else "bona_fide"

    @property
    def copied(self) -> bool:
        """Whether a print or a screen stands for the card."""
        return any(isinstance(BUILT_IN[kind], Presentation) for kind in self.attack)

    def intact(self, name: str) -> bool:
        """Whether a field is known to be as it was issued."""
        return not self.attack or (bool(self.tampered) and name not in self.tampered and not self.copied)

    def pixels(self) -> Array:
        return read_rgb(self.item.path)


class Reader:
    """Reads the samples of one data set, and notes what it passes over."""

    def __init__(self, data: Dataset, template: Template, fonts: Fonts, view: str | None) -> None:
        self._items, self._template, self._fonts, self._view = data.items, template, fonts, view
        self._by_name = {item.file_name: item for item in data.items}
        self._people = person_names(data.items)
        self._passed: dict[str, int] = {}
        self._given = data.remarks
        if any(item.label for item in data.items):
            data.labelled()

    @property
    def remarks(self) -> list[str]:
        return [*self._given, *(f"{what}: {count}" for what, count in self._passed.items())]

    def read(self, numbers: Sequence[int]) -> Iterator[Sample]:
        """Raises InputError at the end, if most of the images do not show the template."""
        missed = []
        for number in numbers:
            if sample := self._sample(number):
                yield sample
            else:
                missed.append(
                    Problem("the template is not found in it", column=self._items[number].file_name)
                )
                self._pass(f"images left out, since {self._template.name} is not found in them")
        if 2 * len(missed) > len(numbers):
            raise InputError(
                f"the samples do not show {self._template.name}; name their template, "
                "or make one with `specimen template import`",
                missed,
            )

    def _pass(self, what: str) -> None:
        self._passed[what] = self._passed.get(what, 0) + 1

    def _sample(self, number: int) -> Sample | None:
        item, template = self._items[number], self._template
        pixels, notes = read_rgb(item.path), item.notes()
        size, card = frame(pixels).size, Box(0, 0, *template.size)
        sides = [side for side in template.spec.sides if item.columns.get("side", side) == side]
        located = ((side, artwork_of(template, side).locate(pixels, notes.document_quad)) for side in sides)
        side, homography = next((pair for pair in located if pair[1] is not None), ("front", None))
        with open_image(item.path) as file:
            dpi = float(file.info.get("dpi", (0,))[0]) or None
        if homography is None:
            quad = notes.document_quad
            if quad is None and (finding := best_guess(pixels)) and not finding.doubt:
                quad = finding.quad
            if quad is None or any(region.value for region in notes.fields.values()):
                return None
            homography = between(card.quad, ordered(quad, size, keep_start=True))
            if VIEWS[view := self._view_of(item, pixels, homography)].flat:
                return None
            self._pass("images of other documents, which tell only of the scanner or phone")
            return Sample(
                number,
                item,
                self._people[number],
                view,
                next(iter(template.spec.sides)),
                size,
                dpi,
                homography,
                None,
                {},
                {},
                (),
                (),
            )
        view = self._view_of(item, pixels, homography)
        boxes, values, tampered = self._annotated(item, notes, side, homography)
        attack = self._attack(item, view, tampered)
        rectified = rectify(pixels, homography, card)
        return Sample(
            number,
            item,
            self._people[number],
            view,
            side,
            size,
            dpi,
            homography,
            rectified,
            boxes,
            values,
            attack,
            tampered,
        )

    def _view_of(self, item: Item, pixels: Array, homography: Array) -> str:
        if (told := self._view or item.columns.get("view")) in VIEWS:
            return str(told)
        quad = project(homography, Box(0, 0, *self._template.size).quad)
        if cv2.contourArea(quad.astype(np.float32)) > 0.85 * pixels.shape[0] * pixels.shape[1]:
            return "template"
        # A scanner has no perspective, and its lid is even.
        top, right, bottom, left = side_lengths(quad)
        low, high = np.percentile(grey(around(pixels, quad)[None]), (10, 90))
        return (
            "scan"
            if max(abs(top / bottom - 1), abs(left / right - 1)) < 0.015 and high - low < 10
            else "mobile"
        )

    def _annotated(
        self, item: Item, notes: Notes, side: Side, homography: Array
    ) -> tuple[dict[str, Box], dict[str, str], tuple[str, ...]]:
        fields = self._template.fields_on(side)
        names = {name: name for name in fields} | {
            f.annotated_as: n for n, f in fields.items() if f.annotated_as
        }
        card, back = Box(0, 0, *self._template.size), np.linalg.inv(homography)
        source = self._by_name.get(str(item.columns.get("source")))
        boxes, values = {}, {}
        for given, region in notes.fields.items():
            box = bounds(project(back, region.quad).round(2)).intersection(card)
            # A user's own names for the fields are told by where their boxes lie.
            name = names.get(given) or next(
                (n for n, f in fields.items() if region.value and _mostly_in(box, f.box)), None
            )
            if name is None or box.empty:
                continue
            names[given], boxes[name], value = name, box, region.value
            if not value and source and item.attack == "inpaint-rewrite":  # SIDTD writes the old value again
                value = getattr(source.notes().fields.get(given), "value", "")
            if value.strip() and self._printable(value, isinstance(fields[name], LineField)):
                values[name] = value.strip()
        return boxes, values, tuple(names[given] for given in notes.tampered if given in names)

    def _printable(self, value: str, one_line: bool) -> bool:
        try:
            if len(value) > _LONGEST_VALUE or (one_line and "\n" in value.strip()):
                raise ValueError
            shape(value.replace("\n", ""), self._fonts, "Noto Sans", 400, False)
        except ValueError:  # its message would quote a character
            self._pass("values passed over, since they are too long or no font has their characters")
            return False
        return True

    def _attack(self, item: Item, view: str, tampered: tuple[str, ...]) -> tuple[str, ...]:
        if item.label != "attack":
            return ()
        kinds = [(kind, BUILT_IN.get(kind)) for kind in item.attack.split("+")]
        if all(
            isinstance(attack, Tampering) or (isinstance(attack, Presentation) and view in attack.views)
            for _, attack in kinds
        ):
            known = tuple(kind for kind, _ in kinds)
        else:
            known = ("inpaint-rewrite",)
            self._pass("attacks of a kind that Specimen lacks, whose twins have a rewritten field")
        faces = [name for name in tampered if self._template.spec.fields[name].kind == "portrait"]
        on_text = known in (("inpaint-rewrite",), ("crop-replace",), ("copy-move",))
        return ("portrait-swap",) if faces and on_text else known


def around(pixels: Array, quad: Array) -> Array:
    """A few thousand of the pixels that lie clear of a quad; or else those of the image's edge."""
    step = max(1, max(pixels.shape[:2]) // 100)
    inside = np.zeros(pixels[::step, ::step].shape[:2], np.uint8)
    cv2.fillConvexPoly(inside, ((quad + 0.1 * (quad - quad.mean(axis=0))) / step).astype(np.int32), 1)
    return pixels[0] if inside.all() else pixels[::step, ::step][inside == 0]


def _mostly_in(box: Box, room: Box) -> bool:
    shared = box.intersection(room)
    return shared.width * shared.height > 0.6 * box.width * box.height
