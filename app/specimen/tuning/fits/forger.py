"""Measures each forged sample, and keeps what the forgers did as distributions, for each attack kind."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from specimen.core.distributions import Distribution, Scalar, weighted
from specimen.core.geometry import Array
from specimen.core.parameters import rgb
from specimen.core.scopes import Choices
from specimen.plan.stages import STAGES
from specimen.template.parameters import OWN_ADVANCES, TextParameters
from specimen.template.spec import LineField
from specimen.template.template import Template
from specimen.tuning.choices import Parameters, hex_of, usual
from specimen.tuning.fits.flat_field import Developed
from specimen.tuning.fits.lines import LUMA, Crop, Lines
from specimen.tuning.fits.spread import histogram_of
from specimen.tuning.fits.typography import by_miss, faces
from specimen.tuning.samples import Sample
from specimen.tuning.twins import Twins

REWRITES, CUTS = ("inpaint-rewrite",), ("crop-replace", "copy-move")
LEAST = 3
"""Fewer samples of a kind would make all its forgeries alike, so then part of its usual errors stays."""
_MOST = 40
_FITTED = ("size", "width", "offset_x", "offset_y", "stroke", "softness")
_SAME_INK = 8
_PLAIN_SEAM, _SEAM_ROWS = 1.3, 12
_OVERFLOW = 5
"""Pixels by which a forger's text may leave the box of the value that it replaced."""
Measures = dict[str, Scalar]
Quantiles = dict[int, dict[str, float]]


def fit_forgers(
    samples: Mapping[Sample, Developed], twins: Twins, parameters: Choices
) -> tuple[dict[str, Parameters], Quantiles]:
    """Each kind's parameters, and where each measured sample lies in their distributions."""
    template, forgers, quantiles = twins.template, {}, defaultdict[int, dict[str, float]](dict)
    for kind in (*REWRITES, *CUTS):
        forged = [
            (sample, name)
            for sample in samples
            for name in sample.tampered[:1]
            if sample.attack == (kind,) and isinstance(template.spec.fields[name], LineField)
        ]
        found: Parameters = {}
        if kind in REWRITES:
            measures = _rewrites(forged[:_MOST], samples, twins, parameters)
        else:
            measures = _cuts(forged[:_MOST], samples, template)
        for key in next(iter(measures.values()), ()):
            values = [own[key] for own in measures.values()]
            found[key] = histogram_of(values, STAGES["tamper"].parameters[key])
            for sample, quantile in zip(measures, _quantiles(values), strict=True):
                quantiles[sample.number][f"tamper.{key}"] = quantile
        if measures:  # what the errors stood for is now in the distributions
            unfitted = ("position_error", "tone_error", *(["size_error"] if kind in REWRITES else []))
            errors, kept = usual(STAGES["tamper"]), max(0, 1 - len(measures) / LEAST)
            found |= {name: round(kept * getattr(errors, name), 3) for name in unfitted}
        if len(forged) >= LEAST:
            found["prefer"] = _targets([name for _, name in forged], template, {s.side for s, _ in forged})
        if found:
            forgers[kind] = {f"tamper.{key}": choice for key, choice in sorted(found.items())}
    return forgers, dict(quantiles)


def _quantiles(values: Sequence[Scalar]) -> list[float]:
    """`histogram_of` keeps values in their order, so a value's rank finds it again."""
    ranks = np.argsort(np.argsort(np.array(values), kind="stable"))
    return ((ranks + 0.5) / len(values)).round(4).tolist()


def _targets(names: Sequence[str], template: Template, sides: set[str]) -> Distribution:
    """How often each field is forged: drawn towards equal shares, as far as chance explains the counts."""
    lines = [n for n, f in template.spec.fields.items() if isinstance(f, LineField) and f.side in sides]
    counts = np.array([Counter(names)[name] for name in lines], float)
    chi_square = np.square(counts - counts.mean()).sum() / counts.mean()
    chance = min(1, (len(lines) - 1) / max(chi_square, 1e-9))
    shares = (chance * counts.mean() + (1 - chance) * counts) / len(names)
    return weighted(dict(zip(lines, shares.round(3).tolist(), strict=True)))


