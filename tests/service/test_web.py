"""The page's flows, in Chromium."""

import csv
import io
import json
import os
import re
import ssl
import subprocess
import threading
import zipfile
import zlib
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest
from benchmarks.servers import Specimen, ended, start_all, submit
from playwright.sync_api import expect, sync_playwright

import specimen
from service.asking import id_of, redness, upload, zipped
from service.browsing import PHONE, click, fault_of, in_memory, is_sound, press, tab_to, violations

HOSTILE = "<script>window.hit=1</script><img src=x onerror=window.hit=1>"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
PEOPLE = Path(__file__).parents[2] / "examples/people.csv"
VENDORS_KEY = "only-for-tests"


@pytest.fixture(scope="module")
def certificate(program, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tls")
    command = (
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out certificate.pem"
    )
    names = "-subj /CN=vendor -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        [program("openssl"), *f"{command} {names}".split()], cwd=folder, check=True, capture_output=True
    )
    return folder / "certificate.pem"


@pytest.fixture(scope="module")
def service(tmp_path_factory, certificate):
    """One of its own, which trusts the stand-in vendor and may be restarted."""
    with ExitStack() as stack:
        running = Specimen(tmp_path_factory.mktemp("web"), "serve", "--workers", "1")
        running.environment["SSL_CERT_FILE"] = str(certificate)
        start_all(stack, running)
        yield running
        assert '"a request failed"' not in running.log.read_text()


@pytest.fixture
def strict_vendor(certificate):
    """Wants a key over TLS, limits its rate and fails now and then. It hangs after `quota` scores."""
    state = SimpleNamespace(calls=0, scored=0, quota=10**6, go=threading.Event())

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"]))
            state.calls += 1
            if self.headers["authorization"] != f"Bearer {VENDORS_KEY}":
                return self.answer(401)
            if state.calls % 7 == 0:
                return self.answer(429 if state.calls % 2 else 500)
            if state.scored >= state.quota:
                state.go.wait()
            state.scored += 1
            return self.answer(200, json.dumps({"score": len(body) % 100}).encode())

        def answer(self, status, content=b""):
            self.send_response(status)
            self.send_header("Content-Length", len(content))
            self.send_header("Retry-After", "0.1")
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *arguments):
            pass

    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(certificate, certificate.with_name("key.pem"))
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        server.handle_error = lambda *arguments: None  # a cancelled job hangs up
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        state.url = f"https://127.0.0.1:{server.server_port}/detect"
        yield state
        state.go.set()
        server.shutdown()


@pytest.fixture(scope="module")
def browser(program):
    expect.set_options(timeout=90_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=QUIET)


@pytest.fixture
def page(browser):
    """It may raise no error, run no user's script, and ask no other host."""
    context = browser.new_context(
        viewport={"width": 1360, "height": 900}, permissions=["clipboard-read", "clipboard-write"]
    )
    context.set_default_timeout(90_000)
    page, faults = context.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on(
        "console", lambda message: "Content Security Policy" in message.text and faults.append(message.text)
    )
    page.on(
        "request", lambda r: re.match(r"(blob:)?http://127\.0\.0\.1:|data:", r.url) or faults.append(r.url)
    )
    yield page
    assert not faults and not page.evaluate("window.hit")
    context.close()


@pytest.fixture(scope="module")
def batch(service):
    request = {"count": 20, "attacks": {"crop-replace": 0.5}, "balance": {"note": [HOSTILE, "=1+1"]}}
    ended(service.http, job := submit(service.http, "batches", request))
    return job


def job_on(page, service):
    page.wait_for_url(re.compile(r"#/\w+/[0-9a-f]{16}"))
    return service.http.get(f"/v1{page.url.partition('#')[2].partition('?')[0]}").json()


def total(service, kind):
    return service.http.get(f"/v1/{kind}").json()["total"]


def test_a_first_visit_offers_one_click(page, service):
    page.goto(service.url)
    expect(page.get_by_role("heading", name="See a report first")).to_be_visible()
    is_sound(page, "first-visit")
    press(page, "Benchmark the baseline detector")
    request = job_on(page, service)["request"]
    assert request["suite"] == "quick" and request["detectors"][0].startswith("baseline@")
    press(page, "Cancel")  # tests/suites runs a suite to its end
    expect(page.locator(".state.cancelled")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("button", name="Run benchmark")).to_be_visible()
    expect(page.get_by_role("heading", name="See a report first")).to_have_count(0)


