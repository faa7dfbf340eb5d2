import hashlib
import json
import os
import signal
import subprocess
import sys
import time

import cv2
import numpy as np
import pytest

import specimen

REQUEST = {"count": 40, "seed": 3, "attacks": {"crop-replace": 0.5}, "splits": {"train": 3, "test": 1}}


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {
        path.relative_to(folder).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest() for path in files
    }


def test_workers_and_interfaces_give_the_same_bytes(tmp_path, cli):
    specimen.generate(tmp_path / "a", REQUEST, workers=1)
    (tmp_path / "request.json").write_text(json.dumps(REQUEST))
    cli("generate", "--request", tmp_path / "request.json", "--out", tmp_path / "b", "--workers", 3)
    files = contents(tmp_path / "a")
    assert files == contents(tmp_path / "b")
    assert {hashlib.sha256(image.data).hexdigest() for image in specimen.images(REQUEST)} < set(
        files.values()
    )


def test_the_manifest_makes_the_batch_again_and_vouches_for_every_file(tmp_path):
    manifest = specimen.generate(tmp_path / "a", REQUEST, workers=1).manifest
    specimen.generate(tmp_path / "b", manifest["request"], workers=1)
    files = contents(tmp_path / "a")
    assert files == contents(tmp_path / "b")
    listed = dict(line.split()[::-1] for line in (tmp_path / "a/checksums.sha256").read_text().splitlines())
    assert listed | manifest["checksums"] == {name: files[name] for name in files if name != "manifest.json"}
    assert manifest["request"]["reference_date"] == "2027-01-01"


def test_every_locale_gives_the_same_people_in_another_process():
    code = """
from specimen.people import names
METHODS = "first_name_female last_name_male city street_address postcode job company".split()
for locale in names.locales():
    print([names.fake(locale, method, seed) for method in METHODS for seed in range(3)])
"""
    environments = [os.environ | {"PYTHONHASHSEED": seed, "PYTHONUTF8": "1"} for seed in "12"]
    first, second = (subprocess.check_output([sys.executable, "-c", code], env=env) for env in environments)
    assert first == second


def test_the_hash_seed_and_the_clock_change_no_byte(tmp_path, cli, program):
    arguments = ["generate", "--count", 4, "--view", "scan", "--view", "mobile", "--set", "scan.dpi=100"]
    arguments += ["--attack", "crafted-template+print=0.5", "--metadata", tmp_path / "a.json", "--workers", 1]
    (tmp_path / "a.json").write_text('{"locale": {"choice": ["et_EE", "uk_UA"]}}')
    cli(*arguments, "--out", tmp_path / "a", PYTHONHASHSEED="1")
    later = [program("faketime"), "+400 days", sys.executable, "-m", "specimen", *map(str, arguments)]
    subprocess.run([*later, "--out", tmp_path / "b"], check=True, env=os.environ | {"PYTHONHASHSEED": "2"})
    assert contents(tmp_path / "a") == contents(tmp_path / "b")


@pytest.mark.slow
def test_a_killed_run_goes_on_where_it_stopped(tmp_path, cli):
    arguments = ["generate", "--count", "300", "--workers", "1", "--out"]
    run = subprocess.Popen([sys.executable, "-m", "specimen", *arguments, tmp_path / "a"])
    while len(list(tmp_path.glob("a/test/*/*.jpg"))) < 50 and run.poll() is None:
        time.sleep(0.005)
    run.send_signal(signal.SIGKILL)
    assert run.wait() == -signal.SIGKILL
    kept, damaged = (
        tmp_path / "a/test/0000/000000-front-template.jpg",
        tmp_path / "a/test/0000/000020-front-template.jpg",
    )
    written = kept.stat().st_mtime_ns
    damaged.write_bytes(b"")
    cli(*arguments, tmp_path / "a")
    cli(*arguments, tmp_path / "b")
    assert contents(tmp_path / "a") == contents(tmp_path / "b")
    assert kept.stat().st_mtime_ns == written


def test_a_second_ctrl_c_ends_a_run_too(tmp_path):
    arguments = ["generate", "--count", "9000", "--view", "mobile", "--workers", "2", "--out", tmp_path]
    run = subprocess.Popen(
        [sys.executable, "-m", "specimen", *arguments],
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
    )
    try:
        while not any(tmp_path.glob("test/*/*.jpg")) and run.poll() is None:
            time.sleep(0.05)
        for _ in range(2):
            os.killpg(run.pid, signal.SIGINT)
            time.sleep(0.05)
        assert run.wait(30) in (1, 130, -signal.SIGINT)
    finally:
        run.kill()
    assert not (tmp_path / "manifest.json").exists()


def test_a_folder_that_holds_something_else_is_left_alone(tmp_path):
    specimen.generate(tmp_path / "batch", count=2)
    (tmp_path / "other").mkdir()
    (tmp_path / "other/manifest.json").write_text("[]")
    before = contents(tmp_path)
    with pytest.raises(specimen.InputError, match="holds a batch with other seed"):
        specimen.generate(tmp_path / "batch", count=2, seed=1)
    with pytest.raises(specimen.InputError, match="holds other files"):
        specimen.generate(tmp_path / "other", count=2)
    specimen.generate(tmp_path / "batch", count=2)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("masks", [False, True])
def test_a_batch_loads_as_an_imagefolder(tmp_path, masks):
    datasets = pytest.importorskip("datasets")
    specimen.generate(tmp_path / "a", REQUEST, count=8, masks=masks, sides=["front", "back"], workers=1)
    loaded = datasets.load_dataset(
        "imagefolder", data_dir=str(tmp_path / "a"), cache_dir=str(tmp_path / "cache")
    )
    assert {name: len(split) for name, split in loaded.items()} == {"train": 12, "test": 4}
    row = loaded["test"][0]
    assert row["image"].size == (1012, 638)
    assert row["label"] in ("bona_fide", "attack")
    assert not masks or row["mask"].size == row["tamper_mask"].size == (1012, 638)


def test_masks_give_each_field_its_class_inside_its_box(tmp_path):
    batch = specimen.generate(tmp_path / "a", count=2, masks=True, views=["template", "mobile"], workers=1)
    for split, row in batch.rows():
        mask = cv2.imread(str(batch.folder / split / row["mask_file_name"]), cv2.IMREAD_UNCHANGED)
        described = json.loads((batch.folder / split / row["annotation"]).read_text("utf-8"))
        assert mask.shape == (described["height"], described["width"])
        for name, field in described["fields"].items():
            x, y, width, height = field["bbox"]
            own = mask == batch.manifest["mask_classes"][name]
            assert own.sum() == own[y : y + height, x : x + width].sum()
            assert np.any(own) or not field["visible"]
