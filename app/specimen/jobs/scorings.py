"""Scoring, as a job. A worker keeps its models loaded from one shard to the next."""

import csv
import io
import json
import math
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import Field

from specimen.core.distributions import Strict
from specimen.detectors import describe_detector, open_detector, score_items, write_scores
from specimen.detectors.faults import require_a_score
from specimen.detectors.scores_file import joined_meta, meta_path
from specimen.jobs.data import Data, JobData, find_data, open_data
from specimen.jobs.task import JobSpec, Task
from specimen.store.jobs import Output
from specimen.store.store import Store

SCORES, META = "scores.csv", "scores.meta.json"
_IMAGES_A_SHARD = 256


class ScoringRequest(Strict):
    data: Data
    detector: str = Field(description="Its name. A vendor's is sent every image")

    def job_spec(self, store: Store, owner: str) -> JobSpec:
        source = find_data(store, owner, self.data)
        found = describe_detector(self.detector, store.library(owner))
        request = {"data": source.reference, "detector": f"{found.name}@{found.version}"}
        # A vendor's rate and concurrency hold for the job, not for each worker.
        serial = found.record.kind == "http"
        return JobSpec("gpu", request, [source.input], len(_shards(source)), serial, source.images)


class ScoringTask(Task):
    spent = ("parts",)

    def run(self, shard: int) -> Output:
        asked = ScoringRequest(**self.job.request)
        source = find_data(self.store, self.job.owner, asked.data)
        part = _shards(source)[shard]
        dataset = open_data(self, asked.data, part)
        if source.batch is None:
            dataset = replace(dataset, items=dataset.items[part.start : part.stop])
        detector, path = open_detector(asked.detector, self.library), self.scratch / SCORES
        outcomes = score_items(detector, dataset.items, lambda *_: self.check())
        write_scores(path, dataset, detector, outcomes, shard=True)
        self.store.files.write(self.path(f"parts/{shard}.csv"), path.read_bytes())
        self.store.files.write(self.path(f"parts/{shard}.json"), meta_path(path).read_bytes())
        return Output(len(dataset.items), len(dataset.items))

    def finish(self) -> dict[str, Any]:
        parts = [self.fetch(f"parts/{shard}.csv") for shard in range(self.job.shards)]
        metas = [
            json.loads(self.fetch(f"parts/{shard}.json").read_bytes()) for shard in range(self.job.shards)
        ]
        (self.results / META).write_text(json.dumps(joined_meta(metas)), "utf-8")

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
        return {"detector": self.job.request["detector"], "images": statuses.total(), "statuses": statuses}


def _shards(source: JobData) -> list[range]:
    """Runs of a batch's shards, or of uploaded images."""
    count = source.batch.shards if source.batch else source.images
    size = math.ceil(_IMAGES_A_SHARD * count / source.images)
    return [range(start, min(start + size, count)) for start in range(0, count, size)]
