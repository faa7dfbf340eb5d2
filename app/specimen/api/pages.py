"""Serves the web page and the interactive API docs. Neither loads anything from another host."""

from importlib.resources import files
from typing import Any

from fastapi import APIRouter, FastAPI, Response
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.staticfiles import StaticFiles
from pydantic import Field

from specimen.api.context import Service
from specimen.api.forms import Body, documented
from specimen.core.options import Strict

router = APIRouter(prefix="/v1", tags=["service"])
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob: data:; "
    "style-src 'self' 'unsafe-inline'; frame-ancestors 'none'; base-uri 'none'; form-action 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


class Link(Strict):
    path: str = Field(pattern=r"^/v1/[A-Za-z0-9/._-]{1,200}$")


class _Files(StaticFiles):
    def file_response(self, *arguments: Any, **options: Any) -> Response:
        response = super().file_response(*arguments, **options)
        response.headers.update(_HEADERS)
        return response


@router.get("/me", summary="Whose key this is")
def me(service: Service) -> dict[str, str]:
    return {"name": service.caller.name, "role": service.caller.role}


@router.post(
    "/links",
    summary="A URL that gets one path without a key, for ten minutes",
    openapi_extra=documented(Link, {"An archive": {"path": "/v1/batches/9f3a2c11d04b7e65/archive"}}),
)
def link(service: Service, form: Body) -> dict[str, str]:
    path, key = form.read(Link).path, service.caller.key
    return {"url": f"{path}?ticket={service.store.keys.ticket(key, path)}" if key else path}


def add_pages(app: FastAPI) -> None:
    app.mount("/web", _Files(packages=[("specimen.web", "static")]))
    app.mount("/swagger", _Files(packages=[("fastapi_offline", "static")]))

    @app.get("/", include_in_schema=False)
    def home() -> Response:
        return Response(
            (files("specimen.web") / "static/index.html").read_bytes(), 200, _HEADERS, "text/html"
        )

    @app.get("/docs", include_in_schema=False)
    def docs() -> Response:
        return get_swagger_ui_html(
            openapi_url="/openapi.json",
            title="Specimen API",
            swagger_js_url="/swagger/swagger-ui-bundle.js",
            swagger_css_url="/swagger/swagger-ui.css",
            swagger_favicon_url="/web/icon.svg",
            swagger_ui_parameters={"validatorUrl": None},
        )
