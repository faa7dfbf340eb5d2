import io

import pytest

from specimen.jobs import doctor
from specimen.jobs.queues import Queues
from specimen.jobs.task import JobSpec
from specimen.store.keys import LOCAL
from specimen.store.store import open_store


@pytest.fixture
def examined(monkeypatch, tmp_path):
    """Without torch, which tests/compute checks."""
    monkeypatch.setenv("SPECIMEN_HOME", str(tmp_path))
    monkeypatch.setattr(doctor, "find_spec", lambda _: None)
    return lambda: {check.name: (check.outcome, check.detail) for check in doctor.examine()}


def test_a_new_machine_is_well_and_stays_as_it_was(examined, cli, tmp_path):
    told = cli("doctor")
    assert told["ok"] and [one["name"] for one in told["checks"]] == [
        "device",
        "database",
        "store",
        "workers",
    ]
    assert "first starts" in examined()["database"][1] and not list(tmp_path.glob("doctor*"))


def test_a_job_that_no_worker_takes_is_a_failure(examined):
    with open_store() as store:
        (queues := Queues(store)).prepare()
        queues.submit("trainings", JobSpec("gpu-long", {}, files={"a": io.BytesIO()}), LOCAL, None, None)
        outcome, detail = examined()["workers"]
        assert outcome == "failed" and "specimen worker --queue gpu" in detail
        store.workers.beat("one", "gpu-long")
        assert examined()["workers"][0] == "ok"


def test_each_part_is_checked_though_another_fails(examined, monkeypatch):
    pytest.importorskip("psycopg")
    from benchmarks.servers import free_ports

    monkeypatch.setenv("SPECIMEN_DATABASE_URL", f"postgresql://a:secret@127.0.0.1:{free_ports(1)[0]}/b")
    monkeypatch.setenv("SPECIMEN_DEVICE", "cuda")
    found = examined()
    assert [outcome for outcome, _ in found.values()] == ["failed", "failed", "ok", "failed"]
    assert "secret" not in str(found)
