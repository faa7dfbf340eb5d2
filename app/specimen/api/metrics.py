"""Prometheus metrics. Those of jobs and workers come from the catalogue, so all API processes agree."""

import math
import time
from collections import Counter
from collections.abc import Iterator
from http import HTTPMethod
from typing import get_args

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from specimen.core.settings import Lane
from specimen.jobs.queues import places_in
from specimen.operations.registry import JOB_KINDS
from specimen.store.jobs import queue_of
from specimen.store.store import Store

_BUCKETS = (0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30)
_SHARDS_A_WORKER = 20
"""Fewer are done before another worker has started."""


def registry_for(store: Store) -> CollectorRegistry:
    registry = CollectorRegistry()
    registry.register(_Catalogue(store))
    ProcessCollector(registry=registry)
    return registry


class Timing:
    """Times each request up to the start of its answer."""

    def __init__(self, app: ASGIApp, registry: CollectorRegistry) -> None:
        self._app = app
        name, labels = "specimen_http_request_seconds", ("method", "route", "status")
        self._seconds = Histogram(
            name, "Time to the start of an answer", labels, registry=registry, buckets=_BUCKETS
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began = time.perf_counter()

        async def timed(message: Message) -> None:
            if message["type"] == "http.response.start":
                method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "other"
                route = getattr(scope.get("route"), "path", "none")
                self._seconds.labels(method, route, message["status"]).observe(time.perf_counter() - began)
            await send(message)

        await self._app(scope, receive, timed)


class _Catalogue:
    def __init__(self, store: Store) -> None:
        self._store = store

    def collect(self) -> Iterator[Metric]:
        store = self._store
        depths, workers = Counter(cpu=0, gpu=0), Counter(cpu=0, gpu=0)
        wanted = dict.fromkeys(get_args(Lane), 0.0)
        for job in store.jobs.live():
            pieces = 1 if job.serial else max(1, job.shards - job.finished)
            depths[queue_of(job.lane)] += pieces
            wanted[job.lane] += max(1, pieces / _SHARDS_A_WORKER) / places_in(job.lane)
        gauge = GaugeMetricFamily(
            "specimen_workers_wanted", "Workers that the jobs would keep busy", labels=["lane"]
        )
        for lane, processes in wanted.items():
            gauge.add_metric([lane], math.ceil(processes))
        yield gauge
        workers.update(map(queue_of, store.workers.live().values()))
        for name, about, counts in (
            ("specimen_queue_depth", "Pieces of work that are waiting or running", depths),
            ("specimen_workers", "Live worker processes", workers),
        ):
            gauge = GaugeMetricFamily(name, about, labels=["queue"])
            for queue, count in counts.items():
                gauge.add_metric([queue], count)
            yield gauge

        totals = store.history.counts()
        images = CounterMetricFamily("specimen_images", "Images generated or scored", labels=["kind"])
        ended = CounterMetricFamily("specimen_jobs_ended", "Jobs that ended", labels=["kind", "state"])
        for kind in ("batches", "scorings"):
            images.add_metric([kind], totals.get(("images", kind), 0))
        for kind in JOB_KINDS:
            for state in ("done", "failed", "cancelled"):
                ended.add_metric([kind, state], totals.get((f"jobs_{state}", kind), 0))
        lost = totals.get(("lost", "workers"), 0)
        died = CounterMetricFamily("specimen_workers_lost", "Workers that died at work", lost)
        jobs = GaugeMetricFamily("specimen_jobs", "Jobs in the catalogue", labels=["kind", "state"])
        for kind, state, count in store.jobs.counts():
            jobs.add_metric([kind, state], count)
        yield from (images, ended, died, jobs)
