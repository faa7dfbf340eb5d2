"""Keys, roles and limits, on a service with no workers and a cap on its memory."""

import io
import json
import resource
import shutil
import stat
import subprocess
import sys
import zipfile
from contextlib import ExitStack

import psutil
import pytest
from benchmarks.servers import Specimen, start_all, submit
from PIL import Image

from service.asking import id_of, patches, refused, upload, zipped

LIMITS = {
    "max_request_mb": 2,
    "max_upload_mb": 4,
    "max_archive_files": 200,
    "max_images": 5000,
    "max_live_jobs": 3,
}


@pytest.fixture(scope="module")
def keyed(tmp_path_factory):
    service = Specimen(tmp_path_factory.mktemp("keyed"), "serve", "--workers", "0", **LIMITS)
    roles = {"root": "operator", "ada": "user", "bob": "user"}
    service.keys = {
        name: service.command("keys", "add", name, "--role", role)["key"] for name, role in roles.items()
    }
    with ExitStack() as stack:
        start_all(stack, service)
        if hasattr(resource, "prlimit"):
            process = psutil.Process(service.process.pid)
            process.rlimit(resource.RLIMIT_DATA, (process.memory_info().data + 2**30,) * 2)
        service.root, service.ada, service.bob = map(service.client, service.keys.values())
        yield service


def test_no_listening_beyond_loopback_without_keys(cli, library):
    assert "without API keys" in cli("serve", "--host", "0.0.0.0", "--port", 0, status=2)["error"]


def test_keys_are_needed_and_stored_hashed(keyed):
    for path in ("/v1/batches", "/v1/templates", "/metrics", "/v1/log"):
        refused(keyed.http.get(path), 401)
    refused(keyed.client("specimen_wrong").get("/v1/batches"), 401)
    assert all(keyed.http.get(path).is_success for path in ("/healthz", "/readyz", "/", "/web/app.js"))
    stored = b"".join(path.read_bytes() for path in keyed.home.glob("catalogue*")) + keyed.log.read_bytes()
    assert not any(key.rpartition("_")[2].encode() in stored for key in keyed.keys.values())


def test_a_user_sees_only_their_own(keyed):
    job = submit(keyed.ada, "batches", {"count": 1})
    upload(keyed.ada, "datasets", zipped(patches(2)), name="mine").raise_for_status()
    for other in (keyed.bob, keyed.root):
        for path in (job, f"{job}/rows", f"{job}/archive", f"{job}/exports/coco", "/v1/datasets/mine"):
            refused(other.get(path), 404)
        refused(other.delete(job), 404)
        assert id_of(job) not in other.get("/v1/batches").text
        assert "neither" in refused(other.post("/v1/audits", json={"data": "mine"}))
    entries = keyed.root.get("/v1/log", params={"who": "ada"}).json()["items"]
    assert ("submit", f"batches/{id_of(job)}") in [(entry["action"], entry["subject"]) for entry in entries]
    keyed.ada.delete(job).raise_for_status()


def test_only_an_operator_adds_collections_and_urls(keyed, vendor):
    for kind in ("portraits", "scenes", "textures", "fonts"):
        refused(upload(keyed.ada, kind, zipped(patches(1)), name="mine"), 403)
    detector = {"name": "acme", "url": vendor.url, "higher_means": "attack"}
    refused(keyed.ada.post("/v1/detectors", json=detector), 403)
    refused(keyed.ada.get("/v1/log"), 403)
    keyed.root.post("/v1/detectors", json=detector).raise_for_status()
    refused(keyed.ada.delete("/v1/detectors/acme"), 403)
    keyed.root.delete("/v1/detectors/acme").raise_for_status()


def test_a_link_opens_one_path_until_its_key_is_revoked(keyed):
    client = keyed.client(keyed.command("keys", "add", "eve")["key"])
    url = client.post("/v1/links", json={"path": "/v1/batches"}).json()["url"]
    assert keyed.http.get(url).is_success
    id, until, signature = url.partition("=")[2].split(".")
    for wrong in (
        url.replace("batches", "datasets"),
        f"/v1/batches?ticket={id}.{int(until) + 1}.{signature}",
    ):
        refused(keyed.http.get(wrong), 401)
    refused(keyed.http.post(url, json={}), 401)
    keyed.command("keys", "revoke", "eve")
    refused(keyed.http.get(url), 401)
    refused(client.get("/v1/batches"), 401)


