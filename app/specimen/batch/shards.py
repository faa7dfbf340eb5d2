"""A shard: a run of one split's units that can be made anywhere, and twice."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import orjson

from specimen.batch.annotation import annotation, mask_classes, row
from specimen.batch.masks import field_mask, tamper_mask
from specimen.batch.matched_sets import documents_of
from specimen.batch.pipeline import Shot
from specimen.capture.views import VIEWS
from specimen.core.images import encode_png
from specimen.plan.record import Record
from specimen.plan.records import Plan
from specimen.plan.request import Split
from specimen.render.document import Content

_FILES_A_FOLDER = 2000
_BYTES_HELD = 6_000_000
_PIXELS_AHEAD = 11_000_000
"""Of artwork whose fields are drawn in advance: 17 cards."""
# In the cost of one template view: few enough to share out evenly, large enough to hide a queue's delay.
_SHARDS, _LEAST, _MOST = 40, 16, 300


@dataclass(frozen=True)
class Shard:
    split: Split
    start: int
    stop: int


@dataclass(frozen=True)
class Receipt:
    """What a shard wrote."""

    documents: int
    rows: list[dict[str, Any]]
    checksums: dict[str, str]
    """Path within the batch → SHA-256."""
    held_back: list[list[str]] = field(default_factory=list)
    """For each image in which any parameter gave way, their names."""

    @property
    def split(self) -> str:
        return next(iter(self.checksums)).partition("/")[0]


def shards_of(plan: Plan) -> list[Shard]:
    cost = (
        sum(VIEWS[view].cost for view in plan.request.views) * len(plan.request.sides) * plan.design.members
    )
    size = max(1, round(min(max(cost * plan.units / _SHARDS, _LEAST), _MOST) / cost))
    return [
        Shard(split, start, min(start + size, len(indices)))
        for split, indices in plan.layout.indices.items()
        for start in range(0, len(indices), size)
    ]


def write_shard(plan: Plan, shard: Shard, put: Callable[[str, bytes], object]) -> Receipt:
    """`put` takes each file's path within the batch, and its content."""
    request, classes = plan.request, mask_classes(plan)
    per_folder = _FILES_A_FOLDER // (len(request.views) * len(request.sides) * (4 if request.masks else 2))
    numbers, rows, checksums = set(), [], {}
    held_back: list[list[str]] = []
    for shots in _in_groups(shot for _, own in _documents(plan, shard) for shot in own):
        files = {}
        for shot in shots:
            numbers.add(shot.record.number)
            names = {}
            for column, name, data in _files(plan, shot, classes):
                names[column] = f"{shot.record.number // per_folder:04}/{name}"
                files[f"{shard.split}/{names[column]}"] = data
            rows.append(names | row(plan, shot))
            held_back += filter(None, [shot.held_back])
        shots.clear()
        for path, data in files.items():
            put(path, data)
            checksums[path] = hashlib.sha256(data).hexdigest()
    return Receipt(len(numbers), rows, checksums, held_back)


def _in_groups(shots: Iterator[Shot]) -> Iterator[list[Shot]]:
    """A few cards, or one large image."""
    group, held = [], 0
    for shot in shots:
        group.append(shot)
        if (held := held + shot.picture.pixels.nbytes) > _BYTES_HELD:
            yield group
            group, held = [], 0
    yield group


def _documents(plan: Plan, shard: Shard) -> Iterator[tuple[Record, Iterator[Shot]]]:
    """Several units are planned, and their fields drawn, at a time: see `Renderer.expecting`."""
    largest = max(math.prod(template.size) for template in plan.assets.distinct_templates)
    step = _PIXELS_AHEAD // (largest * len(plan.request.sides) * plan.design.members)
    for start in range(shard.start, shard.stop, step or 1):
        positions = range(start, min(start + (step or 1), shard.stop))
        units = [plan.records(plan.layout.unit(shard.split, position)) for position in positions]
        contents: defaultdict[str, list[Content]] = defaultdict(list)
        for record in chain(*units) if step else ():
            contents[record.template].append(record.holder.content)
        with ExitStack() as stack:
            for name, own in contents.items():
                template = plan.assets.templates[name]
                for side in template.spec.sides.keys() & plan.request.sides:
                    stack.enter_context(plan.renderer.expecting(template, side, own))
            for records in units:
                yield from documents_of(plan, records)


def _files(plan: Plan, shot: Shot, classes: dict[str, int]) -> list[tuple[str, str, bytes]]:
    files = [
        ("file_name", shot.name, shot.file),
        ("annotation", f"{shot.stem}.json", orjson.dumps(annotation(plan, shot, classes))),
    ]
    if plan.request.masks:
        files.append(("mask_file_name", f"{shot.stem}.mask.png", encode_png(field_mask(shot, classes))))
        files.append(("tamper_mask_file_name", f"{shot.stem}.tamper.png", encode_png(tamper_mask(shot))))
    return files
