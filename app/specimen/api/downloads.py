"""Sends files from the store."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from pathlib import PurePosixPath

from fastapi import HTTPException, Response
from fastapi.responses import StreamingResponse

from specimen.api.context import Context
from specimen.store.jobs import Job
from specimen.store.packs import CHUNK, joined, joined_size, open_pack

MEDIA_TYPES = {
    ".jpg": "image/jpeg",
    ".png": "image/png",
    ".json": "application/json",
    ".jsonl": "application/x-ndjson",
    ".csv": "text/csv",
    ".html": "text/html",
    ".md": "text/markdown",
    ".xml": "application/xml",
    ".zip": "application/zip",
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


def archive(service: Context, job: Job, packs: Sequence[str], wanted: str | None) -> StreamingResponse:
    """Of ranges, only `bytes=N-` is served: the rest of a download that broke off."""
    files, scratch = service.store.files, service.store.scratch.path
    headers, start = {"Accept-Ranges": "bytes", "ETag": f'"{job.id}"'}, 0
    if rest := re.fullmatch(r"bytes=([0-9]{1,18})-", wanted or ""):
        start, size = int(rest[1]), joined_size(files, packs, scratch)
        if start >= size:
            raise HTTPException(416, f"the archive has {size} bytes", {"Content-Range": f"bytes */{size}"})
        headers |= {"Content-Range": f"bytes {start}-{size - 1}/{size}", "Content-Length": str(size - start)}
    chunks = joined(files, packs, scratch, start)
    return attachment(service, job, f"{job.kind}-{job.id}.zip", chunks, 206 if rest else 200, headers)


def attachment(
    service: Context,
    job: Job,
    name: str,
    chunks: Iterator[bytes],
    status: int = 200,
    headers: Mapping[str, str] | None = None,
) -> StreamingResponse:
    first = next(chunks)  # while an outage can still be told by the status
    service.record("download", job.reference, {"file": name})
    headers = {"Content-Disposition": f'attachment; filename="{name}"', **(headers or {})}
    return StreamingResponse(chain([first], chunks), status, headers, MEDIA_TYPES[PurePosixPath(name).suffix])
