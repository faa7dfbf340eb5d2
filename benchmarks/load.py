"""The time of status requests from many clients at once, while a batch is being made.

    python -m benchmarks.load [--clients 50] [--seconds 30] [--pause 0.1] [--laptop]

Each client keeps a connection, and waits `pause` seconds between an answer and its next request. One in
twenty is for the list of batches, a page of rows or an image instead. The cluster has two API processes and
three workers, with keys, on PostgreSQL and S3 (see benchmarks.faults); the laptop is `specimen serve` alone.
"""

import argparse
import asyncio
import json
import random
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import aiohttp
import numpy as np
from benchmarks.servers import Specimen, cluster, laptop, submit, until

from specimen.core.process import cores


def measure(
    apis: Sequence[Specimen], key: str | None, clients: int, seconds: float, pause: float
) -> dict[str, Any]:
    with apis[0].client(key) as client:
        job = submit(client, "batches", {"count": 200_000})
        rows = until(lambda: client.get(f"{job}/rows?limit=20").json()["items"], "the first shard")
        others = ["/v1/batches?limit=10", f"{job}/rows?limit=20", rows[0]["image_url"]]
        before, cpu = client.get(job).json()["progress"]["done"], sum(api.own_cpu_seconds() for api in apis)
        times, codes = asyncio.run(_crowd([a.url for a in apis], key, job, others, clients, seconds, pause))
        status, cpu = client.get(job).json(), sum(api.own_cpu_seconds() for api in apis) - cpu
        assert status["state"] == "running", status
        client.delete(job)
    median, p95, p99 = np.percentile(times, (50, 95, 99)) * 1000
    return {
        "clients": clients,
        "requests_a_second": round(codes.total() / seconds),
        "answers": codes,
        "status_ms": {"median": round(median, 1), "p95": round(p95, 1), "p99": round(p99, 1)},
        "api_cpu_ms_a_request": round(1000 * cpu / codes.total(), 2),
        "images_a_second_meanwhile": round((status["progress"]["done"] - before) / seconds),
    }


async def _crowd(
    urls: list[str], key: str | None, job: str, others: list[str], clients: int, seconds: float, pause: float
) -> tuple[list[float], Counter[int]]:
    times, codes, end = [], Counter[int](), time.monotonic() + seconds

    async def client(number: int) -> None:
        rng, headers = random.Random(number), {"Authorization": f"Bearer {key}"} if key else {}
        async with aiohttp.ClientSession(urls[number % len(urls)], headers=headers) as session:
            await asyncio.sleep(rng.uniform(0, pause))
            while (began := time.monotonic()) < end:
                path = rng.choice(others) if rng.random() < 0.05 else job
                async with session.get(path) as answer:
                    await answer.read()
                codes[answer.status] += 1
                if path == job:
                    times.append(time.monotonic() - began)
                await asyncio.sleep(pause)

    await asyncio.gather(*map(client, range(clients)))
    return times, codes


@contextmanager
def _service(alone: bool) -> Iterator[tuple[list[Specimen], str | None]]:
    if alone:
        with laptop(cores()) as service:
            yield [service], None
        return
    with cluster() as shared:
        apis = [shared.node("serve", "--workers", "0") for _ in range(2)]
        key = apis[0].command("keys", "add", "crowd")["key"]
        shared.start(*apis, *(shared.node("worker", "--workers", "1") for _ in range(3)))
        yield apis, key


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--clients", type=int, default=50)
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--pause", type=float, default=0.1)
    parser.add_argument("--laptop", action="store_true")
    options = parser.parse_args()
    with _service(options.laptop) as (apis, key):
        result = measure(apis, key, options.clients, options.seconds, options.pause)
    print(json.dumps(result, indent=2))
    if set(result["answers"]) != {200}:
        raise SystemExit("some requests failed")


if __name__ == "__main__":
    main()
