"""Puts jobs on DBOS's queues, and takes them off. A job and its place there change in one transaction."""

import secrets
import shutil
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any, get_args

import sqlalchemy as sa
from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer
from filelock import FileLock

from specimen.core.errors import SpecimenError
from specimen.core.settings import Lane
from specimen.jobs.logs import about, log
from specimen.jobs.task import JobSpec
from specimen.store import schema
from specimen.store.jobs import Job, while_live
from specimen.store.keys import Caller
from specimen.store.store import Store, job_path

APPLICATION, WORKFLOW = "specimen", "advance"
WORKFLOWS_VERSION = "1"
"""DBOS resumes only work of the same version, so this changes only if the workflow's steps do."""
# A busy worker asks at once. These are for idle ones, of which a cluster may have hundreds.
_POLL_QUICK, _POLL_SLOW = 0.1, 0.5
_AT_ONCE = 500
VENDOR_JOBS = 16
"""What a worker of the lane `cpu-vendor` runs at once, so that a slow vendor keeps no other waiting."""


def places_in(lane: str) -> int:
    """How many pieces of work one of its workers takes at once."""
    return VENDOR_JOBS if lane == "cpu-vendor" else 1


class BusyError(SpecimenError):
    """The caller has as many live jobs as one may have."""


class Queues:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._client = DBOSClient(
            system_database_engine=store.database.engine,
            serializer=DBOSPortableJSONSerializer(),
            application_name=APPLICATION,
            retry_connection_errors=False,
            lazy=True,
        )

    def prepare(self) -> None:
        """Makes or upgrades the queues, and checks the store."""
        with FileLock(self._store.settings.home / "migrate.lock"):  # on PostgreSQL, DBOS takes a lock itself
            DBOS.migrate(self._store.database.url.render_as_string(hide_password=False))
        self._store.files.check()
        self._store.disk.keep_reserve()
        for lane in get_args(Lane):
            poll = _POLL_QUICK if self._store.database.embedded and lane == "cpu" else _POLL_SLOW
            self._client.register_queue(lane, worker_concurrency=places_in(lane), polling_interval_sec=poll)

    def check_room(self, owner: str, connection: sa.Connection | None = None) -> None:
        if self._store.jobs.count_live(owner, connection) >= (limit := self._store.settings.max_live_jobs):
            raise BusyError(f"you have {limit} jobs queued or running; wait for one, or cancel one")

    def submit(
        self,
        kind: str,
        job_spec: JobSpec,
        caller: Caller,
        idempotency_key: str | None,
        fingerprint: str | None,
    ) -> Job:
        """Gives the earlier job instead, if one has this key."""
        store = self._store
        plan = (
            job_spec.lane,
            job_spec.request,
            list(job_spec.inputs),
            job_spec.shards,
            job_spec.serial,
            job_spec.total,
        )
        job = Job(
            secrets.token_hex(8),
            kind,
            caller.owner,
            *plan,
            idempotency_key=idempotency_key,
            fingerprint=fingerprint,
        )
        try:
            with store.pending_deletes.provisional(job_path(job.id)):
                self._keep_files(job, job_spec)
                with store.database.alone(f"jobs/{job.owner}") as connection:
                    self.check_room(job.owner, connection)
                    connection.execute(schema.jobs.insert().values(asdict(job)))
                    connection.execute(store.pending_deletes.cancel(job_path(job.id)))
                    connection.execute(store.history.entry(caller, "submit", job.reference, job.request))
                    self._enqueue(connection, job, 0)
        except (sa.exc.IntegrityError, BusyError):
            if idempotency_key and (earlier := store.jobs.submitted_with(job.owner, idempotency_key)):
                return earlier
            raise
        log.info("submitted", extra=about(job=job.id, kind=kind, who=caller.name))
        return job

    def respecify(self, job: Job, job_spec: JobSpec) -> None:
        """Gives a job that a worker has checked its lane and its shards, and queues it anew."""
        self._keep_files(job, job_spec)
        known = {key: getattr(job_spec, key) for key in ("lane", "request", "shards", "serial", "total")}
        with self._store.database.engine.begin() as connection:
            if connection.execute(while_live(job).values(known)).rowcount:
                self._enqueue(connection, replace(job, **known), 0, "checked")

    def enqueue(self, job: Job, shards: Sequence[int], *, again: bool = False) -> None:
        """Unless `again`, a shard that this attempt has queued before is left as it is."""
        with self._store.database.engine.begin() as connection:
            for shard in shards:
                self._enqueue(connection, job, shard, secrets.token_hex(4) if again else "")

    def retry(self, job: Job, caller: Caller) -> None:
        """Finished shards stay finished."""
        table = schema.jobs
        stopped = table.c.id == job.id, table.c.state.in_(("failed", "cancelled"))
        fresh: dict[str, object] = {
            "state": "queued",
            "attempt": table.c.attempt + 1,
            "error": None,
            "ended_at": None,
            "files": [],
        }
        with self._store.database.alone(f"jobs/{job.owner}") as connection:
            self.check_room(job.owner, connection)
            if row := connection.execute(
                table.update().where(*stopped).values(fresh).returning(table)
            ).first():
                connection.execute(self._store.history.entry(caller, "retry", job.reference))
                self._enqueue(connection, Job(**row._mapping), 0)

    def cancel(self, job: Job, caller: Caller) -> None:
        if self._store.jobs.end(job, "cancelled"):
            self._store.history.record(caller, "cancel", job.reference)
            log.info("cancelled", extra=about(job=job.id, kind=job.kind, who=caller.name))
            self.drop(job)

    def delete(self, job: Job, caller: Caller) -> None:
        """The files go first, so that a job whose files the store keeps is still listed."""
        store = self._store
        self.cancel(job, caller)
        store.files.remove(job_path(job.id))
        with store.database.engine.begin() as connection:
            if connection.execute(schema.jobs.delete().where(schema.jobs.c.id == job.id)).rowcount:
                connection.execute(store.pending_deletes.add(job_path(job.id)))
                connection.execute(store.history.entry(caller, "delete", job.reference))
        log.info("deleted", extra=about(job=job.id, kind=job.kind, who=caller.name))
        store.pending_deletes.attempt(job_path(job.id))  # what a worker wrote meanwhile

    def drop(self, job: Job) -> None:
        """Takes an attempt's waiting shards off the queue. One that slips through does nothing."""
        while waiting := self._ids(workflow_id_prefix=f"{job.id}:{job.attempt}:", status="ENQUEUED"):
            self._client.cancel_workflows(waiting)

    def busy_workers(self) -> set[str]:
        return {workflow.executor_id for workflow in self._list(status="PENDING")}

    def given_up(self) -> dict[str, tuple[str, int, int]]:
        """The job, attempt and shard of each workflow that DBOS no longer retries."""
        ids = self._ids(status=["MAX_RECOVERY_ATTEMPTS_EXCEEDED", "ERROR"])
        return {id: (parts[0], int(parts[1]), int(parts[2])) for id in ids if (parts := id.split(":"))}

    def forget(self, workflows: Sequence[str]) -> None:
        """These, and those that ended well: the catalogue has what they did."""
        if ended := [*workflows, *self._ids(status=["SUCCESS", "CANCELLED"])]:
            self._client.delete_workflows(ended)

    def _keep_files(self, job: Job, job_spec: JobSpec) -> None:
        for name, source in job_spec.files.items():
            source.seek(0)
            with self._store.files.writing(job_path(job.id, name)) as target:
                shutil.copyfileobj(source, target)

    def _enqueue(self, connection: sa.Connection, job: Job, shard: int, mark: str = "") -> None:
        self._client.enqueue_in_transaction(
            connection,
            {
                "queue_name": job.lane,
                "workflow_name": WORKFLOW,
                "workflow_id": f"{job.id}:{job.attempt}:{shard}:{mark}",
                "app_version": WORKFLOWS_VERSION,
                # Early shards go before late ones, so a small job is not stuck behind a huge one.
                "priority": 1 + shard,
            },
            job.id,
            job.attempt,
            shard,
        )

    def _ids(self, **where: Any) -> list[str]:
        return [workflow.workflow_id for workflow in self._list(limit=_AT_ONCE, **where)]

    def _list(self, **where: Any) -> list[Any]:
        return self._client.list_workflows(load_input=False, load_output=False, **where)
