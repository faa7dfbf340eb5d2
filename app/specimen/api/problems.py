"""Errors as RFC 9457 problem details."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from http import HTTPStatus
from typing import Any

from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from specimen.core.errors import InputError, Problem, SpecimenError, TooLargeError, problems_of
from specimen.core.extra import MissingExtraError
from specimen.detectors.faults import VendorError
from specimen.jobs.logs import about, log
from specimen.jobs.queues import BusyError
from specimen.store.database import OUTAGES
from specimen.store.files import FULL, NotDeletedError, StoreError
from specimen.store.store import Store

MEDIA_TYPE = "application/problem+json"
EXPECTED = (SpecimenError, RequestValidationError, HTTPException, ClientDisconnect, OSError, *OUTAGES)
DISK_FULL = "the service's disk is full; delete jobs or uploaded data to make room"
_MOST_ERRORS = 10_000
_SOON = {"Retry-After": "5"}


class ProblemDetails(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str
    errors: list[Problem] = Field([], description="Each thing that is wrong, with its row and column or key")


_CONTENT = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/ProblemDetails"}}}
RESPONSES: dict[int | str, dict[str, Any]] = {
    "4XX": {"description": "The request is at fault, or past a limit", "content": _CONTENT},
    "5XX": {
        "description": "An outage (503), a full disk (507) or a missing extra (501)",
        "content": _CONTENT,
    },
}


def problem(
    status: int, detail: str, errors: Sequence[Problem] = (), headers: Mapping[str, str] | None = None
) -> JSONResponse:
    body = ProblemDetails.model_construct(
        title=HTTPStatus(status).phrase, status=status, detail=detail, errors=list(errors[:_MOST_ERRORS])
    )
    return _AsciiResponse(body.model_dump(), status, headers, MEDIA_TYPE)


def problem_for(error: Exception, store: Store) -> JSONResponse:
    clean = store.without_paths
    if isinstance(error, InputError):
        problems = [replace(one, message=clean(one.message)) for one in error.problems[:_MOST_ERRORS]]
        return problem(413 if isinstance(error, TooLargeError) else 422, clean(error.message), problems)
    if isinstance(error, RequestValidationError):
        return problem(422, "the request has faults", problems_of(error))
    if isinstance(error, HTTPException):
        return problem(error.status_code, error.detail, headers=error.headers)
    if isinstance(error, BusyError):
        return problem(429, str(error), headers=_SOON)
    if isinstance(error, ClientDisconnect):
        return problem(400, "the body ended early")
    if (isinstance(error, OSError) and error.errno in FULL) or (
        isinstance(error, OUTAGES) and store.disk.full
    ):
        return problem(507, DISK_FULL)
    if isinstance(error, MissingExtraError):
        return problem(501, f"on the service, {error}")
    if isinstance(error, (*OUTAGES, StoreError)) and not isinstance(error, NotDeletedError):
        part = "store" if isinstance(error, StoreError) else "database"
        log.warning("a request met an outage", extra=about(part=part, cause=str(error.__cause__)))
        return problem(503, f"the {part} cannot be used just now; try again", headers=_SOON)
    if isinstance(error, SpecimenError):
        # A client tries again after a 503, which is in vain where something is damaged.
        return problem(503 if isinstance(error, StoreError | VendorError) else 500, clean(str(error)))
    if isinstance(error, FileNotFoundError):
        return problem(404, "a file is gone; it may just have been deleted")
    log.error("a request failed", exc_info=error, extra=about(private=True))
    return problem(500, "an internal error; the service's log has the details")


class _AsciiResponse(JSONResponse):
    """A message may quote text that is not valid Unicode."""

    def render(self, content: Any) -> bytes:
        return json.dumps(content).encode()
