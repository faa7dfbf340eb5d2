"""An HTTP client that several threads use, and that can be left while their calls are under way.

Closing a socket under a call is not safe. Its number goes to the next file that the process opens, such
as the catalogue, and OpenSSL then writes to that file. So leaving only shuts the sockets down, which ends
each call at once, and the last call to end closes them.
"""

import socket
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any
from weakref import WeakSet

import httpx

from specimen.detectors.http.rate_limit import StoppedError

_CONNECTED = ("connect_tcp.complete", "start_tls.complete")


class Connections:
    def __init__(self, client: httpx.Client) -> None:
        self._client, self._lock = client, threading.Lock()
        self._sockets: WeakSet[socket.socket] = WeakSet()
        self._calls, self._left = 0, False

    @contextmanager
    def post(self, url: str, files: Mapping[str, Any]) -> Iterator[httpx.Response]:
        """Raises StoppedError once the client was left: a call that we cut off is no answer."""
        with self._lock:
            if self._left:
                raise StoppedError
            self._calls += 1
        try:
            with self._client.stream("POST", url, files=files, extensions={"trace": self._note}) as response:
                yield response
        finally:
            with self._lock:
                self._calls -= 1
                if self._left:
                    self._hang_up()
                    raise StoppedError

    def close(self) -> None:
        with self._lock:
            self._left = True
            self._hang_up()

    def _note(self, event: str, details: Mapping[str, Any]) -> None:
        if event.endswith(_CONNECTED):
            with self._lock:
                self._sockets.add(details["return_value"].get_extra_info("socket"))
                if self._left:
                    self._hang_up()

    def _hang_up(self) -> None:
        for one in self._sockets:
            with suppress(OSError):  # it is closed already
                socket.socket.shutdown(
                    one, socket.SHUT_RDWR
                )  # SSLSocket's own would unwrap it under its reader
        if not self._calls:
            self._client.close()
