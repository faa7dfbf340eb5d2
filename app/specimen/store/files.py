"""The service's files, in a folder or any store that fsspec reaches. Each is there whole, or not at all."""

import errno
import io
import os
import secrets
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import fsspec
from fsspec.implementations.local import LocalFileSystem

from specimen.core.errors import InputError, SpecimenError
from specimen.core.files import PARTIAL_SUFFIX
from specimen.core.network import is_loopback
from specimen.core.permissions import FILE, FOLDER
from specimen.store.database import CLUSTER_EXTRA

FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_WRITING_SECONDS = 10
# Waiting is the caller's choice: a request should fail soon, and a worker has its own patience.
_S3 = {"connect_timeout": 5, "read_timeout": 60, "retries": {"total_max_attempts": 1}}

# By default s3fs reads a file of up to 100 MB whole and copies it twice, and a worker keeps that memory.
_S3_PARTS = {"chunksize": 8 * 2**20, "max_concurrency": 2}


def _s3_options(options: dict[str, Any]) -> dict[str, Any]:
    """botocore would send even the requests for this machine, and so the samples, to HTTP_PROXY."""
    given = options.get("endpoint_url") or options.get("client_kwargs", {}).get("endpoint_url")
    endpoint = given or os.environ.get("AWS_ENDPOINT_URL", "")
    return {"config_kwargs": _S3 | ({"proxies": {}} if is_loopback(endpoint) else {})}


class StoreError(SpecimenError):
    """The store is away, or refuses."""


class NotDeletedError(StoreError):
    """The store answers, but keeps a file that it was told to delete."""


class Files:
    def __init__(self, url: str, options: dict[str, Any], scratch: Path) -> None:
        defaults = _s3_options(options) if url.startswith("s3://") else {}
        try:
            self._system, self._root = fsspec.url_to_fs(url, use_listings_cache=False, **defaults | options)
        except ImportError as error:
            raise SpecimenError(f"SPECIMEN_STORE needs a driver; for S3, {CLUSTER_EXTRA}") from error
        except ValueError as error:
            raise InputError(f"SPECIMEN_STORE should be a folder, or like s3://bucket: {error}") from None
        self._local = isinstance(self._system, LocalFileSystem)
        self._scratch, self._parts = scratch, _S3_PARTS if url.startswith("s3://") else {}
        self.folder = Path(self._root) if self._local else None

    @contextmanager
    def writing(self, path: str) -> Iterator[IO[bytes]]:
        target = self._full(path)
        if not self._local:
            with tempfile.TemporaryDirectory(dir=self._scratch) as folder:
                with (staged := Path(folder, "file")).open("wb") as file:
                    yield file
                # It is closed first, since Windows lets nobody else open a temporary file that is open.
                with _reaching(missing=StoreError):
                    self._system.put_file(str(staged), target, **self._parts)
            return
        partial = Path(f"{target}.{secrets.token_hex(4)}{PARTIAL_SUFFIX}")
        partial.parent.mkdir(FOLDER, parents=True, exist_ok=True)
        try:
            partial.touch(FILE)
            with partial.open("wb") as local:
                yield local
                local.flush()
                os.fsync(local)  # the catalogue is about to say that it is there
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)

    def write(self, path: str, data: bytes) -> None:
        with self.writing(path) as file:
            file.write(data)

    def read(self, path: str, start: int | None = None, end: int | None = None) -> bytes:
        with _reaching():
            return self._system.cat_file(self._full(path), start=start, end=end)

    def open(self, path: str, buffer: int = 2**18) -> IO[bytes]:
        with _reaching():
            size = self._system.size(self._full(path))
        return io.BufferedReader(_Ranges(self, path, size), buffer)

    def below(self, folder: str) -> list[str]:
        with _reaching():
            found = self._system.find(self._full(folder), detail=True)
        # Some stores keep an empty folder for a while, and list it.
        files = (path for path, facts in found.items() if facts["type"] != "directory")
        return [path.removeprefix(self._full("")) for path in files if not path.endswith("/")]

    def remove(self, path: str) -> None:
        """A file, or a folder with all in it. S3 reports a refusal in a successful answer, so look again."""
        doomed = set(self.below(path))
        for _ in range(2):  # a worker may be writing its last file there
            with _reaching(), suppress(FileNotFoundError, PermissionError):
                self._system.rm(self._full(path), recursive=True)
            if not (doomed := doomed.intersection(self.below(path))):
                return
        raise NotDeletedError(
            f"the store refused to delete {len(doomed):,} files, and still holds them; "
            "let the service delete there, lift any lock on them, and then delete again"
        )

    def remove_partials(self, folder: str) -> None:
        """What killed workers left. Only in a folder is a file ever there in part."""
        stale = time.time() - _WRITING_SECONDS
        for partial in Path(self._full(folder)).rglob(f"*{PARTIAL_SUFFIX}") if self._local else ():
            with suppress(OSError):
                if partial.stat().st_mtime < stale:
                    partial.unlink()

    def check(self) -> None:
        if self._local:
            Path(self._root).mkdir(parents=True, exist_ok=True)
            return
        with _reaching(missing=StoreError):
            self._system.info(self._root.partition("/")[0], refresh=True)

    def _full(self, path: str) -> str:
        return f"{self._root.rstrip('/')}/{path}"


@contextmanager
def _reaching(missing: type[Exception] = FileNotFoundError) -> Iterator[None]:
    """Each driver has errors of its own, which name the store's address."""
    try:
        yield
    except FileNotFoundError as error:
        raise missing("the store lacks a bucket or file that it should have") from error
    except Exception as error:
        raise StoreError(f"the store cannot be used ({type(error).__name__})") from error


class _Ranges(io.RawIOBase):
    def __init__(self, files: Files, path: str, size: int) -> None:
        self._files, self._path, self._size, self._at = files, path, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._at = max(0, offset + (0, self._at, self._size)[whence])
        return self._at

    def readinto(self, buffer: Any) -> int:
        end = min(self._at + len(buffer), self._size)
        data = self._files.read(self._path, self._at, end) if end > self._at else b""
        buffer[: len(data)] = data
        self._at += len(data)
        return len(data)
