"""`specimen evaluate`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, ClassVar

from pydantic import AliasChoices, Field

from specimen.core.library import Library
from specimen.core.options import Listed
from specimen.core.settings import Lane
from specimen.evaluation.options import Options
from specimen.evaluation.results import Evaluation
from specimen.operations.fields import Data, Detectors, Flag, Labels, Output, ScoresFile
from specimen.operations.operation import Context, Operation

_Scores = Annotated[list[ScoresFile] | dict[str, ScoresFile], Listed]


class Evaluate(Options, Operation[Evaluation]):
    scores: _Scores = Field(
        validation_alias=AliasChoices("scores", "scorings"),
        description="Scores files of the same images; on a service, also the ids of finished scorings",
    )
    key: Labels | None = Field(
        None,
        validation_alias=AliasChoices("key", "data"),
        description="The labels: a batch, other DATA, or a table. Our own scores files need none",
    )
    baseline: _Scores | None = Field(
        None, description="An earlier version's scores; a regression exits with 1"
    )
    real: Annotated[list[ScoresFile], Listed] = Field(
        [], description="The same detector's scores of a few real images, for a forecast of the real rates"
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

    def run(self, context: Context) -> Evaluation:
        from specimen.evaluation.evaluator import evaluate

        own = {name: getattr(self, name) for name in type(self).model_fields.keys() - Options.model_fields}
        return evaluate(
            options=self.settings(Options, detectors=[]),
            detectors=self.detectors,
            library=context.library,
            progress=context.progress,
            **own,
        )

    def lane(self, library: Library) -> Lane:
        return "gpu" if self.detectors else "cpu"

    def failures(self, result: Evaluation) -> Sequence[str]:
        return result.failures

    def summary(self, result: Evaluation) -> str:
        from specimen.evaluation.report.terminal import summary

        return summary(result) + (f"\n\nThe report is {self.report}" if self.report else "")
