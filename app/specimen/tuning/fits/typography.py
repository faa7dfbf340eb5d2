"""Finds each field's font and typography: a glance at every face, then least squares on the likeliest."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Any

import numpy as np

from specimen.core.parameters import rgb
from specimen.core.scopes import Choices, Scope
from specimen.template.fonts import Fonts
from specimen.template.parameters import OWN_ADVANCES, TextParameters
from specimen.tuning.choices import Parameters, hex_of, usual
from specimen.tuning.fits.flat_field import Developed
from specimen.tuning.fits.lines import STEPS, Crop, Lines, Match
from specimen.tuning.samples import Sample
from specimen.tuning.twins import Twins

_CROPS, _MOST_CROPS = 8, 20
_CROWD = 8
"""Advances name the characters that were seen. Pooled over this many values, that tells of no single one."""
_SAME_FONT = 0.06
_LIKELY = 6
_SAME_FAMILY = 1.12
"""A card has few fonts, so one that another field uses wins unless it misses this much more."""
_THINNED = 1.5
"""A face that fits only with its stems thinned to the limit stays too heavy, which detectors notice."""
_SOFTEST_UNSEEN = 0.38
"""A Gaussian below this width hardly changes a pixel, and JPEG alone looks like one."""
_SAME_INK = 14
_HOPELESS = 0.75
by_miss = attrgetter("miss")


def fit_text(
    samples: Mapping[Sample, Developed], twins: Twins, fixed: Choices, tick: Callable[[], None]
) -> Iterator[tuple[str, Parameters | None]]:
    """Each field with a value in some sample, and its parameters: None where no font explains the ink."""
    template, found = twins.template, {}
    for name, field in template.spec.fields.items():
        if field.typeset:
            # Genuine cards first, and each person once before anyone twice.
            usable = [s for s in samples if name in s.values and s.intact(name) and _whole(s.values[name])]
            order = sorted(
                usable,
                key=lambda s: (bool(s.attack), sum(o.person == s.person for o in usable[: usable.index(s)])),
            )
            blank = template.blank(field.side)
            crops = [Crop(s.values[name], s.boxes[name], samples[s], blank) for s in order[:_MOST_CROPS]]
            if crops := [crop for crop in crops if crop.shows_ink]:
                found[name] = crops
    chosen: dict[str, tuple[Lines, TextParameters, bool]] = {}
    for name in sorted(found, key=lambda name: -len(set("".join(crop.value for crop in found[name])))):
        scope = template.scopes[name]
        free = {key: p for key, p in scope.parameters.items() if _is_free(scope, key, fixed)}
        lines = Lines(found[name], template.spec.fields[name], free, twins.renderer)
        best = _best(lines.first(_CROPS), usual(scope, fixed), [style for _, style, _ in chosen.values()])
        tick()
        if best.miss > _HOPELESS:
            yield name, None
            continue
        if best.miss < _SAME_FONT:
            style = replace(best.style, ink=lines.ink(best.style))
        else:
            style = lines.toned(_with_advances(lines, best.style))
        chosen[name] = lines, style, best.miss < _SAME_FONT
    inks = np.array([rgb(style.ink) for _, style, _ in chosen.values()])
    for name, (lines, style, exact) in chosen.items():
        # A stand-in font trades ink against weight. A card has few inks, so the other fields settle it.
        alike = inks[np.abs(inks - rgb(style.ink)).max(axis=1) <= _SAME_INK]
        if not exact and len(alike) > 2 and "ink" in lines.free:
            style = lines.toned(style, hex_of(np.median(alike, axis=0)))
        if style.softness < _SOFTEST_UNSEEN:
            style = replace(style, softness=0)
        yield name, {
            f"{template.scopes[name].name}.{key}": round(value, 3) if key in STEPS else value
            for key in lines.free
            for value in [getattr(style, key)]
        }  # fmt: skip


def faces(style: TextParameters, fonts: Fonts, free: Collection[str]) -> list[TextParameters]:
    """The style in every family and weight that it may take."""
    families = [family for family in fonts.families.values() if family.kind != "handwriting"]
    return [
        replace(style, font=family.name, weight=weight)
        for family in (families if "font" in free else [fonts.family(style.font)])
        if "font" not in free or family.faces[0].characters.issuperset("Aa1")
        for weight in (sorted({face.weight for face in family.faces}) if "weight" in free else [style.weight])
    ]


def _best(lines: Lines, given: TextParameters, chosen: Sequence[TextParameters]) -> Match:
    plain: dict[str, Any] = {
        "width": 1,
        "spacing": 0,
        "advances": OWN_ADVANCES,
        "stroke": 0,
        "softness": 0.5,
        "slant": "upright",
    }
    start = replace(given, **{key: value for key, value in plain.items() if key in lines.free})
    few = lines.first(3 if len(lines.crops[0].value) < 30 else 1)

    def glance(style: TextParameters) -> Match:
        return min((few.roughly(few.placed(style, share)) for share in (0.2, 1)), key=by_miss)

    def handicapped(match: Match) -> float:
        thinned = "stroke" in lines.free and match.style.stroke < 0.8 * lines.free["stroke"].low
        familiar = any(match.style.font == style.font for style in chosen)
        return match.miss * (_THINNED if thinned else 1) / (_SAME_FAMILY if familiar else 1)

    glances = sorted(map(glance, faces(start, lines.renderer.fonts, lines.free)), key=by_miss)
    if "slant" in lines.free and glance(replace(glances[0].style, slant="italic")).miss < glances[0].miss:
        glances = sorted(
            [*glances, *(glance(replace(m.style, slant="italic")) for m in glances)], key=by_miss
        )
    known = {(style.font, style.weight) for style in chosen}
    likely = [
        m.style for rank, m in enumerate(glances) if rank < _LIKELY or (m.style.font, m.style.weight) in known
    ]
    own = replace(given, softness=max(given.softness, start.softness))
    closer = sorted((few.refined(style, 5) for style in (own, *likely)), key=handicapped)
    rivals = [match for match in closer[:3] if handicapped(match) <= 1.5 * handicapped(closer[0])]
    return min((lines.refined(match.style, 7) for match in rivals), key=handicapped)


def _with_advances(lines: Lines, style: TextParameters) -> TextParameters:
    """In a font that only stands in, each letter is a little too wide or narrow, and the errors add up."""
    if (
        "advances" not in lines.free
        or lines.field.kind == "mrz"
        or len({c.value for c in lines.crops}) < _CROWD
    ):
        return style
    seen = {char for crop in lines.crops for char in crop.characters}
    return lines.refined(
        style, 8, sorted(char for char in seen if char.isprintable() and not char.isspace())
    ).style


def _is_free(scope: Scope, name: str, fixed: Choices) -> bool:
    parameter = scope.parameters[name]
    return not fixed.keys() & scope.keys(name) and (not parameter.numeric or parameter.low < parameter.high)


def _whole(value: str) -> bool:
    """A zone's rows have one length."""
    return len(set(map(len, value.split("\n")))) == 1
