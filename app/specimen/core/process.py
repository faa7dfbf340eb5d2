"""Sets up a process whose job is to make images."""

import ctypes
import multiprocessing
import multiprocessing.connection
import os
import platform
import threading

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def prepare_process() -> None:
    """One thread for each library, since there is a process for each core."""
    for variable in ("OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(variable, "1")
    if platform.libc_ver()[0] == "glibc":
        # glibc gives large blocks back at once, and every image would pay again for fresh pages.
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_MAX, 0)
        mallopt(_M_TRIM_THRESHOLD, 128 * 2**20)


def end_with_parent() -> None:
    """So that killing a command or a service leaves no worker behind."""
    parent = multiprocessing.parent_process()
    assert parent

    def watch() -> None:
        # Forked siblings hold the sentinel open, so the parent's id is watched as well.
        while not multiprocessing.connection.wait([parent.sentinel], 0.2) and os.getppid() == first:
            pass
        os._exit(1)

    first = os.getppid()
    threading.Thread(target=watch, daemon=True).start()
