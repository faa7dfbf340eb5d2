"""An operation as a job."""

import shutil
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, ClassVar

import orjson

from specimen.core.errors import InputError
from specimen.core.options import listed
from specimen.jobs.data import data_folder, find_data
from specimen.jobs.inputs import Uploads, job_file, local_request, saved
from specimen.jobs.task import PRIVATE, RESULT, RESULTS, JobSpec, Task
from specimen.operations.fields import Images, Input, Local, Output, Role
from specimen.operations.operation import Context, Operation
from specimen.operations.registry import OPERATIONS, Registration
from specimen.store.jobs import Job
from specimen.store.packs import unpack
from specimen.store.store import Store, job_path

_UPLOADS, _FIRST_RELEASE_UPLOAD = "uploads", "upload.zip"


def entry_of(job: Job) -> Registration:
    return next(e for e in OPERATIONS if e.job == job.kind and e.variant in (None, job.request.get("kind")))


class OperationTask(Task):
    spent: ClassVar[tuple[str, ...]] = ("work", _UPLOADS, _FIRST_RELEASE_UPLOAD)
    derived: ClassVar[tuple[str, ...]] = ("images",)  # 0.1.0 kept that with an evaluation
    """Keys of the stored request that are no part of the operation's."""

    @classmethod
    def job_spec(
        cls, entry: Registration, content: Mapping[str, Any], uploads: Uploads, store: Store, owner: str
    ) -> JobSpec:
        """Checks a request. What is stored names every asset and all data at its version."""
        model, library, inputs, references = entry.request, store.library(owner), [], {}

        def named(role: Role, name: str) -> Path:
            if isinstance(role, Input) and role.job:
                job = job_file(store, owner, role, name)[0]
                inputs.extend([job.reference, *job.inputs])
            else:
                source = find_data(store, owner, name)
                inputs.append(source.input)
                references[name] = source.reference
            return Path(name)

        with store.scratch.folder() as scratch:  # so that a bad archive is refused now
            request = local_request(model, content, saved(model, uploads, scratch, store), named, scratch)
        roles = model.roles(Role)
        stored = request.model_dump(mode="json", exclude_unset=True, exclude=set(roles))
        for key, value in content.items():
            if value is not None and (role := roles.get(name := model.field_named(key))):
                stored[name] = references[listed(value)[0]] if isinstance(role, Images) else value
        stored |= request.pinned(library) | ({"kind": entry.variant} if entry.variant else {})
        stored |= {_UPLOADS: list(uploads)} if uploads else {}
        files = {f"{_UPLOADS}/{name}": file for name, file in uploads.items()}
        return JobSpec(request.lane(library), stored, list(dict.fromkeys(inputs)), files=files)

    @classmethod
    def private(cls, job: Job) -> list[str]:
        return [role.name for role in entry_of(job).request.roles(Output).values() if role.private]

    def finish(self) -> dict[str, Any]:
        request = self.request()
        result = request.run(Context(self.library, self.report, next(iter(self.job.inputs), None)))
        written = (getattr(request, name) for name in request.roles(Output))
        self._offer([*request.files(result, self.library), *filter(None, written)])
        return self.told(request.result_type().dump_python(result, mode="json"))

    def request(self) -> Operation[Any]:
        entry, content = entry_of(self.job), dict(self.job.request)
        if entry.variant:
            del content["kind"]
        for key in self.derived:
            content.pop(key, None)
        model, files = entry.request, {name: f"{_UPLOADS}/{name}" for name in content.pop(_UPLOADS, ())}
        if not files and "folder" in model.model_fields:
            files = {"folder/0/zip": _FIRST_RELEASE_UPLOAD}
        with ExitStack() as stack:
            uploads = {name: stack.enter_context(self.fetch(file).open("rb")) for name, file in files.items()}
            paths = saved(model, uploads, self.scratch / "inputs", self.store)
        resumes = any(role.work for role in model.roles(Local).values())
        return local_request(model, content, paths, self.named, self.work if resumes else self.results)

    def named(self, role: Role, name: str) -> Path:
        if isinstance(role, Input) and role.job:
            job, file = job_file(self.store, self.job.owner, role, name)
            if file and file not in job.files:
                raise InputError(f"{job.reference} has no {file}")
            pack = PRIVATE if file in OperationTask.private(job) else RESULTS
            unpack(self.store.files, job_path(job.id, pack), self.scratch / job.id)
            return self.scratch / job.id / file
        return data_folder(self, name)

    def told(self, result: dict[str, Any]) -> dict[str, Any]:
        """A result is a file too."""
        (self.results / RESULT).write_text(self.store.without_paths(orjson.dumps(result).decode()), "utf-8")
        return result

    def _offer(self, files: Iterable[Path]) -> None:
        for path in files:
            if path.is_file() and path.parent != self.results:
                shutil.copyfile(path, self.results / path.name)
