"""No request holds the API for long, and a full disk can be emptied."""

import os
import subprocess
from contextlib import suppress

import pytest
from benchmarks.servers import ended, submit

import specimen
from service.asking import archive_of, refused
from specimen.api.problems import problem_for
from specimen.client import Client
from specimen.core.extra import MissingExtraError, require
from specimen.store.store import open_store


def people(rows, **changed):
    """Too many cells to be read in the API, from 30,000 rows on."""
    lines = [changed.get(f"row{n + 2}", f"Lind{chr(97 + n % 26)},Eva,F,1980-01-02") for n in range(rows)]
    return "\n".join(["surname,given_names,sex,birth_date", *lines]).encode()


def test_a_worker_checks_a_long_file_and_tells_every_bad_row(client, service, tmp_path):
    file = tmp_path / "people.csv"
    file.write_bytes(
        people(2, row2="Berg,Ann,Q,1980-01-02") + b"\n,,," * 30_000 + b"\n" + b"W" * 90 + b",A,F,"
    )
    job = submit(client, "batches", files={"metadata": ("people.csv", file.read_bytes())})
    status = ended(client, job, "failed")
    assert [(e["row"], e["column"]) for e in status["errors"]] == [(2, "sex"), (30_004, "surname")]
    assert status["error"] == "people.csv has faults; nothing was written"
    assert not client.get(f"{job}/rows").json()["items"]
    with pytest.raises(specimen.InputError, match="row 30004, column surname"):
        Client(service.url).generate(metadata=file).wait()


def test_a_long_file_gives_the_batch_that_it_gives_locally(client, tmp_path):
    (file := tmp_path / "people.csv").write_bytes(people(3) + b"\n,,," * 30_000)
    answer = client.post("/v1/batches", data={"seed": 4}, files={"metadata": file.read_bytes()})
    assert answer.json()["progress"]["total"] == 0
    status = ended(client, job := answer.headers["Location"])
    local = specimen.generate(tmp_path / "out", metadata=file, seed=4, workers=1)
    assert (status["request"]["seed"], status["progress"]["total"]) == (4, 3)
    assert archive_of(client, job)["checksums.sha256"] == (local.folder / "checksums.sha256").read_bytes()


def test_what_is_too_large_is_refused_by_arithmetic(client):
    paired = {"count": 2_000_000, "paired": True, "attacks": {"copy-move": 0.5}}
    assert "2,000,000 images" in refused(client.post("/v1/batches", json=paired), 413)
    for sent in (b"surname" + b"\nA" * 250_001, b"[" + b'{"sex": "F"},' * 250_000 + b"{}]"):
        assert "250,000 rows" in refused(client.post("/v1/batches", files={"metadata": sent}), 413)
    refused(client.post("/v1/preview", files={"metadata": people(30_000)}), 413)
    for view, parameters in (("scan", {"scan.dpi": 1200}), ("mobile", {"mobile.blend": "deep"})):
        answer = client.post("/v1/preview", json={"views": [view], "parameters": parameters})
        assert "a batch of one" in refused(answer, 413)


def test_a_preview_plans_only_its_own_image(client):
    rows = people(5, row5=f"{'W' * 90},A,F,")
    client.post("/v1/preview?index=4", files={"metadata": rows}).raise_for_status()
    answer = client.post("/v1/preview?index=3", files={"metadata": rows})
    assert refused(answer) and answer.json()["errors"][0]["row"] == 5
    paired = {"count": 900_000, "paired": True, "attacks": {"copy-move": 0.5}}
    client.post("/v1/preview", json=paired, timeout=20).raise_for_status()


def test_a_missing_extra_is_no_outage():
    with pytest.raises(MissingExtraError) as caught:
        require("this detector", ("not_installed",))
    with open_store() as store:
        assert problem_for(caught.value, store).status_code == 501


@pytest.fixture
def small_disk(tmp_path):
    (home := tmp_path / "home").mkdir()
    try:
        subprocess.run(
            ["mount", "-t", "tmpfs", "-o", "size=24m", "none", home], check=True, capture_output=True
        )
    except (OSError, subprocess.CalledProcessError):
        pytest.skip("a small disk cannot be mounted here")
    yield home
    subprocess.run(["umount", "--lazy", home], check=True)


def test_on_a_full_disk_readiness_fails_and_deleting_makes_room(small_disk, start):
    client = start("service", "serve", "--workers", "0").http
    job = submit(client, "batches", files={"metadata": people(250_000)})
    with (small_disk / "other").open("wb", buffering=0) as file, suppress(OSError):
        while file.write(os.urandom(2**16)):
            pass
    assert "disk is full" in refused(client.get("/readyz"), 503)
    refused(client.post("/v1/batches", json={}), 507)
    assert client.delete(job).status_code == 204
    client.get("/readyz").raise_for_status()
    submit(client, "batches", {})
