"""What every command has in common."""

import subprocess
import sys

import pytest
from typer.main import get_command

from specimen.cli import build_app


def leaves(command, path=()):
    if not hasattr(command, "commands"):
        yield " ".join(path), command
    for name, child in getattr(command, "commands", {}).items():
        yield from leaves(child, (*path, name))


def test_every_command_takes_json():
    assert not [
        name
        for name, one in leaves(get_command(build_app()))
        if not any("--json" in p.opts for p in one.params)
    ]


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "specimen", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "generate" in done.stdout and not imported & {"numpy", "pydantic", "rich", "torch"}


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        (("generate",), "--out"),
        (("generate", "--out", "out", "--template", "utopia"), "did you mean 'utopia-id'"),
        (("generate", "--out", "out", "--metadata", "missing.csv"), "cannot read"),
        (("audit", "missing"), "does not exist"),
        (("generate", "--out", "out", "--server", "http://127.0.0.1:9", "--workers", 1), "with --server"),
    ],
)
def test_bad_input_ends_with_2_and_writes_nothing(cli, tmp_path, monkeypatch, arguments, told):
    monkeypatch.chdir(tmp_path)
    assert told in cli(*arguments, status=2)["error"] and not list(tmp_path.iterdir())
