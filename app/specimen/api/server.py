"""Runs the API, and the workers of a service on one machine."""

import signal
import socket
import sys
from collections.abc import Callable
from types import FrameType

import uvicorn

from specimen.api.app import create_app
from specimen.api.context import Running
from specimen.api.guards import is_loopback
from specimen.core.errors import InputError, SpecimenError
from specimen.jobs.retention import repeat, sweep
from specimen.jobs.startup import opened
from specimen.jobs.supervisor import Supervisor, lanes_for
from specimen.jobs.worker import warm_up
from specimen.store.database import API_CONNECTIONS, SIDECARS


def run_service(host: str, port: int, workers: int | None, announce: Callable[[str], None]) -> None:
    """Until it is told to stop. `announce` gets the URL once requests can be served."""
    # Uvicorn raises the signal again once it has shut down; this lets the workers finish after that.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: sys.exit(0))
    lanes = [] if workers == 0 else [*lanes_for("cpu", workers), *lanes_for("gpu", 1)]
    with opened(API_CONNECTIONS - SIDECARS) as (store, queues):
        keyed = store.keys.in_use()
        if not keyed and not is_loopback(host):
            raise InputError(
                f"without API keys the service listens only on loopback, not on {host}; "
                "make one with `specimen keys add NAME --role operator`"
            )
        with _listener(host, port) as listener, Supervisor(store, lanes) as supervisor:
            running = Running(store, queues)
            config = uvicorn.Config(
                create_app(running, keyed),
                log_config=None,
                access_log=False,
                proxy_headers=False,
                lifespan="off",
                ws="none",
                timeout_graceful_shutdown=round(store.settings.drain_seconds),
            )
            warm_up(store)
            supervisor.wait_until_ready()
            repeat(lambda: sweep(store, queues), store.settings.sweep_seconds, running.draining)
            repeat(running.sidecars.end_if_idle, store.settings.sweep_seconds, running.draining)
            listener.listen(config.backlog)
            announce(f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}")
            _Server(config, running.draining.set, supervisor.drain).run([listener])


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, *on_signal: Callable[[], None]) -> None:
        super().__init__(config)
        self._on_signal = on_signal

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        for call in self._on_signal:
            call()
        super().handle_exit(sig, frame)


def _listener(host: str, port: int) -> socket.socket:
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, proto=socket.IPPROTO_TCP)
    if sys.platform != "win32":  # there it would let two services take one port
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        raise SpecimenError(
            f"cannot listen on port {port}: {error.strerror}; choose another with --port"
        ) from error
    return listener
