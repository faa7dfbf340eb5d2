"""The operations that add portraits, scenes, textures and fonts."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from specimen.attacks.registry import check_new_name
from specimen.core.additions import Added
from specimen.core.library import Library
from specimen.core.settings import Lane
from specimen.operations.fields import Folder, Local, Name
from specimen.operations.operation import Context, Operation

_Model = Annotated[SkipJsonSchema[str | None], Local()]


class _Collect(Operation[Added]):
    what: ClassVar[str]

    def summary(self, result: Added) -> str:
        done = f"Added {result.added} {self.what} as {result.name}@{result.version}."
        left_out = (f"Left out {one.file}: {one.reason}" for one in result.skipped)
        return "\n".join(
            [done, *left_out, *result.remarks, *(f"Look through {path}" for path in result.sheets)]
        )


class _AddPictures(_Collect):
    folder: Folder = Field(description="The pictures")
    name: Name

    arguments, positional, operators_only = ("folder",), ("folder", "name"), True


class AddPortraits(_AddPictures):
    keep_background: bool = Field(False, description="Remove no background")
    sam: _Model = Field(None, description="Another Segment Anything model's name or folder")

    what = "portraits"

    def run(self, context: Context) -> Added:
        from specimen.people.portraits.intake import add_portraits

        return add_portraits(**dict(self), library=context.library, progress=context.progress)


class FetchPortraits(_Collect):
    source: Literal["faker"] = Field("faker", description="faker: 200 faces under CC0")
    name: Name = "faker"
    url: str | None = Field(None, description="A mirror of the publisher's files")

    what, arguments = "portraits", ("source",)

    def run(self, context: Context) -> Added:
        from specimen.people.portraits.download import FAKER_URL, fetch_faker

        return fetch_faker(context.library, self.name, self.url or FAKER_URL, context.progress)


class AddScenes(_AddPictures):
    tags: dict[str, str] = Field({}, max_length=50, description="A tag for all photos")
    empty: bool = Field(False, description="The photos hold no document")
    refine: bool | None = Field(
        None, description="Ask Segment Anything about every photo, or none; by default, the doubtful ones"
    )
    sam: _Model = Field(None, description="Another Segment Anything model's name or folder")
    dino: _Model = Field(None, description="A Grounding DINO model's name or folder")

    what = "scenes"

    def run(self, context: Context) -> Added:
        from specimen.scenes.intake import add_scenes

        return add_scenes(**dict(self), library=context.library, progress=context.progress)

    def lane(self, library: Library) -> Lane:
        return "cpu" if self.empty or self.refine is False else "gpu-long"


class AddTextures(_AddPictures):
    medium: Literal["print", "screen"] = Field(description="What the patches were on")

    what = "textures"

    def run(self, context: Context) -> Added:
        from specimen.attacks.textures import add_textures

        self.pinned(context.library)
        return add_textures(self.folder, self.name, self.medium, context.library, context.progress)

    def pinned(self, library: Library) -> dict[str, Any]:
        check_new_name(self.name, "textures", library)
        return {}

    def summary(self, result: Added) -> str:
        return f"{super().summary(result)}\nUse them with --attack {self.name}=SHARE."


class AddFonts(Operation[dict[str, str]]):
    folder: Folder = Field(description="TrueType or OpenType files")
    name: Name

    arguments, positional, operators_only = ("folder",), ("folder", "name"), True

    def run(self, context: Context) -> dict[str, str]:
        from specimen.template.fonts import add_fonts

        return {"name": self.name, "version": add_fonts(self.folder, self.name, context.library).version}

    def summary(self, result: dict[str, str]) -> str:
        return f"Added {self.name}@{result['version']}."
