"""The HTML report. A section is a template in `pages`, named in `report.html` or `detector.html`."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

from specimen.core.pages import PALETTE, render_page
from specimen.datasets import Item
from specimen.detectors import Detector
from specimen.evaluation.report import forecast, tables
from specimen.evaluation.report.answers import answers, text
from specimen.evaluation.report.charts import det_chart, histogram_chart, sweep_chart
from specimen.evaluation.report.mistakes import Picture, picture_of
from specimen.evaluation.results import BONA_FIDE, NAMES, Curve, Evaluation, Extraction, Gate, Performance

_MAPS_WITHOUT_ERRORS = 4
_FLIPS_PICTURED = 12


def report_page(evaluation: Evaluation, generated: Sequence[Item], at_hand: Mapping[str, Detector]) -> str:
    """`generated` are the images that may be pictured: those of a batch, and no others."""
    detectors, images = evaluation.detectors, evaluation.data.bona_fide
    named = {item.file_name: item for item in generated}
    colours = dict(zip([BONA_FIDE, *evaluation.data.attacks], cycle(PALETTE), strict=False))
    sections = [
        {
            "result": one,
            "det": _det({n: (k.det, k.apcer.rate, one.bpcer) for n, k in one.kinds.items()}, images, colours),
            "histogram": histogram_chart(one),
            "sweeps": [sweep_chart(sweep, colours) for sweep in one.curves],
            "pictures": _pictures(one, named, at_hand.get(one.name)),
        }
        for one in detectors
    ]
    compared = {one.name: (one.det, one.apcer, one.bpcer) for one in detectors}
    return render_page(
        "specimen.evaluation.report",
        "report.html",
        evaluation=evaluation,
        data=evaluation.data,
        sections=sections,
        flips=[_flips(gate, named) for gate in evaluation.gates],
        det=_det(compared, images, dict(zip(compared, cycle(PALETTE)))) if len(detectors) > 1 else None,
        names=NAMES,
        colours=colours,
        palette=PALETTE,
        tables=tables,
        forecast=forecast,
        plain_sections=list(answers(evaluation)),
    )


def extraction_page(found: Extraction, name: str) -> str:
    return render_page("specimen.evaluation.report", "extraction.html", name=name, plain_sections=text(found))


def _det(
    curves: Mapping[str, tuple[Curve | None, float | None, float | None]],
    images: int,
    colours: Mapping[str, str],
) -> dict[str, Any] | None:
    """The chart of those that have a curve, and their colours."""
    drawn = {name: (det, (apcer or 0, bpcer or 0)) for name, (det, apcer, bpcer) in curves.items() if det}
    if not drawn:
        return None
    lines, points = zip(*drawn.values(), strict=True)
    own = {name: colours[name] for name in drawn}
    return {"image": det_chart(lines, points, images, list(own.values())), "colours": own}


def _flips(gate: Gate, named: Mapping[str, Item]) -> dict[str, Picture]:
    worse = (one.file_name or "" for one in gate.flipped[:_FLIPS_PICTURED] if one.worse)
    items = [named[name] for name in worse if name in named]
    return {item.file_name: picture for item in items if (picture := picture_of(item, None))}


def _pictures(one: Performance, named: Mapping[str, Item], detector: Detector | None) -> dict[str, Picture]:
    """Of the worst errors; a detector that made none still shows where it looks, on the first attacks."""
    items = [named[mistake.file_name] for mistake in one.worst_errors]
    if not items and detector and not one.silent:
        items = [item for item in named.values() if item.label == "attack"][:_MAPS_WITHOUT_ERRORS]
    return {item.file_name: picture for item in items if (picture := picture_of(item, detector))}
