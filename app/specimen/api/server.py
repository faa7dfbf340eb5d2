"""Runs the service on one machine."""

import signal
import socket
import sys
from collections.abc import Callable

import uvicorn
from filelock import FileLock, Timeout

from specimen.api.app import create_app
from specimen.api.guards import is_loopback
from specimen.batch.interface import images
from specimen.core.errors import InputError, SpecimenError
from specimen.core.process import cores
from specimen.core.settings import Settings
from specimen.jobs.queueing import Queues
from specimen.jobs.supervisor import prepare_database, supervised
from specimen.jobs.task import Queue
from specimen.store.store import Store


def run_service(host: str, port: int, workers: int | None, announce: Callable[[str], None]) -> None:
    """Until it is told to stop. `announce` gets the URL once requests can be served."""
    if not is_loopback(host):
        raise InputError(f"the service has no access control, so it listens only on loopback, not on {host}")
    store = Store.open(Settings().home)
    try:
        alone = FileLock(store.home / "serve.lock").acquire(timeout=2)
    except Timeout as error:
        raise SpecimenError(
            f"another service is using {store.home}; stop it, or set SPECIMEN_HOME"
        ) from error
    # Uvicorn raises the signal again once it has shut down; this lets the workers be stopped after that.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with alone, _listener(host, port) as listener:
        prepare_database(store)
        store.sweep()
        queues = Queues(store)
        queues.resume()
        app = create_app(store, queues)
        kinds: list[Queue] = ["cpu"] * (workers or cores())
        with supervised(store, [*kinds, "gpu"]):
            next(images(count=1))  # so that the first preview is as quick as the rest
            listener.listen()
            announce(f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}")
            config = uvicorn.Config(
                app, log_level="warning", proxy_headers=False, timeout_graceful_shutdown=3
            )
            uvicorn.Server(config).run([listener])


def _listener(host: str, port: int) -> socket.socket:
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, proto=socket.IPPROTO_TCP)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        raise SpecimenError(
            f"cannot listen on port {port}: {error.strerror}; choose another with --port"
        ) from error
    return listener
