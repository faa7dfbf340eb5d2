"""A pack: many files as one uncompressed zip, since a store charges time for each file.

Packs are joined into one archive by copying their bytes, so a download costs little and needs no more memory
for a million files than for ten.
"""

import shutil
import struct
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from specimen.store.files import Files

CHUNK = 2**22
NOTE = ".note"
"""The name of a last entry that is about the pack, and no part of an archive."""
_FULL16, _FULL32 = 0xFFFF, 0xFFFFFFFF
_ZIP64, _UNIX, _UTF8, _JANUARY_1980, _READABLE = 45, 3, 0x800, 0x21, 0o100644 << 16


@contextmanager
def packing(files: Files, path: str) -> Iterator[Callable[[str, bytes], None]]:
    with files.writing(path) as file, zipfile.ZipFile(file, "w") as pack:
        yield lambda name, data: pack.writestr(zipfile.ZipInfo(name), data)


def pack_folder(files: Files, path: str, folder: Path) -> list[str]:
    """Gives the names of its files."""
    names = sorted(file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file())
    with files.writing(path) as file, zipfile.ZipFile(file, "w") as pack:
        for name in names:
            entry = zipfile.ZipInfo(name)
            entry.file_size = (folder / name).stat().st_size
            with (folder / name).open("rb") as source, pack.open(entry, "w") as target:
                shutil.copyfileobj(source, target)
    return names


def open_pack(files: Files, path: str, buffer: int = 2**18) -> zipfile.ZipFile:
    return zipfile.ZipFile(files.open(path, buffer))


def unpack(files: Files, path: str, folder: Path) -> None:
    with open_pack(files, path, CHUNK) as pack:
        pack.extractall(folder, [entry for entry in pack.infolist() if entry.filename != NOTE])


def joined(files: Files, paths: Iterable[str], scratch: Path, skip: int = 0) -> Iterator[bytes]:
    """One zip of every pack's files, always the same, without its first `skip` bytes."""
    for length, read in _pieces(files, paths, scratch):
        if skip < length:
            yield read()[skip:]
        skip = max(0, skip - length)


def joined_size(files: Files, paths: Iterable[str], scratch: Path) -> int:
    return sum(length for length, _ in _pieces(files, paths, scratch))


def _pieces(files: Files, paths: Iterable[str], scratch: Path) -> Iterator[tuple[int, Callable[[], bytes]]]:
    count = offset = 0
    with tempfile.TemporaryFile(dir=scratch) as directory:
        for path in paths:
            with open_pack(files, path) as pack:
                entries, end = pack.infolist(), pack.start_dir
            if entries and entries[-1].filename == NOTE:
                end = entries.pop().header_offset
            directory.writelines(_directory_entry(entry, offset) for entry in entries)
            for start in range(0, end, CHUNK):
                stop = min(start + CHUNK, end)
                yield stop - start, partial(files.read, path, start, stop)
            count, offset = count + len(entries), offset + end
        size = directory.tell()
        directory.write(_directory_end(count, size, offset))
        directory.seek(0)
        for chunk in iter(lambda: directory.read(CHUNK), b""):
            yield len(chunk), partial(bytes, chunk)


def _directory_entry(entry: zipfile.ZipInfo, shift: int) -> bytes:
    """Sections 4.3.12 and 4.5.3 of PKWARE's APPNOTE."""
    name, size, offset = entry.filename.encode(), entry.file_size, entry.header_offset + shift
    large = [value for value in (size, size, offset) if value >= _FULL32]
    extra = struct.pack(f"<HH{len(large)}Q", 1, 8 * len(large), *large) if large else b""
    versions = (_ZIP64, _UNIX, _ZIP64 if large else entry.extract_version)
    content = (entry.flag_bits & _UTF8, 0, 0, _JANUARY_1980, entry.CRC, *[min(size, _FULL32)] * 2)
    rest = (len(name), len(extra), 0, 0, 0, _READABLE, min(offset, _FULL32))
    return struct.pack("<4sBB5H3L5H2L", b"PK\1\2", *versions, *content, *rest) + name + extra


def _directory_end(count: int, size: int, offset: int) -> bytes:
    """Sections 4.3.14 to 4.3.16."""
    short = (*[min(count, _FULL16)] * 2, min(size, _FULL32), min(offset, _FULL32))
    end = struct.pack("<4s4H2LH", b"PK\5\6", 0, 0, *short, 0)
    if count < _FULL16 and offset + size < _FULL32:
        return end
    record = struct.pack("<4sQ2H2L4Q", b"PK\6\6", 44, _ZIP64, _ZIP64, 0, 0, count, count, size, offset)
    return record + struct.pack("<4sLQL", b"PK\6\7", 0, offset + size, 1) + end
