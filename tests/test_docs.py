"""The docs' commands run, their links lead somewhere, and generated pages are current."""

import importlib
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from specimen.plan.reference import reference_page

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]
GUIDES = [ROOT / "docs/tutorial.md", *sorted(ROOT.glob("docs/guides/*.md"))]
SLOW = ("own-document", "fairness", "vendors", "tutorial")
SHOWS = {
    "tutorial": "Not good enough",
    "vendors": "best first",
    "fairness": "Too little data: the portraits are illustrations",
    "ci": "ours fails: it is worse than the baseline on print",
    "own-document": "20 images of 20 documents",
    "recovery": "PT Serif",
}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize(
    "guide",
    [pytest.param(path, id=path.stem, marks=[pytest.mark.slow] * (path.stem in SLOW)) for path in GUIDES],
)
def test_a_guide_runs(guide, program, library, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    command = [program("bash"), "-e", "-o", "pipefail", "-c", "\n".join(blocks(guide, "sh"))]
    done = subprocess.run(command, cwd=tmp_path, env=os.environ | path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert SHOWS[guide.stem] in done.stdout


@pytest.mark.parametrize("example", blocks(ROOT / "docs/python.md", "python"), ids=lambda text: text[:20])
def test_a_python_example_runs_where_processes_are_spawned(example, library, tmp_path):
    """As on macOS and Windows, where a new process first runs its parent's script."""
    if "torch" in example:
        pytest.importorskip("torch")
    spawning = "import multiprocessing, specimen\nmultiprocessing.set_start_method('spawn', force=True)\n"
    (tmp_path / "example.py").write_text(spawning + example, "utf-8")
    subprocess.run([sys.executable, "example.py"], cwd=tmp_path, check=True)
    assert "report.html" not in example or (tmp_path / "report.html").is_file()


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.stem)
def test_links(page):
    for target, _, anchor in (
        link.partition("#") for link in re.findall(r"\]\(([^)]+)\)", page.read_text("utf-8"))
    ):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            titles = re.findall(r"(?m)^#+ (.*)", file.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]


def test_the_parameter_reference_is_current():
    assert (ROOT / "docs/parameters.md").read_text("utf-8").strip() == reference_page().strip(), (
        "run make docs"
    )


@pytest.mark.parametrize("path", sorted(ROOT.glob("benchmarks/[a-z]*.py")), ids=lambda path: path.stem)
def test_a_benchmark_behind_the_results_still_imports(path):
    if re.search(r"(?m)^import (torch|timm)|nets\.", path.read_text("utf-8")):
        pytest.importorskip("torch")
    assert importlib.import_module(f"benchmarks.{path.stem}").__doc__
