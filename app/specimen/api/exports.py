"""The routes that stream a batch in another format."""

import io
import zipfile
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from itertools import islice
from typing import Annotated

import orjson
from fastapi import APIRouter, Path
from fastapi.responses import StreamingResponse

from specimen.api.context import Context, Service
from specimen.api.downloads import attachment
from specimen.api.forms import BINARY
from specimen.batch.folder import MANIFEST
from specimen.exports import FORMATS, BatchReader, blind, exporter
from specimen.exports.source import File
from specimen.jobs.batches import StoredBatch
from specimen.jobs.task import RESULTS
from specimen.store.jobs import Job
from specimen.store.packs import CHUNK, open_pack
from specimen.store.store import job_path

router = APIRouter(
    prefix="/v1/batches/{id}/exports", tags=["batches"], default_response_class=StreamingResponse
)
_OPEN_PACKS = 64


@router.get(
    "/blind-key",
    summary="The key to the blind pack; do not send it to the vendor",
    responses={200: {"content": {"text/csv": {"schema": BINARY}}}},
)
def key(service: Service, id: str) -> StreamingResponse:
    job = service.finished("batches", id)
    return attachment(service, job, f"{id}-blind-key.csv", _gathered(blind.key(_source(service, job))))


@router.get(
    "/{format}",
    summary="The batch in another format, as a zip",
    responses={200: {"content": {"application/zip": {"schema": BINARY}}}},
)
def export(
    service: Service, id: str, format: Annotated[str, Path(examples=list(FORMATS))]
) -> StreamingResponse:
    job, files = service.finished("batches", id), exporter(format)
    return attachment(service, job, f"{id}-{format.lower()}.zip", _zipped(files(_source(service, job))))


def _source(service: Context, job: Job) -> BatchReader:
    batch, index = StoredBatch(service.store, job), job_path(job.id, RESULTS)
    opened = lru_cache(_OPEN_PACKS)(partial(open_pack, service.store.files))

    def lines(path: str) -> Iterator[bytes]:
        with open_pack(service.store.files, index) as pack, pack.open(path) as file:
            yield from file

    def read(path: str) -> bytes:
        return opened(batch.pack_with(path) or index).read(path)

    return BatchReader(orjson.loads(read(MANIFEST)), read, lines)


class _Pipe(io.RawIOBase):
    def __init__(self) -> None:
        self.held = bytearray()

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self.held += data
        return len(data)

    def take(self) -> bytes:
        taken, self.held = bytes(self.held), bytearray()
        return taken


def _zipped(files: Iterable[File]) -> Iterator[bytes]:
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w") as archive:
        for name, chunks in files:
            with archive.open(zipfile.ZipInfo(name), "w", force_zip64=True) as entry:
                for chunk in chunks:
                    entry.write(chunk)
                    if len(pipe.held) > CHUNK:
                        yield pipe.take()
    yield pipe.take()


def _gathered(lines: Iterator[bytes]) -> Iterator[bytes]:
    """Each piece of an answer costs a change of thread."""
    return iter(lambda: b"".join(islice(lines, 1000)), b"")
