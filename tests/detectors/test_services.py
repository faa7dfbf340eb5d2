import csv
import json
import logging
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from email.utils import formatdate

import pytest

import specimen
from specimen.core.cancellation import cancellable
from specimen.core.errors import InputError, SpecimenError
from specimen.core.network import is_loopback
from specimen.detectors import (
    Probe,
    VendorError,
    add_url,
    list_detectors,
    open_detector,
    probe_of,
    score_items,
    verdict_threshold,
)
from specimen.detectors.http import vendor
from specimen.detectors.http.rate_limit import LONGEST_PAUSE, retry_after
from specimen.detectors.record import Record


@pytest.fixture(autouse=True)
def _short_waits(monkeypatch):
    monkeypatch.setattr(vendor, "FIRST_WAIT", 0.005)


@pytest.fixture
def connect(service, library):
    def add(url=None, higher_means="attack", **settings):
        add_url(url or service.url, "vendor", library, higher_means=higher_means, **settings)
        return open_detector("vendor", library)

    return add


@pytest.fixture
def probes(cards):
    return [probe_of(item) for item in cards.items]


def test_the_default_is_the_deepid_contract(service, connect, probes):
    (outcome,) = connect(higher_means="bona-fide").score(probes[:1])
    (request,) = service.requests
    assert (request.path, request.field, request.data) == ("/detect", "image", probes[0].data)
    assert request.file_name == "image.png"  # ours says "attack"
    assert outcome.score == pytest.approx(0.1)


@pytest.mark.parametrize("direction", ["attack", "bona-fide"])
def test_a_score_at_the_threshold_is_on_the_side_called_higher(service, connect, probes, direction):
    detector = connect(higher_means=direction, threshold=0.9)
    assert (detector.score(probes[:1])[0].score >= detector.threshold) == (direction == "attack")


def test_every_image_gets_its_own_score_from_a_slow_flaky_throttling_service(service, connect, cards, probes):
    numbers = {probe.data: number for number, probe in enumerate(probes)}

    def answer(request):
        number = numbers[request.data]
        fault = (number + request.earlier) % 8 if request.earlier < 3 else None
        time.sleep(1.5 if (number, request.earlier) == (7, 0) else 0.002 * (number % 5))
        faults = {0: (429, {}, {"Retry-After": "0.02"}), 1: (503, b"busy", {}), 2: None}
        return faults.get(fault, {"score": number / 100})

    service.answer = answer
    outcomes = list(score_items(connect(timeout=1), cards.items))
    assert [outcome.score for outcome in outcomes] == [number / 100 for number in range(len(probes))]


