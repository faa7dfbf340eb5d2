"""The client, and the command line with --server."""

import io
import socket
import threading
import zipfile
from contextlib import suppress

import pytest
from benchmarks.faults import checksums_of

import specimen
from service.asking import digests, redness, refused
from specimen.client import ServiceError
from specimen.exports import FORMATS

REQUEST = {"count": 40, "attacks": {"inpaint-rewrite": 0.5}, "seed": 3}


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    return specimen.generate(tmp_path_factory.mktemp("local") / "batch", REQUEST, workers=1).folder


@pytest.fixture(scope="module")
def job(service):
    with specimen.Client(service.url) as client:
        (job := client.generate(REQUEST)).wait()
        yield job


@pytest.fixture
def flaky(service):
    """A proxy that cuts each connection after 3 MB of answers. It gives its URL, and all that was asked."""
    asked, port = bytearray(), int(service.url.rpartition(":")[2])

    def pump(source, target, room, log):
        with suppress(OSError):
            while room > 0 and (data := source.recv(65536)):
                target.sendall(data)
                log += data
                room -= len(data)
            target.shutdown(socket.SHUT_RDWR)
        source.close()

    def serve():
        with suppress(OSError):
            while near := listener.accept()[0]:
                far = socket.create_connection(("127.0.0.1", port))
                for ends in ((near, far, 1e9, asked), (far, near, 3e6, bytearray())):
                    threading.Thread(target=pump, args=ends, daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}", asked


@pytest.mark.slow
def test_images_come_while_the_batch_is_being_made(service):
    with specimen.Client(service.url) as client:
        huge = client.generate(count=10_000)
        first = next(huge.images())
        assert huge.status().live
        huge.cancel()
        with pytest.raises(specimen.SpecimenError, match="cancelled"):
            huge.wait()
        huge.delete()
        assert first.data == next(specimen.images(count=10_000)).data
        streamed = [(image.data, image.annotation) for image in client.generate(REQUEST).images()]
    assert streamed == [(image.data, image.annotation) for image in specimen.images(REQUEST)]


def test_a_broken_download_goes_on_where_it_stopped(job, local, flaky, tmp_path):
    url, asked = flaky
    with specimen.Client(url, patience=0) as impatient, pytest.raises(ServiceError):
        impatient.job("batches", job.id).download(tmp_path)
    assert not (tmp_path / "manifest.json").exists()
    with specimen.Client(url) as client:
        client.job("batches", job.id).download(tmp_path)
    assert checksums_of(tmp_path) == checksums_of(local)
    assert asked.count(b"/archive") == asked.count(b"Range: bytes=") + 1 > 2


def test_the_rest_of_an_archive_from_any_byte(job, client):
    whole = client.get(f"{job.path}/archive").content
    for start in (0, 1, 5_000_000, len(whole) - 30):
        rest = client.get(f"{job.path}/archive", headers={"Range": f"bytes={start}-"})
        assert (rest.status_code, rest.content) == (206, whole[start:])
        assert rest.headers["content-range"] == f"bytes {start}-{len(whole) - 1}/{len(whole)}"
    refused(client.get(f"{job.path}/archive", headers={"Range": f"bytes={len(whole)}-"}), 416)


@pytest.mark.parametrize("format", FORMATS)
def test_an_export_by_url_is_the_command_lines(job, client, local, tmp_path, format):
    done = specimen.export(local, format, tmp_path / "out")
    archive = zipfile.ZipFile(io.BytesIO(client.get(f"{job.path}/exports/{format}").content))
    assert digests({name: archive.read(name) for name in archive.namelist()}) == checksums_of(done.out)
    assert not done.key or done.key.read_bytes() == job.get("exports/blind-key")


def test_rows_can_be_filtered(job, client):
    found = client.get(f"{job.path}/rows", params={"where": ["label=attack", "sex=F"]}).json()["items"]
    assert found == [row for row in job.rows() if (row["label"], row["sex"]) == ("attack", "F")] != []
    assert "did you mean 'label'" in refused(client.get(f"{job.path}/rows?where=lable=attack"))


