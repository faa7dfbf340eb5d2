"""The routes that tell what a request can use."""

from dataclasses import asdict
from typing import Any

from fastapi import APIRouter, HTTPException

from specimen.api.context import Service
from specimen.attacks.registry import BUILT_IN
from specimen.batch.inspection import details, summary
from specimen.batch.reference import parameter_groups
from specimen.people.portraits import list_portraits
from specimen.scenes import list_scenes
from specimen.template.loading import open_template, template_names

router = APIRouter(prefix="/v1", tags=["assets"])


@router.get("/templates", summary="List the templates")
def templates(service: Service) -> dict[str, list[dict[str, Any]]]:
    library = service.library
    return {"templates": [summary(open_template(name, library)) for name in template_names(library)]}


@router.get("/templates/{name}", summary="A template's fields, and their parameters' defaults and ranges")
def template(service: Service, name: str) -> dict[str, Any]:
    if name not in template_names(service.library):
        raise HTTPException(404, "no template has this name")
    return details(open_template(name, service.library))


@router.get("/parameters", summary="Every parameter, with its range and default")
def parameters() -> dict[str, Any]:
    return {"groups": parameter_groups()}


@router.get("/attacks", summary="List the attack kinds")
def attacks(service: Service) -> dict[str, list[str]]:
    return {"attacks": [*BUILT_IN, *service.library.names("textures")]}


@router.get("/portraits", summary="List the portrait collections")
def portraits(service: Service) -> dict[str, list[dict[str, Any]]]:
    return {"portraits": [asdict(listing) for listing in list_portraits(service.library)]}


@router.get("/scenes", summary="List the scene collections")
def scenes(service: Service) -> dict[str, list[dict[str, Any]]]:
    return {"scenes": [asdict(listing) for listing in list_scenes(service.library)]}
