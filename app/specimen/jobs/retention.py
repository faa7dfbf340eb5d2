"""Removes what was deleted or is past its time, and all that shows it."""

import threading
import time
from collections.abc import Callable, Iterator
from functools import partial

from specimen.core.library import Library
from specimen.generators.stored import open_generator
from specimen.jobs.logs import about, log
from specimen.jobs.queues import Queues
from specimen.store.database import OUTAGES
from specimen.store.files import NotDeletedError, StoreError
from specimen.store.keys import Caller
from specimen.store.store import Store

_RETENTION = Caller("(retention)", "operator")


def delete_dataset(store: Store, queues: Queues, owner: str, name: str, caller: Caller) -> None:
    """Its entry goes last, so that a deletion that was cut short or refused can be repeated."""
    library, source = store.library(owner), f"datasets/{name}"
    readers = store.jobs.using(owner, source)
    for job in readers:
        queues.cancel(job, caller)
    _do_all(
        partial(library.remove, "datasets", name),
        partial(_remove_models, library, source),
        *(partial(queues.delete, job, caller) for job in readers),
    )
    store.pending_deletes.run(f"assets/{owner}/generators/")  # refused when this was last asked
    store.datasets.remove(owner, name)
    store.history.record(caller, "delete", source, {"owner": owner})


def sweep(store: Store, queues: Queues) -> None:
    _do_all(*_expired(store, queues), store.pending_deletes.run, store.workers.forget_silent)


def _expired(store: Store, queues: Queues) -> Iterator[Callable[[], None]]:
    if days := store.settings.retention_days:
        moment = time.time() - days * 86400
        in_use = {(job.owner, name) for job in store.jobs.live() for name in job.inputs}
        for job in store.jobs.ended_before(moment):
            if (job.owner, job.reference) not in in_use:
                yield partial(queues.delete, job, _RETENTION)
        for owner, name in store.datasets.older_than(moment):
            if (owner, f"datasets/{name}") not in in_use:
                yield partial(delete_dataset, store, queues, owner, name, _RETENTION)


def _remove_models(library: Library, source: str) -> None:
    """Every version that can reproduce this data, also one that a later training has taken the name of."""
    models = (open_generator(reference, library) for reference in library.history("generators"))
    _do_all(
        *(partial(library.remove_version, "generators", m.asset) for m in models if m.index.source == source)
    )


def _do_all(*deletions: Callable[[], None]) -> None:
    """One file that the store keeps must not keep the others."""
    refusal = None
    for deletion in deletions:
        try:
            deletion()
        except NotDeletedError as error:
            refusal = error
    if refusal:
        raise refusal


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