def test_compose_says_what_is_wrong_beside_the_control_and_forgets_nothing(page, service):
    page.goto(f"{service.url}/#/compose")
    page.get_by_label("Women, %").fill("120")
    expect(fault_of(page, "Women, %")).to_have_text("Give a number from 0 to 100.")
    page.get_by_label("Women, %").fill("75")
    page.get_by_label("print, %").fill("50")
    expect(fault_of(page, "Attacks")).to_contain_text("under Views, choose only scan or phone photo")
    is_sound(page, "compose-fault")
    page.get_by_label("print, %").fill("")
    page.get_by_label("Oldest").fill("16")
    page.get_by_label("Documents").fill("2")
    expect(page.locator(".stage.stale, .fault")).to_have_count(0)
    page.reload()
    expect(page.get_by_label("Oldest")).to_have_value("16")
    expect(page.locator(".stage image")).to_be_visible()
    is_sound(page, "compose")

    before = total(service, "batches")
    page.route("**/v1/batches", lambda route: (route.fetch(), route.abort()), times=1)
    press(page, "Generate batch")
    expect(page.get_by_role("alert")).to_contain_text("did not answer")
    page.keyboard.press("Enter")
    assert job_on(page, service)["request"]["people"]["age"]["uniform"] == [16, 16]
    assert total(service, "batches") == before + 1
    page.go_back()
    expect(page.get_by_label("Women, %")).to_have_value("75")


def test_a_file_of_people_is_shown_as_it_is_now(page, service, program, tmp_path):
    page.goto(f"{service.url}/#/compose")
    page.get_by_label("From a file").check()
    people, picker = tmp_path / "it's people.csv", page.get_by_label("File of people")
    text = f"surname,given_names,sex,note\nMüller,Jürgen,M,Köln\nGrößer,Käthe,Q,{HOSTILE}\n"
    people.write_text(text, "cp1252")
    picker.set_input_files(people)
    expect(page.locator(".bad")).to_contain_text(f"{HOSTILE}sex: 'Q' is not a sex")
    expect(page.locator(".lines")).to_contain_text("Müller")
    is_sound(page, "bad-rows")

    people.write_text(text.replace(",Q,", ",F,"), "cp1252")
    os.utime(people, (1e9, 1e9))
    click(page, "Generate batch")
    expect(fault_of(page, "File of people")).to_contain_text("has changed or moved since you chose it")
    picker.set_input_files(people)
    expect(page.locator(".stage.stale, .bad, .fault")).to_have_count(0)
    page.reload()
    expect(page.locator(".lines")).to_contain_text("Größer")
    click(page, "Copy as curl")
    expect(page.locator("pre")).to_be_visible()
    program("curl")
    command = page.evaluate("navigator.clipboard.readText()")
    copied = subprocess.run(command, shell=True, cwd=tmp_path, capture_output=True, check=True).stdout
    click(page, "Generate batch")
    assert job_on(page, service)["request"] == json.loads(copied)["request"]

    page.go_back()
    picker.set_input_files(in_memory("ages.json", b'{"age": {"uniform": [20, 30]}}'))
    expect(page.get_by_label("Documents")).to_have_value("100")
    page.get_by_label("Documents").fill("3")
    click(page, "Generate batch")
    assert job_on(page, service)["request"]["count"] == 3


def test_a_batch_is_described_filtered_opened_and_begun_again(page, service):
    request = {"attacks": {"inpaint-rewrite": 0.5}, "masks": True, "parameters": {"wear.level": "none"}}
    job = submit(
        service.http,
        "batches",
        data={"request": json.dumps(request)},
        files={"metadata": PEOPLE.read_bytes()},
    )
    first = ended(service.http, job)
    page.goto(f"{service.url}/#{job.removeprefix('/v1')}")
    expect(page.get_by_role("heading", level=1)).to_contain_text(
        "12 documents: utopia-id, utopia-passport, utopia-licence"
    )
    expect(page.locator(".tile svg")).to_have_count(12)
    is_sound(page, "gallery")
    page.get_by_label("Template", exact=True).select_option("utopia-id")
    expect(page.locator(".tile svg")).to_have_count(first["result"]["templates"]["utopia-id"])
    page.get_by_label("Label", exact=True).select_option("attack")
    page.reload()
    expect(page.get_by_label("Template", exact=True)).to_have_value("utopia-id")
    expect(page.locator(".tile .state.bona_fide")).to_have_count(0)

    small = page.locator(".tile image").first.bounding_box()["width"]
    tab_to(page, page.locator(".tile").first)
    page.keyboard.press("Enter")
    opened = page.locator(".pane image").first
    assert (fitted := opened.bounding_box()["width"]) > 2 * small
    press(page, "The change")
    assert opened.bounding_box()["width"] > 1.5 * fitted
    expect(page.locator(".pane .tampered polygon").first).to_be_in_viewport(ratio=1)
    expect(page.locator(".pane .tampered polygon").first).to_have_css("fill", "none")
    is_sound(page, "image")
    page.keyboard.press("Escape")

    page.route(
        "**/archive", lambda route: route.fulfill(status=507, json={"detail": "the disk is full"}), times=1
    )
    click(page, "Download")
    expect(page.get_by_text("The disk is full.")).to_be_visible()
    with page.expect_download() as download:
        press(page, "Download")
    assert "manifest.json" in zipfile.ZipFile(download.value.path()).namelist()

    press(page, "Start from this batch", "link")
    expect(page.get_by_label("inpaint-rewrite")).to_have_value("50")
    expect(page.locator(".stage image")).to_be_visible()
    click(page, "Generate batch")
    assert job_on(page, service)["request"] == first["request"]

    page.goto(f"{service.url}/#{job.removeprefix('/v1')}")
    expect(page.get_by_role("button", name="Delete")).to_be_visible()
    service.http.delete(job).raise_for_status()
    expect(page.get_by_role("heading", name="This job is gone")).to_be_visible()
    expect(page.locator("main button")).to_have_count(0)


