"""Makes a batch on this machine's cores."""

import multiprocessing
import signal
import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

import cv2
from filelock import FileLock, Timeout

from specimen.batch.folder import WORK, Batch, plan_of
from specimen.batch.shards import Shard, shards_of
from specimen.compute.gpus import use_gpu
from specimen.core.errors import InputError, SpecimenError
from specimen.core.library import Library
from specimen.core.process import cores, end_with_parent, prepare_process
from specimen.core.progress import Progress
from specimen.plan.records import Plan

"""Called with the documents that are done, and their total."""


def run(plan: Plan, folder: Path, workers: int | None = None, progress: Progress | None = None) -> Batch:
    """Makes the batch, or what is missing of it."""
    batch = Batch(folder)
    batch.claim(plan)
    if not batch.finished:
        with _alone(batch):
            done, pending = 0, []
            for number, shard in enumerate(shards_of(plan)):
                if receipt := batch.intact(number):
                    done += receipt.documents
                else:
                    pending.append((number, shard))
            for documents in _write(plan, batch, pending, min(workers or cores(), len(pending))):
                done += documents
                if progress:
                    progress(done, plan.documents)
            batch.finish(plan)
    batch.finish(plan)
    return batch


@contextmanager
def _alone(batch: Batch) -> Iterator[None]:
    try:
        lock = FileLock(batch.folder / WORK / "lock").acquire(timeout=1)
    except Timeout as error:
        raise InputError(f"another run is writing to {batch.folder}") from error
    with lock:
        yield


def _write(plan: Plan, batch: Batch, pending: list[tuple[int, Shard]], workers: int) -> Iterator[int]:
    if workers <= 1:
        yield from (batch.write(plan, number, shard).documents for number, shard in pending)
        return
    # A fork starts at once, with the plan in hand. Elsewhere a worker reads it from the folder.
    # After a training on a GPU, torch's threads would be missing from a fork.
    forks = sys.platform == "linux" and not (plan.needs_torch and "torch" in sys.modules)
    context = multiprocessing.get_context("fork" if forks else "spawn")
    start = (plan if forks else None, batch, plan.assets.library)
    pool = ProcessPoolExecutor(workers, context, _Worker.start, start)
    try:
        with _without_main():
            futures = [pool.submit(_Worker.write, *item) for item in pending]
        for future in as_completed(futures):
            yield future.result()
    except BrokenProcessPool as error:
        raise SpecimenError("a worker died, perhaps out of memory; run the same command to go on") from error
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def _without_main() -> Iterator[None]:
    """A spawned worker would first run the user's script again, which it has no need of."""
    main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = main


class _Worker:
    """The state of one worker process."""

    plan: Plan
    batch: Batch

    @classmethod
    def start(cls, plan: Plan | None, batch: Batch, library: Library) -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        prepare_process()
        use_gpu(None)
        cv2.setNumThreads(1)
        end_with_parent()
        cls.plan, cls.batch = plan or plan_of(batch.order(), library), batch

    @classmethod
    def write(cls, number: int, shard: Shard) -> int:
        return cls.batch.write(cls.plan, number, shard).documents
