import tarfile
from pathlib import Path

import pytest


@pytest.fixture
def old(tmp_path, monkeypatch):
    """What release 0.1.0 wrote, as the current folder, with its home in use. See make_archive.py."""
    with tarfile.open(Path(__file__).with_name("0.1.0.tar.xz")) as archive:
        archive.extractall(folder := tmp_path / "old", filter="data")
    monkeypatch.setenv("SPECIMEN_HOME", str(folder / "home"))
    monkeypatch.chdir(folder)
    return folder
