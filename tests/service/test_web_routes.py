"""The routes that the page stands on, and that other programs may use too."""

import json
import threading
from pathlib import Path

import pytest
from benchmarks.servers import ended, submit, until

from making import edited_template
from service.asking import id_of, progress, refused, upload, zipped

PEOPLE = Path(__file__).parents[2] / "examples/people.csv"


@pytest.fixture(scope="module")
def batch(service):
    request = json.dumps({"attacks": {"inpaint-rewrite": 0.5}})
    job = submit(service.http, "batches", data={"request": request}, files={"metadata": PEOPLE.read_bytes()})
    ended(service.http, job)
    return job


def test_a_batch_is_described_by_its_rows_and_can_be_made_again(client, batch):
    columns = client.get(f"{batch}/columns").json()["columns"]
    assert len(columns["template"]) > 2 and "pilot" in columns["cohort"] and "view" not in columns
    listed = next(one for one in client.get("/v1/jobs").json()["items"] if one["id"] == id_of(batch))
    assert listed["kind"] == "batches" and sorted(listed["result"]["templates"]) == columns["template"]
    again = client.get(f"{batch}/request").json()
    assert (
        client.post("/v1/preview", json=again).content
        == client.get(client.get(f"{batch}/rows").json()["items"][0]["image_url"]).content
    )


def test_a_profile_keeps_its_template_whose_versions_can_be_removed(client, tmp_path):
    def add(folder, *changes):
        folder = edited_template(tmp_path / folder, ('name = "own"', 'name = "kept"'), *changes)
        return upload(client, "templates", zipped(folder)).raise_for_status().json()["version"]

    first = add("first")
    profile = {"format_version": 1, "template": f"kept@{first}", "parameters": {"text.town.size": 30}}
    upload(client, "profiles", json.dumps(profile), "profile.json", name="kept").raise_for_status()
    second = add("second", ("[fields.town]", '[fields.village]\nvalue = "{town}"'))
    client.post("/v1/preview", json={"templates": ["kept"], "profile": "kept"}).raise_for_status()
    held = [one for one in client.get("/v1/library/templates").json()["versions"] if one["name"] == "kept"]
    assert {one["version"]: (one["current"], len(one["used_by"])) for one in held} == {
        first: (False, 1),
        second: (True, 0),
    }
    assert "the profile kept@" in refused(client.delete(f"/v1/templates/kept@{first}"), 409)
    client.delete(f"/v1/templates/kept@{second}").raise_for_status()
    assert client.get("/v1/templates/kept").json()["version"] == first
    refused(client.delete(f"/v1/templates/kept@{second}"), 404)
    for kind in ("profiles", "templates"):
        client.delete(f"/v1/{kind}/kept").raise_for_status()


def test_a_vendors_scoring_counts_each_image(client, batch, vendor):
    answers = threading.Semaphore(0)
    vendor.answer = lambda body: answers.acquire(timeout=300) and 0.5
    added = {"name": "counted", "url": vendor.url, "higher_means": "attack", "timeout": 300}
    client.post("/v1/detectors", json=added).raise_for_status()
    job = submit(client, "scorings", {"data": id_of(batch), "detector": "counted"})
    answers.release(5)
    until(lambda: progress(client, job) == 5, "the answers to be counted")
    answers.release(7)
    assert ended(client, job)["progress"] == {"done": 12, "total": 12, "fraction": 1}
    client.delete("/v1/detectors/counted")


def test_a_retried_report_asks_only_the_vendor_that_failed(client, batch, vendor):
    for name, path in (("sound", "score"), ("faulty", "score.value")):
        added = {"name": name, "url": f"{vendor.url}/{name}", "higher_means": "attack", "score_path": path}
        client.post("/v1/detectors", json=added).raise_for_status()
    job = submit(client, "evaluations", {"key": id_of(batch), "score_with": ["sound", "faulty"]})
    assert "faulty gave no score" in ended(client, job, "failed")["error"]
    vendor.answer = lambda body: {"value": len(body) % 100 / 100}
    client.post(f"{job}/retry").raise_for_status()
    done = ended(client, job)
    assert [one["name"] for one in done["result"]["detectors"]] == ["sound", "faulty"]
    assert {"report.html", "scores-sound.csv", "scores-faulty.csv"} <= done["files"].keys()
    assert sum(path.endswith("sound") for path, _ in vendor.requests) == 12
    for name in ("sound", "faulty"):
        client.delete(f"/v1/detectors/{name}")
