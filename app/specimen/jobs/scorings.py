"""Scoring, as a job. A worker keeps its models loaded from one shard to the next."""

import csv
import io
import json
import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from specimen.datasets import Dataset, read_dataset
from specimen.detectors import describe_detector, open_detector, score_items, write_scores
from specimen.detectors.faults import require_a_score
from specimen.detectors.scores_file import joined_meta, meta_path
from specimen.jobs.data import JobData, data_folder, find_data
from specimen.jobs.inputs import Uploads
from specimen.jobs.operation import OperationTask
from specimen.jobs.task import JobSpec
from specimen.operations.registry import Registration
from specimen.operations.score import SCORES, Scoring
from specimen.store.jobs import Output
from specimen.store.store import Store

META = "scores.meta.json"
_IMAGES_A_SHARD = 256


class ScoringTask(OperationTask):
    spent = ("parts",)

    @classmethod
    def job_spec(
        cls, entry: Registration, content: Mapping[str, Any], uploads: Uploads, store: Store, owner: str
    ) -> JobSpec:
        spec = super().job_spec(entry, content, uploads, store, owner)
        source = find_data(store, owner, spec.request["data"])
        if "split" in spec.request or str(spec.request.get("heatmaps")).lower() == "true":
            return spec  # these need the whole data at once, so they have no shards
        # A vendor's rate and concurrency hold for the job, not for each worker.
        serial = describe_detector(spec.request["detector"], store.library(owner)).record.kind == "http"
        return replace(spec, shards=len(_shards(source)), serial=serial, total=source.images)

    def run(self, shard: int) -> Output:
        asked, path = self.job.request, self.scratch / SCORES
        source = find_data(self.store, self.job.owner, asked["data"])
        part = _shards(source)[shard]
        if source.batch:
            dataset = read_dataset(data_folder(self, asked["data"], part))
        else:
            dataset = _uploaded(data_folder(self, asked["data"]))
            dataset = replace(dataset, items=dataset.items[part.start : part.stop])
        detector = open_detector(asked["detector"], self.library)
        # One shard at a time, as for a vendor, can count each image. Shards side by side count at their ends.
        serial, before = self.job.serial, sum(self.store.jobs.images_by_shard(self.job).values())
        outcomes = score_items(
            detector,
            dataset.items,
            lambda done, _: self.check(done=before + done) if serial else self.check(),
        )
        write_scores(path, dataset, detector, outcomes, shard=True)
        self.store.files.write(self.path(f"parts/{shard}.csv"), path.read_bytes())
        meta = json.loads(meta_path(path).read_bytes()) | {"device": getattr(detector, "device", None)}
        self.store.files.write(self.path(f"parts/{shard}.json"), json.dumps(meta).encode())
        if serial:
            self.store.jobs.update(self.job, done=before + len(dataset.items))
        return Output(0 if serial else len(dataset.items), len(dataset.items))

    def finish(self) -> dict[str, Any]:
        if not self.job.shards:
            result = super().finish()
            self._write_meta([self.results / META])
            return result
        parts = [self.fetch(f"parts/{shard}.csv") for shard in range(self.job.shards)]
        device = self._write_meta(self._shard_metas())

        def rows(part: Path) -> "csv.DictReader[str]":
            return csv.DictReader(io.StringIO(part.read_bytes().decode(), newline=""))

        statuses: Counter[str] = Counter()
        columns = dict.fromkeys(column for part in parts for column in rows(part).fieldnames or ())
        with (self.results / SCORES).open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, columns)
            writer.writeheader()
            for row in (row for part in parts for row in rows(part)):
                statuses[row["status"]] += 1
                writer.writerow(row)
        require_a_score(self.job.request["detector"], statuses)
        source = find_data(self.store, self.job.owner, self.job.request["data"])
        dataset = None if source.batch else _uploaded(data_folder(self, source.reference))
        return self.told(
            Scoring.of(self.job.request["detector"], statuses, dataset, device).model_dump(mode="json")
        )

    def _shard_metas(self) -> list[Path]:
        try:
            return [self.fetch(f"parts/{shard}.json") for shard in range(self.job.shards)]
        except FileNotFoundError:  # release 0.1.0 began the job, and kept one for all its shards
            return [self.fetch(f"parts/{META}")]

    def _write_meta(self, parts: list[Path]) -> str | None:
        """Gives the device that the first shard ran on."""
        meta = joined_meta([json.loads(part.read_bytes()) for part in parts])
        device = meta.pop("device", None)
        (self.results / META).write_text(json.dumps(meta), "utf-8")
        return device


@lru_cache(1)
def _uploaded(folder: Path) -> Dataset:
    """Each shard wants the same."""
    return read_dataset(folder)


def _shards(source: JobData) -> list[range]:
    """Runs of a batch's shards, or of uploaded images."""
    count = source.batch.shards if source.batch else source.images
    size = math.ceil(_IMAGES_A_SHARD * count / source.images)
    return [range(start, min(start + size, count)) for start in range(0, count, size)]
