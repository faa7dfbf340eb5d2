"""The operations that list what the library holds."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, ClassVar

from pydantic_core import to_jsonable_python

from specimen.core.library import Library
from specimen.core.terminal import table
from specimen.operations.operation import Context, Operation

Row = dict[str, Any]
Listed = dict[str, list[Row]]


class _List(Operation[Listed]):
    titles: ClassVar[str]

    def cells(self, row: Row) -> Sequence[object]:
        return list(row.values())

    def rows(self, library: Library) -> Iterable[object]:
        raise NotImplementedError

    def run(self, context: Context) -> Listed:
        """Under the class's name."""
        return {type(self).__name__.lower(): to_jsonable_python(list(self.rows(context.library)))}

    def summary(self, result: Listed) -> str:
        return table(self.titles.split(), map(self.cells, result[type(self).__name__.lower()]))


class Templates(_List):
    titles = "Name Title Pixels dpi Sides"

    def cells(self, row: Row) -> Sequence[object]:
        return (row["name"], row["title"], "{}×{}".format(*row["size"]), row["dpi"], ", ".join(row["sides"]))

    def rows(self, library: Library) -> Iterable[object]:
        from specimen.batch.template_trial import summary
        from specimen.template.catalogue import open_template, template_names

        return (summary(open_template(name, library)) for name in template_names(library))


class Profiles(_List):
    titles = "Name Version Template Parameters Guides"

    def cells(self, row: Row) -> Sequence[object]:
        return (
            row["name"],
            row["version"],
            row["template"] or "any",
            row["parameters"],
            ", ".join(row["guides"]),
        )

    def rows(self, library: Library) -> Iterable[object]:
        from specimen.tuning.profiles import list_profiles

        return list_profiles(library)


class Detectors(_List):
    titles = "Name Version Kind What"

    def cells(self, row: Row) -> Sequence[object]:
        return (row["name"], row["version"], row["kind"], row["what"])

    def rows(self, library: Library) -> Iterable[object]:
        from specimen.detectors import list_detectors

        return (one.summary() for one in list_detectors(library))


class Generators(_List):
    titles = "Name Version Kind Steps Private"

    def cells(self, row: Row) -> Sequence[object]:
        return (row["name"], row["version"], row["kind"], row["steps"], "yes" * row["private"])

    def rows(self, library: Library) -> Iterable[object]:
        from specimen.generators.stored import list_generators

        return (one.summary() for one in list_generators(library))


class Portraits(_List):
    titles = "Name Faces Groups"

    def cells(self, row: Row) -> Sequence[object]:
        return (row["name"], row["count"] or "unlimited", ", ".join(row["groups"]))

    def rows(self, library: Library) -> Iterable[object]:
        from specimen.people.portraits import list_portraits

        return list_portraits(library)


class Scenes(_List):
    titles = "Name Scenes Tags"

    def cells(self, row: Row) -> Sequence[object]:
        return (
            row["name"],
            row["count"] or "unlimited",
            "; ".join(f"{tag}: {', '.join(values)}" for tag, values in row["tags"].items()),
        )

    def rows(self, library: Library) -> Iterable[object]:
        from specimen.scenes import list_scenes

        return list_scenes(library)


class Textures(_List):
    titles = "Name Version Medium Count"

    def rows(self, library: Library) -> Iterable[object]:
        from specimen.attacks.textures import open_textures

        for name, version in library.versions("textures").items():
            found = open_textures(name, library)
            yield {"name": name, "version": version, "medium": found.medium, "count": found.count}


class Fonts(_List):
    titles = "Family Kind Weights"

    def rows(self, library: Library) -> Iterable[object]:
        from specimen.template.fonts import open_fonts

        for one in open_fonts(library).families.values():
            yield {"family": one.name, "kind": one.kind, "weights": sorted({f.weight for f in one.faces})}

    def run(self, context: Context) -> Listed:
        added = [{"name": name, "version": v} for name, v in context.library.versions("fonts").items()]
        return super().run(context) | {"collections": added}


class Suites(_List):
    titles = "Name Version Images About"

    def rows(self, library: Library) -> Iterable[object]:
        from specimen.suites.suite import BUNDLED, read_suite

        for suite in (read_suite(Path(name)) for name in BUNDLED):
            images = sum((suite.common | part)["count"] for part in suite.parts.values())
            yield {"name": suite.name, "version": suite.version, "images": images, "about": suite.about}

    def run(self, context: Context) -> Listed:
        rows = [{"reference": reference} for reference in context.library.history("suites")]
        return super().run(context) | {"kept": rows}

    def summary(self, result: Listed) -> str:
        return "\n".join([super().summary(result), *(f"Kept: {row['reference']}" for row in result["kept"])])


class Parameters(Operation[dict[str, Any]]):
    def run(self, context: Context) -> dict[str, Any]:
        from specimen.plan.reference import parameter_groups

        return {"groups": parameter_groups()}

    def summary(self, result: dict[str, Any]) -> str:
        from specimen.plan.reference import reference_page

        return reference_page().rstrip()
