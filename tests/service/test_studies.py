import csv
import io
from pathlib import Path

import pytest
from benchmarks.servers import ended, submit, until

from service.asking import archive_of, id_of, patches, redness, refused, upload, zipped


@pytest.fixture(scope="module")
def batch(service):
    request = {"count": 8, "attacks": {"inpaint-rewrite": 0.5}, "seed": 5}
    ended(service.http, job := submit(service.http, "batches", request))
    return job


def rows_of(client, scoring):
    return list(csv.DictReader(io.StringIO(client.get(f"{scoring}/scores.csv").raise_for_status().text)))


def add_vendor(client, vendor, name, **more):
    body = {"name": name, "url": vendor.url, "higher_means": "attack"} | more
    return client.post("/v1/detectors", json=body).raise_for_status()


def test_uploaded_data_is_scored_in_shards_evaluated_and_deleted_with_all_that_shows_it(client, service):
    pytest.importorskip("onnxruntime")
    files = patches(150)
    added = upload(
        client, "datasets", zipped({f"cards/{n}": c for n, c in files.items()}), name="cards"
    ).json()
    assert (added["layout"], added["labels"]) == ("csv", {"bona_fide": 150, "attack": 150})
    upload(client, "detectors", redness(), "m.onnx", name="red", higher_means="attack").raise_for_status()
    scoring = submit(client, "scorings", {"data": "cards", "detector": "red"})
    status = ended(client, scoring)
    assert (status["queue"], status["result"]["statuses"]) == ("gpu", {"ok": 300})
    assert status["request"]["data"] == f"datasets/cards@{added['version']}"
    rows = rows_of(client, scoring)
    assert [row["file_name"] for row in rows] == list(files)[:-1]

    one = client.post("/v1/detectors/red/score", files={"image": files["3-attack.png"]}).json()
    assert one["verdict"] == "attack" and one["score"] == pytest.approx(float(rows[7]["score"]), abs=1e-5)
    assert "cannot be read" in refused(client.post("/v1/detectors/red/score", files={"image": b"text"}))

    evaluation = submit(client, "evaluations", {"scorings": [id_of(scoring)], "check_images": 10})
    result = ended(client, evaluation)["result"]
    assert (result["eer"], result["auc"]) == (0, 1) and result["detectors"][0]["compression"]
    report = client.get(f"{evaluation}/report")
    assert "BPCER" in report.text and "sandbox" in report.headers["content-security-policy"]
    assert client.get(f"{evaluation}/files/result.json").json() == result

    assert client.delete("/v1/datasets/cards").status_code == 204
    for job in (scoring, evaluation):
        refused(client.get(job), 404)
        until(lambda job=job: not (service.home / "jobs" / id_of(job)).exists(), "its files to go")
    assert not list(service.home.glob("library/*/datasets/cards"))


def test_a_vendor_scores_a_batch_and_its_secrets_stay_secret(client, service, batch, vendor):
    headers = {"Authorization": "Bearer hush-1"}
    answers = [add_vendor(client, vendor, "acme", url=f"{vendor.url}?token=hush-2", headers=headers).text]
    scoring = submit(client, "scorings", {"data": id_of(batch), "detector": "acme"})
    answers.append(str(ended(client, scoring)))
    assert [(path, sent["Authorization"]) for path, sent in vendor.requests] == [
        ("/detect?token=hush-2", "Bearer hush-1")
    ] * 8
    names = [row["file_name"] for row in client.get(f"{batch}/rows").json()["items"]]
    assert [row["file_name"] for row in rows_of(client, scoring)] == names

    bad = {"name": "acme", "url": vendor.url, "headers": {"Bad Name": "hush-3"}, "higher_means": "attack"}
    answers += [refused(client.post("/v1/detectors", json=bad)), str(archive_of(client, scoring))]
    answers += [
        client.get(path).text for path in ("/v1/detectors", "/v1/detectors/acme", "/v1/log?limit=1000")
    ]
    assert "hush" not in "".join(answers) + service.log.read_text()
    assert str(service.home) not in "".join(answers)


