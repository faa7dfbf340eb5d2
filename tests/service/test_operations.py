"""Every operation takes the same options, and gives the same result, through every interface."""

import inspect
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from benchmarks.faults import checksums_of
from benchmarks.features import words_of
from typer.main import get_command
from typer.testing import CliRunner

import specimen
from service.asking import faces, patches, redness, refused
from specimen.cli import build_app
from specimen.core.images import encode_png
from specimen.core.library import bundled
from specimen.core.options import parts_of
from specimen.operations.fields import Local, Output, Role
from specimen.operations.operation import Context
from specimen.operations.registry import OPERATIONS

SERVED = [entry for entry in OPERATIONS if entry.route]
POSTED = [entry for entry in SERVED if entry.route.startswith("POST")]
# A study takes minutes. It reaches the service as any other job does, and tests/studies runs it.
RUN = [entry for entry in SERVED if entry.job != "studies"]
PLACES = {"sheets", "id", "out", "seconds", "contact_sheet", "folder", "report", "sheet", "plot", "key"}


def each(entries):
    return pytest.mark.parametrize("entry", entries, ids=lambda entry: entry.command)


@each(OPERATIONS)
def test_the_command_and_the_call_take_every_field(entry):
    command, fields = get_command(build_app(words := entry.command.split())), entry.request.model_fields
    for word in words:
        command = command.commands[word]
    extra = {"as_json", "server", "request", *(f"no_{name}" for name in entry.request.roles(Output))}
    assert {one.name for one in command.params} - extra == fields.keys()
    assert any(one.name == "server" for one in command.params) == bool(entry.route)
    assert not [one.name for one in command.params if not one.help]
    if entry.function:
        taken = inspect.signature(getattr(specimen, entry.function)).parameters
        assert taken.keys() - {"request", "library", "progress"} == fields.keys()


@each(POSTED)
def test_the_route_takes_every_field_that_is_no_place_on_this_machine(entry, client):
    model, spec = entry.request, client.get("/openapi.json").json()
    body = spec["paths"]["/v1" + entry.route.split()[1]]["post"]["requestBody"]["content"]
    keys = spec["components"]["schemas"]["Request" if entry.job == "batches" else model.__name__][
        "properties"
    ]
    form = body.get("multipart/form-data", {"schema": {"properties": {}}})["schema"]["properties"]
    assert {*keys, *form} - {"request"} == model.model_fields.keys() - {"out", *model.roles(Local)}


@each(POSTED)
def test_no_request_can_name_a_path_on_the_server(entry, client, service):
    roles = entry.request.roles(Role)
    for name, field in entry.request.model_fields.items():
        assert name in roles or Path not in list(parts_of(field.annotation))
    example = next(iter(entry.request.examples.values()), {"name": "any"})
    for name in roles:
        refused(client.post("/v1" + entry.route.split()[1], json=example | {name: str(service.home)}))


def test_an_unknown_key_is_answered_with_the_known_ones(client):
    told = refused(client.post("/v1/batches", json={"people": {"age": {"normal": {"mean": 30, "sigma": 5}}}}))
    assert "the known keys are max, mean, min, sd" in told
    with pytest.raises(
        specimen.InputError, match=r"did you mean 'split'\? The known keys are data, detector"
    ):
        specimen.score("batch", "any", "scores.csv", splt="test")


