"""A wheel, and an install from a git URL, work outside the checkout and without torch."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.slow
def test_a_wheel_and_a_git_url(program, tmp_path):
    source, uv = tmp_path / "source", (sys.executable, "-m", "uv", "--quiet")
    for name in ("app", "fonts", "templates"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    git = (program("git"), "-C", source, "-c", "user.name=Test", "-c", "user.email=test@example.org")
    for arguments in (("init",), ("add", "."), ("commit", "--message", "All")):
        run(*git, *arguments)
    run(*uv, "build", "--wheel", "--out-dir", tmp_path / "dist", source)
    run(*uv, "venv", "--python", sys.executable, tmp_path / "venv")
    programs = tmp_path / "venv" / ("Scripts" if os.name == "nt" else "bin")
    for way, target in (
        ("wheel", next((tmp_path / "dist").glob("*.whl"))),
        ("git", f"git+{source.as_uri()}"),
    ):
        run(*uv, "pip", "install", "--python", programs / "python", "--reinstall-package", "specimen", target)
        told = run(
            programs / "specimen",
            "generate",
            "--out",
            way,
            "--count",
            "2",
            "--view",
            "mobile",
            "--json",
            cwd=tmp_path,
        )
        assert json.loads(told)["images"] == 2
    (package,) = (tmp_path / "venv").glob("**/site-packages/specimen")
    assert (package / "web/static/index.html").is_file() and not (package.parent / "torch").exists()
    run(programs / "python", "-c", "import specimen.api.server", cwd=tmp_path)
