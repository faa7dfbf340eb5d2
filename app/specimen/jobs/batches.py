"""Generating, as a job. Each shard is one pack in the store, with its receipt as the pack's note."""

import io
import re
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import orjson

from specimen.batch.folder import MANIFEST, ROWS, Batch, order_of, plan_of, write_index
from specimen.batch.matched_sets import try_sets
from specimen.batch.shards import Receipt, Shard, shards_of, write_shard
from specimen.core.errors import InputError
from specimen.jobs.submissions import FOLDER, BatchSubmission, check_size
from specimen.jobs.task import RESULTS, JobSpec, Task
from specimen.plan.records import Plan
from specimen.plan.request import SPLITS
from specimen.store.jobs import Job, Output
from specimen.store.packs import NOTE, open_pack, packing, unpack
from specimen.store.store import Store, job_path

_ORDER = "order.json"
_FILE = re.compile(rf"({'|'.join(SPLITS)})/[0-9]+/([0-9]{{1,9}})[a-z.-]+")
_READERS = 8


def batch_job_spec(plan: Plan, max_images: int) -> JobSpec:
    check_size(plan.request, plan.documents, max_images)
    order = order_of(plan)
    request = {key: value for key, value in order["request"].items() if key != "rows"}
    files = {_ORDER: io.BytesIO(orjson.dumps(order))}
    return JobSpec(
        "gpu" if plan.needs_torch else "cpu",
        request,
        shards=len(shards_of(plan)),
        total=plan.documents,
        files=files,
    )


@dataclass(frozen=True)
class StoredBatch:
    """Finished or not."""

    store: Store
    job: Job

    def request(self) -> dict[str, Any]:
        """With its rows."""
        if not self.job.shards:
            raise InputError("the batch's request has not passed its check")
        return orjson.loads(self.store.files.read(job_path(self.job.id, _ORDER)))["request"]

    def pack(self, shard: int) -> str:
        return job_path(self.job.id, f"shards/{shard}.zip")

    def packs(self) -> Iterator[str]:
        return map(self.pack, range(self.job.shards))

    def receipt(self, shard: int) -> Receipt:
        with open_pack(self.store.files, self.pack(shard)) as pack:
            return Receipt(**orjson.loads(pack.read(NOTE)))

    def receipts(self) -> Iterator[Receipt]:
        with ThreadPoolExecutor(_READERS) as pool:
            for first in range(0, self.job.shards, _READERS):
                yield from pool.map(self.receipt, range(first, min(first + _READERS, self.job.shards)))

    def rows(self, offset: int) -> Iterator[tuple[str, dict[str, Any]]]:
        """Each image's split and row, in record order, up to the first shard that is not finished."""
        for place, (shard, images) in enumerate(self.store.jobs.images_by_shard(self.job).items()):
            if shard != place:
                return
            if offset < images:
                receipt = self.receipt(shard)
                yield from ((receipt.split, row) for row in receipt.rows[offset:])
            offset = max(0, offset - images)

    def pack_with(self, path: str) -> str | None:
        """The only pack that could hold this image, annotation or mask."""
        shard = self.store.jobs.shard_at(self.job, _position(path)) if _FILE.fullmatch(path) else None
        return None if shard is None else self.pack(shard)

    def read(self, path: str) -> bytes:
        with open_pack(self.store.files, self.pack_with(path) or "") as pack:
            return pack.read(path)

    def unpack(self, folder: Path, shards: Iterable[int] | None = None) -> None:
        """As a batch folder: whole, or with only some shards' images and rows."""
        files, results = self.store.files, job_path(self.job.id, RESULTS)
        if shards is None:
            for pack in (*self.packs(), results):
                unpack(files, pack, folder)
            return
        for shard in shards:
            unpack(files, self.pack(shard), folder)
            receipt = self.receipt(shard)
            with (folder / receipt.split / ROWS).open("ab") as rows:
                rows.writelines(orjson.dumps(row) + b"\n" for row in receipt.rows)
        with open_pack(files, results) as index:
            index.extract(MANIFEST, folder)


class BatchTask(Task):
    spent = (FOLDER,)

    def prepare(self) -> JobSpec | None:
        """A batch has no shards until its request has been checked."""
        if self.job.shards:
            return None
        parts = (
            self.store.files.read(self.path(f"{FOLDER}/{name}")) for name in ("body", "metadata", "rest")
        )
        limit = self.store.settings.max_images
        plan = BatchSubmission.of_files(*parts).plan(self.library, limit, lambda _: self.check())
        return batch_job_spec(try_sets(plan), limit)

    def run(self, shard: int) -> Output:
        _, plan, shards = _planned(self.store, self.job.id, self.job.owner)
        with packing(self.store.files, StoredBatch(self.store, self.job).pack(shard)) as put:
            receipt = write_shard(plan, shards[shard], put)
            put(NOTE, orjson.dumps(receipt))
        return Output(receipt.documents, len(receipt.rows), _position(next(iter(receipt.checksums))))

    def finish(self) -> dict[str, Any]:
        order, plan, _ = _planned(self.store, self.job.id, self.job.owner)
        batch = StoredBatch(self.store, self.job)
        write_index(self.results, plan, order, batch.receipts(), batch.read)
        return Batch(self.results).manifest["counts"]


@lru_cache(4)
def _planned(store: Store, id: str, owner: str) -> tuple[dict[str, Any], Plan, list[Shard]]:
    order = orjson.loads(store.files.read(job_path(id, _ORDER)))
    plan = plan_of(order, store.library(owner))
    return order, plan, shards_of(plan)


def _position(path: str) -> int:
    """Shards follow the splits, and within a split the documents' numbers."""
    parts = _FILE.fullmatch(path)
    assert parts
    return SPLITS.index(parts[1]) * 10**9 + int(parts[2])
