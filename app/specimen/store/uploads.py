"""Unpacks a zip that a user sent."""

import errno
import shutil
import stat
import struct
import warnings
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import IO, Any

from PIL import Image

from specimen.core.errors import InputError, TooLargeError
from specimen.core.images import IMAGE_SUFFIXES, MAX_PIXELS, UNREADABLE, open_image
from specimen.core.settings import ServiceSettings

MAX_DEPTH = 32
MAX_EXPANSION, _ALWAYS_ALLOWED = 200, 64 * 2**20
_BYTES_AN_ENTRY = 400
_CLUTTER = ("__MACOSX", ".DS_Store")
_DAMAGE = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, NotImplementedError, ValueError)
_BAD_NAME = (errno.EEXIST, errno.ENOTDIR, errno.EISDIR, errno.ENAMETOOLONG, errno.EINVAL, errno.EILSEQ)


def unpack_upload(file: IO[bytes], folder: Path, limits: ServiceSettings) -> None:
    """Every name and size is checked before anything is written."""
    too_many = TooLargeError(f"the archive has more than {limits.max_archive_files:,} files")
    size = file.seek(0, 2)
    bounded: Any = _Bounded(file, max(2**20, limits.max_archive_files * _BYTES_AN_ENTRY), too_many)
    try:
        with zipfile.ZipFile(bounded) as archive:
            if len(archive.infolist()) > limits.max_archive_files:
                raise too_many
            entries = {parts: entry for entry in archive.infolist() if (parts := _parts(entry))}
            _check_expansion(sum(entry.file_size for entry in entries.values()), size, limits)
            folder.mkdir(exist_ok=True)
            for parts, entry in entries.items():
                _extract(archive, entry, folder.joinpath(*parts))
    except _DAMAGE as error:
        raise InputError("the upload is not a zip archive, or is damaged") from error


def content_of(folder: Path) -> Path:
    """People often zip a folder, rather than what is in it."""
    children = [child for child in folder.iterdir() if not child.name.startswith(".")]
    return children[0] if len(children) == 1 and children[0].is_dir() else folder


def check_pixels(file: Path | IO[bytes], name: str) -> None:
    """From the header alone. Whether the file is an image at all is for its reader to say."""
    too_large = TooLargeError(f"{name} has more than {MAX_PIXELS:,} pixels; scale it down")
    with suppress(*UNREADABLE), warnings.catch_warnings(action="ignore"):
        try:
            with open_image(file) as image:
                if image.width * image.height > MAX_PIXELS:
                    raise too_large
        except Image.DecompressionBombError:
            raise too_large from None


def _parts(entry: zipfile.ZipInfo) -> tuple[str, ...]:
    """A file's path; empty for a folder and for clutter."""
    name = entry.filename
    if not entry.flag_bits & 0x800:  # macOS and Info-ZIP write UTF-8 without saying so
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    path, shown = PureWindowsPath(name), f"'{name[:100]}' in the archive"
    if path.anchor or any(part == ".." or PureWindowsPath(part).drive for part in path.parts):
        raise InputError(f"{shown} leads outside it")
    if stat.S_ISLNK(entry.external_attr >> 16):
        raise InputError(f"{shown} is a link; put the file itself there")
    if len(path.parts) > MAX_DEPTH:
        raise TooLargeError(f"{shown} is more than {MAX_DEPTH} folders deep")
    if entry.flag_bits & 1:
        raise InputError("the archive has a password; send one without")
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # others expand without bound
        raise InputError(f"{shown} is compressed in an unusual way; use zip's default, deflate")
    return () if name.endswith(("/", "\\")) or set(path.parts).intersection(_CLUTTER) else path.parts


def _check_expansion(unpacked: int, packed: int, limits: ServiceSettings) -> None:
    if unpacked > limits.max_unpacked_mb * 2**20:
        raise TooLargeError(f"the archive unpacks to more than {limits.max_unpacked_mb:,} MB")
    if unpacked > max(_ALWAYS_ALLOWED, MAX_EXPANSION * packed):
        raise TooLargeError(f"the archive unpacks to more than {MAX_EXPANSION} times its size")


def _extract(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, path: Path) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with archive.open(entry) as source, path.open("wb") as target:
            shutil.copyfileobj(source, target)
    except OSError as error:
        if error.errno not in _BAD_NAME:
            raise
        raise InputError(f"'{entry.filename[:100]}' cannot be unpacked: {error.strerror}") from error
    if path.suffix.lower() in IMAGE_SUFFIXES:
        check_pixels(path, path.name)


class _Bounded:
    """`zipfile` reads the list of entries in one piece, and makes an object of each before we can count."""

    def __init__(self, file: IO[bytes], limit: int, error: Exception) -> None:
        self._file, self._limit, self._error = file, limit, error

    def read(self, size: int = -1) -> bytes:
        if size > self._limit:
            raise self._error
        return self._file.read(size)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._file, name)
