"""Makes a batch on this machine's cores."""

import multiprocessing
import signal
import sys
from collections.abc import Generator, Iterator
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing, contextmanager
from pathlib import Path
from types import ModuleType

import cv2
from filelock import FileLock, Timeout

from specimen.batch.folder import WORK, Batch, plan_of
from specimen.batch.matched_sets import CollapsedSetError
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
            with closing(_write(plan, batch, pending, min(workers or cores(), len(pending)))) as written:
                for documents in written:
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
    try:
        with lock:
            yield
    except CollapsedSetError:
        batch.discard()
        raise


def _write(
    plan: Plan, batch: Batch, pending: list[tuple[int, Shard]], workers: int
) -> Generator[int, None, None]:
    if workers <= 1:
        yield from (batch.write(plan, number, shard).documents for number, shard in pending)
        return
    # A fork starts at once, with the plan in hand. Elsewhere a worker reads it from the folder.
    # After a training on a GPU, torch's threads would be missing from a fork.
    forks = (
        sys.platform == "linux"
        and multiprocessing.get_start_method(allow_none=True) in (None, "fork")
        and not (plan.needs_torch and "torch" in sys.modules)
    )
    context = multiprocessing.get_context("fork" if forks else "spawn")
    start = (plan if forks else None, batch, plan.assets.library, plan.refuses_collapse)
    pool, others = (
        ProcessPoolExecutor(workers, context, _Worker.start, start),
        multiprocessing.active_children(),
    )
    try:
        with _without_main():
            futures = [pool.submit(_Worker.write, *item) for item in pending]
        for future in as_completed(futures):
            yield future.result()
    except BaseException as error:
        # A shard can be made again, so nothing is gained by waiting; and an interrupted wait hangs the pool.
        for process in set(multiprocessing.active_children()).difference(others):
            process.kill()
        if isinstance(error, BrokenProcessPool):
            raise SpecimenError(
                "a worker died, perhaps out of memory; run the same command to go on"
            ) from error
        raise
    finally:
        pool.shutdown()


@contextmanager
def _without_main() -> Iterator[None]:
    """A spawned process first runs its parent's script, which would call `generate` again. Ours need none."""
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
    def start(cls, plan: Plan | None, batch: Batch, library: Library, refuses_collapse: bool) -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        prepare_process()
        use_gpu(None)
        cv2.setNumThreads(1)
        end_with_parent()
        cls.plan, cls.batch = plan or plan_of(batch.order(), library), batch
        cls.plan.refuses_collapse = refuses_collapse

    @classmethod
    def write(cls, number: int, shard: Shard) -> int:
        return cls.batch.write(cls.plan, number, shard).documents
