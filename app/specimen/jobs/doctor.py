"""Checks what Specimen depends on, with the settings that a worker would have. It upgrades nothing."""

import os
import secrets
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from typing import Literal, get_args

import sqlalchemy as sa

from specimen.compute.gpus import visible_gpus
from specimen.core.errors import SpecimenError
from specimen.core.settings import Lane, ServiceSettings, service_settings
from specimen.store.database import API_CONNECTIONS, OUTAGES, reason_of
from specimen.store.jobs import queue_of
from specimen.store.schema import REVISION
from specimen.store.store import Store

Outcome = Literal["ok", "warning", "failed"]
_Finding = tuple[Outcome, str]
_CONNECTIONS = sa.text(
    "SELECT count(*), current_setting('max_connections')::int"
    " - current_setting('superuser_reserved_connections')::int"
    " FROM pg_stat_activity WHERE datname IS NOT NULL"
)
_LITTLE_ROOM = 2**30


@dataclass(frozen=True)
class Check:
    name: str
    outcome: Outcome
    detail: str


def examine() -> Iterator[Check]:
    settings = service_settings()
    yield _checked("device", partial(_device, settings))
    try:
        store = Store(settings)
    except SpecimenError as error:  # a driver is missing, or a URL is wrong
        yield Check("settings", "failed", str(error))
        return
    with closing(store.scratch):
        for name, look in (("database", _database), ("store", _store), ("workers", _workers)):
            yield _checked(name, partial(look, store))


def _checked(name: str, look: Callable[[], _Finding]) -> Check:
    try:
        return Check(name, *look())
    except OUTAGES as error:
        return Check(name, "failed", f"the database cannot be used: {reason_of(error)}")
    except (SpecimenError, OSError) as error:
        return Check(name, "failed", str(error))


def _device(settings: ServiceSettings) -> _Finding:
    bad: Outcome = "failed" if settings.device == "cuda" else "warning"
    if not find_spec("torch"):
        if settings.device == "cuda" or visible_gpus():
            return bad, "torch is not installed, so no GPU is used; install the extra `cuda`"
        return "ok", "the CPU, without torch; training and most local models need the extra `ml`"
    from specimen.compute.device import check_device

    check = check_device()
    if check.problem:
        return "failed", f"{check.description}: {check.problem}"
    return "ok", f"{check.description}; a forward and a backward pass gave the right gradients"


def _database(store: Store) -> _Finding:
    database = store.database
    kind = "SQLite" if database.embedded else "PostgreSQL"
    if (revision := database.revision()) is None:
        return "ok", f"{kind} answers; the service will make its catalogue when it first starts"
    if revision != REVISION:
        return "warning", f"the catalogue has format {revision}, and this version of Specimen has {REVISION}"
    if database.embedded:
        return "ok", f"{kind} answers"
    used, allowed = database.read(_CONNECTIONS)[0]
    said = f"{kind} answers; {used} of its {allowed} connections are in use"
    if allowed - used < API_CONNECTIONS:
        return "warning", f"{said}; raise max_connections before you start more processes"
    return "ok", said


def _store(store: Store) -> _Finding:
    files, folder, sent = store.files, f"doctor-{secrets.token_hex(4)}", os.urandom(2**16)
    files.check()
    if store.disk.full:
        return "failed", "the disk is full; delete jobs or uploaded data to make room"
    began = time.monotonic()
    try:
        files.write(f"{folder}/probe", sent)
        if files.read(f"{folder}/probe") != sent:
            return "failed", "a file came back changed"
    finally:
        files.remove(folder)
    took, free = time.monotonic() - began, store.disk.free
    said = (
        f"a file was written, read and deleted in {took:.2f} s; this machine has {free / 2**30:.1f} GB free"
    )
    return "warning" if free < _LITTLE_ROOM else "ok", said


def _workers(store: Store) -> _Finding:
    known = store.database.revision() == REVISION
    live = Counter(store.workers.live().values() if known else ())
    stuck = Counter(queue_of(job.lane) for job in (store.jobs.live() if known else ()) if not live[job.lane])
    if stuck:
        waits = (f"{n} on the {q} queue; start `specimen worker --queue {q}`" for q, n in stuck.items())
        return "failed", f"no worker takes the jobs that wait: {', and '.join(waits)}"
    if not live:
        idle: Outcome = "ok" if store.database.embedded else "warning"
        return idle, "none is running; only the service needs them"
    return "ok", ", ".join(f"{live[lane]} {lane}" for lane in get_args(Lane))
