"""The routes that follow from the operations."""

import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from fastapi import APIRouter, Depends

from specimen.api.context import Context, Service, operators_only, require_operator
from specimen.api.datasets import keep_dataset
from specimen.api.forms import Body, Form, Upload, documented
from specimen.api.jobs import job_router
from specimen.api.status import JobStatus, Submitted
from specimen.core.errors import InputError
from specimen.core.tables import TABLE_SUFFIXES
from specimen.jobs.inputs import Model, Uploads, local_request, saved, upload_name
from specimen.jobs.kinds import task_class
from specimen.jobs.retention import delete_dataset
from specimen.jobs.task import JobSpec
from specimen.operations import operation
from specimen.operations.fields import Images, Input, Output
from specimen.operations.registry import JOB_KINDS, OPERATIONS, Registration
from specimen.store.keys import Caller
from specimen.store.store import Store

_ZIP = "A zip, in place of a name. It is kept among your uploaded data"


def routers() -> Iterator[APIRouter]:
    """A batch is planned before it is queued, and downloads stream, so those have routes of their own."""
    router = APIRouter(prefix="/v1")
    for entry in OPERATIONS:
        if entry.route and entry.job != "batches" and "{" not in entry.route:
            method, path = entry.route.split()
            router.add_api_route(path, methods=[method], **_route(entry, method, path))
    yield router
    for kind in JOB_KINDS:
        outputs = (one.request.roles(Output).items() for one in OPERATIONS if one.job == kind)
        files = {role.name if name == "out" else name: role.name for its in outputs for name, role in its}
        if kind != "batches":
            yield job_router(
                kind, **{route: file for route, file in files.items() if route not in ("sheet", "")}
            )


def _route(entry: Registration, method: str, path: str) -> dict[str, Any]:
    model = entry.request

    def look(service: Service) -> Any:
        return model().run(operation.Context(service.library))

    def submit(submission: Submitted) -> JobStatus:
        return submission.accept(
            str(entry.job), lambda: _job_spec(entry, submission.service, submission.form)
        )

    def add(service: Service, form: Body) -> Any:
        sidecars, asked = service.running.sidecars, (service.caller, model, form.content(model))
        with sidecars.handed_over(_uploads(model, form)) as files:
            added = sidecars.run(_added, *asked, files) if files else _added(service.store, *asked, files)
        service.record("upload", f"{path[1:]}/{added['name']}@{added['version']}")
        return added

    files = dict.fromkeys(model.roles(Images), _ZIP) | {
        name: f"{model.model_fields[name].description}{' (as a zip)' * role.folder}"
        for name, role in model.roles(Input).items()
    }
    return {
        "endpoint": look if method == "GET" else submit if entry.job else add,
        "name": entry.command,
        "status_code": 200 if method == "GET" else 202 if entry.job else 201,
        "summary": entry.about.removesuffix(".") + " (operators)" * model.operators_only,
        "description": vars(model).get("__doc__"),
        "tags": [entry.job or "assets"],
        # Before the body is read, so that a refused upload costs nothing.
        "dependencies": [Depends(operators_only)] if model.operators_only else [],
        "openapi_extra": None if method == "GET" else documented(model, model.examples, files),
    }


def _added(
    store: Store, caller: Caller, model: Model, content: dict[str, Any], files: dict[str, Path]
) -> dict[str, Any]:
    with store.scratch.folder() as scratch, ExitStack() as stack:
        uploads = {key: stack.enter_context(path.open("rb")) for key, path in files.items()}
        paths = saved(model, uploads, scratch, store)
        request = local_request(model, content, paths, lambda _, name: Path(name), scratch)
        if deed := request.needs_operator():
            require_operator(caller, deed)
        return request.printed(request.run(operation.Context(store.library(caller.owner))))


def _job_spec(entry: Registration, service: Context, form: Form) -> JobSpec:
    model = entry.request
    task: Any = task_class(str(entry.job))
    with _uploaded_data(model, service, form) as names:
        given = {model.field_named(key): value for key, value in form.content(model).items()}
        return task.job_spec(entry, given | names, _uploads(model, form), service.store, service.owner)


def _uploads(model: Model, form: Form) -> Uploads:
    """Where a request takes one file, its field in the form may have any name."""
    tables = [name for name, role in model.roles(Images).items() if role.table]
    fields = [*model.roles(Input), *tables]
    uploads: dict[str, IO[bytes]] = {}
    for key, files in form.files.items():
        field = fields[0] if len(fields) == len(form.files) == 1 else model.field_named(key)
        if field not in fields:
            raise InputError(f"no file is expected as '{key[:80]}'")
        uploads |= {upload_name(field, place, one.name): one.file for place, one in enumerate(files)}
    for field in fields:
        role = model.roles(Input).get(field)
        if role and not role.job and model.model_fields[field].is_required() and not uploads:
            raise InputError(
                f"send {'a zip' if role.folder else 'the file'} in a multipart form, as `{field}`"
            )
    return uploads


@contextmanager
def _uploaded_data(model: Model, service: Context, form: Form) -> Iterator[dict[str, str]]:
    """Takes the zips of DATA out of the form. Those that come with a request that is refused are not kept."""
    store, owner, roles = service.store, service.owner, model.roles(Images)
    names, added = {}, []
    try:
        for key in list(form.files):
            role = roles.get(field := model.field_named(key))
            if role and not (role.table and _is_table(form.files[key][0])) and (upload := form.take(key)):
                names[field] = name = f"upload-{upload.digest()[:12]}"
                added += [] if store.datasets.find(owner, name) else [name]
                keep_dataset(service, name, upload)
        yield names
    except Exception:
        for name in added:
            delete_dataset(store, service.queues, owner, name, service.caller)
        raise


def _is_table(upload: Upload) -> bool:
    return Path(upload.name).suffix.lower() in TABLE_SUFFIXES or not zipfile.is_zipfile(upload.file)
