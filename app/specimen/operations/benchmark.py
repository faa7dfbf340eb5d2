"""`specimen benchmark`."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

from pydantic import AliasChoices, Field, WithJsonSchema
from pydantic.json_schema import SkipJsonSchema

from specimen.core.library import Library
from specimen.core.options import Listed
from specimen.core.settings import Lane
from specimen.core.terminal import notes
from specimen.detectors import describe_detector
from specimen.evaluation.options import Options
from specimen.operations.fields import Data, Detectors, Flag, Input, Local, Output, ScoresFile
from specimen.operations.lanes import lane_for
from specimen.operations.operation import Context, Operation
from specimen.suites.folder import REPORT, BenchmarkFolder
from specimen.suites.recipe import Choices
from specimen.suites.results import Benchmark, Estimate, calls_in_words
from specimen.suites.suite import BUNDLED

if TYPE_CHECKING:
    from specimen.suites.runner import Runner

_Suite = Annotated[Path, WithJsonSchema({"type": "string", "enum": list(BUNDLED)}), Input(words=BUNDLED)]
_Earlier = Annotated[Path, WithJsonSchema({"type": "string"}), Input(folder=True, job=("benchmarks", ""))]


class RunBenchmark(Choices, Options, Operation[Benchmark | Estimate]):
    """A suite's images are made once and kept. A regression or a broken limit exits with 1."""

    detectors: Detectors = Field(  # type: ignore[assignment]
        min_length=1,
        validation_alias=AliasChoices("detectors", "detector"),
        description="NAME, or NAME@VERSION. A vendor is sent every image, and any samples",
    )
    out: SkipJsonSchema[Annotated[Path, Output("")]] = Field(
        description="A new or empty folder; or an interrupted benchmark, to go on with"
    )
    suite: _Suite | None = Field(
        None, description="A bundled suite, or a file of your own. By default quick, or the baseline's"
    )
    baseline: _Earlier | None = Field(
        None, description="An earlier benchmark: its folder, or on a service its id. Its images are used"
    )
    samples: Data | None = Field(None, description="Real images, for the forecast and the fitness check")
    real: Annotated[list[ScoresFile], Listed] = Field(
        [], description="In place of samples, a detector's scores of them, for the forecast"
    )
    dry_run: bool = Field(False, description="Only say how many images and calls it would take")
    workers: Annotated[SkipJsonSchema[int | None], Local()] = Field(
        None, ge=1, description="Processes that make images; by default, one for each core"
    )
    # Options about scores files, which are no fields here: a detector's record says these things.
    higher_means: ClassVar[list[Any]] = []  # type: ignore[misc]
    names: ClassVar[list[Any]] = []  # type: ignore[misc]
    own_thresholds: ClassVar[list[Any]] = []  # type: ignore[misc]

    positional = ("detectors", "out")
    flags: ClassVar = {
        "out": Flag(metavar="FOLDER"),
        "baseline": Flag(metavar="FOLDER"),
        "suite": Flag(metavar="|".join([*BUNDLED, "FILE"])),
        "dry_run": Flag(("--dry-run",)),
        "fairness": Flag(("--fairness",), "COLUMN"),
        "fail_above": Flag(metavar="METRIC=RATE", parse=list),
    }
    examples: ClassVar = {
        "The bundled detector": {"detectors": ["baseline"]},
        "A release against the last one": {"detectors": ["ours"], "baseline": "5be0417c9a3d2f80"},
        "How many calls it would take": {"detectors": ["acme"], "suite": "standard", "dry_run": True},
    }

    def runner(self, library: Library, **source: Any) -> "Runner":
        from specimen.suites.runner import Runner
        from specimen.suites.source import Source

        options = self.model_dump(
            include=Options.model_fields.keys() - {"detectors", "seed"}, exclude_unset=True
        )
        images = Source(self.suite, self.settings(Choices), self.baseline, library, **source)
        out = BenchmarkFolder(self.out)
        return Runner(images, self.detectors, out, Options(**options), self.samples, self.real)

    def run(self, context: Context) -> Benchmark | Estimate:
        runner = self.runner(context.library)
        return runner.estimate() if self.dry_run else runner.run(self.workers, context.progress)

    def pinned(self, library: Library) -> dict[str, Any]:
        return {"detectors": [describe_detector(str(name), library).reference for name in self.detectors]}

    def lane(self, library: Library) -> Lane:
        return "cpu" if self.dry_run else lane_for(self.detectors, library, long=True)

    def files(self, result: Benchmark | Estimate, library: Library) -> Iterable[Path]:
        return BenchmarkFolder(self.out).files()

    def failures(self, result: Benchmark | Estimate) -> Sequence[str]:
        return result.failures if isinstance(result, Benchmark) else ()

    def summary(self, result: Benchmark | Estimate) -> str:
        from specimen.evaluation.report.terminal import summary

        if isinstance(result, Estimate):
            made = "are made already" if result.kept else "have yet to be made"
            count = f"The suite {result.suite} has {result.images:,} images, which {made}."
            calls = calls_in_words(result.calls) or ["No vendor will be called."]
            return "\n".join([count, *calls, *notes(result.remarks)])
        suite = result.suite
        lines = [
            f"The suite is {suite.name}, version {suite.version}: {suite.images:,} images with the "
            f"fingerprint {suite.fingerprint[:12]}.",
            f"Their audit: {result.audit.verdict}",
            *(f"{run.name} was called {run.calls:,} times." for run in result.runs if run.calls is not None),
            f"The report is {self.out / REPORT}",
        ]
        return "\n".join([summary(result), "", *lines])
