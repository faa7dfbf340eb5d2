"""The routes that tell what a batch was made from and what its rows hold, and show a benchmark's images."""

import re
from collections import defaultdict
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Response
from pydantic import BaseModel, Field

from specimen.api.batches import previewable
from specimen.api.context import Service
from specimen.api.downloads import MEDIA_TYPES
from specimen.api.forms import Body, documented
from specimen.core.tables import Row
from specimen.jobs.batches import StoredBatch
from specimen.plan.request import SPLITS, Request, read_request
from specimen.suites.image_set import kept

router = APIRouter(prefix="/v1")
_MOST_SHARDS, _MOST_VALUES, _FIRST_ROWS = 64, 30, 5
_UNIQUE = (
    "file_name",
    "annotation",
    "mask_file_name",
    "tamper_mask_file_name",
    "subject",
    "pair",
    "document_id",
)
_COUNTED = {"template": "templates", "attack": "attacks", "label": "labels", "split": "splits"}
_FOUND_ANEW = {"fonts", "textures", "generators"}
_SUITE_FILE = re.compile(r"(\w[\w.-]{0,99}/){1,4}\w[\w.-]{0,199}\.(jpg|png|json)", re.ASCII)
_Wanted = Annotated[list[int] | None, Query(max_length=200, description="Rows to give beside the first five")]


class Metadata(BaseModel):
    people: int | None = Field(description="How many rows it has; null for a file of distributions")
    count: int | None = Field(description="The documents that the request or the file asks for")
    columns: list[str]
    rows: list[Row]


@router.get("/batches/{id}/columns", tags=["batches"], summary="The values to filter the rows by")
def columns(service: Service, id: str) -> dict[str, dict[str, list[str]]]:
    """Each column that has from 2 to 30 values so far. Of a large batch, 64 shards are read."""
    job = service.job("batches", id)
    batch, finished = StoredBatch(service.store, job), list(service.store.jobs.images_by_shard(job))
    found: defaultdict[str, set[str]] = defaultdict(set)
    for receipt in map(batch.receipt, finished[:: len(finished) // (_MOST_SHARDS + 1) + 1]):
        for row in receipt.rows:
            for column, value in (row | {"split": receipt.split}).items():
                found[column].add(str(value))
    for column, key in _COUNTED.items():
        found[column].update((job.result or {}).get(key, ()))
    few = (name for name, values in found.items() if 1 < len(values) <= _MOST_VALUES and name not in _UNIQUE)
    return {"columns": {name: sorted(found[name] - {""}) for name in few}}


@router.get("/batches/{id}/request", tags=["batches"], summary="A request that makes this batch again")
def request(service: Service, id: str) -> dict[str, Any]:
    """With its rows, and without the keys that have their default."""
    asked = StoredBatch(service.store, service.job("batches", id)).request()
    return read_request(asked).model_dump(mode="json", exclude_defaults=True, exclude=_FOUND_ANEW)


@router.get("/benchmarks/{id}/images/{path:path}", tags=["benchmarks"], response_class=Response)
def suite_image(service: Service, id: str, path: str) -> Response:
    """By its `file_name` in the scores. With `.json` in place of its suffix, its annotation."""
    suite = (service.finished("benchmarks", id).result or {}).get("suite")
    if not (images := isinstance(suite, dict) and kept(suite["reference"], service.library)):
        raise HTTPException(404, "the benchmark's images are not kept")
    places = (images.folder / split / path for split in SPLITS) if _SUITE_FILE.fullmatch(path) else ()
    if not (file := next((place for place in places if place.is_file()), None)):
        raise HTTPException(404, "the benchmark has no such image")
    return Response(file.read_bytes(), media_type=MEDIA_TYPES[file.suffix])


@router.post(
    "/preview/rows",
    tags=["preview"],
    summary="A metadata file's rows, as they are read",
    openapi_extra=documented(Request, None, {"metadata": "People, or distributions: CSV, TSV, XLSX or JSON"}),
)
def metadata_rows(form: Body, row: _Wanted = None) -> Metadata:
    if not form.files:
        form.needed_file("the metadata")
    asked, table = previewable(form).read()
    if table is None:
        return Metadata(people=len(asked.rows or ()) or None, count=asked.count, columns=[], rows=[])
    wanted = set(row or ())
    shown = [one for place, one in enumerate(table.rows) if place < _FIRST_ROWS or one.number in wanted]
    return Metadata(people=len(table.rows), count=asked.count, columns=list(table.columns), rows=shown)