def _rewrites(
    forged: Sequence[tuple[Sample, str]],
    samples: Mapping[Sample, Developed],
    twins: Twins,
    parameters: Choices,
) -> dict[Sample, Measures]:
    """The typography of each rewritten value, against its field's own."""
    template, pairs = twins.template, {}
    for sample, name in forged:
        if name in sample.values:
            field, scope = template.spec.fields[name], template.scopes[name]
            box = sample.boxes[name].padded(_OVERFLOW)
            crop = Crop(sample.values[name], box, samples[sample], template.blank(field.side))
            if crop.shows_ink:
                lines = Lines([crop], field, {key: scope.parameters[key] for key in _FITTED}, twins.renderer)
                pairs[sample] = (own := usual(scope, parameters)), _forged(lines, own)
    if len(pairs) < LEAST:
        return {}
    inks, own_inks = (np.array([rgb(pair[which].ink) for pair in pairs.values()], float) for which in (1, 0))
    shared: Measures = {}
    if np.abs(np.median(inks - own_inks, axis=0)).max() > _SAME_INK:
        own_inks = np.median(inks, axis=0)
        shared["ink"] = hex_of(own_inks)
    return {
        sample: shared
        | {name: getattr(new, name) for name in ("font", "weight", "slant", "width", "stroke")}
        | {name: getattr(new, name) - getattr(own, name) for name in ("offset_x", "offset_y", "softness")}
        | {"size": new.size / own.size, "tone": float(tone)}
        for (sample, (own, new)), tone in zip(pairs.items(), (inks - own_inks) @ LUMA, strict=True)
    }


def _forged(lines: Lines, own: TextParameters) -> TextParameters:
    start = replace(own, width=1, spacing=0, advances=OWN_ADVANCES, stroke=0, softness=0.5)
    shaping = replace(lines, free={key: lines.free[key] for key in _FITTED[:4]})
    likely = []
    for slant in ("upright", "italic"):
        styles = faces(replace(start, slant=slant), lines.renderer.fonts, ("font", "weight"))
        likely += sorted((shaping.roughly(shaping.placed(style, 0)) for style in styles), key=by_miss)[:3]
    best = min((shaping.refined(match.style, 4) for match in likely), key=by_miss)
    return lines.toned(best.style)


def _cuts(
    forged: Sequence[tuple[Sample, str]], samples: Mapping[Sample, Developed], template: Template
) -> dict[Sample, Measures]:
    """Where each pasted value lies, and on what paper, against the same field of genuine cards."""
    measures: dict[Sample, Measures] = {}
    for sample, name in forged:
        genuine = [s for s in samples if s.side == sample.side and not s.attack]
        seen = [_placing(samples[one], template, name) for one in (sample, *genuine)]
        if seen[0] is None or len(others := [one for one in seen[1:] if one is not None]) < LEAST:
            continue
        middle = np.median(others, axis=0)
        # What genuine values differ by, through their letters alone, is not the forger's doing.
        noise, change = 1.5 * np.median(np.abs(others - middle), axis=0), seen[0] - middle
        x, y, tone, *_ = (np.sign(change) * np.sqrt(np.maximum(change**2 - noise**2, 0))).tolist()
        # Row by row, since the tops of round letters look like a seam in genuine values too.
        seams = seen[0][-_SEAM_ROWS:] / np.max(others, axis=0)[-_SEAM_ROWS:].clip(2)
        shift = max(0.0, float(seams.argmax()) + 2 - max(y, 0)) if seams.max() > _PLAIN_SEAM else 0.0
        measures[sample] = {"offset_x": x, "offset_y": y, "tone": tone, "cut_shift": shift}
    return measures


def _placing(sample: Developed, template: Template, name: str) -> Array | None:
    """Of a field's text: its aligned edge, foot and paper's tone, and how like a seam each top row is."""
    field = template.spec.fields[name]
    assert isinstance(field, LineField)
    crop = Crop("", field.box, sample, template.blank(field.side))
    if not crop.shows_ink:
        return None
    (left, top), (right, bottom) = crop.edges - (crop.window.x, crop.window.y)
    change = (crop.change @ LUMA)[int(top) : int(bottom) + 1, int(left) : int(right) + 1]
    paper = np.median(change[np.abs(change) <= np.median(np.abs(change))])
    edge = {"left": left, "centre": (left + right) / 2, "right": right}[field.align]
    # Along a seam, strokes both end and begin in one row. A letter's own edges mostly do one or the other.
    steps = np.diff(change, axis=0) / (np.abs(change).max() + 1)
    seams = np.sqrt(np.prod([(np.maximum(sign * steps, 0) ** 3).sum(axis=1) for sign in (1, -1)], axis=0))
    upper = seams[: min(len(seams) // 3 + 1, _SEAM_ROWS)] / (np.median(np.append(seams, 0)) + 0.1)
    return np.r_[edge, bottom, paper, upper, np.zeros(_SEAM_ROWS - len(upper))]
