"""Requests to the service: tried again while it is away or busy, with its problems raised as our errors."""

import os
import time
from collections.abc import Callable
from typing import Any, TypeVar

import httpx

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
        pause, deadline, mark = 0.1, 0.0, object()
        while True:
            try:
                return attempt()
            except httpx.TransportError as error:
                fault = ServiceError(f"cannot reach {self.http.base_url.netloc.decode()}: {error}")
            except ServiceError as error:
                if error.status not in _PASSING:
                    raise
                fault = error
            if mark != (mark := advanced()):
                pause, deadline = 0.1, time.monotonic() + self._patience
            if not self._reached or time.monotonic() >= deadline:
                raise fault
            time.sleep(pause := min(2 * pause, _LONGEST_PAUSE))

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
