"""What real systems answer beside a score: heat maps, text, four outcomes, latency, and two sides."""

import base64
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import numpy as np
import pytest

import specimen
from specimen.core.images import encode_png, read_rgb

ATTACKS = {"inpaint-rewrite": 0.25, "portrait-swap": 0.25}


@pytest.fixture(scope="module")
def masked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("masked") / "batch"
    return specimen.read_dataset(
        specimen.generate(folder, count=8, attacks=ATTACKS, masks=True, workers=1).folder
    )


def mask_of(item):
    return read_rgb(item.path.with_name(item.columns["tamper_mask_file_name"].rpartition("/")[2]))[..., 0]


def knowing(batch, change=lambda mask: mask):
    """A detector that answers with each image's true mask."""
    masks = {read_rgb(item.path).tobytes(): mask_of(item) for item in batch.items}

    def detect(pixels):
        return masks[pixels.tobytes()].max() / 255, change(masks[pixels.tobytes()])

    return specimen.from_callable(detect, name="knowing", higher_means="attack")


def located(batch, detector, folder, key=None):
    specimen.score(batch, detector, folder / "scores.csv", heatmaps=folder / "maps")
    asked = {"key": key or batch, "heatmaps": folder / "maps", "report": folder / "report.html"}
    return specimen.evaluate(folder / "scores.csv", **asked).localisation


def test_true_masks_are_found_perfectly_with_or_without_the_batchs_own(masked, tmp_path):
    found = located(masked, knowing(masked), tmp_path)
    assert (found.f1, found.iou, found.auc, found.right_field, found.images) == (1, 1, 1, 1, 4)
    assert found.kinds.keys() == ATTACKS.keys() and found.false_alarms.count == 0
    assert "Pixel F1" in (tmp_path / "report.html").read_text("utf-8")
    bare = specimen.generate(tmp_path / "bare", count=8, attacks=ATTACKS, workers=1).folder
    again = specimen.evaluate(tmp_path / "scores.csv", key=bare, heatmaps=tmp_path / "maps").localisation
    assert again.f1 == pytest.approx(1, abs=0.005)


def test_a_map_that_marks_everything_earns_almost_nothing(masked, tmp_path):
    found = located(masked, knowing(masked, lambda mask: np.ones((4, 4))), tmp_path)
    shares = np.array([(mask_of(item) > 0).mean() for item in masked.items if item.label == "attack"])
    assert found.iou == pytest.approx(shares.mean()) and found.f1 == pytest.approx(
        (2 * shares / (1 + shares)).mean()
    )
    assert (found.auc, found.right_field, found.false_alarms.rate) == (0.5, 0, 1)


@pytest.mark.parametrize(
    ("pixels", "told"),
    [
        (np.eye(9, dtype=np.uint8), "only 0 and 1"),
        (np.full((9, 9, 3), (255, 0, 0), np.uint8), "grey PNG"),
        (None, "no map"),
    ],
)
def test_maps_that_would_be_misread_are_refused(masked, scored, tmp_path, pixels, told):
    (maps := tmp_path / "maps").mkdir()
    for item in masked.items if pixels is not None else ():
        (maps / f"{item.path.stem}.png").write_bytes(encode_png(pixels))
    with pytest.raises(specimen.InputError, match=told):
        specimen.evaluate(scored(masked, knowing(masked)), heatmaps=maps)


def test_an_onnx_models_map_lies_over_the_image(masked, library, tmp_path):
    onnx = pytest.importorskip("onnx")
    pytest.importorskip("onnxruntime")
    model = """<ir_version: 8, opset_import: ["": 13]>
    dark (float[N,3,64,64] x) => (float[N,1] y, float[N,1,64,64] m) {
        grey = ReduceMean<axes=[1]>(x)  m = Neg(grey)  flat = Flatten(m)  y = ReduceMean<axes=[1]>(flat) }"""
    onnx.save(onnx.parser.parse_model(model), tmp_path / "m.onnx")
    specimen.add_detector("dark", file=tmp_path / "m.onnx", higher_means="attack", heat_output="m")
    specimen.score(masked, "dark", tmp_path / "scores.csv", heatmaps=tmp_path / "maps")
    image, heat = (
        read_rgb(p) for p in (masked.items[0].path, tmp_path / f"maps/{masked.items[0].path.stem}.png")
    )
    small = [
        cv2.resize(one.mean(axis=2), (16, 16), interpolation=cv2.INTER_AREA).ravel() for one in (image, heat)
    ]
    assert heat.shape == image.shape and np.corrcoef(small)[0, 1] < -0.9


