import io
import json

import numpy as np
import pytest
from benchmarks.servers import ended
from PIL import Image

from making import edited_template
from service.asking import faces, refused, upload, zipped
from specimen.core.images import encode_png
from specimen.core.library import bundled


def imported(client, kind, files, **fields):
    answer = upload(client, kind, zipped(files), **fields)
    assert answer.status_code == 202, answer.text
    return ended(client, answer.headers["Location"])["result"]


def test_templates_are_listed_and_described(client):
    names = {template["name"] for template in client.get("/v1/templates").json()["templates"]}
    assert names >= {"utopia-id", "utopia-passport", "utopia-licence"}
    assert "surname" in client.get("/v1/templates/utopia-id").json()["fields"]
    assert "utopia-id" in refused(client.get("/v1/templates/utopia-ib"), 404)


def test_an_uploaded_template_keeps_its_versions_until_it_is_removed(client, service, tmp_path):
    folder = edited_template(tmp_path / "own")
    first = upload(client, "templates", zipped(folder)).json()["version"]
    with (folder / "template.toml").open("a") as spec:
        spec.write("\n# another\n")
    second = upload(client, "templates", zipped(folder)).json()["version"]
    assert first != second == client.get("/v1/templates/own").json()["version"]
    assert client.post("/v1/preview", json={"templates": [f"own@{first}"]}).status_code == 200
    assert client.delete("/v1/templates/own").status_code == 204
    refused(client.post("/v1/preview", json={"templates": [f"own@{first}"]}))
    assert not list(service.home.glob("library/*/templates/own"))


@pytest.mark.parametrize("outside", ["../front.png", str(bundled("templates") / "utopia-id" / "front.png")])
def test_a_spec_cannot_name_a_file_outside_its_archive(client, tmp_path, outside):
    spec = (folder := edited_template(tmp_path / "own")) / "template.toml"
    line = next(line for line in spec.read_text("utf-8").splitlines() if line.startswith("artwork"))
    spec.write_text(spec.read_text("utf-8").replace(line, f"artwork = {json.dumps(outside)}"), "utf-8")
    assert "artwork" in refused(upload(client, "templates", zipped(folder)))
    refused(client.get("/v1/templates/own"), 404)


def test_portraits_are_added_by_a_job(client):
    assert imported(client, "portraits", faces(), name="north")["added"] == 2
    assert client.get("/v1/portraits").json()["portraits"][-1]["groups"] == {"North": 2}
    assert client.post("/v1/preview", json={"portraits": "north"}).status_code == 200
    bad = upload(client, "portraits", zipped({"0.png": faces()["0.png"]}), name="bad")
    assert "index" in ended(client, bad.headers["Location"], "failed")["error"]


def test_scenes_and_textures_are_added_by_jobs(client):
    pixels = np.random.default_rng(0).integers(100, 140, (64, 64, 3), np.uint8)
    file = io.BytesIO()
    Image.fromarray(pixels).resize((1100, 1100)).save(file, "JPEG")
    photos = {"photos/a.jpg": file.getvalue()}
    assert (
        imported(client, "scenes", photos, name="desks", empty="true", tags='{"light": "day"}')["added"] == 1
    )
    assert client.get("/v1/scenes").json()["scenes"][-1]["tags"]["light"] == ["day"]
    assert imported(client, "textures", photos, name="laser", medium="print")["added"] == 1
    assert "laser" in client.get("/v1/attacks").json()["attacks"]
    assert client.get("/v1/textures").json()["textures"][0]["medium"] == "print"
    assert "already" in refused(upload(client, "textures", zipped(photos), name="print", medium="print"))
    assert client.delete("/v1/textures/laser").status_code == 204


def test_fonts_are_added_and_recorded(client):
    font = next(bundled("fonts").glob("arimo/*.ttf")).read_bytes()
    added = upload(client, "fonts", zipped({"a.ttf": font}), name="house").json()
    assert client.get("/v1/fonts").json()["collections"] == [added]
    assert client.delete("/v1/fonts/house").status_code == 204
    assert "b.ttf" in refused(upload(client, "fonts", zipped({"b.ttf": b"text"}), name="house"))


def test_a_profile_goes_in_and_out(client):
    profile = {"parameters": {"file.quality": 40}}
    assert upload(client, "profiles", json.dumps(profile).encode(), "p.json", name="rough").status_code == 201
    assert client.get("/v1/profiles/rough").json()["parameters"] == profile["parameters"]
    sizes = [len(client.post("/v1/preview", json=request).content) for request in ({"profile": "rough"}, {})]
    assert sizes[0] < 0.7 * sizes[1]
    refused(upload(client, "profiles", b'{"parameters": {"file.qualty": 4}}', name="rough"))


def test_a_folder_that_names_a_class_stays_a_label(client):
    image = encode_png(np.zeros((8, 8, 3), np.uint8))
    assert upload(client, "datasets", zipped({"real/a.png": image}), name="few").json()["labels"] == {
        "bona_fide": 1
    }
    assert "images" in refused(upload(client, "datasets", zipped({"notes.txt": "x"}), name="few"))
    assert "not a zip" in refused(upload(client, "datasets", image, name="few"))
    refused(upload(client, "datasets", zipped({"real/a.png": image}), name="../few"))
    assert client.delete("/v1/datasets/few").status_code == 204
