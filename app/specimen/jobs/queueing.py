"""Puts jobs on DBOS's queues, and takes them off."""

import secrets
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dbos import DBOSClient, DBOSPortableJSONSerializer

from specimen.jobs.kinds import KINDS
from specimen.store.catalogue import Job
from specimen.store.store import Store

APPLICATION = "specimen"
WORKFLOWS_VERSION = "1"
"""DBOS resumes only work of the same version, so this changes only if the workflows' steps do."""
START, SHARD, FINISH = "start", "shard", "finish"


@dataclass(frozen=True)
class Draft:
    """A job whose folder is being prepared."""

    folder: Path
    submit: Callable[[dict[str, Any], int, int], Job]
    """Takes the request, the number of shards, and the total that progress counts up to."""


class Queues:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._client = DBOSClient(
            system_database_engine=store.catalogue.engine,
            serializer=DBOSPortableJSONSerializer(),
            application_name=APPLICATION,
        )

    @contextmanager
    def draft(self, kind: str, owner: str) -> Iterator[Draft]:
        id = secrets.token_hex(8)

        def submit(request: dict[str, Any], shards: int, total: int) -> Job:
            job = Job(id, kind, owner, request, shards, total, time.time())
            self._store.catalogue.add(job)
            self.enqueue(job, START)
            return job

        self._store.folder(id).mkdir(parents=True)
        try:
            yield Draft(self._store.folder(id), submit)
        finally:
            if self._store.catalogue.get(id) is None:
                shutil.rmtree(self._store.folder(id), ignore_errors=True)

    def enqueue(self, job: Job, workflow: str, shard: int = 0) -> None:
        """A second call with the same arguments does nothing."""
        self._client.enqueue(
            {
                "queue_name": KINDS[job.kind].queue,
                "workflow_name": workflow,
                "workflow_id": f"{job.id}:{workflow}:{shard}",
                "app_version": WORKFLOWS_VERSION,
                # Early shards go before late ones, so a small job is not stuck behind a huge one.
                "priority": 2 + shard if workflow == SHARD else 1,
            },
            job.id,
            shard,
        )

    def resume(self) -> None:
        """Starts jobs that a killed service had recorded but not yet queued."""
        for job in self._store.catalogue.live():
            self.enqueue(job, START)

    def cancel(self, job: Job) -> None:
        self._store.catalogue.update(job.id, state="cancelled")
        self.drop(job.id)

    def drop(self, job: str) -> None:
        """Takes a job's waiting work off the queue."""
        if waiting := self._ids(workflow_id_prefix=f"{job}:", status="ENQUEUED"):
            self._client.cancel_workflows(waiting)

    def delete(self, job: Job) -> None:
        self.cancel(job)
        self._store.remove(job.id)
        if ended := self._ids(workflow_id_prefix=f"{job.id}:", status=["SUCCESS", "ERROR", "CANCELLED"]):
            self._client.delete_workflows(ended)

    def given_up(self) -> set[str]:
        """Jobs with work that DBOS no longer retries. Each is told only once."""
        if ids := self._ids(status=["MAX_RECOVERY_ATTEMPTS_EXCEEDED", "ERROR"]):
            self._client.delete_workflows(ids)
        return {id.partition(":")[0] for id in ids}

    def _ids(self, **where: Any) -> list[str]:
        return [
            w.workflow_id for w in self._client.list_workflows(load_input=False, load_output=False, **where)
        ]
