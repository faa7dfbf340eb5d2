"""`specimen evaluate`."""

import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AliasChoices, Field, WithJsonSchema, model_validator

from specimen.core.errors import InputError
from specimen.core.library import Library
from specimen.core.options import Listed
from specimen.core.settings import Lane
from specimen.detectors import describe_detector
from specimen.evaluation.options import Options
from specimen.evaluation.results import Evaluation, Extraction
from specimen.operations.fields import Data, Detectors, Flag, Input, Labels, Output, ScoresFile, Work
from specimen.operations.lanes import lane_for
from specimen.operations.operation import Context, Operation
from specimen.operations.score import score_each

_Scores = Annotated[list[ScoresFile] | dict[str, ScoresFile], Listed]
_HeatMaps = Annotated[
    Path, WithJsonSchema({"type": "string"}), Input(folder=True, job=("scorings", "heatmaps.zip"))
]
# A job is always given the last two.
_FOR_TEXT = {
    "scores",
    "key",
    "task",
    "split",
    "slices",
    "resamples",
    "seed",
    "report",
    "markdown",
    "junit",
    "work",
}


class Evaluate(Options, Operation[Evaluation | Extraction]):
    scores: _Scores = Field(
        [],
        validation_alias=AliasChoices("scores", "scorings"),
        description="Scores files of the same images; on a service, also the ids of finished scorings",
    )
    key: Labels | None = Field(
        None,
        validation_alias=AliasChoices("key", "data"),
        description="The labels: a batch, other DATA, or a table. Our own scores files need none",
    )
    score_with: Detectors = Field(
        [], description="A detector that scores the key's images first. A vendor is sent every image"
    )
    work: Work = Field(None, description="A folder to keep those scores in, to resume from")
    baseline: _Scores | None = Field(
        None, description="An earlier version's scores; a regression exits with 1"
    )
    real: Annotated[list[ScoresFile], Listed] = Field(
        [], description="The same detector's scores of a few real images, for a forecast of the real rates"
    )
    heatmaps: _HeatMaps | None = Field(
        None, description="A folder with STEM.png for each image: 255 where it is surely tampered"
    )
    task: Literal["fraud", "ocr"] = Field(
        "fraud", description="`ocr` judges extracted text, in the columns file_name, field and value"
    )
    samples: Data | None = Field(None, description="Real images, for the forecast and the fitness check")
    detectors: Detectors = Field([], description="A detector that the checks may send images to")  # type: ignore[assignment]
    report: Annotated[Path | None, Output("report.html")] = Field(None, description="The report, in HTML")
    markdown: Annotated[Path | None, Output("summary.md")] = Field(None, description="A summary, in Markdown")
    junit: Annotated[Path | None, Output("junit.xml")] = Field(None, description="The checks, as JUnit XML")

    arguments = ("scores",)
    flags: ClassVar = {
        "higher_means": Flag(("--higher-means",)),
        "fairness": Flag(("--fairness",), "COLUMN"),
        "fail_above": Flag(metavar="METRIC=RATE", parse=list),
    }
    examples: ClassVar = {
        "One scoring": {"scores": ["5be0417c9a3d2f80"]},
        "Two detectors, at a threshold fixed on validation": {
            "scores": ["5be0417c9a3d2f80", "9f3a2c11d04b7e65"],
            "threshold": "validation",
        },
    }

    @model_validator(mode="after")
    def _has_scores(self) -> Self:
        if not self.scores and not self.score_with:
            raise ValueError("give a scores file, or a detector to score with")
        if self.score_with and not self.key:
            raise ValueError("a detector to score with needs the images, as the key")
        return self

    @model_validator(mode="after")
    def _fits_the_task(self) -> Self:
        if self.task == "ocr":
            if unused := [name for name in self.model_fields_set - _FOR_TEXT if getattr(self, name)]:
                raise ValueError(f"{min(unused)} has no meaning for the task ocr")
            if len(self.scores) != 1 or not self.key:
                raise ValueError("the task ocr takes one file of what was read, and the batch as the key")
        return self

    def run(self, context: Context) -> Evaluation | Extraction:
        if self.task == "ocr":
            from specimen.evaluation.evaluator import evaluate_extraction

            assert self.key
            (read,) = self.scores.values() if isinstance(self.scores, dict) else self.scores
            written = self.report, self.markdown
            return evaluate_extraction(read, self.key, self.settings(Options), *written, context.progress)
        if not self.score_with:
            return self._evaluated(context)
        assert self.key
        with tempfile.TemporaryDirectory(prefix="specimen-scores-") as scratch:
            scored, progress = score_each(self.key, self.score_with, self.work or Path(scratch), context)
            return self._after(scored)._evaluated(replace(context, progress=progress))

    def _after(self, scored: dict[str, Path]) -> Self:
        """The request with these files before its own, which keep what was said of each."""
        given = list(self.scores.values() if isinstance(self.scores, dict) else self.scores)
        names = self.names or (list(self.scores) if isinstance(self.scores, dict) else [])
        directions = self.higher_means
        if len(directions) == 1:
            directions = directions * (len(given) + len(self.baseline or ()))
        if taken := scored.keys() & set(names):
            raise InputError(f"{min(taken)} is the name of a detector and of a scores file; rename the file")
        each = {
            "scores": [*scored.values(), *given],
            "names": names and [*scored, *names],
            "higher_means": directions and ["attack"] * len(scored) + [*directions],
            "own_thresholds": self.own_thresholds and [*[None] * len(scored), *self.own_thresholds],
        }
        return self.model_copy(update=each)

    def _evaluated(self, context: Context) -> Evaluation:
        from specimen.evaluation.evaluator import evaluate

        passed = type(self).model_fields.keys() - Options.model_fields.keys() - {"score_with", "work", "task"}
        own = {name: getattr(self, name) for name in passed}
        return evaluate(
            options=self.settings(Options, detectors=[]),
            detectors=self.detectors,
            library=context.library,
            progress=context.progress,
            **own,
        )

    def pinned(self, library: Library) -> dict[str, Any]:
        references = [describe_detector(str(name), library).reference for name in self.score_with]
        return {"score_with": references} if references else {}

    def files(self, result: Evaluation | Extraction, library: Library) -> Iterable[Path]:
        return self.work.glob("scores-*.csv") if self.work else ()

    def lane(self, library: Library) -> Lane:
        return lane_for([*self.detectors, *self.score_with], library)

    def failures(self, result: Evaluation | Extraction) -> Sequence[str]:
        return result.failures if isinstance(result, Evaluation) else ()

    def summary(self, result: Evaluation | Extraction) -> str:
        from specimen.evaluation.report.terminal import summary

        return summary(result) + (f"\n\nThe report is {self.report}" if self.report else "")
