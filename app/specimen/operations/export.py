"""`specimen export`."""

from pathlib import Path
from typing import Annotated

from pydantic import Field, StringConstraints

from specimen.exports.formats import FORMATS, Exported, export
from specimen.operations.operation import Context, Operation


class Export(Operation[Exported]):
    batch: Path = Field(description="A batch folder; with --server, a batch's id")
    format: Annotated[str, StringConstraints(to_lower=True)] = Field(description=", ".join(FORMATS))
    out: Path = Field(description="A new or empty folder")
    key: Path | None = Field(None, description="Where a blind pack's key goes; by default, OUT-key.csv")

    arguments, positional = ("batch",), ("batch", "format", "out")

    def run(self, context: Context) -> Exported:
        return export(self.batch, self.format, self.out, key=self.key)

    def summary(self, result: Exported) -> str:
        keep = f"\nKeep {result.key} to yourself; `specimen evaluate --key` needs it." if result.key else ""
        return f"Exported {result.images:,} images to {self.out}.{keep}"
