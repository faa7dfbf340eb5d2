"""Keeps other people's web pages away from a service that has no keys, and bounds what a request may send."""

import ipaddress
import re

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from specimen.api.problems import problem

MAX_BODY = 64 * 2**20
MAX_UPLOAD = 2 * 2**30
_UPLOADS = ("/v1/datasets", "/v1/detectors")
_HOST = re.compile(r"(?:\[([0-9a-f:]+)\]|([a-z0-9.]+))(?::\d{1,5})?")


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        headers = Headers(scope=scope)
        limit = MAX_UPLOAD if scope["path"] in _UPLOADS else MAX_BODY
        too_large = f"the body is larger than {limit // 2**20} MB"
        if reason := _foreign(headers):
            await problem(403, reason)(scope, receive, send)
            return
        if int(headers.get("content-length", 0)) > limit:
            await problem(413, too_large)(scope, receive, send)
            return
        received = 0

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise HTTPException(413, too_large)
            return message

        await self._app(scope, counted, send)


def _foreign(headers: Headers) -> str | None:
    host = headers.get("host", "").lower()
    # A name that someone else controls can be pointed at loopback, which makes their page our origin.
    if not (parts := _HOST.fullmatch(host)) or not is_loopback(parts[1] or parts[2]):
        return "the Host header must be localhost or a loopback address"
    embedded = (
        headers.get("sec-fetch-site") in ("cross-site", "same-site")
        and headers.get("sec-fetch-mode") != "navigate"
    )
    if embedded or headers.get("origin", f"http://{host}").lower() != f"http://{host}":
        return "requests from pages of other origins are refused"
    return None
