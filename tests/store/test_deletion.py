"""Private files are their owner's alone, and are said to be deleted only when they are gone."""

import io
import json
import stat
from contextlib import ExitStack

import pytest
from benchmarks.servers import S3, start_all
from fsspec.implementations.local import LocalFileSystem

from service.asking import patches, zipped
from specimen.api.problems import problem_for
from specimen.core.stored import write_index
from specimen.jobs.data import add_dataset
from specimen.jobs.retention import delete_dataset, sweep
from specimen.jobs.startup import opened
from specimen.jobs.task import JobSpec
from specimen.store.files import Files, NotDeletedError
from specimen.store.keys import LOCAL

OWNER = LOCAL.owner


@pytest.fixture(params=["home", "store"])
def service(request, library, tmp_path, monkeypatch):
    """With the samples `cards`, and a job that has read them."""
    if request.param == "store":
        monkeypatch.setenv("SPECIMEN_STORE", str(tmp_path / "store"))
    with opened() as (store, queues):
        (archive := tmp_path / "cards.zip").write_bytes(zipped(patches(2)))
        add_dataset(store, OWNER, "cards", archive)
        archive.unlink()
        spec = JobSpec("cpu", {}, ["datasets/cards"], files={"private.zip": io.BytesIO(b"a report")})
        yield store, queues, queues.submit("tunings", spec, LOCAL, None, None)


def add_model(library, source, steps):
    index = {"settings": {"kind": "diffusion"}, "steps": steps, "examples": 3, "device": "cpu"}
    with library.staging() as staged:
        write_index(staged, 1, index | {"private": bool(source), "source": source})
        return library.add("generators", "model", staged)


def test_no_other_user_can_read_samples_results_or_the_catalogue(service, tmp_path):
    store = service[0]
    add_model(store.library(OWNER), "datasets/cards", 1)
    store.library(OWNER).find("datasets", "cards")
    files = [path for path in tmp_path.rglob("*") if path.is_file() and path.stat().st_size]
    assert {"labels.csv", "private.zip", "index.json", "catalogue.sqlite"} <= {path.name for path in files}
    assert {path.name for path in files if stat.S_IMODE(path.stat().st_mode) != 0o600} <= {
        "current",
        "reserve",
    }


@pytest.mark.parametrize(
    "sources", [("cards", None, "cards"), ("cards", "cards", "other"), ("cards", "cards")]
)
def test_every_version_of_a_model_goes_with_its_samples(service, sources, tmp_path):
    store, queues, _ = service
    library = store.library(OWNER)
    models = [(one, add_model(library, one and f"datasets/{one}", n)) for n, one in enumerate(sources)]
    delete_dataset(store, queues, OWNER, "cards", LOCAL)
    kept = [model for source, model in models if source != "cards"]
    assert library.history("generators") == [model.reference for model in kept]
    assert library.versions("generators") == {model.name: model.version for model in kept}
    assert not [
        path for path in tmp_path.rglob("*") if path.is_file() and b'/cards",' in path.read_bytes()[:900]
    ]


def test_samples_stay_listed_until_the_store_lets_all_of_them_go(service, tmp_path, monkeypatch):
    store, queues, job = service
    with monkeypatch.context() as refusing:
        refusing.setattr(LocalFileSystem, "rm", lambda *arguments, **options: None)
        for _ in range(2):
            with pytest.raises(NotDeletedError, match="refused to delete") as refusal:
                delete_dataset(store, queues, OWNER, "cards", LOCAL)
    answer = problem_for(refusal.value, store)
    assert answer.status_code == 503 and b"still holds them" in answer.body
    assert store.datasets.find(OWNER, "cards") and store.jobs.get(job.id).state == "cancelled"
    assert "delete" not in [event.action for event in store.history.events(0, 100)]
    sweep(store, queues)
    assert not store.files.below("assets")
    delete_dataset(store, queues, OWNER, "cards", LOCAL)
    assert not store.datasets.find(OWNER, "cards") and not store.files.below("jobs")


def test_a_deletion_that_s3_refuses_is_an_error(program, tmp_path):
    program("weed")
    server = S3(tmp_path / "s3")
    settings = json.loads((tmp_path / "s3/s3.json").read_text())
    reader = {"key": "reader", "secret": "only-for-tests"}
    credentials = [{"accessKey": reader["key"], "secretKey": reader["secret"]}]
    settings["identities"].append({"name": "reader", "credentials": credentials, "actions": ["Read", "List"]})
    (tmp_path / "s3/s3.json").write_text(json.dumps(settings))
    with ExitStack() as stack:
        start_all(stack, server)
        free, bound = (Files(f"s3://{S3.bucket}/a", server.options | who, tmp_path) for who in ({}, reader))
        for name in ("jobs/1/a.zip", "jobs/1/work/b", "jobs/10/a.zip", "assets/c.zip"):
            free.write(name, b"private")
        for path in ("jobs/1", "assets/c.zip"):
            with pytest.raises(NotDeletedError):
                bound.remove(path)
            free.remove(path)
            free.remove(path)
        assert free.below("jobs") + free.below("assets") == ["jobs/10/a.zip"]
