"""Bounds the time that a request may compute for, and how many may make a picture at once."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from fastapi import HTTPException

T = TypeVar("T")
_SECONDS = 0.5
_SURE_STEPS = 500
"""These are allowed however long they take, so that a small request has one answer on every machine."""
_AT_ONCE, _MOST_WAITING = 2, 32


class OverBudgetError(Exception):
    """The work is too long for the API."""


class Budget:
    """CPU time of the thread that makes it."""

    def __init__(self) -> None:
        self._deadline, self._steps = time.thread_time() + _SECONDS, 0

    def tick(self, steps: int) -> None:
        """Before that many rows or documents are checked."""
        self._steps += steps
        if steps > _SURE_STEPS or (self._steps > _SURE_STEPS and time.thread_time() > self._deadline):
            raise OverBudgetError


class Previews:
    """They have threads of their own, since every thread that has made an image keeps the memory for one."""

    def __init__(self) -> None:
        self._threads, self._waiting = ThreadPoolExecutor(_AT_ONCE), 0

    async def run(self, work: Callable[[], T]) -> T:
        if self._waiting >= _MOST_WAITING:
            raise HTTPException(429, "too many previews are waiting; try again", {"Retry-After": "1"})
        self._waiting += 1
        try:
            return await asyncio.wrap_future(self._threads.submit(work))
        finally:
            self._waiting -= 1
