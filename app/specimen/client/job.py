"""Follows a job, and fetches what it makes."""

import logging
import time
import zipfile
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from pydantic import BaseModel

from specimen.client.connection import Connection, ServiceError
from specimen.core.errors import InputError, Problem, SpecimenError
from specimen.core.files import PARTIAL_SUFFIX, PathLike
from specimen.core.progress import Progress, progress_bar

if TYPE_CHECKING:
    from specimen.batch.interface import Image

_PAGE = 500


class JobProgress(BaseModel):
    done: int
    total: int
    fraction: float


class Status(BaseModel):
    id: str
    state: Literal["queued", "running", "done", "failed", "cancelled"]
    progress: JobProgress
    waiting: str | None
    request: dict[str, Any]
    result: dict[str, Any] | None
    files: dict[str, str]
    error: str | None
    errors: list[Problem] = []

    @property
    def live(self) -> bool:
        return self.state in ("queued", "running")

    def check(self) -> None:
        if self.errors:
            raise InputError(str(self.error), [one for one in self.errors if str(one) != self.error])
        if self.state in ("failed", "cancelled"):
            raise SpecimenError(
                f"the job {self.id} is {self.state}" + (f": {self.error}" if self.error else "")
            )


def check_free(out: Path) -> None:
    if out.exists() and (not out.is_dir() or any(out.glob("[!.]*"))):
        raise InputError(f"{out} holds other files; name a new or empty folder")


class Job:
    def __init__(self, connection: Connection, path: str) -> None:
        self._connection, self.path, self.id = connection, path, path.rpartition("/")[2]

    def status(self, wait: float = 0) -> Status:
        """Waits up to `wait` seconds for the job to end."""
        return Status(**self._connection.send("GET", self.path, params={"wait": wait}).json())

    def wait(self, progress: Progress | None = None) -> dict[str, Any]:
        """The result; raises if the job fails. Without `progress`, a terminal shows a bar."""
        told = None
        with progress_bar(f"Job {self.id}") if progress is None else nullcontext(progress) as advance:
            while (status := self.status(0.5)).live:
                if status.waiting and status.waiting != told:
                    logging.getLogger("specimen").warning("waiting: %s", status.waiting)
                told = status.waiting
                if advance and status.progress.total:
                    advance(status.progress.done, status.progress.total)
        status.check()
        if progress:
            progress(status.progress.done, status.progress.total)
        return status.result or {}

    def cancel(self) -> None:
        self._connection.send("POST", f"{self.path}/cancel")

    def retry(self) -> None:
        self._connection.send("POST", f"{self.path}/retry")

    def delete(self) -> None:
        self._connection.send("DELETE", self.path)

    def read(self, name: str) -> bytes:
        """One of the result's files, such as scores.csv."""
        return self.get(f"files/{name}")

    def get(self, route: str) -> bytes:
        """Any route below the job's own, such as `exports/blind-key`."""
        return self._connection.send("GET", f"{self.path}/{route}").content

    def rows(self) -> Iterator[dict[str, Any]]:
        """A batch's rows, in record order, as its shards finish."""
        offset = 0
        while True:
            status = self.status()  # before the page, so that no row of a finished batch is missed
            asked = {"offset": offset, "limit": _PAGE}
            page = self._connection.send("GET", f"{self.path}/rows", params=asked).json()
            yield from page["items"]
            offset += len(page["items"])
            if page["next_offset"] is None:
                status.check()
                if not status.live:
                    return
                time.sleep(0.2)

    def images(self) -> Iterator["Image"]:
        """A batch's images with their rows and annotations, as its shards finish."""
        from specimen.batch.interface import Image

        for row in self.rows():
            data, notes = (self._connection.send("GET", row[url]) for url in ("image_url", "annotation_url"))
            yield Image(row["file_name"].rpartition("/")[2], data.content, row, notes.json())

    def download(self, out: PathLike, export: str | None = None) -> Path:
        """Waits, and unpacks the archive or an export into a new folder.

        The download of an archive goes on where it broke off: in this call, or the next with the same `out`.
        """
        out = Path(out)
        partial = out / f".{self.id}-{export or 'archive'}.zip{PARTIAL_SUFFIX}"
        if not partial.exists():
            check_free(out)
        self.wait()
        out.mkdir(parents=True, exist_ok=True)
        self._save(f"exports/{export}" if export else "archive", partial)
        try:
            with zipfile.ZipFile(partial) as archive:  # the manifest last: a batch that has one is whole
                archive.extractall(out, sorted(archive.namelist(), key="manifest.json".__eq__))
        except zipfile.BadZipFile as error:
            partial.unlink()
            raise ServiceError("the download is damaged; empty the folder, and try again") from error
        partial.unlink()
        return out

    def _save(self, route: str, file: Path) -> None:
        """Streams one of the job's routes to a file, going on from what that holds if the service can."""

        def held() -> int:
            return file.stat().st_size if file.exists() else 0

        def attempt() -> None:
            rest = {"Range": f"bytes={held()}-"} if held() else {}
            with self._connection.http.stream("GET", f"{self.path}/{route}", headers=rest) as answer:
                if answer.status_code != 416:  # nothing is left
                    self._connection.checked(answer)
                    with file.open("ab" if answer.status_code == 206 else "wb") as target:
                        target.writelines(answer.iter_bytes())

        self._connection.patiently(attempt, held if route == "archive" else lambda: None)
