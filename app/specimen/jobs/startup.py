"""What `specimen serve` and `specimen worker` do first, and the rest of the latter."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from specimen.jobs.logs import set_up_logs
from specimen.jobs.queues import Queues
from specimen.jobs.supervisor import Supervisor, lanes_for
from specimen.store.database import WORKER_CONNECTIONS
from specimen.store.store import Store, open_store
from specimen.store.upgrade import upgrade_store


@contextmanager
def opened(connections: int = WORKER_CONNECTIONS) -> Iterator[tuple[Store, Queues]]:
    with open_store(connections) as store:
        set_up_logs(store.settings.log_level)
        queues = Queues(store)
        queues.prepare()
        upgrade_store(store)
        yield store, queues


def run_workers(queue: str, workers: int | None, announce: Callable[[int], None]) -> None:
    """Until SIGTERM or Ctrl-C. `announce` gets the number of processes once they are ready."""
    stop, lanes = threading.Event(), lanes_for(queue, workers)
    with opened() as (store, _):
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: stop.set())
        with Supervisor(store, lanes) as supervisor:
            supervisor.wait_until_ready()
            announce(len(lanes))
            while not stop.wait(0.2):  # on Windows, Ctrl-C does not interrupt a wait
                pass
