"""`specimen template new`, `show`, `check`, `add` and `import`."""

import logging
import re
from pathlib import Path
from typing import Annotated, Any, ClassVar

from anyascii import anyascii
from pydantic import Field

from specimen.batch.template_trial import details, find_template, summary, try_out, with_boxes
from specimen.core.errors import InputError
from specimen.core.images import write_picture
from specimen.core.library import Library
from specimen.core.terminal import notes, table
from specimen.datasets import as_dataset
from specimen.operations.fields import Data, Folder, Name
from specimen.operations.operation import Context, Operation
from specimen.template.catalogue import SPEC_FILE, add_template, open_template, template_names, write_starter
from specimen.template.template import Template

Described = dict[str, Any]
_Length = Annotated[float, Field(gt=0)]


class NewTemplate(Operation[Described]):
    """Its captions and background are drawn from the spec, so it needs no painting program."""

    folder: Path = Field(description=f"Where to write {SPEC_FILE}")
    name: Name | None = Field(None, description="The name to use it by; by default, the folder's")

    arguments = ("folder",)

    def run(self, context: Context) -> Described:
        name = self.name or re.sub(r"[^a-z0-9_]+", "-", anyascii(self.folder.resolve().name).lower()).strip(
            "-_"
        )
        return {"name": name, "spec": write_starter(self.folder, name)}

    def summary(self, result: Described) -> str:
        return (
            f"Wrote {result['spec']}. Edit it, and look at it with `specimen template show {self.folder}`.\n"
            f"Then store it as {result['name']} with `specimen template add {self.folder}`."
        )


class ShowTemplate(Operation[Described]):
    template: str = Field(description="A template's name or folder")
    out: Path | None = Field(None, description="The picture to write; by default, NAME-boxes.png")

    arguments = ("template",)

    def run(self, context: Context) -> Described:
        found = find_template(self.template, context.library)
        write_picture(out := self.out or Path(f"{found.name}-boxes.png"), with_boxes(found, context.library))
        return details(found) | {"out": out}

    def summary(self, result: Described) -> str:
        return f"{_fields(result)}\nSee {result['out']}"


class CheckTemplates(Operation[Described]):
    template: str | None = Field(None, description="A template's name or folder; by default, all")

    arguments = ("template",)

    def run(self, context: Context) -> Described:
        names = [self.template] if self.template else template_names(context.library)
        for template in (found := [find_template(name, context.library) for name in names]):
            try_out(template, context.library)
        return {"ok": True, "templates": [template.name for template in found], "problems": []}

    def summary(self, result: Described) -> str:
        return f"No faults in {', '.join(result['templates'])}."


class AddTemplate(Operation[Described]):
    """It takes the name in its spec."""

    folder: Folder = Field(description=f"It holds {SPEC_FILE} and the artwork")

    arguments = ("folder",)

    def run(self, context: Context) -> Described:
        library = context.library
        tried = add_template(self.folder, library, named=False)
        try:
            try_out(tried, library)
        except InputError:
            if not library.owns("templates", tried.name):
                library.remove("templates", tried.name)
            raise
        return summary(add_template(self.folder, library))

    def summary(self, result: Described) -> str:
        return f"Added {result['name']}@{result['version']}."


class ImportTemplate(Operation[Described]):
    """The samples' personal data is erased."""

    data: Data = Field(description="Genuine samples, with VIA or COCO boxes")
    name: Name
    title: str | None = Field(None, max_length=200, description="By default, its name")
    size_mm: tuple[_Length, _Length] | None = Field(
        None, description="Width and height; by default, the standard format of the samples' shape"
    )
    locales: list[str] = Field(
        [], max_length=50, description="Of generated names, such as sk_SK; by default, like the samples'"
    )
    only: str | None = Field(None, max_length=200, description="The design to import, of several")

    arguments, positional = ("data",), ("data", "name", "library")
    examples: ClassVar = {"From uploaded samples": {"data": "samples", "name": "our-card"}}

    def run(self, context: Context) -> Described:
        from specimen.importer import import_template

        dataset = as_dataset(self.data)
        asked, remarks = self.model_dump(exclude={"data"}), list(dataset.remarks)
        made = import_template(
            dataset, library=context.library, progress=context.progress, remark=remarks.append, **asked
        )
        assert made.spec.imported
        described: Described = summary(made) | {"samples": made.spec.imported.samples, "remarks": remarks}
        for name, field in made.spec.fields.items():
            described["fields"][name]["annotated_as"] = field.annotated_as
        return described | ({} if context.source else {"folder": made.asset.folder})

    def returned(self, result: Described, library: Library) -> Template:
        for remark in result["remarks"]:
            logging.getLogger("specimen").warning("%s", remark)
        return open_template(f"{self.name}@{result['version']}", library)

    def summary(self, result: Described) -> str:
        done = f"Imported {self.name}@{result['version']} from {result['samples']} samples."
        look = f" Look at its blank in {result['folder']}" if "folder" in result else ""
        return "\n".join([_fields(result), *notes(result["remarks"]), done + look])


def _fields(template: Described) -> str:
    fields = template["fields"]
    titles = [key.replace("_", " ").capitalize() for key in next(iter(fields.values()))]
    rows = ([name, *(value or "(found)" for value in field.values())] for name, field in fields.items())
    return table(("Field", *titles), rows)
