"""One machine, with no set-up."""

import resource

import pytest
from benchmarks.faults import checksums_of
from benchmarks.servers import ended, submit, until

import specimen
from service.asking import archive_of, digests, id_of, progress


@pytest.mark.slow
def test_a_batch_outlasts_kill_9_and_sigterm(start, tmp_path):
    service = start("service", "serve", "--workers", "1", worker_timeout=3)
    job = submit(service.http, "batches", {"count": 450})
    done = until(lambda: progress(service.http, job), "the first shard")
    service.kill()
    service.start()
    until(lambda: progress(service.http, job) > done + 50, "more shards")
    assert service.stop() == 0
    service.start()
    ended(service.http, job)
    local = specimen.generate(tmp_path / "batch", count=450, workers=1).folder
    assert digests(archive_of(service.http, job)) == checksums_of(local)
    assert service.metric('specimen_images_total{kind="batches"}') == 450
    assert service.metric("specimen_workers_lost_total") <= 1  # SIGTERM let its shard finish
    assert any(line.get("job") == id_of(job) for line in service.lines())


@pytest.mark.slow
def test_a_shard_that_keeps_killing_workers_fails_its_job(start, vendor):
    service = start("service", "serve", "--workers", "1", shard_attempts=2)
    client = service.http
    ended(client, batch := submit(client, "batches", {"count": 1}))
    client.post("/v1/detectors", json={"name": "acme", "url": vendor.url, "higher_means": "attack"})

    def fatal(body):
        for worker in service.workers("cpu-vendor"):
            worker.kill()
        return 0.5

    vendor.answer = fatal
    job = submit(client, "scorings", {"data": id_of(batch), "detector": "acme"})
    assert "shard 0 stopped its worker 2 times" in ended(client, job, "failed")["error"]
    vendor.answer = lambda body: 0.5
    assert client.post(f"{job}/retry").status_code == 202
    assert ended(client, job)["result"]["statuses"] == {"ok": 1}

    if not hasattr(resource, "prlimit"):
        pytest.skip("a full disk is imitated only on Linux")
    (worker,) = service.workers()
    job = submit(
        client, "batches", {"count": 1600, "parameters": {"file.quality": 100, "file.subsampling": "4:4:4"}}
    )
    done = until(lambda: progress(client, job), "the first shard")
    worker.rlimit(resource.RLIMIT_FSIZE, (12 * 2**20, resource.RLIM_INFINITY))
    status = ended(client, job, "failed")
    assert "the disk is full" in status["error"]
    worker.rlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))
    assert client.post(f"{job}/retry").json()["progress"]["done"] == status["progress"]["done"] >= done
    until(lambda: progress(client, job) > status["progress"]["done"], "it to go on")


def test_retention_removes_jobs_and_their_files(start):
    service = start("service", "serve", "--workers", "1", retention_days=3 / 86400, sweep_seconds=0.5)
    ended(service.http, job := submit(service.http, "batches", {"count": 2}))
    until(lambda: service.http.get(job).status_code == 404, "the job to go")
    until(lambda: not list(service.home.glob("jobs/*/*")), "its files to go")
