"""Starts worker processes, and replaces those that die."""

import multiprocessing
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from multiprocessing.process import BaseProcess

from dbos import run_dbos_database_migrations

from specimen.core.errors import SpecimenError
from specimen.jobs.task import Queue
from specimen.jobs.worker import SILENCE, new_worker_id, run_child
from specimen.store.database import database_url, migrate
from specimen.store.store import Store

_CONTEXT = multiprocessing.get_context("spawn")


def prepare_database(store: Store) -> None:
    migrate(store.catalogue.engine)
    run_dbos_database_migrations(database_url(store.home))


@contextmanager
def supervised(store: Store, queues: Sequence[Queue]) -> Iterator[None]:
    """One worker for each entry of `queues`. They are all ready when the block begins."""
    workers = [_start(store, queue) for queue in queues]
    stop = threading.Event()

    def watch() -> None:
        while not stop.wait(0.5):
            for place, process in enumerate(workers):
                if not process.is_alive():
                    store.catalogue.mark_dead(process.name)
                    workers[place] = _start(store, queues[place])

    watcher = threading.Thread(target=watch, daemon=True)
    try:
        while not {process.name for process in workers} <= store.catalogue.live_workers(SILENCE).keys():
            if not all(process.is_alive() for process in workers):
                raise SpecimenError("a worker could not start; its error is above")
            stop.wait(0.05)
        watcher.start()
        yield
    finally:
        stop.set()
        if watcher.is_alive():
            watcher.join()
        for process in workers:
            process.kill()  # every step can be cut short
            process.join()
            store.catalogue.mark_dead(process.name)


def _start(store: Store, queue: Queue) -> BaseProcess:
    id = new_worker_id(queue)
    process = _CONTEXT.Process(target=run_child, args=(store.home, queue, id), name=id)
    process.start()
    return process
