"""Generating, as a job."""

from typing import Any

from specimen.batch.folder import Batch
from specimen.batch.running import stored_plan
from specimen.batch.shards import shards_of
from specimen.jobs.task import Task


class BatchTask(Task):
    def run(self, shard: int) -> int:
        batch = Batch(self.folder)
        if batch.finished:  # a worker that was taken for dead came back
            return 0
        plan = stored_plan(batch, self.library)
        return batch.write(plan, shard, shards_of(plan)[shard]).documents

    def finish(self) -> dict[str, Any]:
        batch = Batch(self.folder)
        if not batch.finished:
            for shard in range(self.job.shards):
                if batch.receipt(shard) is None:  # lost in a power cut
                    self.run(shard)
            batch.finish(stored_plan(batch, self.library))
        return batch.manifest["counts"]
