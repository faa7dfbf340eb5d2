"""Submits jobs and uploads."""

import json
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Self

from pydantic_core import to_jsonable_python

from specimen.client.connection import Connection
from specimen.client.job import Job
from specimen.core.errors import InputError
from specimen.core.files import PathLike

Files = Mapping[str, PathLike | Sequence[PathLike]]


class Client:
    """`key` defaults to SPECIMEN_API_KEY. A service that goes away is tried for `patience` seconds."""

    def __init__(
        self, url: str = "http://127.0.0.1:8000", key: str | None = None, patience: float = 60
    ) -> None:
        self._connection = Connection(url, key, patience)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._connection.http.close()

    def generate(
        self, request: Mapping[str, Any] | None = None, *, metadata: PathLike | None = None, **keys: Any
    ) -> Job:
        """`keys` are keys of the request, and outrank it."""
        return self.submit("batches", {**(request or {}), **keys}, {"metadata": metadata} if metadata else {})

    def submit(
        self, kind: str, request: Mapping[str, Any], files: Files | None = None, once: str | None = None
    ) -> Job:
        """`kind` is as in the service's paths, such as `scorings`. A folder among `files` is sent as a zip.

        A repeat with the same `once` gives the same job.
        """
        with _body(request, files or {}) as body:
            headers = {"Idempotency-Key": once or secrets.token_hex(16)}
            answer = self._connection.send("POST", f"/v1/{kind}", headers=headers, **body)
        return Job(self._connection, answer.headers["Location"])

    def job(self, kind: str, id: str) -> Job:
        """One that was submitted before."""
        return Job(self._connection, f"/v1/{kind}/{id}")

    def add(self, kind: str, request: Mapping[str, Any], file: PathLike | None = None) -> dict[str, Any]:
        """Uploads one of the datasets, templates, detectors, profiles or fonts."""
        return self.post(kind, request, {"file": file} if file else {})

    def post(self, path: str, request: Mapping[str, Any], files: Files | None = None) -> dict[str, Any]:
        """To any route below /v1 that answers at once."""
        with _body(request, files or {}) as body:
            return self._connection.send("POST", f"/v1/{path}", **body).json()

    def get(self, path: str) -> dict[str, Any]:
        """Any JSON below /v1, such as `templates`."""
        return self._connection.send("GET", f"/v1/{path}").json()

    def delete(self, path: str) -> None:
        """Anything below /v1, such as `datasets/samples`."""
        self._connection.send("DELETE", f"/v1/{path}")


@contextmanager
def _body(request: Mapping[str, Any], files: Files) -> Iterator[dict[str, Any]]:
    content = to_jsonable_python(request)
    if not files:
        yield {"json": content}
        return
    with ExitStack() as stack:
        parts: list[Any] = [("request", ("request.json", json.dumps(content)))]
        for field, given in files.items():
            for path in map(Path, [given] if isinstance(given, str | os.PathLike) else given):
                if not path.exists():
                    raise InputError(f"{path} does not exist")
                if path.is_dir():
                    real, scratch = path.resolve(), stack.enter_context(tempfile.TemporaryDirectory())
                    path = Path(shutil.make_archive(f"{scratch}/folder", "zip", real.parent, real.name))
                parts.append((field, (path.name, stack.enter_context(path.open("rb")))))
        yield {"files": parts}
