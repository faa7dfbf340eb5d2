"""Puts the routes together."""

from collections import Counter
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from fastapi.responses import RedirectResponse
from pydantic.json_schema import models_json_schema

from specimen.api import assets, batches
from specimen.api.context import Service
from specimen.api.guards import Guard
from specimen.api.problems import RESPONSES, ProblemDetails, handle_errors
from specimen.batch.request import Request
from specimen.jobs.queueing import Queues
from specimen.jobs.worker import SILENCE
from specimen.store.store import Store

_DESCRIPTION = """Generates labelled identity documents of invented people, and scores fraud detectors on them.

Submit a request to `POST /v1/batches`, wait with `GET /v1/batches/{id}?wait=60`, and download
`GET /v1/batches/{id}/archive`. Errors are RFC 9457 problem details.
"""


class _App(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """With the models that routes name, but read themselves."""
        schema = super().openapi()
        models: Any = [(Request, "validation"), (ProblemDetails, "serialization")]
        _, named = models_json_schema(models, ref_template="#/components/schemas/{model}")
        schema["components"]["schemas"] |= named["$defs"]
        return schema


def create_app(store: Store, queues: Queues) -> FastAPI:
    app = _App(title="Specimen", version=version("specimen"), description=_DESCRIPTION, responses=RESPONSES)
    app.state.store, app.state.queues = store, queues
    app.add_middleware(Guard)
    handle_errors(app, str(store.home))
    for router in (batches.router, batches.previews, assets.router):
        app.include_router(router)

    @app.get("/healthz", tags=["service"], summary="Whether the service is up, and its workers by queue")
    def health(service: Service) -> dict[str, Any]:
        return {"status": "ok", "workers": Counter(service.store.catalogue.live_workers(SILENCE).values())}

    @app.get("/", include_in_schema=False)
    def home() -> RedirectResponse:
        return RedirectResponse("/docs")

    return app
