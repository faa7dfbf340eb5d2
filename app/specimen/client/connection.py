"""Requests to the service: tried again while it is away or busy, with its problems raised as our errors."""

import os
import time
from collections.abc import Callable
from typing import Any, TypeVar

import httpx
import tenacity

from specimen.core.errors import InputError, Problem, SpecimenError
from specimen.core.network import http_client

T = TypeVar("T")
_PASSING = (429, 502, 503, 504)
_LONGEST_PAUSE = 5.0


class ServiceError(SpecimenError):
    """The service cannot be reached, or refuses for a reason other than the input."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


def _may_pass(error: BaseException) -> bool:
    return (
        error.status in _PASSING
        if isinstance(error, ServiceError)
        else isinstance(error, httpx.TransportError)
    )


class Connection:
    def __init__(self, url: str, key: str | None, patience: float) -> None:
        key = (key or os.environ.get("SPECIMEN_API_KEY", "")).strip()
        try:
            address = httpx.URL(url)
        except httpx.InvalidURL:
            address = httpx.URL()
        if address.scheme not in ("http", "https") or not address.host:
            raise InputError("the server's URL should be like http://127.0.0.1:8000")
        if not (key.isascii() and key.isprintable()):
            raise InputError("the API key holds characters that no key has")
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        self.http = http_client(
            address, base_url=address, headers=headers, timeout=httpx.Timeout(300, connect=10)
        )
        self._patience, self._reached = patience, False

    def send(self, method: str, path: str, **options: Any) -> httpx.Response:
        return self.patiently(lambda: self.checked(self.http.request(method, path, **options)))

    def patiently(self, attempt: Callable[[], T], advanced: Callable[[], object] = lambda: None) -> T:
        """Patience starts anew whenever `advanced` changes. A server that has never answered gets none."""
        mark, deadline = object(), 0.0

        def is_spent(_: tenacity.RetryCallState) -> bool:
            nonlocal mark, deadline
            if mark != (mark := advanced()):
                deadline = time.monotonic() + self._patience
            return not self._reached or time.monotonic() >= deadline

        pause = tenacity.wait_exponential(0.2, _LONGEST_PAUSE)
        try:
            return tenacity.Retrying(
                retry=tenacity.retry_if_exception(_may_pass), stop=is_spent, wait=pause, reraise=True
            )(attempt)
        except httpx.TransportError as error:
            raise ServiceError(f"cannot reach {self.http.base_url.netloc.decode()}: {error}") from None

    def checked(self, answer: httpx.Response) -> httpx.Response:
        self._reached = True
        if answer.is_success:
            return answer
        answer.read()
        told = answer.json() if answer.headers.get("content-type") == "application/problem+json" else {}
        detail = told.get("detail") or f"the server answered {answer.status_code} {answer.reason_phrase}"
        if told and answer.status_code in (404, 413, 422):
            raise InputError(detail, [Problem(**problem) for problem in told["errors"]])
        hint = "; set SPECIMEN_API_KEY" if answer.status_code == 401 else ""
        raise ServiceError(detail + hint, answer.status_code)