def test_a_vendor_is_tried_asked_about_followed_and_cancelled(page, service, batch, strict_vendor):
    page.goto(f"{service.url}/#/score?data={id_of(batch)}")
    press(page, "Add a vendor or a model", "link")
    page.get_by_label("Name", exact=True).fill("Acme Ltd")
    page.get_by_label("Address").fill(strict_vendor.url)
    page.get_by_label("A higher score means").select_option("bona-fide")
    page.get_by_label("Threshold").fill("40")
    page.get_by_label("Time limit").fill("600")
    click(page, "Try one generated image")
    expect(fault_of(page, "Name")).to_contain_text("Use small letters")
    page.get_by_label("Name", exact=True).fill("acme")
    click(page, "Try one generated image")
    expect(page.locator(".trial")).to_contain_text("wants a valid key; see “Key”")
    page.get_by_label("Key", exact=True).fill(VENDORS_KEY)
    press(page, "Try one generated image")
    expect(page.locator(".trial")).to_contain_text(re.compile(r"it works.* the score \d+, which means"))
    assert strict_vendor.calls == 2
    is_sound(page, "add-vendor")
    press(page, "Add detector")
    expect(page.get_by_role("checkbox", name="acme")).to_be_checked()
    assert VENDORS_KEY not in page.evaluate("JSON.stringify(sessionStorage)")

    press(page, "Score and report")
    expect(page.locator("dialog")).to_contain_text(re.compile(f"20 generated images.*{strict_vendor.url}"))
    is_sound(page, "consent")
    page.keyboard.press("Enter")  # on Cancel
    expect(page.locator("dialog")).to_have_count(0)
    assert strict_vendor.calls == 2
    strict_vendor.quota = 13
    press(page, "Score and report")
    press(page, "Send them")
    expect(page.get_by_text(re.compile(r"^1\d of 20 images scored"))).to_be_visible()
    is_sound(page, "scoring")
    press(page, "Cancel")
    expect(page.locator(".state.cancelled")).to_be_visible()

    strict_vendor.quota = 10**6  # the calls that hang are never answered
    press(page, "Retry")
    expect(page.locator(".state.cancelled")).to_have_count(0)
    page.reload()
    report = page.frame_locator("iframe").locator("body")
    expect(report).to_contain_text(HOSTILE[:30])
    (result,) = (job := job_on(page, service))["result"]["detectors"]
    assert (result["non_response"], result["threshold"]) == (0, pytest.approx(1 - 40))
    assert "'=1+1" in service.http.get(job["files"]["scores-acme.csv"]).text
    is_sound(page, "report")
    page.set_viewport_size({"width": PHONE, "height": 900})
    figure = report.locator("td.n").first.bounding_box()
    assert figure["x"] + figure["width"] <= PHONE
    page.goto("about:blank")
    page.set_content(service.http.get(job["files"]["report.html"]).text)
    assert not violations(page)

    upload(
        service.http,
        "datasets",
        zipped(dict.fromkeys(["real/a.jpg"], next(specimen.images(count=1)).data)),
        name="own",
    )
    page.goto(f"{service.url}/#/score?data=own")
    page.get_by_role("checkbox", name="acme").check()
    click(page, "Score and report")
    expect(page.locator("dialog")).to_contain_text(
        re.compile("private images.*your uploaded data own: 1 image")
    )
    service.http.delete("/v1/datasets/own").raise_for_status()


