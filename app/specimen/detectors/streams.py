"""Works on a long sequence in order, holding only a little of it."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from itertools import islice
from typing import TypeVar

from specimen.core.cancellation import current_check

_CHECK_SECONDS = 1.0
T = TypeVar("T")
R = TypeVar("R")


def chunks(values: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(values)
    while chunk := list(islice(remaining, size)):
        yield chunk


def ahead(
    function: Callable[[T], R],
    values: Iterable[T],
    threads: int,
    depth: int,
    idle: Callable[[], None] = lambda: None,
) -> Generator[R, None, None]:
    """`map`, with up to `depth` results being made while the caller uses the earlier ones.

    `idle` is called, in the caller's thread, for each second that it waits.
    """
    pool = ThreadPoolExecutor(threads)
    pending: deque[Future[R]] = deque()
    try:
        for value in values:
            pending.append(pool.submit(function, value))
            if len(pending) > depth:
                yield _awaited(pending.popleft(), idle)
        while pending:
            yield _awaited(pending.popleft(), idle)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _awaited(future: Future[R], idle: Callable[[], None]) -> R:
    """A cancelled job does not sit out the time limit of a vendor that hangs."""
    while not wait([future], _CHECK_SECONDS).done:
        current_check()()
        idle()
    return future.result()
