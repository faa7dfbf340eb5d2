"""`specimen learn`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, ClassVar

from pydantic import Field, field_validator
from pydantic.json_schema import SkipJsonSchema

from specimen.attacks.registry import check_new_name
from specimen.core.library import Library
from specimen.core.settings import Lane
from specimen.generators.settings import LearningSettings
from specimen.generators.stored import WEIGHTS_FILE, Generator, read_generator
from specimen.operations.fields import Data, Local, Name, Output, Work
from specimen.operations.operation import Context, Operation

SHEET = Output("sheet.jpg", private=True, default="{name}.private.jpg")
Learned = dict[str, Any]


class Learn(LearningSettings, Operation[Learned]):
    """The same command goes on where an interrupted one stopped."""

    data: Data = Field(description="Bona fide images; for a GAN, with prints or screens too")
    name: Name
    sheet: Annotated[Path | None, SHEET] = Field(None, description="A private sheet of what it has learned")
    vae: Annotated[SkipJsonSchema[Path | None], Local()] = Field(
        None, description="diffusion: a VAE's folder"
    )
    work: Work = Field(None, description="A folder for the checkpoint")

    arguments, positional = ("kind", "data"), ("kind", "data", "name")
    examples: ClassVar = {
        "On a CPU": {"kind": "cyclegan", "data": "captures", "preset": "small", "name": "our-print"}
    }

    @field_validator("kind", mode="before")
    @classmethod
    def _any_case(cls, kind: Any) -> Any:
        return kind.lower() if isinstance(kind, str) else kind

    def run(self, context: Context) -> Learned:
        from specimen.learning import learn

        asked = {name: getattr(self, name) for name in self.model_fields_set}
        return learn(
            **asked, library=context.library, source=context.source, progress=context.progress
        ).summary()

    def pinned(self, library: Library) -> dict[str, Any]:
        check_new_name(self.name, "generators", library)
        return {}

    def lane(self, library: Library) -> Lane:
        return "gpu-long"

    def returned(self, result: Learned, library: Library) -> Generator:
        return read_generator(library.find("generators", f"{self.name}@{result['version']}"))

    def files(self, result: Learned, library: Library) -> Iterable[Path]:
        return () if result["private"] else (self.returned(result, library).asset.folder / WEIGHTS_FILE,)

    def summary(self, result: Learned) -> str:
        lines = [
            f"Learned {self.name}@{result['version']} from {result['examples']:,} examples.",
            *([f"See {self.sheet}"] if self.sheet else []),
            *([f"{result['dropped']:,} badly aligned pairs were dropped."] if result["dropped"] else []),
            "PRIVATE: it can reproduce your images, so no batch can use it."
            if result["private"]
            else f"Use it with --attack {self.name}=SHARE.",
        ]
        return "\n".join(lines)
