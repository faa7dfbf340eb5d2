"""`specimen compare`."""

from pathlib import Path
from typing import Annotated, ClassVar

from pydantic import Field

from specimen.core.library import Library
from specimen.core.settings import Lane
from specimen.evaluation.options import CompareOptions
from specimen.evaluation.results import Comparison
from specimen.operations.fields import DATA, Data, File, Output
from specimen.operations.operation import Context, Operation


class Compare(CompareOptions, Operation[Comparison]):
    """It gives FID, KID and a t-SNE plot."""

    first: Data = Field(description=DATA)
    second: Data = Field(description="Another")
    plot: Annotated[Path | None, Output("plot.png")] = Field(None, description="A t-SNE plot: .png or .svg")
    weights: File | None = Field(None, description="The network's weights, as a safetensors file")

    arguments = ("first", "second")
    examples: ClassVar = {"A batch with samples": {"first": "9f3a2c11d04b7e65", "second": "samples"}}

    def run(self, context: Context) -> Comparison:
        from specimen.evaluation.comparison import compare

        sets, options = (self.first, self.second), self.settings(CompareOptions)
        return compare(*sets, options, plot=self.plot, weights=self.weights, progress=context.progress)

    def lane(self, library: Library) -> Lane:
        return "gpu-long"

    def summary(self, result: Comparison) -> str:
        alike, (ours, theirs) = result.fid_if_alike, result.images
        lines = [
            f"FID {result.fid:.2f} (sets of this size from one source would give about {alike:.2f})",
            f"KID {result.kid:.4f} (p = {result.kid_p:.3f} that the sets are from one source)",
            f"From {ours:,} and {theirs:,} images, by the features of {result.network}.",
            result.note,
            *([f"The plot is {self.plot}"] if self.plot else []),
        ]
        return "\n".join(lines)
