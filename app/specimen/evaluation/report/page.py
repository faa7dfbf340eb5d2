"""The HTML report."""

from collections.abc import Mapping, Sequence

from specimen.core.pages import PALETTE, render_page
from specimen.datasets import Item
from specimen.detectors import Detector
from specimen.evaluation.report.charts import det_chart, histogram_chart
from specimen.evaluation.report.mistakes import Picture, picture_of
from specimen.evaluation.results import NAMES, Curve, Evaluation, Performance

_MAPS_WITHOUT_ERRORS = 4


def report_page(evaluation: Evaluation, generated: Sequence[Item], at_hand: Mapping[str, Detector]) -> str:
    """`generated` are the images that may be pictured: those of a batch, and no others."""
    detectors, images = evaluation.detectors, evaluation.data.bona_fide
    named = {item.file_name: item for item in generated}
    sections = [
        {
            "result": one,
            "det": _det(
                {name: (kind.det, kind.apcer.rate, one.bpcer) for name, kind in one.kinds.items()}, images
            ),
            "histogram": histogram_chart(one),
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
        det=_det(compared, images) if len(detectors) > 1 else None,
        names=NAMES,
        palette=PALETTE,
    )


def _det(
    curves: Mapping[str, tuple[Curve | None, float | None, float | None]], images: int
) -> dict[str, object] | None:
    """The chart of those that have a curve, and their names."""
    drawn = {name: (det, (apcer or 0, bpcer or 0)) for name, (det, apcer, bpcer) in curves.items() if det}
    if not drawn:
        return None
    lines, points = zip(*drawn.values(), strict=True)
    return {"image": det_chart(lines, points, images), "names": list(drawn)}


def _pictures(one: Performance, named: Mapping[str, Item], detector: Detector | None) -> dict[str, Picture]:
    """Of the worst errors; a detector that made none still shows where it looks, on the first attacks."""
    items = [named[mistake.file_name] for mistake in one.worst_errors]
    if not items and detector:
        items = [item for item in named.values() if item.label == "attack"][:_MAPS_WITHOUT_ERRORS]
    return {item.file_name: picture for item in items if (picture := picture_of(item, detector))}