def test_each_key_has_so_many_live_jobs(keyed):
    jobs = [submit(keyed.bob, "batches", {"count": 1}) for _ in range(3)]
    assert (
        "3 jobs" in refused(answer := keyed.bob.post("/v1/batches", json={}), 429)
        and answer.headers["retry-after"]
    )
    assert "no live worker" in keyed.bob.get(jobs[0]).json()["waiting"]
    keyed.bob.post(f"{jobs[0]}/cancel")
    submit(keyed.bob, "batches", {"count": 1})


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b" " * 3 * 2**20, 413),
        (iter([b" " * 2**20] * 3), 413),
        (b"[" * 500_000, 413),
        (b'{"people":' + b'{"a":' * 40 + b"1" + b"}" * 41, 413),
        (b'{"count": 5001}', 413),
        (b'{"count": 2000, "views": ["template", "scan", "mobile"]}', 413),
        (b'{"count": 1e30}', 422),
        (json.dumps({"rows": [{}] * 250_001}).encode(), 413),
        (b'{"views": ["mobile"], "parameters": {"mobile.width": 100000}}', 422),
        (json.dumps({"balance": {f"c{n}": list(range(50)) for n in range(12)}}).encode(), 422),
    ],
    ids=range(10),
)
def test_a_request_past_a_limit(keyed, body, status):
    refused(keyed.ada.post("/v1/batches", content=body), status)


def link():
    entry = zipfile.ZipInfo("a.png")
    entry.external_attr = (stat.S_IFLNK | 0o777) << 16
    return zipped({entry: "../outside.png"})


def vast_picture():
    Image.new("1", (12_000, 12_000)).save(file := io.BytesIO(), "PNG")
    return zipped({"a.png": file.getvalue()})


@pytest.mark.parametrize(
    ("archive", "status", "told"),
    [
        (lambda: bytes(5 * 2**20), 413, "larger than 4 MB"),
        (lambda: zipped({"a.png": bytes(100 * 2**20)}), 413, "times its size"),
        (lambda: zipped({f"{n}.png": b"" for n in range(201)}), 413, "200 files"),
        (lambda: zipped({"a/" * 40 + "a.png": b""}), 413, "folders deep"),
        (vast_picture, 413, "pixels"),
        (lambda: zipped({"../a.png": b""}), 422, "outside"),
        (lambda: zipped({"/a.png": b""}), 422, "outside"),
        (link, 422, "link"),
    ],
)
def test_an_archive_past_a_limit(keyed, archive, status, told):
    assert told in refused(upload(keyed.ada, "datasets", archive(), name="refused"), status)
    refused(keyed.ada.get("/v1/datasets/refused"), 404)


@pytest.mark.slow
def test_schemathesis_finds_no_server_error(start, tmp_path):
    """With a user's key, so that no URL that it invents can become a detector."""
    keyed = start("fuzzed", "serve", "--workers", "0", max_live_jobs=10_000)
    key = keyed.command("keys", "add", "fuzzer")["key"]
    # With no workers, to wait for a job is to wait for ever.
    (tmp_path / "schemathesis.toml").write_text('[parameters]\n"query.wait" = 0\n')
    command = [
        *(shutil.which("schemathesis", path=f"{sys.prefix}/bin"), "run", f"{keyed.url}/openapi.json"),
        *(
            "--checks",
            "not_a_server_error",
            "--phases",
            "examples,fuzzing",
            "--max-examples",
            "8",
            "--seed",
            "1",
        ),
        *("--exclude-path-regex", "/events$"),
        *("--header", f"Authorization: Bearer {key}", "--generation-database", "none", "--no-color"),
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-6000:]
    assert not [line for line in keyed.lines() if line.get("message") == "a request failed"]
