"""What a slow vendor is sent once the user has said stop."""

import threading
import time

import pytest
from benchmarks.servers import ended, submit, until

import specimen
from service.asking import id_of, upload, zipped

AT_ONCE = 2


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("vendors") / "samples"
    specimen.generate(folder, count=6, attacks={"inpaint-rewrite": 0.5}, seed=3, workers=1)
    return zipped(folder)


@pytest.fixture(scope="module")
def profile(service):
    content = b'{"format_version": 1, "template": "utopia-id"}'
    upload(service.http, "profiles", content, "profile.json", name="plain").raise_for_status()
    return "plain"


@pytest.mark.parametrize("stop", ["cancel", "delete"])
@pytest.mark.parametrize("kind", ["scorings", "tunings", "consistencies", "evaluations"])
def test_nothing_more_is_sent(client, samples, profile, vendor, kind, stop):
    added = {"name": "slow", "url": vendor.url, "higher_means": "attack", "concurrency": AT_ONCE}
    client.post("/v1/detectors", json=added).raise_for_status()
    upload(client, "datasets", samples, name="secret").raise_for_status()
    request = {
        "scorings": {"data": "secret", "detector": "slow"},
        "tunings": {"samples": "secret", "template": "utopia-id", "guides": ["slow"], "name": "never"},
        "consistencies": {"samples": "secret", "profile": profile, "detectors": ["slow"]},
    }
    if kind == "evaluations":
        ended(client, scoring := submit(client, "scorings", request["scorings"]))
        request[kind] = {"scorings": [id_of(scoring)], "detectors": ["slow"]}
        vendor.requests.clear()
    vendor.go.clear()
    job = submit(client, kind, request[kind])
    until(lambda: len(vendor.requests) == AT_ONCE, "the vendor to be busy")
    (
        client.post(f"{job}/cancel") if stop == "cancel" else client.delete("/v1/datasets/secret")
    ).raise_for_status()
    vendor.go.set()
    time.sleep(0.5)  # four images are waiting in the worker's memory, and the vendor is free
    assert len(vendor.requests) == AT_ONCE
    client.delete("/v1/datasets/secret")


def test_a_scoring_by_a_dead_vendor_fails_with_the_cause(client, samples, vendor):
    vendor.answer = lambda body: "<none>"
    added = {"name": "dead", "url": vendor.url, "higher_means": "attack"}
    client.post("/v1/detectors", json=added).raise_for_status()
    upload(client, "datasets", samples, name="secret").raise_for_status()
    job = submit(client, "scorings", {"data": "secret", "detector": "dead"})
    until(lambda: client.get(job).json()["state"] == "failed", "the job to fail")
    assert "no score for any image" in client.get(job).json()["error"]
    client.delete("/v1/datasets/secret")


def test_a_scale_is_given_on_the_command_line(cli, service, vendor):
    adding = ("detector", "add", "ranged", "--url", vendor.url, "--higher-means", "attack")
    added = cli(*adding, "--score-range", -1, 1, "--server", service.url)
    assert added["vendor"]["score_range"] == [-1, 1] and added.get("threshold") is None


def test_a_slow_vendor_keeps_nobody_waiting(client, samples, vendor):
    held, free = (
        client.post(
            "/v1/detectors", json={"name": name, "url": vendor.url, "higher_means": "attack", "field": name}
        ).json()["name"]
        for name in ("held", "free")
    )
    release = threading.Event()
    vendor.answer = lambda body: (b'name="held"' in body[:200] and release.wait() and 0.1) or 0.9
    ended(client, batch := submit(client, "batches", {"count": 1}))
    try:
        slow = [submit(client, "scorings", {"data": id_of(batch), "detector": held}) for _ in range(3)]
        until(lambda: len(vendor.requests) == 3, "the vendor to be busy")
        other = ended(client, submit(client, "scorings", {"data": id_of(batch), "detector": free}))
        ended(client, submit(client, "batches", {"count": 2}))
        assert other["queue"] == "cpu" and {client.get(job).json()["state"] for job in slow} == {"running"}
    finally:
        release.set()
    assert [ended(client, job)["result"]["scored"] for job in slow] == [1] * 3
