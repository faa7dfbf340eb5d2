"""Heavy requests that are answered at once run beside the API."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
from benchmarks.servers import until
from fastapi import HTTPException

from service.asking import patches, redness, upload, zipped
from specimen.api.sidecar import Sidecars
from specimen.core.errors import InputError, Problem, SpecimenError
from specimen.store.store import open_store


def own_id(store):
    return os.getpid()


def crash(store):
    os._exit(1)


def refuse(store):
    raise InputError("no", [Problem("bad", 3, "sex")])


def wait_for(store, path):
    while not path.exists():
        time.sleep(0.02)


def test_a_sidecar_passes_on_errors_is_replaced_limits_its_queue_and_ends_when_idle(library, tmp_path):
    with open_store() as store, ThreadPoolExecutor(17) as threads:
        sidecars = Sidecars(store)
        with pytest.raises(InputError, match="row 3, column sex"):
            sidecars.run(refuse)
        with pytest.raises(SpecimenError, match="died"):
            sidecars.run(crash)
        waiting = [threads.submit(sidecars.run, wait_for, tmp_path / "go") for _ in range(17)]
        (last,) = until(lambda: [one for one in waiting if one.done()], "one to be refused")
        sidecars.end_if_idle(0)
        (tmp_path / "go").touch()
        assert isinstance(last.exception(), HTTPException) and last.exception().status_code == 429
        assert not any(one.exception() for one in waiting if one is not last)
        id = sidecars.run(own_id)
        assert id != os.getpid()
        sidecars.end_if_idle(0)
        until(lambda: not psutil.pid_exists(id), "it to end")


@pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="needs Linux")
def test_the_api_loads_no_model(client, service):
    pytest.importorskip("onnxruntime")
    upload(client, "datasets", zipped(patches(2)), name="aside").raise_for_status()
    upload(client, "detectors", redness(), "red.onnx", name="aside", higher_means="attack").raise_for_status()
    scored = client.post("/v1/detectors/aside/score", files={"image": patches(1)["0-attack.png"]})
    assert scored.json()["verdict"] == "attack"
    assert client.post("/v1/detectors/aside/trial").json()["score"] is not None
    assert "onnxruntime" not in Path(f"/proc/{service.process.pid}/maps").read_text()
    for kind in ("datasets", "detectors"):
        client.delete(f"/v1/{kind}/aside").raise_for_status()
