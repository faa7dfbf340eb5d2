"""Between a request as a service holds it, which has names and uploads, and the paths that it runs on."""

import json
import re
import shutil
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import IO, Any

import orjson

from specimen.core.errors import InputError, TooLargeError
from specimen.core.files import decode_text, parse_json
from specimen.core.options import listed, read_settings
from specimen.operations.fields import META_SUFFIX, Images, Input, Local, Output, Role
from specimen.operations.operation import Operation
from specimen.store.jobs import Job
from specimen.store.store import Store
from specimen.store.uploads import content_of, unpack_upload

Model = type[Operation[Any]]
Uploads = Mapping[str, IO[bytes]]
"""Under `FIELD/PLACE/NAME`."""
_MAX_META_BYTES = 2**20
MAX_KEYS, MAX_NESTING, MAX_VALUES, MAX_CONTAINERS = 100, 32, 6_000_000, 600_000


def parse_request(body: bytes) -> dict[str, Any]:
    content = parsed(decode_text(body, "the request"), "the request")
    if not isinstance(content, dict):
        raise InputError("a request is a JSON object")
    if len(content) > MAX_KEYS:
        raise TooLargeError(f"the request has more than {MAX_KEYS} keys")
    return content


def parsed(text: str, name: str) -> Any:
    # Counted first, since a parsed value takes up to thirty times the memory of its text.
    if text.count(",") > MAX_VALUES or text.count("[") + text.count("{") > MAX_CONTAINERS:
        raise TooLargeError(f"{name} has over {MAX_VALUES:,} values, or {MAX_CONTAINERS:,} lists and objects")
    content = parse_json(text, name)
    level: list[Any] = [[content]]
    for _ in range(MAX_NESTING + 1):
        inner = (child for node in level for child in (node.values() if isinstance(node, dict) else node))
        level = [child for child in inner if isinstance(child, dict | list)]
    if level:
        raise TooLargeError(f"{name} is nested more than {MAX_NESTING} deep")
    try:
        orjson.dumps(content)
    except TypeError:
        raise InputError(f"{name} holds text that is not Unicode, or a number past 64 bits") from None
    return content


def upload_name(field: str, place: int, name: str) -> str:
    """A scores file's name is its detector's, if it has no column for that."""
    return f"{field}/{place}/{re.sub(r'[^A-Za-z0-9_.-]+', '-', name).strip('.-') or 'file'}"


def local_request(
    model: Model,
    content: Mapping[str, Any],
    uploads: Mapping[str, Path],
    named: Callable[[Role, str], Path],
    outputs: Path,
) -> Operation[Any]:
    """Every field with a role gets a path of our choosing. `named` gives that of a name or an id."""
    values = {model.field_named(key): value for key, value in content.items() if value is not None}
    for name, role in model.roles(Role).items():
        given, field = values.pop(name, None), model.model_fields[name]
        if isinstance(role, Output):
            if given is not None and (field.is_required() or str(given).lower() not in ("true", "false")):
                raise InputError(f"{name} takes no path here: the job offers its files for download")
            wanted = role.usual if given is None else str(given).lower() == "true"
            values[name] = outputs / role.name if wanted else None
        elif isinstance(role, Local):
            if given is not None:
                raise InputError(f"{name} has no meaning on a service")
            values[name] = outputs if role.work else None
        else:
            sent = [path for key, path in uploads.items() if key.partition("/")[0] == name]
            paths = _merged(name, role, [] if given is None else listed(given), sent, named)
            values[name] = paths[0] if len(paths) == 1 else paths or None
    return read_settings(model, values)


def _merged(
    field: str, role: Role, names: Any, sent: list[Path], named: Callable[[Role, str], Path]
) -> list[Path]:
    """A null among the names keeps the place of an upload."""
    if names and isinstance(role, Input) and not role.job:
        if any(names == [word] for word in role.words) and not sent:
            return [Path(names[0])]
        if role.words:
            raise InputError(f"{field} is one of {', '.join(role.words)}, or a file in a multipart form")
        raise InputError(f"send {field} as a file, in a multipart form")
    if isinstance(names, Mapping) or not all(
        isinstance(n, str | None) and len(n or "") <= 100 for n in names
    ):
        raise InputError(f"{field} takes a name or an id")
    if names.count(None) > len(sent) or (isinstance(role, Images) and len(names) + len(sent) > 1):
        raise InputError(f"{field} has too many values, or too few files")
    return [sent.pop(0) if name is None else named(role, name) for name in names] + sent


def saved(model: Model, uploads: Uploads, folder: Path, store: Store) -> dict[str, Path]:
    """Writes the uploads into `folder`, and unpacks those that stand for folders."""
    roles, paths, last = model.roles(Input), {}, folder
    for key, source in uploads.items():
        role, path = roles.get(key.partition("/")[0], Input()), folder / key
        path.parent.mkdir(parents=True)
        source.seek(0)
        if role.folder:
            unpack_upload(source, path, store.settings)
            paths[key] = content_of(path)
        elif role.job and key.endswith(META_SUFFIX) and paths:
            last.with_suffix(META_SUFFIX).write_text(json.dumps(_without_path(source)), "utf-8")
        else:
            with path.open("wb") as target:
                shutil.copyfileobj(source, target)
            paths[key] = last = path
    return paths


def finished_job(store: Store, owner: str, kind: str, id: str) -> Job:
    job = store.jobs.get(id)
    if job is None or (job.kind, job.owner) != (kind, owner):
        raise InputError(f"none of your {kind} has the id '{id[:80]}'")
    if job.state != "done":
        raise InputError(f"{job.reference} is {job.state}; it must be done first")
    return job


def job_file(store: Store, owner: str, role: Input, name: str) -> tuple[Job, str]:
    """The job and the file that an id stands for. Scores may also be a benchmark's, as ID/DETECTOR."""
    assert role.job
    id, _, detector = name.partition("/")
    if not detector or role.job[0] != "scorings":
        return finished_job(store, owner, role.job[0], name), role.job[1]
    job = finished_job(store, owner, "benchmarks", id)
    for run in (job.result or {}).get("runs", ()):
        if detector in (run["name"], run["reference"]) and not run["stopped"]:
            return job, run["scores"]
    raise InputError(f"{job.reference} has no complete scores of '{detector}'")


def _without_path(meta: IO[bytes]) -> Any:
    """What lies beside a scores file names the folder that was scored, which is not to be followed here."""
    content = parse_json(decode_text(meta.read(_MAX_META_BYTES), META_SUFFIX), META_SUFFIX)
    return (
        {key: value for key, value in content.items() if key != "data"} if isinstance(content, dict) else {}
    )
