"""The routes of batches and previews."""

from contextlib import suppress
from functools import partial
from pathlib import PurePosixPath
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from specimen.api.budget import Budget, OverBudgetError
from specimen.api.context import Context, Service
from specimen.api.downloads import MEDIA_TYPES
from specimen.api.forms import BINARY, Body, Form, documented
from specimen.api.jobs import Limit, Offset, job_router
from specimen.api.status import JobStatus, Submitted
from specimen.batch.cost import cost_of, oversize
from specimen.batch.interface import Image, image_at, slots_of
from specimen.batch.matched_sets import sets_to_try, try_sets
from specimen.core.errors import InputError, TooLargeError, hint
from specimen.core.tables import MAX_BYTES
from specimen.jobs.batches import StoredBatch, batch_job_spec
from specimen.jobs.submissions import BatchSubmission
from specimen.jobs.task import JobSpec
from specimen.operations.generate import Generate
from specimen.plan.record import Record
from specimen.plan.records import Plan
from specimen.plan.request import Request
from specimen.plan.resolve import checked_records
from specimen.template.spec import Side

KIND = "batches"
_BODY = documented(
    Request, Generate.examples, {"metadata": "People, or distributions: CSV, TSV, XLSX or JSON"}
)

router = job_router(KIND)
previews = APIRouter(prefix="/v1/preview", tags=["preview"])
Index = Annotated[int, Query(ge=0, le=99, description="Which image of the batch, in record order")]
Where = Annotated[list[str] | None, Query(max_length=20, description="COLUMN=VALUE; all must hold")]
_MOST_SEARCHED = 10_000
_MOST_TRIED = 45
"""In template views."""
_LARGEST_PREVIEW = 2.5
"""Times the pixels at the default settings."""
_INSTEAD = "submit a batch of one"
_TOO_LONG = "the request is too long to preview; preview its first few thousand rows, or fewer levels"


class RowPage(BaseModel):
    items: list[dict[str, Any]] = Field(description="Rows of metadata.jsonl, with `split` and URLs added")
    next_offset: int | None = Field(description="Null after the last row that there is so far")


@router.post("", status_code=202, summary="Generate a batch", openapi_extra=_BODY)
def submit(submission: Submitted) -> JobStatus:
    """The whole request is checked before any image is made. A bad row is a 422 that lists every fault.

    A request that takes longer to check is accepted, and a worker checks it. Its faults then fail the job,
    whose `errors` list them.
    """
    return submission.accept(KIND, lambda: _job_spec(submission.service, submission.form))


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
async def preview(service: Service, form: Body, index: Index = 0) -> Response:
    """Byte for byte the image that the batch would hold. It is not stored."""
    image = await service.running.previews.run(partial(_previewed, service, form, index))
    return Response(image.data, media_type=MEDIA_TYPES[PurePosixPath(image.name).suffix])


@previews.post("/annotation", summary="That image's annotation", openapi_extra=_BODY)
async def preview_annotation(service: Service, form: Body, index: Index = 0) -> dict[str, Any]:
    return (await service.running.previews.run(partial(_previewed, service, form, index))).annotation


def submission_of(form: Form) -> BatchSubmission:
    file = form.only_file()
    sent = (file.read(MAX_BYTES), file.name) if file else ()
    return BatchSubmission(form.body, form.keys(Request), *sent)


def previewable(form: Form) -> BatchSubmission:
    if not (sent := submission_of(form)).quick_to_read:
        raise TooLargeError(_TOO_LONG)
    return sent


def _job_spec(service: Context, form: Form) -> JobSpec:
    budget, sent, limit = Budget(), submission_of(form), service.store.settings.max_images
    if not sent.quick_to_read:
        sent.refuse_too_many_rows()
        return JobSpec("cpu", {}, files=sent.files())
    with suppress(OverBudgetError):
        plan = sent.plan(service.library, limit, budget.tick)
        if _sets_are_cheap(plan):
            return batch_job_spec(try_sets(plan), limit)
    return JobSpec("cpu", {}, files=sent.files())


def _sets_are_cheap(plan: Plan) -> bool:
    """A batch that is matched on a parameter is checked by making its first images."""
    records = [record for unit in sets_to_try(plan) for record in plan.records(unit)]
    cost = sum(cost_of(plan, record) for record in records)
    return not records or (cost <= _MOST_TRIED and not plan.needs_torch)


def _previewed(service: Context, form: Form, index: int) -> Image:
    budget, limit = Budget(), service.store.settings.max_images
    try:
        plan = previewable(form).plan(service.library, limit, budget.tick, tries=0)
        record, side, view = _located(plan, index, budget)
    except OverBudgetError:
        raise TooLargeError(_TOO_LONG) from None
    if plan.needs_torch:
        raise TooLargeError(f"deep blending and learned generators are too slow for a preview; {_INSTEAD}")
    if oversize(plan, record, view) > _LARGEST_PREVIEW:
        raise TooLargeError(f"the image is too large for a preview; lower its resolution, or {_INSTEAD}")
    image = image_at(plan, record, side, view)
    asked = plan.request.model_dump(mode="json", exclude_unset=True, exclude={"rows"})
    service.record("preview", image.name, asked)
    return image


def _located(plan: Plan, index: int, budget: Budget) -> tuple[Record, Side, str]:
    """Only the unit that holds the image is planned."""
    left = index
    for unit in plan.layout:
        budget.tick(plan.design.members)
        if left < (images := plan.images_in(unit)):
            return slots_of(plan, checked_records(plan, unit))[left]
        left -= images
    raise InputError(f"the request gives no image with the index {index}")
