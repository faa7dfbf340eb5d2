"""The outcome of adding a folder of pictures to the library."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from specimen.core.errors import InputError, Problem


@dataclass(frozen=True)
class Skipped:
    file: str
    reason: str

    @classmethod
    def because(cls, file: str, error: InputError) -> "Skipped":
        return cls(file, error.message.removeprefix(f"{PurePosixPath(file).name} "))


@dataclass(frozen=True)
class Added:
    name: str
    version: str
    added: int
    skipped: list[Skipped]


def nothing_usable(folder: Path, skipped: Sequence[Skipped]) -> InputError:
    problems = [Problem(skip.reason, column=skip.file) for skip in skipped]
    return InputError(f"no picture in {folder} can be used, so nothing was added", problems)
