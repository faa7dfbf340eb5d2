"""`specimen score`."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, ClassVar

from pydantic import BaseModel, Field, field_validator
from pydantic.json_schema import SkipJsonSchema

from specimen.core.errors import InputError
from specimen.core.library import Library
from specimen.core.progress import Progress
from specimen.core.settings import Lane
from specimen.core.terminal import notes
from specimen.datasets import Dataset, as_dataset
from specimen.datasets.model import LeftOut, left_out_lines
from specimen.detectors import Detector, describe_detector, open_detector, probe_of, score_items, write_scores
from specimen.detectors.faults import cause_of
from specimen.detectors.heat_maps import saved
from specimen.detectors.scores_file import refuse_other_file
from specimen.evaluation.scores.columns import counted
from specimen.operations.fields import DATA, Data, Flag, NamedDetector, Output
from specimen.operations.lanes import lane_for
from specimen.operations.operation import Context, Operation

SCORES = "scores.csv"
_HEAT_MAPS = Output("heatmaps.zip", private=True, usual=False)


class Scoring(BaseModel):
    detector: str
    images: int
    scored: int
    non_responses: int
    statuses: dict[str, int] = Field(description="How many images have each status")
    remarks: list[str]
    left_out: list[LeftOut]
    device: str | None = Field(description="Where the model ran; null for a vendor")

    @classmethod
    def of(
        cls, detector: str, statuses: Mapping[str, int], dataset: Dataset | None, device: str | None
    ) -> "Scoring":
        total, scored = sum(statuses.values()), statuses.get("ok", 0)
        return cls(
            detector=detector,
            device=device,
            images=total,
            scored=scored,
            non_responses=total - scored,
            statuses=dict(statuses),
            remarks=list(dataset.remarks) if dataset else [],
            left_out=list(dataset.left_out) if dataset else [],
        )


class Score(Operation[Scoring]):
    """A higher score means attack."""

    data: Data = Field(description=DATA)
    detector: NamedDetector = Field(description="NAME, or NAME@VERSION. A vendor is sent every image")
    out: SkipJsonSchema[Annotated[Path, Output(SCORES)]] = Field(description="The scores file to write")
    split: str | None = Field(None, description="Only this split: train, validation or test")
    heatmaps: Annotated[Path | None, _HEAT_MAPS] = Field(
        None, description="A new folder for the detector's heat map of each image"
    )

    arguments, positional = ("data",), ("data", "detector", "out")
    flags: ClassVar = {"heatmaps": Flag(metavar="FOLDER")}
    examples: ClassVar = {"A batch": {"data": "9f3a2c11d04b7e65", "detector": "probe"}}

    @field_validator("out")
    @classmethod
    def _is_free(cls, out: Path) -> Path:
        refuse_other_file(out)
        return out

    def run(self, context: Context) -> Scoring:
        dataset = as_dataset(self.data)
        dataset = dataset.of_split(self.split) if self.split else dataset
        named = self.detector
        detector = open_detector(named, context.library) if isinstance(named, str) else named
        outcomes = score_items(detector, dataset.items, context.progress, heat=bool(self.heatmaps))
        outcomes = saved(outcomes, dataset.items, self.heatmaps) if self.heatmaps else outcomes
        statuses = write_scores(self.out, dataset, detector, outcomes)
        return Scoring.of(detector.reference, statuses, dataset, getattr(detector, "device", None))

    def pinned(self, library: Library) -> dict[str, Any]:
        return {"detector": describe_detector(str(self.detector), library).reference}

    def lane(self, library: Library) -> Lane:
        return lane_for([self.detector], library)

    def returned(self, result: Scoring, library: Library) -> dict[str, int]:
        return result.statuses

    def summary(self, result: Scoring) -> str:
        missing = [
            f"No score for {counted(count, 'image')}: {cause_of(status)}."
            for status, count in result.statuses.items()
            if status != "ok"
        ]
        done = (
            f"Scored {result.scored:,} of {result.images:,} images with {result.detector}; wrote {self.out}."
        )
        return "\n".join([*notes(result.remarks), *left_out_lines(result.left_out), *missing, done])


def score_each(
    data: Path | Dataset, detectors: Sequence[str | Detector], folder: Path, context: Context
) -> tuple[dict[str, Path], Progress]:
    """A scores file for each, by name. One that `folder` has from the same detector and images is kept.

    Also gives the progress for a later step, which leaves the count of scored images as it is.
    """
    dataset, files = as_dataset(data), dict[str, Path]()
    opened = [open_detector(one, context.library) if isinstance(one, str) else one for one in detectors]
    if len({one.name for one in opened}) < len(opened):
        raise InputError("two of the detectors to score with have the same name")
    total, images = len(opened) * len(dataset.items), hashlib.sha256()
    for item in dataset.items:
        images.update(hashlib.sha256(probe_of(item).data).digest())

    def report(done: int, _: int) -> None:
        if context.progress:
            context.progress(min(len(files) * len(dataset.items) + done, total), total)

    folder.mkdir(parents=True, exist_ok=True)
    for detector in opened:
        report(0, total)
        out, stamp = folder / f"scores-{detector.name}.csv", f"{detector.reference} {images.hexdigest()}"
        mark = out.with_suffix(".done")
        if not (out.is_file() and mark.is_file() and mark.read_text("utf-8") == stamp):
            Score(data=dataset, detector=detector, out=out).run(replace(context, progress=report))
            mark.write_text(stamp, "utf-8")
        files[detector.name] = out
    return files, report