@pytest.mark.parametrize(
    ("answer", "status", "tries"),
    [
        ((500, {"score": 0.5}, {}), "http-500", 3),
        ((429, {}, {}), "http-429", 3),
        ((400, {}, {}), "http-400", 1),
        ((307, {}, {"Location": "/elsewhere"}), "http-307", 1),
        (None, "cut-off", 3),
        (b"\n<!DOCTYPE html>", "web-page", 1),
        (b'{"score": NaN}', "bad-answer", 1),
        (b"[" * 100_000, "bad-answer", 1),
        ({"score": None}, "bad-answer", 1),
        ({"score": True}, "bad-answer", 1),
        ({"score": [0.5]}, "bad-answer", 1),
        ({"other": 0.5}, "bad-answer", 1),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_non_response_has_a_cause_and_no_score(service, connect, probes, answer, status, tries):
    service.answer = lambda request: answer
    (outcome,) = connect(retries=2).score(probes[:1])
    assert (outcome.score, outcome.status, len(service.requests)) == (None, status, tries)


def test_a_time_out_and_an_unreadable_file(service, connect, probes):
    service.answer = lambda request: time.sleep(1)
    outcomes = connect(timeout=0.2, retries=0).score([probes[0], Probe(b"no image")])
    assert [outcome.status for outcome in outcomes] == ["timeout", "unreadable"]
    assert all(request.data == probes[0].data for request in service.requests)


def test_an_absent_service_fails_with_the_cause(connect, probes):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # bound, and never listening
        with pytest.raises(VendorError, match=r"unreachable.*refused"):
            connect(f"http://127.0.0.1:{ours.getsockname()[1]}/").score(probes)


@pytest.mark.parametrize(
    ("answer", "cause", "most"),
    [
        ((401, b"hush", {}), "valid key", 3),
        (b"<html>hush", "web page", 3),
        ((302, b"", {"Location": "/login"}), "redirects", 3),
        ((503, b"", {}), "http-503", 3),
        ((404, b"", {}), "nothing at that URL", 8),
        ({"result": "hush"}, "--score-path.*result", 8),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_service_out_of_order_fails_the_scoring_soon(
    service, connect, cards, tmp_path, answer, cause, most
):
    service.answer = lambda request: time.sleep(0.02) or answer
    with pytest.raises(VendorError, match=cause) as raised:
        specimen.score(cards, connect(concurrency=1, retries=1), tmp_path / "scores.csv")
    assert "hush" not in str(raised.value) and not list(tmp_path.glob("scores*"))
    assert len({request.data for request in service.requests}) < most + 8


def test_a_key_that_expires_halfway_fails_the_scoring(service, connect, probes):
    service.answer = lambda request: {"score": 1} if len(service.requests) < 10 else (401, b"", {})
    with pytest.raises(VendorError, match="http-401"):
        connect().score(probes)


def test_a_silent_service_is_not_waited_for_through_every_retry(service, connect, probes):
    service.answer = lambda request: time.sleep(1)
    with pytest.raises(VendorError, match="timeout"):
        connect(timeout=0.1, retries=20).score(probes)
    assert max(request.earlier for request in service.requests) <= 1


@pytest.mark.parametrize("answer", [(500, b"", {}), (422, b"", {}), {"error": "no document"}], ids=str)
def test_a_run_of_hard_images_is_no_outage(service, connect, probes, answer):
    service.answer = lambda request: {"score": 1} if request.data == probes[0].data else answer
    assert [outcome.score for outcome in connect(retries=0).score(probes)] == [1] + [None] * 31


def test_a_scoring_without_a_single_score_fails(service, connect, cards, tmp_path):
    service.answer = lambda request: (400, b"", {})
    with pytest.raises(SpecimenError, match=r"no score for any image.*--field"):
        specimen.score(replace(cards, items=cards.items[:2]), connect(), tmp_path / "scores.csv")
    assert not list(tmp_path.glob("scores*"))


@pytest.mark.parametrize(
    ("answer", "score"),
    [
        ({"score": -1, "error": "no document"}, None),
        ({"score": -1}, None),
        ({"score": 0.5, "errors": [{"code": 7}]}, None),
        ({"score": 0, "errorCode": 12}, None),
        ({"score": 0, "error": {"code": 3, "message": "blurred"}}, None),
        ({"score": 0, "success": False}, None),
        ({"score": 0.5, "status": "ERROR"}, None),
        ({"score": 0, "status": 500}, None),
        ({"score": 0, "status": "NO_DOCUMENT_FOUND"}, None),
        ({"score": 0, "error": None, "errors": [], "error_code": "0", "status": "no_error"}, 0),
        ({"score": 0.5, "error": {"code": 0, "message": "OK"}, "code": 200}, 0.5),
        ({"score": 0.9, "status": "failed", "success": False}, 0.9),
        ({"score": -1.5, "error": 0.02}, -1.5),
    ],
    ids=str,
)
def test_an_error_beside_a_score_is_a_non_response(service, connect, probes, answer, score):
    service.answer = lambda request: answer
    (outcome,) = connect().score(probes[:1])
    assert (outcome.score, outcome.status) == (score, "refused" if score is None else "ok")


def test_a_score_range_says_which_numbers_are_scores(service, connect, probes):
    answers = dict(zip((probe.data for probe in probes), (-1, 1, 255), strict=False))
    service.answer = lambda request: {"result": {"score": answers[request.data]}}
    detector = connect(score_range=(-1, 1), score_path="result.score")
    assert [outcome.score for outcome in detector.score(probes[:3])] == [-1, 1, None]


@pytest.mark.parametrize("threshold", [None, 60])
def test_a_vendor_has_only_the_threshold_that_it_was_given(service, connect, cards, tmp_path, threshold):
    genuine = {item.path.read_bytes() for item in cards.items if item.label == "bona_fide"}
    service.answer = lambda request: {"score": 90 if request.data in genuine else 30}
    detector, scores = connect(higher_means="bona-fide", threshold=threshold), tmp_path / "s.csv"
    specimen.score(cards, detector, scores)
    meta = json.loads((tmp_path / "s.meta.json").read_text())
    assert (meta["higher_means"], meta["threshold"]) == ("bona-fide", threshold and pytest.approx(-59))
    assert all(bool(row["threshold"]) == bool(threshold) for row in csv.DictReader(scores.open()))
    evaluation = specimen.evaluate(scores, resamples=200)
    assert (evaluation.apcer, evaluation.bpcer) == (0, 0)


def test_verdicts_without_a_threshold_need_probabilities(connect):
    assert verdict_threshold(connect(), [0, None, 1]) == 0.5
    with pytest.raises(InputError, match="--threshold"):
        verdict_threshold(connect(), [0.2, 85])


@pytest.mark.parametrize(
    ("stored", "verdict_only", "read"), [(0.5, False, None), (0.5, True, 0.5), (7, False, 7)]
)
def test_the_first_releases_default_threshold_is_dropped(stored, verdict_only, read):
    record = {"format_version": 1, "kind": "http", "higher_means": "attack", "verdict_only": verdict_only}
    assert Record.model_validate_json(json.dumps(record | {"threshold": stored})).threshold == read


def test_a_cancelled_scoring_sends_nothing_more_not_even_a_retry(service, connect, probes):
    def check():
        if service.requests:
            raise KeyError("cancelled")

    service.answer = lambda request: (500, b"", {})
    with cancellable(check), pytest.raises(KeyError):
        connect(concurrency=1).score(probes)
    assert len(service.requests) == 1


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_loopback_never_goes_to_a_proxy(service, connect, probes, monkeypatch, host):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{proxy.getsockname()[1]}")
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        url = service.url.replace("127.0.0.1", host)
        assert connect(url, timeout=2, retries=0).score(probes[:1])[0].score == 0.9
        with (
            specimen.Client(url, key="hush", patience=0) as client,
            pytest.raises(SpecimenError, match="501"),
        ):
            client._connection.http.timeout = 2
            client.get("templates")
        proxy.setblocking(False)
        with pytest.raises(BlockingIOError):
            proxy.accept()


def test_other_hosts_go_through_the_proxy(service, connect, probes, monkeypatch):
    monkeypatch.setenv("http_proxy", service.url.removesuffix("/detect"))
    connect("http://vendor.invalid/detect").score(probes[:1])
    assert service.requests[0].path == "http://vendor.invalid/detect"


def test_the_spellings_of_loopback():
    ours = ["127.8.0.1", "127.1", "LOCALHOST.", "api.localhost", "[::1]", "[::ffff:127.0.0.1]", "0.0.0.0"]
    others = ["localhost.example", "127.0.0.1.example", "192.0.2.1", "notlocalhost"]
    assert [host for host in ours + others if is_loopback(f"http://{host}:8/")] == ours


def test_retry_after_is_waited_for(service, connect, probes):
    service.answer = lambda request: {"score": 1} if request.earlier else (429, {}, {"Retry-After": "1"})
    assert connect().score(probes[:1])[0].score == 1
    assert service.requests[1].time - service.requests[0].time >= 0.99


def test_retry_after_as_a_date_or_nonsense():
    assert retry_after(formatdate(time.time() + 100, usegmt=True)) == pytest.approx(100, abs=20)
    assert retry_after("1e99") == LONGEST_PAUSE
    assert {retry_after(text) for text in (None, "soon", "-1", "nan")} == {None}


def test_concurrency_and_rate_hold_across_scorings(service, connect, probes):
    service.answer = lambda request: time.sleep(0.03) or {"score": 1}
    detector = connect(concurrency=2)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(detector.score, (probes[:8], probes[8:16])))
    assert service.most <= 2
    service.requests.clear()
    start = time.monotonic()
    connect(concurrency=8, rate=10).score(probes[:6])
    assert service.requests[-1].time - start >= 0.49


@pytest.mark.parametrize(
    ("path", "answer"),
    [("a.1.b", {"a": [0, {"b": 0.25}]}), ("$.a[0]", {"a": ["0.25"]}), ("", b"0.25\n")],
)
def test_field_and_score_path(service, connect, probes, path, answer):
    service.answer = lambda request: answer
    assert connect(field="file", score_path=path).score(probes[:1])[0].score == 0.25
    assert service.requests[0].field == "file"


@pytest.mark.parametrize("direction", [None, "bona-fide"])
@pytest.mark.parametrize(
    ("fake", "real", "words"), [("FAKE", "Real", ("fake", "real")), (True, False, ("true", "false"))]
)
def test_verdicts(service, connect, probes, direction, fake, real, words):
    answers = dict(zip((probe.data for probe in probes), (fake, real, "review"), strict=False))
    service.answer = lambda request: {"score": answers[request.data]}
    detector = connect(higher_means=direction, attack_verdict=words[0], bona_fide_verdict=words[1])
    assert [outcome.score for outcome in detector.score(probes[:3])] == [1, 0, None]
    assert detector.record.verdict_only


def test_secrets_reach_the_service_and_nothing_else(service, connect, library, probes, caplog, monkeypatch):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("VENDOR_KEY", "hush-5")
    url = service.url.replace("//", "//me:hush-1@") + "/hush-2-0123456789abcdef?key=hush-3"
    detector = connect(url, headers={"X-Key": "hush-4", "X-Other": "${VENDOR_KEY}"})
    detector.score(probes[:1])
    (request,) = service.requests
    assert request.path.endswith("abcdef?key=hush-3")
    assert (request.headers["x-key"], request.headers["x-other"]) == ("hush-4", "hush-5")
    assert request.headers["authorization"].startswith("Basic ")
    assert "hush" not in caplog.text + repr(list_detectors(library)) + repr(vars(detector))
    (kept,) = (path for path in library.home.rglob("*") if path.is_file() and b"hush" in path.read_bytes())
    assert kept.stat().st_mode & 0o077 == 0
    assert b"hush-5" not in kept.read_bytes()
    monkeypatch.delenv("VENDOR_KEY")
    with pytest.raises(InputError, match="VENDOR_KEY"):
        detector.score(probes[:1])


@pytest.mark.parametrize(
    "settings",
    [
        {"url": "ftp://me:hush@127.0.0.1/"},
        {"url": "http://127.0.0.1:hush/"},
        {"url": "hush"},
        {"headers": {"X-Key": "hush\r\nOther: 1"}},
        {"headers": {"Bearer hush": "1"}},
        {"higher_means": None},
        {"higher_means": "fake"},
        {"threshold": float("nan")},
        {"concurrency": 0},
        {"attack_verdict": "fake"},
    ],
)
def test_bad_settings_are_refused_without_repeating_a_secret(connect, library, settings):
    with pytest.raises(InputError) as raised:
        connect(**settings)
    assert "hush" not in str(raised.value)
    assert library.names("detectors") == []


def test_the_command_line_without_the_ml_extra(service, library, cards, tmp_path):
    def run(*arguments):
        code = (
            "import sys; sys.modules.update(dict.fromkeys(['torch', 'timm', 'safetensors', 'onnxruntime']));"
            "from specimen.cli import main; main()"
        )
        return subprocess.run(
            [sys.executable, "-c", code, *map(str, arguments)], capture_output=True, text=True
        )

    broken = probe_of(cards.items[3]).data
    service.answer = lambda request: (400, {}, {}) if request.data == broken else {"score": 0.75}
    run("detector", "add", "v", "--url", service.url, "--higher-means", "bona-fide", "--header", "X-Key: a:b")
    scored = run("score", cards.root, "--detector", "v", "--out", tmp_path / "scores.csv")
    assert scored.returncode == 0
    assert "Scored 31 of 32" in scored.stdout and "400" in scored.stdout.partition("No score for 1 image")[2]
    assert service.requests[0].headers["x-key"] == "a:b"
    rows = list(csv.DictReader((tmp_path / "scores.csv").read_text().splitlines()))
    assert list(rows[0])[:7] == ["file_name", "label", "attack", "score", "detector", "status", "threshold"]
    assert [row["score"] for row in rows] == ["0.25"] * 3 + [""] + ["0.25"] * 28
    trained = run("detector", "train", cards.root, "--name", "t")
    assert trained.returncode == 1
    assert "pip install '.[ml]'" in trained.stderr


def test_answers_behind_a_call_that_hangs_are_counted_and_leaving_hangs_up(service, connect, cards, probes):
    over = threading.Event()
    service.answer = lambda request: (request.data != probes[0].data or over.wait()) and {"score": 0.9}
    detector = connect(concurrency=2, timeout=3600)

    def progress(done, total):
        if done == 3:
            raise SpecimenError("cancelled")

    try:
        for _ in range(2):  # each hanging call that stayed open would keep one of the two turns for an hour
            with pytest.raises(SpecimenError, match="cancelled"):
                list(score_items(detector, cards.items[:4], progress))
        assert detector.score(probes[1:2])[0].score == 0.9
    finally:
        over.set()
