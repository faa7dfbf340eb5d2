"""The private report: the search's progress, the figures, and samples beside their twins."""

import json
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import cv2

from specimen.core.pages import chart, picture_uri, render_page
from specimen.core.pixels import as_uint8
from specimen.detectors import Detector
from specimen.plan.profile import Profile
from specimen.tuning.choices import Fit
from specimen.tuning.judge import Judge
from specimen.tuning.results import Tuning
from specimen.tuning.samples import Sample
from specimen.tuning.search import Trial
from specimen.tuning.similarity import ssim_map

_SHOWN = 8
_WIDTH = 480


def report_page(
    result: Tuning,
    profile: Profile,
    trials: Sequence[Trial],
    samples: Sequence[Sample],
    fit: Fit,
    judge: Judge,
    guides: Sequence[Detector],
) -> str:
    columns = {
        "Untuned": result.before,
        "Tuned": result.after,
        "Tuned, with match_artifacts": result.after_matched,
    }
    written = profile.model_dump(mode="json", exclude_none=True, exclude_defaults=True)
    return render_page(
        "specimen.tuning",
        "report.html",
        result=result,
        columns={title: figures for title, figures in columns.items() if figures},
        guides=[guide.name for guide in guides],
        progress=_progress(trials) if len(trials) > 1 else None,
        rows=[_row(sample, fit, judge, guides) for sample in samples[:_SHOWN]],
        parameters=_by_scope(written.get("parameters", {})),
        forgers={kind: _by_scope(own) for kind, own in written.get("forgers", {}).items()},
        mix=profile.attacks,
        artifacts={label: _by_scope(own) for label, own in written.get("artifacts", {}).items()},
    )


def _progress(trials: Sequence[Trial]) -> str:
    scored = [
        (t.number, t.objective, t.samples == trials[0].samples)
        for t in trials
        if t.objective is not None and not t.refused
    ]
    whole, part = (
        [(number, value) for number, value, on_all in scored if on_all == wanted] for wanted in (True, False)
    )
    with chart(7.5, 3) as drawn:
        for points, marker, label in ((whole, "o", "Trial"), (part, "x", "On some of the samples")):
            if points:
                drawn.axes.plot(*zip(*points, strict=True), marker, markersize=4, label=label)
        best = list(accumulate((value for _, value in whole), max))
        drawn.axes.step([number for number, _ in whole], best, where="post", label="Best so far")
        drawn.axes.set(xlabel="Trial (0 is the direct fits)", ylabel="Objective")
        drawn.axes.legend()
    return drawn.uri


def _row(sample: Sample, fit: Fit, judge: Judge, guides: Sequence[Detector]) -> dict[str, Any]:
    assert sample.card is not None
    twin = judge.card(sample, fit, True)
    unlike = cv2.applyColorMap(as_uint8(255 * (1 - ssim_map(sample.card, twin))), cv2.COLORMAP_INFERNO)
    pictures = {
        "Sample": sample.card,
        "Untuned twin": judge.card(sample, Fit(), False),
        "Tuned twin": twin,
        "Difference": cv2.cvtColor(unlike, cv2.COLOR_BGR2RGB),
    }
    return {
        "sample": sample,
        "pair": judge.pairs([sample], fit, True, guides)[0],
        "pictures": {title: picture_uri(pixels, _WIDTH) for title, pixels in pictures.items()},
    }


def _by_scope(parameters: dict[str, Any]) -> dict[str, dict[str, str]]:
    scopes: dict[str, dict[str, str]] = {}
    for key, choice in parameters.items():
        scope, _, name = key.rpartition(".")
        scopes.setdefault(scope, {})[name] = choice if isinstance(choice, str) else json.dumps(choice)
    return scopes
