"""The Python API for generating."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson

from specimen.batch.annotation import annotation, mask_classes, row
from specimen.batch.folder import Batch
from specimen.batch.local_run import run
from specimen.batch.matched_sets import try_sets
from specimen.batch.pipeline import Shot, shots
from specimen.core.errors import InputError
from specimen.core.files import PathLike, read_limited
from specimen.core.geometry import Array
from specimen.core.images import decode
from specimen.core.library import Library
from specimen.core.progress import Progress
from specimen.core.tables import MAX_BYTES
from specimen.plan.metadata import with_metadata
from specimen.plan.record import Record
from specimen.plan.records import Plan
from specimen.plan.request import Request, read_request
from specimen.plan.resolve import make_plan
from specimen.template.catalogue import SPEC_FILE, add_template, template_names
from specimen.template.spec import Side


@dataclass(frozen=True)
class Image:
    """One image of a batch, in memory."""

    name: str
    data: bytes
    """The file."""
    row: dict[str, Any]
    annotation: dict[str, Any]

    @property
    def pixels(self) -> Array:
        """The file's pixels, as RGB uint8."""
        return decode(self.data)


def generate(
    out: PathLike,
    request: Request | Mapping[str, Any] | None = None,
    *,
    metadata: PathLike | None = None,
    workers: int | None = None,
    library: Library | None = None,
    progress: Progress | None = None,
    **keys: Any,
) -> Batch:
    """Writes a batch folder, or goes on with an interrupted one.

    `keys` are keys of the request, and outrank it. A template may be the path of its folder.
    """
    return run(plan_for(request, metadata, keys, library), Path(out), workers, progress)


def images(
    request: Request | Mapping[str, Any] | None = None, *, metadata: PathLike | None = None, **keys: Any
) -> Iterator[Image]:
    """The images that `generate` would write, made one at a time. A bad request is refused at once."""
    plan = plan_for(request, metadata, keys)
    if plan.request.masks:
        raise InputError("masks are written only by generate()")
    return images_of(plan)


def images_of(plan: Plan) -> Iterator[Image]:
    return (image_of(plan, shot) for record in plan for shot in shots(plan, record))


def slots_of(plan: Plan, records: Iterable[Record]) -> list[tuple[Record, Side, str]]:
    """The record, side and view of each of their images, so that one can be made without the others."""
    return [
        (record, side, view)
        for record in records
        for side in plan.request.sides
        if side in plan.assets.templates[record.template].spec.sides
        for view in plan.request.views
    ]


def image_at(plan: Plan, record: Record, side: Side, view: str) -> Image:
    return image_of(plan, next(shots(plan, record, [side], [view])))


def image_of(plan: Plan, shot: Shot) -> Image:
    described = orjson.loads(orjson.dumps(annotation(plan, shot, mask_classes(plan))))
    return Image(shot.name, shot.file, row(plan, shot) | {"split": shot.record.split}, described)


def plan_for(
    request: Request | Mapping[str, Any] | None,
    metadata: PathLike | None,
    keys: dict[str, Any],
    library: Library | None = None,
) -> Plan:
    library = library or Library()
    given = request.model_dump(exclude_unset=True) if keys and isinstance(request, Request) else request or {}
    content = {**given, **keys} if isinstance(given, Mapping) else given
    if isinstance(content, dict) and isinstance(named := content.get("templates"), list):
        content["templates"] = [os.fspath(name) if isinstance(name, Path) else name for name in named]
    checked, table = read_request(content), None
    stored = {name: _stored(name, library) for name in checked.templates}
    weights = checked.templates
    templates = (
        {stored[n]: w for n, w in weights.items()} if isinstance(weights, dict) else list(stored.values())
    )
    if "templates" in checked.model_fields_set:
        checked = checked.model_copy(update={"templates": templates})
    if metadata is not None:
        checked, table = with_metadata(checked, read_limited(Path(metadata), MAX_BYTES), Path(metadata).name)
    return try_sets(make_plan(checked, library, table))


def _stored(template: str, library: Library) -> str:
    """A folder is copied into the library, so that the batch names exactly what it was made from."""
    if template in template_names(library) or not os.path.isfile(Path(template, SPEC_FILE)):  # noqa: PTH113
        return template
    return add_template(Path(template), library, named=False).asset.reference
