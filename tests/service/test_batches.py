import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from benchmarks.faults import checksums_of
from benchmarks.servers import ended, submit, until

import specimen
from service.asking import archive_of, digests, id_of, progress, refused

EXAMPLES = Path(__file__).parents[2] / "examples"
REQUEST = {
    "templates": ["utopia-id", "utopia-licence"],
    "count": 40,
    "seed": 7,
    "attacks": {"inpaint-rewrite": 0.25},
    "splits": {"train": 1, "test": 1},
}


@pytest.fixture(scope="module")
def batch(service):
    ended(service.http, job := submit(service.http, "batches", REQUEST))
    return job


def test_the_archive_is_the_command_lines_folder(client, batch, cli, tmp_path):
    (tmp_path / "request.json").write_text(json.dumps(REQUEST))
    cli("generate", "--request", tmp_path / "request.json", "--out", tmp_path / "out", "--workers", 1)
    assert digests(archive_of(client, batch)) == checksums_of(tmp_path / "out")


def test_a_metadata_file_gives_what_it_gives_locally(client, tmp_path):
    people = EXAMPLES / "people.csv"
    fields = {
        "request": '{"seed": 3, "splits": {"train": 1, "test": 1}}',
        "masks": "true",
        "templates": "utopia-id",
    }
    ended(client, job := submit(client, "batches", data=fields, files={"metadata": people.read_bytes()}))
    splits = {"train": 1, "test": 1}
    specimen.generate(tmp_path / "out", metadata=people, seed=3, masks=True, splits=splits, workers=1)
    files = archive_of(client, job)
    assert digests(files) == checksums_of(tmp_path / "out")
    assert all(client.get(f"{job}/files/{name}").content == content for name, content in files.items())


def test_the_status_has_progress_versions_and_files(client, batch):
    status = client.get(batch).json()
    assert status["progress"] == {"done": 40, "total": 40, "fraction": 1}
    assert status["result"]["labels"] == {"bona_fide": 30, "attack": 10}
    assert all("@" in template for template in status["request"]["templates"])
    assert client.get(status["files"]["manifest.json"]).json()["request"] == status["request"]
    assert client.get(status["files"]["contact-sheet.jpg"]).headers["content-type"] == "image/jpeg"
    assert status in client.get("/v1/batches?state=done").json()["items"]
    assert id_of(batch) not in client.get("/v1/batches?state=failed").text


def test_rows_come_in_pages_with_their_files(client, batch):
    files, rows, offset = archive_of(client, batch), [], 0
    while offset is not None:
        page = client.get(f"{batch}/rows", params={"offset": offset, "limit": 7}).json()
        rows, offset = rows + page["items"], page["next_offset"]
    lines = (files["train/metadata.jsonl"] + files["test/metadata.jsonl"]).splitlines()
    assert [row["file_name"] for row in rows] == [json.loads(line)["file_name"] for line in lines]
    for row in rows[::9]:
        assert client.get(row["image_url"]).content == files[f"{row['split']}/{row['file_name']}"]
        assert "surname" in client.get(row["annotation_url"]).json()["fields"]


def test_a_preview_is_the_batchs_image_even_among_others(client, batch):
    rows = client.get(f"{batch}/rows?limit=8").json()["items"]
    with ThreadPoolExecutor(8) as pool:
        shown = list(
            pool.map(lambda n: client.post(f"/v1/preview?index={n}", json=REQUEST).content, range(8))
        )
    assert shown == [client.get(row["image_url"]).content for row in rows]
    annotation = client.post("/v1/preview/annotation?index=2", json=REQUEST).json()
    assert annotation == client.get(rows[2]["annotation_url"]).json()
    assert "no image" in refused(client.post("/v1/preview?index=5", json={"count": 2}))


def test_events_follow_a_job_to_its_end(service):
    job = submit(service.http, "batches", {"count": 20})
    with service.http.stream("GET", f"{job}/events") as answer:
        seen = [json.loads(line[5:]) for line in answer.iter_lines() if line]
    counts = [status["progress"]["done"] for status in seen]
    assert counts == sorted(counts) and (seen[-1]["state"], counts[-1]) == ("done", 20)
    logged = until(
        lambda: [x for x in service.lines() if x.get("message") == "done" and x["job"] == id_of(job)], "it"
    )
    assert logged[0]["level"] == "info"


