"""The routes that show and remove assets."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, get_args

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, Field

from specimen.api.context import Context, Service
from specimen.attacks.registry import BUILT_IN
from specimen.batch.template_trial import details
from specimen.core.errors import InputError
from specimen.core.library import BASELINE, Kind, Library
from specimen.generators.stored import list_generators
from specimen.plan.profile import open_profile
from specimen.store.jobs import Job
from specimen.template.catalogue import bundled_names, open_template

router = APIRouter(prefix="/v1", tags=["assets"])
_MAKES = {"tunings": "profiles", "trainings": "detectors", "learnings": "generators"}


class Version(BaseModel):
    name: str
    version: str
    current: bool = Field(description="The bare name means this one")
    used_by: list[str] = Field(description="The profiles that were tuned on it")


class Holdings(BaseModel):
    versions: list[Version]
    taken: list[str] = Field(description="Also the names that a queued or running job will store under")


@router.get("/templates/{name}", summary="A template's fields, and their parameters' defaults and ranges")
def template(service: Service, name: str) -> dict[str, Any]:
    with or_not_found():
        return details(open_template(name, service.library))


@router.get("/attacks", summary="List the attack kinds")
def attacks(service: Service) -> dict[str, list[str]]:
    usable = [one.asset.name for one in list_generators(service.library) if not one.index.private]
    return {"attacks": [*BUILT_IN, *service.library.names("textures"), *usable]}


@router.get("/profiles/{name}", summary="A profile, as the file that can be uploaded elsewhere")
def profile(service: Service, name: str) -> dict[str, Any]:
    with or_not_found():
        return open_profile(name, service.library).profile.model_dump(mode="json", exclude_none=True)


@router.get("/library/{kind}", summary="Every version of your own assets, and the names that are taken")
def holdings(service: Service, kind: Kind) -> Holdings:
    # The jobs come first, so that the name of one that ends just now is in one list or the other.
    library, live = service.library, [job for job in service.store.jobs.live() if job.owner == service.owner]
    current, users = library.versions(kind), _users(library, kind)
    versions = [
        Version(name=name, version=version, current=current[name] == version, used_by=users.get(one, []))
        for one in library.history(kind)
        for name, _, version in [one.partition("@")]
        if library.owns(kind, name)
    ]
    promised = {name for job in live for made, name in _made_by(job) if made == kind and name}
    return Holdings(versions=versions, taken=sorted({*current, *promised, *_built_in(kind)}))


def _users(library: Library, kind: Kind) -> dict[str, list[str]]:
    """For each version of a template, the profiles that were tuned on it."""
    users: dict[str, list[str]] = {}
    for reference in library.history("profiles") if kind == "templates" else ():
        users.setdefault(open_profile(reference, library).profile.template or "", []).append(reference)
    return users


def _made_by(job: Job) -> Iterator[tuple[str | None, str | None]]:
    """The kind and name of each asset that a job will store."""
    yield _MAKES.get(job.kind, job.request.get("kind")), job.request.get("name")
    yield "templates", job.request.get("import_as")


def _built_in(kind: Kind) -> tuple[str, ...]:
    return {"templates": bundled_names(), "detectors": (BASELINE,)}.get(kind, ())


def _remove_version(service: Context, kind: Kind, reference: str) -> None:
    if profiles := _users(service.library, kind).get(reference):
        raise HTTPException(409, f"the profile {profiles[0]} was tuned on this version; remove that first")
    service.library.remove_version(kind, service.library.find(kind, reference))


def _add_removal_route(kind: Kind) -> None:
    @router.delete(
        f"/{kind}/{{name}}",
        status_code=204,
        summary=f"Remove one of the {kind}: NAME in every version, or NAME@VERSION",
    )
    def remove(service: Service, name: str) -> None:
        if name in service.library.history(kind):
            _remove_version(service, kind, name)
        elif service.library.owns(kind, name):
            service.library.remove(kind, name)
        else:
            if name.partition("@")[0] in service.library.names(kind):
                service.require_operator("remove what an operator added")
            raise HTTPException(404, f"none of the {kind} that were added has this name")
        service.record("delete", f"{kind}/{name}")


for _kind in get_args(Kind):
    if _kind != "datasets":  # deleting those takes their jobs too
        _add_removal_route(_kind)


@contextmanager
def or_not_found() -> Iterator[None]:
    """For a name in the path."""
    try:
        yield
    except InputError as error:
        raise HTTPException(404, error.message) from None
