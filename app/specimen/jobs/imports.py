"""Making an asset from pictures, as a job: a template from samples, or a collection from a zip."""

from dataclasses import asdict
from pathlib import Path
from typing import IO, Annotated, Any, ClassVar, Literal

from pydantic import Field

from specimen.attacks import registry
from specimen.batch.template_trial import summary
from specimen.core.additions import Added
from specimen.core.distributions import Strict
from specimen.core.library import LOCAL_OWNER, Kind
from specimen.jobs.data import Data, Name, find_data, open_data
from specimen.jobs.task import JobSpec, Task
from specimen.store.jobs import Lane
from specimen.store.store import Store
from specimen.store.uploads import content_of, unpack_upload

_UPLOAD = "upload.zip"
_Length = Annotated[float, Field(gt=0)]


class TemplateImport(Strict):
    data: Data
    name: Name
    title: str | None = Field(None, max_length=200)
    size_mm: tuple[_Length, _Length] | None = Field(None, description="Width and height of the document")
    locales: list[str] = Field([], max_length=50, description="Of generated names and places, such as sk_SK")
    only: str | None = Field(None, max_length=200, description="The design to import, of several")

    def job_spec(self, store: Store, owner: str) -> JobSpec:
        source = find_data(store, owner, self.data)
        request = self.model_dump(mode="json") | {"kind": "templates", "data": source.reference}
        return JobSpec("cpu", request, [source.input])


class CollectionImport(Strict):
    kind: ClassVar[Kind]
    name: Name

    @property
    def lane(self) -> Lane:
        return "cpu"

    def job_spec(self, store: Store, archive: IO[bytes]) -> JobSpec:
        with store.scratch.folder() as scratch:  # so that a bad archive is refused now
            unpack_upload(archive, scratch, store.settings)
        return JobSpec(
            self.lane, self.model_dump(mode="json") | {"kind": self.kind}, files={_UPLOAD: archive}
        )

    def add(self, folder: Path, task: Task) -> Added:
        raise NotImplementedError


class PortraitsImport(CollectionImport):
    kind = "portraits"

    def add(self, folder: Path, task: Task) -> Added:
        from specimen.people.portraits.intake import add_portraits

        return add_portraits(folder, self.name, task.library, task.report)


class ScenesImport(CollectionImport):
    kind = "scenes"
    tags: dict[str, str] = Field({}, max_length=50, description="For all photos")
    empty: bool = Field(False, description="The photos hold no document")
    refine: bool | None = Field(
        None, description="Refine corners by Segment Anything; by default, if installed"
    )

    @property
    def lane(self) -> Lane:
        return "cpu" if self.empty or self.refine is False else "gpu-long"

    def add(self, folder: Path, task: Task) -> Added:
        from specimen.scenes.intake import add_scenes

        return add_scenes(folder, library=task.library, progress=task.report, **self.model_dump())


class TexturesImport(CollectionImport):
    kind = "textures"
    medium: Literal["print", "screen"] = Field(description="What the patches were on")

    def job_spec(self, store: Store, archive: IO[bytes]) -> JobSpec:
        registry.check_new_name(self.name, "textures", store.library(LOCAL_OWNER))
        return super().job_spec(store, archive)

    def add(self, folder: Path, task: Task) -> Added:
        from specimen.attacks.textures import add_textures

        return add_textures(folder, self.name, self.medium, task.library, task.report)


COLLECTIONS: dict[str, type[CollectionImport]] = {
    model.kind: model for model in (PortraitsImport, ScenesImport, TexturesImport)
}


class ImportTask(Task):
    spent = (_UPLOAD,)

    def finish(self) -> dict[str, Any]:
        asked = dict(self.job.request)
        if (kind := asked.pop("kind")) == "templates":
            from specimen.importer import import_template

            samples = open_data(self, asked.pop("data"))
            asked["size_mm"] = asked["size_mm"] and tuple(asked["size_mm"])
            remarks = list(samples.remarks)
            made = import_template(
                samples, library=self.library, progress=self.report, remark=remarks.append, **asked
            )
            return summary(made) | {"remarks": remarks}
        with self.fetch(_UPLOAD).open("rb") as archive:
            unpack_upload(archive, folder := self.scratch / "upload", self.store.settings)
        return asdict(COLLECTIONS[kind](**asked).add(content_of(folder), self))
