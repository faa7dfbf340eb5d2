"""Sends images to a service, and tries again where that can help."""

import logging
import random
import time
from collections.abc import Generator, Iterable
from contextlib import closing
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property, partial
from ssl import SSLContext
from threading import Event

import httpx

from specimen.core.library import Asset, Library
from specimen.detectors.http.access import Access
from specimen.detectors.http.answers import own_score
from specimen.detectors.http.rate_limit import Pace, retry_after, wait
from specimen.detectors.interface import BAD_ANSWER, UNREADABLE, Outcome, Probe, StreamingDetector
from specimen.detectors.record import Record
from specimen.detectors.streams import ahead
from specimen.detectors.transforms import as_upload

MAX_ANSWER_BYTES = 32 * 2**20
FIRST_WAIT, LONGEST_WAIT = 0.25, 30.0
TIMED_OUT, UNREACHABLE, CUT_OFF = (Outcome(None, cause) for cause in ("timeout", "unreachable", "cut-off"))
_PASSING = (408, 425, 429)
_WINDOW = 8  # images for each connection that may be done while an earlier one is still being tried
_sending = ContextVar("sending", default=False)


def _not_ours(_: logging.LogRecord) -> bool:
    """httpx logs each request's whole URL, which may hold a key."""
    return not _sending.get()


@dataclass(frozen=True)
class _Try:
    outcome: Outcome
    again: bool = False
    throttled: bool = False


class VendorDetector(StreamingDetector):
    def __init__(self, asset: Asset, record: Record, library: Library) -> None:
        super().__init__(asset.name, asset.reference, record)
        assert record.vendor
        self._vendor = vendor = record.vendor
        self._access = Access.load(asset, library)
        self._pace = Pace(library.home / "pacing" / vendor.id, vendor.concurrency, vendor.rate)
        self._answered = 0
        self._reached = False
        logging.getLogger("httpx").addFilter(_not_ours)

    @cached_property
    def _trusted(self) -> SSLContext:
        return httpx.create_ssl_context()

    def stream(self, probes: Iterable[Probe]) -> Generator[Outcome, None, None]:
        url, headers = self._access.resolved()
        threads, stop, absent = self._vendor.concurrency, Event(), Event()
        limits = httpx.Limits(max_keepalive_connections=threads)
        # Redirects are not followed: they would take the image and the key to a host that nobody named.
        client = httpx.Client(
            headers=headers, timeout=self._vendor.timeout, limits=limits, verify=self._trusted
        )
        ask = partial(self._ask, client, url, stop, absent)
        with client, closing(ahead(ask, probes, threads, threads * _WINDOW)) as outcomes:
            try:
                yield from outcomes
            finally:
                stop.set()

    def _ask(self, client: httpx.Client, url: str, stop: Event, absent: Event, probe: Probe) -> Outcome:
        if (file := as_upload(probe.data)) is None:
            return UNREADABLE
        failures, seen = 0, self._answered
        while True:
            with self._pace.turn(stop):
                last = self._try(client, url, file)
            self._reached |= last.outcome != UNREACHABLE
            # Being throttled while others are served is the service's queue, and no failure.
            queued = last.throttled and self._answered > seen and self._vendor.retries > 0
            failures, seen = failures + (not queued), self._answered
            if not last.again or (absent.is_set() and not self._reached):
                return last.outcome
            if failures > self._vendor.retries:
                absent.set()  # a wrong address should not cost every image all its tries
                return last.outcome
            wait(min(FIRST_WAIT * 2 ** (failures - 1), LONGEST_WAIT) * random.uniform(1, 1.5), stop)

    def _try(self, client: httpx.Client, url: str, file: tuple[str, bytes, str]) -> _Try:
        """Only the kind of an error is kept: its text may repeat the URL or a header."""
        _sending.set(True)
        deadline = time.monotonic() + self._vendor.timeout
        try:
            with client.stream("POST", url, files={self._vendor.field: file}) as response:
                return self._read(response, deadline) if response.is_success else self._refused(response)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError):
            return _Try(UNREACHABLE, again=True)
        except httpx.TimeoutException:
            return _Try(TIMED_OUT, again=True)
        except httpx.HTTPError:
            return _Try(CUT_OFF, again=True)

    def _refused(self, response: httpx.Response) -> _Try:
        status = response.status_code
        again = status in _PASSING or response.is_server_error
        if again and (seconds := retry_after(response.headers.get("retry-after"))):
            self._pace.pause(seconds)
        return _Try(Outcome(None, f"http-{status}"), again, throttled=status == 429)

    def _read(self, response: httpx.Response, deadline: float) -> _Try:
        body = bytearray()
        for piece in response.iter_bytes():
            body += piece
            if time.monotonic() > deadline:
                return _Try(TIMED_OUT, again=True)
            if len(body) > MAX_ANSWER_BYTES:
                return _Try(BAD_ANSWER)
        self._answered += 1
        own = own_score(bytes(body), self._vendor)
        return _Try(BAD_ANSWER if own is None else self._outcome(own))
