"""Every format by name, and the export of a batch folder to another folder."""

import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from specimen.batch.folder import Batch
from specimen.core.errors import InputError, hint
from specimen.core.files import PARTIAL_SUFFIX, PathLike, write_whole
from specimen.datasets.batches import read_batch
from specimen.datasets.paths import Folder
from specimen.exports import blind, card, coco, via, webdataset
from specimen.exports.source import BatchReader, File

FORMATS: dict[str, Callable[[BatchReader], Iterator[File]]] = {
    "webdataset": webdataset.webdataset,
    "coco": coco.coco,
    "via": via.via,
    "sidtd": via.sidtd,
    "card": card.card,
    "blind": blind.blind,
}
_STAGED = "specimen-export"


@dataclass(frozen=True)
class Exported:
    out: Path
    format: str
    images: int
    key: Path | None


def exporter(format: str) -> Callable[[BatchReader], Iterator[File]]:
    if format.lower() not in FORMATS:
        raise InputError(f"'{format[:80]}' is not a format; {hint(format.lower(), FORMATS)}")
    return FORMATS[format.lower()]


def export(batch: PathLike, format: str, out: PathLike, *, key: PathLike | None = None) -> Exported:
    """Writes a batch folder to the new folder `out`. A blind pack's `key` is by default `OUT-key.csv`."""
    files, out, source = exporter(format), Path(out), _source(Path(batch))
    if place := key_place(format, out, key):
        write_key(place, b"".join(blind.key(source)))
    with _staging(out.resolve()) as staged:
        for name, chunks in files(source):
            (staged / name).parent.mkdir(parents=True, exist_ok=True)
            with (staged / name).open("wb") as file:
                file.writelines(chunks)
        out.mkdir(exist_ok=True)
        for child in staged.iterdir():
            shutil.move(child, out)
    counts = source.manifest["counts"]["splits"]
    images = sum(counts[split] for split in (blind.splits(source) if place else counts))
    return Exported(out, format.lower(), images, place)


@contextmanager
def _staging(out: Path) -> Iterator[Path]:
    """A folder beside `out`. Its lock shows that it is in use, so what killed exports left there can go."""
    for left in out.parent.glob(f"*.{'[0-9a-f]' * 8}{PARTIAL_SUFFIX}/{_STAGED}"):
        with suppress(OSError):  # Timeout is one
            FileLock(left.with_name("lock")).acquire(timeout=0).lock.release()
            shutil.rmtree(left.parent)
    (folder := Path(f"{out}.{secrets.token_hex(4)}{PARTIAL_SUFFIX}")).mkdir(parents=True)
    try:
        with FileLock(folder / "lock"):
            (folder / _STAGED).mkdir()
            yield folder / _STAGED
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def key_place(format: str, out: Path, key: PathLike | None) -> Path | None:
    """Where the format's key goes, if it has one. Refuses an `out` that is taken."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} is not empty; name a new or empty folder")
    if format.lower() != "blind":
        if key:
            raise InputError("only a blind pack has a key")
        return None
    place = Path(key or f"{out.resolve()}-key.csv")
    if place.resolve().is_relative_to(out.resolve()):
        raise InputError("the key would be sent with the pack; put it outside that folder")
    return place


def write_key(path: Path, content: bytes) -> None:
    """Another pack's key may be the only copy."""
    if path.exists() and (path.is_dir() or path.read_bytes() != content):
        raise InputError(f"{path} holds something else; name another file for the key")
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, content)


def _source(path: Path) -> BatchReader:
    """Only a batch is exported: any other data may show real people."""
    if not (path.is_dir() and read_batch(path) and Batch(path).finished):
        raise InputError(f"{path} is not a batch folder; only generated batches can be exported")
    folder = Folder(path)

    def found(name: str) -> Path:
        if (file := folder.find(name)) is None:
            raise InputError(f"{path} lacks {name}; copy the whole batch")
        return file

    def lines(name: str) -> Iterator[bytes]:
        with found(name).open("rb") as file:
            yield from file

    return BatchReader(Batch(path).manifest, lambda name: found(name).read_bytes(), lines)
