"""Assets: immutable folders, each named by the hash of its content and kept for an owner."""

import hashlib
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from specimen.core.errors import InputError, hint
from specimen.core.files import write_whole
from specimen.core.settings import Settings

Kind = Literal["templates", "fonts", "portraits", "scenes", "textures", "detectors", "datasets", "profiles"]
LOCAL_OWNER = "local"
NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")
_VERSION = re.compile(r"[0-9a-f]{16}")


def bundled(kind: Literal["templates", "fonts"]) -> Path:
    """A wheel holds the bundled data inside the package; a checkout holds it at its root."""
    package = Path(__file__).parents[1]
    return package / "bundled" / kind if (package / "bundled").is_dir() else package.parents[1] / kind


def content_hash(folder: Path) -> str:
    digest = hashlib.sha256()
    names = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    for name in names:
        with (folder / name).open("rb") as file:
            digest.update(name.encode() + b"\0" + hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:16]


def check_name(name: str) -> str:
    if not NAME.fullmatch(name):
        raise InputError(f"'{name[:80]}' is not a name: use up to 64 small letters, digits, '-' and '_'")
    return name


@dataclass(frozen=True)
class Asset:
    name: str
    version: str
    folder: Path

    @property
    def reference(self) -> str:
        return f"{self.name}@{self.version}"


@dataclass(frozen=True)
class Library:
    """One owner's assets, in `library/<owner>/<kind>/<name>/<version>` under the home folder."""

    home: Path = field(default_factory=lambda: Settings().home)
    owner: str = LOCAL_OWNER

    @contextmanager
    def staging(self) -> Iterator[Path]:
        """An empty folder to build an asset in, for `add`; it is removed if the work fails."""
        parent = self.home / "staging"
        parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=parent) as scratch:
            folder = Path(scratch, "asset")
            folder.mkdir()
            yield folder

    def add(self, kind: Kind, name: str, staged: Path, *, current: bool = True) -> Asset:
        """Moves a staged folder in. Older versions stay; the bare name means the `current` one."""
        version = content_hash(staged)
        target = self._folder(kind) / check_name(name) / version
        target.parent.mkdir(parents=True, exist_ok=True)
        if not target.exists():
            staged.rename(target)
        if current:
            write_whole(target.parent / "current", version.encode())
        return Asset(name, version, target)

    def find(self, kind: Kind, reference: str, built_in: tuple[str, ...] = ()) -> Asset:
        """The asset `name` or `name@version`. `built_in` names are only offered in the error."""
        name, _, version = reference.partition("@")
        if NAME.fullmatch(name):
            folder = self._folder(kind) / name
            if not version and (folder / "current").is_file():
                version = (folder / "current").read_text()
            if _VERSION.fullmatch(version) and (folder / version).is_dir():
                return Asset(name, version, folder / version)
        known = [*built_in, *self.names(kind)]
        raise InputError(f"'{reference[:100]}' is not among the {kind}; {hint(reference, known)}")

    def names(self, kind: Kind) -> list[str]:
        return sorted(path.parent.name for path in self._folder(kind).glob("*/current"))

    def _folder(self, kind: Kind) -> Path:
        return self.home / "library" / self.owner / kind