def test_each_scores_file_has_its_own_direction_beside_an_onnx_model(page, service, batch):
    pytest.importorskip("onnxruntime")
    for expected in ("red", "red-2"):
        page.goto(f"{service.url}/#/add-detector?back=score")
        page.get_by_label("An ONNX model").check()
        page.get_by_label("Name", exact=True).fill("red")
        page.get_by_label("ONNX model", exact=True).set_input_files(in_memory("m.onnx", redness()))
        page.get_by_label("A higher score means").select_option("attack")
        click(page, "Add detector")
        if expected == "red-2":
            press(page, "Call it red-2")
        expect(page.get_by_role("checkbox", name=re.compile(f"^{expected} "))).to_be_checked()

    rows = service.http.get(f"{batch}/rows").json()["items"]

    def scores(of):
        csv.writer(text := io.StringIO()).writerows(
            [("file_name", "score"), *((r["file_name"], of(r)) for r in rows)]
        )
        return in_memory("scores.csv", text.getvalue().encode())

    page.get_by_label("Images and labels").select_option(id_of(batch))
    page.get_by_label("Scores files").set_input_files(
        scores(lambda row: zlib.crc32(row["file_name"].encode()) % 99 / 99)
    )
    page.get_by_label("Scores files").set_input_files(
        scores(lambda row: 20 if row["label"] == "attack" else 80)
    )
    toss, good = page.locator(".files fieldset").nth(0), page.locator(".files fieldset").nth(1)
    toss.get_by_label("Call it").fill("Coin toss")
    good.get_by_label("Call it").fill("Good")
    toss.get_by_label("A higher score means").select_option("attack")
    click(page, "Score and report")
    expect(good.locator(".fault")).to_have_text("Choose one.")
    is_sound(page, "score")
    good.get_by_label("A higher score means").select_option("bona-fide")
    good.get_by_label("Threshold").fill("30")
    click(page, "Score and report")
    result = ended(service.http, f"/v1/evaluations/{job_on(page, service)['id']}")["result"]
    assert result["ranking"]["order"][0] == "Good"
    assert [one["name"] for one in result["detectors"]] == ["red-2", "Coin toss", "Good"]
    assert [one["threshold_source"] for one in result["detectors"]] == ["own", "equal-error", "own"]
    assert (result["detectors"][2]["threshold"], result["detectors"][2]["acer"]) == (30, 0)


@pytest.mark.slow
def test_import_and_tuning_are_one_job_and_take_over_no_name(page, service, tmp_path):
    samples = specimen.generate(tmp_path / "samples", count=3, workers=1).folder
    page.goto(f"{service.url}/#/tune")
    page.get_by_label("Zip of samples").set_input_files(in_memory("s.zip", zipped(samples)))
    press(page, "Upload")
    expect(page.get_by_label("Call them")).to_have_value("samples-2")
    page.get_by_label("Trials").fill("2")
    is_sound(page, "tune")
    press(page, "Start tuning")
    job = job_on(page, service)
    page.get_by_role("link", name="Tune", exact=True).click()
    expect(page.get_by_label("Profile's name")).to_have_value("tuned-2")
    page.get_by_label("Profile's name").fill("tuned")
    click(page, "Start tuning")
    expect(page.locator("dialog")).to_contain_text("The name tuned is taken")
    page.keyboard.press("Escape")
    assert total(service, "tunings") == 1
    assert ended(service.http, f"/v1/tunings/{job['id']}")["result"]["template"].startswith("tuned@")
    page.goto(f"{service.url}/#/tunings/{job['id']}")
    expect(page.locator(".chart circle")).to_have_count(3)
    expect(page.get_by_role("row", name="SSIM of the text")).to_be_visible()
    expect(page.frame_locator("iframe").locator("img").first).to_be_attached()
    is_sound(page, "tuning")
    press(page, "Compose with it", "link")
    expect(page.get_by_text("Image 1 · tuned")).to_be_visible()

    page.goto(f"{service.url}/#/library/templates/tuned")
    expect(page.locator(".stage image")).to_be_visible()
    expect(page.get_by_role("row", name="for the profile tuned")).to_be_visible()
    is_sound(page, "library-template")
    press(page, "Data", "link")
    press(page, "samples", "link")
    press(page, "Delete samples")
    expect(page.locator("dialog")).to_contain_text("Every job that read it goes too")
    tab_to(page, page.locator("dialog").get_by_role("button", name="Delete"))
    page.keyboard.press("Enter")
    expect(page.get_by_text("There are none yet.")).to_be_visible()
    assert total(service, "tunings") == 0


