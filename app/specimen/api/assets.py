"""The routes that list, add and remove templates, collections and profiles."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from fastapi import APIRouter, HTTPException

from specimen.api.context import Context, Operator, Service
from specimen.api.forms import Body, Upload, documented
from specimen.api.status import JobStatus, Submitted
from specimen.attacks.registry import BUILT_IN
from specimen.attacks.textures import open_textures
from specimen.batch.template_trial import details, summary, try_out
from specimen.core.distributions import Strict
from specimen.core.errors import InputError
from specimen.core.library import Asset, Kind
from specimen.generators.stored import list_generators
from specimen.jobs.data import Name
from specimen.jobs.imports import COLLECTIONS, CollectionImport
from specimen.people.portraits import list_portraits
from specimen.plan.profile import open_profile
from specimen.plan.reference import parameter_groups
from specimen.scenes import list_scenes
from specimen.store.uploads import content_of, unpack_upload
from specimen.template.catalogue import SPEC_FILE, add_template, open_template, template_names
from specimen.template.fonts import add_fonts, open_fonts
from specimen.tuning.profiles import MAX_BYTES, add_profile, list_profiles

router = APIRouter(prefix="/v1", tags=["assets"])
Listed = dict[str, list[dict[str, Any]]]
NAME_FIELD = {"name": "The name to use it by"}


class Named(Strict):
    name: Name


class Stored(Strict):
    name: str
    version: str


class Nothing(Strict):
    pass


@router.get("/templates", summary="List the templates")
def templates(service: Service) -> Listed:
    library = service.library
    return {"templates": [summary(open_template(name, library)) for name in template_names(library)]}


@router.get("/templates/{name}", summary="A template's fields, and their parameters' defaults and ranges")
def template(service: Service, name: str) -> dict[str, Any]:
    with or_not_found():
        return details(open_template(name, service.library))


@router.post(
    "/templates",
    status_code=201,
    summary="Upload a template",
    openapi_extra=documented(Nothing, files={"file": f"A zip of {SPEC_FILE} and the artwork"}),
)
def upload_template(service: Service, form: Body) -> dict[str, Any]:
    """It takes the name in its spec. `POST /v1/imports` makes a template from samples instead."""
    upload = form.needed_file("a zip of the template's folder")
    form.read(Nothing)
    with _unpacked(service, upload) as folder:
        library = service.library
        tried = add_template(folder, library, named=False)
        try:
            try_out(tried, library)
        except InputError:
            if not library.owns("templates", tried.name):
                library.remove("templates", tried.name)
            raise
        added = add_template(folder, library)
    stored(service, "templates", added.asset)
    return summary(added)


@router.get("/parameters", summary="Every parameter, with its range and default")
def parameters() -> dict[str, Any]:
    return {"groups": parameter_groups()}


@router.get("/attacks", summary="List the attack kinds")
def attacks(service: Service) -> dict[str, list[str]]:
    usable = [one.asset.name for one in list_generators(service.library) if not one.index.private]
    return {"attacks": [*BUILT_IN, *service.library.names("textures"), *usable]}


@router.get("/generators", summary="List the learned generators")
def generators(service: Service) -> Listed:
    return {"generators": [generator.summary() for generator in list_generators(service.library)]}


@router.get("/portraits", summary="List the portrait collections")
def portraits(service: Service) -> Listed:
    return {"portraits": [asdict(listing) for listing in list_portraits(service.library)]}


@router.get("/scenes", summary="List the scene collections")
def scenes(service: Service) -> Listed:
    return {"scenes": [asdict(listing) for listing in list_scenes(service.library)]}


@router.get("/textures", summary="List the texture collections")
def textures(service: Service) -> Listed:
    found = [open_textures(name, service.library) for name in service.library.names("textures")]
    return {"textures": [_named(t.asset) | {"medium": t.medium, "count": t.count} for t in found]}


@router.get("/fonts", summary="List the font families and collections")
def fonts(service: Service) -> Listed:
    library = service.library
    return {
        "fonts": [{"family": f.name, "kind": f.kind} for f in open_fonts(library).families.values()],
        "collections": [{"name": name, "version": v} for name, v in library.versions("fonts").items()],
    }


@router.post(
    "/fonts",
    status_code=201,
    summary="Upload fonts (operators)",
    openapi_extra=documented(Named, None, {"file": "A zip of TrueType or OpenType files"}, NAME_FIELD),
)
def upload_fonts(service: Operator, form: Body) -> Stored:
    upload, asked = form.needed_file("a zip of fonts"), form.read(Named)
    with _unpacked(service, upload) as folder:
        return stored(service, "fonts", add_fonts(folder, asked.name, service.library))


@router.get("/profiles", summary="List the profiles")
def profiles(service: Service) -> Listed:
    return {"profiles": [asdict(listing) for listing in list_profiles(service.library)]}


@router.get("/profiles/{name}", summary="A profile, as the file that can be uploaded elsewhere")
def profile(service: Service, name: str) -> dict[str, Any]:
    with or_not_found():
        return open_profile(name, service.library).profile.model_dump(mode="json", exclude_none=True)


@router.post(
    "/profiles",
    status_code=201,
    summary="Upload a profile",
    openapi_extra=documented(Named, None, {"file": "An exported profile"}, NAME_FIELD),
)
def upload_profile(service: Service, form: Body) -> Stored:
    upload, asked = form.needed_file("the profile"), form.read(Named)
    add_profile(upload.read(MAX_BYTES), asked.name, service.library, upload.name)
    return stored(service, "profiles", service.library.find("profiles", asked.name))


def _add_collection_route(model: type[CollectionImport]) -> None:
    body = documented(
        model, None, {"file": f"A zip of the folder that `specimen {model.kind} add` takes"}, NAME_FIELD
    )

    @router.post(
        f"/{model.kind}", status_code=202, summary=f"Upload {model.kind} (operators)", openapi_extra=body
    )
    def upload(service: Operator, submission: Submitted) -> JobStatus:
        """The pictures are prepared by a job: follow it at `/v1/imports/{id}`."""
        form = submission.form

        def job_spec() -> Any:
            archive = form.needed_file("a zip of the pictures")
            return form.read(model).job_spec(service.store, archive.file)

        return submission.accept("imports", job_spec)


def _add_removal_route(kind: Kind) -> None:
    @router.delete(
        f"/{kind}/{{name}}", status_code=204, summary=f"Remove one of the {kind}, in every version"
    )
    def remove(service: Service, name: str) -> None:
        if not service.library.owns(kind, name):
            if name in service.library.names(kind):
                service.require_operator("remove what an operator added")
            raise HTTPException(404, f"none of the {kind} that were added has this name")
        service.library.remove(kind, name)
        service.record("delete", f"{kind}/{name}")


for _model in COLLECTIONS.values():
    _add_collection_route(_model)
for _kind in ("templates", "fonts", "portraits", "scenes", "textures", "profiles", "detectors", "generators"):
    _add_removal_route(_kind)


@contextmanager
def or_not_found() -> Iterator[None]:
    """For a name in the path."""
    try:
        yield
    except InputError as error:
        raise HTTPException(404, error.message) from None


def stored(service: Context, kind: Kind, asset: Asset) -> Stored:
    service.record("upload", f"{kind}/{asset.reference}")
    return Stored(**_named(asset))


def _named(asset: Asset) -> dict[str, Any]:
    return {"name": asset.name, "version": asset.version}


@contextmanager
def _unpacked(service: Context, upload: Upload) -> Iterator[Path]:
    with service.store.scratch.folder() as scratch:
        unpack_upload(upload.file, scratch / "upload", service.store.settings)
        yield content_of(scratch / "upload")
