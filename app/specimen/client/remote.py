"""Runs an operation on a service: sends its data and files, waits, and fetches what it writes."""

import hashlib
import io
import json
import secrets
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import quote

from specimen.client.client import Client
from specimen.client.job import Job, check_free
from specimen.core.errors import InputError
from specimen.core.files import write_whole
from specimen.core.options import listed
from specimen.core.permissions import FOLDER, write_private
from specimen.operations.fields import META_SUFFIX, Images, Input, Local, Output, Role
from specimen.operations.operation import Operation
from specimen.operations.registry import Registration

_SUBMITTED = ".submitted"


def run_on(
    server: str, entry: Registration, request: Operation[Any], tell: Callable[[str], None]
) -> tuple[Any, Job | None]:
    """The result, and the job that gave it."""
    with tempfile.TemporaryDirectory() as scratch:
        return _run_on(server, entry, request.portable(Path(scratch)), tell)


def _run_on(
    server: str, entry: Registration, request: Operation[Any], tell: Callable[[str], None]
) -> tuple[Any, Job | None]:
    content, files = _sent(request)
    method, path = str(entry.route).split(" /")
    client, job = Client(server), None
    if download := _DOWNLOADS.get(entry.command):
        told, job = download(client, request, content, files)
    elif method == "GET":
        told = client.get(path)
    elif not entry.job:
        told = client.post(path, content, files)
    else:
        job = client.submit(path, content, files)
        for name in files.keys() & request.roles(Images).keys() & (kept := job.status().request).keys():
            tell(
                f"{files[name][0]} stays on the server as {kept[name].partition('@')[0]} until you delete it."
            )
        told = job.wait()
        _fetch(job, request)
    return request.result_type().validate_python(told), job


def _sent(request: Operation[Any]) -> tuple[dict[str, Any], dict[str, list[Path]]]:
    """What exists on this machine is uploaded. Anything else is the name of something on the server."""
    roles = request.roles(Role)
    content = request.model_dump(mode="json", exclude_unset=True, exclude=set(roles))
    files: dict[str, list[Path]] = {}
    for name, role in roles.items():
        value = getattr(request, name)
        if isinstance(role, Output):
            if value and role.name.endswith(".png") and value.suffix.lower() != ".png":
                raise InputError(f"with --server, the {name} is a .png file")
            content |= {} if bool(value) == role.usual else {name: bool(value)}
        elif value and isinstance(role, Local):
            raise InputError(f"--{name.replace('_', '-')} cannot be used with --server")
        elif value:
            paths = listed(value)
            here = [path for path in paths if _is_sent(path, role)]
            named = [None if path in here else str(path) for path in paths]
            content |= {name: named if isinstance(value, list) else named[0]} if any(named) else {}
            if isinstance(role, Input) and role.job and not role.folder:
                here = [one for path in here for one in (path, path.with_suffix(META_SUFFIX)) if one.exists()]
            files |= {name: here} if here else {}
    return content, files


def _is_sent(path: Path, role: Role) -> bool:
    if isinstance(role, Images):
        return path.is_dir() or (role.table and path.is_file())
    if isinstance(role, Input) and str(path) in role.words:
        return False
    return path.exists() or not (isinstance(role, Input) and role.job)


def _fetch(job: Job, request: Operation[Any]) -> None:
    offered = job.status().files
    for name, role in request.roles(Output).items():
        if (path := getattr(request, name)) and role.name.endswith(".zip") and path.suffix != ".zip":
            check_free(path)
            path.mkdir(FOLDER, parents=True, exist_ok=True)
            zipfile.ZipFile(io.BytesIO(job.read(role.name))).extractall(path)
        elif path:
            beside = Path(role.name).with_suffix(META_SUFFIX).name
            for source, target in ((role.name, path), (beside, path.with_suffix(META_SUFFIX))):
                if source in offered:
                    target.parent.mkdir(parents=True, exist_ok=True)
                    (write_private if role.private else write_whole)(target, job.read(source))


def _batch(client: Client, request: Any, content: Any, files: Any) -> tuple[Any, Job]:
    """The same command goes on with the same job, and with its download."""
    if not (mark := request.out / _SUBMITTED).exists():
        check_free(request.out)
    once = mark.read_text() if mark.exists() else secrets.token_hex(16)
    job = client.submit("batches", content, files, once)
    request.out.mkdir(parents=True, exist_ok=True)
    mark.write_text(once)
    if job.status().state in ("failed", "cancelled"):
        job.retry()
    job.download(request.out)
    mark.unlink()
    return job.wait(), job


def _benchmark(client: Client, request: Any, content: Any, files: Any) -> tuple[Any, Job]:
    """The same command goes on with the same job, so that no vendor is called twice."""
    from specimen.suites.folder import BenchmarkFolder, check_apart
    from specimen.suites.results import announce

    check_apart(request.out, request.baseline)
    if request.dry_run:
        return (job := client.submit("benchmarks", content, files)).wait(), job
    (out := BenchmarkFolder(request.out)).check_free()
    mark = out.work / hashlib.sha256(repr((content, files)).encode()).hexdigest()
    once = mark.read_text() if mark.exists() else secrets.token_hex(16)
    job = client.submit("benchmarks", content, files, once)
    with out.claimed():
        mark.write_text(once)
        announce((status := job.status()).request["calls"])
        if status.state in ("failed", "cancelled"):
            job.retry()
        told = job.wait()
        for name in job.status().files:
            write_whole(out.path / Path(name).name, job.read(name))
    out.close()
    return told, job


def _export(client: Client, request: Any, *_: Any) -> tuple[Any, None]:
    from specimen.exports.formats import Exported, key_place, write_key

    job, key = client.job("batches", str(request.batch)), key_place(request.format, request.out, request.key)
    images = job.wait()["images"]
    if key:
        write_key(key, job.get("exports/blind-key"))
    return Exported(job.download(request.out, request.format), request.format, images, key), None


def _profile(client: Client, request: Any, *_: Any) -> tuple[Any, None]:
    profile = client.get(f"profiles/{quote(request.profile, safe='@')}")
    return request.write(json.dumps(profile, indent=2).encode()), None


# What these write is the answer itself, and not a file among a job's results.
_DOWNLOADS: dict[str, Callable[..., tuple[Any, Job | None]]] = {
    "generate": _batch,
    "benchmark": _benchmark,
    "export": _export,
    "profile export": _profile,
}
