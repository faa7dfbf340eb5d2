"""Errors as RFC 9457 problem details."""

import json
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from specimen.core.errors import InputError, Problem, SpecimenError, TooLargeError, problems_of

MEDIA_TYPE = "application/problem+json"


class ProblemDetails(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str
    errors: list[Problem] = Field([], description="Each thing that is wrong, with its row and column or key")


RESPONSES: dict[int | str, dict[str, Any]] = {
    "4XX": {
        "description": "The request is at fault",
        "content": {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/ProblemDetails"}}},
    }
}


def problem(
    status: int, detail: str, errors: Sequence[Problem] = (), headers: Mapping[str, str] | None = None
) -> JSONResponse:
    body = ProblemDetails.model_construct(
        title=HTTPStatus(status).phrase, status=status, detail=detail, errors=list(errors)
    )
    return _AsciiResponse(body.model_dump(), status, headers, MEDIA_TYPE)


class _AsciiResponse(JSONResponse):
    """A message may quote text that is not valid Unicode."""

    def render(self, content: Any) -> bytes:
        return json.dumps(content).encode()


def handle_errors(app: FastAPI, home: str) -> None:
    def answer(_: Request, error: Exception) -> JSONResponse:
        if isinstance(error, InputError):
            return problem(
                413 if isinstance(error, TooLargeError) else 422,
                error.message.replace(home, ""),
                error.problems,
            )
        if isinstance(error, RequestValidationError):
            return problem(422, "the request has faults", problems_of(error))
        if isinstance(error, HTTPException):
            return problem(error.status_code, error.detail, headers=error.headers)
        if isinstance(error, SpecimenError):
            return problem(503, str(error).replace(home, ""))
        return problem(500, "an internal error; the service's log has the details")

    for kind in (SpecimenError, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(kind, answer)
