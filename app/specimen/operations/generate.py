"""`specimen generate`."""

import os
import time
from pathlib import Path
from typing import Annotated, Any, ClassVar

from pydantic import BaseModel, ConfigDict, Field, field_validator
from pydantic.json_schema import SkipJsonSchema

from specimen.batch.folder import SHEET, Batch, held_back_notice
from specimen.batch.interface import generate
from specimen.core.library import Library
from specimen.operations.fields import File, Flag, Local, Output
from specimen.operations.operation import Context, Operation
from specimen.plan.request import Request


class Counts(BaseModel):
    """As in the manifest."""

    model_config = ConfigDict(extra="allow")
    documents: int
    images: int


class Generate(Request, Operation[Counts]):
    out: SkipJsonSchema[Annotated[Path, Output("")]] = Field(
        description="A new or empty folder; or an interrupted batch, to go on with"
    )
    metadata: File | None = Field(
        None, description="People: CSV, TSV, XLSX, JSON or JSON Lines; or distributions in JSON"
    )
    workers: Annotated[SkipJsonSchema[int | None], Local()] = Field(
        None, ge=1, description="Processes; by default, one for each core"
    )
    _began: float = 0

    positional = ("out",)
    flags: ClassVar = {
        "parameters": Flag(("--set",), "PARAMETER=VALUE", adds=True),
        "out": Flag(metavar="FOLDER"),
        "rows": Flag(metavar="JSON"),
        "views": Flag(parse=lambda names: [name.lower() for name in names]),
    }
    examples: ClassVar = {
        "100 identity cards": {"templates": ["utopia-id"], "count": 100, "seed": 1},
        "Named people; what is missing is generated": {
            "rows": [{"surname": "Eriksson", "given_names": "Anna Maria", "birth_date": "1974-08-12"}]
        },
        "The same number for each sex and age band": {
            "count": 60,
            "balance": {"sex": ["F", "M"], "age": [[18, 39], [40, 64], [65, 85]]},
        },
        "Phone photos, half of them attacks": {
            "count": 40,
            "views": ["mobile"],
            "attacks": {"inpaint-rewrite": 0.25, "screen": 0.25},
        },
    }

    @field_validator("templates", mode="before")
    @classmethod
    def _folders_as_text(cls, named: Any) -> Any:
        return (
            [os.fspath(n) if isinstance(n, Path) else n for n in named] if isinstance(named, list) else named
        )

    def model_post_init(self, _: Any) -> None:
        self._began = time.perf_counter()

    def run(self, context: Context) -> Counts:
        batch = generate(
            self.out,
            self.settings(Request),
            metadata=self.metadata,
            workers=self.workers,
            library=context.library,
            progress=context.progress,
        )
        return Counts(**batch.manifest["counts"])

    def returned(self, result: Counts, library: Library) -> Batch:
        return Batch(self.out)

    def printed(self, result: Counts) -> dict[str, Any]:
        seconds = round(time.perf_counter() - self._began, 2)
        return result.model_dump() | {"seconds": seconds, "contact_sheet": self.out / SHEET}

    def summary(self, result: Counts) -> str:
        return (
            f"{result.images:,} images of {result.documents:,} documents are in {self.out} "
            f"({time.perf_counter() - self._began:.1f} s).\n"
            f"{held_back_notice(result.model_dump())}See {self.out / SHEET}"
        )
