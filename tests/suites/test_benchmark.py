"""`benchmark`, from the images to the decision."""

import json
import shutil
import time
from pathlib import Path

import pytest
from typer.testing import CliRunner

import specimen
from specimen.cli import build_app
from specimen.suites import source

QUICK = {"workers": 1, "resamples": 200, "check_images": 0}


def brightness(name="light"):
    return specimen.from_callable(lambda p: p.mean() / 255, name=name, higher_means="attack", threshold=0.9)


def oracle(folder, misses=()):
    """Knows every label, and lets the kinds in `misses` through."""
    known = {i.path.read_bytes(): i.attack for i in specimen.read_dataset(folder).items}
    return lambda image: 0.1 if known[image] in ("none", *misses) else 0.9


def command(*words):
    words = ["benchmark", "--workers", "1", "--resamples", "200", *map(str, words)]
    return CliRunner().invoke(build_app(words), words, catch_exceptions=False)


def test_the_folder_holds_the_result_and_the_images_are_made_once(suite, tmp_path, monkeypatch):
    first = specimen.benchmark(brightness(), tmp_path / "a", suite=suite, **QUICK)
    names = {
        "report.html",
        "result.json",
        "summary.md",
        "junit.xml",
        "scores-light.csv",
        "scores-light.meta.json",
    }
    assert {path.name for path in (tmp_path / "a").iterdir()} == names
    assert json.loads((tmp_path / "a/result.json").read_text())["decision"] == first.decision.model_dump()
    assert (first.suite.images, first.data.bona_fide, first.audit.leaks) == (24, 12, [])
    assert first.suite.fingerprint in (tmp_path / "a/report.html").read_text()
    assert specimen.evaluate(tmp_path / "a/scores-light.csv", resamples=200).auc == first.auc

    monkeypatch.setattr(source, "make_images", None)
    assert specimen.benchmark(brightness(), tmp_path / "a", suite=suite, **QUICK).suite == first.suite
    assert {path.name for path in (tmp_path / "a/previous").iterdir()} == names

    next(Path(first.folder).rglob("*-template.jpg")).write_bytes(b"other")
    with pytest.raises(specimen.SpecimenError, match="the kept images have changed"):
        specimen.benchmark(brightness(), tmp_path / "b", suite=suite, **QUICK)


def test_a_regression_exits_with_1_and_the_vendor_is_asked_anew(suite, vendors, tmp_path):
    suite.write_text(json.dumps({"count": 30, "attacks": {"copy-move": 0.35, "portrait-swap": 0.35}}))
    images = specimen.benchmark(brightness(), tmp_path / "first", suite=suite, **QUICK).folder
    acme = vendors("acme", oracle(images))
    assert command("--detector", "acme", "--suite", suite, "--out", tmp_path / "old").exit_code == 0
    same = command("--detector", "acme", "--baseline", tmp_path / "old", "--out", tmp_path / "same")
    assert (same.exit_code, "acme passes" in same.stdout) == (0, True)

    acme.answer = oracle(images, ["copy-move"])
    done = command("--detector", "acme", "--baseline", tmp_path / "old", "--out", tmp_path / "same", "--json")
    assert done.exit_code == 1
    assert "copy-move" in [change["name"] for change in json.loads(done.stdout)["regressions"]]
    assert "<failure" in (tmp_path / "same/junit.xml").read_text()
    limited = command(
        "--detector", "acme", "--suite", suite, "--out", tmp_path / "l", "--fail-above", "apcer=5%"
    )
    assert limited.exit_code == 1


def test_a_baseline_finds_its_images_after_an_upgrade_or_is_refused(suite, tmp_path, library, monkeypatch):
    asked = {"baseline": tmp_path / "old", **QUICK}
    old = specimen.benchmark(brightness(), tmp_path / "old", suite=suite, seed=918273645546, **QUICK)
    assert not [path for path in (tmp_path / "old").iterdir() if "918273645546" in path.read_text()]
    with pytest.raises(specimen.InputError, match="run on other images"):
        specimen.benchmark(brightness(), tmp_path / "new", suite=suite, seed=1, **asked)

    with monkeypatch.context() as upgraded:
        upgraded.setattr("specimen.batch.pipeline.wear", lambda pixels, *_: pixels[:9].fill(0))
        assert specimen.benchmark(brightness(), tmp_path / "new", **asked).suite == old.suite
        shutil.rmtree(library.home)
        with pytest.raises(specimen.InputError, match="not kept here; to make them again"):
            specimen.benchmark(brightness(), tmp_path / "new", **asked)
        with pytest.raises(specimen.InputError, match="makes other ones"):
            specimen.benchmark(brightness(), tmp_path / "new", suite=suite, seed=918273645546, **asked)
    shutil.rmtree(library.home)
    again = specimen.benchmark(brightness(), tmp_path / "new", suite=suite, seed=918273645546, **asked)
    assert (again.suite.fingerprint, again.gates[0].worse) == (old.suite.fingerprint, 0)