@pytest.fixture(scope="module")
def requests(tmp_path_factory):
    """One for each operation, in an order in which each finds what it needs."""
    root = tmp_path_factory.mktemp("operations")

    def folder(name, files):
        (root / name).mkdir()
        for file, content in files.items():
            (root / name / file).write_bytes(content if isinstance(content, bytes) else content.encode())
        return root / name

    asked = {"count": 6, "attacks": {"inpaint-rewrite": 0.5}, "splits": {"train": 1, "test": 2}, "workers": 1}
    batch, small = specimen.generate(root / "batch", **asked).folder, folder("patches", patches(8))
    one = specimen.generate(root / "one", count=1, workers=1).folder
    photos = folder("photos", {"a.png": next(specimen.images(count=1)).data})
    scores = "file_name,label,score\n" + "".join(
        f"{n}.jpg,{'attack' if n % 2 else 'real'},{n / 9}\n" for n in range(9)
    )
    loose = folder("files", {"m.onnx": redness(), "s.csv": scores, "p.json": '{"format_version": 1}'})
    (loose / "suite.json").write_text('{"count": 6, "attacks": {"copy-move": 0.5}}')
    fonts = folder("fonts", {"a.ttf": min(bundled("fonts").rglob("*.ttf")).read_bytes()})
    spec = Path(shutil.copytree(bundled("templates") / "utopia-id", root / "template"), "template.toml")
    spec.write_text(spec.read_text("utf-8").replace('"utopia-id"', '"same"'), "utf-8")
    grain = np.random.default_rng(0).integers(200, 210, (400, 400, 3), np.uint8)
    tiny = {"arch": "resnet18", "size": 32, "epochs": 2, "pretrained": False}
    gan = {"preset": "small", "steps": 1, "size": 64, "crop": 32, "filters": 8, "blocks": 1}
    return {
        "generate": {"count": 2, "views": ["scan"], "attacks": {"print": 0.5}, "out": "batch", "seed": 2},
        "detector add": {"name": "same", "file": loose / "m.onnx", "higher_means": "attack"},
        "benchmark": {"detectors": ["same"], "suite": loose / "suite.json", "out": "benchmark"},
        "score": {"data": batch, "detector": "same", "split": "test", "out": "scores.csv"},
        "evaluate": {
            "scores": [loose / "s.csv"],
            "baseline": [loose / "s.csv"],
            "threshold": 0.3,
            "report": "report.html",
        },
        "audit": {"data": small},
        "compare": {"first": small, "second": batch, "network": "resnet18", "max_images": 4},
        "detector train": {"data": small, "name": "same-trained", **tiny},
        "learn": {"kind": "cut", "data": small, "name": "same-learned", **gan},
        "template add": {"folder": spec.parent},
        "template import": {"data": batch, "name": "same-imported", "title": "Ours"},
        "profile add": {"file": loose / "p.json", "name": "same"},
        "profile export": {"profile": "same", "out": "same.json"},
        "tune": {"template": "same", "samples": one, "name": "same-tuned", "max_samples": 1, "trials": 0},
        "consistency": {"profile": "same", "samples": one},
        "portraits add": {"folder": folder("faces", faces()), "name": "same"},
        "scenes add": {"folder": photos, "name": "same", "empty": True, "tags": {"light": "dim"}},
        "textures add": {
            "folder": folder("blank", {"a.png": encode_png(grain)}),
            "name": "same",
            "medium": "print",
        },
        "fonts add": {"folder": fonts, "name": "same"},
        "export": {"batch": "batch", "format": "coco", "out": "coco"},
    } | {entry.command: {} for entry in RUN if not entry.request.model_fields}


def test_every_operation_gives_the_same_result_here_and_on_a_service(
    requests, start, library, monkeypatch, tmp_path
):
    pytest.importorskip("timm")
    assert requests.keys() == {entry.command for entry in RUN}
    url, batch = start("serve", "serve", "--workers", "1").url, None
    here = specimen.Library(tmp_path / "here")
    for command, request in requests.items():
        entry = next(one for one in RUN if one.command == command)
        (tmp_path / "local").mkdir(exist_ok=True)
        monkeypatch.chdir(tmp_path / "local")
        asked = entry.request(**request)
        local = json.loads(json.dumps(asked.printed(asked.run(Context(here))), default=str))

        monkeypatch.chdir(tmp_path)
        outputs = entry.request.roles(Output).items()
        private = [f"--no-{name}" for name, role in outputs if role.private and role.default]
        words = [*words_of(entry, request | ({"batch": batch} if command == "export" else {})), *private]
        done = CliRunner().invoke(
            build_app(words), [*words, "--server", url, "--json"], catch_exceptions=False
        )
        assert done.stdout, (command, done.stderr)
        served = json.loads(done.stdout)
        batch = batch or served["id"]
        assert without_places(served) == without_places(local), command
        if private:
            assert (
                not {"report.html", "sheet.jpg"}
                & specimen.Client(url).job(entry.job, served["id"]).status().files.keys()
            )
    for name in ("batch", "coco"):
        assert checksums_of(tmp_path / name) == checksums_of(tmp_path / "local" / name)
    assert (tmp_path / "scores.csv").read_bytes() == (tmp_path / "local/scores.csv").read_bytes()


def without_places(result):
    return {key: value for key, value in result.items() if key not in PLACES}
