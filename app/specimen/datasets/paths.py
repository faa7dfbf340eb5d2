"""Finds the files that data names, and never one outside its folder."""

import os
import posixpath
import unicodedata
from pathlib import Path

from specimen.core.errors import InputError, Problem
from specimen.core.images import IMAGE_SUFFIXES

OUTSIDE = "leads outside the folder; copy the file into it"
_CLUTTER = ("__MACOSX", "@eaDir")


class Folder:
    """Each directory is listed once, which is far quicker than asking about each file."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._real = root.resolve()
        self.linked: list[str] = []
        """The links to directories that `files` passed."""
        self._listings: dict[str, dict[str, bool] | None] = {}

    def locate(self, name: str) -> str:
        """The file's POSIX path from the root. Raises FileNotFoundError, or ValueError if it is outside."""
        name = name.replace("\\", "/")
        if name.startswith("/") or name[1:3] == ":/":
            bases = (base.as_posix().rstrip("/") + "/" for base in (self.root.absolute(), self._real))
            if (base := next(filter(name.startswith, bases), None)) is None:
                raise ValueError("is an absolute path outside the folder; give the path from the folder")
            name = name.removeprefix(base)
        name = posixpath.normpath(name)
        if name.partition("/")[0] == ".." or "\0" in name:
            raise ValueError(OUTSIDE)
        # macOS and most editors compose accents differently.
        for form in (name, *(() if name.isascii() else _spellings(name))):
            directory, _, base = form.rpartition("/")
            listing = self._listing(directory)
            if listing is None or listing.get(base) is False:
                raise ValueError(OUTSIDE)
            if base in listing:
                return form
        raise FileNotFoundError(name)

    def find(self, name: str) -> Path | None:
        """A file that need not be there."""
        try:
            return self.root / self.locate(name)
        except FileNotFoundError:
            return None
        except ValueError as error:
            raise InputError(f"{name} in {self.root} {error}") from None

    def files(self) -> list[str]:
        """Every file that is not hidden, sorted, and unchecked. Links to directories are not followed."""
        found: list[str] = []
        for directory, children, names in os.walk(self.root):
            children[:] = [child for child in children if child[0] != "." and child not in _CLUTTER]
            prefix = f"{Path(directory).relative_to(self.root).as_posix()}/".removeprefix("./")
            self.linked += (prefix + child for child in children if Path(directory, child).is_symlink())
            found += (prefix + name for name in names if not name.startswith((".", "~$")))
        return sorted(found)

    def check(self, names: list[str]) -> None:
        problems = []
        for name in names:
            try:
                self.locate(name)
            except FileNotFoundError:
                problems.append(Problem("is a broken link, or not a plain file", column=name))
            except ValueError as error:
                problems.append(Problem(str(error), column=name))
        if problems:
            raise InputError(f"{self.root} has images that cannot be used", problems)

    def _listing(self, directory: str) -> dict[str, bool] | None:
        """Each file's name, and whether it is really inside; None if the directory is not."""
        if directory not in self._listings:
            self._listings[directory] = self._list(self.root / directory)
        return self._listings[directory]

    def _list(self, directory: Path) -> dict[str, bool] | None:
        if not self._holds(directory):
            return None
        try:
            with os.scandir(directory) as entries:
                return {
                    entry.name: not entry.is_symlink() or self._holds(Path(entry.path))
                    for entry in entries
                    if (Path(entry).is_file() if entry.is_symlink() else entry.is_file())
                }
        except OSError:
            return {}

    def _holds(self, path: Path) -> bool:
        return Path(os.path.realpath(path)).is_relative_to(self._real)


def suffix(name: str) -> str:
    return posixpath.splitext(name)[1].lower()


def stem(name: str) -> str:
    return posixpath.splitext(posixpath.basename(name))[0]


def is_image(name: str) -> bool:
    return suffix(name) in IMAGE_SUFFIXES


def folded(name: str) -> str:
    """Windows and macOS tell names apart neither by case nor by how an accent is encoded."""
    return unicodedata.normalize("NFKC", name).casefold()


def _spellings(name: str) -> tuple[str, str]:
    return unicodedata.normalize("NFC", name), unicodedata.normalize("NFD", name)
