"""All that release 0.1.0 stored still opens whole."""

import csv
import hashlib
import io
import json
import sqlite3
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from benchmarks.servers import Specimen, ended, start_all, submit

import specimen
from service.asking import archive_of


def scores_in(text):
    return {row["file_name"]: float(row["score"]) for row in csv.DictReader(io.StringIO(text))}


def read(path):
    return json.loads(Path(path).read_text("utf-8"))


def test_a_batch_is_read_and_exported(old):
    items = specimen.read_dataset("batch").items
    assert sorted(item.label for item in items) == ["attack"] * 2 + ["bona_fide"] * 2
    assert all(item.notes().fields["surname"].value for item in items)
    specimen.export("batch", "coco", "coco")
    assert len(specimen.read_dataset("coco").items) == 4


def test_a_batchs_request_finds_its_template_profile_and_portraits(old):
    request = read("batch/manifest.json")["request"]
    again = specimen.generate("again", request, workers=1).manifest
    assert again["counts"]["images"] == 4
    for key in ("templates", "profile", "portraits"):
        assert "@" in str(request[key]) and again["request"][key] == request[key]
    assert next(specimen.images(profile="tuned", count=1)).annotation["template"].startswith("imported")


def test_scenes_and_textures_are_used(old):
    request = {"views": ["mobile"], "scenes": "desks", "attacks": {"grain": 1}, "count": 1}
    (row,) = (row for _, row in specimen.generate("new", request, workers=1).rows())
    assert (row["attack"], row["scene"]) == ("grain", "desk")


def test_a_generator_is_an_attack_kind(old):
    pytest.importorskip("torch")
    assert next(specimen.images(attacks={"learned": 1}, count=1)).annotation["attack"] == "learned"


@pytest.mark.parametrize(("detector", "needs"), [("trained", "timm"), ("redness", "onnxruntime")])
def test_a_detector_gives_the_same_scores(old, detector, needs):
    pytest.importorskip(needs)
    specimen.score("batch", detector, "new.csv")
    now, then = (scores_in(Path(name).read_text()) for name in ("new.csv", f"{detector}.csv"))
    assert now == pytest.approx(then, abs=1e-4)


def test_scores_give_the_same_figures(old):
    then, now = read("result.json"), specimen.evaluate("redness.csv", check_images=0)
    assert (now.eer, now.auc, now.bpcer10) == pytest.approx((then["eer"], then["auc"], then["bpcer10"]))


def test_the_service_has_its_jobs_and_assets(old, tmp_path):
    pytest.importorskip("onnxruntime")
    ids = read("jobs.json")
    with closing(sqlite3.connect("home/catalogue.sqlite")) as catalogue:
        results = dict(catalogue.execute("SELECT id, result FROM jobs"))
    with ExitStack() as stack:
        start_all(stack, service := Specimen(tmp_path, "serve", "--workers", "1", home=old / "home"))
        client = service.http
        for kind, id in ids.items():
            assert ended(client, f"/v1/{kind}/{id}")["result"] == json.loads(results[id])
            assert id in client.get(f"/v1/{kind}").text
        files = archive_of(client, f"/v1/batches/{ids['batches']}")
        for digest, name in map(str.split, files["checksums.sha256"].decode().splitlines()):
            assert hashlib.sha256(files[name]).hexdigest() == digest
        assert len(scores_in(client.get(f"/v1/scorings/{ids['scorings']}/scores.csv").text)) == 2
        assert "BPCER" in client.get(f"/v1/evaluations/{ids['evaluations']}/report").text

        for folder in old.glob("home/library/local/*/*"):
            listed = client.get(f"/v1/{folder.parent.name}").raise_for_status().json()[folder.parent.name]
            assert folder.name in [one["name"] for one in listed]
        assert "bona-fide" in client.get("/v1/detectors/vendor").text

        again = submit(client, "evaluations", {"scorings": [ids["scorings"]], "check_images": 0})
        assert ended(client, again)["result"]["auc"] == json.loads(results[ids["evaluations"]])["auc"]