def test_errors_are_the_librarys(service):
    with specimen.Client(service.url) as client, pytest.raises(specimen.InputError) as caught:
        client.generate(rows=[{"sex": "F"}, {"sex": "Q"}])
    assert [(problem.row, problem.column) for problem in caught.value.problems] == [(2, "sex")]
    with pytest.raises(specimen.InputError, match="URL"):
        specimen.Client("localhost:8000")


@pytest.mark.slow
def test_the_command_line_works_on_a_server(service, cli, local, vendor, library, tmp_path):
    def remote(*arguments, **options):
        return cli(*arguments, "--server", service.url, **options)

    options = ("--count", 40, "--attack", "inpaint-rewrite=0.5", "--seed", 3)
    batch = remote("generate", *options, "--out", tmp_path / "batch")["id"]
    assert checksums_of(tmp_path / "batch") == checksums_of(local)
    assert "other files" in remote("generate", "--out", tmp_path / "batch", status=2)["error"]

    vendor.answer = lambda body: len(body) % 100 / 100
    remote("detector", "add", "far", "--url", vendor.url, "--higher-means", "attack")
    assert "far" in [one["name"] for one in remote("detector", "list")["detectors"]]
    assert remote("score", batch, "--detector", "far", "--out", tmp_path / "scores.csv")["scored"] == 40
    there = remote("evaluate", tmp_path / "scores.csv", "--key", batch, "--report", tmp_path / "r.html")
    assert there["eer"] == specimen.evaluate(tmp_path / "scores.csv").eer
    assert "BPCER" in (tmp_path / "r.html").read_text("utf-8")
    assert remote("evaluate", tmp_path / "scores.csv", "--fail-above", "bpcer20=1%", status=1)["failures"]
    assert remote("audit", local)["leaks"] == []

    key = remote("export", batch, "--format", "blind", "--out", tmp_path / "pack")["key"]
    assert len(list((tmp_path / "pack/images").iterdir())) == 40 and key == str(tmp_path / "pack-key.csv")
    report = ("--report", tmp_path / "private.html")
    tuned = remote(
        "tune",
        "--template",
        "utopia-id",
        "--samples",
        batch,
        "--name",
        "far",
        "--max-samples",
        2,
        "--trials",
        0,
        *report,
    )
    assert tuned["profile"] in [f"{p['name']}@{p['version']}" for p in remote("profile", "list")["profiles"]]
    assert not library.names("profiles") and not library.names("detectors")


def test_an_onnx_model_is_sent_with_the_files_beside_it(service, cli, tmp_path):
    onnx = pytest.importorskip("onnx")
    model = onnx.load_model_from_string(redness())
    weights = model.graph.initializer[0]
    weights.CopyFrom(onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(weights), weights.name))
    onnx.save(model, tmp_path / "m.onnx", save_as_external_data=True, location="m.data", size_threshold=0)
    (tmp_path / "preprocessor_config.json").write_text('{"image_mean": 0.25, "image_std": 0.5}')
    adding = ("detector", "add", "whole", "--onnx", tmp_path / "m.onnx", "--higher-means", "attack")
    added = cli(*adding, "--output-name", "y", "--output", "logits", "--server", service.url)
    assert (added["preprocessing"]["mean"], added["output"]["name"]) == ([0.25] * 3, "y")


@pytest.mark.slow
def test_heat_maps_come_from_a_service_and_are_judged_there(service, cli, tmp_path):
    asked = {"count": 6, "attacks": {"crafted-template": 0.5}, "masks": True, "workers": 1}
    batch, results = specimen.generate(tmp_path / "batch", **asked).folder, []
    for name, where in (("here", ()), ("there", ("--server", service.url))):
        scores, maps = tmp_path / f"{name}.csv", tmp_path / name
        cli("score", batch, "--detector", "baseline", "--out", scores, "--heatmaps", maps, *where)
        judged = cli("evaluate", scores, "--key", batch, "--heatmaps", maps, "--check-images", 0, *where)
        results.append(judged["localisation"])
    assert results[0] == results[1] and results[0]["auc"] > 0.6
