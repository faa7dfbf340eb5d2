"""Two API processes and three workers that share no folder, on PostgreSQL and S3."""

import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest
from benchmarks import faults
from benchmarks.servers import PROGRAMS, cluster, ended, submit, until

from making import edited_template
from service.asking import archive_of, digests, id_of, refused, upload, zipped
from specimen.store.database import API_CONNECTIONS, WORKER_CONNECTIONS
from specimen.store.files import Files


@pytest.fixture(scope="module")
def shared(program):
    for name in PROGRAMS:
        program(name)
    # The budget and no more. `worker --workers 1` is three workers and their supervisor.
    with cluster(max_connections=2 * API_CONNECTIONS + 3 * 4 * WORKER_CONNECTIONS) as running:
        running.apis = [
            running.node("serve", "--workers", "0", sweep_seconds=1, worker_timeout=5) for _ in range(2)
        ]
        running.workers = [running.node("worker", "--workers", "1", worker_timeout=5) for _ in range(3)]
        running.start(*running.apis, *running.workers)
        yield running


def test_a_batch_is_the_command_lines_and_is_scored(shared, vendor, tmp_path):
    one, other = (api.http for api in shared.apis)
    upload(one, "templates", zipped(folder := edited_template(tmp_path / "own"))).raise_for_status()
    job = submit(other, "batches", {"templates": ["own"], "count": 40, "attacks": {"crop-replace": 0.5}})
    assert "@" in ended(one, job)["request"]["templates"][0]
    options = ("--template", folder, "--count", 40, "--attack", "crop-replace=0.5")
    shared.apis[0].command("generate", *options, "--out", tmp_path / "batch")
    assert digests(archive_of(one, job)) == faults.checksums_of(tmp_path / "batch")

    one.post(
        "/v1/detectors", json={"name": "acme", "url": vendor.url, "higher_means": "attack"}
    ).raise_for_status()
    scoring = submit(other, "scorings", {"data": id_of(job), "detector": "acme"})
    assert ended(other, scoring)["result"]["statuses"] == {"ok": 40}
    comparison = submit(one, "comparisons", {"first": id_of(job), "second": id_of(job)})
    assert "no live worker takes the gpu queue" in one.get(comparison).json()["waiting"]
    assert shared.apis[0].metric('specimen_workers_wanted{lane="gpu-long"}') == 1
    one.delete(comparison).raise_for_status()

    place = f"specimen/service/jobs/{id_of(job)}"
    assert shared.store.files.find(place)
    one.delete(job).raise_for_status()
    until(lambda: not shared.store.files.find(place), "its files to go")


@pytest.mark.slow
def test_a_profile_that_one_worker_tuned_serves_another(shared):
    one, other = (api.http for api in shared.apis)
    ended(one, job := submit(other, "batches", {"count": 4}))
    asked = {"template": "utopia-id", "name": "tuned", "max_samples": 2, "trials": 0, "hold_out": 0}
    tuning = submit(one, "tunings", asked | {"samples": id_of(job)})
    assert ended(other, tuning)["result"]["after"]["field_ssim"] > 0.9
    ended(one, submit(other, "batches", {"profile": "tuned", "count": 2}))


def test_no_process_passes_its_budget_of_connections(shared):
    def work(number):
        client = shared.apis[number % 2].http
        return ended(client, submit(client, "batches", {"count": 1, "seed": number}))

    with ThreadPoolExecutor(24) as pool:
        assert len(list(pool.map(work, range(24)))) == 24
    assert "too many clients" not in shared.database.log.read_text()


def test_a_large_shard_is_sent_in_small_parts(shared, tmp_path):
    """Read whole, it made a worker grow by three times its size."""
    files, card = Files("s3://specimen/parts", shared.store.options, tmp_path), bytes(220_000)
    files.write("first", card)
    tracemalloc.start()
    with files.writing("shard") as shard:
        shard.writelines([card] * 300)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6 and files.read("shard", 65_999_990) == bytes(10)


@pytest.mark.slow
def test_kills_and_a_restart_of_the_database_lose_nothing(shared, tmp_path):
    api = shared.apis[0]
    api.command("generate", "--count", 1400, "--out", tmp_path / "batch")
    counted = api.metric(name := 'specimen_images_total{kind="batches"}')
    job = submit(api.http, "batches", {"count": 1400})
    struck = faults.suffer(shared, shared.apis, shared.workers, job, kills=3, seed=0)
    assert struck["database"] and struck.total() >= 3
    ended(api.http, job)
    found = faults.differences(api.http, job, faults.checksums_of(tmp_path / "batch"), tmp_path)
    assert found == {"lost": 0, "doubled": 0, "corrupt": 0} and api.metric(name) == counted + 1400


@pytest.mark.slow
def test_a_store_that_is_away_delays_a_job(shared):
    client = shared.apis[0].http
    job = submit(client, "batches", {"count": 600})
    until(lambda: client.get(job).json()["progress"]["done"], "the first shard")
    shared.store.kill()
    assert "store" in refused(client.get("/readyz"), 503) and client.get("/healthz").is_success
    until(
        lambda: any("waiting for the store" in worker.log.read_text() for worker in shared.workers),
        "a worker to wait",
    )
    shared.store.start()
    assert ended(client, job)["result"]["images"] == 600
    assert len(archive_of(client, job)) == 1204
