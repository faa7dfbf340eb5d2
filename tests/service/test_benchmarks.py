"""Benchmarks as jobs: the count of calls, cancelling, the baseline, and a detector's history."""

import json
import time

import pytest

import specimen
from service.asking import refused

SUITE = json.dumps({"count": 12, "attacks": {"copy-move": 0.5}})


@pytest.mark.slow
def test_a_release_is_gated_by_an_earlier_job_and_both_are_listed(service, client, vendor, cli, tmp_path):
    (suite := tmp_path / "suite.json").write_text(SUITE)
    remote = specimen.Client(service.url)
    added = {"name": "gated", "url": vendor.url, "higher_means": "attack", "concurrency": 1}
    first = remote.add("detectors", added | {"threshold": 0.5})
    vendor.go.clear()
    old = remote.submit("benchmarks", {"detectors": ["gated"]}, {"suite": suite})
    assert old.status().request["calls"] == {"gated": 12}

    while not vendor.requests:
        assert old.status(0.05).live
    old.cancel()
    deadline = time.monotonic() + 60
    vendor.go.set()
    while not list(service.home.glob(f"jobs/{old.id}/work/*/.work/*.jsonl")):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert len(vendor.requests) == 1
    old.retry()
    result = old.wait()
    assert (len(vendor.requests), result["folder"]) == (12, None)
    assert {"report.html", "junit.xml", "summary.md", "scores-gated.csv"} <= old.status().files.keys()
    assert "data" not in json.loads(old.read("scores-gated.meta.json"))

    second = remote.add("detectors", added | {"threshold": 0.95})
    new = remote.submit("benchmarks", {"detectors": ["gated"], "baseline": old.id})
    assert "copy-move" in [change["name"] for change in new.wait()["regressions"]]
    listed = client.get("/v1/detectors/gated/benchmarks").json()["items"]
    assert [(one["id"], one["detector"], one["passed"], one["apcer"]) for one in listed] == [
        (new.id, f"gated@{second['version']}", False, 1),
        (old.id, f"gated@{first['version']}", None, 0),
    ]
    assert {"reference": result["suite"]["reference"]} in client.get("/v1/suites").json()["kept"]

    asked = ("benchmark", "--detector", "gated", "--server", service.url, "--out", tmp_path / "out")
    told = cli(*asked, "--baseline", old.download(tmp_path / "old"), status=1)
    assert json.loads((tmp_path / "out/result.json").read_text())["regressions"] == told["regressions"] != []
    assert not (tmp_path / "out/.work").exists()

    counted = remote.submit("benchmarks", {"detectors": ["gated"], "suite": "standard", "dry_run": True})
    assert (counted.wait()["calls"], len(vendor.requests)) == ({"gated": 2000}, 36)
    other = {"detectors": ["gated"], "suite": "quick", "baseline": old.id}
    assert "other images" in refused(client.post("/v1/benchmarks", json=other))
    assert "one of quick" in refused(client.post("/v1/benchmarks", json=other | {"suite": str(suite)}))
