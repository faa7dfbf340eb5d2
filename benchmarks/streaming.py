"""What each part of a cluster spends on a batch, and the API's memory while it streams the archive.

    python -m benchmarks.streaming [--images 100000] [--view template] [--laptop]

Needs 0.25 MB of disk for each card, and what benchmarks.faults needs unless `--laptop` is given.
The archive is not kept: its length and its count of entries are checked as it passes.
"""

import argparse
import json
import struct
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import psutil
from benchmarks.servers import Program, Specimen, cluster, ended, laptop, submit

from specimen.core.process import cores

_INDEX_FILES = 4


def generate(api: Specimen, parts: dict[str, Program], request: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    ended(api.http, submit(api.http, "batches", request | {"count": 8 * cores(), "seed": 1}))  # to warm up
    before = {name: part.cpu_seconds() for name, part in parts.items()}
    began, job = time.monotonic(), submit(api.http, "batches", request)
    ended(api.http, job, seconds=float("inf"))
    seconds, images = time.monotonic() - began, request["count"]
    spent = {
        name: round(1000 * (part.cpu_seconds() - before[name]) / images, 2) for name, part in parts.items()
    }
    largest = max(worker.memory_info().rss for worker in parts["workers"].workers())
    return job, {
        "images_a_second": round(images / seconds),
        "cpu_ms_an_image": spent,
        "worker_mb": round(largest / 1e6),
    }


def stream(api: Specimen, job: str, images: int) -> dict[str, Any]:
    process = psutil.Process(api.process.pid)
    memory, size, tail = [process.memory_info().rss], 0, b""
    began, cpu = time.monotonic(), api.own_cpu_seconds()
    with api.http.stream("GET", f"{job}/archive") as answer:
        for chunk in answer.raise_for_status().iter_raw(2**22):
            size, tail = size + len(chunk), (tail + chunk[-98:])[-98:]
            memory.append(process.memory_info().rss)
    seconds, cpu = time.monotonic() - began, api.own_cpu_seconds() - cpu
    if tail.startswith(b"PK\6\6"):
        entries, directory, offset, end = *struct.unpack("<3Q", tail[32:56]), 98
    else:
        entries, directory, offset, end = *struct.unpack("<H2L", tail[-12:-2]), 22
    assert (entries, size) == (2 * images + _INDEX_FILES, offset + directory + end)
    quarter = len(memory) // 4 + 1
    peaks = [round(max(memory[at : at + quarter]) / 1e6) for at in range(0, len(memory), quarter)]
    return {
        "archive_gb": round(size / 1e9, 2),
        "kb_an_image": round(size / images / 1e3),
        "mb_a_second": round(size / 1e6 / seconds),
        "api_cpu_seconds_a_gb": round(cpu / (size / 1e9), 1),
        "api_mb_before": round(memory[0] / 1e6),
        "api_mb_peak_by_quarter": peaks,
    }


@contextmanager
def _service(alone: bool) -> Iterator[tuple[Specimen, dict[str, Program]]]:
    if alone:
        with laptop(cores()) as service:
            yield service, {"workers": service}
        return
    with cluster() as shared:
        api, workers = shared.node("serve", "--workers", "0"), shared.node("worker")
        shared.start(api, workers)
        yield api, {"workers": workers, "api": api, "database": shared.database, "store": shared.store}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--images", type=int, default=100_000)
    parser.add_argument("--view", choices=("template", "scan", "mobile"), default="template")
    parser.add_argument("--laptop", action="store_true")
    options = parser.parse_args()
    with _service(options.laptop) as (api, parts):
        job, costs = generate(api, parts, {"count": options.images, "views": [options.view]})
        print(json.dumps({"images": options.images} | costs | stream(api, job, options.images), indent=2))


if __name__ == "__main__":
    main()
