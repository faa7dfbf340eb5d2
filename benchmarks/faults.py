"""Kills workers and API processes, and restarts the database, while a cluster makes a batch.

    python -m benchmarks.faults [--images 20000] [--kills 20] [--seed 0]

Needs `initdb`, `postgres` and `weed` on PATH, the extra `cluster`, and 0.5 MB of disk for each image.
For a quick run, give `--images 3000 --kills 3`.
Two API processes and three workers share no folder. The batch must equal the command line's, file for file.
"""

import argparse
import hashlib
import json
import random
import shutil
import tempfile
import time
import zipfile
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import httpx
import psutil
from benchmarks.servers import PATIENCE, Cluster, Specimen, cluster, submit, until

KINDS = ("worker process", "worker machine", "API process")


def suffer(
    shared: Cluster, apis: Sequence[Specimen], workers: Sequence[Specimen], job: str, kills: int, seed: int
) -> Counter[str]:
    """Spreads the faults over the job's progress, and waits for its end. Gives those that struck in time."""
    faults = [KINDS[number % len(KINDS)] for number in range(kills)]
    faults.insert(kills // 2, "database")
    rng, struck = random.Random(seed), Counter[str]()
    for place, fault in enumerate(faults, 1):
        if _reached(apis, job, 0.7 * place / len(faults))["ended_at"]:
            break
        if fault == "database":
            shared.database.kill()
            time.sleep(2)
            shared.database.start()
        else:
            until(lambda fault=fault: _kill(fault, apis if fault == "API process" else workers, rng), fault)
        struck[fault] += 1
    _reached(apis, job, 2)
    for node in (*apis, *workers):
        until(lambda node=node: node.revive() or node.ready(), "every process to be back")
    return struck


def differences(client: httpx.Client, job: str, expected: dict[str, str], folder: Path) -> dict[str, int]:
    """How the job's archive differs from these checksums."""
    with (folder / "batch.zip").open("w+b") as file:
        with client.stream("GET", f"{job}/archive") as answer:
            file.writelines(answer.raise_for_status().iter_bytes())
        with zipfile.ZipFile(file) as archive:
            names = archive.namelist()
            found = {name: hashlib.sha256(archive.read(name)).hexdigest() for name in names}
    return {
        "lost": len(expected.keys() - found.keys()),
        "doubled": len(names) - len(found) + len(found.keys() - expected.keys()),
        "corrupt": sum(expected[name] != found[name] for name in expected.keys() & found.keys()),
    }


def checksums_of(batch: Path) -> dict[str, str]:
    files = (path for path in batch.rglob("*") if path.is_file())
    return {p.relative_to(batch).as_posix(): hashlib.sha256(p.read_bytes()).hexdigest() for p in files}


def _kill(fault: str, nodes: Sequence[Specimen], rng: random.Random) -> bool:
    if not (ready := [node for node in nodes if node.running and node.ready()]):
        for node in nodes:
            node.revive()
        return False
    node = rng.choice(ready)
    if fault != "worker process":
        node.kill()
        node.launch()
        return True
    with suppress(IndexError, psutil.NoSuchProcess):
        rng.choice(node.workers()).kill()
        return True
    return False


def _reached(apis: Sequence[Specimen], job: str, fraction: float) -> dict[str, Any]:
    """The status, once the job is that far or has ended. It waits for as long as the job gets on."""
    done, deadline = -1, 0.0
    while True:
        status = until(lambda: next(filter(None, (_status(api, job) for api in apis)), None), "an answer")
        if status["ended_at"] or status["progress"]["fraction"] >= fraction:
            return status
        if status["progress"]["done"] > done:
            done, deadline = status["progress"]["done"], time.monotonic() + PATIENCE
        elif time.monotonic() > deadline:
            raise TimeoutError(f"the job is stuck: {status}")
        time.sleep(0.1)


def _status(api: Specimen, job: str) -> dict[str, Any] | None:
    api.revive()
    with suppress(httpx.TransportError):
        answer = api.http.get(job)
        if answer.status_code != 503:
            return answer.raise_for_status().json()
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--images", type=int, default=20_000)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with cluster() as shared, tempfile.TemporaryDirectory() as scratch:
        apis = [shared.node("serve", "--workers", "0") for _ in range(2)]
        workers = [shared.node("worker", "--workers", "1") for _ in range(3)]
        batch = Path(scratch, "batch")
        apis[0].command("generate", "--out", batch, "--count", options.images, "--seed", options.seed)
        expected = checksums_of(batch)
        shutil.rmtree(batch)

        shared.start(*apis, *workers)
        client, began = apis[0].http, time.monotonic()
        job = submit(client, "batches", {"count": options.images, "seed": options.seed})
        struck = suffer(shared, apis, workers, job, options.kills, options.seed)
        status, seconds = client.get(job).json(), round(time.monotonic() - began)
        if status["state"] != "done":
            raise SystemExit(f"the job is {status['state']}: {status['error']}")
        found = differences(client, job, expected, Path(scratch))
        counted = apis[0].metric('specimen_images_total{kind="batches"}')
        result = {
            "images": options.images,
            "counted": counted,
            "faults": struck,
            "died_at_work": apis[0].metric("specimen_workers_lost_total"),
            "seconds": seconds,
        }
    print(json.dumps(result | found, indent=2))
    if any(found.values()) or counted != options.images or struck.total() <= options.kills:
        raise SystemExit("the batch is damaged, or ended before every fault had struck")


if __name__ == "__main__":
    main()
