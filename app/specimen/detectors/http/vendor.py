"""Sends images to a service, and tries again where that can help."""

import logging
import time
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import cached_property
from ssl import SSLContext

import httpx
import tenacity

from specimen.core.cancellation import current_check
from specimen.core.library import Asset, Library
from specimen.core.network import http_client
from specimen.detectors.actions import UNDECIDED
from specimen.detectors.faults import Streak
from specimen.detectors.http.access import Access
from specimen.detectors.http.answers import NoScore, beside_score, own_score
from specimen.detectors.http.connections import Connections
from specimen.detectors.http.rate_limit import Pace, Stop, retry_after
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
_File = tuple[str, bytes, str]


def _not_ours(_: logging.LogRecord) -> bool:
    """httpx logs each request's whole URL, which may hold a key."""
    return not _sending.get()


@dataclass(frozen=True)
class _Try:
    outcome: Outcome
    again: bool = False
    queued: bool = False
    """Throttled while others were served: that is the service's queue, and no failure."""
    detail: str = ""


class VendorDetector(StreamingDetector):
    def __init__(self, asset: Asset, record: Record, library: Library) -> None:
        super().__init__(asset.name, asset.reference, record)
        assert record.vendor
        self._vendor = vendor = record.vendor
        self._access = Access.load(asset, library)
        self._pace = Pace(library.home / "pacing" / vendor.id, vendor.concurrency, vendor.rate)
        self._answered = 0
        self._reached = self._scored = False
        logging.getLogger("httpx").addFilter(_not_ours)

    @property
    def has_heat(self) -> bool:
        return bool(self._vendor.heat_path)

    @cached_property
    def _trusted(self) -> SSLContext:
        return httpx.create_ssl_context()

    def stream(
        self,
        probes: Iterable[Probe],
        answered: Callable[[Probe, Outcome], None] = lambda *_: None,
        idle: Callable[[], None] = lambda: None,
    ) -> Generator[Outcome, None, None]:
        """Raises VendorError once the service is plainly out of order.

        `answered` is told of each outcome the moment that it comes, in any order and from any thread.
        `idle` is called for each second that the next outcome is waited for.
        """
        url, headers = self._access.resolved()
        threads, stop, streak = self._vendor.concurrency, Stop(current_check()), Streak(self.name)
        limits = httpx.Limits(max_keepalive_connections=threads)
        # Redirects are not followed: they would take the image and the key to a host that nobody named.
        client = Connections(
            http_client(
                url, headers=headers, timeout=self._vendor.timeout, limits=limits, verify=self._trusted
            )
        )

        def ask(probe: Probe) -> _Try:
            answered(probe, (last := self._ask(client, url, stop, probe)).outcome)
            return last

        with closing(client), closing(ahead(ask, probes, threads, threads * _WINDOW, idle)) as answers:
            try:
                for last in answers:
                    self._scored |= last.outcome.score is not None
                    streak.add(last.outcome.status, last.detail, reached=self._reached, scored=self._scored)
                    yield last.outcome
            finally:
                stop.set()

    def ask_once(self, probe: Probe, patience: float) -> tuple[Outcome, str]:
        """With what else is known of a non-response. It waits at most `patience` seconds."""
        if (file := as_upload(probe.data)) is None:
            return UNREADABLE, ""
        url, headers = self._access.resolved()
        timeout = min(self._vendor.timeout, patience)
        with http_client(url, headers=headers, timeout=timeout, verify=self._trusted) as client:
            tried = self._try(Connections(client), url, file, self._answered)
        return tried.outcome, tried.detail

    def _ask(self, client: Connections, url: str, stop: Stop, probe: Probe) -> _Try:
        if (file := as_upload(probe.data)) is None:
            return _Try(UNREADABLE)
        seen = self._answered

        def once() -> _Try:
            nonlocal seen
            with self._pace.turn(stop):
                tried = self._try(client, url, file, seen)
            seen = self._answered
            return tried

        queue = tenacity.Retrying(
            retry=tenacity.retry_if_result(lambda tried: tried.queued),
            wait=tenacity.wait_random(FIRST_WAIT / 2, FIRST_WAIT),
            sleep=stop.wait,
        )
        return tenacity.Retrying(
            retry=tenacity.retry_if_result(lambda tried: tried.again),
            stop=self._is_spent,
            wait=tenacity.wait_exponential(FIRST_WAIT, LONGEST_WAIT) + tenacity.wait_random(0, FIRST_WAIT),
            sleep=stop.wait,
            retry_error_callback=lambda state: state.outcome and state.outcome.result(),
        )(queue, once)

    def _is_spent(self, state: tenacity.RetryCallState) -> bool:
        """A service that has never answered is not waited for through every time-out."""
        silent = not self._reached and (state.seconds_since_start or 0) > 1.5 * self._vendor.timeout
        return silent or state.attempt_number > self._vendor.retries

    def _try(self, client: Connections, url: str, file: _File, seen: int) -> _Try:
        """Only the kind of an error is kept: its text may repeat the URL or a header."""
        _sending.set(True)
        deadline = time.monotonic() + self._vendor.timeout
        try:
            with client.post(url, {self._vendor.field: file}) as response:
                self._reached = True
                return (
                    self._read(response, deadline) if response.is_success else self._refused(response, seen)
                )
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            return _Try(UNREACHABLE, again=True, detail=_system_reason(error))
        except httpx.TimeoutException:
            return _Try(TIMED_OUT, again=True)
        except httpx.HTTPError:
            return _Try(CUT_OFF, again=True)

    def _refused(self, response: httpx.Response, seen: int) -> _Try:
        status = response.status_code
        again = status in _PASSING or response.is_server_error
        if again and (seconds := retry_after(response.headers.get("retry-after"))):
            self._pace.pause(seconds)
        queued = status == 429 and self._answered > seen and self._vendor.retries > 0
        return _Try(Outcome(None, f"http-{status}"), again, queued)

    def _read(self, response: httpx.Response, deadline: float) -> _Try:
        body = bytearray()
        for piece in response.iter_bytes():
            body += piece
            if time.monotonic() > deadline:
                return _Try(TIMED_OUT, again=True)
            if len(body) > MAX_ANSWER_BYTES:
                return _Try(BAD_ANSWER)
        self._answered += 1
        seconds = round(time.monotonic() - deadline + self._vendor.timeout, 4)
        own, (action, heat) = own_score(bytes(body), self._vendor), beside_score(bytes(body), self._vendor)
        if isinstance(own, NoScore):
            status = action if action and action in UNDECIDED else own.status
            return _Try(Outcome(None, status, action, seconds), detail=own.detail)
        return _Try(replace(self._outcome(own), action=action, seconds=seconds, heat=heat))


def _system_reason(error: BaseException | None) -> str:
    """Such as an unknown host, a refused connection or an untrusted certificate."""
    while error and not isinstance(error, OSError):
        error = error.__cause__ or error.__context__
    return (error.strerror or "") if isinstance(error, OSError) else ""