def test_two_results_are_compared_down_to_their_images_and_a_version_is_removed(page, service, vendor):
    suite = {"name": "tiny", "count": 16, "views": ["template"], "attacks": {"inpaint-rewrite": 0.5}}
    for score in (0.9, 0.1):  # the first release rejects all, and the second accepts all
        vendor.answer = lambda body, score=score: score + len(body) % 10 / 1000
        added = {"name": "ours", "url": vendor.url, "higher_means": "attack", "threshold": 0.5}
        service.http.post("/v1/detectors", json=added).raise_for_status()
        asked = {"data": {"detectors": "ours"}, "files": {"suite": ("tiny.json", json.dumps(suite))}}
        ended(service.http, submit(service.http, "benchmarks", **asked))
    page.goto(f"{service.url}/#/library/detectors")
    expect(page.get_by_role("row", name="ours").get_by_role("cell").last).to_contain_text("2")
    is_sound(page, "library")
    press(page, "ours", "link")
    press(page, "Its history", "link")
    ticks = page.locator("[name=results]")
    expect(ticks).to_have_count(2)
    for tick in ticks.all():
        tab_to(page, tick)
        page.keyboard.press("Space")
    is_sound(page, "benchmark")
    press(page, "Compare the two ticked")
    expect(page.get_by_text("8 went from right to wrong, and 8 from wrong to right")).to_be_visible()
    expect(page.get_by_role("row", name="Inpaint-rewrite")).to_contain_text("regression")
    expect(page.locator(".tile image")).to_have_count(12)
    expect(page.locator(".tile").first).to_contain_text("inpaint-rewrite, now accepted")
    is_sound(page, "comparison")
    assert len(vendor.requests) == 32

    page.goto(f"{service.url}/#/library/detectors/ours")
    page.get_by_role("button", name="Delete version").last.click()
    is_sound(page, "library-detector")
    page.locator("dialog").get_by_role("button", name="Delete").click()
    expect(page.get_by_role("button", name="Delete version")).to_have_count(0)
    assert (
        len([v for v in service.http.get("/v1/library/detectors").json()["versions"] if v["name"] == "ours"])
        == 1
    )


@pytest.mark.slow
def test_jobs_has_pages_and_outlasts_a_restart(page, service, batch):
    while total(service, "jobs") < 26:
        service.http.post(f"{submit(service.http, 'batches', {'count': 1})}/cancel")
    page.goto(f"{service.url}/#/jobs")
    expect(page.locator("tbody tr")).to_have_count(25)
    is_sound(page, "jobs")
    press(page, "Older", "link")
    expect(page.get_by_text(re.compile(r"^26 to \d+ of"))).to_be_visible()
    page.get_by_label("Kind").select_option("batches")
    expect(page.get_by_text(re.compile(r"^1 to \d+ of"))).to_be_visible()
    service.stop()
    expect(page.locator("#outage")).to_contain_text("not answering")
    service.start()
    job = submit(service.http, "batches", {"count": 1, "seed": 4711})
    expect(page.get_by_role("row", name="seed 4711")).to_contain_text("done")
    expect(page.locator("#outage")).to_be_empty()
    page.route("**/files/**", lambda route: route.abort(), times=2)
    page.locator(f"a[href$='{id_of(job)}']").click()
    expect(page.locator(".tile image")).to_be_visible()


def test_the_api_docs_need_no_other_host(page, service):
    page.goto(f"{service.url}/docs")
    expect(page.get_by_text("Generate a batch")).to_be_visible()


def test_with_keys_the_page_asks_for_one_and_downloads_still_work(page, service):
    """It comes last, since the service then wants a key for good."""
    secret = service.command("keys", "add", "ada")["key"]
    page.goto(f"{service.url}/#/compose")
    page.get_by_label("API key").fill("wrong")
    click(page, "Sign in")
    expect(page.get_by_role("alert")).to_contain_text("wrong or revoked")
    is_sound(page, "sign-in")
    page.get_by_label("API key").fill(secret)
    click(page, "Sign in")
    page.get_by_label("Documents").fill("2")
    click(page, "Copy as curl")
    expect(page.locator("pre")).to_contain_text("$SPECIMEN_API_KEY")
    assert secret not in page.locator("pre").inner_text()
    click(page, "Generate batch")
    expect(page.locator(".tile svg")).to_have_count(2)
    with page.expect_download() as download:
        click(page, "Download")
    assert secret not in download.value.url and zipfile.is_zipfile(download.value.path())
