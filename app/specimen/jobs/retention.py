"""Removes what was deleted or is past its time, and all that shows it."""

import threading
import time
from collections.abc import Callable

from specimen.generators.stored import list_generators
from specimen.jobs.logs import about, log
from specimen.jobs.queues import Queues
from specimen.store.database import OUTAGES
from specimen.store.files import StoreError
from specimen.store.keys import Caller
from specimen.store.store import Store

_RETENTION = Caller("(retention)", "operator")


def delete_dataset(store: Store, queues: Queues, owner: str, name: str, caller: Caller) -> None:
    """Its entry goes last, so that a deletion that was cut short can be repeated."""
    library = store.library(owner)
    library.remove("datasets", name)
    for job in store.jobs.using(owner, f"datasets/{name}"):
        queues.delete(job, caller)
    for generator in list_generators(library):
        if generator.index.source == f"datasets/{name}":
            library.remove("generators", generator.asset.name)
    store.datasets.remove(owner, name)
    store.history.record(caller, "delete", f"datasets/{name}", {"owner": owner})


def sweep(store: Store, queues: Queues) -> None:
    if days := store.settings.retention_days:
        moment = time.time() - days * 86400
        in_use = {(job.owner, name) for job in store.jobs.live() for name in job.inputs}
        for job in store.jobs.ended_before(moment):
            if (job.owner, job.reference) not in in_use:
                queues.delete(job, _RETENTION)
        for owner, name in store.datasets.older_than(moment):
            if (owner, f"datasets/{name}") not in in_use:
                delete_dataset(store, queues, owner, name, _RETENTION)
    store.pending_deletes.sweep()
    store.workers.forget_silent()


def repeat(chore: Callable[[], None], seconds: float, stop: threading.Event) -> threading.Thread:
    """In the background, whatever goes wrong."""

    def loop() -> None:
        while not stop.wait(seconds):
            try:
                chore()
            except (*OUTAGES, StoreError) as error:
                log.warning("a chore must wait", extra=about(cause=type(error).__name__))
            except Exception:
                log.exception("a chore failed")

    thread = threading.Thread(target=loop, daemon=True)
    thread.start()
    return thread
