"""Sends files from the store."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import PurePosixPath

from fastapi import HTTPException, Response
from fastapi.responses import StreamingResponse

from specimen.api.context import Context
from specimen.store.jobs import Job
from specimen.store.packs import CHUNK, joined, open_pack

MEDIA_TYPES = {
    ".jpg": "image/jpeg",
    ".png": "image/png",
    ".json": "application/json",
    ".jsonl": "application/x-ndjson",
    ".csv": "text/csv",
    ".html": "text/html",
    ".sha256": "text/plain",
}
NO_FILE = "the job has no such file"
# A report quotes users' text, so it gets no access to this origin or the network.
_HEADERS = {
    "Content-Security-Policy": "sandbox; default-src data:; style-src 'unsafe-inline'; script-src 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "private, no-cache",
}


def packed_file(service: Context, path: str, name: str) -> Response:
    pack = open_pack(service.store.files, path)
    try:
        size = pack.getinfo(name).file_size
    except KeyError:
        raise HTTPException(404, NO_FILE) from None
    media_type = MEDIA_TYPES.get(PurePosixPath(name).suffix, "application/octet-stream")
    if size <= CHUNK:
        return Response(pack.read(name), media_type=media_type, headers=_HEADERS)
    file = pack.open(name)
    headers = _HEADERS | {"Content-Length": str(size)}
    return StreamingResponse(iter(lambda: file.read(CHUNK), b""), media_type=media_type, headers=headers)


def archive(service: Context, job: Job, packs: Iterable[str]) -> StreamingResponse:
    chunks: Iterator[bytes] = joined(service.store.files, packs, service.store.scratch.path)
    first = next(chunks)  # while an outage can still be told by the status
    service.record("download", job.reference)
    headers = {"Content-Disposition": f'attachment; filename="{job.kind}-{job.id}.zip"'}
    return StreamingResponse(chain([first], chunks), media_type="application/zip", headers=headers)
