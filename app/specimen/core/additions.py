"""The outcome of adding a folder of pictures to the library."""

from collections.abc import Sequence
from dataclasses import dataclass, field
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
    remarks: list[str] = field(default_factory=list)
    to_review: list[str] = field(default_factory=list)
    """Portraits that keep their background, or scene photos that seem to show a face."""
    sheets: list[str] = field(default_factory=list)
    """Pictures of all that was added."""


def nothing_usable(folder: Path, skipped: Sequence[Skipped]) -> InputError:
    problems = [Problem(skip.reason, column=skip.file) for skip in skipped]
    return InputError(f"no picture in {folder} can be used, so nothing was added", problems)


def listed(files: Sequence[str], most: int = 12) -> str:
    return ", ".join(files[:most]) + (f" and {len(files) - most} more" if len(files) > most else "")
