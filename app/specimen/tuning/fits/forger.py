"""Reads the forgers' typography from the fields that they rewrote."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from specimen.core.parameters import rgb
from specimen.core.scopes import Choices
from specimen.plan.stages import STAGES
from specimen.template.parameters import OWN_ADVANCES, TextParameters
from specimen.template.spec import LineField
from specimen.tuning.choices import Parameters, hex_of, usual
from specimen.tuning.fits.flat_field import Developed
from specimen.tuning.fits.lines import Crop, Lines
from specimen.tuning.fits.spread import shares_of
from specimen.tuning.fits.typography import by_miss, faces
from specimen.tuning.samples import Sample
from specimen.tuning.twins import Twins

_LEAST, _MOST = 3, 24
_FITTED = ("size", "width", "offset_x", "offset_y")
_SAME_INK = 8
_USUAL_ERROR = 0.7
"""The mean size of `Forgery.error`, at full strength."""


def fit_tampering(samples: Mapping[Sample, Developed], twins: Twins, parameters: Choices) -> Parameters:
    """Nothing from fewer than three rewritten fields, which would make every forgery alike."""
    template, pairs = twins.template, list[tuple[Any, Any]]()
    rewritten = [(s, name) for s in samples if s.attack == ("inpaint-rewrite",) for name in s.tampered]
    for sample, name in rewritten:
        field = template.spec.fields[name]
        if name in sample.values and isinstance(field, LineField) and len(pairs) < _MOST:
            crop = Crop(sample.values[name], sample.boxes[name], samples[sample], template.blank(field.side))
            scope = template.scopes[name]
            own = usual(scope, parameters)
            lines = Lines([crop], field, {key: scope.parameters[key] for key in _FITTED}, twins.renderer)
            if crop.shows_ink:
                pairs.append((own, _forged(lines, own)))
    if len(pairs) < _LEAST:
        return {}
    found: Parameters = {
        name: shares_of([getattr(f, name) for _, f in pairs]) for name in ("font", "weight", "slant")
    }
    sizes = np.array([forged.size / own.size for own, forged in pairs])
    moves = np.array(
        [(forged.offset_x - own.offset_x, forged.offset_y - own.offset_y) for own, forged in pairs]
    )
    inks, usual_inks = (np.array([rgb(pair[which].ink) for pair in pairs]) for which in (1, 0))
    if np.abs(np.median(inks - usual_inks, axis=0)).max() > _SAME_INK:
        usual_inks = np.median(inks, axis=0)
        found["ink"] = hex_of(usual_inks)
    reach = _USUAL_ERROR * (0.08 + 0.92 * usual(STAGES["attack"], parameters).strength)
    numbers = {
        "size": np.median(sizes),
        "size_error": np.abs(sizes / np.median(sizes) - 1).mean() / reach,
        "position_error": np.abs(moves).mean(axis=0).sum() / 1.6 / reach,
        "tone_error": np.abs((inks - usual_inks).mean(axis=1)).mean() / reach,
    }
    ranges = STAGES["tamper"].parameters
    found |= {k: round(float(np.clip(v, ranges[k].low, ranges[k].high)), 3) for k, v in numbers.items()}
    return {f"tamper.{name}": choice for name, choice in found.items()}


def _forged(lines: Lines, own: TextParameters) -> TextParameters:
    start = replace(own, width=1, spacing=0, advances=OWN_ADVANCES, stroke=0, softness=0.5)
    candidates = [
        replace(style, slant=slant)
        for style in faces(start, lines.renderer.fonts, ("font", "weight"))
        for slant in ("upright", "italic")
    ]
    glances = sorted((lines.roughly(lines.placed(style, 0)) for style in candidates), key=by_miss)
    # The forger's font will be set at its own width, so one that had to be stretched is a worse match.
    best = min(
        (lines.refined(match.style, 4) for match in glances[:5]),
        key=lambda match: match.miss + abs(np.log(match.style.width)),
    ).style
    return replace(best, ink=lines.ink(best))
