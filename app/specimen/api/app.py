"""Puts the routes together."""

from importlib.metadata import version
from pkgutil import resolve_name
from typing import Any

from fastapi import FastAPI
from pydantic.json_schema import models_json_schema

from specimen.api import (
    assets,
    batch_details,
    batches,
    datasets,
    detectors,
    exports,
    history,
    jobs,
    live,
    operations,
    operator,
    pages,
)
from specimen.api.context import Running
from specimen.api.guards import Guard
from specimen.api.metrics import Timing, registry_for
from specimen.api.problems import EXPECTED, RESPONSES, ProblemDetails, problem_for

_DESCRIPTION = """Generates labelled identity documents of invented people, and scores fraud detectors.

Submit a request to `POST /v1/batches`, wait with `GET /v1/batches/{id}?wait=60`, and download
`GET /v1/batches/{id}/archive`. Every other kind of job works alike. Errors are RFC 9457 problem details.
"""
_KEY = {"type": "http", "scheme": "bearer", "description": "Needed once `specimen keys add` has made a key"}


class _App(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """With the models that routes name, but read themselves."""
        if self.openapi_schema:
            return self.openapi_schema
        schema = super().openapi()
        names = {
            operation.pop("x-model", None) for path in schema["paths"].values() for operation in path.values()
        }
        models: Any = [(resolve_name(name), "validation") for name in sorted(filter(None, names))]
        models.append((ProblemDetails, "serialization"))
        _, named = models_json_schema(models, ref_template="#/components/schemas/{model}")
        schema["components"]["schemas"] |= named["$defs"]
        schema["components"]["securitySchemes"] = {"key": _KEY}
        schema["security"] = [{}, {"key": []}]
        return schema


def create_app(running: Running, keyed: bool) -> FastAPI:
    store = running.store
    app = _App(
        title="Specimen",
        version=version("specimen"),
        description=_DESCRIPTION,
        responses=RESPONSES,
        docs_url=None,
        redoc_url=None,
    )
    app.state.running, app.state.metrics = running, registry_for(store)
    app.add_middleware(Guard, store=store, keyed=keyed)
    app.add_middleware(Timing, registry=app.state.metrics)
    for kind in (*EXPECTED, Exception):
        app.add_exception_handler(kind, lambda _, error: problem_for(error, store))
    for router in (
        batches.router,
        batch_details.router,
        exports.router,
        jobs.every_kind,
        batches.previews,
        assets.router,
        datasets.router,
        detectors.router,
        history.router,
        live.router,
        *operations.routers(),
        pages.router,
        operator.router,
    ):
        app.include_router(router)
    pages.add_pages(app)
    return app
