"""The checks that score images anew, and the report."""

import base64
import json
import re
import shutil
import subprocess
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from specimen import InputError, evaluate
from specimen.core.images import XMP, decode
from specimen.datasets import Notes, Region, read_dataset
from specimen.detectors import add_url, add_weights, from_callable, open_detector, probe_of
from specimen.evaluation.report.alterations import resaved, with_legends

PLATE = (250, 247, 240)


def detector(function, name="probe"):
    return from_callable(function, name=name, higher_means="attack", threshold=0.5)


def smooth_colour(pixels):
    return float(np.abs(np.diff(pixels[..., 2].astype(int) - pixels[..., 1])).mean() < 22)


def legend_plate(pixels):
    return float((np.abs(pixels[len(pixels) * 9 // 10 :].astype(int) - PLATE).max(axis=2) < 12).mean() > 0.03)


def arbitrary(pixels):
    return int(pixels[::9, ::9].sum()) % 100 / 100


def pictures(page):
    return [base64.b64decode(data) for data in re.findall(r'src="data:image/jpeg;base64,([^"]+)"', page)]


def test_the_compression_check_exposes_a_shortcut(private_cards, scored):
    cheat, steady = detector(smooth_colour), detector(lambda pixels: pixels.mean() / 255, "steady")
    found = evaluate([scored(private_cards, one) for one in (cheat, steady)], detectors=[cheat, steady])
    check = found.detectors[0].compression
    assert (check.accuracy_before, check.accuracy_after) == (1, 0.5)
    assert (check.flipped.rate, check.bona_fide.rate, check.attack.rate) == (0.5, 1, 0)
    assert found.detectors[1].compression.flipped.rate == 0
    assert [finding.detector for finding in found.findings if finding.code == "compression"] == ["probe"]


def test_a_detector_that_rejects_the_legend_is_not_ranked(small_batch, private_cards, scored, tmp_path):
    both = [detector(legend_plate, "fussy"), detector(lambda pixels: 0.0, "calm")]
    files, steps = [scored(small_batch, one) for one in both], []
    found = evaluate(
        files,
        samples=private_cards,
        detectors=both,
        check_images=8,
        report=tmp_path / "r.html",
        progress=lambda *step: steps.append(step),
    )
    fussy, calm = (one.fitness for one in found.detectors)
    assert (fussy.samples.rate, fussy.samples_with_legend.rate, fussy.generated.rate) == (0, 1, 1)
    assert (fussy.legend_matters, calm.unfit) == (True, False)
    assert (found.findings[0].code, found.ranking, steps[-1]) == ("unfit", None, (80, 80))
    page = (tmp_path / "r.html").read_text()
    assert page.index("not fit to judge fussy") < page.index("What it misses")
    assert "jane-doe" not in page
    assert {decode(picture).shape[1] for picture in pictures(page)} == {560}  # the samples are narrower

    unchecked = evaluate(files)
    assert (unchecked.findings[0].code, unchecked.ranking) == ("rejects-nearly-all", None)


def test_legends_go_on_the_card_and_its_portrait_and_change_little_else(private_cards):
    probe = probe_of(next(item for item in private_cards.items if item.label == "bona_fide"))
    card = np.array([[20, 0], [320, 0], [320, 200], [20, 200]], float)
    face = np.array([[40, 30], [140, 30], [140, 140], [40, 140]], float)
    marked = with_legends(probe, Notes(card, {"photo": Region(face)}))
    changed = np.abs(decode(marked.data).astype(int) - decode(probe.data)).max(axis=2) > 25
    assert changed[131:139, 42:138].mean() > 0.9
    assert changed[184:193, 60:280].mean() > 0.9
    assert not changed[:120].any()
    assert XMP not in marked.data
    assert [XMP in resaved(probe, 75, generated).data for generated in (False, True)] == [False, True]


@pytest.fixture
def vendor(library):
    """A remote detector, and the bodies of the requests that it has had."""
    bodies = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            bodies.append(self.rfile.read(int(self.headers["content-length"])))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b'{"score": 0.25}')

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        add_url(f"http://127.0.0.1:{server.server_port}/detect", "acme", library, higher_means="attack")
        yield open_detector("acme", library), bodies
        server.shutdown()


def test_a_remote_detector_gets_images_only_when_it_is_named(vendor, private_cards, scored, tmp_path):
    acme, bodies = vendor
    path = scored(private_cards, acme)
    bodies.clear()
    assert "not named" in evaluate(path, report=tmp_path / "r.html").detectors[0].unchecked
    with pytest.raises(InputError, match="give --detector"):
        evaluate(path, samples=private_cards)
    assert not bodies
    assert "127.0.0.1" not in (tmp_path / "r.html").read_text()
    found = evaluate(path, {"detectors": ["acme"], "check_images": 4}, samples=private_cards)
    assert (len(bodies), found.detectors[0].fitness.samples.images) == (20, 4)


def test_outside_data_is_never_pictured_or_named(private_cards, scored, tmp_path):
    erring = detector(arbitrary)
    found = evaluate(scored(private_cards, erring), detectors=[erring], report=tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text()
    assert found.accuracy < 1
    assert not pictures(page)
    for private in ("jane-doe", str(tmp_path), private_cards.root.name):
        assert private not in page + found.model_dump_json()


def test_a_batchs_worst_errors_are_pictured(small_batch, scored, sheet, tmp_path):
    names = [item.file_name.rpartition("/")[2] for item in small_batch.items]
    path = sheet(file_name=names, score=np.linspace(0, 1, 24))
    found = evaluate(path, key=small_batch.root, threshold=0.5, report=tmp_path / "out" / "r.html")
    page, worst = (tmp_path / "out" / "r.html").read_text(), found.detectors[0].worst_errors
    assert worst[0].file_name == [i.file_name for i in small_batch.items if i.label == "bona_fide"][-1]
    assert len(pictures(page)) == len(worst) > 4
    assert all(XMP in picture for picture in pictures(page))
    assert str(small_batch.root.parent) not in page + found.model_dump_json()
    assert re.findall(r'(?:src|href)="(?!data:|#)|url\(|@import', page) == []


def test_a_batch_that_was_replaced_since_is_not_pictured(small_batch, scored):
    others = [replace(item, columns=item.columns | {"subject": item.file_name}) for item in small_batch.items]
    path = scored(replace(small_batch, items=others), detector(arbitrary))
    assert evaluate(path).data.source == "unknown"
    with pytest.raises(InputError, match="scores of other images"):
        evaluate(path, key=small_batch)


def test_the_guides_of_a_batchs_profile_are_known_after_it_has_gone(small_batch, scored, tmp_path):
    folder = shutil.copytree(small_batch.root, tmp_path / "guided")
    profile = {"profile": {"reference": "tuned@1", "guides": ["a@0123456789abcdef"]}}
    (folder / "manifest.json").write_text(json.dumps(small_batch.manifest | profile))
    files = [scored(read_dataset(folder), detector(arbitrary, name)) for name in "ab"]
    assert evaluate(files).data.batch["profile"] == "tuned@1"
    shutil.rmtree(folder)
    found = evaluate(files)
    assert (found.ranking, found.findings[0].code) == (None, "guided")


def test_a_local_model_is_checked_and_mapped_unasked(small_batch, scored, library, tmp_path):
    timm, safetensors = pytest.importorskip("timm"), pytest.importorskip("safetensors.torch")
    safetensors.save_file(timm.create_model("test_resnet", num_classes=2).state_dict(), tmp_path / "w")
    add_weights(tmp_path / "w", "test_resnet", "tiny", library, higher_means="attack")
    path = scored(small_batch, open_detector("tiny", library))
    (one,) = evaluate(path, check_images=4, report=tmp_path / "r.html").detectors
    assert one.compression.flipped.images == 4
    assert (tmp_path / "r.html").read_text().count("Its class activation map") == len(one.worst_errors) > 0


def test_names_stay_text_in_a_browser(sheet, program, tmp_path):
    name = "<script>document.write('ran'+'script')</script>$\\frac{"
    path = sheet(
        label=["real", "fake"] * 4,
        attack=["none", name] * 4,
        score=[1, 2, 3, 4, 5, 6, 7, ""],
        detector=[name] * 8,
        group=["'=1+1"] * 4 + ['"><img src=x>'] * 4,
    )
    evaluate(path, report=tmp_path / "r.html")
    command = [program("chromium"), "--headless", "--no-sandbox", "--disable-background-networking"]
    command += [f"--user-data-dir={tmp_path / 'browser'}", "--dump-dom", (tmp_path / "r.html").as_uri()]
    shown = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    assert "<h1>&lt;script&gt;document.write" in shown
    assert "<span>=1+1</span>" in shown
    assert not re.search("<script|ranscript|<img src=.?x", shown)
