"""The routes of batches and previews."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Annotated, Any

import orjson
from fastapi import APIRouter, HTTPException, Query, Response
from fastapi.responses import FileResponse, StreamingResponse
from pydantic import BaseModel, Field
from zipstream import ZipStream

from specimen.api.context import Context, Service
from specimen.api.jobs import JobStatus, Limit, Offset, accepted, job_router
from specimen.api.submissions import OPENAPI, Submission, Submitted
from specimen.batch.folder import Batch
from specimen.batch.interface import Image, images_of
from specimen.batch.planning import make_plan
from specimen.batch.shards import shards_of
from specimen.core.errors import InputError

KIND = "batches"
_BATCH_FILE = re.compile(
    r"manifest\.json|checksums\.sha256|contact-sheet\.jpg"
    r"|(train|validation|test)/(metadata\.jsonl|\d{4,}/\d+[a-z.-]*\.(jpg|png|json))"
)
_CHUNK = 2**20
_BINARY = {"schema": {"type": "string", "format": "binary"}}

router = job_router(KIND)
previews = APIRouter(prefix="/v1/preview", tags=["preview"])
Index = Annotated[int, Query(ge=0, le=99, description="Which image of the batch, in record order")]


class RowPage(BaseModel):
    items: list[dict[str, Any]] = Field(description="Rows of metadata.jsonl, with `split` and URLs added")
    next_offset: int | None = Field(description="Null after the last row that there is so far")


@router.post("", status_code=202, summary="Generate a batch", openapi_extra=OPENAPI)
def submit(service: Service, submission: Submitted, response: Response) -> JobStatus:
    """The whole request is checked first, so a bad row is a 422 that lists every fault."""
    request, table = submission.read()
    plan = make_plan(request, service.library, table)
    with service.queues.draft(KIND, service.owner) as draft:
        batch = Batch(draft.folder)
        batch.claim(plan)
        resolved = {key: value for key, value in batch.order()["request"].items() if key != "rows"}
        return accepted(draft.submit(resolved, len(shards_of(plan)), plan.documents), response)


@router.get("/{id}/rows", summary="Page through the rows, also while the batch is being made")
def rows(service: Service, id: str, offset: Offset = 0, limit: Limit = 100) -> RowPage:
    lines = list(islice(_batch(service, id).lines(), offset, offset + limit + 1))
    items = []
    for split, line in lines[:limit]:
        row, base = orjson.loads(line), f"/v1/{KIND}/{id}/files/{split}"
        urls = {"image_url": f"{base}/{row['file_name']}", "annotation_url": f"{base}/{row['annotation']}"}
        items.append(row | {"split": split} | urls)
    return RowPage(items=items, next_offset=offset + limit if len(lines) > limit else None)


@router.get(
    "/{id}/files/{path:path}", summary="One image, annotation or other file", response_class=FileResponse
)
def file(service: Service, id: str, path: str) -> FileResponse:
    """`path` is the file's path in the batch folder, such as `test/0000/000000-front-template.jpg`."""
    folder = _batch(service, id).folder
    if len(path) > 100 or not _BATCH_FILE.fullmatch(path) or not (folder / path).is_file():
        raise HTTPException(404, "the batch has no such file")
    return FileResponse(folder / path)


@router.get(
    "/{id}/archive",
    summary="The batch folder as a zip",
    response_class=StreamingResponse,
    responses={200: {"content": {"application/zip": _BINARY}}},
)
def archive(service: Service, id: str) -> StreamingResponse:
    batch = Batch(service.store.folder(service.finished(KIND, id).id))
    zipped = ZipStream()
    for path in batch.files():
        zipped.add_path(batch.folder / path, path)
    headers = {"Content-Disposition": f'attachment; filename="batch-{id}.zip"'}
    return StreamingResponse(_in_chunks(zipped), media_type="application/zip", headers=headers)


@previews.post(
    "",
    summary="One image of a request, at once",
    openapi_extra=OPENAPI,
    response_class=Response,
    responses={200: {"content": {"image/jpeg": _BINARY, "image/png": _BINARY}}},
)
def preview(service: Service, submission: Submitted, index: Index = 0) -> Response:
    """Byte for byte the image that the batch would hold. Nothing is stored."""
    image = _previewed(service, submission, index)
    return Response(image.data, media_type="image/png" if image.name.endswith(".png") else "image/jpeg")


@previews.post("/annotation", summary="That image's annotation", openapi_extra=OPENAPI)
def preview_annotation(service: Service, submission: Submitted, index: Index = 0) -> dict[str, Any]:
    return _previewed(service, submission, index).annotation


def _previewed(service: Context, submission: Submission, index: int) -> Image:
    request, table = submission.read()
    plan = make_plan(request, service.library, table, tries=0)
    if (image := next(images_of(plan, skip=index), None)) is None:
        raise InputError(f"the request gives no image with the index {index}")
    return image


def _batch(service: Context, id: str) -> Batch:
    return Batch(service.store.folder(service.job(KIND, id).id))


def _in_chunks(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """Each chunk costs a hop between threads, and a zip comes in many small pieces."""
    chunk = bytearray()
    for piece in pieces:
        chunk += piece
        if len(chunk) >= _CHUNK:
            yield bytes(chunk)
            chunk.clear()
    yield bytes(chunk)
