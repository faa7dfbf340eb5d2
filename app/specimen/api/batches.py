"""The routes of batches and previews."""

from pathlib import PurePosixPath
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from specimen.api.context import Context, Service
from specimen.api.downloads import MEDIA_TYPES
from specimen.api.forms import BINARY, Body, Form, documented
from specimen.api.jobs import Limit, Offset, job_router
from specimen.api.status import JobStatus, Submitted
from specimen.batch.interface import Image, images_of
from specimen.batch.matched_sets import try_sets
from specimen.core.errors import InputError, TooLargeError, hint
from specimen.core.tables import MAX_BYTES
from specimen.jobs.batches import StoredBatch, batch_job_spec, check_size
from specimen.operations.generate import Generate
from specimen.plan.metadata import with_metadata
from specimen.plan.records import Plan
from specimen.plan.request import MAX_ROWS, Request, read_request
from specimen.plan.resolve import make_plan

KIND = "batches"
_BODY = documented(
    Request, Generate.examples, {"metadata": "People, or distributions: CSV, TSV, XLSX or JSON"}
)

router = job_router(KIND)
previews = APIRouter(prefix="/v1/preview", tags=["preview"])
Index = Annotated[int, Query(ge=0, le=99, description="Which image of the batch, in record order")]
Where = Annotated[list[str] | None, Query(max_length=20, description="COLUMN=VALUE; all must hold")]
_MOST_SEARCHED = 10_000


class RowPage(BaseModel):
    items: list[dict[str, Any]] = Field(description="Rows of metadata.jsonl, with `split` and URLs added")
    next_offset: int | None = Field(description="Null after the last row that there is so far")


@router.post("", status_code=202, summary="Generate a batch", openapi_extra=_BODY)
def submit(submission: Submitted) -> JobStatus:
    """The whole request is checked first, so a bad row is a 422 that lists every fault."""
    service = submission.service
    limit = service.store.settings.max_images
    return submission.accept(KIND, lambda: batch_job_spec(try_sets(_plan(service, submission.form)), limit))


@router.get("/{id}/rows", summary="Page through the rows, also while the batch is being made")
def rows(service: Service, id: str, offset: Offset = 0, limit: Limit = 100, where: Where = None) -> RowPage:
    """With `where`, a page may be short or empty and still have a `next_offset`."""
    wanted = [text.partition("=")[::2] for text in where or ()]
    items: list[dict[str, Any]] = []
    for place, (split, row) in enumerate(StoredBatch(service.store, service.job(KIND, id)).rows(offset)):
        if len(items) == limit or place == _MOST_SEARCHED:
            return RowPage(items=items, next_offset=offset + place)
        row |= {"split": split}
        if unknown := [column for column, _ in wanted if column not in row]:
            raise InputError(f"the rows have no column '{unknown[0][:80]}'; {hint(unknown[0], row)}")
        if all(str(row[column]) == value for column, value in wanted):
            base = f"/v1/{KIND}/{id}/files/{split}"
            urls = {
                "image_url": f"{base}/{row['file_name']}",
                "annotation_url": f"{base}/{row['annotation']}",
            }
            items.append(row | urls)
    return RowPage(items=items, next_offset=None)


@previews.post(
    "",
    summary="One image of a request, at once",
    openapi_extra=_BODY,
    response_class=Response,
    responses={200: {"content": {"image/jpeg": {"schema": BINARY}, "image/png": {"schema": BINARY}}}},
)
def preview(service: Service, form: Body, index: Index = 0) -> Response:
    """Byte for byte the image that the batch would hold. It is not stored."""
    image = _previewed(service, form, index)
    return Response(image.data, media_type=MEDIA_TYPES[PurePosixPath(image.name).suffix])


@previews.post("/annotation", summary="That image's annotation", openapi_extra=_BODY)
def preview_annotation(service: Service, form: Body, index: Index = 0) -> dict[str, Any]:
    return _previewed(service, form, index).annotation


def _previewed(service: Context, form: Form, index: int) -> Image:
    plan = _plan(service, form, tries=0)
    if (image := next(images_of(plan, skip=index), None)) is None:
        raise InputError(f"the request gives no image with the index {index}")
    asked = plan.request.model_dump(mode="json", exclude_unset=True, exclude={"rows"})
    service.record("preview", image.name, asked)
    return image


def _plan(service: Context, form: Form, **options: Any) -> Plan:
    request, table = read_request(form.content(Request)), None
    if metadata := form.only_file():
        request, table = with_metadata(request, metadata.read(MAX_BYTES), metadata.name)
    if table and len(table.rows) > MAX_ROWS:
        raise TooLargeError(f"a batch has at most {MAX_ROWS:,} rows; divide the file")
    check_size(request, request.count or 0, service.store.settings.max_images)  # before it costs any time
    return make_plan(request, service.library, table, **options)
