"""Lets work that is deep in a call ask whether it is still wanted, before a step that cannot be undone."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeAlias

Check: TypeAlias = Callable[[], None]
"""Raises if the work was cancelled. Any thread may call it."""
_check: ContextVar[Check] = ContextVar("check", default=lambda: None)


@contextmanager
def cancellable(check: Check) -> Iterator[None]:
    token = _check.set(check)
    try:
        yield
    finally:
        _check.reset(token)


def current_check() -> Check:
    """The innermost `cancellable`'s. A new thread does not inherit it, so take it before starting one."""
    return _check.get()
