"""Puts a suite's images before several detectors at once. One that is out of order stops only itself."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import closing
from functools import partial

from specimen.core.cancellation import cancellable, current_check
from specimen.core.errors import SpecimenError
from specimen.datasets import Item
from specimen.detectors import VendorError, probe_of
from specimen.detectors.faults import cause_of
from specimen.suites.journal import Journal

_TICK_SECONDS = 0.2


def score_all(
    journals: Sequence[Journal], items: Sequence[Item], digests: Sequence[str], tick: Callable[[], None]
) -> dict[Journal, str]:
    """Gives why each detector that is out of order stopped. `tick` is called often, and may raise.

    Each vendor has a thread, and the local detectors take turns in the caller's. When the work is
    interrupted, no new call is made, but those under way are waited for, since they are paid for.
    """
    outer, leaving, stopped = current_check(), threading.Event(), {}

    def check(reader: threading.Thread) -> None:
        """Stops the threads that send, and lets the one that reads their answers go on."""
        if threading.current_thread() is not reader:
            outer()
            if leaving.is_set():
                raise SpecimenError("the benchmark was interrupted")

    def score(journal: Journal, after_each: Callable[[], None]) -> None:
        lacking = (item for item, d in zip(items, digests, strict=True) if d not in journal.answers)
        senders = partial(check, threading.current_thread())
        try:
            with cancellable(senders), closing(journal.ask(map(probe_of, lacking))) as answers:
                for _ in answers:
                    after_each()
        except VendorError as error:
            stopped[journal] = str(error)
        else:
            if all(journal.answers[digest].score is None for digest in digests):
                cause = cause_of(journal.answers[digests[0]].status)
                stopped[journal] = f"{journal.name} gave no score for any image: {cause}"
        if journal in stopped:
            journal.forget_non_responses()

    with ThreadPoolExecutor(len(journals)) as pool:
        try:
            vendors = {pool.submit(score, one, lambda: None) for one in journals if one.remote}
            for journal in journals:
                if not journal.remote:
                    score(journal, tick)
            while vendors:
                ended, vendors = wait(vendors, _TICK_SECONDS, FIRST_EXCEPTION)
                for vendor in ended:
                    vendor.result()
                tick()
        finally:
            leaving.set()
    return stopped
