import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import pytest
from hypothesis import settings

from specimen.core.library import Library

settings.register_profile("specimen", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("specimen")
cv2.setNumThreads(1)
# For pytest's workers and all that they start: there is one for each core already.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ["SPECIMEN_DEVICE"] = "cpu"  # only there do runs repeat to the bit; see the `gpu` fixture

ROOT = Path(__file__).parents[1]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A file's tests stay in one process, and so do all that share a service. The service's go first."""
    for item in items:
        shares = item.path.parent.name == "service" and item.path.stem not in ("test_web", "test_cluster")
        item.add_marker(pytest.mark.xdist_group("service" if shares else item.nodeid.partition(".py")[0]))
    items.sort(key=lambda item: item.path.parent.name != "service")


@pytest.fixture(autouse=True, scope="session")
def _never_the_users_home(tmp_path_factory):
    os.environ["SPECIMEN_HOME"] = str(tmp_path_factory.mktemp("home"))


@pytest.fixture
def library(tmp_path, monkeypatch):
    """An empty library, which the command line and the Python API use too."""
    monkeypatch.setenv("SPECIMEN_HOME", str(tmp_path / "home"))
    return Library()


@pytest.fixture
def gpu(monkeypatch):
    """Puts the test on a real GPU, or skips it."""
    torch = pytest.importorskip("torch")
    if not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    monkeypatch.setenv("SPECIMEN_DEVICE", "cuda")
    return torch.cuda


@pytest.fixture(scope="session")
def outside_data():
    """Public data sets that may not be part of this project: see CONTRIBUTING.md."""
    folder = Path(os.environ.get("SPECIMEN_TEST_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the outside data sets are absent; SPECIMEN_TEST_DATA names their folder")
    return folder


@pytest.fixture(scope="session")
def program():
    """Gives a program's path. One that is missing skips the test, but fails it in CI."""

    def find(name):
        if not (path := shutil.which(name)):
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs the program {name}")
        return path

    return find


@pytest.fixture(scope="session")
def tesseract(program):
    return program("tesseract")


@pytest.fixture(scope="session")
def cli():
    """Runs a command with --json in a process of its own, checks its exit status, and gives its object."""

    def run(*arguments, status=0, **environment):
        command = [sys.executable, "-m", "specimen", *map(str, arguments), "--json"]
        done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
        assert done.returncode == status, done.stderr
        return json.loads(done.stdout)

    return run
