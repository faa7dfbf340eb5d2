"""Decides who is asking, keeps other people's web pages away, and bounds what a request may send."""

import ipaddress
import re

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, QueryParams
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from specimen.api.forms import MULTIPART
from specimen.api.problems import problem_for
from specimen.store.database import OUTAGES
from specimen.store.keys import LOCAL, Caller
from specimen.store.store import Store

_OPEN = ("/", "/healthz", "/readyz", "/docs", "/openapi.json")
_OPEN_FOLDERS = ("/web/", "/swagger/")
_READ_WHOLE = ("/v1/batches", "/v1/preview")
_HOST = re.compile(r"(?:\[([0-9a-f:]+)\]|([a-z0-9.]+))(?::\d{1,5})?")


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


class Guard:
    def __init__(self, app: ASGIApp, store: Store, keyed: bool) -> None:
        self._app, self._store, self._keyed = app, store, keyed

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers, settings = Headers(scope=scope), self._store.settings
        upload = headers.get("content-type", "").lower().startswith(MULTIPART)
        upload = upload and not scope["path"].startswith(_READ_WHOLE)
        megabytes = settings.max_upload_mb if upload else settings.max_request_mb
        too_large = HTTPException(413, f"the body is larger than {megabytes:,} MB")
        try:
            _refuse_other_pages(headers)
            is_open = scope["path"] in _OPEN or scope["path"].startswith(_OPEN_FOLDERS)
            # Liveness must not depend on the database.
            if not (is_open and (self._keyed or _names_loopback(headers))):
                scope.setdefault("state", {})["caller"] = await run_in_threadpool(
                    self._caller, scope, headers, is_open
                )
            if scope["method"] == "DELETE" or scope["path"].endswith("/cancel"):
                await run_in_threadpool(self._store.disk.use_reserve)
            if int(headers.get("content-length", 0)) > megabytes * 2**20:
                raise too_large
        except (HTTPException, *OUTAGES) as error:
            await problem_for(error, self._store)(scope, receive, send)
            return
        received = 0

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > megabytes * 2**20:
                raise too_large
            return message

        await self._app(scope, counted, send)

    def _caller(self, scope: Scope, headers: Headers, is_open: bool) -> Caller | None:
        if not self._keyed and not self._store.keys.in_use():
            # A name that someone else controls can be pointed at loopback, which makes their page our origin.
            if not _names_loopback(headers):
                raise HTTPException(403, "the Host header must be localhost or a loopback address")
            return LOCAL
        self._keyed = True
        ticket = QueryParams(scope["query_string"]).get("ticket")
        if ticket and scope["method"] == "GET" and (caller := self._store.keys.bearer(ticket, scope["path"])):
            return caller
        scheme, _, secret = headers.get("authorization", "").partition(" ")
        secret = secret if scheme.lower() == "bearer" else headers.get("x-api-key", "")
        if (caller := self._store.keys.caller(secret.strip())) or is_open:
            return caller
        reason = (
            "the key is wrong or revoked" if secret else "send an API key, as `Authorization: Bearer KEY`"
        )
        raise HTTPException(401, reason, {"WWW-Authenticate": "Bearer"})


def _names_loopback(headers: Headers) -> bool:
    parts = _HOST.fullmatch(headers.get("host", "").lower())
    return bool(parts and is_loopback(parts[1] or parts[2]))


def _refuse_other_pages(headers: Headers) -> None:
    host = headers.get("host", "").lower()
    embedded = (
        headers.get("sec-fetch-site") in ("cross-site", "same-site")
        and headers.get("sec-fetch-mode") != "navigate"
    )
    if embedded or headers.get("origin", f"http://{host}").lower() not in (
        f"http://{host}",
        f"https://{host}",
    ):
        raise HTTPException(403, "requests from pages of other origins are refused")
