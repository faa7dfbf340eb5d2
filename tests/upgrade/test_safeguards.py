"""What 0.1.0 stored gets today's safeguards, and keeps its names."""

import shutil
import stat
import tomllib

import pytest
from benchmarks.ocr import read_lines, rectified

import specimen
from specimen.core.images import read_rgb
from specimen.core.library import Library
from specimen.jobs.startup import opened
from specimen.store.store import open_store
from specimen.template.catalogue import add_template, open_template
from specimen.template.legend import short_box


@pytest.fixture
def stored(old):
    """The old template's folder, and its sieve."""
    (folder,) = old.glob("home/library/local/templates/imported/*/")
    return folder, tomllib.loads((folder / "template.toml").read_text())["imported"]["sieve"].encode()


def holders(folder, sieve):
    return [path for path in folder.rglob("*") if path.is_file() and sieve in path.read_bytes()]


def test_any_use_of_a_home_erases_every_sieve_in_it(old, stored, tesseract):
    folder, sieve = stored
    shutil.copytree(folder, old / "home/library/someone/templates/older/0123456789abcdef")
    before = tomllib.loads((folder / "template.toml").read_text())
    next(specimen.images(count=1))
    assert not holders(old, sieve)
    after = tomllib.loads((folder / "template.toml").read_text())
    assert after | {"imported": None} == before | {"imported": None}
    assert after["imported"]["shapes"]["surname"]["length"] == [1, 15]

    template = open_template(f"imported@{folder.name}", Library())
    boxes = template.legend_box("front"), short_box(template.size, template.spec.fields["portrait"].box)
    long, short = read_lines([rectified(read_rgb(folder / "front.png"), box.quad) for box in boxes])
    assert "NOT A VALID DOCUMENT" in long and short.strip() == "SYNTHETIC SPECIMEN"


def test_a_copy_of_an_old_template_is_stored_without_its_sieve(stored, tmp_path):
    folder, sieve = stored
    assert add_template(folder, Library(tmp_path / "other")).spec.imported.samples == 2
    assert not holders(tmp_path / "other", sieve)


def test_the_service_erases_the_sieves_in_its_store_and_its_cache(stored, tmp_path, monkeypatch):
    folder, sieve = stored
    monkeypatch.setenv("SPECIMEN_HOME", str(tmp_path / "service/home"))
    monkeypatch.setenv("SPECIMEN_STORE", str(tmp_path / "service/store"))
    with open_store() as store, store.scratch.folder() as scratch:
        store.library("ann").add("templates", "imported", shutil.copytree(folder, scratch / "copy"))
    assert len(holders(tmp_path / "service", sieve)) == 2
    with opened() as (store, _):
        assert not holders(tmp_path / "service", sieve)
        shutil.rmtree(tmp_path / "service/home/cache")
        assert open_template(f"imported@{folder.name}", store.library("ann")).spec.imported.samples == 2
    assert len(list(tmp_path.glob("service/store/assets/ann/templates/*"))) == 1


def test_the_service_closes_old_private_files_to_other_users(old):
    (sample := old / "home/library/local/datasets/cards/0123456789abcdef/0.jpg").parent.mkdir(parents=True)
    sample.touch(0o644)
    with opened():
        for path in (sample, *old.glob("home/catalogue.sqlite*"), *old.glob("home/jobs/**/*.zip")):
            assert stat.S_IMODE(path.stat().st_mode) == 0o600, path
