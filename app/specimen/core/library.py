"""Assets: immutable folders, each named by the hash of its content and kept for an owner."""

import hashlib
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Literal

from specimen.core.errors import InputError, hint
from specimen.core.files import write_whole
from specimen.core.permissions import make_private, write_private
from specimen.core.settings import Settings

Kind = Literal[
    "templates", "fonts", "portraits", "scenes", "textures", "detectors", "datasets", "profiles",
    "generators", "suites",
]  # fmt: skip
LOCAL_OWNER = "local"
"""The command line's user, who is also the service's operator."""
SHARED: tuple[Kind, ...] = ("fonts", "portraits", "scenes", "textures", "detectors")
"""Every owner may use the operator's assets of these kinds."""
PRIVATE: tuple[Kind, ...] = ("datasets", "generators")
"""These kinds may show or reproduce samples, so no other user of the machine can read their files."""
BASELINE = "baseline"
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


@cache
def baseline() -> Asset:
    """The bundled detector. Every library has it, unless one of its own bears the name."""
    folder = Path(__file__).parents[1] / "detectors" / BASELINE
    return Asset(BASELINE, content_hash(folder), folder)


@dataclass(frozen=True)
class Library:
    """One owner's assets, in `library/<owner>/<kind>/<name>/<version>` under the home folder."""

    home: Path = field(default_factory=lambda: Settings().home)
    owner: str = LOCAL_OWNER
    scratch: Path | None = None
    """Where assets are built, on the home folder's file system."""

    @contextmanager
    def staging(self) -> Iterator[Path]:
        """An empty folder to build an asset in, for `add`; it is removed if the work fails."""
        parent = self.scratch or self.home / "staging"
        parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=parent) as scratch:
            folder = Path(scratch, "asset")
            folder.mkdir()
            yield folder

    def add(
        self, kind: Kind, name: str, staged: Path, *, current: bool = True, secret: bytes | None = None
    ) -> Asset:
        """Moves a staged folder in. Older versions stay; the bare name means the `current` one.

        A `secret` is kept apart from the folder, and has no part in the version.
        """
        version = content_hash(staged)
        asset = Asset(check_name(name), version, self._folder(self.owner, kind) / name / version)
        if kind in PRIVATE:
            make_private(staged)
        self._keep(kind, asset, staged, current, secret)
        return asset

    def find(self, kind: Kind, reference: str, built_in: tuple[str, ...] = ()) -> Asset:
        """The asset `name` or `name@version`. `built_in` names are only offered in the error."""
        name, _, version = reference.partition("@")
        for owner in self._owners(kind) if NAME.fullmatch(name) else ():
            wanted = version or self._current(owner, kind).get(name, "")
            asset = Asset(name, wanted, self._folder(owner, kind) / name / wanted)
            if _VERSION.fullmatch(wanted) and self._holds(owner, kind, asset):
                return asset
        if kind == "detectors":
            if name == BASELINE and version in ("", baseline().version):
                return baseline()
            built_in = (BASELINE,)
        known = [*built_in, *self.names(kind)]
        raise InputError(f"'{reference[:100]}' is not among the {kind}; {hint(reference, known)}")

    def names(self, kind: Kind) -> list[str]:
        return list(self.versions(kind))

    def versions(self, kind: Kind) -> dict[str, str]:
        """The current version of each name."""
        found = [self._current(owner, kind) for owner in reversed(self._owners(kind))]
        return dict(sorted({name: version for part in found for name, version in part.items()}.items()))

    def history(self, kind: Kind) -> list[str]:
        """The reference of every version that this owner has, current or not."""
        folders = self._folder(self.owner, kind).glob("*/*/")
        return sorted(f"{one.parent.name}@{one.name}" for one in folders if _VERSION.fullmatch(one.name))

    def owns(self, kind: Kind, name: str) -> bool:
        return name in self._current(self.owner, kind)

    def secret(self, asset: Asset) -> bytes | None:
        path = asset.folder.with_suffix(".secret")
        return path.read_bytes() if path.is_file() else None

    def remove(self, kind: Kind, name: str) -> None:
        """Every version of this owner's."""
        folder = self._folder(self.owner, kind) / check_name(name)
        if folder.is_dir():
            (folder / "current").unlink(missing_ok=True)
            shutil.rmtree(folder)

    def remove_version(self, kind: Kind, asset: Asset) -> None:
        """If the bare name meant this one, it then means one of those that are left."""
        named = (reference.partition("@") for reference in self.history(kind))
        if others := [
            version for name, _, version in named if name == asset.name and version != asset.version
        ]:
            was_current = self._current(self.owner, kind).get(asset.name) == asset.version
            self._drop(kind, asset, others[-1] if was_current else None)
        else:
            self.remove(kind, asset.name)

    def _drop(self, kind: Kind, asset: Asset, successor: str | None) -> None:  # noqa: ARG002
        if successor:
            write_whole(asset.folder.parent / "current", successor.encode())
        asset.folder.with_suffix(".secret").unlink(missing_ok=True)
        shutil.rmtree(asset.folder)

    def _owners(self, kind: Kind) -> list[str]:
        return list(dict.fromkeys([self.owner, LOCAL_OWNER] if kind in SHARED else [self.owner]))

    def _folder(self, owner: str, kind: Kind) -> Path:
        return self.home / "library" / owner / kind

    def _current(self, owner: str, kind: Kind) -> dict[str, str]:
        return {path.parent.name: path.read_text() for path in self._folder(owner, kind).glob("*/current")}

    def _holds(self, owner: str, kind: Kind, asset: Asset) -> bool:  # noqa: ARG002
        return asset.folder.is_dir()

    def _keep(self, kind: Kind, asset: Asset, staged: Path, current: bool, secret: bytes | None) -> None:  # noqa: ARG002
        move_in(staged, asset.folder)
        if secret is not None:
            write_private(asset.folder.with_suffix(".secret"), secret)
        if current:
            write_whole(asset.folder.parent / "current", asset.version.encode())


def move_in(staged: Path, target: Path) -> None:
    """A target that is there already, even since a moment ago, has the same content."""
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        staged.rename(target)
    except OSError:
        if not target.is_dir():
            raise
