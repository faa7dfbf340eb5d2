"""The routes of uploaded data. It is private: no route gives any of its files back."""

from datetime import UTC, datetime

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, Field

from specimen.api.context import Context, Service
from specimen.api.forms import Body, Upload, documented
from specimen.core.options import Strict
from specimen.jobs.data import add_dataset
from specimen.jobs.retention import delete_dataset
from specimen.operations.fields import Name
from specimen.store.datasets import Uploaded

router = APIRouter(prefix="/v1/datasets", tags=["datasets"])
_FILE = {"file": "A zip of a SIDTD, MIDV-2020 or DLC-2021 folder, a batch, or images with a CSV of labels"}


class Named(Strict):
    name: Name


class DatasetSummary(BaseModel):
    name: str
    version: str
    layout: str = Field(examples=["sidtd"])
    images: int
    labels: dict[str, int] = Field(examples=[{"bona_fide": 20, "attack": 31}])
    remarks: list[str] = Field(description="What was passed over in reading")
    created_at: datetime


@router.post(
    "",
    status_code=201,
    summary="Upload samples or outside data",
    openapi_extra=documented(Named, None, _FILE),
)
def upload(service: Service, form: Body) -> DatasetSummary:
    """Use its name wherever a job takes a batch's id."""
    archive, asked = form.needed_file("a zip of the data"), form.read(Named)
    return _summary(keep_dataset(service, asked.name, archive))


def keep_dataset(service: Context, name: str, archive: Upload) -> Uploaded:
    with service.running.sidecars.handed_over({name: archive.file}) as paths:
        uploaded = service.running.sidecars.run(add_dataset, service.owner, name, paths[name])
    service.record("upload", f"datasets/{uploaded.name}@{uploaded.version}")
    return uploaded


@router.get("", summary="List your uploaded data")
def datasets(service: Service) -> dict[str, list[DatasetSummary]]:
    return {"datasets": [_summary(one) for one in service.store.datasets.current(service.owner)]}


@router.get("/{name}", summary="What it holds")
def dataset(service: Service, name: str) -> DatasetSummary:
    return _summary(_found(service, name))


@router.delete("/{name}", status_code=204, summary="Remove every version, and every job that read it")
def delete(service: Service, name: str) -> None:
    """Templates, profiles and detectors that were made from it stay: they show none of it."""
    if _found(service, name).name != name:
        raise HTTPException(422, "name it without a version: all its versions go together")
    delete_dataset(service.store, service.queues, service.owner, name, service.caller)


def _found(service: Context, name: str) -> Uploaded:
    if (found := service.store.datasets.find(service.owner, name)) is None:
        raise HTTPException(404, "none of your uploaded data has this name")
    return found


def _summary(one: Uploaded) -> DatasetSummary:
    moment = datetime.fromtimestamp(one.created_at, UTC)
    return DatasetSummary(name=one.name, version=one.version, created_at=moment, **one.summary)
