"""Tampering with the portrait, and refilling a whole card."""

from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from specimen.attacks.forgery import Forgery
from specimen.core.geometry import Array
from specimen.render.document import FACES
from specimen.render.portrait import draw_portrait
from specimen.template.parameters import TextParameters


def portrait_swap(forgery: Forgery) -> None:
    assert forgery.donor
    for name in _portraits(forgery):
        portrait = forgery.donor.content.values[name]
        _print_face(forgery, name, portrait, forgery.renderer.face(forgery.document.template, portrait))


def portrait_morph(forgery: Forgery) -> None:
    assert forgery.donor
    for name in _portraits(forgery):
        both = forgery.document.fields[name].value, forgery.donor.content.values[name]
        own, other = (forgery.renderer.face(forgery.document.template, portrait) for portrait in both)
        # Crude work lines the faces up less well, which leaves doubled edges.
        face = morph(own, other, forgery.settings.morph, alignment=min(1, 1.6 - 1.3 * forgery.strength))
        _print_face(forgery, name, "+".join(both), face)


def crafted_template(forgery: Forgery) -> None:
    assert forgery.donor
    content, template = forgery.donor.content, forgery.document.template
    fields = template.fields_on(forgery.document.side)
    erased = {name: forgery.erase(name) for name in fields}
    fonts: dict[str, str] = {}  # a forger takes one wrong font for each of the card's
    for name, field in fields.items():
        value, style = content.values[name], forgery.document.fields[name].style
        if field.kind in FACES:
            style = _retouched(forgery, style)
            layer = draw_portrait(forgery.renderer.face(template, value), field.box, style)
        else:
            if isinstance(style, TextParameters):
                style = forgery.imitate(style, fonts.setdefault(style.font, forgery.other_font(style.font)))
            else:
                style = forgery.misplaced(style)
            layer = forgery.renderer.draw(field, value, style, content.seed)
        forgery.print(name, value, layer, style, erased[name])


def morph(first: Array, second: Array, share: float, alignment: float = 1) -> Array:
    """Two RGBA faces, each warped towards the other by optical flow, and mixed."""
    flat = [
        cv2.equalizeHist(
            cv2.multiply(cv2.cvtColor(face, cv2.COLOR_RGBA2GRAY), face[..., 3].copy(), scale=1 / 255)
        )
        for face in (first, second)
    ]
    search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    flow = search.calc(flat[0], flat[1], None)  # type: ignore[call-overload]
    flow = cv2.GaussianBlur(flow, (0, 0), first.shape[1] / 50) * alignment
    grid = np.dstack(np.meshgrid(*(np.arange(n, dtype=np.float32) for n in first.shape[1::-1])))
    one, two = (
        cv2.cvtColor(
            cv2.remap(face, grid + by * flow, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE),
            cv2.COLOR_RGBA2mRGBA,
        )
        for face, by in ((first, -share), (second, 1 - share))
    )
    return cv2.cvtColor(cv2.addWeighted(one, 1 - share, two, share, 0), cv2.COLOR_mRGBA2RGBA)


def _portraits(forgery: Forgery) -> list[str]:
    return [name for name, field in forgery.document.fields.items() if field.kind == "portrait"]


def _retouched(forgery: Forgery, style: Any) -> Any:
    tone = forgery.error(forgery.settings.tone_error) / 200
    # Crude work pastes a whole photograph over a portrait that was engraved without a background.
    behind = max(style.background_opacity, min(1, max(0, 2.5 * (forgery.strength - 0.5))))
    return replace(
        forgery.misplaced(style), brightness=round(style.brightness + tone, 3), background_opacity=behind
    )


def _print_face(forgery: Forgery, name: str, value: str, face: Array) -> None:
    style = _retouched(forgery, forgery.document.fields[name].style)
    layer = draw_portrait(face, forgery.document.template.spec.fields[name].box, style)
    forgery.print(name, value, layer, style, forgery.erase(name))