def test_a_vendors_file_is_joined_to_its_batch(client, batch):
    rows = client.get(f"{batch}/rows").json()["items"]
    text = "file_name;score\n" + "\n".join(
        f"{row['file_name']};{int(row['label'] == 'bona_fide')}" for row in rows[::-1]
    )
    fields, files = {"data": id_of(batch), "higher_means": "bona-fide"}, {"scores": ("../acme.csv", text)}
    result = ended(client, submit(client, "evaluations", data=fields, files=files))["result"]
    assert (result["eer"], result["data"]["source"], result["detectors"][0]["name"]) == (0, "batch", "acme")
    unlabelled = submit(client, "evaluations", data={"higher_means": "attack"}, files=files)
    assert "label" in ended(client, unlabelled, "failed")["error"]
    refused(client.post("/v1/evaluations", json={}))


def test_an_audit_finds_a_shortcut(client):
    files = {name.replace("attack.png", "attack.jpg"): content for name, content in patches().items()}
    files["labels.csv"] = files["labels.csv"].replace("attack.png", "attack.jpg")
    status = ended(client, submit(client, "audits", files={"data": zipped(files)}))
    assert status["result"]["leaks"] and status["request"]["data"].startswith("datasets/upload-")


def test_data_sent_with_a_bad_request_is_not_kept(client):
    before = client.get("/v1/datasets").json()
    refused(client.post("/v1/scorings", data={"detector": "nobody"}, files={"data": zipped(patches(2))}))
    assert client.get("/v1/datasets").json() == before


def test_a_template_is_imported_and_tuned_on_samples_that_stay_private(client, batch):
    upload(client, "datasets", client.get(f"{batch}/archive").content, name="samples").raise_for_status()
    imported = submit(client, "imports", {"data": "samples", "name": "ours"})
    assert "surname" in ended(client, imported)["result"]["fields"]

    request = {"template": "utopia-id", "samples": "samples", "name": "tuned", "max_samples": 2, "trials": 0}
    cancelled = submit(client, "tunings", request)
    until(lambda: client.get(cancelled).json()["progress"]["done"], "some progress")
    assert client.post(f"{cancelled}/cancel").json()["state"] == "cancelled"
    refused(client.get("/v1/profiles/tuned"), 404)
    assert client.post(f"{cancelled}/retry").status_code == 202
    result = ended(client, tuning := cancelled)["result"]
    assert result["after"]["field_ssim"] > 0.8
    assert client.get(f"{tuning}/profile").json() == client.get(f"/v1/profiles/{result['profile']}").json()
    assert "data:image" in client.get(f"{tuning}/report").text
    assert "profile.json" in (kept := archive_of(client, tuning)) and "report.html" not in kept

    measured = submit(client, "consistencies", {"profile": "tuned", "samples": "samples"})
    assert ended(client, measured)["result"]["field_ssim"] > 0.8
    client.delete("/v1/datasets/samples")
    refused(client.get(f"{tuning}/report"), 404)
    for request in ({"profile": "tuned"}, {"templates": ["ours"]}):
        assert client.post("/v1/preview", json=request).status_code == 200


@pytest.mark.slow
def test_a_detector_is_trained_and_sets_are_compared_without_torch_in_the_api(client, service, batch):
    pytest.importorskip("timm")
    upload(client, "datasets", zipped(patches()), name="patches").raise_for_status()
    request = {"data": "patches", "name": "small", "arch": "resnet18", "size": 32, "epochs": 20}
    status = ended(client, training := submit(client, "trainings", request))
    assert status["result"]["record"]["training"]["validation_accuracy"] == 1
    assert status["result"]["detector"] == "small@" + client.get("/v1/detectors/small").json()["version"]
    assert set(archive_of(client, training)) == {"detector.json", "weights.safetensors", "result.json"}

    request = {"first": "patches", "second": id_of(batch), "network": "resnet18", "max_images": 6}
    result = ended(client, comparison := submit(client, "comparisons", request))["result"]
    assert result["fid"] > result["fid_if_alike"]
    assert client.get(f"{comparison}/plot").content.startswith(b"\x89PNG")
    assert "libtorch" not in Path(f"/proc/{service.process.pid}/maps").read_text()
