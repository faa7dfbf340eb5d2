"""The routes that show and remove assets."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, get_args

from fastapi import APIRouter, HTTPException

from specimen.api.context import Service
from specimen.attacks.registry import BUILT_IN
from specimen.batch.template_trial import details
from specimen.core.errors import InputError
from specimen.core.library import Kind
from specimen.generators.stored import list_generators
from specimen.plan.profile import open_profile
from specimen.template.catalogue import open_template

router = APIRouter(prefix="/v1", tags=["assets"])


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