@pytest.mark.slow
def test_a_small_job_overtakes_a_huge_one_which_can_be_cancelled_and_deleted(client, service):
    huge = submit(client, "batches", {"count": 100_000})
    until(lambda: client.get(f"{huge}/rows?limit=1").json()["items"], "the first rows")
    ended(client, submit(client, "batches", {"count": 3}))
    assert progress(client, huge) < 10_000
    assert service.metric('specimen_queue_depth{queue="cpu"}') > 250
    refused(client.get(f"{huge}/archive"), 409)
    assert [client.post(f"{huge}/cancel").json()["state"] for _ in range(2)] == ["cancelled"] * 2
    assert service.metric('specimen_queue_depth{queue="cpu"}') == 0
    folder = service.home / "jobs" / id_of(huge)
    assert folder.is_dir()

    assert client.delete(huge).status_code == 204
    refused(client.get(huge), 404)
    ended(client, submit(client, "batches", {"count": 32}))
    until(lambda: not folder.exists(), "the last shard's files to go")


def test_a_finished_job_is_neither_cancelled_nor_retried(client, batch):
    refused(client.post(f"{batch}/cancel"), 409)
    refused(client.post(f"{batch}/retry"), 409)


def test_an_idempotency_key_gives_one_job(client):
    before, headers = client.get("/v1/batches").json()["total"], {"Idempotency-Key": "order 17"}

    def send(_):
        return submit(client, "batches", files={"metadata": b"surname\nLind"}, headers=headers)

    with ThreadPoolExecutor(6) as pool:
        (job,) = set(pool.map(send, range(6)))
    ended(client, job)
    assert send(0) == job and client.get("/v1/batches").json()["total"] == before + 1
    other = client.post("/v1/batches", files={"metadata": b"surname\nBerg"}, headers=headers)
    assert "another request" in refused(other)


def test_every_bad_row_is_told_and_nothing_is_kept(client, service):
    before = set(service.home.glob("jobs/*"))
    answer = client.post(
        "/v1/batches", files={"metadata": b"surname,sex,birth_date\nA,Q,1990-01-01\nB,F,soon"}
    )
    refused(answer)
    assert [(e["row"], e["column"]) for e in answer.json()["errors"]] == [(2, "sex"), (3, "birth_date")]
    assert set(service.home.glob("jobs/*")) == before


@pytest.mark.parametrize(
    ("body", "told"),
    [
        (b'{"cuont": 3}', "count"),
        (b"{", "not valid JSON"),
        (b"[1]", "JSON object"),
        (b'{"people": {"surname": "\\ud800"}}', "Unicode"),
    ],
)
def test_a_bad_body_is_explained(client, body, told):
    assert told in refused(client.post("/v1/batches", content=body))


def test_no_request_names_a_path_on_the_server(client, batch):
    folder = str(EXAMPLES.parent / "templates" / "utopia-id")
    for key in ("templates", "portraits", "scenes", "profile"):
        assert "is not among" in refused(client.post("/v1/batches", json={key: folder}))
    for key in ("metadata", "out"):
        refused(client.post("/v1/batches", json={key: str(EXAMPLES / "people.csv")}))
    refused(client.post("/v1/audits", json={"data": str(EXAMPLES)}))
    for path in ("..%2F..%2Fcatalogue.sqlite", "order.json", "shards/0.zip", ".note", "test/0000/000999.jpg"):
        refused(client.get(f"{batch}/files/{path}"), 404)


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "pages.example"},
        {"Host": "localhost.pages.example"},
        {"Origin": "https://pages.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "no-cors"},
    ],
)
def test_other_peoples_pages_are_refused(client, headers):
    for method, path in (("GET", "/v1/batches"), ("POST", "/v1/batches"), ("GET", "/healthz")):
        refused(client.request(method, path, headers=headers, json={}), 403)


def test_its_own_pages_are_served(client, service):
    assert client.get("/v1/batches", headers={"Origin": service.url}).status_code == 200
    assert client.get("/healthz", headers={"Host": "localhost:8000"}).json() == {"status": "ok"}
    assert client.get("/readyz").json()["workers"] == {"cpu": 4, "gpu": 2}


def test_the_documented_examples_are_valid_requests(client):
    body = client.get("/openapi.json").json()["paths"]["/v1/batches"]["post"]["requestBody"]
    for example in body["content"]["application/json"]["examples"].values():
        assert client.post("/v1/preview", json=example["value"]).status_code == 200
