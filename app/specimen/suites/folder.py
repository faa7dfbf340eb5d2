"""A benchmark's folder. Until every detector has finished, `.work` in it holds their answers."""

import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from specimen.core.errors import InputError
from specimen.core.files import read_limited
from specimen.core.permissions import FOLDER
from specimen.suites.results import Run, SuiteUsed

REPORT, RESULT, MARKDOWN, JUNIT = "report.html", "result.json", "summary.md", "junit.xml"
PREVIOUS = "previous"
_MAX_RESULT_BYTES = 256 * 2**20


class Earlier(BaseModel):
    """All that is read back of a result, so that one from any version can be a baseline."""

    suite: SuiteUsed
    runs: list[Run]


@dataclass(frozen=True)
class BenchmarkFolder:
    path: Path

    @property
    def work(self) -> Path:
        return self.path / ".work"

    def files(self) -> list[Path]:
        """Of a result, whose own file comes last."""
        named = [
            *sorted(self.path.glob("scores-*")),
            *(self.path / n for n in (REPORT, MARKDOWN, JUNIT, RESULT)),
        ]
        return [path for path in named if path.is_file()]

    def earlier(self) -> Earlier:
        if (self.path / RESULT).is_file():
            with suppress(ValidationError):
                return Earlier.model_validate_json(read_limited(self.path / RESULT, _MAX_RESULT_BYTES))
        raise InputError(
            f"{self.path} holds no finished benchmark; name the --out folder of an earlier one. "
            "Scores files are compared by `specimen evaluate --baseline`"
        )

    def check_free(self) -> None:
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path} is a file; name a new or empty folder")
        if any(self.path.glob("[!.]*")) and not (self.work / "benchmark").is_file():
            try:
                self.earlier()
            except InputError:
                raise InputError(f"{self.path} holds other files; name a new or empty folder") from None

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """A finished result moves into `previous`, since it may have been paid for."""
        self.check_free()
        self.path.mkdir(parents=True, exist_ok=True)
        self.work.mkdir(FOLDER, exist_ok=True)
        try:
            lock = FileLock(self.work / "lock").acquire(timeout=1)
        except Timeout as error:
            raise InputError(f"another benchmark is writing to {self.path}") from error
        with lock:
            if not (self.work / "benchmark").exists() and (finished := self.files()):
                (previous := self.path / PREVIOUS).mkdir(exist_ok=True)
                for path in BenchmarkFolder(previous).files():
                    path.unlink()
                for path in finished:
                    path.rename(previous / path.name)
            (self.work / "benchmark").touch()
            for path in self.files():
                path.unlink()
            yield

    def close(self) -> None:
        """A vendor changes behind the same address, so a finished run's answers are never used again."""
        shutil.rmtree(self.work, ignore_errors=True)


def check_apart(out: Path, baseline: Path | None) -> None:
    if baseline and baseline.resolve() in (out.resolve(), out.resolve() / PREVIOUS):
        raise InputError("the baseline and the new result need folders of their own; choose another --out")


def names_of(references: Sequence[str]) -> dict[str, str]:
    """Each detector's name in the result, and its scores file. Two of one name keep their versions."""
    bare = [reference.rpartition("@")[0] or reference for reference in references]
    names = [name if bare.count(name) == 1 else own for name, own in zip(bare, references, strict=True)]
    files = {name: f"scores-{re.sub('[^A-Za-z0-9_-]', '-', name)[:100] or '-'}.csv" for name in names}
    if len({file.lower() for file in files.values()}) < len(references):
        raise InputError("two of the detectors have the same name; name each once")
    return files
