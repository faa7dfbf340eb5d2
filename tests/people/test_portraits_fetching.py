import json
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pycountry
import pytest
from PIL import Image

from specimen.core import segmenter
from specimen.core.errors import SpecimenError
from specimen.people.portraits import Portrait, download, open_portraits
from specimen.people.portraits.illustrated import Illustrated
from specimen.people.portraits.index import read_index
from specimen.people.portraits.regions import REGIONS, region_of


@pytest.fixture(autouse=True)
def _no_model(monkeypatch):
    monkeypatch.setattr(segmenter, "find_spec", lambda _: None)


@contextmanager
def served(folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@pytest.fixture
def publisher(tmp_path, monkeypatch):
    """A set of two faces in Faker's layout."""
    monkeypatch.setattr(download, "FACES_OF_EACH_SEX", 1)
    for sex, who in (("female", "22-year-old woman from Peru"), ("male", "61-year-old man from Viet Nam")):
        for part in ("512", "metadata"):
            (tmp_path / "set" / sex / part).mkdir(parents=True)
        face = Illustrated().image(f"{sex[0]}-30-light-brown-0000000001", (280, 360))
        Image.fromarray(face[..., :3]).save(tmp_path / "set" / sex / "512/0.jpg")
        (tmp_path / "set" / sex / "metadata/0.json").write_text(json.dumps({"prompt": f"a photo of a {who}"}))
    return tmp_path / "set"


def test_sex_age_and_region_come_from_the_prompts(publisher, library):
    with served(publisher) as url:
        download.fetch_faker(library, url=url)
    assert list(open_portraits("faker", library).portraits.values()) == [
        Portrait("female-0", "F", 22, "latin-america-caribbean", None),
        Portrait("male-0", "M", 61, "southeast-asia", None),
    ]


@pytest.mark.parametrize(
    ("file", "content", "reason"),
    [
        ("male/512/0.jpg", None, "answered 404"),
        ("male/512/0.jpg", b"<html>", "not a JPEG"),
        ("male/metadata/0.json", b"{}", "no prompt"),
        ("male/metadata/0.json", b" " * 70_000, "larger than"),
    ],
    ids=["missing", "page", "no prompt", "large"],
)
def test_a_failed_download_says_what_it_wanted_and_stores_nothing(publisher, library, file, content, reason):
    (publisher / file).unlink()
    if content:
        (publisher / file).write_bytes(content)
    with served(publisher) as url, pytest.raises(SpecimenError, match=f"{url}/{file} .*{reason}"):
        download.fetch_faker(library, url=url)
    assert library.names("portraits") == [] and not any((library.home / "staging").iterdir())


def test_the_publishers_own_files(outside_data, library, monkeypatch):
    folder = outside_data / "faker-portraits"
    entries = read_index(folder)
    assert len(entries) == 200 and {entry.portrait.group for entry in entries} == REGIONS.keys()
    monkeypatch.setattr(download, "FACES_OF_EACH_SEX", 5)
    with served(folder) as url:
        assert download.fetch_faker(library, url=url).added == 10


def test_every_country_has_a_region():
    assert [country.name for country in pycountry.countries if not region_of(country.name)] == []