def test_the_calls_are_told_first_and_an_interrupted_run_repeats_none(suite, vendors, tmp_path, caplog):
    acme = vendors("acme", concurrency=3)
    # The second three are under way when the run is interrupted, and for a good while after.
    acme.answer = lambda image: time.sleep(1.5 * (3 <= len(acme.bodies) < 6)) or len(image) % 100 / 100
    asked = {"detector": "acme", "out": tmp_path / "out", "suite": suite, **QUICK}
    assert specimen.benchmark(**asked, dry_run=True).calls == {"acme": 24}
    assert not acme.bodies
    assert not (tmp_path / "out").exists()
    with pytest.raises(specimen.InputError, match="copy-mvoe"):
        specimen.benchmark(**asked, fail_above=["apcer:copy-mvoe=5%"])
    assert not acme.bodies

    def interrupt(*_):
        if len(acme.bodies) >= 3:
            assert "acme will be called up to 24 times" in caplog.text
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        specimen.benchmark(**asked, progress=interrupt)
    left = 24 - len(acme.bodies)
    assert 0 < left < 24
    assert specimen.benchmark(**asked, dry_run=True).calls == {"acme": left}
    assert specimen.benchmark(**asked).runs[0].calls == left
    assert len(acme.bodies) == len(set(acme.bodies)) == 24


def test_a_dead_vendor_withholds_nobody_and_goes_on_later(suite, vendors, tmp_path):
    live, dying = vendors("live"), vendors("dying", concurrency=1)
    dying.answer = lambda _: 0.9 if len(dying.bodies) < 15 else None
    asked = {"detectors": ["dying", "live"], "out": tmp_path / "out", "suite": suite, **QUICK}
    result = specimen.benchmark(**asked, fail_above=["apcer=100%"])
    assert (result.decision.detector, result.ranking.order[-1]) == ("live", "dying")
    assert "http-503" in result.runs[0].stopped
    assert [limit.met for limit in result.limits] == [False, True]
    assert (tmp_path / "out/scores-dying.csv").read_text().count(",ok,") == 15
    with pytest.raises(specimen.InputError, match="scores of dying are incomplete"):
        specimen.benchmark(**asked | {"out": tmp_path / "other"}, baseline=tmp_path / "out")

    dying.answer = live.answer
    assert [run.stopped for run in specimen.benchmark(**asked).runs] == [None, None]
    assert [len(one.bodies) for one in (dying, live)] == [24, 24]


def test_samples_are_counted_among_the_calls_and_leave_no_trace(suite, vendors, tmp_path):
    acme, samples = vendors("acme"), tmp_path / "samples/real"
    samples.mkdir(parents=True)
    for number, image in enumerate(specimen.images(count=4, seed=9)):
        (samples / f"private-{number}.jpg").write_bytes(image.data)
    asked = {"detector": "acme", "out": tmp_path / "out", "suite": suite, "samples": samples.parent}
    asked |= QUICK | {"check_images": 4}
    most = specimen.benchmark(**asked, dry_run=True).calls["acme"]
    result = specimen.benchmark(**asked)
    assert 24 < len(acme.bodies) == result.runs[0].calls <= most
    assert result.detectors[0].fitness.samples.images == 4
    assert not [path for path in (tmp_path / "out").iterdir() if "private-" in path.read_text()]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"suite": "quik"}, "did you mean 'quick'"),
        ({"out": "."}, "holds other files"),
        ({"baseline": "."}, "holds no finished benchmark"),
        ({"baseline": "out"}, "folders of their own"),
        ({"detectors": [brightness(), brightness()]}, "the same name"),
        ({"scenes": "desks"}, "without the mobile view"),
        ({"higher_means": "attack"}, "not a known key"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(keys, message, suite, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(specimen.InputError, match=message):
        specimen.benchmark(**{"detectors": [brightness()], "out": "out", "suite": suite} | keys)
    assert not (tmp_path / "out").exists()