def test_a_vendors_outcomes_maps_and_latency(masked, library, tmp_path):
    words, picture = (
        iter(["APPROVED", "manual_review", "declined", "resubmit"] * 2),
        encode_png(np.full((5, 5), 200, np.uint8)),
    )

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["content-length"]))
            word = next(words)
            answer = {"score": None if word == "resubmit" else 0.4, "decision": word}
            answer["map"] = "data:image/png;base64," + base64.b64encode(picture).decode()
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(answer).encode())

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        paths = {"outcome_path": "decision", "heat_path": "map", "concurrency": 1}
        specimen.add_detector(
            "v", url=f"http://127.0.0.1:{server.server_port}/", higher_means="attack", **paths
        )
        statuses = specimen.score(masked, "v", tmp_path / "scores.csv", heatmaps=tmp_path / "maps")
        server.shutdown()
    assert statuses == {"ok": 6, "retake": 2} and len(list((tmp_path / "maps").iterdir())) == 6
    one = specimen.evaluate(tmp_path / "scores.csv").detectors[0]
    both = one.outcomes.bona_fide, one.outcomes.attack
    assert {name: sum(shares[name].count for shares in both) for name in both[0]} == dict.fromkeys(both[0], 2)
    assert one.latency.images == 8 and one.latency.median > 0


def test_the_cost_of_a_thousand_checks(sheet):
    genuine, forged = (
        ["accept"] * 90 + ["reject"] * 2 + ["review"] * 5 + ["retake"] * 3,
        ["accept"] * 10 + ["reject"] * 70 + ["Manual review"] * 20,
    )
    file = sheet(
        label=["bona_fide"] * 100 + ["attack"] * 100, decision=genuine + forged, latency_ms=range(200)
    )
    prices = {"check": 1, "check:scores": 0.5, "fraud": 500, "rejection": 20, "review": 3, "retake": 1}
    result = specimen.evaluate(file, fraud_rate="2%", prices=prices)
    cost = result.detectors[0].cost
    parts = {"check": 500, "fraud": 1000, "rejection": 392, "review": 3 * (49 + 4), "retake": 29.4}
    assert cost.parts == pytest.approx(parts) and cost.interval[0] < sum(parts.values()) < cost.interval[1]
    assert (result.apcer, result.bpnrr) == (10 / 80, 0.08) and result.detectors[
        0
    ].latency.median == pytest.approx(0.0995)
    with pytest.raises(specimen.InputError, match="both the fraud rate and a price"):
        specimen.evaluate(file, prices=prices)


def test_one_decision_from_a_tampered_front_and_a_clean_back(tmp_path, sheet):
    asked = {"sides": ["front", "back"], "tampered_sides": ["front"], "attacks": ATTACKS, "workers": 1}
    rows = [row for _, row in specimen.generate(tmp_path / "batch", count=8, **asked).rows()]
    assert [row["side"] for row in rows if row["label"] == "attack"] == ["front"] * 4
    genuine = next(
        row["document_id"] for row in rows if row["side"] == "front" and row["label"] == "bona_fide"
    )
    scores = [
        int(row["label"] == "attack" or (row["side"], row["document_id"]) == ("back", genuine))
        for row in rows
    ]
    file = sheet(file_name=[row["file_name"] for row in rows], score=scores)
    images, documents = (
        specimen.evaluate(file, key=tmp_path / "batch", per=per) for per in ("image", "document")
    )
    assert (images.bpcer, documents.bpcer, documents.apcer, documents.data.images) == (1 / 12, 1 / 4, 0, 8)
    assert ["sides" in [one.code for one in found.findings] for found in (images, documents)] == [True, False]
    fronts = sheet("fronts.csv", file_name=[row["file_name"] for row in rows[::2]], score=scores[::2])
    assert specimen.evaluate(fronts, key=tmp_path / "batch", per="document").deployed.acer == 0


def test_extracted_text(tmp_path, sheet, cli):
    batch = specimen.generate(
        tmp_path / "batch", count=4, templates=["utopia-id", "meropis-id"], workers=1
    ).folder
    items = specimen.read_dataset(batch).items
    read = [
        [item.file_name, name, item.notes().fields[name].value]
        for item in items
        for name in ("surname", "birth_date")
    ]
    letters = sum(len(value) for _, name, value in read if name == "surname")
    read[0][2], read[1][2] = read[0][2][:-1] + "#", f" {read[1][2]} "
    lost = len(read.pop(2)[2])
    file = sheet(**dict(zip(("file_name", "field", "value"), zip(*read, strict=True), strict=True)))
    found = cli("evaluate", file, "--key", batch, "--task", "ocr", "--report", tmp_path / "text.html")
    assert found["fields"]["surname"]["exact"] == 0.5 and found["missing"] == 1
    assert found["fields"]["surname"]["cer"] == pytest.approx((1 + lost) / letters)
    assert (found["fields"]["birth_date"]["exact"], found["fields"]["birth_date"]["cer"]) == (1, 0)
    assert {"Latin", "Greek"} <= found["scripts"].keys() and len(found["conditions"]["template"]) == 2
    assert "Character errors" in (tmp_path / "text.html").read_text("utf-8")

    wide = sheet(
        "wide.csv",
        file_name=[i.file_name for i in items],
        Surname=[i.notes().fields["surname"].value for i in items],
    )
    assert specimen.evaluate(wide, key=batch, task="ocr").exact == 1
    with pytest.raises(specimen.InputError, match="did you mean 'surname'"):
        specimen.evaluate(
            sheet(file_name=[items[0].file_name], field=["surnme"], value=["A"]), key=batch, task="ocr"
        )
    with pytest.raises(specimen.InputError, match="threshold has no meaning"):
        specimen.evaluate(wide, key=batch, task="ocr", threshold=0.5)
