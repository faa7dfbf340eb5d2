"""A batch folder, or one split of it."""

from functools import partial
from pathlib import Path

import orjson

from specimen.batch.folder import MANIFEST, ROWS, WORK, Batch
from specimen.core.errors import InputError, Problem
from specimen.core.files import read_limited
from specimen.datasets.boxes import MAX_BYTES, batch_notes
from specimen.datasets.model import Dataset, Item, Notes
from specimen.datasets.paths import Folder
from specimen.plan.request import SPLITS


def read_batch(path: Path) -> Dataset | None:
    """None if the folder is something else."""
    real = path.resolve()
    in_batch = real.name in SPLITS and ((real / ROWS).is_file() or (real.parent / WORK).is_dir())
    batch = Batch(real.parent if in_batch else path)
    if not (Folder(batch.folder).find(MANIFEST) and batch.finished):
        if (batch.folder / WORK / "order.json").is_file():
            raise InputError(f"{batch.folder} is an unfinished batch; run its `generate` command again")
        return None
    splits = [real.name] if in_batch else [split for split in SPLITS if (path / split / ROWS).is_file()]
    try:
        manifest = batch.manifest
        counts = dict(manifest["counts"]["splits"])
    except (ValueError, LookupError, TypeError):
        return None  # other tools write a manifest.json too
    items: list[Item] = []
    for split in splits if in_batch else [split for split in SPLITS if split in counts]:
        if Folder(path).find(ROWS if in_batch else f"{split}/{ROWS}"):
            items += _items(Folder(path if in_batch else path / split), split)
    if not items:
        raise InputError(f"{path} has a {MANIFEST}, but no rows in any {ROWS}; copy the whole batch")
    expected = sum(counts.get(split, 0) for split in (splits if in_batch else SPLITS))
    remarks = (
        () if len(items) == expected else (f"the manifest counts {expected:,} rows, not {len(items):,}",)
    )
    return Dataset(path, "batch", items, manifest, remarks)


def _items(folder: Folder, split: str) -> list[Item]:
    items, problems = [], []
    with (folder.root / ROWS).open("rb") as file:
        for number, line in enumerate(file, 1):
            if line.isspace():
                continue
            try:
                row = orjson.loads(line)
                name, label, attack = row.pop("file_name"), row.pop("label"), row.pop("attack")
                annotation = row.pop("annotation")
                if (
                    label not in ("bona_fide", "attack")
                    or not (isinstance(attack, str) and isinstance(annotation, str))
                    or any(isinstance(cell, list | dict) for cell in row.values())
                ):
                    raise TypeError
                notes = partial(_notes, folder, annotation)
                items.append(Item(folder.root / folder.locate(name), name, label, attack, split, row, notes))
            except FileNotFoundError as error:
                problems.append(Problem(f"{error} is missing", number))
            except (orjson.JSONDecodeError, AttributeError, LookupError, TypeError):
                problems.append(Problem("is not a batch's row", number))
            except ValueError as error:
                problems.append(Problem(str(error), number, "file_name"))
    if problems:
        raise InputError(f"{folder.root / ROWS} has bad rows", problems)
    return items


def _notes(folder: Folder, name: str) -> Notes:
    if (path := folder.find(name)) is None:
        raise InputError(f"the annotation {folder.root / name} is missing")
    try:
        return batch_notes(orjson.loads(read_limited(path, MAX_BYTES)), str(path))
    except orjson.JSONDecodeError:
        raise InputError(f"the annotation {path} is damaged") from None
