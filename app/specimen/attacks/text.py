"""Tampering with one text field."""

import string
from dataclasses import replace

import numpy as np

from specimen.attacks.forgery import ANY, Forgery
from specimen.core.geometry import Box, frame
from specimen.render.document import INK_MARGIN
from specimen.render.layer import Layer, paint
from specimen.render.text import baseline_of
from specimen.template.spec import LineField

_ALPHABETS = (string.digits, string.ascii_uppercase, string.ascii_lowercase)


def inpaint_rewrite(forgery: Forgery) -> None:
    assert forgery.donor
    values, fields = dict(forgery.donor.content.values), forgery.document.fields
    # A field that is the same on every card, such as a nationality, is forged too.
    if (liked := forgery.settings.prefer) in _lines(forgery) and values[liked] == fields[liked].value:
        values[liked] = _miswritten(values[liked], forgery.rng)
    name = _pick(forgery, [n for n in _lines(forgery) if values[n] not in ("", fields[n].value)])
    style = forgery.imitate(fields[name].style, forgery.other_font(fields[name].style.font))
    layer = forgery.renderer.draw(_lines(forgery)[name], values[name], style, 0)
    forgery.print(name, values[name], layer, style, forgery.erase(name))


def crop_replace(forgery: Forgery) -> None:
    assert forgery.donor
    content, fields, lines = forgery.donor.content, forgery.document.fields, _lines(forgery)
    name = source = _pick(forgery, [n for n in lines if content.values[n] not in ("", fields[n].value)])
    if forgery.rng.random() >= forgery.settings.same_field:
        others = [
            other
            for other, field in lines.items()
            if other != name
            and content.values[other] not in ("", fields[name].value)
            and forgery.renderer.draw(field, content.values[other], content.styles[other], 0).box.width
            <= lines[name].box.width
        ]
        source = others[forgery.rng.integers(len(others))] if others else name
    layer = forgery.renderer.draw(lines[source], content.values[source], content.styles[source], 0)
    dx, dy = _move(forgery, layer, lines[source], lines[name])
    blank = forgery.document.template.blank(forgery.document.side)
    # Only this field of the donor's card is ever seen, so only it is printed.
    wanted = layer.box.union(fields[name].layer.box.moved(-dx, -dy)) if source == name else layer.box
    cut = wanted.padded(INK_MARGIN + 1).intersection(frame(blank.pixels))
    cut = _shifted(cut, layer, forgery)
    card = blank.pixels.copy()
    paint(card, layer, blank.overlay)
    erased = forgery.erase(name) if source != name else cut.moved(dx, dy)
    forgery.paste(card[cut.slices], cut.moved(dx, dy))
    touched = cut.moved(dx, dy) if erased.empty else erased.union(cut.moved(dx, dy))
    forgery.note(
        name, content.values[source], _moved(layer, dx, dy), content.styles[source], touched, source=source
    )


def copy_move(forgery: Forgery) -> None:
    fields, lines = forgery.document.fields, _lines(forgery)
    pairs = [
        (target, source)
        for target in lines
        for source in lines
        if fields[source].value not in ("", fields[target].value)
        and fields[source].layer.box.width <= lines[target].box.width
    ]
    name = _pick(forgery, sorted({target for target, _ in pairs}))
    sources = [source for target, source in pairs if target == name]
    # A date replaces a date, and a name a name, where the card has one.
    alike = [s for s in sources if sort_of(fields[s].value) == sort_of(fields[name].value)] or sources
    source = alike[forgery.rng.integers(len(alike))]
    copied = fields[source]
    cut = _shifted(copied.box.intersection(frame(forgery.document.pixels)), copied.layer, forgery)
    patch = forgery.document.pixels[cut.slices].copy()
    dx, dy = _move(forgery, copied.layer, lines[source], lines[name])
    erased = forgery.erase(name)
    forgery.paste(patch, cut.moved(dx, dy))
    touched = cut.moved(dx, dy) if erased.empty else erased.union(cut.moved(dx, dy))
    forgery.note(name, copied.value, _moved(copied.layer, dx, dy), copied.style, touched, source=source)


def _lines(forgery: Forgery) -> dict[str, LineField]:
    fields = forgery.document.template.fields_on(forgery.document.side)
    return {name: field for name, field in fields.items() if isinstance(field, LineField)}


def _pick(forgery: Forgery, names: list[str]) -> str:
    wanted = forgery.settings.field
    if wanted != ANY and wanted in forgery.document.fields:
        names = [name for name in names if name == wanted]
    # In a chain, a second attack on the same field would wipe out the first.
    changed = {change.field for change in forgery.changes}
    names = [name for name in names if name not in changed] or names
    if forgery.settings.prefer in names:
        names = [forgery.settings.prefer]
    if not names:
        what = f"the field {wanted}" if wanted in forgery.document.fields else "any text field"
        raise ValueError(
            f"{forgery.attack} finds no other value that fits {what} on the {forgery.document.side}"
        )
    return names[forgery.rng.integers(len(names))]


def sort_of(value: str) -> tuple[bool, bool]:
    return len(value) > 2, sum(map(str.isdigit, value)) > 3


def _move(forgery: Forgery, layer: Layer, source: LineField, target: LineField) -> tuple[int, int]:
    """From where the text is to about where the target's would be."""
    share = {"left": 0, "centre": 0.5, "right": 1}[target.align]
    dx = 0 if source is target else target.box.x + share * (target.box.width - layer.box.width) - layer.box.x
    dy = baseline_of(target) - baseline_of(source)
    error_x, error_y = forgery.displacement()
    return round(dx + error_x), round(dy + error_y)


def _shifted(cut: Box, text: Layer, forgery: Forgery) -> Box:
    """A shifted cut misses the top and left of its text, though never by more than a third."""
    if not (lost := min(round(forgery.settings.cut_shift), min(text.box.size) // 3)):
        return cut
    return cut.intersection(Box(text.box.x + lost, text.box.y + lost, *cut.size))


def _miswritten(value: str, rng: np.random.Generator) -> str:
    """With one digit or Latin letter changed, if it has any."""
    places = [(at, kin) for at, char in enumerate(value) for kin in _ALPHABETS if char in kin]
    if not places:
        return value
    at, kin = places[rng.integers(len(places))]
    return value[:at] + kin.replace(value[at], "")[rng.integers(len(kin) - 1)] + value[at + 1 :]


def _moved(layer: Layer, dx: int, dy: int) -> Layer:
    place = {"x": layer.applied["x"] + dx, "baseline": layer.applied["baseline"] + dy}
    return replace(layer, box=layer.box.moved(dx, dy), applied=layer.applied | place)
