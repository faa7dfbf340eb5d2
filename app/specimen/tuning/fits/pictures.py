"""Fits portraits and signatures. A twin has another face and hand, so only their tones are matched."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from specimen.core.geometry import Array, Box, frame
from specimen.core.parameters import rgb
from specimen.core.pixels import grey
from specimen.core.scopes import Choices, Scope
from specimen.render.layer import paint
from specimen.render.portrait import draw_portrait
from specimen.template.spec import FieldSpec
from specimen.tuning.choices import Parameters, hex_of, usual
from specimen.tuning.fits.flat_field import Developed
from specimen.tuning.samples import Sample
from specimen.tuning.twins import Twins

_MOST = 16
_DOUBT = 2
"""So many samples count as much as the template's own setting: one pale face is not a pale print."""
_BARE = 9
"""Levels by which the artwork may differ from itself."""


def fit_pictures(samples: Mapping[Sample, Developed], twins: Twins, fixed: Choices) -> Parameters:
    found: Parameters = {}
    for name, field in twins.template.spec.fields.items():
        people = {s.person: s for s in reversed(list(samples)) if s.side == field.side and s.intact(name)}
        cards = [(twins.cast(s).record.holder.content, samples[s]) for s in list(people.values())[:_MOST]]
        if not cards or field.kind not in _FITS:
            continue
        scope = twins.template.scopes[name]
        start = usual(scope, fixed)
        shown = [(content.values[name], content.seed) for content, _ in cards]
        style = _FITS[field.kind]([card for _, card in cards], shown, field, twins, scope, start)
        found |= {f"{scope.name}.{key}": v for key, v in vars(style).items() if v != getattr(start, key)}
    return found


def _portrait(
    cards: Sequence[Developed],
    shown: Sequence[tuple[str, int]],
    field: FieldSpec,
    twins: Twins,
    scope: Scope,
    style: Any,
) -> Any:
    faces = [twins.renderer.face(twins.template, portrait) for portrait, _ in shown]
    blank = twins.template.blank(field.side)
    box = field.box.intersection(frame(blank.pixels))
    paper, theirs = blank.pixels[box.slices], [card.pixels[box.slices] for card in cards]

    def drawn(style: Any) -> list[Array]:
        crops = []
        for face in faces:
            card = blank.pixels.copy()
            paint(card, draw_portrait(face, field.box, style), blank.overlay)
            crops.append(card[box.slices])
        return crops

    corners = _corners(theirs)
    if np.median(np.abs(corners - _corners(drawn(style)))) > _BARE:
        bare = np.percentile(np.abs(corners - _corners([paper] * len(theirs))).max(axis=1), 30) < _BARE
        behind = {} if bare else {"background": hex_of(np.median(corners, axis=0))}
        style = replace(style, background_opacity=0.0 if bare else 1.0, **behind)
    (level, spread, colour), own = _tones(theirs), _tones(drawn(style))
    trust = len(cards) / (len(cards) + _DOUBT)
    level, spread = own[0] + trust * (level - own[0]), own[1] + trust * (spread - own[1])
    style = replace(style, saturation=0.0 if colour < 3 else style.saturation or 1.0)
    for _ in range(3):
        own = _tones(drawn(style))
        slope = style.brightness * style.contrast * spread / max(own[1], 1)
        middle = level - (own[0] - 128 * style.brightness) * spread / max(own[1], 1)
        style = _within(
            scope,
            style,
            brightness=middle / 128,
            contrast=slope * 128 / max(middle, 1),
            saturation=style.saturation * (colour / max(own[2], 1)) ** trust,
        )
    if style.background_opacity == 1:  # the tones apply to the background too
        missed = np.median(corners, axis=0) - np.median(_corners(drawn(style)), axis=0)
        style = replace(
            style, background=hex_of(rgb(style.background) + missed / (style.brightness * style.contrast))
        )
    return style


def _corners(crops: Sequence[Array]) -> Array:
    """The pixels beside the top of the head."""
    height, width = crops[0].shape[:2]
    rows, side = np.s_[height // 40 : height // 10], width // 10
    parts = [
        crop[rows, columns]
        for crop in crops
        for columns in (np.s_[side // 4 : side], np.s_[-side : -side // 4])
    ]
    return np.concatenate([part.reshape(-1, 3) for part in parts]).astype(float)


def _tones(crops: Sequence[Array]) -> Array:
    """The level, spread and colourfulness of the heads."""
    height, width = crops[0].shape[:2]
    heads = [crop[Box(width // 4, height // 6, width // 2, height * 3 // 5).slices] for crop in crops]
    return np.mean(
        [(grey(h).mean(), grey(h).std(), np.median(np.ptp(h[::3, ::3], axis=2))) for h in heads], axis=0
    )


def _signature(
    cards: Sequence[Developed],
    hands: Sequence[tuple[str, int]],
    field: FieldSpec,
    twins: Twins,
    scope: Scope,
    style: Any,
) -> Any:
    blank = twins.template.blank(field.side)
    box = field.box.intersection(frame(blank.pixels))
    paper = blank.pixels[box.slices].astype(np.float32)
    seen = [card.seen(paper) for card in cards]
    theirs = _pen([card.pixels[box.slices] for card in cards], seen)
    if theirs is None:
        return style
    for _ in range(3):
        crops = []
        for card, (name, seed) in zip(cards, hands, strict=True):
            signed = blank.pixels.copy()
            paint(signed, twins.renderer.draw(field, name, style, seed), blank.overlay)
            crops.append(card.seen(signed[box.slices].astype(np.float32)))
        if (ours := _pen(crops, seen)) is None:
            break
        style = _within(scope, style, stroke=style.stroke + (theirs[0] - ours[0]) / 2)
        style = replace(style, ink=hex_of(rgb(style.ink) + theirs[1] - ours[1]))
    return style


def _pen(crops: Sequence[Array], papers: Sequence[Array]) -> tuple[float, Array] | None:
    """The width of the line, and the colour of its middle."""
    pixels = np.concatenate(crops).astype(np.float32)
    dark = np.maximum(grey(np.concatenate(papers)) - grey(pixels), 0)
    if (inked := dark > 50).mean() < 0.005:
        return None
    core = dark >= np.percentile(dark[inked], 75)
    dark[dark < 20] = 0
    outline = cv2.magnitude(*(cv2.Sobel(dark, -1, dx, 1 - dx, scale=1 / 8) for dx in (0, 1))).sum()
    return float(2 * dark.sum() / outline), pixels[core].mean(axis=0)


def _within(scope: Scope, style: Any, **wanted: float) -> Any:
    ranges = scope.parameters
    return replace(
        style, **{k: round(float(np.clip(v, ranges[k].low, ranges[k].high)), 3) for k, v in wanted.items()}
    )


_FITS = {"portrait": _portrait, "signature": _signature}
"""A kind that is neither here nor typeset keeps the template's parameters."""
